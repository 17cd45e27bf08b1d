"""``markers``: what the controller believes, drawn for rviz."""

import numpy as np
from nav_msgs.msg import Odometry
from poise_msgs.msg import ControllerStatus, DynamicsState
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from poise.arrays import Array
from poise_nodes import qos
from poise_nodes.convert import base_state, nanoseconds, point, set_xyz, xyz
from poise_nodes.pacing import Every
from poise_nodes.parameters import load_robot
from poise_nodes.running import run
from poise_nodes.sketch import Sketch

_RATE = 25.0

# The shape, the thickness as a part of the robot's size, and the colour of each layer.
_STYLES = {
    "com": (Marker.SPHERE_LIST, 0.12, (1.0, 0.8, 0.0)),
    "contact_forces": (Marker.ARROW, 0.03, (0.9, 0.2, 0.2)),
    "virtual_legs": (Marker.LINE_STRIP, 0.02, (0.2, 0.8, 0.9)),
    "support_polygon": (Marker.LINE_STRIP, 0.01, (0.2, 0.8, 0.3)),
    "capture_point": (Marker.SPHERE_LIST, 0.05, (0.9, 0.3, 0.9)),
    "footsteps": (Marker.LINE_STRIP, 0.007, (0.4, 0.6, 1.0)),
}


class Markers(Node):
    """Publishes a ``MarkerArray`` with a namespace for each layer, at 25 Hz."""

    def __init__(self) -> None:
        super().__init__("markers")
        self._sketch = Sketch(load_robot(self))
        self._due = Every(_RATE)
        self._odometry: Odometry | None = None
        self._signals: dict[str, float] = {}
        self._com: list[Array] = []
        self._shown: set[tuple[str, int]] = set()
        self._publisher = self.create_publisher(MarkerArray, "markers", qos.STREAM)
        self.create_subscription(ControllerStatus, "controller_status", self._on_status, qos.SENSOR)
        self.create_subscription(DynamicsState, "dynamics/state", self._on_dynamics, qos.SENSOR)
        self.create_subscription(Odometry, "odom", self._on_odometry, qos.SENSOR)
        self.create_subscription(JointState, "estimated_joint_states", self._on_joints, qos.SENSOR)

    def _on_status(self, message: ControllerStatus) -> None:
        self._signals = dict(zip(message.signal_names, message.signal_values, strict=False))

    def _on_dynamics(self, message: DynamicsState) -> None:
        self._com = [] if message.base_stale else [np.array([xyz(message.com)])]

    def _on_odometry(self, message: Odometry) -> None:
        self._odometry = message

    def _on_joints(self, message: JointState) -> None:
        if self._odometry is None or not self._due.is_due(nanoseconds(message.header.stamp)):
            return
        joints = dict(zip(message.name, message.position, strict=False))
        drawing = self._sketch.draw(base_state(self._odometry), joints, self._signals)
        header = self._odometry.header
        markers = [
            self._marker(header, layer, number, points)
            for layer, figures in (drawing | {"com": self._com}).items()
            for number, points in enumerate(figures)
        ]
        before, self._shown = self._shown, {(marker.ns, marker.id) for marker in markers}
        markers += [
            Marker(header=header, ns=layer, id=number, action=Marker.DELETE)
            for layer, number in before - self._shown
        ]
        self._publisher.publish(MarkerArray(markers=markers))

    def _marker(self, header: Header, layer: str, number: int, points: Array) -> Marker:
        shape, thickness, (red, green, blue) = _STYLES[layer]
        marker = Marker(header=header, ns=layer, id=number, type=shape, action=Marker.ADD)
        marker.color = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        marker.points = [point(row) for row in points]
        # rviz reads a line's width from x alone, and an arrow's shaft, head and tip from all three.
        proportions = {Marker.LINE_STRIP: (1, 0, 0), Marker.ARROW: (1, 2, 0)}.get(shape, (1, 1, 1))
        set_xyz(marker.scale, np.multiply(proportions, thickness * self._sketch.size))
        return marker


def main() -> int:
    """Publish markers until stopped."""
    return run(Markers)
