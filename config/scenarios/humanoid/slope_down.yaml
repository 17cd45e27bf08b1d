version: 1
description: Walks down a slope of 5 degrees that it is not told of, and stops on it.
duration: 11
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
ground: {slope: -5 * deg, slope_start: leg_length}
goals:
  - {time: 0.5, forward: 0.8 * cruise}
  - {time: 8}
expect:
  speed: {of: speed, take: mean, during: [4, 8], min: 0.72 * cruise, max: 0.88 * cruise}
  steps_after_stopping: {of: steps, take: change, during: [10, 11], max: 0}
  foot_gap: {of: foot_gap, take: min, min: 0.01 * leg_length}
