version: 1
description: Balances, drives, turns, stops and takes a push.
duration: 15
start: {pitch: 3 * deg}
goals:
  - {time: 2, forward: cruise}
  - {time: 6, forward: cruise, turn: 0.5 * cruise / track}
  - {time: 9}
pushes:
  - {time: 11.5, impulse: [0.5 * mass * cruise, 0, 0]}
expect:
  driving_speed: {of: speed, take: mean, during: [5, 9], min: 0.95 * cruise, max: 1.05 * cruise}
  turning_rate:
    of: turn
    take: mean
    during: [7.5, 9]
    min: 0.95 * 0.5 * cruise / track
    max: 1.05 * 0.5 * cruise / track
  final_speed: {of: speed, take: rms, during: [14.5, 15], max: 0.15 * cruise}
