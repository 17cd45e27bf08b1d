"""The dynamics as a linear function of the mass properties, for identification."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from poise.arrays import Array
from poise.dynamics.inputs import Values
from poise.dynamics.model import Model, State

_BODY = ("m", "mx", "my", "mz", "Ixx", "Ixy", "Iyy", "Ixz", "Iyz", "Izz")
_DRIVE = ("rotor_inertia", "damping", "friction")


def parameters(model: Model, *, drives: bool = False) -> dict[str, float]:
    """Return ``pi``, by name and in the order of the regressor's columns.

    Each moving body has ten, such as ``forearm.m``: its mass, its first moments and its inertia
    about the origin of that link's frame. A body includes the links that are fixed to it.

    Args:
        drives: Add each joint's ``rotor_inertia``, ``damping`` and ``friction`` at the end.
    """
    bodies = [model.tree.root] * model.floating + [joint.child for joint in model._joints]
    values = {
        f"{body}.{name}": float(value)
        for body, inertia in zip(bodies, list(model.pinocchio.inertias)[1:], strict=True)
        for name, value in zip(_BODY, inertia.toDynamicParameters(), strict=True)
    }
    if drives:
        values |= {f"{j.name}.{name}": getattr(j, name) for j in model._joints for name in _DRIVE}
    return values


def regressor(state: State, acceleration: Values | None, *, drives: bool = False) -> Array:
    """Return ``Y``, for which ``tau = Y pi``, shape (nv, parameters).

    Args:
        drives: Add the columns of rotor inertia and friction, so that ``Y pi`` is
            ``inverse_dynamics`` plus ``friction_torques``. Without them it is the links' share.
    """
    model = state.model
    rates = model._rows(acceleration, "acceleration")
    bodies = pin.computeJointTorqueRegressor(model.pinocchio, model._data, state.q, state.v, rates)
    bodies = bodies.reshape(model._nv, -1)
    if not drives:
        return bodies
    columns = np.stack([np.diag(rates), np.diag(state.v), np.diag(np.sign(state.v))], axis=2)
    return np.hstack((bodies, columns[:, model._base_rows :].reshape(model._nv, -1)))


def regressors(model: Model, q: Array, v: Array, accelerations: Array) -> Array:
    """Return the links' ``Y`` for N rows of Pinocchio's arrays, unchecked, shape (N, nv, any)."""
    compute, pinocchio, data = pin.computeJointTorqueRegressor, model.pinocchio, model._data
    rows = zip(q, v, accelerations, strict=True)
    return np.array([compute(pinocchio, data, *row) for row in rows])


@dataclass(frozen=True, eq=False)
class BaseParameters:
    """The combinations of parameters that torques reveal: ``Y pi = Y[:, columns] @ values``.

    Attributes:
        names: The parameter that each combination is named after.
        columns: Those parameters' columns in the regressor.
        combination: ``values = combination @ pi``, shape (base parameters, parameters).
        values: For this model.
    """

    names: tuple[str, ...]
    columns: list[int]
    combination: Array
    values: Array


def base_parameters(model: Model, *, drives: bool = False) -> BaseParameters:
    """Find a smallest identifiable set, from the regressor at seeded random states.

    A parameter that can't be told from earlier ones, nearer the root, is folded into them.
    """
    known = parameters(model, drives=drives)
    random = np.random.default_rng(0)
    blocks = []
    for _ in range(60):
        step, velocity, acceleration = random.uniform(-2.0, 2.0, (3, model._nv))
        state = model.state(velocity=velocity).moved(step)
        blocks.append(regressor(state, acceleration, drives=drives))
    stacked = np.asarray(np.linalg.qr(np.vstack(blocks), mode="r"))

    # Gram-Schmidt in the columns' own order, so that the choice doesn't depend on the samples.
    smallest = 1e-8 * np.linalg.norm(stacked, axis=0).max()
    columns: list[int] = []
    basis = np.zeros_like(stacked)
    for index, column in enumerate(stacked.T):
        found = basis[: len(columns)]
        rest = column - found.T @ (found @ column)
        rest -= found.T @ (found @ rest)
        if (length := np.linalg.norm(rest)) > smallest:
            basis[len(columns)] = rest / length
            columns.append(index)
    combination = np.linalg.lstsq(stacked[:, columns], stacked, rcond=None)[0]
    combination[np.abs(combination) < 1e-11] = 0.0
    names = list(known)
    return BaseParameters(
        tuple(names[index] for index in columns),
        columns,
        combination,
        combination @ np.array(list(known.values())),
    )
