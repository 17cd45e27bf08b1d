"""What the motors make of a command, in either engine."""

import numpy as np

from poise.arrays import Array
from poise.description.robot import Robot
from poise.signals import Command
from poise.sim.engines import Drive, State
from poise.sim.scenario import Scenario
from poise.sim.selection import select_joints

_FULL_TORQUE_UP_TO = 0.9  # Of the speed limit; from there the torque fades to nothing.
_SERVO_TIME = 0.01  # How soon a speed-controlled wheel brings the whole robot to speed, in s.
_SERVO_INTEGRAL_TIME = 0.04


def limp(count: int) -> Command:
    """Return a command that gives no torque."""
    return Command(*np.zeros((5, count)))


class MotorModel:
    """Torque and speed limits, and the flaws that a scenario adds."""

    def __init__(self, robot: Robot, scenario: Scenario) -> None:
        errors, count = scenario.motors, len(robot.joint_names)
        self._joints = np.array([robot.tree.movable.index(name) for name in robot.joint_names])
        self._high, self._low = robot.effort_limits, -robot.effort_limits
        self._fading_from = _FULL_TORQUE_UP_TO * robot.velocity_limits
        self._top_speed = robot.velocity_limits
        flawed = np.isin(np.arange(count), select_joints(robot, errors.joints))
        own_scales = [robot.tree.joints[name].torque_scale for name in robot.joint_names]
        self._scale = np.where(flawed, errors.torque_scale, 1.0) * own_scales
        self._scaled = bool((self._scale != 1).any())
        self._dead_zone = flawed * errors.dead_zone * self._high if errors.dead_zone else None
        self._faults = [
            (fault, select_joints(robot, fault.of))
            for fault in scenario.faults
            if fault.kind in ("reversed_motor", "dead_motor", "runaway")
        ]
        self._servos: list[int] = []
        self._servo_kd = 1.0
        if errors.speed_only:
            self._servos = [i for i in select_joints(robot, "wheels") if flawed[i]]
            radius = robot.wheels.radius if robot.wheels else 0.0
            self._servo_kd = robot.mass * radius**2 / 2 / _SERVO_TIME
        self._servo_target: Array | None = None

    def drive(self, command: Command, state: State, time: float, duration: float) -> Drive:
        """Return the motors' law for the next ``duration`` s."""
        kp, kd, low, high = command.kp, command.kd, self._low, self._high
        bias = command.effort + kp * command.position + kd * command.velocity
        velocity = state.velocity[self._joints]
        if (np.abs(velocity) > self._fading_from).any():
            share = velocity / self._top_speed
            high = high * np.clip((1 - share) / (1 - _FULL_TORQUE_UP_TO), 1e-9, 1)
            low = low * np.clip((1 + share) / (1 - _FULL_TORQUE_UP_TO), 1e-9, 1)
        drive = Drive(bias, kp, kd, low, high)
        if self._servos or self._scaled or self._faults or self._dead_zone is not None:
            return self._flawed(drive, command, state, time, duration)
        return drive

    def _flawed(
        self, drive: Drive, command: Command, state: State, time: float, duration: float
    ) -> Drive:
        bias, kp, kd, low, high = np.array(drive)
        position, velocity = state.position[self._joints], state.velocity[self._joints]
        if servos := self._servos:
            stiffness = self._servo_kd / _SERVO_INTEGRAL_TIME
            slack = self._high[servos] / stiffness  # Beyond this it loses steps.
            here, speed = position[servos], command.velocity[servos]
            target = here if self._servo_target is None else self._servo_target
            target = np.clip(target, here - slack, here + slack) + speed * duration
            self._servo_target = target
            kp[servos], kd[servos] = stiffness, self._servo_kd
            bias[servos] = stiffness * target + self._servo_kd * speed
        if self._dead_zone is not None:
            bias -= np.clip(bias - kp * position - kd * velocity, -self._dead_zone, self._dead_zone)
            low = np.maximum(low, self._low + self._dead_zone)
            high = np.minimum(high, self._high - self._dead_zone)
        for fault, where in self._faults:
            if fault.active(time):
                torque = np.clip(bias - kp * position - kd * velocity, self._low, self._high)
                stuck = self._high * (fault.value or 1.0) * (fault.kind == "runaway")
                bias[where] = (-torque if fault.kind == "reversed_motor" else stuck)[where]
                kp[where] = kd[where] = 0.0
        return Drive(*(self._scale * np.array([bias, kp, kd, low, high])))
