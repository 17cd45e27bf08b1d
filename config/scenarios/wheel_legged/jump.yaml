version: 1
description: Jumps 15 cm from standing, and again while driving. A weaker robot says so, and fails.
duration: 9
goals:
  - {time: 1, jump: 0.15}
  - {time: 4, forward: cruise}
  - {time: 5.5, forward: cruise, jump: 0.15}
expect:
  standing_jump: {of: clearance, take: max, during: [1, 4], min: 0.15, max: 0.22}
  running_jump: {of: clearance, take: max, during: [5.5, 9], min: 0.15, max: 0.22}
  wander: {of: x, take: peak, during: [0, 4], max: 0.3}
  final_height_error: {of: height_error, take: peak, during: [8.5, 9], max: 0.005}
