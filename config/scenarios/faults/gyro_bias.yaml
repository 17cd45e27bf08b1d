version: 1
description: The gyro has a bias of 0.02 rad/s on each axis.
duration: 6
goals:
  - {time: 1, forward: cruise}
  - {time: 3}
sensors: {gyro_bias: [0.02, 0.02, 0.02]}
expect:
  driving_speed: {of: speed, take: mean, during: [2, 2.8], min: 0.8 * cruise, max: 1.2 * cruise}
  final_speed: {of: speed, take: rms, during: [5.5, 6], max: 0.15 * cruise}
  final_wobble: {of: pitch, take: range, during: [5.5, 6], max: 1 * deg}
