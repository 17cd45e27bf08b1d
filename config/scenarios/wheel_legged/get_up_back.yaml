version: 1
description: Gets up from resting on its back, with its legs limp.
duration: 6
start: {resting: back}
expect:
  final_height_error: {of: height_error, take: peak, during: [5, 6], max: 0.005}
  final_speed: {of: speed, take: peak, during: [5.5, 6], max: 0.15}
  wander: {of: x, take: peak, max: 1}
