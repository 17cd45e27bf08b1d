"""What happened in a run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from poise.arrays import Array
from poise.sim.metrics import find_channel


@dataclass(frozen=True, eq=False)
class Trace:
    """The verdict on a run, and its course at T times. ``trace["pitch"]`` is a channel.

    A long run's arrays are thinned evenly to at most 32768 times; its metrics use every tick.

    Attributes:
        fall_time: When the robot first fell, in s.
        metrics: The standard figures, and one for each name under the scenario's ``expect``.
        failures: Each expectation that was not met, in words.
        messages: The time, the loop's mode and its message, whenever one of them changed.
        time: In s, shape (T,).
        channels: Each of shape (T,).
        modes: The loop's, shape (T,).
        base_position: Of the root link in the world, shape (T, 3).
        base_orientation: Of that link as xyzw, shape (T, 4).
        joint_positions: Ordered as ``robot.tree.movable``, shape (T, m).
        efforts: As commanded, with the kp and kd terms and within the limits, shape (T, n).
    """

    fall_time: float | None
    metrics: Mapping[str, float]
    failures: list[str]
    messages: list[tuple[float, str, str]]
    time: Array
    channels: Mapping[str, Array]
    modes: NDArray[np.str_]
    base_position: Array
    base_orientation: Array
    joint_positions: Array
    efforts: Array

    def __getitem__(self, name: str) -> Array:
        return find_channel(self.channels, name)

    @property
    def fell(self) -> bool:
        """Whether the robot fell, or never got up."""
        return self.fall_time is not None

    def during(self, first: float, last: float = math.inf) -> NDArray[np.bool_]:
        """Return which of the times lie between two, in s."""
        return (self.time >= first) & (self.time < last)

    def summary(self) -> dict[str, object]:
        """Return the verdict, ready for JSON."""
        return {
            "fell": self.fell,
            "fall_time": self.fall_time,
            "metrics": {k: v if math.isfinite(v) else None for k, v in self.metrics.items()},
            "failures": self.failures,
            "messages": [list(message) for message in self.messages],
        }
