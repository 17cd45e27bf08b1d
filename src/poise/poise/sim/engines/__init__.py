"""The one small interface that both physics engines stand behind.

An engine works in the start frame, so that it is as exact far from the origin as near it.
"""

from importlib import import_module
from typing import NamedTuple, Protocol

from poise.arrays import Array
from poise.errors import PoiseError
from poise.sim.vectors import Floats
from poise.sim.world import World

ENGINES = {"mujoco": "MujocoEngine", "gazebo": "GazeboEngine"}


class Motion(NamedTuple):
    """A body's frame.

    Attributes:
        position: In m.
        orientation: As xyzw.
        velocity: Of its origin in m/s, in the start frame's axes.
        spin: Its angular velocity in rad/s, in its own axes.
    """

    position: Floats
    orientation: Floats
    velocity: Floats
    spin: Floats


class State(NamedTuple):
    """The robot at an instant. Joints are ordered as ``World.tree.joints``, shape (m,)."""

    root: Motion
    imu_body: Motion
    position: Array
    velocity: Array


class Drive(NamedTuple):
    """At each physics step, motors give ``bias - kp q - kd qd`` between ``low`` and ``high``.

    Each is ordered as ``World.motors``, shape (n,).
    """

    bias: Array
    kp: Array
    kd: Array
    low: Array
    high: Array


class Wrench(NamedTuple):
    """A force in N and a torque in N m at the root body's CoM, in the start frame's axes."""

    force: Floats
    torque: Floats


class Engine(Protocol):
    """A physics engine, built as ``Engine(world)``."""

    def state(self) -> State:
        """Return the present state, with arrays that are not used again."""

    def advance(self, steps: int, drive: Drive, wrench: Wrench | None) -> None:
        """Take some physics steps."""

    def close(self) -> None:
        """Free the engine and close its window."""


def make_engine(name: str, world: World) -> Engine:
    """Return ``mujoco`` or ``gazebo`` holding a world. Only the one asked for is imported."""
    if name not in ENGINES:
        raise PoiseError(f"There is no engine '{name}'. Use one of: {', '.join(ENGINES)}.")
    return getattr(import_module(f"{__name__}.{name}_engine"), ENGINES[name])(world)
