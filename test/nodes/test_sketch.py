"""The markers' geometry. None of this needs ROS."""

import math

import numpy as np
import pytest

import poise
from poise.signals import BaseState
from poise.sim import simulate
from poise_nodes.sketch import Sketch


def draw(sketch, robot, **signals):
    stance, still = robot.stance, np.zeros(3)
    base = BaseState(
        stance.base_position + np.array([5, 0, 0]), stance.base_orientation, still, still
    )
    return sketch.draw(base, stance.joint_positions, signals)


def area(outline):
    x, y = outline[:, :2].T
    return abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


@pytest.mark.parametrize("name", ["wheel_legged", "five_bar"])
def test_virtual_legs_run_from_the_hips_to_the_wheels(name):
    robot = poise.load(name)
    sketch = Sketch(robot)
    drawing = draw(sketch, robot, left_force=robot.mass * 9.81, right_force=math.nan)
    for hip, centre in drawing["virtual_legs"]:
        assert np.linalg.norm((hip - centre)[::2]) == pytest.approx(robot.legs.height, abs=1e-6)
        assert centre[2] == pytest.approx(robot.wheels.radius, abs=1e-6)
    ((foot, tip),) = drawing["contact_forces"]
    np.testing.assert_allclose(foot[1:], [robot.wheels.track / 2, 0], atol=1e-3)
    np.testing.assert_allclose(tip - foot, [0, 0, sketch.size], atol=1e-3)


def test_the_support_polygon_spans_the_feet_that_touch():
    robot = poise.load("humanoid")
    sketch, foot = Sketch(robot), robot.humanoid.feet[0]
    length, width = 2 * foot.half_length, 2 * foot.half_width
    (both,) = draw(sketch, robot, left_contact=1, right_contact=1)["support_polygon"]
    assert area(both) == pytest.approx(length * (width + robot.humanoid.stance_width), rel=1e-3)
    (left,) = draw(sketch, robot, left_contact=1, right_contact=0)["support_polygon"]
    assert area(left) == pytest.approx(length * width, rel=1e-3)
    assert left[:, 1].min() > 0
    assert "support_polygon" not in draw(sketch, robot)
    (point,) = draw(sketch, robot, capture_x=5.1, capture_y=0.2)["capture_point"]
    np.testing.assert_allclose(point, [[5.1, 0.2, 0]], atol=1e-4)


def test_a_footstep_follows_its_plan_and_then_stays():
    robot = poise.load("humanoid")
    sketch = Sketch(robot)
    for swing, x in [(1, 0.1), (1, 0.2), (-1, 0.4), (0, 9.0), (-1, 0.6)]:
        step = {"footstep_x": x, "footstep_y": 0, "footstep_yaw": 1}
        outlines = draw(sketch, robot, swing=swing, **step)["footsteps"]
    assert [outline[:4, 0].mean() for outline in outlines] == pytest.approx([0.2, 0.4, 0.6])


@pytest.mark.parametrize(
    ("name", "layers"),
    [
        ("five_bar", {"contact_forces", "support_polygon", "virtual_legs"}),
        ("humanoid", {"contact_forces", "support_polygon", "capture_point", "footsteps"}),
    ],
)
def test_the_controllers_report_what_is_drawn(name, layers):
    robot, ticks = poise.load(name), []
    walk = {"duration": 1.5, "goals": [{"time": 0.1, "forward": 0.2}]}
    simulate(robot, walk, listeners=[ticks.append])
    sketch, drawn, lifts = Sketch(robot), set(), []
    for tick in ticks[::10]:
        drawing = sketch.draw(tick.status.base, tick.truth.joint_positions, tick.status.signals)
        drawn |= {layer for layer, figures in drawing.items() if figures}
        lifts.append(sum(tip[2] - foot[2] for foot, tip in drawing["contact_forces"]))
    assert drawn == layers
    assert np.mean(lifts) == pytest.approx(sketch.size, rel=0.15), "the arrows carry the weight"
