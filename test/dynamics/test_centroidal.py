from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from poise import dynamics as dyn
from poise.errors import PoiseError
from support.mechanisms import (
    any_link,
    arm_urdf,
    close,
    link,
    model_of,
    over_random_states,
    rate_of,
    urdf,
)


def test_a_fixed_base_counts_in_the_centre_of_mass():
    state = model_of(arm_urdf()).state()
    close(dyn.com(state), np.array([2 * 0.3 + 1.5 * 0.75, 0, -3 * 0.1]) / 6.5)
    close(dyn.potential_energy(state), -9.81 * 0.3)


@over_random_states()
def test_the_com_jacobian_is_a_derivative(state, random):
    close(dyn.com_jacobian(state) @ state.v, rate_of(dyn.com, state), 1e-7)


@over_random_states()
def test_momentum_is_the_sum_over_links(state, random):
    summed = np.zeros(6)
    for name, body in state.model.tree.links.items():
        pose, twist = dyn.pose(state, name), dyn.jacobian(state, name, body.com) @ state.v
        turn, lever = pose[:3, :3], pose[:3] @ [*body.com, 1] - dyn.com(state)
        summed[:3] += body.mass * twist[:3]
        summed[3:] += (
            np.cross(lever, body.mass * twist[:3]) + turn @ body.inertia @ turn.T @ twist[3:]
        )
    close(dyn.centroidal_momentum(state), summed)
    a = random.normal(size=len(state.v))
    close(dyn.centroidal_momentum_rate(state, a), rate_of(dyn.centroidal_momentum, state, a), 1e-6)


@over_random_states(floating=[True])
def test_momentum_changes_by_weight_and_contact_which_has_no_torque_about_the_zmp(state, random):
    link, wrench = any_link(state, random), random.normal(size=6) + 50 * np.eye(6)[2]
    a, origin = dyn.forward_dynamics(state, None, {link: wrench}), dyn.pose(state, link)[:3, 3]

    def torque_about(point):
        return wrench[3:] + np.cross(origin - point, wrench[:3])

    force = wrench[:3] - [0, 0, 9.81 * state.model.mass]
    close(dyn.centroidal_momentum_rate(state, a), [*force, *torque_about(dyn.com(state))])
    zmp = dyn.zmp(state, a, ground=-3.0)
    close([*torque_about(zmp)[:2], zmp[2]], [0, 0, -3])


def test_a_pendulum_comes_to_rest_over_its_capture_point():
    model = model_of(urdf(link("body")), floating=True)
    state = model.state(velocity={"base.vx": 0.6, "base.vy": -0.2}, base_position=(1, 2, 0.9))
    foot, omega = dyn.capture_point(state, ground=0.1), np.sqrt(9.81 / 0.8)
    swing = (dyn.com(state) - foot)[:2] * np.cosh(3 * omega) + state.v[:2] / omega * np.sinh(
        3 * omega
    )
    close(swing, [0, 0], 1e-4)
    assert foot[2] == 0.1


def test_points_that_do_not_exist_are_refused():
    state = model_of(urdf(link("body")), floating=True).state()
    with pytest.raises(PoiseError, match="no zero moment point"):
        dyn.zmp(state, {"base.vz": -9.81})
    with pytest.raises(PoiseError, match="no capture point"):
        dyn.capture_point(state)
    with pytest.raises(PoiseError, match="no centre of pressure"):
        dyn.centre_of_pressure([0, 0, -1, 0, 0, 0])


def test_a_foot_holds_a_wrench_exactly_when_four_corner_forces_can_make_it():
    x, y, mu = 0.11, 0.05, 0.7
    edges = []
    for a, b, c, d in product((1, -1), repeat=4):
        force = np.array([c * mu, d * mu, 1.0])
        edges.append(np.append(force, np.cross([a * x, b * y, 0], force)))
    limits, random, verdicts = dyn.foot_wrench_limits(x, y, mu), np.random.default_rng(0), []
    for _ in range(150):
        wrench = random.uniform(-1, 1, 6) * [0.8, 0.8, 0, 0.055, 0.12, 0.04] + np.eye(6)[2]
        exists = linprog(np.zeros(16), A_eq=np.transpose(edges), b_eq=wrench).success
        assert exists == (limits @ wrench <= 0).all()
        assert not exists or (np.abs(dyn.centre_of_pressure(wrench)) <= [x, y]).all()
        verdicts.append(exists)
    assert 20 < sum(verdicts) < 130


def test_the_centre_of_pressure_is_where_the_force_acts():
    force = np.array([1.0, 2.0, 30.0])
    close(dyn.centre_of_pressure([*force, *np.cross([0.03, -0.02, 0], force)]), [0.03, -0.02])
