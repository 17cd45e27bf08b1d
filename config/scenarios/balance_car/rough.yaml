version: 1
description: Drives over bumps a twentieth of its wheels' radius high, then over a slippery patch.
duration: 12
ground:
  bumps: {height: 0.05 * wheel_radius, x: [cruise, 4 * cruise], y: [-2 * track, 2 * track], size: track}
  patches:
    - {x: [5 * cruise, 7 * cruise], friction: 0.2}
goals:
  - {time: 1, forward: cruise}
  - {time: 9}
expect:
  travelled: {of: x, take: final, min: 7 * cruise, max: 9 * cruise}
