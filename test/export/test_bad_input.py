"""Whatever the C is given, its command is finite and within the limits."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import poise
from support.firmware import RATE, Firmware, compile_c, exported, run_program
from support.loops import assert_safe, at_rest, built_in

FIELDS = ["position", "velocity", "angular_velocity", "linear_acceleration"]


def spoilt(reading, field, value):
    return dataclasses.replace(reading, **{field: [value, *getattr(reading, field)[1:]]})


@pytest.mark.parametrize("name", ["balance_car", "five_bar"])
@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e30])
def test_one_bad_reading_is_ridden_through_and_many_are_a_fault(name, field, value):
    robot = built_in(name)
    firmware, readings = Firmware(robot), (at_rest(robot, i / RATE) for i in range(99))
    firmware.arm()
    last = firmware.step(next(readings), poise.Goal(forward=0.5))
    again = firmware.step(spoilt(next(readings), field, value))
    assert last.effort.any()
    assert again.effort.tolist() == last.effort.tolist()
    assert firmware.status.mode == "armed"
    for _ in range(round(0.06 * RATE)):
        command = firmware.step(spoilt(next(readings), field, value))
    assert (firmware.status.mode, firmware.status.fault) == ("fault", "bad_reading")
    wild = field == "velocity" and value == 1e30  # Damping it would be a torque.
    assert_safe(robot, command, but=robot.joint_names[:wild])
    assert_safe(robot, firmware.step(next(readings)))
    firmware.arm()
    firmware.step(next(readings))
    assert firmware.status.mode == "armed"


@settings(max_examples=12, derandomize=True, deadline=None)
@given(
    st.sampled_from(["forward", "turn", "height", "jump"]),
    st.sampled_from([np.nan, np.inf, -np.inf, 1e20]),
)
def test_a_goal_that_is_not_finite_is_standing_still(field, value):
    robot, efforts = built_in("wheel_legged"), []
    for goal in (poise.Goal(**{"forward": 1.0, field: value}), poise.Goal(), None):
        firmware = Firmware(robot)
        firmware.arm()
        efforts.append(firmware.step(at_rest(robot), goal).effort.tolist())
    assert efforts[0] == efforts[1] == efforts[2]


@pytest.mark.parametrize("name", ["balance_car", "five_bar"])
def test_random_readings_under_the_sanitizers(name):
    """noise.c fails on a command out of bounds, and the sanitizers on any undefined behaviour."""
    robot = built_in(name)
    rest = at_rest(robot)
    numbers = [*rest.position, *rest.linear_acceleration, *robot.effort_limits]
    sanitize = "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"
    steps_in_each_mode = run_program(exported(robot), "noise.c", numbers, *sanitize)
    assert (steps_in_each_mode[[2, 4]] > 500).all()  # Armed, and at fault.


def test_it_refuses_to_be_compiled_without_its_checks_for_nan():
    source = exported(built_in("balance_car")) / "poise.c"
    with pytest.raises(AssertionError, match="checks for NaN"):
        compile_c("-ffast-math", "-fsyntax-only", source)
