import numpy as np
import pinocchio as pin
import pytest
from scipy.spatial.transform import Rotation

from poise import dynamics as dyn
from poise.errors import PoiseError
from support.mechanisms import any_link, arm_urdf, close, model_of, over_random_states, rate_of


def test_two_link_arm_by_hand():
    state = model_of(arm_urdf()).state({"shoulder": 0.3, "elbow": -0.9})
    x, z = 0.5 * np.cos(0.3) + 0.4 * np.cos(-0.6), -0.5 * np.sin(0.3) - 0.4 * np.sin(-0.6)
    close(dyn.pose(state, "hand")[:3, 3], [x, 0, z])
    by_hand = [[z, -0.4 * np.sin(-0.6)], [-x, -0.4 * np.cos(-0.6)], [1, 1]]
    close(dyn.planar(dyn.jacobian(state, "hand")), by_hand)


@over_random_states()
def test_a_pose_is_the_product_of_the_joints_poses(state, random):
    model, link = state.model, any_link(state, random)
    base = np.eye(4)
    base[:3, :3] = Rotation.from_quat(state.base_orientation.copy()).as_matrix()
    base[:3, 3] = state.base_position
    pose = dyn.pose(state, link)
    close(
        pose,
        base @ model.tree.poses(dict(zip(model.joint_names, state.position, strict=True)))[link],
    )
    close(pose[:3, :3].T @ pose[:3, :3], np.eye(3))


@over_random_states()
def test_the_geometric_jacobian_and_its_drift_are_derivatives(state, random):
    link, point = any_link(state, random), random.normal(size=3)
    twist = dyn.jacobian(state, link, point) @ state.v
    pose_rate = rate_of(lambda s: dyn.pose(s, link), state)
    close(twist[:3], pose_rate[:3] @ [*point, 1], 1e-7)
    close(pin.skew(twist[3:]), pose_rate[:3, :3] @ dyn.pose(state, link)[:3, :3].T, 1e-7)
    drift = rate_of(lambda s: dyn.jacobian(s, link, point) @ s.v, state)
    close(dyn.jacobian_drift(state, link, point), drift, 1e-7)


@over_random_states()
def test_the_analytic_jacobian_and_its_drift_are_derivatives(state, random):
    link, point = any_link(state, random), random.normal(size=3)

    def coordinates(s):
        pose = dyn.pose(s, link)
        return np.append(pose[:3] @ [*point, 1], Rotation.from_matrix(pose[:3, :3]).as_euler("xyz"))

    close(dyn.analytic_jacobian(state, link, point) @ state.v, rate_of(coordinates, state), 1e-6)
    drift = rate_of(lambda s: dyn.analytic_jacobian(s, link, point) @ s.v, state)
    close(dyn.analytic_jacobian_drift(state, link, point), drift, 1e-6)


def test_the_analytic_jacobian_is_refused_at_a_pitch_of_90_degrees():
    with pytest.raises(PoiseError, match="'hand' is pitched by 90"):
        dyn.analytic_jacobian(model_of(arm_urdf()).state({"elbow": np.pi / 2}), "hand")


@over_random_states()
def test_power_is_the_same_in_every_frame(state, random):
    link, point, wrench = any_link(state, random), random.normal(size=3), random.normal(size=6)
    lever = dyn.pose(state, link)[:3, :3] @ point
    moved = np.append(wrench[:3], wrench[3:] - np.cross(lever, wrench[:3]))
    close(moved @ dyn.jacobian(state, link, point), dyn.wrench_torques(state, {link: wrench}))


def test_planar_vectors_agree_with_the_full_model():
    state = model_of(arm_urdf()).state([0.4, 0.7])
    wrench = np.array([1.0, 2.0, 3.0, 4.0, 5.0, 6.0])
    flat = dyn.planar(dyn.jacobian(state, "hand")).T @ dyn.planar(wrench)
    close(flat, dyn.wrench_torques(state, {"hand": wrench}))
    with pytest.raises(PoiseError, match="6 rows"):
        dyn.planar([1, 2, 3])


@over_random_states()
def test_a_jacobian_is_the_same_when_it_reuses_the_mass_matrix_s_work(state, random):
    link, point = any_link(state, random), random.normal(size=3)
    other, alone = state.moved(state.v), dyn.jacobian(state, link, point)
    dyn.mass_matrix(state)
    elsewhere = dyn.jacobian(other, link, point)
    dyn.sensitivity(other, None)
    close(dyn.jacobian(state, link, point), alone, 1e-13)
    dyn.mass_matrix(other)
    close([dyn.jacobian(s, link, point) for s in (state, other)], [alone, elsewhere], 1e-13)
