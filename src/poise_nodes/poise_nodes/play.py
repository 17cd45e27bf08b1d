"""Sends a scenario's goals to a running controller, as an operator would. It never arms."""

from poise_msgs.msg import ControllerStatus
from rclpy.node import Node

from poise.errors import PoiseError
from poise.signals import Goal
from poise.sim import load_scenario
from poise.sim.goals import GoalSchedule
from poise_nodes import qos
from poise_nodes.convert import SECOND
from poise_nodes.goals import GoalWriter
from poise_nodes.parameters import fixed, load_robot, option
from poise_nodes.running import Spinner, run

_LAST_WORD = 0.3  # s for the last goal to leave.


class Play(Node):
    """Keeps the controller's time, so it follows a simulator of any pace as well as a robot."""

    def __init__(self) -> None:
        super().__init__("play")
        robot = load_robot(self)
        name = fixed(self, "scenario", "excite", "A scenario's name or file. Only goals are used.")
        scenario = load_scenario(name, robot)
        self._schedule, self._duration = GoalSchedule(robot, scenario), scenario.duration
        self._goals = GoalWriter(self, stamped=option(self, "stamped_cmd_vel", False))
        self._status: ControllerStatus | None = None
        self._stamp = 0
        self._time: float | None = None
        self.create_subscription(ControllerStatus, "controller_status", self._on_status, qos.SENSOR)

    def _on_status(self, status: ControllerStatus) -> None:
        self._status = status

    def play(self, spinner: Spinner) -> None:
        """Wait until the robot balances, play to the end, and leave it standing still."""
        self.get_logger().info("Waiting for the robot to be armed.")
        try:
            while self._time is None or self._time < self._duration:
                spinner.once()
                status, self._status = self._status, None
                if status is not None:
                    self._answer(status)
            self.get_logger().info("The scenario is over. The robot is still armed.")
        finally:
            if self._time is not None:
                self._goals.publish(Goal(), self._stamp, again=True)
                spinner.linger(_LAST_WORD)

    def _answer(self, status: ControllerStatus) -> None:
        if status.mode != "armed":
            if self._time is None:
                return
            raise PoiseError(
                f"Stopped after {self._time:.1f} s, since the controller is {status.mode}. "
                f"{status.message}"
            )
        stamp = status.header.stamp.sec * SECOND + status.header.stamp.nanosec
        if self._time is None:
            self.get_logger().info(f"Playing for {self._duration:g} s. Ctrl-C stops.")
            self._time = 0.0
        else:  # A clock that jumps must not skip to a later goal.
            self._time += min(max((stamp - self._stamp) / SECOND, 0.0), 0.25)
        self._stamp = stamp
        self._goals.publish(self._schedule.at(self._time), stamp)


def main() -> int:
    """Run the node."""
    return run(Play, Play.play)
