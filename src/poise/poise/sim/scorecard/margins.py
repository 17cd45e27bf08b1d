"""The stability margins that tuning must keep."""

import math
from dataclasses import astuple, replace

from poise.analysis.gains import stance_design
from poise.control.balance.design import Design, design
from poise.control.balance.margins import Margins
from poise.description.robot import Robot

KEPT = 0.95
"""The share of each margin that is kept; of a gain margin, in dB."""


def designs_of(robot: Robot, rate: float) -> list[Design]:
    """Return a wheeled robot's design in the stance and, with legs, at both ends of their range."""
    designs = [stance_design(robot, rate)]
    if legs := robot.legs:
        from poise.control.balance.schedule import design_at

        model = robot.settings.control.model
        designs += [design_at(robot, rate, model, h) for h in (legs.min_height, legs.max_height)]
    return designs


def worst(margins: list[Margins]) -> Margins:
    """Return the narrowest of each margin."""
    lows, highs, phases, delays = zip(*map(astuple, margins), strict=True)
    return Margins(max(lows), min(highs), min(phases), min(delays))


class MarginKeeper:
    """Tells which weights keep a wheeled robot's margins, at every height.

    A margin that is wider than poise's default weights would leave may shrink to theirs.

    Attributes:
        before: The robot's margins as it is.
    """

    def __init__(self, robot: Robot, rate: float) -> None:
        self._designs, self._rate = designs_of(robot, rate), rate
        self.before = worst([found.margins for found in self._designs])
        defaults = designs_of(with_default_weights(robot), rate)
        self._least = _sizes(worst([self.before, *(found.margins for found in defaults)]))

    def margins_if_kept(self, robot: Robot) -> Margins | None:
        """Return the margins of the robot with other weights, unless one is too narrow."""
        control, found = robot.settings.control, []
        assert control.Q_diag is not None and control.R_diag is not None
        for old in self._designs:
            new = design(old.linear, control.Q_diag, control.R_diag, self._rate, control.delay)
            sizes = zip(_sizes(new.margins), self._least, strict=True)
            if any(size < KEPT * least for size, least in sizes):
                return None
            found.append(new.margins)
        return worst(found)


def with_default_weights(robot: Robot) -> Robot:
    """Return a robot without LQR weights of its own or saved gains."""
    control = robot.settings.control.model_copy(update=dict.fromkeys(("Q_diag", "R_diag", "gains")))
    return replace(robot, settings=robot.settings.model_copy(update={"control": control}))


def _sizes(margins: Margins) -> tuple[float, ...]:
    low, high, phase, delay = astuple(margins)
    return -math.log(low), math.log(high), phase, delay
