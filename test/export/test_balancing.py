"""The compiled C closes the loop around simulated robots."""

import dataclasses

import numpy as np
import pytest

import poise
from poise.sim import simulate
from support import bullet, shared_robot
from support.firmware import RATE, Firmware
from support.legged import four_bar_robot
from support.loops import assert_safe, at_rest, built_in

ROBOTS = ["balance_car", "wheel_legged", "five_bar", "shared small_car", "shared upkie", "four_bar"]
MORE = ["shared teeterbot", "shared five_bar", "shared wl_gym", "shared diablo_ros2"]

TRIP = {
    "duration": 5,
    "start": {"pitch": "3 * deg"},
    "goals": [{"time": 0.2, "forward": "cruise", "turn": 0.5}, {"time": 2.7}],
    "pushes": [{"time": 3, "impulse": ["0.3 * mass * cruise", 0, 0]}],
    "expect": {
        "speed": {
            "of": "speed",
            "take": "mean",
            "during": [2.3, 2.7],
            "min": "0.85 * cruise",
            "max": "1.15 * cruise",
        },
        "turn": {"of": "turn", "take": "mean", "during": [2, 2.7], "min": 0.45, "max": 0.55},
        "rest": {"of": "speed", "take": "rms", "during": [4.8, 5], "max": "0.25 * cruise"},
    },
}


def robot_named(name):
    if name == "four_bar":
        return four_bar_robot()
    return shared_robot(name.split()[1]) if " " in name else built_in(name)


def assert_passes(robot, scenario, firmware, rate=RATE):
    trace = simulate(robot, scenario, rate=rate, loop=firmware)
    assert not trace.fell
    assert not trace.failures
    return trace


@pytest.mark.parametrize("name", ROBOTS)
def test_it_drives_turns_and_takes_a_push(name):
    robot = robot_named(name)
    assert_passes(robot, TRIP, Firmware(robot))


@pytest.mark.long
@pytest.mark.parametrize("name", ROBOTS + MORE)
def test_the_default_scenario(name):
    robot = robot_named(name)
    assert_passes(robot, "default", Firmware(robot, 500.0), 500.0)


def test_it_balances_in_another_engine():
    robot = built_in("wheel_legged")
    run = bullet.run(robot, 2.5, rate=RATE, goal=poise.Goal(forward=0.5), loop=Firmware(robot))
    assert not run.fell
    assert run.speed[-1] == pytest.approx(0.5, abs=0.08)


class _WoundUp(Firmware):
    """Wheels whose angles are never wrapped, and have been turning for a long time."""

    def __init__(self, robot, angle):
        super().__init__(robot, clock=2**32 / 1e6 - 1)  # It wraps after a second.
        wheels = robot.wheels.left.joint, robot.wheels.right.joint
        self._angles = angle * np.isin(robot.joint_names, wheels)

    def step(self, sensors, goal=None):
        position = sensors.position + self._angles
        return super().step(dataclasses.replace(sensors, position=position), goal)


@pytest.mark.parametrize(
    ("name", "angle"), [("balance_car", 3e4), ("balance_car", 1e7), ("wheel_legged", 1e6)]
)
def test_a_wrapping_clock_and_wound_up_wheels_hardly_matter(name, angle):
    robot, scenario = built_in(name), TRIP | {"duration": 2, "pushes": [], "expect": {}}
    fresh = assert_passes(robot, scenario, Firmware(robot))
    wound = assert_passes(robot, scenario, _WoundUp(robot, angle))
    assert wound.base_position == pytest.approx(fresh.base_position, abs=0.005)
    assert wound["pitch"] == pytest.approx(fresh["pitch"], abs=0.002)


@pytest.mark.parametrize("name", ["balance_car", "wheel_legged"])
def test_only_arming_gives_torque_and_a_stop_is_latched(name):
    robot = built_in(name)
    firmware, times = Firmware(robot), iter(np.arange(20) / RATE)

    def step(*calls):
        for call in calls:
            call()
        command = firmware.step(at_rest(robot, next(times)), poise.Goal(forward=0.5))
        if firmware.status.mode == "armed":
            assert command.effort.any()
        else:
            assert_safe(robot, command)
        return firmware.status.mode

    assert step() == "disarmed"
    assert step(firmware.arm) == "armed"
    assert step(firmware.disarm) == "disarmed"
    assert step(firmware.arm, firmware.release_stop) == "armed"
    assert step(firmware.emergency_stop) == "stopped"
    assert step(firmware.arm) == step(firmware.disarm) == "stopped"
    assert step(firmware.arm, firmware.release_stop) == "disarmed"
    assert step(firmware.arm) == "armed"


@pytest.mark.parametrize("name", ["balance_car", "wheel_legged"])
def test_it_does_not_arm_on_its_side(name):
    robot = built_in(name)
    firmware = Firmware(robot)
    firmware.arm()
    assert_safe(robot, firmware.step(at_rest(robot, linear_acceleration=[0, 9.81, 0])))
    assert firmware.status.mode == "arming"


def test_the_torque_for_a_plain_driver_adds_the_terms_within_the_limit():
    robot = built_in("wheel_legged")
    firmware, reading = Firmware(robot), at_rest(robot)
    firmware.arm()
    command = firmware.step(reading)
    for i, (q, limit) in enumerate(zip(reading.position, robot.effort_limits, strict=True)):
        springs = command.kp[i] * (command.position[i] - q - 1e-3)
        expected = command.effort[i] + springs + command.kd[i] * (command.velocity[i] - 0.1)
        assert firmware.torque(i, q + 1e-3, 0.1) == pytest.approx(expected, abs=1e-3)
        assert firmware.torque(i, q, 1e6) == pytest.approx(-limit) or command.kd[i] < 1e-3
        assert firmware.torque(i, np.nan, 0) == firmware.torque(i, q, np.inf) == 0
    assert firmware.torque(-1, 0, 1) == firmware.torque(len(robot.joint_names), 0, 1) == 0
