"""A run that a person watches and steers in a browser."""

import signal
from collections.abc import Callable

from poise.analysis.viewer import Viewer
from poise.analysis.viewer.scene import Box
from poise.sim.plant import Plant
from poise.sim.runner import Run
from poise.sim.scenario import Scenario
from poise.sim.terrain import Terrain
from poise.sim.world import start_frame

_GROUND, _SLIPPERY = (0.72, 0.72, 0.68), (0.6, 0.8, 0.95)


def ground_boxes(scenario: Scenario) -> list[Box]:
    """Return what of a scenario's ground differs from a plain level floor."""
    ground, boxes = scenario.ground, []
    for slab in Terrain(ground).slabs:
        if any(slab.z) or slab.friction != ground.friction:
            colour = _GROUND if slab.friction == ground.friction else _SLIPPERY
            boxes.append((slab.size, start_frame(scenario.start) @ slab.box_pose, colour))
    return boxes


def steer(run: Run, plant: Plant, viewer: Viewer, progress: Callable[[float], None]) -> None:
    """Do as the page asks until the scenario ends, the page says stop, or Ctrl-C."""
    previous = signal.signal(signal.SIGINT, lambda *_: setattr(viewer, "stopped", True))
    try:
        while not (run.over or viewer.stopped):
            if viewer.take_reset():
                run.stand_up()
            if (impulse := viewer.take_push()) is not None:
                plant.push(impulse.tolist())
            run.tick(viewer.goal)
            progress(plant.time)
    finally:
        signal.signal(signal.SIGINT, previous)
