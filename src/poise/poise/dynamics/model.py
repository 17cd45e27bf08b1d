"""A robot's rigid-body model, and its state at one instant."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pinocchio as pin
from numpy import frombuffer

from poise.arrays import GRAVITY, Array
from poise.description.pinocchio_model import build_model
from poise.description.read import describe
from poise.description.robot import Robot
from poise.description.tree import Tree
from poise.dynamics.inputs import (
    LARGEST,
    Numbers,
    Values,
    numbers,
    ordered,
    unit_quaternion,
    unknown_name,
)
from poise.errors import PoiseError

BASE_ROWS = ("base.vx", "base.vy", "base.vz", "base.wx", "base.wy", "base.wz")
_ORIGIN = np.zeros(3)
_UPRIGHT = np.array([0.0, 0.0, 0.0, 1.0])
_FLOAT = np.dtype(float)
_LARGEST_SQUARE = LARGEST**2


class _Frames(dict[str, int]):
    """Each link's index among Pinocchio's frames."""

    def __missing__(self, link: str) -> int:
        raise unknown_name("link", link, self)


class Model:
    """The links and joints of any URDF, ready for the functions of ``poise.dynamics``.

    A model holds Pinocchio's work space, so each thread needs its own.

    Args:
        source: Anything that ``poise.load`` takes, an arm included, or a loaded robot.
        floating: Whether the root link is free. If not, its frame is the world frame.
        gravity: In m/s², world axes.
        args: Arguments for a xacro file.

    Attributes:
        tree: The links and joints, as the file gives them.
        joint_names: Every movable joint, in the order of a state's ``position``.
        row_names: The ``nv`` entries of a velocity, an acceleration or a torque. A floating base
            comes first, as ``base.vx`` to ``base.wz``: the velocity of the root link's origin,
            then its angular velocity, both in that link's own axes. The joints follow.
        pinocchio: The ``pinocchio.Model``, to use with a state's ``q`` and ``v``. Don't change it.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | Robot | Tree,
        *,
        floating: bool,
        gravity: Numbers = (0.0, 0.0, -GRAVITY),
        args: Mapping[str, str] | None = None,
    ) -> None:
        if isinstance(source, Robot):
            source = source.tree
        elif not isinstance(source, Tree):
            source = describe(source, args).tree
        self.tree = source
        self.floating = floating
        self.gravity = numbers(gravity, 3, "gravity")
        if not floating and not self.tree.movable:
            raise PoiseError(
                f"Nothing in {self.tree.name!r} can move: it has no movable joint and its base is "
                "fixed. Let the base float, or add a joint."
            )
        self.pinocchio = build_model(self.tree, floating=floating)
        self.pinocchio.gravity.linear = self.gravity
        first = 2 if floating else 1
        self.joint_names: tuple[str, ...] = tuple(self.pinocchio.names)[first:]
        self.row_names = (BASE_ROWS if floating else ()) + self.joint_names
        if len(set(self.row_names)) < len(self.row_names):
            raise PoiseError(f"The names {', '.join(BASE_ROWS)} are the base's. Rename the joint.")

        self._joints = [self.tree.joints[name] for name in self.joint_names]
        self._nv = len(self.row_names)
        self._base_rows = self._nv - len(self._joints)
        self._base_size = 7 if floating else 0
        self._sizes = (len(self._joints), self._nv, 3)
        self._positions, self._velocities = slice(-self._nv), slice(-self._nv, None)
        self._data = self.pinocchio.createData()
        # M's algorithm leaves every joint's Jacobian behind. Only it writes to this work space.
        self._mass_data = self.pinocchio.createData()
        self._mass_q: Array | None = None
        self._frames = _Frames(
            (link, self.pinocchio.getFrameId(link, pin.FrameType.BODY)) for link in self.tree.links
        )
        # Pinocchio stores a continuous joint as a cosine and a sine.
        sizes = np.array([1] * self._base_size + list(self.pinocchio.nqs)[first:], dtype=int)
        self._sources = np.repeat(np.arange(len(sizes)), sizes)
        self._cosines = (np.cumsum(sizes) - 2)[sizes == 2]
        self._has_cosines = bool(len(self._cosines))

    @property
    def mass(self) -> float:
        """Of every link, a fixed base included, in kg."""
        return self.tree.mass

    def state(
        self,
        position: Values | None = None,
        velocity: Values | None = None,
        *,
        base_position: Numbers = _ORIGIN,
        base_orientation: Numbers = _UPRIGHT,
    ) -> State:
        """Check and copy a state. What is left out is zero.

        Args:
            position: In rad or m, over ``joint_names``.
            velocity: In rad/s or m/s, over ``row_names``.
            base_position: Of a floating root link in the world, in m.
            base_orientation: Of that link, as xyzw.
        """
        # Arrays that need no correction, as a control loop's do, share one copy and one check.
        joints: Any = position
        rates: Any = velocity
        place: Any = base_position
        turn: Any = base_orientation
        if not self.floating and (place is not _ORIGIN or turn is not _UPRIGHT):
            raise PoiseError("A fixed base has no pose to set. Leave it out, or let it float.")
        try:
            x, y, z, w = turn.tolist()
            if (
                joints.dtype is rates.dtype is place.dtype is turn.dtype is _FLOAT
                and joints.ndim == rates.ndim == place.ndim == 1
                and (len(joints), len(rates), len(place)) == self._sizes
                and -1e-14 < x * x + y * y + z * z + w * w - 1.0 < 1e-14
            ):
                state = State(
                    self, (place, turn, joints, rates) if self.floating else (joints, rates)
                )
                if state._packed.dot(state._packed) <= _LARGEST_SQUARE:
                    return state
        except (AttributeError, TypeError, ValueError):
            pass
        parts = [
            ordered(position, self.joint_names, "position"),
            ordered(velocity, self.row_names, "velocity"),
        ]
        if self.floating:
            parts.insert(0, numbers(base_position, 3, "base position", "xyz"))
            parts.insert(1, unit_quaternion(base_orientation, "base orientation"))
        return State(self, tuple(parts))

    def by_name(self, vector: Numbers) -> dict[str, float]:
        """Return a velocity, an acceleration or a torque as a mapping over ``row_names``."""
        return dict(zip(self.row_names, self._rows(vector, "vector").tolist(), strict=True))

    def _rows(self, values: Values | None, what: str) -> Array:
        return ordered(values, self.row_names, what)

    def _row(self, joint: str) -> int:
        if joint not in self.joint_names:
            raise unknown_name("joint", joint, self.joint_names)
        return self.row_names.index(joint)

    def _joint_values(self, attribute: str) -> Array:
        """Return an attribute of each joint over ``row_names``, with zero for the base."""
        return np.array([0.0] * self._base_rows + [getattr(j, attribute) for j in self._joints])

    @cached_property
    def _freed(self) -> Model:
        """This model with a floating base, since Pinocchio drops the mass of a fixed one."""
        return Model(self.tree, floating=True, gravity=self.gravity)


class State:
    """Positions and velocities at one instant. Make one with ``Model.state``; it never changes.

    Attributes:
        q: Pinocchio's configuration vector.
        v: The velocity over ``model.row_names``, shape (nv,).
    """

    __slots__ = ("_packed", "model", "q", "v")

    def __init__(self, model: Model, parts: tuple[Array, ...]) -> None:
        # Joining the bytes of float arrays is the quickest copy, and it leaves them read-only.
        self._packed = packed = frombuffer(b"".join(parts))  # type: ignore[arg-type]
        self.model = model
        self.v = packed[model._velocities]
        self.q = packed[model._positions]
        if model._has_cosines:
            q, cosines = self.q[model._sources], model._cosines
            angles = q[cosines]
            q[cosines], q[cosines + 1] = np.cos(angles), np.sin(angles)
            q.setflags(write=False)
            self.q = q

    @property
    def position(self) -> Array:
        """Over ``model.joint_names`` in rad or m, with a wheel's whole turns kept."""
        return self._packed[self.model._base_size : -self.model._nv]

    @property
    def base_position(self) -> Array:
        """Of the root link in the world, in m, shape (3,)."""
        return self.q[:3] if self.model.floating else _ORIGIN.copy()

    @property
    def base_orientation(self) -> Array:
        """Of the root link in the world, as xyzw, shape (4,)."""
        return self.q[3:7] if self.model.floating else _UPRIGHT.copy()

    def moved(self, displacement: Values) -> State:
        """Return the state after a step over ``row_names``, such as ``v * dt``. It keeps ``v``."""
        model = self.model
        step = model._rows(displacement, "displacement")
        pose = pin.integrate(model.pinocchio, self.q, step)[: model._base_size]
        return State(model, (pose, self.position + step[model._base_rows :], self.v))

    def with_velocity(self, velocity: Values | None) -> State:
        """Return the same positions with another velocity over ``row_names``."""
        model = self.model
        velocity = model._rows(velocity, "velocity")
        return State(model, (self._packed[model._positions], velocity))
