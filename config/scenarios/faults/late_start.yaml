version: 1
description: Control starts 0.5 s after the robot is let go, just off balance.
duration: 6
goals:
  - {time: 1, forward: cruise}
  - {time: 3}
start: {pitch: 0.02 * deg}
timing: {late_start: 0.5}
expect:
  driving_speed: {of: speed, take: mean, during: [2, 2.8], min: 0.8 * cruise, max: 1.2 * cruise}
  final_speed: {of: speed, take: rms, during: [5.5, 6], max: 0.15 * cruise}
  final_wobble: {of: pitch, take: range, during: [5.5, 6], max: 1 * deg}
