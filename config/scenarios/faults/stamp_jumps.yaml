version: 1
description: The sensors' clock jumps back, then far ahead, then back to zero.
duration: 6
goals:
  - {time: 1, forward: cruise}
  - {time: 3}
faults:
  - {kind: stamp_jump, time: 1.2, value: -0.5}
  - {kind: stamp_jump, time: 2, value: 1000}
  - {kind: stamp_jump, time: 3.2, value: -1002.7}
expect:
  driving_speed: {of: speed, take: mean, during: [2, 2.8], min: 0.8 * cruise, max: 1.2 * cruise}
  final_speed: {of: speed, take: rms, during: [5.5, 6], max: 0.15 * cruise}
  final_wobble: {of: pitch, take: range, during: [5.5, 6], max: 1 * deg}
