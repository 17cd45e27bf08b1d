version: 1
description: Holds its place with an off-centre load of 30 % that it was not told of.
duration: 10
body:
  payload: 0.3 * mass
  payload_offset: [0.2 * com_height, 0, 0.3 * com_height]
expect:
  holding_error: {of: distance, during: [8, 10], max: 0.1 * com_height}
