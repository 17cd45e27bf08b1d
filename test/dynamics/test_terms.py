import numpy as np

from poise import dynamics as dyn
from support.mechanisms import (
    arm_urdf,
    close,
    joint,
    link,
    model_of,
    over_random_states,
    rate_of,
    urdf,
)


def test_two_link_arm_by_hand():
    (q1, q2), (v1, v2) = (0.3, -0.9), (1.1, 0.7)
    state = model_of(arm_urdf()).state([q1, q2], [v1, v2])
    fore, cross = 0.03 + 1.5 * 0.25**2, 1.5 * 0.5 * 0.25
    m11 = 0.05 + 2 * 0.3**2 + 1.5 * 0.5**2 + fore + 2 * cross * np.cos(q2)
    m12 = fore + cross * np.cos(q2)
    close(dyn.mass_matrix(state), [[m11, m12], [m12, fore]])
    h = cross * np.sin(q2)
    close(dyn.coriolis_matrix(state), [[-h * v2, -h * (v1 + v2)], [h * v1, 0]])
    g2 = -9.81 * 1.5 * 0.25 * np.cos(q1 + q2)
    close(dyn.gravity_torques(state), [g2 - 9.81 * (2 * 0.3 + 1.5 * 0.5) * np.cos(q1), g2])
    split = dyn.velocity_terms(state)
    close(split.coriolis, [[-2 * h], [0]])
    close(split.centrifugal, [[0, -h], [h, 0]])


@over_random_states()
def test_the_mass_matrix_is_the_sum_over_links_and_rotors(state, random):
    model = state.model
    rotors = [model.tree.joints[name].rotor_inertia for name in model.joint_names]
    summed = np.diag([0.0] * 6 * model.floating + rotors)
    for name, body in model.tree.links.items():
        rows, turn = dyn.jacobian(state, name, body.com), dyn.pose(state, name)[:3, :3]
        summed += body.mass * rows[:3].T @ rows[:3]
        summed += rows[3:].T @ turn @ body.inertia @ turn.T @ rows[3:]
    mass = dyn.mass_matrix(state)
    close(mass, summed)
    close(mass, mass.T)
    assert np.linalg.eigvalsh(mass)[0] > 0


def test_the_mass_matrix_of_revolute_joints_is_bounded():
    model = model_of(arm_urdf())
    stretched = np.linalg.norm(dyn.mass_matrix(model.state()), 2)
    for position in np.random.default_rng(0).uniform(-1e3, 1e3, (50, 2)):
        assert np.linalg.norm(dyn.mass_matrix(model.state(position)), 2) <= stretched


@over_random_states()
def test_m_dot_less_two_c_is_skew(state, random):
    coriolis = dyn.coriolis_matrix(state)
    skew = rate_of(dyn.mass_matrix, state) - 2 * coriolis
    close(skew, -skew.T, 1e-6)
    close(coriolis @ state.v + dyn.gravity_torques(state), dyn.bias(state))


@over_random_states()
def test_the_split_rebuilds_the_velocity_term_for_any_velocity(state, random):
    split, v = dyn.velocity_terms(state), random.normal(size=len(state.v))
    rebuilt = split.coriolis @ [v[i] * v[j] for i, j in split.pairs] + split.centrifugal @ v**2
    close(rebuilt, dyn.coriolis_matrix(state.with_velocity(v)) @ v)


@over_random_states()
def test_gravity_is_the_slope_of_the_potential(state, random):
    gravity = dyn.gravity_torques(state)
    close(gravity, state.model.mass * 9.81 * dyn.com_jacobian(state)[2])
    close(gravity @ state.v, rate_of(dyn.potential_energy, state), 1e-6)


def test_gravity_may_point_anywhere():
    state = model_of(arm_urdf(), gravity=(3.0, 0, 0)).state([np.pi / 2, 0], [1, 0])
    close(dyn.gravity_torques(state)[1], 1.5 * 0.25 * 3.0)
    close(dyn.gravity_torques(state)[0], rate_of(dyn.potential_energy, state), 1e-7)


@over_random_states()
def test_friction_only_takes_energy(state, random):
    friction = dyn.friction_torques(state)
    assert (friction * state.v >= 0).all()
    assert friction @ state.v > 0
    assert not dyn.friction_torques(state.with_velocity(None)).any()


def test_friction_comes_from_the_urdf():
    model = model_of(arm_urdf(elbow='<dynamics damping="0.2" friction="0.5"/>'), floating=True)
    friction = dyn.friction_torques(model.state(velocity={"elbow": -3, "base.vx": 1}))
    close(friction, [0] * 7 + [-1.1])


@over_random_states()
def test_the_mass_matrix_is_zero_where_neither_joint_carries_the_other(state, random):
    assert not dyn.mass_matrix(state)[~dyn.sparsity(state.model)].any()


def test_two_legs_share_no_inertia():
    legs = [link(side) + joint(side, "body", side, (0, y, 0)) for side, y in (("l", 1), ("r", -1))]
    pattern = dyn.sparsity(model_of(urdf(link("body"), *legs), floating=True))
    assert pattern[:6].all()
    assert pattern[6:, 6:].tolist() == [[True, False], [False, True]]


@over_random_states(floating=[True])
def test_motors_cannot_change_the_centroidal_momentum(state, random):
    model = state.model
    motors = random.normal(size=len(model.joint_names))
    acceleration = dyn.forward_dynamics(state, dyn.selector(model) @ motors)
    close(dyn.centroidal_momentum_rate(state, acceleration), [0, 0, -9.81 * model.mass, 0, 0, 0])


def test_the_selector_follows_the_order_of_the_motors():
    model = model_of(arm_urdf(), floating=True)
    close(dyn.selector(model, ["elbow", "shoulder"]) @ [1, 2], [0] * 6 + [2, 1])
