from math import inf, nan

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from poise import dynamics as dyn
from poise.dynamics.following import Follower
from poise.errors import PoiseError
from support.mechanisms import arm_urdf, close, five_bar, joint, link, model_of, urdf


def test_readings_are_merged_by_name_and_bad_values_are_passed_over():
    follower = Follower(model_of(arm_urdf()), timeout=0.5)
    assert follower.hear_joints(1.0, ["other", "elbow", "shoulder"], [9, 2, 1], [9, 4, 3])
    assert follower.hear_joints(1.1, ["elbow", "shoulder"], [nan, 1.5], [5, inf])
    assert not follower.hear_joints(9.0, ["other", "elbow"], [1, nan], [])
    state = follower.state()
    close([state.position, state.v], [[1.5, 2], [3, 5]])
    assert follower.stale_joints == []


def test_a_silent_joint_keeps_its_position_and_loses_its_velocity():
    follower = Follower(model_of(arm_urdf()), timeout=0.5)
    follower.hear_joints(1.0, ["shoulder", "elbow"], [1, 2], [3, 4])
    follower.hear_joints(2.0, ["shoulder"], [1], [3])
    close([follower.state().position, follower.state().v], [[1, 2], [3, 0]])
    assert follower.stale_joints == ["elbow"]


def test_a_malformed_reading_changes_nothing():
    follower = Follower(model_of(arm_urdf(), floating=True), timeout=0.5)
    with pytest.raises(PoiseError, match="velocity has 1 values"):
        follower.hear_joints(1.0, ["shoulder", "elbow"], [1, 2], [3])
    with pytest.raises(PoiseError, match="unit quaternion"):
        follower.hear_base(1.0, "base", [1, 1, 1], [0, 0, 0, 0], np.ones(6))
    with pytest.raises(PoiseError, match=r"'hand'\. Choose from: base\."):
        follower.hear_base(1.0, "hand", [1, 1, 1], [0, 0, 0, 1], np.ones(6))
    close(follower.state().q, follower.model.state().q)
    assert not follower.state().v.any()
    assert follower.base_stale


def test_a_query_replaces_readings_without_changing_them():
    follower = Follower(model_of(arm_urdf()), timeout=0.5)
    follower.hear_joints(1.0, ["shoulder", "elbow"], [1, 2], [3, 4])
    asked = follower.state(["elbow"], [7])
    close([asked.position, asked.v, follower.state().position], [[1, 7], [3, 4], [1, 2]])


def test_odometry_may_be_of_any_link_fixed_to_the_root():
    mount = joint("mount", "base", "imu", (0.1, 0.2, 0.3), kind="fixed", rpy=(0.4, 0.5, 0.6))
    follower = Follower(model_of(urdf(link("base"), link("imu"), mount), floating=True), 0.5)
    turn, twist = Rotation.from_rotvec([0.3, -1, 0.2]), np.arange(6.0)
    follower.hear_base(1.0, "imu", [1, 2, 3], turn.as_quat(), twist)
    state = follower.state()
    close(dyn.pose(state, "imu")[:3], np.column_stack((turn.as_matrix(), [1, 2, 3])))
    close(dyn.jacobian(state, "imu") @ state.v, turn.apply(twist.reshape(2, 3)).ravel())
    assert not follower.base_stale


def test_a_mimic_joint_that_is_not_reported_follows_its_leader():
    model = model_of(arm_urdf(elbow='<mimic joint="shoulder" multiplier="-2" offset="0.1"/>'))
    follower = Follower(model, timeout=0.5)
    assert follower.stale_joints == ["shoulder", "elbow"]
    for angle in (1.0, 400.0):
        follower.hear_joints(1.0, ["shoulder"], [angle], [3.0])
        close([follower.state().position, follower.state().v], [[angle, 0.1 - 2 * angle], [3, -6]])
    assert follower.stale_joints == []


def test_passive_joints_close_the_loop():
    model = dyn.Model(five_bar(), floating=False)
    follower = Follower(model, 0.5, start={"rear_knee": -1.5, "front_knee": 1.5})
    follower.hear_joints(1.0, ["rear_hip", "front_hip"], [1.0, -0.7], [0.5, 2.0])
    state = follower.state()
    rows = dyn.declared_constraints(model)[0].rows(state, 0.0)
    close([rows.error, rows.rate], 0, 1e-8)
    assert model.by_name(state.position)["front_hip"] == -0.7
    assert dyn.pose(state, "rear_rod")[2, 2] > 0
    assert follower.stale_joints == []
