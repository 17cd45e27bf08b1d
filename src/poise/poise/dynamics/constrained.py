"""Motion under constraints: accelerations, multipliers, impacts, and each constraint's class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pinocchio as pin
from numpy.typing import NDArray

from poise.arrays import Array
from poise.dynamics.constraints import Constraint, Rows
from poise.dynamics.inputs import Values, not_negative
from poise.dynamics.model import State
from poise.dynamics.motion import Wrenches, forward_dynamics, solve_mass
from poise.dynamics.terms import mass_matrix
from poise.errors import PoiseError

_REDUNDANT = 1e-5
"""Above the error of an angle typed as 1.5708, so that such a planar loop stays planar."""
_TOUCHING = 1e-6


@dataclass(frozen=True, eq=False)
class ConstrainedMotion:
    """What ``constrained_dynamics`` returns.

    Attributes:
        acceleration: ``v'``, shape (nv,).
        multipliers: ``lambda`` for each constraint, in the order given.
        torques: The constraints' generalised force ``A^T lambda``, shape (nv,).
    """

    acceleration: Array
    multipliers: tuple[Array, ...]
    torques: Array


def constrained_dynamics(
    state: State,
    torque: Values | None,
    constraints: Sequence[Constraint],
    wrenches: Wrenches | None = None,
    *,
    time: float = 0.0,
    stabilisation: float = 0.0,
    redundancy: float = _REDUNDANT,
) -> ConstrainedMotion:
    """Solve ``M v' + b = tau + sum(J^T f) + A^T lambda`` with ``A v' + A' v = 0``.

    Redundant rows leave ``lambda`` open, and the smallest is returned. Rows that contradict each
    other are met in the least-squares sense.

    Args:
        time: In s, for constraints that change with it.
        stabilisation: Baumgarte's ``k`` in 1/s, which pulls drift back with
            ``A v' + A' v = -2 k A v - k^2 phi``. Keep it well below one over the time step.
        redundancy: Singular values of ``A`` below this share of the largest count as zero.
    """
    k = not_negative(stabilisation, "stabilisation")
    free = forward_dynamics(state, torque, wrenches)
    rows = [constraint.rows(state, time) for constraint in constraints]
    misses = [r.matrix @ free + r.drift + 2 * k * r.rate + k * k * r.error for r in rows]
    # A point that is above the ground, or leaving it, is free.
    active = [(np.maximum(r.error, r.rate) <= _TOUCHING) | (not r.one_sided) for r in rows]
    change, multipliers, torques = _cancel(state, rows, misses, active, redundancy)
    return ConstrainedMotion(free + change, multipliers, torques)


@dataclass(frozen=True, eq=False)
class Impact:
    """What ``impact`` returns.

    Attributes:
        state: Just after: the same positions with the new velocity.
        impulses: For each constraint, in the order given, in its multipliers' unit times s.
    """

    state: State
    impulses: tuple[Array, ...]


def impact(
    state: State,
    constraints: Sequence[Constraint],
    restitution: float = 0.0,
    *,
    time: float = 0.0,
    redundancy: float = _REDUNDANT,
) -> Impact:
    """Make constraints take hold at once, so that ``A v+ = -e A v``.

    Args:
        constraints: The new contacts, and all that already hold, such as closed loops.
        restitution: ``e``, from 0 (plastic) to 1 (elastic).
    """
    if not 0.0 <= restitution <= 1.0:
        raise PoiseError(f"The restitution is {restitution}. Give a number from 0 to 1.")
    rows = [constraint.rows(state, time) for constraint in constraints]
    misses = [(1 + restitution) * r.rate for r in rows]
    active = [(r.error <= _TOUCHING) | (not r.one_sided) for r in rows]
    change, impulses, _ = _cancel(state, rows, misses, active, redundancy)
    return Impact(state.with_velocity(state.v + change), impulses)


@dataclass(frozen=True)
class ConstraintClass:
    """What ``classify`` returns.

    Attributes:
        holonomic: The constraints are the derivative of some ``phi(q, t) = 0``. If not, the robot
            can reach places by a detour that it can't move towards directly.
        time_varying: They are rheonomic, not scleronomic.
        inequality: One of them is one-sided. It counts as touching.
        freedoms: How many independent velocities they leave.
    """

    holonomic: bool
    time_varying: bool
    inequality: bool
    freedoms: int


def classify(
    state: State,
    constraints: Sequence[Constraint],
    *,
    time: float = 0.0,
    redundancy: float = _REDUNDANT,
) -> ConstraintClass:
    """Classify constraints, taken together, from their rows near a state and a time.

    By Frobenius's theorem they are holonomic when the Lie bracket of any two allowed motions is
    allowed too. That is tested by differences at this state and at two others close by.
    """
    nv = len(state.v)
    if not constraints:
        return ConstraintClass(True, False, False, nv)
    holonomic, time_varying, step = True, False, 1e-6
    here, now, random = state.with_velocity(None), time, np.random.default_rng(0)
    for _ in range(3):
        form = _form(here, now, constraints, np.zeros(nv + 1))
        small = 1e-6 * max(1.0, float(np.abs(form).max()))
        allowed = _null_space(form, redundancy)
        slopes = [
            _form(here, now, constraints, step * x) - _form(here, now, constraints, -step * x)
            for x in allowed
        ]
        turns = np.reshape(slopes, (len(allowed), *form.shape)) @ allowed.T / (2 * step)
        holonomic &= bool(np.all(np.abs(turns - turns.transpose(2, 1, 0)) < 100 * small))
        later = _form(here, now + 0.01, constraints, np.zeros(nv + 1))
        time_varying |= bool(max(np.abs(later - form).max(), np.abs(form[:, -1]).max()) > small)
        move = 0.05 * random.normal(size=len(allowed)) @ allowed
        here, now = here.moved(move[:-1]), now + abs(move[-1])
    rows = [constraint.rows(state, time) for constraint in constraints]
    freedoms = len(_null_space(np.vstack([r.matrix for r in rows]), redundancy))
    return ConstraintClass(holonomic, time_varying, any(r.one_sided for r in rows), freedoms)


def _form(rest: State, time: float, constraints: Sequence[Constraint], step: Array) -> Array:
    """Return ``[A, a]`` a step in (q, t) away from a state at rest, acting on that step's rate."""
    model = rest.model
    chart = pin.dIntegrate(model.pinocchio, rest.q, step[:-1], pin.ARG1).reshape(model._nv, -1)
    moved = rest.moved(step[:-1])
    rows = [constraint.rows(moved, time + step[-1]) for constraint in constraints]
    return np.vstack([np.column_stack((r.matrix @ chart, r.rate)) for r in rows])


def _null_space(matrix: Array, redundancy: float) -> Array:
    _, gains, right = np.linalg.svd(matrix)
    return right[_rank(gains, redundancy) :]


def _rank(gains: Array, redundancy: float) -> int:
    return int(np.sum(gains > max(not_negative(redundancy, "redundancy") * gains[0], 1e-12)))


def _cancel(
    state: State,
    rows: list[Rows],
    misses: list[Array],
    active: list[NDArray[np.bool_]],
    redundancy: float,
) -> tuple[Array, tuple[Array, ...], Array]:
    """Return ``x = M^-1 A^T lambda`` for which ``A x = -miss``, with lambda and ``A^T lambda``."""
    sizes = [len(r.matrix) for r in rows]
    multipliers = np.zeros(sum(sizes))
    torques, mass = np.zeros(len(state.v)), mass_matrix(state)
    if any(part.any() for part in active):
        used = np.concatenate(active)
        matrix = np.vstack([r.matrix for r in rows])[used]
        left, gains, right = np.linalg.svd(matrix, full_matrices=False)
        rank = _rank(gains, redundancy)
        left, gains, right = left[:, :rank], gains[:rank], right[:rank]
        mobility = right @ solve_mass(state.model, mass, right.T)
        forces = np.linalg.solve(mobility, -(left.T @ np.concatenate(misses)[used]) / gains)
        found = left @ (forces / gains)
        pushing = np.repeat([r.one_sided for r in rows], sizes)[used]
        if (found[pushing] < 0.0).any():
            from scipy.optimize import lsq_linear

            # By Gauss's principle, the nearest forces in the metric of A M^-1 A^T.
            root = np.linalg.cholesky(mobility).T @ (left * gains).T
            bounds = (np.where(pushing, 0.0, -np.inf), np.inf)
            found = lsq_linear(root, root @ found, bounds, method="bvls", tol=1e-14).x
            forces = gains * (left.T @ found)
        multipliers[used], torques = found, right.T @ forces
    parts = tuple(np.split(multipliers, np.cumsum(sizes))[:-1])
    return solve_mass(state.model, mass, torques), parts, torques
