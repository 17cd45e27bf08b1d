"""The cost of a control step, on readings from a simulated run."""

import time

import numpy as np

from poise.arrays import Array
from poise.description.robot import Robot
from poise.errors import PoiseError
from poise.loop import ControlLoop
from poise.sim.runner import simulate
from poise.ticks import Tick


def step_times(robot: Robot, rate: float) -> Array:
    """Return the time in s of each armed step of the default scenario.

    The run is replayed through a new loop, so that the simulator does not share the cache.
    """
    ticks: list[Tick] = []
    simulate(robot, rate=rate, listeners=[ticks.append])
    loop, times = ControlLoop(robot, rate), []
    loop.arm()
    for tick in ticks:
        start = time.perf_counter()
        loop.step(tick.sensors, tick.goal)
        if tick.status.mode == "armed":
            times.append(time.perf_counter() - start)
    if not times:
        raise PoiseError(f"'{robot.name}' never armed in simulation. See 'poise sim' for why.")
    return np.array(times)
