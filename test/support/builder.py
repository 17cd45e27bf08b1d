"""The person at the stand-in robot, who knows only the words that ``poise check`` prints."""

import math
import re

import numpy as np

from poise.hardware.check.procedure import check_robot

VIEWS = {"front": (1, 0, 0), "left": (0, 1, 0), "top": (0, 0, 1)}
SLIDES = {"forward": (1, 0, 0), "to the robot's left": (0, 1, 0), "up": (0, 0, 1)}
BODY_MOVES = {
    "quarter turn to its left": (0.05, -0.04, 1.4),
    "Tilt it forward": (0.05, 0.6, 0.06),
    "Tilt it to its left": (-0.45, 0.05, -0.05),
}
"""Rotation vectors, as roughly as hands make them."""


class Builder:
    """Moves the stand-in as each line says, and has an answer ready once the movement is over."""

    def __init__(self, stand_in, agrees=True, body_moves=BODY_MOVES, slowness=1.0):
        self._duration = 0.4 * slowness
        self.stand_in, self.agrees, self.body_moves = stand_in, agrees, body_moves
        self.heard, self._answer = [], None
        self._turned, self._bent = np.zeros(3), np.zeros(len(stand_in.robot.joint_names))

    def hear(self, text):
        self.heard.append(text)
        if text.endswith("[y/N]"):
            self._answer = "y" if self.agrees and text.startswith("Pulse") else ""
        elif text.endswith("press Enter."):
            self._answer = ""
            self._obey(text)

    def answer(self):
        if self.stand_in.is_moving:
            return None
        answer, self._answer = self._answer, None
        return answer

    def _obey(self, text):
        stand_in, robot = self.stand_in, self.stand_in.robot
        for words, turn in self.body_moves.items():
            if words in text:
                self._turned = np.array(turn)
                stand_in.move(turn, duration=self._duration)
        if "upright" in text or "on a stand" in text:
            stand_in.move(-self._turned, duration=0.1)
            self._turned = np.zeros(3)
        if "on a stand" in text:
            stand_in.let_go(body=False)
        elif "in the stance" in text:
            stand_in.move(joints=-self._bent)
            self._bent = np.zeros_like(self._bent)
        elif found := re.search(r"(left|right) wheel by (one|five) full", text):
            turns = {"one": 1.03, "five": 5.02}[found[2]]
            self._bend(getattr(robot.wheels, found[1]).joint, VIEWS["left"], turns * math.tau)
        elif found := re.search(r"move '(.*)' alone: turn .* by (\d+) deg.* robot's (\w+)", text):
            self._bend(found[1], VIEWS[found[3]], 0.8 * math.radians(int(found[2])))
        elif found := re.search(r"move '(.*)' alone: slide '.*' (.*) by (\d+) mm", text):
            self._bend(found[1], SLIDES[found[2]], 0.8e-3 * int(found[3]))

    def _bend(self, name, direction, size):
        robot = self.stand_in.robot
        joint = robot.tree.joints[name]
        axis = robot.tree.poses(robot.stance.joint_positions)[joint.child][:3, :3] @ joint.axis
        change = np.sign(axis @ robot.root_from_body @ direction) * size
        change *= np.array(robot.joint_names) == name
        self._bent = self._bent + change * (abs(size) < math.pi)
        self.stand_in.move(joints=change, duration=self._duration * (1 + (abs(size) > 10)))


class SimulatedRig:
    """A ``Rig`` in simulated time, which notes each command with the last line shown before it."""

    def __init__(self, builder):
        self._builder, self._stand_in, self.sent = builder, builder.stand_in, []
        self.show, self.typed = builder.hear, builder.answer

    def read(self):
        self._stand_in.step()
        return self._stand_in.read() or self.read()

    def send(self, raw):
        if raw is None:
            return self._stand_in.receive()
        self.sent.append((self._builder.heard[-1], raw))
        return self._stand_in.receive(raw.position, raw.velocity, raw.effort, raw.kp, raw.kd)


def checked(robot, stand_in, **manner):
    """Run the whole check, and return its result and the rig."""
    rig = SimulatedRig(Builder(stand_in, **manner))
    return check_robot(robot, rig), rig
