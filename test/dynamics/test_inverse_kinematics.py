import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from poise import dynamics as dyn
from poise.errors import PoiseError
from support.mechanisms import any_link, arm_urdf, close, model_of, over_random_states


def test_a_square_jacobian_is_inverted():
    matrix = dyn.jacobian(model_of(arm_urdf()).state([0.3, 1.0]), "hand")[[0, 2]]
    close(dyn.differential_ik(matrix, [0.1, -0.2]), np.linalg.solve(matrix, [0.1, -0.2]))


@over_random_states()
def test_undamped_it_is_the_pseudo_inverse(state, random):
    matrix = dyn.jacobian(state, any_link(state, random))
    inverse = np.column_stack([dyn.differential_ik(matrix, unit) for unit in np.eye(6)])
    close(matrix @ inverse @ matrix, matrix)
    close(inverse, np.linalg.pinv(matrix, 1e-10), 1e-7)


@over_random_states()
def test_the_task_does_not_notice_the_secondary_velocity(state, random):
    matrix, task = dyn.jacobian(state, any_link(state, random))[:3], random.normal(size=3)
    plain = dyn.differential_ik(matrix, task)
    both = dyn.differential_ik(matrix, task, secondary=state.v)
    close(matrix @ both, matrix @ plain)
    close(both - plain, state.v - np.linalg.pinv(matrix, 1e-10) @ matrix @ state.v, 1e-7)


@over_random_states()
def test_damping_bounds_the_velocity(state, random):
    matrix, task = dyn.jacobian(state, any_link(state, random)), random.normal(size=6)
    k = random.uniform(0.01, 1)
    velocity = dyn.differential_ik(matrix, task, damping=k)
    close(velocity, matrix.T @ np.linalg.solve(matrix @ matrix.T + k * k * np.eye(6), task))
    assert np.linalg.norm(velocity) <= np.linalg.norm(task) / (2 * k)


@over_random_states(examples=12)
def test_pose_ik_finds_a_reachable_pose_within_the_limits(state, random):
    model, link = state.model, any_link(state, random)
    target = dyn.pose(state, link)
    away = np.append(np.zeros(6 * model.floating), -state.position)
    orientation = Rotation.from_matrix(target[:3, :3]).as_quat()
    found = dyn.pose_ik(state.moved(away), link, target[:3, 3], orientation)
    assert found.reached
    close(dyn.pose(found.state, link), target, 1e-7)
    for name, position in zip(model.joint_names, found.state.position, strict=True):
        assert model.tree.joints[name].lower <= position <= model.tree.joints[name].upper


def test_a_limit_picks_the_branch_and_an_unreachable_point_is_reported():
    model = model_of(arm_urdf().replace('lower="-3"', 'lower="0"'))
    target = dyn.pose(model.state([1.5, -1.0]), "hand")[:3, 3]
    found = dyn.pose_ik(model.state([1.5, -1.0]), "hand", target)
    assert found.reached
    close(found.state.position[1], 1.0, 1e-6)
    missed = dyn.pose_ik(model.state([0.5, 0.5]), "hand", [2, 0, 0], restarts=2)
    assert not missed.reached
    close(missed.position_error, 1.1, 1e-4)


def test_a_mimic_joint_follows_its_leader():
    model = model_of(arm_urdf(elbow='<mimic joint="shoulder" multiplier="-2" offset="0.1"/>'))
    target = dyn.pose(model.state([0.4, -0.7]), "hand")[:3, 3]
    close(dyn.pose_ik(model.state(), "hand", target).state.position, [0.4, -0.7], 1e-6)


def test_bad_input_is_refused():
    with pytest.raises(PoiseError, match="must be 2 numbers; got 3"):
        dyn.differential_ik(np.eye(2), [1, 2, 3])
    with pytest.raises(PoiseError, match="damping"):
        dyn.differential_ik(np.eye(2), [1, 2], damping=-1)
