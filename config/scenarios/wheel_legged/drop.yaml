version: 1
description: Lands from 20 cm.
duration: 4
start: {drop: 0.2}
expect:
  wander: {of: x, take: peak, max: 0.3}
  final_height_error: {of: height_error, take: peak, during: [3, 4], max: 0.005}
  final_speed: {of: speed, take: peak, during: [3.5, 4], max: 0.1}
