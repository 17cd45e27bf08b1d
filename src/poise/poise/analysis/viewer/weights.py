"""The page's controls for the controller's weights."""

import dataclasses
import threading
from collections.abc import Callable

import viser

from poise.analysis.gains import stance_design
from poise.description.robot import Robot
from poise.errors import PoiseError


def weights_of(robot: Robot, rate: float) -> dict[str, float]:
    """Return the weights in use, by label."""
    if robot.humanoid:
        return robot.settings.humanoid.weights.model_dump()
    design = stance_design(robot, rate)
    labels = [f"Q {name}" for name in design.linear.states]
    labels += [f"R {name}" for name in design.linear.inputs]
    return dict(zip(labels, map(float, (*design.q_diag, *design.r_diag)), strict=True))


def reweighted(robot: Robot, weights: dict[str, float]) -> tuple[Robot, str]:
    """Return the robot with other weights, and the lines of a robot file that say the same."""
    settings = robot.settings
    if robot.humanoid:
        tasks = settings.humanoid.weights.model_copy(update=weights)
        changed = {"humanoid": settings.humanoid.model_copy(update={"weights": tasks})}
        text = "humanoid:\n  weights:\n" + "".join(f"    {n}: {w:g}\n" for n, w in weights.items())
    else:
        diagonals = {
            f"{letter}_diag": tuple(w for label, w in weights.items() if label[0] == letter)
            for letter in "QR"
        }
        changed = {"control": settings.control.model_copy(update=diagonals)}  # type: ignore[dict-item]
        text = "control:\n" + "".join(
            f"  {name}: [{', '.join(f'{w:g}' for w in values)}]\n"
            for name, values in diagonals.items()
        )
    return dataclasses.replace(robot, settings=settings.model_copy(update=changed)), text


class Weights:
    """A slider for each weight, in powers of ten of where it began."""

    def __init__(
        self, gui: viser.GuiApi, robot: Robot, rate: float, retune: Callable[[Robot], None]
    ) -> None:
        self._robot, self._retune, self._start = robot, retune, weights_of(robot, rate)
        self._lock, self._applied = threading.Lock(), self._start
        with gui.add_folder("Weights, in powers of ten", expand_by_default=False):
            self._sliders = {
                label: gui.add_slider(
                    label, -2.0, 2.0, 0.1, 0.0, disabled=not weight, hint=f"From {weight:.3g}"
                )
                for label, weight in self._start.items()
            }
            for slider in self._sliders.values():
                slider.on_update(lambda _: self._apply())
            text = reweighted(robot, self._start)[1]
            self._text = gui.add_text("Robot file", text, multiline=True)

    def _apply(self) -> None:
        # A dragged slider calls many times over. Those that had to wait find nothing left to do.
        with self._lock:
            weights = {
                label: float(f"{self._start[label] * 10**slider.value:.4g}")
                for label, slider in self._sliders.items()
            }
            if weights == self._applied:
                return
            robot, text = reweighted(self._robot, weights)
            try:
                self._retune(robot)
            except PoiseError as error:
                text = f"Refused: {error}"
            self._applied, self._text.value = weights, text  # type: ignore[misc]
