"""The colcon build of the core. pip uses pyproject.toml at the repository's root instead."""

import os
from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = Path(__file__).parent / "poise"
DATA = [
    str(Path(folder, name).relative_to(PACKAGE))
    for folder, _, names in os.walk(PACKAGE, followlinks=True)
    for name in names
    if not name.endswith((".py", ".pyc", ".nbc", ".nbi"))
]

setup(
    name="poise",
    version="0.1.0",
    packages=find_packages(),
    package_data={"poise": DATA},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/poise"]),
        ("share/poise", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["poise = poise.cli.main:main"]},
)
