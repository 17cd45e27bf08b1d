version: 1
description: Is lifted off the ground while armed, hangs still, and is set down again.
duration: 6
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
lifts:
  - {time: 0.5, duration: 4, height: 0.2 * leg_length}
expect:
  clearance: {of: clearance, take: min, during: [2, 3], min: 0.15 * leg_length}
  hanging_effort: {of: effort, take: peak, during: [1, 4], max: 0.5}
  leg_motion: {of: height, take: range, during: [1.5, 4], max: 0.01 * leg_length}
  final_speed: {of: speed, take: rms, during: [5.7, 6], max: 0.1 * cruise}
