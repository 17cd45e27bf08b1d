import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import poise
from poise import ControlLoop, Goal, PoiseError, Sensors
from poise.sim import simulate

ROBOT = poise.load("balance_car")


def still(time, pitch=0.05, **changes):
    fields = {
        "position": [0, 0],
        "velocity": [0, 0],
        "angular_velocity": [0, 0, 0],
        "linear_acceleration": [-9.81 * math.sin(pitch), 0, 9.81 * math.cos(pitch)],
    }
    return Sensors(time=time, **fields | changes)


def armed():
    loop = ControlLoop(ROBOT)
    loop.arm()
    return loop


def test_there_is_torque_only_between_arm_and_disarm():
    loop = ControlLoop(ROBOT)
    assert not loop.step(still(0)).effort.any()
    loop.arm()
    assert (loop.step(still(0.002)).effort > 0).all()  # Leaning forward, it drives forward.
    loop.disarm()
    command = loop.step(still(0.004))
    assert not np.any([command.effort, command.kp, command.kd])
    assert loop.status.mode == "disarmed"


def test_it_does_not_arm_lying_down():
    loop = armed()
    assert not loop.step(still(0, pitch=1.4)).effort.any()
    assert loop.status.mode != "armed"
    assert "upright" in loop.status.message


def test_after_a_fall_there_is_no_torque_until_it_is_stood_up_and_armed():
    scenario = {
        "duration": 7,
        "pushes": [{"time": 0.5, "impulse": ["4 * mass", 0, 0]}],
        "resets": [3],
        "disarmed": [[2.5, 3]],
        "stop_at_fall": False,
    }
    trace = simulate(ROBOT, scenario, rate=200)
    assert trace.fell
    assert not trace.efforts[trace.during(1, 2.99)].any()
    assert trace.modes[-1] == "armed"
    assert np.abs(trace["speed"][trace.during(6, 7)]).max() < 0.05


def test_one_bad_reading_is_ridden_through_and_many_are_a_fault():
    loop = armed()
    before = loop.step(still(0)).effort
    assert loop.step(still(0.002, velocity=[math.nan, 0])).effort.tolist() == before.tolist()
    assert loop.status.mode == "armed"
    for step in range(2, 50):
        command = loop.step(still(step / 500, velocity=[math.nan, 0]))
    assert not command.effort.any()
    assert loop.status.mode == "fault"
    assert "velocity" in loop.status.message


ANY = st.floats() | st.floats(-20, 20)


def several(count):
    return st.lists(ANY, min_size=count, max_size=count)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(
            st.builds(Sensors, ANY, *map(several, (2, 2, 3, 3)), st.none() | several(4)),
            st.builds(Goal, ANY, ANY, ANY, st.none() | ANY),
        ),
        max_size=8,
    )
)
def test_whatever_goes_in_a_finite_command_within_the_limits_comes_out(steps):
    loop = armed()
    for sensors, goal in [(still(0), Goal()), *steps]:
        command = loop.step(sensors, goal)
        assert np.isfinite([command.position, command.velocity, command.kp, command.kd]).all()
        assert (np.abs(command.effort) <= ROBOT.effort_limits).all()
        assert np.isfinite([*loop.status.signals.values(), *loop.status.base.position]).all()


def test_the_callers_mistakes_are_named():
    with pytest.raises(PoiseError, match=r"Sensors.position .* 2 numbers"):
        armed().step(still(0, position=[0, 0, 0]))
    with pytest.raises(PoiseError, match="rate is 0 Hz"):
        ControlLoop(ROBOT, rate=0)
