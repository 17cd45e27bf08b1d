"""poise as a stranger gets it: installed in an environment of its own, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from poise.description.source import built_in_robots
from support import ROOT
from tools.environments import INSTALLERS


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_every_built_in_robot_runs(tmp_path, source):
    uv = shutil.which("uv") or shutil.which(INSTALLERS / "bin" / "uv") or pytest.skip("needs uv")
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def call(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=variables, timeout=600)

    if source == "wheel":
        call(uv, "build", "--wheel", "-o", tmp_path, ROOT)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    call(uv, "venv", "--python", sys.executable, "venv")
    call(uv, "pip", "install", "--python", "venv", package)
    (tmp_path / "short.yaml").write_text("duration: 0.5")
    for name in built_in_robots():
        printed = call(tmp_path / "venv/bin/poise", "sim", name, "--scenario=short.yaml", "--json")
        result = json.loads(printed)
        assert not result["fell"]
        assert (tmp_path / result["report"]).is_file()
