version: 1
description: Is picked up while told to drive, held in the air, and set down again.
duration: 9
goals:
  - {time: 2.5, forward: cruise}
  - {time: 3.5}
lifts:
  - {time: 1, duration: 4, height: 0.2}
expect:
  lifted: {of: clearance, take: min, during: [2.5, 3.5], min: 0.05}
  tyre_speed: {of: wheel_speed, take: max, during: [1, 4.5], max: 0.5}
  support_aloft: {of: signals.left_force, take: peak, during: [2.5, 3.5], max: 0.05 * weight}
  support:
    of: signals.left_force
    take: mean
    during: [8, 9]
    min: 0.45 * weight
    max: 0.55 * weight
  final_speed: {of: speed, take: peak, during: [8.5, 9], max: 0.1}
