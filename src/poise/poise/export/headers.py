"""The two headers that are made for each robot. All the other C is the same for its kind."""

import re
from collections.abc import Iterable

from poise.description.robot import Robot
from poise.export.c_text import define, identifiers
from poise.export.numbers import Sections

VERSION = 1
"""Of the interface in poise.h."""


def robot_header(robot: Robot, rate: float) -> str:
    """Return poise_robot.h: what the user's firmware needs to know."""
    names = robot.joint_names
    indices = [define(name, i) for i, name in enumerate(identifiers("POISE_JOINT", names))]
    lines = [
        define("POISE_VERSION", VERSION),
        define("POISE_ROBOT", robot.name),
        define("POISE_IMU_LINK", robot.imu_link),
        "\n/* How often poise_step must be called, in Hz. The gains are for this rate alone. */",
        define("POISE_RATE", float(rate)),
        "\n/* The joints that have motors, and their places in every array. */",
        define("POISE_JOINTS", len(names)),
        define("POISE_NAMES", names),
        *indices,
    ]
    return _header("POISE_ROBOT_H", "The robot that this loop is for.", lines)


def numbers_header(sections: Sections, sources: Iterable[str]) -> str:
    """Return poise_numbers.h, with those of the numbers that the C sources name."""
    used = {word for source in sources for word in re.findall(r"\w+", source)}
    lines = []
    for heading, numbers in sections.items():
        lines.append(f"\n/* {heading} */")
        lines += [define(name, value) for name, value in numbers.items() if name in used]
    return _header("POISE_NUMBERS_H", "All that the loop runs on, in SI units.", lines)


def _header(guard: str, summary: str, lines: list[str]) -> str:
    body = "\n".join(lines).lstrip()
    return (
        f"/* {summary} To change it, run 'poise export' again. */\n"
        f"#ifndef {guard}\n#define {guard}\n\n{body}\n\n#endif\n"
    )
