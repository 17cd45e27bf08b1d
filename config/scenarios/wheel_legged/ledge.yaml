version: 1
description: Drives the left wheel up a ramp on to a 5 cm ledge, stops there, and drives off.
duration: 12
ground:
  ledges: [{x: [2 * cruise, 3.5 * cruise], y: [0.05, 1], height: 0.05, ramp: cruise}]
goals:
  - {time: 0.5, forward: 0.7 * cruise}
  - {time: 4.5}
  - {time: 7, forward: 0.7 * cruise}
expect:
  on_the_ledge: {of: z, take: mean, during: [6, 7], min: 0.023, max: 0.027}
  greatest_roll: {of: roll, take: peak, max: 2 * deg}
  off_the_ledge: {of: z, take: final, max: 0.002}
