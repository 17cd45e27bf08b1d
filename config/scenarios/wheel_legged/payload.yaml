version: 1
description: Carries 30 % of its mass, high and off centre, without being told.
duration: 10
body:
  payload: 0.3 * mass
  payload_offset: [0.1 * com_height, 0.1 * com_height, 0.2 * com_height]
goals:
  - {time: 5, forward: cruise}
expect:
  wander: {of: x, take: peak, during: [0, 5], max: 0.3}
  sag: {of: height_error, take: peak, during: [3, 5], max: 0.005}
  list: {of: roll, take: peak, during: [3, 5], max: 1 * deg}
  driving_speed: {of: speed, take: mean, during: [9, 10], min: 0.95 * cruise, max: 1.05 * cruise}
