version: 1
description: Stands on the spot with 90 counts a turn on the wheels.
duration: 60
start: {pitch: 2 * deg}
sensors: {encoder_counts: 90, encoder_joints: wheels}
expect:
  wagging: {of: yaw, take: range, during: [3, 60], max: 1 * deg}
  wobble: {of: pitch, take: range, during: [3, 60], max: 2 * deg}
  wander: {of: x, take: range, during: [3, 60], max: 0.05}
