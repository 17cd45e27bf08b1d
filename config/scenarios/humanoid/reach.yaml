version: 1
description: Reaches forwards with one hand, then out with both.
duration: 7
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
goals:
  - time: 0.5
    left_hand: [0.7 * arm_length, shoulder_side, shoulder_height - 0.2 * arm_length]
  - time: 3
    left_hand: [0.5 * arm_length, shoulder_side + 0.4 * arm_length, shoulder_height - 0.4 * arm_length]
    right_hand: [0.7 * arm_length, -shoulder_side - 0.2 * arm_length, shoulder_height]
  - {time: 5.5}
expect:
  first_error: {of: left_hand_error, take: peak, during: [2.5, 3], max: 0.02 * arm_length}
  left_error: {of: left_hand_error, take: peak, during: [5, 5.5], max: 0.02 * arm_length}
  right_error: {of: right_hand_error, take: peak, during: [5, 5.5], max: 0.02 * arm_length}
  steps: {of: steps, take: change, max: 0}
