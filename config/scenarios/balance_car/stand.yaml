version: 1
description: Stands on the spot for a minute, with a hobby IMU and a tick of delay.
duration: 60
sensors:
  gyro_noise: 0.005
  gyro_bias: [0.005, -0.01, 0.001]
  accelerometer_noise: 0.1
timing: {delay: 0.002}
expect:
  drift: {of: distance, during: [10, 60], max: 0.2 * com_height}
  wobble: {of: pitch, take: range, during: [10, 60], max: 1 * deg}
  wagging: {of: yaw, take: range, during: [10, 60], max: 3 * deg}
