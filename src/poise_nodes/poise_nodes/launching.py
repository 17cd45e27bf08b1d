"""The node graph as a launch description."""

import os

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from poise.description.files import validate
from poise.description.robot import Kind
from poise_nodes.graph import node_graph
from poise_nodes.main import PARENT_VARIABLE
from poise_nodes.options import Options


def launch_description(kind: Kind) -> LaunchDescription:
    """Return the launch of a robot of this kind, which by default is the built-in one."""

    def nodes(context: LaunchContext) -> list[Action]:
        given = {name: context.launch_configurations[name] for name in Options.model_fields}
        options = validate(given, Options, f"{kind}.launch.py")
        return [
            Node(
                package=process.package,
                executable=process.executable,
                namespace=options.namespace or None,
                parameters=[dict(process.parameters)],
                remappings=list(process.remappings.items()),
                arguments=list(process.arguments),
                additional_env={PARENT_VARIABLE: str(os.getpid())},
                output="screen",
                on_exit=Shutdown() if process.essential else None,
            )
            for process in node_graph(options, kind)
        ]

    defaults = Options(robot=kind)
    arguments = [
        DeclareLaunchArgument(
            name, default_value=str(getattr(defaults, name)).lower(), description=field.description
        )
        for name, field in Options.model_fields.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
