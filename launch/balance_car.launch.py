"""Run a balance car. ``--show-args`` lists the arguments."""

from poise_nodes.launching import launch_description


def generate_launch_description():
    return launch_description("balance_car")
