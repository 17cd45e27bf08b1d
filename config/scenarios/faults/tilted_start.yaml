version: 1
description: Starts tilted by 10 degrees.
duration: 6
goals:
  - {time: 1, forward: cruise}
  - {time: 3}
start: {pitch: 10 * deg}
expect:
  driving_speed: {of: speed, take: mean, during: [2, 2.8], min: 0.8 * cruise, max: 1.2 * cruise}
  final_speed: {of: speed, take: rms, during: [5.5, 6], max: 0.15 * cruise}
  final_wobble: {of: pitch, take: range, during: [5.5, 6], max: 1 * deg}
