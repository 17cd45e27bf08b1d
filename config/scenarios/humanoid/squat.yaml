version: 1
description: Squats as low as it can, stands tall, and returns.
duration: 7
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
goals:
  - {time: 0.5, height: min_height}
  - {time: 3, height: max_height}
  - {time: 5.5}
expect:
  low_error: {of: height_error, take: peak, during: [2.5, 3], max: 0.005 * leg_length}
  tall_error: {of: height_error, take: peak, during: [5, 5.5], max: 0.005 * leg_length}
  tilt: {of: tilt, take: peak, max: 3 * deg}
  steps: {of: steps, take: change, max: 0}
