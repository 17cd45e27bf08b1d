version: 1
description: Stands, walks, turns, stops and takes a push.
duration: 14
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
goals:
  - {time: 1, forward: 0.7 * cruise}
  - {time: 6, forward: 0.4 * cruise, turn: 0.5 * cruise / leg_length}
  - {time: 9}
pushes:
  - {time: 11.5, impulse: [0, 0.6 * capture_side, 0]}
expect:
  walking_speed: {of: speed, take: mean, during: [3, 6], min: 0.63 * cruise, max: 0.77 * cruise}
  final_speed: {of: speed, take: rms, during: [13.5, 14], max: 0.1 * cruise}
  foot_gap: {of: foot_gap, take: min, min: 0.01 * leg_length}
