"""Metrics, falls and memory."""

import json
import math

import numpy as np
import pytest

import poise
from poise.sim import scoring, simulate
from support.cars import car
from support.scripted import Scripted, command, holding

CAR = car(effort=1.0)
G = 9.81


def limp(**scenario):
    return simulate(CAR, scenario, loop=Scripted(command(CAR)))


def test_figures_of_a_free_fall():
    takes = ("mean", "rms", "min", "max", "peak", "range", "final", "change")
    expect = {take: {"of": "z", "take": take, "during": [1, 2]} for take in takes}
    metrics = limp(duration=2.5, start={"drop": 100}, expect=expect).metrics
    half = G / 2
    wanted = (-7 / 3, math.sqrt(31 / 5), -4, -1, 4, 3, -4, -3)
    assert [metrics[take] / half for take in takes] == pytest.approx(wanted, rel=0.005)


def test_a_missed_limit_and_a_window_never_reached_both_fail():
    expect = {
        "kept": {"of": "tilt", "max": 1},
        "missed": {"of": "clearance", "take": "max", "min": 0.5},
        "late": {"of": "x", "during": [5, 6], "max": 1},
    }
    trace = limp(duration=0.1, expect=expect)
    assert [failure.split()[0] for failure in trace.failures] == ["missed", "late"]
    assert json.loads(json.dumps(trace.summary(), allow_nan=False))["metrics"]["late"] is None


def test_a_fall_is_judged_from_the_truth_and_ends_the_run():
    trace = limp(duration=10, start={"pitch": 0.1})
    assert trace.fell
    assert 0.2 < trace.fall_time < 0.6
    assert trace.time[-1] < trace.fall_time + 1.01
    assert set(trace.modes) == {"armed"}


def test_lying_on_the_body_is_a_fall_at_any_tilt():
    robot = poise.load("wheel_legged")
    trace = simulate(robot, {"start": {"pitch": 0.1}}, loop=Scripted(command(robot)))
    assert trace.fell
    assert trace["body_clearance"][-1] < 1e-3


def test_a_disarmed_robot_may_lie_down_but_must_stand_once_armed_again():
    start = {"pitch": 0.1}
    assert not limp(duration=1.5, start=start, disarmed=[[0.1, "inf"]]).fell
    trace = limp(duration=2, start=start, disarmed=[[0.1, 1.5]])
    assert trace.fall_time == pytest.approx(1.5)
    assert [mode for _, mode, _ in trace.messages] == ["armed", "disarmed", "armed"]


def test_a_humanoids_channels_in_its_stance():
    robot = poise.load("humanoid")
    trace = simulate(robot, {"duration": 0.1}, loop=Scripted(holding(robot)))
    humanoid = robot.humanoid
    gap = humanoid.stance_width - 2 * humanoid.feet[0].half_width
    assert trace["foot_gap"] == pytest.approx(gap, abs=1e-3)
    assert trace["height_error"] == pytest.approx(0, abs=3e-3)
    assert trace["weight_shift"] == pytest.approx(0, abs=0.02)
    assert trace["steps"][-1] == 0


def test_a_long_trace_is_thinned_evenly_and_its_metrics_are_not(monkeypatch):
    scenario = {"duration": 3, "start": {"drop": 100}, "expect": {"m": {"of": "z", "take": "rms"}}}
    whole = limp(**scenario)
    monkeypatch.setattr(scoring, "_MOST_ROWS", 200)
    thinned = limp(**scenario)
    assert np.array_equal(thinned["z"], whole["z"][::8])
    assert thinned.metrics == whole.metrics
