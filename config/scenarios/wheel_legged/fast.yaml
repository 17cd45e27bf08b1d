version: 1
description: Runs at 2 m/s, or as fast as the motors allow, and stops.
duration: 10
goals:
  - {time: 0.5, forward: "min(2, 0.7 * max_speed)"}
  - {time: 6}
expect:
  running_speed:
    of: speed
    take: mean
    during: [5, 6]
    min: 0.97 * min(2, 0.7 * max_speed)
    max: 1.03 * min(2, 0.7 * max_speed)
  final_speed: {of: speed, take: peak, during: [9.5, 10], max: 0.1}
