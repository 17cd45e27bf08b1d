"""Loops that send commands written by a test, for trying the simulator without a controller."""

import numpy as np

from poise.signals import BaseState, Command, Status


def command(robot, position=0.0, velocity=0.0, effort=0.0, kp=0.0, kd=0.0):
    """Return a command; each part is one number for all joints, or one for each."""
    ones = np.ones(len(robot.joint_names))
    return Command(*(ones * part for part in (position, velocity, effort, kp, kd)))


def holding(robot, stiffness=10.0):
    """Return a command that holds the stance, with ``stiffness`` effort limits a radian."""
    stance = [robot.stance.joint_positions[name] for name in robot.joint_names]
    kp = stiffness * robot.effort_limits
    return command(robot, position=stance, kp=kp, kd=0.02 * kp)


class Scripted:
    """Answers each reading with ``answer``, a command or a function of the reading."""

    def __init__(self, answer):
        self._answer = answer
        self.readings = []
        base = BaseState(np.zeros(3), np.array([0.0, 0, 0, 1]), np.zeros(3), np.zeros(3))
        self.status = Status("disarmed", "", base, {}, {})

    def arm(self):
        self.status.mode = "armed"

    def disarm(self):
        self.status.mode = "disarmed"

    def step(self, sensors, goal):
        self.readings.append(sensors)
        return self._answer(sensors) if callable(self._answer) else self._answer
