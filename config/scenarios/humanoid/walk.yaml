version: 1
description: Sets off, walks 20 m and stops.
duration: 5 + 20.5 / cruise
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
goals:
  - {time: 1, forward: cruise}
  - {time: 1.5 + 20.5 / cruise}
expect:
  distance: {of: x, take: final, min: 20}
  sideways_drift: {of: y, take: peak, max: 1}
  speed: {of: speed, take: mean, during: [4, 20 / cruise], min: 0.97 * cruise, max: 1.03 * cruise}
  tilt: {of: tilt, take: peak, max: 3 * deg}
  steps_after_stopping: {of: steps, take: change, during: [4 + 20.5 / cruise, 5 + 20.5 / cruise], max: 0}
  foot_gap: {of: foot_gap, take: min, min: 0.01 * leg_length}
