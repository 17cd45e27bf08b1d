"""One control period as it is scored, shown and recorded. No controller imports this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from poise.signals import BaseState, Command, Goal, Sensors, Status


@dataclass(slots=True)
class Truth:
    """What only a simulator knows.

    Attributes:
        base: The root link in the simulator's world.
        joint_positions: Every movable joint, passive ones included, in rad or m.
    """

    base: BaseState
    joint_positions: Mapping[str, float]


@dataclass(slots=True)
class Tick:
    """A reading and the loop's answer to it."""

    sensors: Sensors
    goal: Goal
    command: Command
    status: Status
    truth: Truth


TickListener: TypeAlias = Callable[[Tick], None]
