"""The terms of ``M v' + C v + G = Q tau + sum(J^T f)``, over ``model.row_names``."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pinocchio as pin
from numpy.typing import NDArray

from poise.arrays import Array
from poise.dynamics.model import Model, State

_IN_WORLD = pin.Convention.WORLD


def mass_matrix(state: State) -> Array:
    """Return ``M`` by the composite rigid body algorithm, with rotor inertias, shape (nv, nv)."""
    model = state.model
    matrix = pin.crba(model.pinocchio, model._mass_data, state.q, _IN_WORLD)
    model._mass_q = state.q
    return matrix if model._nv > 1 else matrix.reshape(1, 1)


def coriolis_matrix(state: State) -> Array:
    """Return a ``C`` for which ``M' - 2 C`` is skew-symmetric, shape (nv, nv)."""
    model = state.model
    matrix = pin.computeCoriolisMatrix(model.pinocchio, model._data, state.q, state.v)
    return matrix.reshape(model._nv, model._nv)


def gravity_torques(state: State) -> Array:
    """Return ``G = dV/dq``, which holds the robot still against gravity, shape (nv,)."""
    model = state.model
    return pin.computeGeneralizedGravity(model.pinocchio, model._data, state.q)


def bias(state: State) -> Array:
    """Return ``b = C v + G``, at less cost than its parts, shape (nv,)."""
    model = state.model
    return pin.nonLinearEffects(model.pinocchio, model._data, state.q, state.v)


@dataclass(frozen=True, eq=False)
class VelocityTerms:
    """``C v = coriolis @ [v_i v_j for i, j in pairs] + centrifugal @ v**2``, for any ``v``.

    Attributes:
        coriolis: Shape (nv, nv (nv - 1) / 2).
        centrifugal: Shape (nv, nv).
        pairs: The rows ``i < j`` that each column of ``coriolis`` multiplies.
    """

    coriolis: Array
    centrifugal: Array
    pairs: tuple[tuple[int, int], ...]


def velocity_terms(state: State) -> VelocityTerms:
    """Split ``C v`` into its Coriolis and centrifugal parts, which depend on position alone."""
    model = state.model
    gravity = gravity_torques(state)

    def at(velocity: Array) -> Array:
        return pin.nonLinearEffects(model.pinocchio, model._data, state.q, velocity) - gravity

    units = np.eye(model._nv)
    squares = np.array([at(unit) for unit in units])
    pairs = tuple(combinations(range(model._nv), 2))
    products = np.array([at(units[i] + units[j]) - squares[i] - squares[j] for i, j in pairs])
    return VelocityTerms(products.reshape(len(pairs), model._nv).T, squares.T, pairs)


def selector(model: Model, actuated: Sequence[str] | None = None) -> Array:
    """Return ``Q``, which spreads the motors' torques over the rows, shape (nv, motors).

    Args:
        actuated: The driven joints in the order of the torques, such as ``robot.joint_names``;
            every joint if left out.
    """
    names = model.joint_names if actuated is None else actuated
    return np.eye(model._nv)[:, [model._row(name) for name in names]]


def sparsity(model: Model) -> NDArray[np.bool_]:
    """Return where ``M`` can be non-zero: where one joint carries the other, shape (nv, nv)."""
    carried = np.zeros((model._nv, model._nv), dtype=bool)
    carried[:, : model._base_rows] = True
    for joint in model._joints:
        above = [model._row(other.name) for other in model.tree.chain(joint.child)]
        carried[model._row(joint.name), above] = True
    return carried | carried.T


def friction_torques(state: State) -> Array:
    """Return ``c_v v + c_c sign(v)`` from the URDF's ``damping`` and ``friction``, shape (nv,).

    This is what the motors must add. It is zero at rest, where real friction takes whatever value
    holds the joint. No other function includes it.
    """
    model = state.model
    viscous, coulomb = model._joint_values("damping"), model._joint_values("friction")
    return viscous * state.v + coulomb * np.sign(state.v)
