"""The seven limits: the values that are tried for each, and how it counts towards the score."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from poise.description.files import choices
from poise.errors import PoiseError
from poise.sim.scorecard import bounds
from poise.sim.scorecard.course import Course, Plan

UNITS = {
    "push": "N s",
    "slope": "rad",
    "payload": "kg",
    "delay": "s",
    "speed": "m/s",
    "noise": "rad/s",
    "friction": "",
}
"""Each limit's name and unit."""

FINEST, COARSEST = 0.005, 1.0
"""The precisions that may be asked for."""


@dataclass(frozen=True)
class Ladder:
    """One limit's trials.

    Attributes:
        rungs: The values that may be tried, from the easiest to the hardest.
        usual: What everyday use asks for. Surviving just this scores 1.
        plans: Gives the scenarios for a value.
    """

    name: str
    rungs: list[float]
    usual: float
    bound: bounds.Bound | None
    plans: Callable[[float], list[Plan]]

    def merit(self, rung: int) -> float:
        """Return how many times the usual demand a rung is; -1 counts as half of the first."""
        ratio = self.rungs[max(rung, 0)] / self.usual
        return (1 / ratio if self.name == "friction" else ratio) / (2 if rung < 0 else 1)


def make_ladders(course: Course, only: Iterable[str] | None, precision: float) -> list[Ladder]:
    """Return the chosen limits' ladders, whose rungs are ``1 + precision`` times apart.

    They reach past the bounds, so that a result is never cut off by its own theory.
    """
    names = list(UNITS if only is None else only)
    for name in names:
        if name not in UNITS:
            raise PoiseError(f"There is no limit '{name}'. {choices(name, UNITS)}")
    if not FINEST <= precision <= COARSEST:
        raise PoiseError(
            f"The precision is {precision:g}. Give a share from {FINEST:g} to {COARSEST:g}, "
            "such as 0.05 for 5 %."
        )
    if not course.travels:
        names = [name for name in names if name != "speed"]
    if not names:
        raise PoiseError(f"No limit is left to find. Choose from: {', '.join(UNITS)}.")
    mass, natural, cruise = (course.sizes[key] for key in ("mass", "natural_speed", "cruise"))
    declared = course.robot.settings.control.delay
    ranges = {
        "push": (0.02 * mass * natural, 8 * mass * natural, mass * cruise),
        "slope": (math.radians(0.5), 0.785, math.radians(10)),
        "payload": (0.02 * mass, 8 * mass, 0.3 * mass),
        "delay": (max(declared, 0.001), declared + 0.4, 0.02),
        "speed": (0.25 * cruise, (6 if course.robot.wheels else 1.2) * natural, cruise),
        "noise": (0.002, 8.0, 0.02),
        "friction": (1.0, 0.004, 0.5),
    }
    ladders = []
    for name in (name for name in UNITS if name in names):
        easiest, hardest, usual = ranges[name]
        count = math.ceil(abs(math.log(hardest / easiest)) / math.log1p(precision)) + 1
        values = [float(f"{value:.3g}") for value in np.geomspace(easiest, hardest, count)]
        if name == "delay":  # The physics steps in ms.
            values = [round(value, 3) for value in values]
        bound = None if name == "noise" else getattr(bounds, name)(course)
        rungs = list(dict.fromkeys(values))
        ladders.append(Ladder(name, rungs, usual, bound, getattr(course, name)))
    return ladders
