"""From a wanted motion or pose of a link to the joints' motion or positions."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from poise.arrays import Array
from poise.dynamics.inputs import Numbers, not_negative, numbers, unit_quaternion
from poise.dynamics.kinematics import jacobian, pose
from poise.dynamics.model import State
from poise.errors import PoiseError

_RANK_TOLERANCE = 1e-10
_STEPS = 100


def differential_ik(
    task_jacobian: Array,
    task_velocity: Numbers,
    *,
    damping: float = 0.0,
    secondary: Numbers | None = None,
) -> Array:
    """Return the ``v`` that makes ``J v`` the task velocity ``x'``, shape (nv,).

    Undamped, this is ``J^-1 x'`` where that exists, and otherwise ``J^+ x'``: the smallest ``v``
    among those that come closest.

    Args:
        task_jacobian: ``J``: any rows of any Jacobians, shape (m, nv).
        task_velocity: ``x'``, shape (m,).
        damping: ``k`` in ``J^T (J J^T + k^2 I)^-1 x'``, whose norm is at most ``|x'| / (2 k)``.
        secondary: A velocity ``v0`` that is followed as far as the task doesn't notice:
            ``(I - J^+ J) v0`` is added. Shape (nv,).
    """
    matrix = np.asarray(task_jacobian, dtype=float)
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise PoiseError(f"The Jacobian must be a finite matrix; got shape {matrix.shape}.")
    wanted = numbers(task_velocity, len(matrix), "task velocity")
    left, gains, right = np.linalg.svd(matrix, full_matrices=False)
    kept = gains > _RANK_TOLERANCE * gains[0]
    left, gains, right = left[:, kept], gains[kept], right[kept]
    inverse_gains = gains / (gains**2 + not_negative(damping, "damping") ** 2)
    velocity = right.T @ (inverse_gains * (left.T @ wanted))
    if secondary is not None:
        extra = numbers(secondary, matrix.shape[1], "secondary velocity")
        velocity += extra - right.T @ (right @ extra)
    return velocity


@dataclass(frozen=True, eq=False)
class PoseSolution:
    """The closest that ``pose_ik`` came.

    Attributes:
        state: Within the joint limits, at rest.
        reached: Whether both errors are within the tolerance.
        position_error: In m.
        orientation_error: In rad; zero if no orientation was asked for.
    """

    state: State
    reached: bool
    position_error: float
    orientation_error: float


def pose_ik(
    start: State,
    link: str,
    position: Numbers,
    orientation: Numbers | None = None,
    *,
    tolerance: float = 1e-8,
    restarts: int = 20,
) -> PoseSolution:
    """Find joint positions, within their limits, that put a link's frame at a pose in the world.

    Only the joints between the root and the link move, with any that mimic them; a floating base
    stays put. The search is local. If it stalls it starts again from other positions, the same
    ones on every call, and may then end far from ``start``.

    Args:
        position: In m.
        orientation: As xyzw; any orientation will do if this is left out.
        tolerance: In m and in rad.
        restarts: Give 0 to stay on the branch that ``start`` is on.
    """
    search = _Search(start, link, position, orientation, not_negative(tolerance, "tolerance"))
    best = search.descend(search.initial)
    low = np.where(np.isfinite(search.lower), search.lower, search.initial - np.pi)
    high = np.where(np.isfinite(search.upper), search.upper, search.initial + np.pi)
    random = np.random.default_rng(0)
    for _ in range(restarts):
        if best.reached:
            break
        other = search.descend(random.uniform(low, high))
        best = min(best, other, key=lambda s: s.position_error**2 + s.orientation_error**2)
    return best


class _Search:
    """Levenberg-Marquardt over the independent joints that move a link, kept within limits."""

    def __init__(
        self,
        start: State,
        link: str,
        position: Numbers,
        orientation: Numbers | None,
        tolerance: float,
    ) -> None:
        model = start.model
        pose(start, link)  # Refuses an unknown link.
        self._start, self._link, self._tolerance = start.with_velocity(None), link, tolerance
        self._position = numbers(position, 3, "target position")
        self._rotation = None
        if orientation is not None:
            self._rotation = pin.Quaternion(unit_quaternion(orientation, "orientation")).matrix()

        # Joint positions are ``spread @ x + offset``, where x holds the leaders' positions.
        leaders = {name: _leader(start, name) for name in model.joint_names}
        moving = list(dict.fromkeys(leaders[joint.name][0] for joint in model.tree.chain(link)))
        self._spread = np.zeros((len(leaders), len(moving)))
        self._offset = start.position.copy()
        self.lower, self.upper = np.full(len(moving), -np.inf), np.full(len(moving), np.inf)
        for row, joint in enumerate(model._joints):
            leader, ratio, offset = leaders[joint.name]
            if leader not in moving:
                self._offset[row] = np.clip(self._offset[row], joint.lower, joint.upper)
                continue
            column = moving.index(leader)
            self._spread[row, column], self._offset[row] = ratio, offset
            if ratio:
                low, high = sorted(((joint.lower - offset) / ratio, (joint.upper - offset) / ratio))
                self.lower[column] = max(self.lower[column], low)
                self.upper[column] = min(self.upper[column], high)
        given = start.position[[model.joint_names.index(name) for name in moving]]
        self.initial = np.clip(given, self.lower, self.upper)

    def descend(self, x: Array) -> PoseSolution:
        state, error = self._evaluate(x)
        damping = 0.1
        for _ in range(_STEPS if len(x) else 0):
            if np.linalg.norm(error) <= self._tolerance or damping > 1e3:
                break
            columns = jacobian(state, self._link)[: len(error), state.model._base_rows :]
            columns = columns @ self._spread
            pull = columns.T @ error
            columns[:, ((x <= self.lower) & (pull < 0)) | ((x >= self.upper) & (pull > 0))] = 0.0
            tried = np.clip(
                x + differential_ik(columns, error, damping=damping), self.lower, self.upper
            )
            tried_state, tried_error = self._evaluate(tried)
            if tried_error @ tried_error < (1 - 1e-9) * (error @ error):
                x, state, error, damping = tried, tried_state, tried_error, damping / 2
            else:
                damping *= 4
        distance, angle = float(np.linalg.norm(error[:3])), float(np.linalg.norm(error[3:]))
        return PoseSolution(state, max(distance, angle) <= self._tolerance, distance, angle)

    def _evaluate(self, x: Array) -> tuple[State, Array]:
        model = self._start.model
        base = self._start.q[: model._base_size]
        state = State(model, (base, self._spread @ x + self._offset, self._start.v))
        frame = pose(state, self._link)
        error = self._position - frame[:3, 3]
        if self._rotation is not None:
            error = np.append(error, pin.log3(self._rotation @ frame[:3, :3].T))
        return state, error


def _leader(state: State, name: str) -> tuple[str, float, float]:
    """Return the joint that ``name`` follows in the end, with the ratio and the offset."""
    ratio, offset = 1.0, 0.0
    joints = state.model.tree.joints
    for _ in joints:
        mimic = joints[name].mimic
        if mimic is None or mimic.leader not in state.model.joint_names:
            break
        name, ratio, offset = mimic.leader, ratio * mimic.multiplier, offset + ratio * mimic.offset
    return name, ratio, offset
