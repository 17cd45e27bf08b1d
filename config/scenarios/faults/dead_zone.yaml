version: 1
description: Stands on the spot with wheel motors that swallow 12 % of their limit.
duration: 60
start: {pitch: 2 * deg}
motors: {dead_zone: 0.12, joints: wheels}
expect:
  wagging: {of: yaw, take: range, during: [3, 60], max: 1 * deg}
  wobble: {of: pitch, take: range, during: [3, 60]}
