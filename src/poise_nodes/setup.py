"""The colcon build of the nodes."""

from setuptools import find_packages, setup

setup(
    name="poise_nodes",
    version="0.1.0",
    packages=find_packages(),
    package_data={"poise_nodes": ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/poise_nodes"]),
        ("share/poise_nodes", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "balance_controller = poise_nodes.controller:balance_main",
            "whole_body_controller = poise_nodes.controller:whole_body_main",
            "mujoco_bridge = poise_nodes.simulator:mujoco_main",
            "gazebo_bridge = poise_nodes.simulator:gazebo_main",
            "dynamics = poise_nodes.dynamics:main",
            "markers = poise_nodes.markers:main",
        ]
    },
)
