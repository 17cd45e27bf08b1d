version: 1
description: Gentle motion for `poise identify`. It only sends goals, so a real robot can play it.
duration: 30
goals:
  # To and fro at three speeds, which tells viscous friction from Coulomb's.
  - {time: 1, ramp: 0.3, forward: 0.3 * cruise}
  - {time: 2.5, ramp: 0.5, forward: -0.3 * cruise}
  - {time: 4.5, ramp: 0.5, forward: 0.6 * cruise}
  - {time: 6, ramp: 0.8, forward: -0.6 * cruise}
  - {time: 8, ramp: 1, forward: cruise}
  - {time: 9.7, ramp: 1, forward: -cruise}
  # Quick changes of speed, for the inertia, the torque scale and the delay.
  - {time: 11.7, ramp: 0.3, forward: -0.3 * cruise}
  - {time: 12.3, ramp: 0.6, forward: 0.8 * cruise}
  - {time: 13.2, forward: 0.4 * cruise}
  - {time: 13.6, forward: 0.9 * cruise}
  - {time: 14, forward: 0.4 * cruise}
  - {time: 14.4, ramp: 0.6, forward: -0.8 * cruise}
  - {time: 15.3, forward: -0.4 * cruise}
  - {time: 15.7, forward: -0.9 * cruise}
  - {time: 16.1, forward: -0.4 * cruise}
  - {time: 16.5, ramp: 0.4}
  # On the spot, for the yaw inertia, the IMU's roll and the slope of the floor.
  - {time: 17.5, ramp: 0.3, turn: 0.5 * cruise / track}
  - {time: 19, ramp: 0.3, turn: "min(1.5 * cruise / track, 3)"}
  - {time: 20.5, ramp: 0.6, turn: -0.5 * cruise / track}
  - {time: 22, ramp: 0.3, turn: "-min(1.5 * cruise / track, 3)"}
  - {time: 23.5, ramp: 0.5}
  # Curves, in which the two wheels differ.
  - {time: 24.2, ramp: 0.4, forward: 0.6 * cruise, turn: 0.5 * cruise / track}
  - {time: 25.2, ramp: 0.3, forward: 0.6 * cruise, turn: -0.5 * cruise / track}
  - {time: 26, ramp: 0.8, forward: -0.6 * cruise, turn: 0.5 * cruise / track}
  - {time: 27.3, ramp: 0.3, forward: -0.6 * cruise, turn: -0.5 * cruise / track}
  - {time: 28.2, ramp: 0.4}
expect:
  room: {of: distance, take: peak, max: 2 * cruise}
  lean: {of: pitch, take: range, max: 25 * deg}
  torque: {of: effort, take: peak, max: 0.7}
