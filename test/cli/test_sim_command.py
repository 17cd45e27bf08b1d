"""``poise sim`` as a user runs it."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

from poise.cli.main import main


@pytest.fixture
def sim(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run(scenario, *words):
        Path("short.yaml").write_text(scenario)
        status = main(["sim", "balance_car", "--scenario", "short.yaml", *words])
        return status, capfd.readouterr()

    return run


def test_each_run_leaves_its_own_report_and_bag(sim):
    status, printed = sim("duration: 1", "--json")
    first = json.loads(printed.out)
    assert (status, first["fell"], first["failures"]) == (0, False, [])
    assert first["metrics"]["peak_tilt"] < 0.05
    assert (Path(first["bag"]) / "metadata.yaml").is_file()
    page = Path(first["report"]).read_bytes()

    status, printed = sim("duration: 1", "--seed", "1")
    assert "stayed up for 1.0 s" in printed.out
    assert len(list(Path("runs").glob("*/report.html"))) == 2
    assert Path(first["report"]).read_bytes() == page


def test_a_fall_and_a_missed_expectation_exit_1(sim):
    status, printed = sim("duration: 3\npushes: [{time: 0.2, impulse: [10 * mass, 0, 0]}]")
    assert status == 1
    assert "fell at 0." in printed.out
    status, printed = sim("duration: 0.5\nexpect: {far: {of: x, min: 1}}")
    assert status == 1
    assert "should be at least 1" in printed.out


@pytest.mark.parametrize(
    ("scenario", "words", "cause"),
    [
        ("duraton: 1", [], "Did you mean 'duration'"),
        ("duration: .inf", [], "never ends"),
        ("expect: {e: {of: sped}}", [], "Did you mean 'speed'"),
        ("duration: 1", ["--seed", "-1"], "from 0 up"),
        ("duration: 1", ["--rate", "1"], "The rate is 1 Hz"),
        ("duration: 1", ["--ros", "--view"], "not allowed with"),
        ("duration: 1", ["--out", "short.yaml"], "Give another with --out"),
    ],
)
def test_bad_input_exits_2_and_leaves_nothing(sim, scenario, words, cause):
    status, printed = sim(scenario, *words)
    assert status == 2
    assert cause in printed.err
    assert not list(Path().glob("runs/*"))


@pytest.mark.gazebo
def test_gazebo_keeps_off_standard_output(tmp_path):
    (tmp_path / "short.yaml").write_text("duration: 0.3")
    words = ["sim", "five_bar", "--scenario=short.yaml", "--engine=gazebo", "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "poise", *words], cwd=tmp_path, capture_output=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert json.loads(done.stdout)["metrics"]["peak_loop_gap"] < 1e-3


def test_a_live_run_serves_its_page_and_ctrl_c_still_leaves_a_report(tmp_path):
    words = [sys.executable, "-m", "poise", "sim", "balance_car", "--view", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=tmp_path, text=True, **pipes) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("Open ")).split()[1]
            with urlopen(url, timeout=30) as page:
                assert b"<html" in page.read()
            process.send_signal(signal.SIGINT)
            printed = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    assert process.returncode == 0
    assert Path(json.loads(printed)["report"]).is_file()
