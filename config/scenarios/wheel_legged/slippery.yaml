version: 1
description: Speeds up with the left wheel on ice, then is nudged while both wheels are on it.
duration: 10
ground:
  patches:
    - {x: [0.5 * cruise, 3 * cruise], y: [0, 2], friction: 0.12}
    - {x: [5 * cruise, 8 * cruise], friction: 0.15}
goals:
  - {time: 0.5, forward: 0.5 * cruise}
  - {time: 3, forward: 1.2 * cruise}
pushes:
  - {time: 6.7, impulse: [0.1 * mass * cruise, 0, 0]}
expect:
  tyre_speed: {of: wheel_speed, take: max, max: 2 * cruise + 2}
  heading_error: {of: yaw, take: peak, max: 30 * deg}
  final_speed: {of: speed, take: mean, during: [9, 10], min: 1.1 * cruise, max: 1.3 * cruise}
