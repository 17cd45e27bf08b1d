"""From accelerations to torques and back, for a tree with no constraints."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pinocchio as pin

from poise.arrays import Array
from poise.dynamics.inputs import Numbers, Values, numbers, unknown_name
from poise.dynamics.kinematics import jacobian
from poise.dynamics.model import Model, State
from poise.dynamics.terms import bias, mass_matrix
from poise.errors import PoiseError

Wrenches: TypeAlias = Mapping[str, Numbers]
"""For each loaded link, the force on it and then the torque about its origin, in world axes."""


def wrench_torques(state: State, wrenches: Wrenches | None) -> Array:
    """Return ``sum(J^T f)``, shape (nv,)."""
    torques = np.zeros(len(state.v))
    for link, wrench in (wrenches or {}).items():
        torques += jacobian(state, link).T @ numbers(wrench, 6, f"wrench on {link!r}")
    return torques


def inverse_dynamics(
    state: State, acceleration: Values | None, wrenches: Wrenches | None = None
) -> Array:
    """Return ``tau = M v' + b - sum(J^T f)`` by the recursive Newton-Euler algorithm, shape (nv,).

    The rows of a floating base hold the wrench that is missing there: zero for a possible motion.
    """
    model = state.model
    acceleration = model._rows(acceleration, "acceleration")
    torques = pin.rnea(model.pinocchio, model._data, state.q, state.v, acceleration)
    return torques - wrench_torques(state, wrenches) if wrenches else torques


def forward_dynamics(
    state: State,
    torque: Values | None,
    wrenches: Wrenches | None = None,
    *,
    method: Literal["aba", "crba"] = "aba",
) -> Array:
    """Return ``v' = M^-1 (tau + sum(J^T f) - b)``, shape (nv,).

    Args:
        method: The articulated body algorithm, which is O(n), or a solve with ``M``.

    Raises:
        PoiseError: If a joint moves no mass.
    """
    model = state.model
    applied = model._rows(torque, "torque")
    if wrenches:
        applied += wrench_torques(state, wrenches)
    if method == "crba":
        return solve_mass(model, mass_matrix(state), applied - bias(state))
    if method != "aba":
        raise unknown_name("method", method, ("aba", "crba"))
    acceleration = pin.aba(model.pinocchio, model._data, state.q, state.v, applied)
    if not np.isfinite(acceleration).all():
        raise _singular(model, mass_matrix(state))
    return acceleration


def hybrid_dynamics(
    state: State,
    acceleration: Mapping[str, float],
    torque: Mapping[str, float],
    wrenches: Wrenches | None = None,
) -> tuple[Array, Array]:
    """Return every acceleration and every torque, given one of the two for each row.

    Args:
        acceleration: Of the rows whose motion is prescribed.
        torque: On the other rows. A row in neither mapping, such as a base's, has none.
    """
    model = state.model
    accelerations = model._rows(acceleration, "acceleration")
    torques = model._rows(torque, "torque")
    if both := sorted(acceleration.keys() & torque.keys()):
        raise PoiseError(f"Give an acceleration or a torque, not both, for: {', '.join(both)}.")
    free = [row for row, name in enumerate(model.row_names) if name not in acceleration]
    if free:
        spare = torques - inverse_dynamics(state, accelerations, wrenches)
        accelerations[free] = solve_mass(model, mass_matrix(state), spare[free], free)
    return accelerations, inverse_dynamics(state, accelerations, wrenches)


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """The derivatives of ``forward_dynamics``, each of shape (nv, nv).

    Attributes:
        position: By a step of ``State.moved``.
        velocity: By ``v``.
        torque: By ``tau``. This is ``M^-1``.
    """

    position: Array
    velocity: Array
    torque: Array


def sensitivity(state: State, torque: Values | None) -> Sensitivity:
    """Return how the acceleration changes with position, velocity and torque."""
    model = state.model
    forward_dynamics(state, torque)  # Refuses a singular model.
    derivatives = pin.computeABADerivatives(
        model.pinocchio, model._data, state.q, state.v, model._rows(torque, "torque")
    )
    return Sensitivity(*(np.array(part).reshape(model._nv, -1) for part in derivatives))


def solve_mass(model: Model, mass: Array, right: Array, rows: list[int] | None = None) -> Array:
    """Return ``M^-1 right``, for all of ``M`` or for the block of some rows."""
    block = mass if rows is None else mass[np.ix_(rows, rows)]
    try:
        return np.asarray(np.linalg.solve(block, right), dtype=float)
    except np.linalg.LinAlgError:
        raise _singular(model, mass) from None


def lightest_row(model: Model, mass: Array) -> str:
    """Return the row that takes most part in the motion with the least inertia."""
    return model.row_names[int(np.argmax(np.abs(np.linalg.eigh(mass)[1][:, 0])))]


def _singular(model: Model, mass: Array) -> PoiseError:
    return PoiseError(
        f"The mass matrix is singular: {lightest_row(model, mass)!r} can move with no inertia. "
        "Give the link that it moves an <inertial>; `poise dynamics --check` names the link."
    )
