version: 1
description: Follows the height slowly down to the shortest legs and up to the longest.
duration: 10
goals:
  - {time: 0, height: height}
  - {time: 1, ramp: 2, height: min_height}
  - {time: 4, ramp: 4, height: max_height}
expect:
  tracking_error: {of: height_error, take: peak, during: [0.5, 10], max: 0.005}
