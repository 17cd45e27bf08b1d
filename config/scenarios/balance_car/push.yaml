version: 1
description: Takes a push from behind and one from the front, and returns to its place.
duration: 13
pushes:
  - {time: 1, impulse: [mass * cruise, 0, 0]}
  - {time: 7, impulse: [-mass * cruise, 0, 0]}
expect:
  return_error: {of: distance, take: final, max: 0.2 * com_height}
