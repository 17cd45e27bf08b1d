version: 1
description: Takes 80 % of the capture-point bound from four sides, without a step.
duration: 9
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
pushes:
  - {time: 1, impulse: [0.8 * capture_front, 0, 0]}
  - {time: 3, impulse: [0, 0.8 * capture_side, 0]}
  - {time: 5, impulse: [-0.8 * capture_back, 0, 0]}
  - {time: 7, impulse: [0, -0.8 * capture_side, 0]}
expect:
  steps: {of: steps, take: change, max: 0}
  drift: {of: distance, take: final, max: 0.03 * leg_length}
