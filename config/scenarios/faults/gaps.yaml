version: 1
description: No readings come for 20, 60 and 200 ms.
duration: 6
goals:
  - {time: 1, forward: cruise}
  - {time: 3}
faults:
  - {kind: gap, time: 1.2, duration: 0.02}
  - {kind: gap, time: 1.5, duration: 0.06}
  - {kind: gap, time: 2.8, duration: 0.2}
expect:
  driving_speed: {of: speed, take: mean, during: [2, 2.8], min: 0.8 * cruise, max: 1.2 * cruise}
  final_speed: {of: speed, take: rms, during: [5.5, 6], max: 0.15 * cruise}
  final_wobble: {of: pitch, take: range, during: [5.5, 6], max: 1 * deg}
