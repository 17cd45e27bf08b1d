import json
import re
import subprocess
import sys

import numpy as np
import pytest

import poise
from poise.analysis.gains import reweighted, weights_of
from poise.analysis.motion import Motion
from poise.analysis.reading import read_bag


@pytest.fixture
def live_run(tmp_path):
    command = [sys.executable, "-m", "poise", "sim", "balance_car", "--view", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "--out", tmp_path], text=True, **pipes) as process:
        yield process
        process.kill()


def field(page, label):
    """The box of numbers beside a slider."""
    row = page.locator("label", has_text=re.compile(f"^{re.escape(label)}$"))
    return row.locator("xpath=following::input[not(@type='hidden')][1]")


@pytest.mark.timeout(400)
def test_a_person_drives_pushes_and_tunes_the_robot(live_run, page, car):
    url = next(filter(None, (re.search(r"http://\S+", line) for line in live_run.stderr)))[0]
    assert url.startswith("http://127.0.0.1:")
    page.set_viewport_size({"width": 700, "height": 500})
    page.goto(f"{url}?fixedDpr=0.1")  # Drawing without a GPU is slow.
    page.get_by_text("balance_car: armed").wait_for()

    field(page, "Forward, m/s").fill("0.5")
    page.get_by_text(re.compile(r"\+0\.(49|5\d) m/s")).wait_for()
    page.get_by_role("button", name="Stop").dispatch_event("click")
    page.get_by_text("Weights, in powers of ten").dispatch_event("click")
    field(page, "Q pitch").fill("0.5")
    start = weights_of(car, 500)["Q pitch"]
    shown = "(text) => document.querySelector('textarea').value.includes(text)"
    page.wait_for_function(shown, arg=f"{start * 10**0.5:.4g}")
    page.get_by_text(re.compile(r"[+-]0\.0[0-2] m/s")).wait_for()

    field(page, "Impulse, N s").fill("4")
    page.get_by_role("button", name="Left", exact=True).dispatch_event("click")
    page.get_by_text("balance_car: fallen").wait_for()
    page.get_by_role("button", name="Stand it up again").dispatch_event("click")
    page.get_by_text("balance_car: armed").wait_for()
    page.get_by_role("button", name="End the run").dispatch_event("click")

    result = json.loads(live_run.communicate(timeout=200)[0])
    assert result["findings"][0]["title"] == "The robot fell to the left"
    assert np.max(Motion(read_bag(result["bag"]), car).goal("forward")) == 0.5


@pytest.mark.parametrize("name", ["balance_car", "wheel_legged", "humanoid"])
def test_the_lines_shown_for_new_weights_are_a_robot_file(tmp_path, name):
    robot = poise.load(name)
    weights = {label: float(f"{2 * value:.4g}") for label, value in weights_of(robot, 500).items()}
    changed, text = reweighted(robot, weights)
    (tmp_path / "robot.yaml").write_text(f"urdf: {name}\n{text}")
    assert (
        weights_of(changed, 500) == weights_of(poise.load(tmp_path / "robot.yaml"), 500) == weights
    )
