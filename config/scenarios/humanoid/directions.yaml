version: 1
description: Walks backwards, sideways and round on the spot, and stops.
duration: 18.5
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
goals:
  - {time: 0.5, forward: -0.6 * cruise}
  - {time: 5.5, lateral: 0.25 * cruise}
  - {time: 11, turn: -0.5 * cruise / leg_length}
  - {time: 15.5}
expect:
  backward_error: {of: speed_error, take: mean, during: [2.5, 5.5], min: -0.06 * cruise, max: 0.06 * cruise}
  sideways_travel: {of: y, take: change, during: [7, 11], min: 0.8 * cruise, max: 1.2 * cruise}
  turn_rate:
    of: turn
    take: mean
    during: [12.5, 15.5]
    min: -0.55 * cruise / leg_length
    max: -0.45 * cruise / leg_length
  steps_after_stopping: {of: steps, take: change, during: [17.5, 18.5], max: 0}
  foot_gap: {of: foot_gap, take: min, min: 0.01 * leg_length}
