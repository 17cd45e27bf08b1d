"""Print what pip must add to a ROS 2 distribution for poise, as a requirements file."""

import re
import tomllib
from importlib.metadata import version
from pathlib import Path

FROM_ROS = {"pin", "xacro"}

if __name__ == "__main__":
    text = (Path(__file__).resolve().parents[1] / "pyproject.toml").read_text(encoding="utf-8")
    for requirement in tomllib.loads(text)["project"]["dependencies"]:
        if re.split(r"[^\w.-]", requirement)[0] not in FROM_ROS:
            print(requirement)
    # The distribution's Pinocchio and messages were compiled against this one.
    print(f"numpy=={version('numpy')}")
