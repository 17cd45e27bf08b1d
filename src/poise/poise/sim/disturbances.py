"""Pushes, and a hand that lifts the robot."""

import math
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from poise.arrays import GRAVITY, Array
from poise.description.inertia import combined
from poise.description.robot import Robot
from poise.sim.bodies import Bodies
from poise.sim.engines import Motion, Wrench
from poise.sim.scenario import Lift, Push, Scenario

_HAND_BANDWIDTH = 15.0  # In rad/s.
_LONGEST_RISE = 1.0  # In s.


@dataclass
class _Grip:
    """Where a hand took hold: the robot's CoM, and the root link's rotation."""

    position: Array
    rotation: Array


class Disturbances:
    """The wrench from outside on the root body."""

    def __init__(self, robot: Robot, bodies: Bodies, scenario: Scenario, period: float) -> None:
        tree, posture = bodies.tree, robot.stance.joint_positions
        self._pushes = sorted(scenario.pushes, key=lambda push: push.time)
        self._lifts = sorted(scenario.lifts, key=lambda lift: lift.time)
        self._grip: _Grip | None = None
        self._root_from_body = robot.root_from_body
        self._mass, self._com = tree.mass, tree.com(posture)
        self._root_com = tree.links[tree.root].com
        self._inertia = combined(tree, tree.links, tree.poses(posture)).inertia.copy()
        # The hand acts once a period on the root body alone, which may be light: no firmer.
        root = tree.links[tree.root]
        share = np.linalg.eigvals(np.linalg.solve(self._inertia, root.inertia)).real.min()
        self._turning = min(_HAND_BANDWIDTH, 0.25 * share / period)
        self._moving = min(_HAND_BANDWIDTH, 0.25 * root.mass / self._mass / period)

    def add(self, push: Push) -> None:
        """Add a push that starts now."""
        self._pushes.insert(0, push)

    def wrench(self, root: Motion, time: float, duration: float) -> Wrench | None:
        """Return the mean wrench over the next ``duration`` s, if there is one."""
        pushing = self._pushes and self._pushes[0].time < time + duration
        lifting = self._lifts and self._lifts[0].time <= time
        if not (pushing or lifting):
            return None
        rotation = pin.Quaternion(np.array(root.orientation)).matrix()
        total = np.zeros((2, 3))
        for push in self._pushes:
            overlap = min(push.time + push.duration, time + duration) - max(push.time, time)
            if overlap > 0:
                total += self._push(push, rotation) * overlap / push.duration / duration
        self._pushes = [p for p in self._pushes if p.time + p.duration > time + duration]
        if lifting:
            lift = self._lifts[0]
            total += self._hold(lift, root, rotation, time - lift.time)
            if time + duration >= lift.time + lift.duration:
                self._lifts, self._grip = self._lifts[1:], None
        return Wrench(*total.tolist())

    def _push(self, push: Push, rotation: Array) -> Array:
        left = rotation @ self._root_from_body[:, 1]
        impulse = pin.rpy.rpyToMatrix(0.0, 0.0, math.atan2(-left[0], left[1])) @ push.impulse
        arm = rotation @ (self._com + self._root_from_body @ push.offset - self._root_com)
        return np.array([impulse, np.cross(arm, impulse)])

    def _hold(self, lift: Lift, root: Motion, rotation: Array, elapsed: float) -> Array:
        position = root.position + rotation @ self._com
        velocity = root.velocity + rotation @ np.cross(root.spin, self._com)
        grip = self._grip = self._grip or _Grip(position, rotation)
        rise = min(_LONGEST_RISE, lift.duration / 3)
        rising = lift.drop or elapsed < lift.duration / 2
        phase = math.pi * min((elapsed if rising else lift.duration - elapsed) / rise, 1.0)
        up, pace = np.array([0.0, 0.0, lift.height / 2]), math.pi / rise
        error = grip.position + up * (1 - math.cos(phase)) - position
        error_rate = up * pace * math.sin(phase) * (1 if rising else -1) - velocity
        acceleration = self._moving**2 * error + 2 * self._moving * error_rate
        if phase < math.pi:
            acceleration += up * pace**2 * math.cos(phase)
        acceleration[2] += GRAVITY
        force = self._mass * acceleration
        turn = _HAND_BANDWIDTH * self._turning * pin.log3(rotation.T @ grip.rotation)
        torque = rotation @ self._inertia @ (turn - 2 * self._turning * np.array(root.spin))
        return np.array([force, torque + np.cross(rotation @ (self._com - self._root_com), force)])
