"""What the encoders and the IMU read, in either engine."""

import math
from collections import deque

import numpy as np
import pinocchio as pin

from poise.arrays import GRAVITY, Array, Vector3, quaternion_of
from poise.description.robot import Robot
from poise.signals import Sensors
from poise.sim.bodies import Bodies
from poise.sim.engines import Motion, State
from poise.sim.scenario import Fault, Scenario
from poise.sim.selection import select_joints
from poise.sim.vectors import add, compose, cross, inverse, rotate

_IMU_PARTS = {
    "imu": ("angular_velocity", "linear_acceleration", "orientation"),
    "gyro": ("angular_velocity",),
    "accelerometer": ("linear_acceleration",),
}
_SPEED_WINDOW = 0.02  # A driver with coarse encoders counts steps over this long, in s.


class SensorModel:
    """Turns true states, given in order, into readings."""

    def __init__(
        self, robot: Robot, bodies: Bodies, scenario: Scenario, random: np.random.Generator
    ) -> None:
        self._errors = errors = scenario.sensors
        self._random = random
        self._joints = np.array([robot.tree.movable.index(name) for name in robot.joint_names])
        body, pose = bodies.frames[robot.imu_link]
        root_from_carrier = bodies.tree.poses(robot.stance.joint_positions)[body][:3, :3]
        offset = root_from_carrier.T @ robot.root_from_body @ errors.imu_offset
        self._place = (pose[:3, 3] + offset).tolist()
        mounting = pose[:3, :3] @ pin.rpy.rpyToMatrix(*errors.imu_rotation)
        self._mounting = quaternion_of(mounting).tolist()
        self._unmounting = inverse(self._mounting)
        self._scale = np.repeat([errors.gyro_scale, errors.accelerometer_scale], 3)
        self._bias = np.array([*errors.gyro_bias, *errors.accelerometer_bias])
        self._deviation = np.repeat([errors.gyro_noise, errors.accelerometer_noise], 3)
        self._noise: list[Array] = []
        self._last: tuple[float, Vector3] | None = None
        coarse = select_joints(robot, errors.encoder_joints)
        self._coarse = np.isin(range(len(self._joints)), coarse)
        self._counted: deque[tuple[float, Array]] = deque()
        self._jumps = [fault for fault in scenario.faults if fault.kind == "stamp_jump"]
        self._faults = [
            (fault, _parts(robot, fault))
            for fault in scenario.faults
            if fault.kind in ("frozen", "dead", "reversed_encoder")
        ]
        self._frozen: dict[tuple[int, str], Array] = {}

    def restart(self) -> None:
        """Take the next state as being at rest, however far it is from the last."""
        self._last = None
        self._counted.clear()

    def read(self, time: float, state: State) -> Sensors:
        """Return the reading of the state at a time in s."""
        position, velocity = state.position[self._joints], state.velocity[self._joints]
        if self._errors.encoder_counts:
            counted = self._count(time, position, self._errors.encoder_counts)
            position, velocity = np.where(self._coarse, counted, (position, velocity))
        if self._errors.velocity_noise:
            velocity = velocity + self._random.normal(0, self._errors.velocity_noise, len(velocity))
        orientation = compose(state.imu_body.orientation, self._mounting)
        force = rotate(inverse(orientation), self._specific_force(time, state.imu_body))
        if not self._noise:
            self._noise = list(self._bias + self._deviation * self._random.normal(size=(256, 6)))
        imu = self._scale * (*rotate(self._unmounting, state.imu_body.spin), *force)
        imu += self._noise.pop()
        fused = np.array(orientation) if self._errors.orientation else None
        reading = Sensors(time, position, velocity, imu[:3], imu[3:], fused)
        for jump in self._jumps:
            reading.time += jump.value if jump.active(time) else 0.0
        for number, (fault, parts) in enumerate(self._faults):
            if fault.active(time):
                self._spoil(reading, number, fault, parts)
        return reading

    def _specific_force(self, time: float, body: Motion) -> Vector3:
        """The mean since the last reading, as an IMU's own filter gives: no impact is missed."""
        velocity = add(body.velocity, rotate(body.orientation, cross(body.spin, self._place)))
        last, self._last = self._last, (time, velocity)
        if last is None:
            return 0.0, 0.0, GRAVITY
        return add((0.0, 0.0, GRAVITY), add(velocity, last[1], -1.0), 1 / (time - last[0]))

    def _count(self, time: float, position: Array, counts: float) -> tuple[Array, Array]:
        step = 2 * math.pi / counts
        counted = np.round(position / step) * step
        history = self._counted
        while len(history) > 1 and time - history[1][0] > _SPEED_WINDOW - 1e-9:
            history.popleft()
        then, before = history[0] if history else (time - 1, counted)
        history.append((time, counted))
        return counted, (counted - before) / (time - then)

    def _spoil(
        self, reading: Sensors, number: int, fault: Fault, parts: dict[str, list[int] | slice]
    ) -> None:
        for name, where in parts.items():
            if getattr(reading, name) is None:
                continue
            values = np.array(getattr(reading, name))
            if fault.kind == "frozen":
                values[where] = self._frozen.setdefault((number, name), values[where].copy())
            else:
                values[where] = fault.value if fault.kind == "dead" else -values[where]
            setattr(reading, name, values)


def _parts(robot: Robot, fault: Fault) -> dict[str, list[int] | slice]:
    """Return the fields of ``Sensors`` that a fault spoils, and where in each."""
    if fault.of in _IMU_PARTS and fault.kind != "reversed_encoder":
        return dict.fromkeys(_IMU_PARTS[fault.of], slice(None))
    return dict.fromkeys(("position", "velocity"), select_joints(robot, fault.of))
