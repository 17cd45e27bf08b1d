version: 1
description: Holds its place on a slope of 10 degrees, then climbs it and stops.
duration: 18
ground: {slope: 10 * deg}
goals:
  - {time: 8, forward: 0.5 * cruise}
  - {time: 13}
expect:
  holding_error: {of: x, take: peak, during: [7, 8], max: 0.2 * com_height}
  climbing_speed: {of: speed, take: mean, during: [11, 13], min: 0.475 * cruise, max: 0.525 * cruise}
  final_speed: {of: speed, take: rms, during: [17, 18], max: 0.1 * cruise}
