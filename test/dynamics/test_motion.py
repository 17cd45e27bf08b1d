import numpy as np
import pytest

from poise import dynamics as dyn
from poise.errors import PoiseError
from support.mechanisms import (
    any_link,
    arm_urdf,
    close,
    integrate,
    joint,
    link,
    model_of,
    over_random_states,
    random_model,
    random_state,
    rate_of,
    urdf,
)


def energy(state):
    return dyn.kinetic_energy(state) + dyn.potential_energy(state)


def test_one_body_obeys_newton_and_euler_and_keeps_its_momentum():
    inertia = np.diag([0.1, 0.2, 0.25])
    model = model_of(urdf(link("body", 2.0, inertia=inertia)), floating=True, gravity=(0, 0, 0))
    v, w, a, alpha = np.random.default_rng(0).normal(size=(4, 3))
    state = model.state(velocity=[*v, *w])
    wrench = dyn.inverse_dynamics(state, [*a, *alpha])
    close(wrench, [*(2.0 * (a + np.cross(w, v))), *(inertia @ alpha + np.cross(w, inertia @ w))])
    later = integrate(state, lambda s, _: dyn.forward_dynamics(s, None), 0.5, 2e-3)
    close(dyn.centroidal_momentum(later), dyn.centroidal_momentum(state), 1e-5)


def test_joined_bodies_add_their_inertias():
    first, second = link("a", 2.0), link("b", 3.0, (0.1, 0, 0))
    joined = urdf(first, second, joint("weld", "a", "b", (0, 0, 0.4), kind="fixed"))
    texts = (joined, urdf(first), urdf(link("b", 3.0, (0.1, 0, 0.4))))
    both, a, b = (dyn.mass_matrix(model_of(text, floating=True).state()) for text in texts)
    close(both, a + b)


@over_random_states()
def test_inverse_dynamics_is_the_sum_of_the_terms(state, random):
    a, link, wrench = (
        random.normal(size=len(state.v)),
        any_link(state, random),
        random.normal(size=6),
    )
    terms = dyn.mass_matrix(state) @ a + dyn.coriolis_matrix(state) @ state.v
    terms += dyn.gravity_torques(state)
    close(dyn.inverse_dynamics(state, a), terms)
    loaded = dyn.inverse_dynamics(state, a, {link: wrench})
    close(state.v @ (terms - loaded), dyn.jacobian(state, link) @ state.v @ wrench)


@over_random_states()
def test_both_forward_methods_undo_inverse_dynamics(state, random):
    a, wrenches = random.normal(size=len(state.v)), {any_link(state, random): random.normal(size=6)}
    torque = dyn.inverse_dynamics(state, a, wrenches)
    close(dyn.forward_dynamics(state, torque, wrenches), a)
    close(dyn.forward_dynamics(state, torque, wrenches, method="crba"), a)


@over_random_states()
def test_hybrid_dynamics_spans_inverse_and_forward(state, random):
    model, a = state.model, random.normal(size=len(state.v))
    wrenches = {any_link(state, random): random.normal(size=6)}
    torque = dyn.inverse_dynamics(state, a, wrenches)
    for share in (0.0, 0.5, 1.0):
        moved = {n: x for n, x in model.by_name(a).items() if random.random() < share}
        driven = {n: x for n, x in model.by_name(torque).items() if n not in moved}
        close(dyn.hybrid_dynamics(state, moved, driven, wrenches), (a, torque))


@over_random_states(floating=[True])
def test_the_centre_of_mass_falls_freely(state, random):
    acceleration = dyn.forward_dynamics(state, None)
    falling = rate_of(lambda s: dyn.com_jacobian(s) @ s.v, state, acceleration)
    close(falling, [0, 0, -9.81], 1e-6)


@over_random_states()
def test_lagrange_s_equations_equal_newton_euler(state, random):
    a = random.normal(size=len(state.v))
    close(dyn.lagrange_torques(state, a), dyn.inverse_dynamics(state, a), 1e-6)


@over_random_states()
def test_power_is_the_rate_of_energy(state, random):
    torque = random.normal(size=len(state.v))
    wrenches = {any_link(state, random): random.normal(size=6)}
    a = dyn.forward_dynamics(state, torque, wrenches)
    close(rate_of(energy, state, a), dyn.power(state, torque, wrenches), 1e-6)


@pytest.mark.parametrize("floating", [False, True])
def test_unforced_motion_keeps_its_energy(floating):
    state = random_state(random_model(3, 5, floating, True), np.random.default_rng(1))
    later = integrate(state, lambda s, _: dyn.forward_dynamics(s, None), 0.3, 5e-4)
    assert abs(dyn.kinetic_energy(later) - dyn.kinetic_energy(state)) > 1
    assert energy(later) == pytest.approx(energy(state), abs=1e-3)


@over_random_states()
def test_a_spring_stores_energy_and_only_its_damper_loses_any(state, random):
    name = str(random.choice(state.model.joint_names))
    spring = dyn.Spring(name, stiffness=7.0, damping=0.4, rest=0.2)
    a = dyn.forward_dynamics(state, spring.torques(state))
    loss = 0.4 * state.model.by_name(state.v)[name] ** 2
    close(rate_of(lambda s: energy(s) + spring.energy(s), state, a), -loss, 1e-6)


@over_random_states()
def test_sensitivities_are_derivatives(state, random):
    torque, direction = random.normal(size=(2, len(state.v)))
    found = dyn.sensitivity(state, torque)

    def slope(change):
        ahead, behind = (dyn.forward_dynamics(change(h * direction), torque) for h in (1e-6, -1e-6))
        return (ahead - behind) / 2e-6

    close(found.position @ direction, slope(state.moved), 1e-5)
    close(found.velocity @ direction, slope(lambda x: state.with_velocity(state.v + x)), 1e-5)
    mass = dyn.mass_matrix(state)
    close(found.torque @ mass, np.eye(len(mass)))
    growth = np.linalg.norm(found.torque @ direction) / np.linalg.norm(found.torque @ torque)
    bound = np.linalg.cond(mass) * np.linalg.norm(direction) / np.linalg.norm(torque)
    assert growth <= bound * (1 + 1e-12)


@pytest.mark.parametrize("method", ["aba", "crba"])
def test_a_joint_that_moves_no_mass_is_named(method):
    state = model_of(arm_urdf(fore=link("fore", None))).state()
    with pytest.raises(PoiseError, match="'elbow' can move with no inertia"):
        dyn.forward_dynamics(state, [1, 1], method=method)


def test_hybrid_dynamics_refuses_a_joint_with_both():
    with pytest.raises(PoiseError, match="not both, for: elbow"):
        dyn.hybrid_dynamics(model_of(arm_urdf()).state(), {"elbow": 1}, {"elbow": 1})
