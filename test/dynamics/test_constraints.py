import numpy as np
import pinocchio as pin
import pytest

from poise import dynamics as dyn
from support.mechanisms import (
    any_link,
    arm_urdf,
    close,
    five_bar,
    integrate,
    link,
    model_of,
    over_random_states,
    rate_of,
    urdf,
)


def loop_through(state, random):
    """A loop that is closed at this state."""
    a, b, in_a = any_link(state, random), any_link(state, random), random.normal(size=3)
    in_b = np.linalg.inv(dyn.pose(state, b)) @ dyn.pose(state, a) @ [*in_a, 1]
    return dyn.ClosedLoop(a, in_a, b, in_b[:3])


def circle(time):
    turn = np.array([np.cos(2 * time), 0, np.sin(2 * time)])
    return [0.6, 0, 0] + 0.1 * turn, 0.2 * np.array([-turn[2], 0, turn[0]]), -0.4 * turn


def e(angle):
    return np.array([-np.sin(angle), -np.cos(angle)])


def closed_five_bar(rear, front):
    """The state, the tip and its Jacobian, from where two circles meet."""
    b, d = [-0.06, 0] + 0.15 * e(rear), [0.06, 0] + 0.15 * e(front)
    w = d - b
    tip = (b + d) / 2 + np.sqrt(0.27**2 / (w @ w) - 0.25) * np.array([w[1], -w[0]])
    position = {"rear_hip": rear, "front_hip": front}
    for side, elbow in (("rear", b), ("front", d)):
        position[f"{side}_knee"] = np.arctan2(*(elbow - tip)) - position[f"{side}_hip"]
    gains = [0.15 * (tip - b) @ e(rear + np.pi / 2), 0.15 * (tip - d) @ e(front + np.pi / 2)]
    state = dyn.Model(five_bar(), floating=False).state(position)
    return state, tip, np.linalg.solve([tip - b, tip - d], np.diag(gains))


@over_random_states()
def test_each_row_is_the_derivative_of_the_one_before(state, random):
    link, point, names = any_link(state, random), random.normal(size=3), state.model.joint_names
    for constraint in (
        dyn.ClosedLoop(link, point, any_link(state, random), random.normal(size=3)),
        dyn.FlatFoot(link, dyn.pose(state, link)),
        dyn.Coupling(names[0], names[-1], -1.5, 0.2),
        dyn.AboveGround(link, point, 0.3),
    ):
        rows = constraint.rows(state, 0.0)
        close(rows.rate, rows.matrix @ state.v)
        close(rows.rate, rate_of(lambda s, c=constraint: c.rows(s, 0.0).error, state), 1e-7)
        close(rows.drift, rate_of(lambda s, c=constraint: c.rows(s, 0.0).rate, state), 1e-6)


@over_random_states(floating=[True])
def test_multipliers_hold_the_constraints_and_do_no_work(state, random):
    foot = any_link(state, random)
    constraints = [dyn.FlatFoot(foot, dyn.pose(state, foot)), loop_through(state, random)]
    state, torque = dyn.impact(state, constraints).state, random.normal(size=len(state.v))
    motion = dyn.constrained_dynamics(state, torque, constraints)
    rows = [constraint.rows(state, 0.0) for constraint in constraints]
    force = sum(r.matrix.T @ part for r, part in zip(rows, motion.multipliers, strict=True))
    close(force, motion.torques, 1e-7)
    close(dyn.inverse_dynamics(state, motion.acceleration), torque + force, 1e-7)
    close(state.v @ force, 0, 1e-7)
    for r in rows:
        close(r.matrix @ motion.acceleration + r.drift, 0, 1e-7)


@over_random_states(floating=[True], rotors=[False])
def test_a_flat_foot_agrees_with_pinocchio_s_solver_and_two_copies_share_the_load(state, random):
    link, torque = any_link(state, random), random.normal(size=len(state.v))
    foot, model = dyn.FlatFoot(link, dyn.pose(state, link)), state.model.pinocchio
    rows, data = foot.rows(state, 0.0), model.createData()
    expected = pin.forwardDynamics(model, data, state.q, state.v, torque, rows.matrix, rows.drift)
    twice = dyn.constrained_dynamics(state, torque, [foot, foot])
    close(twice.acceleration, expected, 1e-7)
    close(twice.multipliers, [data.lambda_c / 2] * 2, 1e-7)


@over_random_states(floating=[True])
def test_an_impact_reverses_the_contact_s_velocity_and_adds_no_energy(state, random):
    link, restitution = any_link(state, random), random.choice([0.0, 0.4, 1.0])
    result = dyn.impact(state, [dyn.FlatFoot(link, dyn.pose(state, link))], restitution)
    jacobian, after = dyn.jacobian(state, link), result.state
    close(jacobian @ after.v, -restitution * jacobian @ state.v)
    close(dyn.mass_matrix(state) @ (after.v - state.v), jacobian.T @ result.impulses[0])
    assert dyn.kinetic_energy(after) <= dyn.kinetic_energy(state) + 1e-9


def test_a_five_bar_s_statics_match_the_virtual_leg():
    state, tip, jacobian = closed_five_bar(1.0, -0.7)
    model = dyn.Model(state.model.tree, floating=False, gravity=(0, 0, 0))
    state, loops = model.state(state.position), dyn.declared_constraints(model)
    close(loops[0].rows(state, 0.0).error, 0)
    force = np.array([3.0, 0, 20.0])
    lever = [tip[0], 0, tip[1]] - dyn.pose(state, "rear_rod")[:3, 3]
    motors = dict(zip(("rear_hip", "front_hip"), -jacobian.T @ force[[0, 2]], strict=True))
    load = {"rear_rod": [*force, *np.cross(lever, force)]}
    close(dyn.constrained_dynamics(state, motors, loops, load).acceleration, 0)


def test_stabilisation_closes_a_loop_that_has_drifted_open():
    closed = closed_five_bar(1.0, -0.7)[0]
    loops, gaps = dyn.declared_constraints(closed.model), {}
    for k in (0.0, 40.0):
        later = integrate(
            closed.moved({"rear_knee": 0.01}),
            lambda s, _, k=k: (
                dyn.constrained_dynamics(s, None, loops, stabilisation=k).acceleration
            ),
            0.3,
            2e-3,
        )
        gaps[k] = np.linalg.norm(loops[0].rows(later, 0.0).error)
    assert gaps[0.0] > 2e-3
    assert gaps[40.0] < 2e-5


def test_a_point_follows_a_path_in_time():
    path = [dyn.MovingPoint("hand", circle)]
    start = dyn.pose_ik(model_of(arm_urdf()).state([0.5, -1]), "hand", circle(0)[0]).state
    later = integrate(
        dyn.impact(start, path).state,
        lambda s, t: dyn.constrained_dynamics(s, None, path, time=t).acceleration,
        0.6,
        5e-3,
    )
    close(dyn.pose(later, "hand")[:3, 3], circle(0.6)[0], 1e-5)


def test_a_mimic_joint_is_a_gear():
    model = model_of(arm_urdf(elbow='<mimic joint="shoulder" multiplier="-2"/>'))
    state, gear = model.state([0.2, -0.4], [1, -2]), np.array([1, -2])
    motion = dyn.constrained_dynamics(state, [3, 0], dyn.declared_constraints(model))
    reduced = (3 - gear @ dyn.bias(state)) / (gear @ dyn.mass_matrix(state) @ gear)
    close(motion.acceleration, gear * reduced)


@pytest.mark.parametrize(
    ("height", "lift", "forces"),
    [(0, 0, [9.81, 9.81]), (0, 30, [0, 0]), (0.1, 0, [0, 0])],
)
def test_the_ground_only_pushes_what_touches_it(height, lift, forces):
    state = model_of(urdf(link("bar", 2.0)), floating=True).state(base_position=(0, 0, height))
    ends = [dyn.AboveGround("bar", (x, 0, 0)) for x in (-0.1, 0.1)]
    motion = dyn.constrained_dynamics(state, {"base.vz": lift}, ends)
    close(np.ravel(motion.multipliers), forces)
    close(motion.acceleration[2], (lift + sum(forces)) / 2 - 9.81)


def test_a_bar_that_is_tipped_lifts_one_end():
    state = model_of(urdf(link("bar", 2.0)), floating=True).state()
    ends = [dyn.AboveGround("bar", (x, 0, 0)) for x in (-0.1, 0.1)]
    motion = dyn.constrained_dynamics(state, {"base.wy": 3.0}, ends)
    assert motion.multipliers[0] == 0
    close(motion.acceleration[4], (3.0 - 2 * 9.81 * 0.1) / (0.01 + 2 * 0.1**2))


def test_constraints_are_classified_from_their_rows():
    def kind(state, constraints):
        found = dyn.classify(state, constraints)
        return found.holonomic, found.time_varying, found.inequality, found.freedoms

    leg, arm = closed_five_bar(1.0, -0.7)[0], model_of(arm_urdf(), floating=True).state([0.5, -1])
    assert kind(leg, dyn.declared_constraints(leg.model)) == (True, False, False, 2)
    assert kind(arm, [dyn.FlatFoot("hand", dyn.pose(arm, "hand"))]) == (True, False, False, 2)
    assert kind(arm, [dyn.MovingPoint("hand", circle)]) == (True, True, False, 5)
    assert kind(arm, [dyn.AboveGround("hand")]) == (True, False, True, 7)
    assert kind(arm, []) == (True, False, False, 8)
