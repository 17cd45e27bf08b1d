"""``poise check`` in simulated time, against a robot whose faults it is not told of."""

import dataclasses
import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import poise
from poise.description.files import write_new
from poise.description.robot_file import robot_file_text
from poise.hardware import Calibration
from poise.hardware.calibration import wiring
from poise.hardware.check.imu import check_imu
from poise.hardware.check.session import Session, Unclear
from support import shared_robot
from support.builder import BODY_MOVES, Builder, SimulatedRig, checked
from support.stand_in import Faults, StandIn

DEGREE = math.pi / 180
MOUNTINGS = Rotation.create_group("O").as_matrix().round()
FRICTION = {"motors": {"friction": 0.01}}


@pytest.fixture(scope="module")
def car():
    return poise.load("balance_car")


@pytest.fixture
def robot_with(tmp_path):
    def load(keys, urdf="balance_car"):
        (path := tmp_path / "given.yaml").write_text(f"urdf: {urdf}\n{keys}")
        return poise.load(path)

    return load


def saved(robot, settings, folder):
    path = folder / "checked.yaml"
    write_new(path, robot_file_text(settings, robot.path, path))
    return poise.load(path)


def check(robot, rate=200.0, real=None, **faults):
    return checked(robot, StandIn(real or robot, Faults(**faults), rate, lifted=True))[0]


def said(result, verdict):
    return " ".join(finding.text for finding in result.findings if finding.verdict == verdict)


def imu_session(robot, real=None, body_moves=BODY_MOVES, **faults):
    stand_in = StandIn(real or robot, Faults(**faults), 50.0, lifted=True)
    session = Session(robot, SimulatedRig(Builder(stand_in, body_moves=body_moves)))
    check_imu(session, session.record(1.0))
    return session


def imu_axes(robot):
    return robot.tree.poses()[robot.imu_link][:3, :3]


def balances(real, robot, faults, rate, seconds=2.0, gains=False):
    """Drive a stand-in as a user without ROS would, and return its greatest tilt after a push."""
    stand_in, calibration = StandIn(real, faults, rate), Calibration(robot)
    loop, tilts = poise.ControlLoop(robot, rate), []
    loop.arm()
    for step in range(round(seconds * rate)):
        if step == round(0.1 * rate):
            stand_in.let_go()
            stand_in.plant.push((0.15 * real.mass, 0.0, 0.0))
        sensors = calibration.sensors(stand_in.read())
        raw = calibration.command(loop.step(sensors), sensors, gains=gains)
        stand_in.receive(*dataclasses.astuple(raw))
        stand_in.step()
        if step % 10 == 0:
            tilts.append(stand_in.tilt())
    return loop.status.mode == "armed" and max(tilts) < 0.2


@pytest.mark.parametrize("number", range(24))
def test_every_right_angle_mounting_is_found_in_any_units(car, number, tmp_path):
    gyro, force = (1.0, DEGREE)[number % 2], (1.0, 9.81, -9.81)[number % 3]
    bias = np.array([0.02, -0.03, 0.01])
    faults = {"gyro_unit": gyro, "force_unit": force, "imu_turn": MOUNTINGS[number]}
    session = imu_session(car, scenario={"sensors": {"gyro_bias": bias.tolist()}}, **faults)
    robot = saved(car, session.robot.settings, tmp_path)
    imu = robot.settings.imu
    assert imu_axes(robot) == pytest.approx(imu_axes(car) @ MOUNTINGS[number], abs=1e-5)
    assert (imu.gyro_scale, imu.accelerometer_scale) == pytest.approx((gyro, force), rel=1e-3)
    assert imu.gyro_bias == pytest.approx(bias @ MOUNTINGS[number], abs=1.5e-3)


def test_a_stated_slant_is_kept_and_an_unstated_one_is_refused(car, robot_with, tmp_path):
    slanted = robot_with("imu: {rpy: [0, 0, 0.785]}")
    session = imu_session(slanted, imu_turn=MOUNTINGS[5])
    found = imu_axes(saved(car, session.robot.settings, tmp_path))
    assert found == pytest.approx(imu_axes(slanted) @ MOUNTINGS[5], abs=1e-5)
    with pytest.raises(Unclear, match=r"imu\.rpy"):
        imu_session(car, real=slanted)


@pytest.mark.parametrize("words", BODY_MOVES)
def test_a_movement_the_wrong_way_gives_no_mounting(car, words):
    moves = BODY_MOVES | {words: -np.array(BODY_MOVES[words])}
    with pytest.raises(Unclear, match="fit no mounting"):
        imu_session(car, body_moves=moves)


@pytest.mark.parametrize("faults", [{"imu_turn": np.diag([1, -1, 1])}, {"gyro_unit": -1.0}])
def test_mirrored_axes_are_refused(car, faults):
    with pytest.raises(Unclear, match="mirrors an axis"):
        imu_session(car, **faults)


@pytest.mark.parametrize("fuses", [True, False])
def test_an_orientation_stays_in_use_only_if_it_follows_gravity(robot_with, fuses):
    robot, scenario = (
        robot_with("imu: {use_orientation: true}"),
        {"sensors": {"orientation": fuses}},
    )
    session = imu_session(robot, imu_turn=MOUNTINGS[7], scenario=scenario)
    assert session.robot.settings.imu.use_orientation is fuses


def test_a_sound_robot_needs_no_correction(car):
    result = check(car, 500.0)
    assert {finding.verdict for finding in result.findings} == {"ok"}
    assert result.robot.settings.joints == {}
    assert (result.rate, result.delay) == pytest.approx((500, 0), abs=5e-4)


WIRINGS = {
    "one side mirrored": {"reversed_encoders": [1], "reversed_motors": [1]},
    "motor leads crossed": {"reversed_motors": [0], "wraps": True},
    "encoder leads crossed": {"reversed_encoders": [0, 1], "position_unit": DEGREE},
    "motors swapped": {"motors": [1, 0], "velocity_unit": math.tau / 60},
    "encoders swapped": {"encoders": [1, 0], "reversed_encoders": [0]},
    "geared": {"position_unit": 1 / 19.2, "velocity_unit": 1 / 19.2},
    "everything": {
        "encoders": [1, 0],
        "motors": [1, 0],
        "reversed_motors": [1],
        "imu_turn": MOUNTINGS[17],
        "gyro_unit": DEGREE,
        "scenario": {"motors": {"dead_zone": 0.05}, "timing": {"delay": 0.01}},
    },
}


@pytest.mark.parametrize("name", WIRINGS)
def test_a_miswired_car_balances_with_the_new_file_and_passes_again(car, name, tmp_path):
    result, faults = check(car, **WIRINGS[name]), Faults(**WIRINGS[name])
    assert result.ok, said(result, "failed")
    write_new(path := tmp_path / "checked.yaml", result.text(path))
    robot = poise.load(path)
    assert balances(car, robot, faults, 200.0)
    assert not balances(car, car, faults, 200.0)
    if name == "everything":
        assert not said(check(robot, real=car, **WIRINGS[name]), "corrected")


@pytest.mark.parametrize(("rate", "delay"), [(50, 0.004), (100, 0.013), (400, 0.06)])
def test_the_rate_and_the_delay_are_measured_and_compared_with_the_margin(car, rate, delay):
    result = check(car, rate, scenario={"timing": {"delay": delay}, **FRICTION})
    assert result.robot.settings.hardware.rate == rate
    assert result.delay == pytest.approx(delay, abs=1e-3)
    assert result.robot.settings.control.delay == pytest.approx(delay, abs=0.5 / rate)
    assert ("is beyond the" in said(result, "corrected")) == (delay > 0.05)


def test_coarse_encoders_do_not_pass_for_a_delay(car):
    scenario = {"sensors": {"encoder_counts": 90}, **FRICTION}
    result = check(car, reversed_motors=[1], scenario=scenario)
    assert result.ok and "too coarse" in said(result, "warning")
    assert result.robot.settings.control.delay == 0
    assert result.robot.settings.joints[car.joint_names[1]].motor_reversed


def test_motors_that_take_a_speed_are_checked_with_speeds(robot_with, tmp_path):
    robot = robot_with("control: {command: velocity}")
    faults = {
        "motors": [1, 0],
        "reversed_motors": [0],
        "scenario": {"motors": {"speed_only": True}},
    }
    result = check(robot, **faults)
    assert result.ok and result.delay < 0.003
    assert balances(robot, saved(robot, result.robot.settings, tmp_path), Faults(**faults), 200.0)


def test_no_motor_moves_without_a_yes_and_none_gets_much(car):
    result, rig = checked(car, StandIn(car, rate=100.0, lifted=True), agrees=False)
    assert not rig.sent and not result.ok
    assert "FAILED" in result.text(car.path).splitlines()[0]

    stuck = Faults(scenario={"faults": [{"kind": "dead_motor", "of": "right_wheel"}]})
    stand_in = StandIn(car, stuck, 100.0, lifted=True)
    result, rig = checked(car, stand_in)
    assert f"followed the motor '{car.joint_names[1]}'" in said(result, "failed")
    for question, raw in rig.sent:
        (motor,) = np.flatnonzero(raw.effort)
        assert question.startswith(f"Pulse the motor '{car.joint_names[motor]}'")
        assert abs(raw.effort[motor]) <= 0.25 * car.effort_limits[motor]
    assert not stand_in.held.any()


def test_a_frozen_encoder_fails_before_any_pulse(car):
    frozen = Faults(scenario={"faults": [{"kind": "frozen", "of": "right_wheel"}]})
    result, rig = checked(car, StandIn(car, frozen, 100.0, lifted=True))
    assert f"No encoder followed '{car.joint_names[1]}'" in said(result, "failed")
    assert not rig.sent


def test_sensors_that_send_nan_are_named(car):
    dead = {"faults": [{"kind": "dead", "of": "gyro", "value": math.nan}]}
    with pytest.raises(poise.PoiseError, match="NaN as the angular_velocity"):
        check(car, scenario=dead)


@pytest.mark.parametrize(
    "name",
    ["wheel_legged", *(pytest.param(n, marks=pytest.mark.long) for n in ("five_bar", "humanoid"))],
)
def test_swapped_and_reversed_leg_joints_are_told_apart(name, tmp_path):
    real = poise.load(name)
    count = len(real.joint_names)
    order = [1, 0, *range(2, count)]
    faults = {
        "encoders": [*range(count - 2), count - 1, count - 2],
        "motors": order,
        "reversed_encoders": [0, 3],
        "reversed_motors": [0, 1, count - 1],
    }
    result = check(real, scenario=FRICTION, **faults)
    assert result.ok, said(result, "failed")
    robot = saved(real, result.robot.settings, tmp_path)
    late = Faults(**faults, scenario={"timing": {"delay": 0.002}})
    assert balances(real, robot, late, 500.0, seconds=1.5)


@pytest.mark.long
def test_wheels_that_swing_of_their_own_accord_are_not_taken_for_an_answer():
    robot = shared_robot("four_bar")  # Its wheels' mass is off their axles.
    result = check(robot, reversed_motors=[0, 3], scenario={"timing": {"delay": 0.006}, **FRICTION})
    wirings = [wiring(result.robot, name) for name in robot.joint_names]
    assert not any(each.motor for each in wirings)
    assert not result.ok or [each.motor_reversed for each in wirings] == [True, False, False, True]


def test_a_wrong_zero_fails_and_the_offset_is_estimated():
    robot = poise.load("wheel_legged")
    stand_in = StandIn(robot, Faults(zeros=[0, 0.9, 0, 0, 0, 0]), 100.0, lifted=True)
    result, _ = checked(robot, stand_in, agrees=False)
    assert f"'{robot.joint_names[1]}' reads" in said(result, "failed")
    assert "(offset 0.90)" in said(result, "failed")
