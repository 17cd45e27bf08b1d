"""``./run`` and its set-up."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tools import stages


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "ENVIRONMENTS", tmp_path)


@pytest.mark.usefixtures("folder")
def test_a_stage_is_built_once_however_many_ask_and_again_when_its_inputs_change(capsys):
    built = []

    def ask(version):
        stages.ensure("a", [version], "a stage", lambda: (time.sleep(0.05), built.append(version)))
        return version in built

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(ask, "1111"))
    assert ask("2")
    assert built == ["1", "2"]
    assert capsys.readouterr().out == "", "standard output belongs to --json"


@pytest.mark.usefixtures("folder")
def test_a_stage_that_failed_says_why_and_is_tried_again():
    def fail():
        stages.call(sys.executable, "-c", "raise SystemExit('no' + ' disk')", fix="Make room.")

    for _ in range(2):
        with pytest.raises(stages.SetupError, match=r"(?s)no disk.*Make room"):
            stages.ensure("a", [], "a stage", fail)


@pytest.mark.ros
def test_run_keeps_the_working_folder_the_status_and_standard_output(tmp_path):
    program = "import os, json, rclpy; print(json.dumps(os.getcwd())); raise SystemExit(3)"
    command = [stages.ROOT / "run", "exec", "python", "-c", program]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=600)
    assert (done.returncode, json.loads(done.stdout)) == (3, str(tmp_path))


@pytest.mark.parametrize(("required", "status"), [("", 0), ("1", 1)])
def test_a_skip_fails_where_everything_is_required(required, status, tmp_path):
    (tmp_path / "conftest.py").write_text((stages.ROOT / "test" / "conftest.py").read_text())
    (tmp_path / "test_a.py").write_text("import pytest\ndef test(): pytest.skip('absent')\n")
    variables = {"POISE_REQUIRE_ALL": required, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True)
    assert done.returncode == status, done.stdout
