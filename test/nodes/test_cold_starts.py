"""Gazebo and the controller, each started from nothing, in either order."""

import json
import time

import pytest

pytestmark = [pytest.mark.ros, pytest.mark.gazebo]
pytest.importorskip("poise_msgs")

from poise_nodes.graph import Process
from support.ros import probe


@pytest.mark.parametrize(
    "number", [0, 1, *(pytest.param(n, marks=pytest.mark.long) for n in range(2, 20))]
)
def test_a_cold_start_ends_upright(number, tmp_path):
    """Paused, physics waits for each answer. Running, it has had 0.5 s before the first reading."""
    paused, robot = number % 2 == 0, "wheel_legged" if number % 5 == 4 else "balance_car"
    scenario = {
        "duration": 2,
        "start": {"pitch": "3 * deg" if paused else "0.02 * deg"},
        "timing": {"late_start": 0 if paused else 0.5},
        "expect": {"lean": {"of": "tilt", "during": [1.8, 2], "max": "5 * deg"}},
    }
    (tmp_path / "start.yaml").write_text(json.dumps(scenario))
    result, shared = tmp_path / "result.json", {"robot": robot, "rate": 100.0, "lockstep": paused}
    # Running free at a fraction of real time, so that a busy computer is no cause of a fall.
    plant = {"scenario": str(tmp_path / "start.yaml"), "result": str(result), "seed": number}
    plant["real_time_factor"] = 0.0 if paused else 0.25
    nodes = [Process("gazebo_bridge", shared | plant), Process("balance_controller", shared)]
    with probe() as here:
        for node in nodes[:: 1 if number % 4 < 2 else -1]:
            here.start(node)
            time.sleep(0.1 * (number % 7))
        here.until(lambda: here.processes.children["gazebo_bridge"].poll() == 0)
    summary = json.loads(result.read_text())
    assert (summary["fell"], summary["failures"]) == (False, [])
    assert summary["messages"][-1][1] == "armed"
