"""Follows a robot's joints and base, publishes its dynamics and answers questions about them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from nav_msgs.msg import Odometry
from poise_msgs.msg import BalanceModel, DynamicsState
from poise_msgs.srv import ForwardDynamics, GetDynamics, GetJacobian, InverseDynamics, SetPayload
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String

from poise import dynamics
from poise.description.read import describe, describe_text
from poise.description.robot import Description
from poise.dynamics.following import Follower
from poise.errors import PoiseError
from poise_nodes.convert import SECOND, floats, nanoseconds, set_stamp, set_xyz, xyz, xyzw
from poise_nodes.dynamics import queries
from poise_nodes.dynamics.loaded import Loaded, load_with, with_new_payload
from poise_nodes.options import xacro_arguments
from poise_nodes.parameters import fixed, option
from poise_nodes.qos import LATCHED, SENSOR, STREAM

_BASES = {"auto": None, "floating": True, "fixed": False}
_IN_PIECES = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Several drivers may each publish some of the joints, so the newest message is not enough."""


class DynamicsNode(Node):
    """Owns the model. It has none until a parameter or ``robot_description`` brings a URDF."""

    def __init__(self) -> None:
        super().__init__("dynamics")
        source, args = option(self, "robot", ""), xacro_arguments(option(self, "args", ""))
        text = fixed(self, "robot_description", "", "The text of a URDF, in place of robot.")
        self._base = fixed(
            self, "base", "auto", "floating, fixed, or auto: floating if it balances."
        )
        rate = fixed(self, "publish_rate", 20.0, "Of dynamics/state in Hz; 0 for never.")
        self._timeout = fixed(self, "stale_after", 0.5, "The age of a stale reading, in s.")
        if self._base not in _BASES:
            raise PoiseError(f"The parameter base is {self._base!r}. Give {', '.join(_BASES)}.")
        if source and text:
            raise PoiseError("Both robot and robot_description are set. Keep one of them.")

        self._loaded: Loaded | None = None
        self._follower: Follower | None = None
        self._text = text
        self._odom_frame = "odom"
        self._unpublished: int | None = None  # The stamp in ns of a reading that awaits the timer.
        self._models = self.create_publisher(BalanceModel, "balance_model", LATCHED)
        self._states = self.create_publisher(DynamicsState, "dynamics/state", STREAM)
        if source or text:
            self._adopt(describe(source, args) if source else describe_text(text))
        else:
            self.get_logger().info("Waiting for a URDF on robot_description.")
            self._listen(String, "robot_description", self._on_description, LATCHED)
        self._listen(JointState, "joint_states", self._on_joints, _IN_PIECES)
        self._listen(Odometry, "odom", self._on_odometry, SENSOR)
        self._serve(GetDynamics, "get_dynamics", queries.get_dynamics)
        self._serve(GetJacobian, "get_jacobian", queries.get_jacobian)
        self._serve(InverseDynamics, "inverse_dynamics", queries.inverse_dynamics)
        self._serve(ForwardDynamics, "forward_dynamics", queries.forward_dynamics)
        self._serve(SetPayload, "set_payload", self._set_payload)
        if rate:
            self.create_timer(1 / rate, self._on_timer)

    def _listen(self, kind: Any, topic: str, hear: Callable[[Any], None], qos: QoSProfile) -> None:
        def callback(message: Any) -> None:
            with self._warning(f"Ignored a message on {topic}."):
                hear(message)

        self.create_subscription(kind, topic, callback, qos)

    @contextmanager
    def _warning(self, outcome: str) -> Iterator[None]:
        """Turn bad input into a warning, so that the node lives on."""
        try:
            yield
        except PoiseError as error:
            self.get_logger().warning(f"{outcome} {error}", throttle_duration_sec=2.0)

    def _serve(self, kind: Any, name: str, answer: Callable[[Follower, Any, Any], None]) -> None:
        def callback(request: Any, response: Any) -> Any:
            try:
                if self._follower is None:
                    raise PoiseError(
                        "There is no robot yet. Publish a URDF on robot_description with transient "
                        "local durability, or start the node with the parameter robot."
                    )
                answer(self._follower, request, response)
            except PoiseError as error:
                return kind.Response(success=False, message=str(error))
            response.success = True
            return response

        self.create_service(kind, f"dynamics/{name}", callback)

    def _adopt(self, description: Description) -> None:
        """Take a new URDF, and keep the payloads whose links it has."""
        carried = self._loaded.payloads if self._loaded else {}
        loaded = load_with(
            description, {link: p for link, p in carried.items() if link in description.tree.links}
        )
        floating = _BASES[self._base]
        if floating is None:
            floating = loaded.robot is not None
        model = dynamics.Model(loaded.tree, floating=floating)
        start = loaded.robot.stance.joint_positions if loaded.robot else None
        self._follower, self._unpublished = Follower(model, self._timeout, start), None
        self._announce(loaded)
        self.get_logger().info(
            f"Serving {model.tree.name!r}, {model.mass:.4g} kg, with a "
            f"{'floating' if floating else 'fixed'} base. {loaded.refusal}"
        )

    def _announce(self, loaded: Loaded) -> None:
        self._loaded = loaded
        loaded.message.header.stamp = self.get_clock().now().to_msg()
        self._models.publish(loaded.message)

    def _set_payload(
        self, follower: Follower, request: SetPayload.Request, response: SetPayload.Response
    ) -> None:
        assert self._loaded is not None
        loaded = with_new_payload(self._loaded, request.payload)
        follower.model = dynamics.Model(loaded.tree, floating=follower.model.floating)
        self._announce(loaded)
        response.total_mass = float(loaded.tree.mass)

    def _on_description(self, message: String) -> None:
        if message.data != self._text:
            self._adopt(describe_text(message.data))
            self._text = message.data

    def _time(self, header: Header) -> int:
        """Return a stamp in ns, or the time of arrival if the sender set none."""
        return nanoseconds(header.stamp) or self.get_clock().now().nanoseconds

    def _on_joints(self, message: JointState) -> None:
        if self._follower is not None:
            time = self._time(message.header)
            if self._follower.hear_joints(
                time / SECOND, message.name, message.position, message.velocity
            ):
                self._unpublished = nanoseconds(message.header.stamp)

    def _on_odometry(self, message: Odometry) -> None:
        if self._follower is not None and self._follower.model.floating:
            pose, twist = message.pose.pose, message.twist.twist
            self._follower.hear_base(
                self._time(message.header) / SECOND,
                message.child_frame_id or self._follower.model.tree.root,
                xyz(pose.position),
                xyzw(pose.orientation),
                xyz(twist.linear) + xyz(twist.angular),
            )
            self._odom_frame = message.header.frame_id or "odom"

    def _on_timer(self) -> None:
        stamp, self._unpublished = self._unpublished, None
        if self._follower is not None and stamp is not None:
            with self._warning("Published no state."):
                self._publish_state(self._follower, stamp)

    def _publish_state(self, follower: Follower, stamp: int) -> None:
        state, message = follower.state(), DynamicsState()
        model, momentum = state.model, dynamics.centroidal_momentum(state)
        set_stamp(message.header.stamp, stamp)
        message.header.frame_id = self._odom_frame if model.floating else model.tree.root
        message.mass = float(model.mass)
        set_xyz(message.com, dynamics.com(state))
        set_xyz(message.linear_momentum, momentum[:3])
        set_xyz(message.angular_momentum, momentum[3:])
        message.kinetic_energy = dynamics.kinetic_energy(state)
        message.potential_energy = float(dynamics.potential_energy(state))
        message.joint_names = list(model.joint_names)
        message.gravity_torques = floats(dynamics.gravity_torques(state)[6 * model.floating :])
        message.stale_joints = follower.stale_joints
        message.base_stale = follower.base_stale
        self._states.publish(message)
