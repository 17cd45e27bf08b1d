"""``mujoco_bridge`` and ``gazebo_bridge``: a simulated robot on topics."""

import math
import time

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from poise.errors import PoiseError
from poise.signals import Command, Sensors
from poise.sim import Plant, load_scenario
from poise_nodes import qos
from poise_nodes.commands import CommandReader, no_torque
from poise_nodes.convert import SECOND, set_odometry, set_stamp
from poise_nodes.pacing import Every
from poise_nodes.parameters import fixed, load_robot, option
from poise_nodes.playing import Player
from poise_nodes.running import Spinner, run
from poise_nodes.sensors import SensorWriter

_RESEND = 1.0
"""How long to wait for an answer before sending a reading again, in s."""

_CATCH_UP = 0.1
"""How much lost time a lockstep run makes up for, in s."""


class Bridge(Node):
    """Steps a ``Plant`` a control period at a time. Physics starts with the first command."""

    def __init__(self, engine: str) -> None:
        super().__init__(f"{engine}_bridge")
        self._engine, self._robot = engine, load_robot(self)
        self._rate = option(self, "rate", 500.0)
        self._lockstep = option(self, "lockstep", True)
        self._pace = option(self, "real_time_factor", 1.0)
        self._gui, self._seed = option(self, "gui", False), option(self, "seed", 0)
        self._timeout = fixed(
            self, "command_timeout", 0.04, "Without lockstep, torque ends after this many s."
        )
        self._awaited = fixed(self, "wait_for", "", "A node that must be listening at the start.")
        if not self._lockstep and not self._pace:
            raise PoiseError(
                "Without lockstep nothing would wait. Give a real_time_factor above 0."
            )
        scenario = option(self, "scenario", "")
        self._scenario = load_scenario(scenario or {"duration": math.inf}, self._robot)

        self._truth, self._time = Odometry(), Clock()
        self._truth.header.frame_id, self._truth.child_frame_id = "world", self._robot.tree.root
        self._to_truth = self.create_publisher(Odometry, "ground_truth/odom", qos.STREAM)
        self._to_clock = self.create_publisher(Clock, "clock", qos.STREAM)
        self._truth_due = Every(100.0)
        self._sensors = SensorWriter(self, self._robot)
        self._commands = CommandReader(self, self._robot)
        self._commands_seen, self._commanded_at, self._due = 0, 0.0, -math.inf
        self._player = Player(self, self._robot, self._scenario, self._rate) if scenario else None

    def drive(self, spinner: Spinner) -> None:
        """Run until the scenario is over, or for ever."""
        with Plant(
            self._robot, self._scenario, self._engine, self._rate, self._seed, gui=self._gui
        ) as plant:
            self._await_listener(spinner)
            while not plant.done and not (self._player and self._player.has_ended):
                if (sensors := plant.read()) is not None:
                    self._exchange(plant, sensors, spinner)
                if self._player:
                    self._player.score(plant, self._watched_command(plant.time), spinner)
                self._publish_truth(plant)
                self._keep_pace(spinner)
                plant.step(self._watched_command(plant.time))
            if self._player:
                self._player.finish()

    def _keep_pace(self, spinner: Spinner) -> None:
        if self._pace:
            # Running free, a burst of steps would leave no time for the answers.
            behind = _CATCH_UP if self._lockstep else 0.0
            self._due = max(self._due, time.monotonic() - behind) + 1 / (self._rate * self._pace)
            while (left := self._due - time.monotonic()) > 0:
                spinner.once(left)

    def _await_listener(self, spinner: Spinner) -> None:
        if not self._awaited:
            return
        topic, wanted = self.resolve_topic_name("joint_states"), self._awaited
        while all(info.node_name != wanted for info in self.get_subscriptions_info_by_topic(topic)):
            self._say_waiting(f"the node {wanted}")
            spinner.once()
        spinner.linger(0.3)  # For it to find the publishers in turn.

    def _exchange(self, plant: Plant, sensors: Sensors, spinner: Spinner) -> None:
        """Send a reading; in lockstep, and at the start, wait for its answer."""
        stamp, commands = round(sensors.time * SECOND), self._commands
        if self._player:
            self._player.direct(plant, stamp, spinner)
        self._sensors.publish(sensors, stamp)
        count, resend = commands.count, time.monotonic() + _RESEND
        while not commands.count or (
            self._lockstep and (commands.count == count or commands.answers != stamp)
        ):
            if time.monotonic() > resend:
                self._say_waiting("a joint_command with the stamp of joint_states")
                self._sensors.publish(sensors, stamp)
                resend = time.monotonic() + _RESEND
            spinner.once()

    def _say_waiting(self, what: str) -> None:
        self.get_logger().info(
            f"Physics is paused, waiting for {what}.", throttle_duration_sec=5.0, skip_first=True
        )

    def _watched_command(self, now: float) -> Command:
        """Return the last command or, if none has come for too long, no torque."""
        commands = self._commands
        if commands.count != self._commands_seen:
            self._commands_seen, self._commanded_at = commands.count, now
        if self._lockstep or now - self._commanded_at <= self._timeout:
            return commands.command
        self.get_logger().warning("No joint_command: the torque is off.", throttle_duration_sec=5.0)
        return no_torque(self._robot)

    def _publish_truth(self, plant: Plant) -> None:
        now = round(plant.time * SECOND)
        if not self._truth_due.is_due(now):
            return
        if self._to_clock.get_subscription_count():
            set_stamp(self._time.clock, now)
            self._to_clock.publish(self._time)
        if self._to_truth.get_subscription_count():
            set_odometry(self._truth, plant.truth().base, now)
            self._to_truth.publish(self._truth)


def mujoco_main() -> int:
    """Run the robot in MuJoCo."""
    return run(lambda: Bridge("mujoco"), Bridge.drive)


def gazebo_main() -> int:
    """Run the robot in Gazebo."""
    return run(lambda: Bridge("gazebo"), Bridge.drive)
