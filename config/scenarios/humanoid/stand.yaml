version: 1
description: Stands still for a minute.
duration: 60
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
expect:
  drift: {of: distance, take: peak, max: 0.02 * leg_length}
  tilt: {of: tilt, take: peak, max: 2 * deg}
  sway: {of: speed, take: rms, during: [2, 60], max: 0.002 * natural_speed}
  steps: {of: steps, take: change, max: 0}
