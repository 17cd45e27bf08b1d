version: 1
description: Walks 100 m from the origin, at an odd heading.
duration: 6
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
start: {position: [60, -80], yaw: 2.4}
goals:
  - {time: 0.5, forward: cruise}
expect:
  speed: {of: speed, take: mean, during: [3, 6], min: 0.95 * cruise, max: 1.05 * cruise}
  sideways_drift: {of: y, take: peak, max: 0.2 * leg_length}
  foot_gap: {of: foot_gap, take: min, min: 0.01 * leg_length}
