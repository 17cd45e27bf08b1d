"""The kinds of constraint, each as rows of ``A v + a(q, t) = 0``."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pinocchio as pin

from poise.arrays import Array
from poise.dynamics.inputs import Numbers, numbers
from poise.dynamics.kinematics import jacobian, jacobian_drift, point_in_world, pose
from poise.dynamics.model import Model, State
from poise.errors import PoiseError

_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Rows:
    """A constraint at one state and time. It applies the generalised force ``A^T lambda``.

    Attributes:
        matrix: ``A``, shape (m, nv).
        error: ``phi``, or zero in a row that constrains only velocity, shape (m,).
        rate: ``A v + a``, which should be zero, shape (m,).
        drift: The derivative of ``rate`` when ``v' = 0``: ``A' v + a'``, shape (m,).
        one_sided: The rows say ``phi >= 0``, and can only push.
    """

    matrix: Array
    error: Array
    rate: Array
    drift: Array
    one_sided: bool = False


class Constraint(Protocol):
    """Anything with this method is a constraint."""

    def rows(self, state: State, time: float) -> Rows:
        """Evaluate the constraint at a state, and at a time in s."""


@dataclass(frozen=True, eq=False)
class ClosedLoop:
    """A point of one link stays on a point of another: a ball joint, or a planar loop's hinge.

    The multipliers are the force on ``link_b`` in the axes of ``link_a``. In those axes a planar
    loop's third row vanishes even while the loop is a little open, so it is seen to be redundant.
    """

    link_a: str
    point_in_a: Numbers
    link_b: str
    point_in_b: Numbers

    def rows(self, state: State, time: float) -> Rows:
        """Return three rows, in m."""
        frame = pose(state, self.link_a)
        to_a = frame[:3, :3].T
        b_in_a = to_a @ (point_in_world(state, self.link_b, self.point_in_b) - frame[:3, 3])
        on_a, on_b = (self.link_a, b_in_a), (self.link_b, self.point_in_b)
        jacobian_a = jacobian(state, *on_a)
        relative = (jacobian(state, *on_b) - jacobian_a)[:3]
        drift = (jacobian_drift(state, *on_b) - jacobian_drift(state, *on_a))[:3]
        drift -= 2 * pin.skew(jacobian_a[3:] @ state.v) @ relative @ state.v
        error = b_in_a - numbers(self.point_in_a, 3, "point")
        return Rows(to_a @ relative, error, to_a @ relative @ state.v, to_a @ drift)


@dataclass(frozen=True)
class Coupling:
    """A joint stands at ``multiplier * leader + offset``, as gears or a URDF's ``<mimic>`` say."""

    joint: str
    leader: str
    multiplier: float = 1.0
    offset: float = 0.0

    def rows(self, state: State, time: float) -> Rows:
        """Return one row, whose multiplier is the torque on ``joint``."""
        model = state.model
        matrix = np.zeros((1, len(state.v)))
        matrix[0, model._row(self.joint)] += 1.0
        matrix[0, model._row(self.leader)] -= self.multiplier
        error = matrix[:, model._base_rows :] @ state.position - self.offset
        return Rows(matrix, error, matrix @ state.v, np.zeros(1))


@dataclass(frozen=True, eq=False)
class FlatFoot:
    """A link's frame stays at a pose in the world, given as ``pose`` returns it.

    The multipliers are the wrench on the link about its origin, in world axes. Whether the ground
    could apply it is for ``foot_wrench_limits`` to say.
    """

    link: str
    pose_in_world: Array

    def rows(self, state: State, time: float) -> Rows:
        """Return six rows, in m and rad."""
        held = numbers(np.ravel(self.pose_in_world), 16, "4 by 4 pose").reshape(4, 4)
        frame, matrix = pose(state, self.link), jacobian(state, self.link)
        error = np.append(frame[:3, 3] - held[:3, 3], pin.log3(frame[:3, :3] @ held[:3, :3].T))
        return Rows(matrix, error, matrix @ state.v, jacobian_drift(state, self.link))


@dataclass(frozen=True, eq=False)
class RollingWheel:
    """A thin wheel rolls without slip on the plane ``z = ground``.

    The multipliers are the ground's force at the contact point, in world axes.

    Attributes:
        joint: The joint that the wheel turns on, which gives its axle.
        radius: In m.
        centre_in_link: The middle of the wheel, in the frame of that joint's child link.
    """

    joint: str
    radius: float
    centre_in_link: Numbers = (0.0, 0.0, 0.0)
    ground: float = 0.0

    def rows(self, state: State, time: float) -> Rows:
        """Return three rows: the velocity of the material point that touches, in m/s."""
        state.model._row(self.joint)
        joint = state.model.tree.joints[self.joint]
        hub = (joint.child, self.centre_in_link)
        axle = pose(state, joint.child)[:3, :3] @ joint.axis
        down = axle[2] * axle - _UP
        upright = float(np.linalg.norm(down))
        if upright < 1e-6:
            raise PoiseError(f"Wheel {self.joint!r} lies flat, so it can't roll. Stand it up.")
        down /= upright
        hub_jacobian, hub_drift = jacobian(state, *hub), jacobian_drift(state, *hub)

        # The contact point stays under the hub while the wheel turns, so it is not a fixed point
        # of the link: only a tilting axle moves it.
        spin = pin.skew(hub_jacobian[3:] @ state.v)
        axle_rate = spin @ axle
        down_rate = (axle_rate[2] * axle + axle[2] * axle_rate) / upright
        down_rate -= down * (down @ down_rate)
        lever = pin.skew(self.radius * down)
        matrix = hub_jacobian[:3] - lever @ hub_jacobian[3:]
        drift = hub_drift[:3] - lever @ hub_drift[3:] + self.radius * spin @ down_rate
        height = point_in_world(state, *hub)[2] + self.radius * down[2] - self.ground
        return Rows(matrix, height * _UP, matrix @ state.v, drift)


@dataclass(frozen=True, eq=False)
class MovingPoint:
    """A point of a link follows a path in time. The multipliers are the force on it, world axes.

    Attributes:
        path: From a time in s to the position, velocity and acceleration in the world.
    """

    link: str
    path: Callable[[float], tuple[Numbers, Numbers, Numbers]]
    point_in_link: Numbers = (0.0, 0.0, 0.0)

    def rows(self, state: State, time: float) -> Rows:
        """Return three rows, in m."""
        place, speed, acceleration = (numbers(part, 3, "path's value") for part in self.path(time))
        point = (self.link, self.point_in_link)
        matrix = jacobian(state, *point)[:3]
        return Rows(
            matrix,
            point_in_world(state, *point) - place,
            matrix @ state.v - speed,
            jacobian_drift(state, *point)[:3] - acceleration,
        )


@dataclass(frozen=True, eq=False)
class AboveGround:
    """A point of a link stays on or above the plane ``z = ground``, which has no friction."""

    link: str
    point_in_link: Numbers = (0.0, 0.0, 0.0)
    ground: float = 0.0

    def rows(self, state: State, time: float) -> Rows:
        """Return one one-sided row, whose multiplier is the upward force in N."""
        point = (self.link, self.point_in_link)
        matrix = jacobian(state, *point)[2:3]
        height = point_in_world(state, *point)[2:] - self.ground
        return Rows(matrix, height, matrix @ state.v, jacobian_drift(state, *point)[2:3], True)


def declared_constraints(model: Model) -> list[Constraint]:
    """Return the closed loops and the ``<mimic>`` joints that the robot's files declare."""
    found: list[Constraint] = [
        ClosedLoop(loop.link_a, loop.point_in_a, loop.link_b, loop.point_in_b)
        for loop in model.tree.loops
    ]
    for joint in model._joints:
        if (mimic := joint.mimic) and mimic.leader in model.joint_names:
            found.append(Coupling(joint.name, mimic.leader, mimic.multiplier, mimic.offset))
    return found
