"""New weights for a running loop."""

import threading

import pytest

import poise

pytestmark = pytest.mark.ros
pytest.importorskip("poise_msgs")

from rclpy.parameter import Parameter

from poise_nodes.tuning import Tuning
from support.ros import PATIENCE, probe


class SlowLoop(poise.ControlLoop):
    """Its designs last until the test lets them end."""

    def __init__(self, robot):
        super().__init__(robot)
        self.started, self.may_end = threading.Event(), threading.Event()

    def retune(self, robot):
        self.started.set()
        assert self.may_end.wait(PATIENCE)
        super().retune(robot)


def test_callbacks_go_on_during_a_design_and_the_last_wish_wins():
    with probe(R_diag=[5, 5]) as here:
        tuning = Tuning(here.node, poise.load("balance_car"))
        assert tuning.robot.settings.control.R_diag == (5, 5)
        loop, changes, ticks = SlowLoop(tuning.robot), [], []
        tuning.follow(loop, lambda robot: changes.append(robot.settings.control.R_diag))
        here.node.set_parameters([Parameter("R_diag", value=[10.0, 10.0])])
        here.until(loop.started.is_set)
        for weight in (20.0, 30.0):
            here.node.set_parameters([Parameter("R_diag", value=[weight, weight])])
        here.node.create_timer(0.001, lambda: ticks.append(loop.robot))
        here.until(lambda: len(ticks) > 5)
        assert ticks[-1] is tuning.robot
        loop.may_end.set()
        here.until(lambda: len(changes) == 2)
        tuning.close()
    assert changes == [(10, 10), (30, 30)]


def test_a_design_that_fails_leaves_the_gains_and_the_parameters_as_they_were():
    with probe() as here:
        tuning = Tuning(here.node, poise.load("balance_car"))
        other = poise.load("wheel_legged")
        loop, changes = poise.ControlLoop(other), []  # It refuses whatever is for the car.
        tuning.follow(loop, changes.append)
        (result,) = here.node.set_parameters([Parameter("R_diag", value=[2.0, 2.0])])
        assert result.successful
        here.until(lambda: here.node.get_parameter("R_diag").value is None)
        assert here.node.set_parameters([Parameter("R_diag", value=[3, 3])])[0].successful
        tuning.close()
    assert loop.robot is other
    assert not changes
