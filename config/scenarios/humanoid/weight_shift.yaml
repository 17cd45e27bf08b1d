version: 1
description: Holds its weight over the left foot, then the right.
duration: 6
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
goals:
  - {time: 0.5, weight_shift: 1}
  - {time: 3, weight_shift: -1}
expect:
  left: {of: weight_shift, take: mean, during: [2.7, 3], min: 0.9, max: 1.1}
  right: {of: weight_shift, take: mean, during: [5.5, 6], min: -1.1, max: -0.9}
  steps: {of: steps, take: change, max: 0}
