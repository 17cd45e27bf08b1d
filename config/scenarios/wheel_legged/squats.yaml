version: 1
description: Ten squats on the spot, over most of the legs' range.
duration: 23
goals:
  - {time: 2, height: 0.85 * min_height + 0.15 * max_height}
  - {time: 3, height: 0.15 * min_height + 0.85 * max_height}
  - {time: 4, height: 0.85 * min_height + 0.15 * max_height}
  - {time: 5, height: 0.15 * min_height + 0.85 * max_height}
  - {time: 6, height: 0.85 * min_height + 0.15 * max_height}
  - {time: 7, height: 0.15 * min_height + 0.85 * max_height}
  - {time: 8, height: 0.85 * min_height + 0.15 * max_height}
  - {time: 9, height: 0.15 * min_height + 0.85 * max_height}
  - {time: 10, height: 0.85 * min_height + 0.15 * max_height}
  - {time: 11, height: 0.15 * min_height + 0.85 * max_height}
  - {time: 12, height: 0.85 * min_height + 0.15 * max_height}
  - {time: 13, height: 0.15 * min_height + 0.85 * max_height}
  - {time: 14, height: 0.85 * min_height + 0.15 * max_height}
  - {time: 15, height: 0.15 * min_height + 0.85 * max_height}
  - {time: 16, height: 0.85 * min_height + 0.15 * max_height}
  - {time: 17, height: 0.15 * min_height + 0.85 * max_height}
  - {time: 18, height: 0.85 * min_height + 0.15 * max_height}
  - {time: 19, height: 0.15 * min_height + 0.85 * max_height}
  - {time: 20, height: 0.85 * min_height + 0.15 * max_height}
  - {time: 21, height: 0.15 * min_height + 0.85 * max_height}
expect:
  stroke: {of: height, take: range, during: [19, 22], min: 0.6 * (max_height - min_height)}
  wander: {of: x, take: peak, max: 0.03}
  final_height_error: {of: height_error, take: peak, during: [22.5, 23], max: 0.005}
