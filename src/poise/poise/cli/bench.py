"""``poise bench``: what a control step costs on this computer."""

import argparse

import numpy as np
from rich.console import Console

from poise.cli.common import Outcome, add_rate, add_robot, load_robot
from poise.sim.timing import step_times


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_robot(parser)
    add_rate(parser)


def run(arguments: argparse.Namespace) -> Outcome:
    """Time ``ControlLoop.step`` over the robot's default scenario."""
    times = 1e6 * step_times(load_robot(arguments), arguments.rate)
    median, p99 = np.percentile(times, [50, 99])
    data = {"median_us": median, "p99_us": p99, "worst_us": times.max(), "steps": len(times)}

    def show(console: Console) -> None:
        console.print(
            f"A step takes {median:.0f} µs (median of {len(times)}; p99 {p99:.0f}, worst "
            f"{times.max():.0f}): {median * arguments.rate / 1e4:.1f} % of a period at "
            f"{arguments.rate:g} Hz."
        )

    return Outcome(data, show)
