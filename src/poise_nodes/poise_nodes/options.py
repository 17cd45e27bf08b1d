"""The launch arguments. This file imports no ROS."""

import shlex
from typing import Literal

from pydantic import Field

from poise.description.files import Settings
from poise.errors import PoiseError


class Options(Settings):
    """What a launch file may be given."""

    robot: str = Field(description="A built-in name, a .urdf, a .xacro or a robot file.")
    args: str = Field("", description="Arguments for xacro, as in 'mass:=2 arms:=false'.")
    engine: Literal["mujoco", "gazebo"] = Field("mujoco", description="mujoco or gazebo.")
    gui: bool = Field(False, description="Open the simulator's own window.")
    rviz: bool = Field(False, description="Open rviz2, with the model and markers.")
    record: bool = Field(False, description="Record a rosbag2 for poise analyze.")
    bag: str = Field("", description="The folder to record to; by default a new one in runs/.")
    namespace: str = Field(
        "",
        pattern=r"^/?([A-Za-z_][A-Za-z0-9_]*/?)*$",
        description="The namespace of every node and topic, tf and clock included.",
    )
    lockstep: bool = Field(True, description="Physics waits for the answer to each reading.")
    real_time_factor: float = Field(
        1.0, ge=0, description="Simulated seconds a second; 0 is as fast as lockstep allows."
    )
    rate: float = Field(500.0, gt=0, description="The control rate in Hz.")
    scenario: str = Field("", description="A scenario to play, after which the launch ends.")
    seed: int = Field(0, ge=0, description="Seeds the sensor noise.")
    stamped_cmd_vel: bool = Field(False, description="cmd_vel is a TwistStamped, not a Twist.")


def xacro_arguments(text: str) -> dict[str, str]:
    """Return the mapping that words such as ``mass:=2 name:='my robot'`` spell."""
    try:
        return dict(word.split(":=", 1) for word in shlex.split(text))
    except ValueError as error:
        raise PoiseError(f"args is {text!r}. Write it as 'name:=value other:=value'.") from error
