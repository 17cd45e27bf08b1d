"""Energies in J, power in W, and the equations of motion that follow from them."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from poise.arrays import Array
from poise.dynamics.centroidal import com
from poise.dynamics.inputs import Values, not_negative
from poise.dynamics.model import State
from poise.dynamics.motion import Wrenches, wrench_torques
from poise.dynamics.terms import mass_matrix


def kinetic_energy(state: State) -> float:
    """Return ``T = v^T M v / 2``, the rotors' included."""
    return float(state.v @ mass_matrix(state) @ state.v) / 2


def potential_energy(state: State) -> float:
    """Return gravity's ``V``, which is zero with the centre of mass at the world's origin."""
    model = state.model
    return -model.mass * float(model.gravity @ com(state))


def power(state: State, torque: Values | None, wrenches: Wrenches | None = None) -> float:
    """Return ``v^T (tau + sum(J^T f))``, the rate at which ``T + V`` changes."""
    return float(state.v @ (state.model._rows(torque, "torque") + wrench_torques(state, wrenches)))


def lagrange_torques(state: State, acceleration: Values | None) -> Array:
    """Return ``(dL/dq')' - dL/dq`` for ``L = T - V``, by differences, shape (nv,).

    This is ``inverse_dynamics`` by another road: slow, and good to about seven digits.
    """
    model, step = state.model, 1e-5
    v, a = state.v, model._rows(acceleration, "acceleration")

    # A base's velocity is not the rate of any coordinates, so work in steps x from this state.
    def mass_in_steps(x: Array) -> Array:
        chart = pin.dIntegrate(model.pinocchio, state.q, x, pin.ARG1).reshape(model._nv, -1)
        return chart.T @ mass_matrix(state.moved(x)) @ chart

    def lagrangian(x: Array) -> float:
        return float(v @ mass_in_steps(x) @ v) / 2 - potential_energy(state.moved(x))

    dt = step / max(1.0, float(np.abs(v).max()))
    mass_rate = (mass_in_steps(v * dt) - mass_in_steps(-v * dt)) / (2 * dt)
    slope = np.array([lagrangian(x) - lagrangian(-x) for x in step * np.eye(model._nv)])
    return mass_matrix(state) @ a + mass_rate @ v - slope / (2 * step)


@dataclass(frozen=True)
class Spring:
    """A linear spring and a damper across one joint.

    Attributes:
        stiffness: ``k`` in N m/rad or N/m.
        damping: ``c`` in N m s/rad or N s/m.
        rest: The joint position at which the spring is slack.
    """

    joint: str
    stiffness: float
    damping: float = 0.0
    rest: float = 0.0

    def __post_init__(self) -> None:
        not_negative(self.stiffness, "stiffness")
        not_negative(self.damping, "damping")

    def energy(self, state: State) -> float:
        """Return ``k x^2 / 2``, where ``x`` is the stretch."""
        return self.stiffness * self._stretch(state) ** 2 / 2

    def torques(self, state: State) -> Array:
        """Return ``-k x - c x'`` in the joint's row, to add to the applied torque, shape (nv,)."""
        row = state.model._row(self.joint)
        torques = np.zeros(len(state.v))
        torques[row] = -self.stiffness * self._stretch(state) - self.damping * state.v[row]
        return torques

    def _stretch(self, state: State) -> float:
        model = state.model
        return float(state.position[model._row(self.joint) - model._base_rows]) - self.rest
