"""``joint_states`` and ``imu/data``: a bridge writes them, and a controller reads them."""

import struct
from collections.abc import Callable

from rclpy.node import Node
from sensor_msgs.msg import Imu, JointState

from poise.description.robot import Robot
from poise.signals import Sensors
from poise_nodes import qos
from poise_nodes.convert import SECOND, floats, nanoseconds, set_stamp, set_xyz, set_xyzw

_IMU_TIMEOUT = SECOND // 10
"""How long an IMU message may stand in for later ones, in ns of the joint states' time."""


def _imu_numbers(data: bytes) -> tuple[int, tuple[float, ...]]:
    """Return a serialised ``Imu``'s stamp in ns, and its numbers up to the last covariance.

    Having rclpy build the message would cost as much as a car's control step.
    """
    order = "<" if data[1] else ">"
    seconds, fraction, frame_length = struct.unpack_from(order + "iII", data, 4)
    start = 4 + (12 + frame_length + 7) // 8 * 8
    return seconds * SECOND + fraction, struct.unpack_from(order + "28d", data, start)


class SensorWriter:
    """Publishes readings."""

    def __init__(self, node: Node, robot: Robot, prefix: str = "") -> None:
        self._imu, self._joints = Imu(), JointState(name=robot.joint_names)
        self._imu.header.frame_id = robot.imu_link
        self._imu_publisher = node.create_publisher(Imu, prefix + "imu/data", qos.STREAM)
        self._joint_publisher = node.create_publisher(
            JointState, prefix + "joint_states", qos.STREAM
        )

    def publish(self, sensors: Sensors, time: int) -> None:
        """Send a reading, stamped with a time in ns."""
        imu, joints = self._imu, self._joints
        set_stamp(imu.header.stamp, time)
        set_xyz(imu.angular_velocity, sensors.angular_velocity)
        set_xyz(imu.linear_acceleration, sensors.linear_acceleration)
        imu.orientation_covariance[0] = -1.0 if sensors.orientation is None else 0.0
        if sensors.orientation is not None:
            set_xyzw(imu.orientation, sensors.orientation)
        self._imu_publisher.publish(imu)
        set_stamp(joints.header.stamp, time)
        joints.position, joints.velocity = floats(sensors.position), floats(sensors.velocity)
        self._joint_publisher.publish(joints)


class SensorReader:
    """Calls ``on_reading(sensors, stamp in ns)`` each time that every joint has been heard anew.

    Joints are matched by name, and may come in several messages. The newest IMU message goes with
    them or, in lockstep, only the one with the same stamp.
    """

    def __init__(
        self,
        node: Node,
        robot: Robot,
        on_reading: Callable[[Sensors, int], None],
        *,
        lockstep: bool,
        use_orientation: bool,
        names: list[str] | None = None,
        topics: tuple[str, str] = ("joint_states", "imu/data"),
    ) -> None:
        self._names, self._on_reading = names or robot.joint_names, on_reading
        self._joint_topic, self._imu_topic = topics
        self._lockstep, self._use_orientation = lockstep, use_orientation
        self._heard: dict[str, tuple[float, float]] = {}
        self._complete: list[tuple[float, float]] | None = None
        self._time = 0
        self._imu: tuple[float, ...] | None = None
        self._imu_time = 0
        self._imu_since: int | None = None
        node.create_subscription(Imu, self._imu_topic, self._on_imu, qos.SENSOR, raw=True)
        node.create_subscription(JointState, self._joint_topic, self._on_joints, qos.SENSOR)

    def missing(self) -> str:
        """Say what the next reading is waiting for."""
        if self._complete:
            return self._imu_topic + (" with the stamp of joint_states" if self._lockstep else "")
        absent = [name for name in self._names if name not in self._heard]
        return f"{self._joint_topic} with a position and a velocity for {', '.join(absent)}"

    def _on_imu(self, data: bytes) -> None:
        self._imu_time, self._imu = _imu_numbers(data)
        self._imu_since = None
        if self._lockstep:
            self._deliver()

    def _on_joints(self, message: JointState) -> None:
        names, heard = message.name, self._heard
        if not len(names) == len(message.position) == len(message.velocity):
            return
        heard.update(zip(names, zip(message.position, message.velocity, strict=True), strict=True))
        if all(name in heard for name in self._names):
            self._complete = [heard[name] for name in self._names]
            self._time = nanoseconds(message.header.stamp)
            heard.clear()
            self._deliver()

    def _deliver(self) -> None:
        imu, joints, time = self._imu, self._complete, self._time
        if imu is None or joints is None:
            return
        if self._lockstep and self._imu_time != time:
            return
        # Aged by when it came and not by its stamp, as the two drivers' clocks may differ.
        if self._imu_since is None:
            self._imu_since = time
        elif abs(time - self._imu_since) > _IMU_TIMEOUT:
            return
        self._complete = None
        fused = self._use_orientation and imu[4] != -1  # The orientation's covariance.
        position, velocity = zip(*joints, strict=True)
        sensors = Sensors(
            time / SECOND,
            position,
            velocity,
            imu[13:16],
            imu[25:28],
            imu[:4] if fused else None,
        )
        self._on_reading(sensors, time)
