"""Sensors and a goal in, a joint command out: all that a simulator or a motor driver calls."""

import math

import numpy as np

from poise.control.controller import Controller
from poise.control.hold import limp_damping
from poise.description.robot import Robot
from poise.dynamics.balance.choice import check_choice
from poise.errors import PoiseError
from poise.safety.inputs import clean_sensors, is_sane
from poise.safety.supervisor import Supervisor
from poise.signals import Command, Goal, Sensors, Status

SLOWEST_RATE, FASTEST_RATE = 20.0, 10_000.0
"""In Hz."""

_STAND_STILL = Goal()
_LONGEST_STEP = 0.05  # s. Extrapolating one reading any further does more harm than good.


def check_rate(rate: float) -> None:
    """Refuse a control rate in Hz that no robot can be balanced at."""
    if not SLOWEST_RATE <= rate <= FASTEST_RATE:
        raise PoiseError(
            f"The rate is {rate:g} Hz. Give one from {SLOWEST_RATE:g} to {FASTEST_RATE:g}."
        )


class ControlLoop:
    """The estimator, the controller and the safety state machine for one robot.

    It starts disarmed. It reads no clock: time comes with the sensors.

    Args:
        robot: From ``poise.load``.
        rate: How often ``step`` will be called, in Hz.

    Raises:
        PoiseError: If the robot can't be balanced.
    """

    def __init__(self, robot: Robot, rate: float = 500.0) -> None:
        check_rate(rate)
        self.robot, self.rate = robot, float(rate)
        self.controller = _controller(robot, self.rate)
        self._supervisor = Supervisor()
        self._damping = limp_damping(robot, self.rate)
        self._time = math.nan
        self._rows = np.zeros((5, len(self._damping)))  # The last command.
        self._remark = ""

    def arm(self) -> None:
        """Start to balance, at the first step that finds the robot ready."""
        self._supervisor.arm()

    def disarm(self) -> None:
        """Let the wheels run free and the legs sink against damping."""
        self._supervisor.disarm()

    def emergency_stop(self, reason: str = "") -> None:
        """Disarm, from any thread, and ignore ``arm`` until ``release_stop`` is called."""
        self._supervisor.stop_reason = reason or "Emergency stop."

    def release_stop(self) -> None:
        """End an emergency stop. The loop is then disarmed."""
        if self._supervisor.stop_reason:
            self._supervisor.disarm()
            self._supervisor.stop_reason = ""

    def retune(self, robot: Robot) -> None:
        """Take up the same robot with other settings or another load, with no jump in torque.

        This is slow, and may be called from another thread while ``step`` goes on. If it raises
        ``PoiseError``, nothing has changed.
        """
        if (robot.kind, robot.joint_names) != (self.robot.kind, self.robot.joint_names):
            raise PoiseError("That is another robot: its joints differ. Make a new ControlLoop.")
        self.controller.retune(robot)
        self.robot = robot

    def step(self, sensors: Sensors, goal: Goal | None = None) -> Command:
        """Answer one reading. The command is always finite, and within the effort limits.

        A reading that is not finite gets the last command again, and a run of them is a fault.
        A goal that is not finite is taken as standing still.

        Raises:
            PoiseError: If an array in ``sensors`` has the wrong length.
        """
        supervisor, controller = self._supervisor, self.controller
        if supervisor.stop_reason:
            supervisor.mode, supervisor.message = "stopped", supervisor.stop_reason
        reading = clean_sensors(sensors, len(self._damping))
        if isinstance(reading, str):
            supervisor.bad_reading(reading, 1 / self.rate)
            return Command(*self._rows.copy()) if supervisor.mode == "armed" else self._limp()
        dt, self._time = reading.time - self._time, reading.time
        dt = min(dt, _LONGEST_STEP) if dt > 0.01 / self.rate else 1 / self.rate
        controller.observe(reading, dt)
        supervisor.good_reading(controller)
        if supervisor.mode != "armed":
            return self._limp()

        self._remark = ""
        if goal is None:
            goal = _STAND_STILL
        elif not is_sane(goal):
            goal, self._remark = _STAND_STILL, "The goal is not finite, so the robot stands still."
        command = controller.command(goal, dt)
        rows = np.array(
            (command.position, command.velocity, command.effort, command.kp, command.kd)
        )
        if not math.isfinite(rows.sum()):
            supervisor.fault("The controller's command was not finite.")
            return self._limp()
        limits = self.robot.effort_limits
        command.effort = np.maximum(np.minimum(rows[2], limits), -limits)
        rows[2] = command.effort
        self._rows = rows
        return command

    @property
    def status(self) -> Status:
        """What the loop believes after the last step."""
        supervisor, controller = self._supervisor, self.controller
        armed = supervisor.mode == "armed"
        return Status(
            "stopped" if supervisor.stop_reason else supervisor.mode,
            self._remark or controller.message if armed else supervisor.message,
            controller.base(),
            controller.signals(),
            controller.passive_positions(),
        )

    def _limp(self) -> Command:
        position, velocity, effort, kp = np.zeros((4, len(self._damping)))
        return Command(position, velocity, effort, kp, self._damping.copy())


def _controller(robot: Robot, rate: float) -> Controller:
    # Imported here, so that a car does not wait for the humanoid's compiler.
    if robot.kind == "balance_car":
        from poise.control.balance.car import CarController

        check_choice(robot, None, None)
        return CarController(robot, rate)
    if robot.legs is not None:
        if robot.legs.refusal:
            raise PoiseError(robot.legs.refusal)
        from poise.control.balance.wheel_legged import WheelLeggedController

        return WheelLeggedController(robot, rate)
    from poise.control.whole_body.controller import HumanoidController

    return HumanoidController(robot, rate)
