version: 1
description: Takes twice the capture-point bound from four sides, by stepping.
duration: 22
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
pushes:
  - {time: 1, impulse: [2 * capture_front, 0, 0]}
  - {time: 6, impulse: [0, 2 * capture_side, 0]}
  - {time: 11.5, impulse: [-2 * capture_back, 0, 0]}
  - {time: 16.5, impulse: [0, -2 * capture_side, 0]}
expect:
  steps: {of: steps, take: change, min: 4, max: 20}
  final_speed: {of: speed, take: rms, during: [21.5, 22], max: 0.1 * cruise}
  foot_gap: {of: foot_gap, take: min, min: 0.01 * leg_length}
