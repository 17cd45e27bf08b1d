"""What the commands share."""

import argparse
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rich.console import Console

from poise.description.load import load
from poise.description.robot import Robot


@dataclass(frozen=True)
class Outcome:
    """A command's result.

    Attributes:
        data: What ``--json`` prints. It may hold arrays and paths.
        show: Prints the same for a person. The console takes no markup, so names stay text.
        ok: False if the robot fell or a check failed.
    """

    data: Mapping[str, Any]
    show: Callable[[Console], None]
    ok: bool = True


def add_robot(parser: argparse.ArgumentParser, *, option: bool = False) -> None:
    """Add ROBOT, or ``--robot`` if it is an ``option``, and ``--arg``."""
    parser.add_argument(
        "--robot" if option else "robot",
        metavar="ROBOT",
        help="a built-in name (balance_car, wheel_legged, five_bar, humanoid), a .urdf, a .xacro "
        "or a robot file",
    )
    parser.add_argument(
        "--arg",
        action="append",
        default=[],
        type=_xacro_argument,
        metavar="NAME:=VALUE",
        help="an argument for xacro; may be repeated",
    )


def add_rate(parser: argparse.ArgumentParser) -> None:
    """Add ``--rate``."""
    parser.add_argument(
        "--rate", type=positive, default=500.0, metavar="HZ", help="the control rate (default 500)"
    )


def positive(text: str) -> float:
    """Parse an argument that must be a number above zero."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError(f"give a number above zero, such as 0.25, not {text!r}")
    return value


def _xacro_argument(text: str) -> tuple[str, str]:
    name, separator, value = text.partition(":=")
    if not name or not separator:
        raise argparse.ArgumentTypeError(f"write NAME:=VALUE, not {text!r}")
    return name, value


def load_robot(arguments: argparse.Namespace) -> Robot:
    """Load the robot that ``add_robot``'s arguments name."""
    return load(arguments.robot, dict(arguments.arg))


def show_warnings(console: Console, warnings: tuple[str, ...] | list[str]) -> None:
    """Print each warning."""
    for warning in warnings:
        console.print(f"warning: {warning}", style="yellow")
