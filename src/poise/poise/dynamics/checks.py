"""Test a model: its links' mass properties, and the identities that rigid bodies obey."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from poise.arrays import Array
from poise.dynamics.centroidal import centroidal_momentum, com
from poise.dynamics.energy import kinetic_energy, lagrange_torques, potential_energy, power
from poise.dynamics.kinematics import jacobian, jacobian_drift, pose
from poise.dynamics.link_faults import LinkFault, link_faults
from poise.dynamics.model import Model, State
from poise.dynamics.motion import forward_dynamics, inverse_dynamics, lightest_row
from poise.dynamics.regression import parameters, regressor
from poise.dynamics.terms import coriolis_matrix, gravity_torques, mass_matrix

_EXACT = 1e-9
_BY_DIFFERENCES = 1e-5
_STEP = 1e-5
_SINGULAR = 1e-14
_STATES = 3


@dataclass(frozen=True)
class Identity:
    """How closely an identity holds.

    Attributes:
        error: The largest difference between its sides, over their size (or over 1 if smaller).
    """

    name: str
    error: float
    tolerance: float

    @property
    def holds(self) -> bool:
        """Whether the error is within the tolerance."""
        return self.error <= self.tolerance


@dataclass(frozen=True)
class CheckReport:
    """What ``check`` returns."""

    faults: tuple[LinkFault, ...]
    identities: tuple[Identity, ...]

    @property
    def passed(self) -> bool:
        """Whether every identity holds and no fault is certain."""
        return all(i.holds for i in self.identities) and not any(f.certain for f in self.faults)


def check(model: Model) -> CheckReport:
    """Examine each link's inertia, and test the identities at seeded random states.

    Most identities hold even for an impossible inertia, so it is the faults that name links.
    """
    faults = link_faults(model.tree, floating=model.floating)
    random = np.random.default_rng(0)
    worst: dict[str, Identity] = {}
    light: set[str] = set()
    for _ in range(_STATES):
        step, velocity, acceleration = random.uniform(-1.0, 1.0, (3, model._nv))
        state = model.state(velocity=velocity).moved(step)
        mass = mass_matrix(state)
        low, high = np.linalg.eigvalsh(mass)[[0, -1]]
        invertible = bool(low > _SINGULAR * high)
        if not invertible:
            light.add(lightest_row(model, mass))
        found = [Identity("M is positive definite", float(not invertible), 0.0)]
        for identity in (*found, *_identities(state, acceleration, invertible)):
            if identity.name not in worst or not identity.error <= worst[identity.name].error:
                worst[identity.name] = identity
    if not any(fault.certain for fault in faults):
        faults = [_no_inertia(model, row) for row in sorted(light)] + faults
    return CheckReport(tuple(faults), tuple(worst.values()))


def _no_inertia(model: Model, row: str) -> LinkFault:
    link = model.tree.joints[row].child if row in model.joint_names else model.tree.root
    message = f"{row!r} can move with no inertia. Give this link a mass and an inertia."
    return LinkFault(link, message, True)


def _identities(state: State, a: Array, invertible: bool) -> Iterator[Identity]:
    model, v = state.model, state.v
    mass, coriolis, gravity = mass_matrix(state), coriolis_matrix(state), gravity_torques(state)
    torque = inverse_dynamics(state, a)

    def rate(quantity: Callable[[State], Array | float]) -> Array:
        ahead, behind = (state.moved(v * dt).with_velocity(v + a * dt) for dt in (_STEP, -_STEP))
        return (np.asarray(quantity(ahead)) - quantity(behind)) / (2 * _STEP)

    def each_link(quantity: Callable[[str], Array]) -> Array:
        return np.array([quantity(link) for link in model.tree.links])

    yield _compare("M is symmetric", mass, mass.T, _EXACT)
    yield _compare("M = sum(m Jv^T Jv + Jw^T I Jw)", mass, _summed_mass(state), _EXACT)
    yield _compare("M' - 2 C is skew", rate(mass_matrix), coriolis + coriolis.T)
    yield _compare("RNEA = M v' + C v + G", torque, mass @ a + coriolis @ v + gravity, _EXACT)
    pi = np.array(list(parameters(model).values()))
    rotors = model._joint_values("rotor_inertia") * a
    yield _compare("RNEA = Y pi", torque, regressor(state, a) @ pi + rotors, _EXACT)
    if invertible:
        again = inverse_dynamics(state, forward_dynamics(state, torque))
        yield _compare("RNEA undoes ABA", torque, again, 1e-7)
    yield _compare(
        "p' = J v",
        rate(lambda s: each_link(lambda link: pose(s, link)[:3, 3])),
        each_link(lambda link: jacobian(state, link)[:3] @ v),
    )
    yield _compare(
        "(J v)' = J v' + J' v",
        rate(lambda s: each_link(lambda link: jacobian(s, link) @ s.v)),
        each_link(lambda link: jacobian(state, link) @ a + jacobian_drift(state, link)),
    )
    if model.mass > 0.0:
        yield _compare("RNEA = Lagrange's equations", torque, lagrange_torques(state, a))
        yield _compare("V' = G . v", rate(potential_energy), gravity @ v)
        energy_rate = rate(kinetic_energy) + rate(potential_energy)
        yield _compare("(T + V)' = v . tau", energy_rate, power(state, torque))
        yield _compare("momentum = m com'", centroidal_momentum(state)[:3], model.mass * rate(com))


def _compare(
    name: str, left: Array, right: Array | float, tolerance: float = _BY_DIFFERENCES
) -> Identity:
    size = max(1.0, float(np.abs(left).max()))
    return Identity(name, float(np.abs(left - right).max()) / size, tolerance)


def _summed_mass(state: State) -> Array:
    """Build ``M`` from the links as the file gives them, before Pinocchio merges any."""
    mass = np.diag(state.model._joint_values("rotor_inertia"))
    for name, link in state.model.tree.links.items():
        rows = jacobian(state, name, link.com)
        spin = pose(state, name)[:3, :3].T @ rows[3:]
        mass += link.mass * rows[:3].T @ rows[:3] + spin.T @ link.inertia @ spin
    return mass
