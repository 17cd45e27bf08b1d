"""Gathering an export's files, and writing them without overwriting anything."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from poise.description.robot import Robot
from poise.errors import PoiseError
from poise.export import balance_car, wheel_legged
from poise.export.headers import numbers_header, robot_header
from poise.export.matrices import as_json, as_mat
from poise.loop import check_rate

SOURCES = Path(__file__).parent / "c"

_MADE = ("poise_robot.h", "poise_numbers.h", "poise_model.json", "poise_model.mat")


def export(robot: Robot, folder: Path, rate: float = 500.0) -> list[Path]:
    """Write a wheeled robot's loop for a rate in Hz, and return the files.

    Raises:
        PoiseError: If the robot can't be exported, or a file can't be written or exists already.
            No file is then left behind.
    """
    check_rate(rate)
    if robot.kind == "humanoid":
        raise PoiseError(
            f"'{robot.name}' is a humanoid, and only wheeled robots can be exported: its "
            "controller solves a whole-body QP in double precision at every step, which a "
            "microcontroller is too slow for. Run poise.ControlLoop on a computer instead."
        )
    paths = sorted(
        path for part in ("common", robot.kind) for path in SOURCES.glob(f"{part}/*.[ch]")
    )
    files = {path.name: path.read_bytes() for path in paths}
    _check_free(folder, [*files, *_MADE])
    kind = balance_car if robot.kind == "balance_car" else wheel_legged
    sections, matrices = kind.design_for_c(robot, rate)
    numbers = numbers_header(sections, (source.decode() for source in files.values()))
    made = robot_header(robot, rate).encode(), numbers.encode(), as_json(matrices), as_mat(matrices)
    return _write_all(folder, files | dict(zip(_MADE, made, strict=True)))


def _check_free(folder: Path, names: Iterable[str]) -> None:
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        more = f", as do {len(taken) - 1} more of the files" if taken[1:] else ""
        raise PoiseError(
            f"{folder / taken[0]} exists already{more}, and nothing is overwritten. "
            "Give another folder, or remove the old export."
        )


def _write_all(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    written: list[Path] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in sorted(files):
            with (folder / name).open("xb") as file:
                written.append(folder / name)
                file.write(files[name])
    except OSError as error:
        for path in written:
            path.unlink()
        raise PoiseError(
            f"Can't write in the folder {folder}: {error.strerror}. Give another place."
        ) from error
    return written
