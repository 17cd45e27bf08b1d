version: 1
description: Walks over tiles up to 1 cm high that it is not told of.
duration: 12
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
ground: {bumps: {height: 0.01, x: [0.4, 6], size: 0.2}}
goals:
  - {time: 0.5, forward: 0.8 * cruise}
expect:
  speed: {of: speed, take: mean, during: [3, 12], min: 0.7 * cruise, max: 0.9 * cruise}
  tilt: {of: tilt, take: peak, max: 5 * deg}
  foot_gap: {of: foot_gap, take: min, min: 0.01 * leg_length}
