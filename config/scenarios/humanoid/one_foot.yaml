version: 1
description: Stands on each foot in turn.
duration: 14
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
goals:
  - {time: 0.5, lift_foot: left}
  - {time: 6, lift_foot: right}
  - {time: 12.5}
expect:
  left_clearance: {of: left_clearance, take: min, during: [3.5, 6], min: 0.07 * leg_length}
  right_clearance: {of: right_clearance, take: min, during: [10, 12.5], min: 0.07 * leg_length}
  steps: {of: steps, take: change, min: 2, max: 2}
  foot_gap: {of: foot_gap, take: min, min: 0.01 * leg_length}
