"""What the parts of the check share: the robot, its user, and what has been found so far."""

import dataclasses
import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

from poise.arrays import Array
from poise.description.robot import Robot
from poise.description.robot_file import JointSettings
from poise.errors import PoiseError
from poise.signals import Command, Sensors

_MOST_READINGS = 200_000  # That are kept while the user takes their time.
_MOST_BAD_READINGS = 200  # In a row.
_MEASURED = ("position", "velocity", "angular_velocity", "linear_acceleration")


class Rig(Protocol):
    """The real robot and the person beside it. Readings and commands are the drivers' own."""

    def read(self) -> Sensors:
        """Wait for the next reading."""

    def send(self, raw: Command | None) -> None:
        """Command the motors; ``None`` takes the torque off."""

    def show(self, text: str) -> None:
        """Tell the user something."""

    def typed(self) -> str | None:
        """Return the line that the user has finished, if there is one."""


class Unclear(Exception):
    """A step gave no clear result. The message says why, and the step may be tried again."""


@dataclass(frozen=True)
class Finding:
    """One result. After a ``failed`` one the robot must not be armed."""

    verdict: Literal["ok", "corrected", "warning", "failed"]
    text: str


@dataclass(frozen=True, eq=False)
class Samples:
    """A run of finite readings, one to a row. An absent orientation is NaN."""

    time: Array
    position: Array
    velocity: Array
    gyro: Array
    force: Array
    orientation: Array

    @classmethod
    def of(cls, readings: Sequence[Sensors]) -> "Samples":
        """Return readings as arrays."""
        columns = (np.array([getattr(r, name) for r in readings]) for name in ("time", *_MEASURED))
        turns = [[math.nan] * 4 if r.orientation is None else r.orientation for r in readings]
        time, position, velocity, gyro, force = columns
        return cls(time, position, velocity, gyro, force, np.array(turns))

    def integral(self, values: Array) -> Array:
        """Return the integral over time of an array with a row for each reading."""
        return np.maximum(np.diff(self.time), 0) @ (values[1:] + values[:-1]) / 2


class Session:
    """One run of the check.

    Attributes:
        robot: Its ``settings`` gain each correction as it is found.
        rate: Of the readings in Hz, once that is known.
    """

    def __init__(self, robot: Robot, rig: Rig) -> None:
        self.robot, self.rig = robot, rig
        self.findings: list[Finding] = []
        self.rate = robot.settings.hardware.rate or 500.0

    def read(self) -> Sensors:
        """Wait for the next finite reading."""
        for _ in range(_MOST_BAD_READINGS):
            reading = self.rig.read()
            bad = [name for name in _MEASURED if not math.isfinite(sum(getattr(reading, name)))]
            if not bad:
                return reading
            self.rig.send(None)
        raise PoiseError(
            f"The drivers send NaN as the {bad[0]}. Under ros2_control, give each joint a position "
            "and a velocity state interface, and the IMU all ten of its own."
        )

    def record(self, duration: float) -> Samples:
        """Return the readings of the next ``duration`` s, and at least five."""
        readings = [self.read()]
        while len(readings) < 5 or readings[-1].time - readings[0].time < duration:
            readings.append(self.read())
            if readings[-1].time < readings[-2].time:
                del readings[:-1]
            elif len(readings) > 50 and readings[-1].time == readings[-50].time:
                raise PoiseError("The joint states' stamps stand still. Stamp each one anew.")
        return Samples.of(readings)

    def instruct(self, text: str) -> Samples:
        """Ask for something to be done, and return the readings until it has been."""
        return self._prompt(f"{text} Then press Enter.")[1]

    def agrees(self, question: str) -> bool:
        """Say whether the user answers yes."""
        return self._prompt(f"{question} [y/N]")[0].strip().lower() in ("y", "yes")

    def _prompt(self, text: str) -> tuple[str, Samples]:
        readings = deque([self.read()], _MOST_READINGS)
        for _ in range(_MOST_BAD_READINGS):  # What was typed before a question is no answer to it.
            if self.rig.typed() is None:
                break
        else:
            raise PoiseError("The input never pauses. poise check needs a person at a terminal.")
        self.rig.show(text)
        while True:
            readings.append(self.read())
            if (line := self.rig.typed()) is not None:
                return line, Samples.of(readings)

    def attempt(self, step: Callable[[], None]) -> bool:
        """Run a step until it gives a result or the user gives up, and say which."""
        while True:
            try:
                step()
            except Unclear as unclear:
                self.rig.show(str(unclear))
                if not self.agrees("Try that again?"):
                    self.findings.append(Finding("failed", str(unclear)))
                    return False
            else:
                return True

    def note(self, verdict: Literal["ok", "corrected", "warning", "failed"], text: str) -> None:
        """Keep a finding, and show it."""
        self.findings.append(Finding(verdict, text))
        self.rig.show(f"  {verdict}: {text}")

    def correct(self, section: str, **values: Any) -> None:
        """Change keys in a section of the robot file."""
        self._update(section, getattr(self.robot.settings, section).model_copy(update=values))

    def correct_joint(self, name: str, **values: Any) -> None:
        """Change keys of one joint."""
        joints = dict(self.robot.settings.joints)
        joints[name] = joints.get(name, JointSettings()).model_copy(update=values)
        self._update(
            "joints", {n: given for n, given in joints.items() if given != JointSettings()}
        )

    def _update(self, key: str, value: Any) -> None:
        settings = self.robot.settings.model_copy(update={key: value})
        self.robot = dataclasses.replace(self.robot, settings=settings)


def nearest_unit(measured: float, units: Iterable[float], within: float) -> float | None:
    """Return the first of ``units`` that is within a factor of ``within`` of a measured size."""
    return next((unit for unit in units if 1 / within < measured / unit < within), None)


def rounded(value: float, digits: int = 4) -> float:
    """Return a plain float with this many significant digits."""
    return float(f"{value:.{digits}g}")
