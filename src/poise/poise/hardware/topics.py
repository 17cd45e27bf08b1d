"""The drivers' topics, and the ros2_control configuration that provides them."""

from pathlib import PurePosixPath
from typing import Any, NamedTuple

from poise.description.robot import Robot
from poise.description.robot_file import yaml_text
from poise.errors import PoiseError
from poise.hardware.calibration import Calibration

INNER_TOPICS = ("joint_states", "imu/data", "joint_command")
"""Between the bridge and the controller, in the URDF's signs and units."""

_JOINTS, _IMU, _MOTORS = "joint_state_broadcaster", "imu_sensor_broadcaster", "poise_controller"


class DriverTopics(NamedTuple):
    """Names that are relative to the robot's namespace, unless they start with a slash."""

    joint_states: str
    imu: str
    command: str


def driver_topics(robot: Robot) -> DriverTopics:
    """Return the robot file's topics, or else the usual ones of its interface."""
    given = robot.settings.hardware
    usual = DriverTopics("robot_joint_states", "imu/data_raw", "robot_joint_commands")
    if given.interface == "forward_command":
        usual = DriverTopics(f"{_JOINTS}/joint_states", f"{_IMU}/imu", f"{_MOTORS}/commands")
    topics = DriverTopics(
        given.joint_states_topic or usual.joint_states,
        given.imu_topic or usual.imu,
        given.command_topic or usual.command,
    )
    if len(set(topics)) < len(topics):
        raise PoiseError(f"Under 'hardware', the topics are {tuple(topics)}. Give each its own.")
    return topics


def inner_prefix(robot: Robot, namespace: str) -> str:
    """Return what goes before ``INNER_TOPICS``: nothing, unless a driver has one of the names."""
    root = PurePosixPath("/", namespace.strip("/"))
    taken = {root / topic for topic in driver_topics(robot)}
    return "poise/" if any(root / topic in taken for topic in INNER_TOPICS) else ""


def ros2_control_text(robot: Robot, rate: float) -> str:
    """Return the controller manager's YAML, for a rate in Hz."""
    calibration, topics = Calibration(robot), driver_topics(robot)
    if robot.settings.hardware.interface != "forward_command":
        raise PoiseError(
            f"hardware.interface is {robot.settings.hardware.interface}, which goes to the "
            "drivers without ros2_control. Set it to forward_command."
        )
    shared = PurePosixPath(topics.joint_states).name == topics.joint_states.lstrip("/")
    joints = _JOINTS if shared else _node(topics.joint_states, "joint_states")
    imu, motors = _node(topics.imu, "imu"), _node(topics.command, "commands")
    nodes: dict[str, dict[str, Any]] = {
        "controller_manager": {
            "update_rate": round(rate),
            joints: {"type": "joint_state_broadcaster/JointStateBroadcaster"},
            imu: {"type": "imu_sensor_broadcaster/IMUSensorBroadcaster"},
            motors: {"type": "forward_command_controller/ForwardCommandController"},
        },
        joints: {"use_local_topics": not shared},
        imu: {"sensor_name": "imu", "frame_id": robot.imu_link},
        motors: {"joints": calibration.motors, "interface_name": robot.settings.control.command},
    }
    return (
        "# For the controller manager. The URDF's <ros2_control> tag needs a position and a\n"
        "# velocity state for each joint, and a <sensor> with the name under sensor_name.\n"
    ) + yaml_text({f"/**/{name}": {"ros__parameters": values} for name, values in nodes.items()})


def _node(topic: str, ending: str) -> str:
    path = PurePosixPath(topic)
    if path.name != ending or not path.parent.name:
        raise PoiseError(
            f"ros2_control has no topic like '{topic}'. Under 'hardware' in the robot file, name "
            f"it CONTROLLER/{ending}, or leave it out."
        )
    return path.parent.name
