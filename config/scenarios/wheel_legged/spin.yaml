version: 1
description: Spins on the spot one way and then the other, with the legs together.
duration: 7
goals:
  - {time: 0.5, turn: 4}
  - {time: 3, turn: -4}
  - {time: 6}
expect:
  spin_rate: {of: turn, take: mean, during: [5, 6], min: -4.2, max: -3.8}
  split: {of: leg_split, take: peak, max: 5 * deg}
  wander: {of: distance, take: max, max: 0.1}
