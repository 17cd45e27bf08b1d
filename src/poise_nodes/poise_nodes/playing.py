"""Playing a scenario to a controller over its topics and services, and scoring the result."""

import json
import time
from pathlib import Path

from poise_msgs.msg import ControllerStatus
from rclpy.node import Node
from std_srvs.srv import Trigger

from poise.description.files import write_new
from poise.description.robot import Robot
from poise.signals import Command, Status
from poise.sim import Plant, Scenario, Scorer
from poise_nodes import qos
from poise_nodes.goals import GoalWriter
from poise_nodes.pacing import Every
from poise_nodes.parameters import fixed, option
from poise_nodes.running import Spinner

_RETRY = 2.0
"""How long to wait for a service before calling it again, in s."""


class Player:
    """The operator of a scenario.

    Attributes:
        has_ended: The robot fell, and the scenario stops there.
    """

    def __init__(self, node: Node, robot: Robot, scenario: Scenario, rate: float) -> None:
        stamped = option(node, "stamped_cmd_vel", False)
        self._log, self._scenario = node.get_logger(), scenario
        self._result = fixed(node, "result", "", "A new file for the scenario's score, as JSON.")
        self._scorer, self._progress = Scorer(robot, scenario, rate), Every(10.0)
        self._status = ControllerStatus(mode="disarmed")
        self._signals: dict[str, float] = {}
        self._armed: bool | None = None
        self._goals = GoalWriter(node, stamped=stamped)
        node.create_subscription(ControllerStatus, "controller_status", self._on_status, qos.SENSOR)
        # Last, so that an answer shows that the controller has found the node's publishers.
        self._services = {False: node.create_client(Trigger, "disarm")}
        self._services[True] = node.create_client(Trigger, "arm")

    @property
    def has_ended(self) -> bool:
        return self._scorer.fell and self._scenario.stop_at_fall

    def _on_status(self, message: ControllerStatus) -> None:
        self._status = message
        self._signals = dict(zip(message.signal_names, message.signal_values, strict=False))

    def direct(self, plant: Plant, stamp: int, spinner: Spinner) -> None:
        """Arm or disarm and send the goal, ahead of the reading stamped ``stamp``, in ns."""
        first = self._armed is None
        if plant.armed() != self._armed:
            self._armed = plant.armed()
            self._call(self._armed, spinner)
        self._goals.publish(plant.goal(), stamp, again=first)
        if self._result and self._progress.is_due(stamp):
            print(f"time {plant.time:.3f}", flush=True)

    def _call(self, armed: bool, spinner: Spinner) -> None:
        client = self._services[armed]
        while True:
            while not client.service_is_ready():
                self._log.info(
                    "Physics is paused, waiting for the controller's services.",
                    throttle_duration_sec=5.0,
                    skip_first=True,
                )
                spinner.once()
            answer, retry = client.call_async(Trigger.Request()), time.monotonic() + _RETRY
            while not answer.done() and time.monotonic() < retry:
                spinner.once()
            if answer.done():
                return

    def score(self, plant: Plant, command: Command, spinner: Spinner) -> None:
        """Score one control period, with the controller's latest status."""
        while not self._signals and plant.read() is not None:
            spinner.once()  # The scorer takes the signals' names from the first status.
        truth, told = plant.truth(), self._status
        status = Status(told.mode, told.message, truth.base, self._signals, {})
        self._scorer.add(plant.time, truth, plant.goal(), command, status)

    def finish(self) -> None:
        """Report the score."""
        trace = self._scorer.trace()
        if self._result:
            write_new(Path(self._result), json.dumps(trace.summary()))
        verdict = "The robot fell." if trace.fell else "The robot stayed up."
        self._log.info(" ".join([verdict, *trace.failures]))
