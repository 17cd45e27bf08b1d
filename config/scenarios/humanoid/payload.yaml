version: 1
description: Stands and walks with a tenth more mass on its back than the model has.
duration: 9
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
body: {payload: 0.1 * mass, payload_offset: [-0.15 * leg_length, 0, 0]}
goals:
  - {time: 3, forward: 0.7 * cruise}
expect:
  sag: {of: height_error, take: peak, during: [2.5, 3], max: 0.005 * leg_length}
  standing_steps: {of: steps, take: change, during: [0, 3], max: 0}
  speed: {of: speed, take: mean, during: [5, 9], min: 0.63 * cruise, max: 0.77 * cruise}
  foot_gap: {of: foot_gap, take: min, min: 0.01 * leg_length}
