version: 1
description: Drives in a circle with a load off centre, which makes it lean, and a biased gyro.
duration: 60
goals:
  - {time: 1, forward: cruise, turn: 1}
body: {com_shift: [0.08 * com_height, 0, 0]}
sensors: {gyro_bias: [0.02, 0.02, 0.02]}
expect:
  pitch_drift: {of: pitch, take: range, during: [15, 60], max: 1 * deg}
  speed: {of: speed, take: mean, during: [15, 60], min: 0.95 * cruise, max: 1.05 * cruise}
