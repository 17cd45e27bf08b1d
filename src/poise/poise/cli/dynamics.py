"""``poise dynamics``: the rigid-body terms at one state, or a check of the model."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from poise import dynamics
from poise.arrays import Array
from poise.cli.common import Outcome, add_robot, show_warnings
from poise.description.read import describe
from poise.dynamics.checks import CheckReport
from poise.dynamics.state_file import read_state

_CELL = 11
"""Characters, enough for a space and -1.234e-05."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    add_robot(parser)
    parser.add_argument("--fixed-base", action="store_true", help="hold the root link still")
    parser.add_argument(
        "--state",
        type=Path,
        metavar="FILE",
        help="YAML or JSON with 'position' and 'velocity' by joint name (default: all zero)",
    )
    parser.add_argument(
        "--check", action="store_true", help="test the model, and name links with a wrong inertia"
    )


def run(arguments: argparse.Namespace) -> Outcome:
    """Compute the terms, and check the model if asked."""
    description = describe(arguments.robot, dict(arguments.arg))
    model = dynamics.Model(description.tree, floating=not arguments.fixed_base)
    state = read_state(model, arguments.state) if arguments.state else model.state()
    data = _terms(state) | {"warnings": description.warnings}
    if not arguments.check:
        return Outcome(data, lambda console: _show_terms(console, model, data))
    report = dynamics.check(model)
    data["check"] = {
        "passed": report.passed,
        "faults": [asdict(fault) for fault in report.faults],
        "identities": [asdict(found) | {"holds": found.holds} for found in report.identities],
    }
    return Outcome(data, lambda console: _show_check(console, report), report.passed)


def _terms(state: dynamics.State) -> dict[str, Any]:
    model = state.model
    slides = [model.tree.joints[name].kind == "prismatic" for name in model.joint_names]
    linear = [True, True, True, False, False, False] * model.floating + slides
    return {
        "joint_names": model.joint_names,
        "row_names": model.row_names,
        "row_units": ["N" if force else "N m" for force in linear],
        "position": state.position,
        "velocity": state.v,
        "mass_matrix": dynamics.mass_matrix(state),
        "coriolis_matrix": dynamics.coriolis_matrix(state),
        "gravity": dynamics.gravity_torques(state),
        "bias": dynamics.bias(state),
        "friction": dynamics.friction_torques(state),
        "mass": model.mass,
        "com": dynamics.com(state),
        "centroidal_momentum": dynamics.centroidal_momentum(state),
        "kinetic_energy": dynamics.kinetic_energy(state),
        "potential_energy": dynamics.potential_energy(state),
    }


def _show_terms(console: Console, model: dynamics.Model, data: Mapping[str, Any]) -> None:
    base = "floating" if model.floating else "fixed"
    console.print(f"{model.tree.name}: {model.mass:.5g} kg, {base} base", style="bold")
    momentum = data["centroidal_momentum"]
    for label, values, unit in (
        ("centre of mass", data["com"], "m, world axes"),
        ("linear momentum", momentum[:3], "kg m/s"),
        ("angular momentum", momentum[3:], "kg m²/s, about the centre of mass"),
        ("kinetic energy", [data["kinetic_energy"]], "J"),
        ("potential energy", [data["potential_energy"]], "J"),
    ):
        console.print(f"{label:<17}{_cells(values)}  {unit}")

    width = max(map(len, model.row_names))
    labels = [f"{row:>2} {name:<{width}}" for row, name in enumerate(model.row_names, start=1)]
    headings = ("position", "velocity", "G", "C v + G", "friction")
    console.print("\n" + " " * len(labels[0]) + _cells(headings), style="bold")
    positions = [""] * 6 * model.floating + list(data["position"])
    for row, (label, unit) in enumerate(zip(labels, data["row_units"], strict=True)):
        values = [data[key][row] for key in ("velocity", "gravity", "bias", "friction")]
        units = "m, m/s, N" if unit == "N" else "rad, rad/s, N m"
        console.print(f"{label}{_cells([positions[row], *values])}  {units}")
    if model.floating:
        console.print(f"The base's rows are in the axes of '{model.tree.root}'.")

    title = "M, in kg m² between rotations, kg between translations and kg m across"
    _show_matrix(console, title, labels, data["mass_matrix"])
    _show_matrix(console, "C, in the units of M per s", labels, data["coriolis_matrix"])
    show_warnings(console, data["warnings"])


def _show_matrix(console: Console, title: str, labels: Sequence[str], matrix: Array) -> None:
    """Print as many columns at a time as fit, headed by their rows' numbers."""
    console.print(f"\n{title}", style="bold")
    if not matrix.any():
        console.print("zero at this state")
        return
    count = max(1, (console.width - len(labels[0])) // _CELL)
    for first in range(0, len(matrix), count):
        columns = np.arange(first, min(first + count, len(matrix)))
        console.print(" " * len(labels[0]) + _cells([str(n + 1) for n in columns]), style="bold")
        for label, row in zip(labels, matrix[:, columns], strict=True):
            console.print(label + _cells(row))


def _cells(values: Sequence[float | str] | Array) -> str:
    # Rounding hides the noise in entries that are zero, and adding 0 hides its sign.
    texts = (v if isinstance(v, str) else f"{round(v, 12) + 0.0:.4g}" for v in values)
    return "".join(f"{text:>{_CELL}}" for text in texts)


def _show_check(console: Console, report: CheckReport) -> None:
    for identity in report.identities:
        verdict, style = ("ok", "") if identity.holds else ("FAILED", "red")
        console.print(f"{verdict:<7}{identity.name:<33}error {identity.error:.1e}", style=style)
    for fault in report.faults:
        verdict, style = ("wrong", "red") if fault.certain else ("doubtful", "yellow")
        console.print(f"{verdict}: link '{fault.link}'. {fault.message}", style=style)
    console.print(f"The model {'passes' if report.passed else 'fails'}.", style="bold")
