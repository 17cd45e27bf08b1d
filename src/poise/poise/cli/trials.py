"""What ``poise score`` and ``poise tune`` share."""

import argparse
import dataclasses
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from poise.cli.common import add_rate, add_robot, positive
from poise.description.files import free_path
from poise.description.robot import Robot
from poise.sim.scorecard import Scorecard
from poise.sim.scorecard.limits import UNITS
from poise.sim.scorecard.pools import cluster_pool, core_count, local_pool


def add_trials(parser: argparse.ArgumentParser) -> None:
    """Add the robot, which trials to run, and where."""
    add_robot(parser)
    parser.add_argument(
        "--only",
        action="extend",
        type=lambda text: text.replace(",", " ").split(),
        metavar="A,B",
        help=f"the limits to find (default: {','.join(UNITS)})",
    )
    parser.add_argument(
        "--precision",
        type=positive,
        default=0.05,
        metavar="SHARE",
        help="of each limit (default 0.05); a coarser search is quicker",
    )
    parser.add_argument(
        "--samples",
        type=int,
        default=40,
        metavar="N",
        help="robots with random model errors (default 40; 0 for none)",
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="of all that is random (default 0)"
    )
    add_rate(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, metavar="N", help="processes (default: one a core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run the trials on a Dask cluster")


@contextmanager
def trial_options(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Yield the keywords for ``score`` or ``tune``, and count the trials on a terminal."""
    workers = core_count() if arguments.workers is None else arguments.workers
    address, console = arguments.scheduler, Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.completed:.0f} trials"), TimeElapsedColumn()
    with (
        local_pool(workers) if address is None else cluster_pool(address) as pool,
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        task = bar.add_task("", total=None)
        names = ("only", "precision", "samples", "seed", "rate")
        options = {name: getattr(arguments, name) for name in names}
        yield options | {"pool": pool, "on_trial": lambda: bar.advance(task)}


def default_out(robot: Robot, ending: str) -> Path:
    """Return a free name in the working folder, made of the robot's."""
    return free_path(Path(re.sub(r"\W+", "_", robot.name)[:50] + ending))


def card_data(card: Scorecard) -> dict[str, Any]:
    """Return a scorecard as ``--json`` prints it."""
    return {
        "limits": {name: dataclasses.asdict(limit) for name, limit in card.limits.items()},
        "survival": {
            "rate": card.survival,
            "interval": card.survival_interval,
            "survived": card.survived,
            "samples": len(card.samples),
            "failed": [dataclasses.asdict(sample) for sample in card.samples if sample.failure],
        },
        "score": card.score,
    }
