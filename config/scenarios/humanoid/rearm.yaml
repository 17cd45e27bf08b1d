version: 1
description: Is knocked over as it walks, stood up and armed again, and stands still.
duration: 8
timing: {delay: 0.002}
sensors: {gyro_noise: 0.003, gyro_bias: [0.003, -0.003, 0.003], accelerometer_noise: 0.05, velocity_noise: 0.02}
stop_at_fall: false
goals:
  - {time: 0, forward: cruise}
  - {time: 3}
pushes:
  - {time: 2, impulse: [-10 * capture_back, 10 * capture_side, 0]}
disarmed: [[4.5, 5]]
resets: [5]
expect:
  knocked_over: {of: tilt, take: peak, during: [2, 5], min: 0.9}
  tilt: {of: tilt, take: peak, during: [5.01, 8], max: 3 * deg}
  drift: {of: distance, take: peak, during: [5.01, 8], max: 0.03 * leg_length}
  steps: {of: steps, take: change, during: [5.1, 8], max: 0}
