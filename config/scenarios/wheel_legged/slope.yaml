version: 1
description: Drives on to a slope of 15 degrees, stops on it, and backs down.
duration: 14
ground: {slope: 15 * deg, slope_start: cruise}
goals:
  - {time: 0.5, forward: cruise}
  - {time: 7}
  - {time: 11, forward: -0.5 * cruise}
expect:
  climbing_speed: {of: speed, take: mean, during: [6, 7], min: 0.85 * cruise, max: 1.2 * cruise}
  parked_speed: {of: speed, take: peak, during: [10, 11], max: 0.1 * cruise}
  parked_pitch: {of: pitch, take: range, during: [10, 11], max: 1 * deg}
