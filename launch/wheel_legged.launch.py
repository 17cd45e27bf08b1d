"""Run a wheel-legged robot. ``--show-args`` lists the arguments."""

from poise_nodes.launching import launch_description


def generate_launch_description():
    return launch_description("wheel_legged")
