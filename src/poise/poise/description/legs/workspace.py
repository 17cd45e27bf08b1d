"""The leg lengths that can be used, and what bounds them."""

import math
from cmath import rect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from poise.arrays import GRAVITY, Array
from poise.description.legs.branches import Branch, LoadedLeg
from poise.description.legs.leg import Leg, LegState
from poise.description.legs.linkage import place, spread

LIMIT_MARGIN = 0.04
"""Kept between a joint and its limits, in rad or leg sizes."""
SWING_ROOM = 0.1
"""How far a leg must be able to swing each way from balance, in rad."""
AGILITY_SHARE = 0.4
"""Of the best on the branch. It stops two equal links at 95 % of their straight length."""
LEAST_TRANSMISSION = 0.2
SHORTEST = 0.25
"""In leg sizes."""
CLEARANCE = 0.3
"""Between the ground and anything but a wheel, in wheel radii."""
EFFORT_SHARE = 0.7
"""Of a motor's limit, that standing still may take."""
LEAST_SAMPLES = 4


@dataclass(frozen=True, eq=False)
class Workspace:
    """A branch's lengths, in m.

    Attributes:
        reachable: Within the joint limits and short of any singularity.
        usable: The part of that with room to spare.
        knee: The side of the line from hip to wheel on which the wheel's link is hinged.
        weak: The indices of the motors that can't hold the robot up with effort to spare.
        scrapes: Whether something other than the wheel is close to the ground at every length.
    """

    branch: Branch
    reachable: tuple[float, float]
    usable: tuple[float, float]
    knee: Literal["forward", "backward"]
    weak: tuple[int, ...]
    scrapes: bool

    @property
    def span(self) -> float:
        """Of the usable lengths, in m."""
        return self.usable[1] - self.usable[0]


def standing_efforts(loaded: LoadedLeg, state: LegState) -> list[float]:
    """Return the motors' efforts while the leg stands still under its load."""
    pitch = loaded.pitch(state)
    force = loaded.mass * GRAVITY * math.cos(state.angle + pitch)
    up = rect(GRAVITY, pitch)
    hip_torque = (up * (loaded.body_moment + state.moment[0] - state.swinging_moment)).imag
    return loaded.leg.efforts(state, force, hip_torque, 0.0, pitch)


def find_workspace(
    loaded: LoadedLeg,
    branch: Branch,
    outlines: Sequence[NDArray[np.complex128]],
    radius: float,
    efforts: Array,
) -> Workspace | None:
    """Return a branch's workspace, or ``None`` if the joint limits leave it none.

    Args:
        loaded: The leg.
        branch: One of its ways of standing.
        outlines: Points of the body and then of each bar, from its pivot in the drawn pose.
        radius: The wheel's, in m.
        efforts: The motors' limits, shape (m,).
    """
    leg, states, lengths = loaded.leg, branch.states, branch.lengths
    room = np.minimum(branch.positions - loaded.lower, loaded.upper - branch.positions)
    agility = np.array([loaded.agility(state) for state in states])
    transmission = np.array(
        [min((abs(at.transmission) for at in state.closures), default=1.0) for state in states]
    )
    reachable = _longest_run((room >= 0).all(axis=1) & (agility > 0.01) & (transmission > 0.05))
    if reachable.sum() < LEAST_SAMPLES:
        return None
    margin = LIMIT_MARGIN * loaded.units
    margin[[index for index, name in enumerate(leg.motors) if name in leg.held]] = 0.0
    swing = SWING_ROOM * np.abs([swing_moves(leg, state) for state in states])
    clear = np.array([_clearance(loaded, state, outlines, radius) for state in states]) > CLEARANCE
    strong = np.abs([standing_efforts(loaded, state) for state in states]) <= EFFORT_SHARE * efforts
    usable = reachable
    for wish in (
        transmission > LEAST_TRANSMISSION,
        agility > AGILITY_SHARE * agility[reachable].max(),
        (room >= margin).all(axis=1),
        clear,
        (room >= margin + swing).all(axis=1),
        lengths >= SHORTEST * leg.size,
        strong.all(axis=1),
    ):
        if (run := _longest_run(usable & wish)).sum() >= LEAST_SAMPLES:
            usable = run
    middle = branch.nearest(float(lengths[usable].mean()))
    hinge = place(leg.linkage, middle.positions).pivots[leg.linkage.wheel.bar]
    return Workspace(
        branch,
        (float(lengths[reachable][0]), float(lengths[reachable][-1])),
        (float(lengths[usable][0]), float(lengths[usable][-1])),
        "forward" if (hinge / -middle.wheel).imag > 1e-6 else "backward",
        tuple(np.flatnonzero(~strong[usable].all(axis=0)).tolist()),
        not clear[usable].any(),
    )


def swing_moves(leg: Leg, state: LegState) -> list[float]:
    """Return how far each motor and passive joint moves for one rad of swing at a fixed length."""
    moves = [0.0] * len(leg.motors)
    if leg.swings and (mobility := leg.mobility(state)):
        first, last = leg.working
        moves[first] = -state.length_jacobian[last] / mobility
        moves[last] = state.length_jacobian[first] / mobility
    return spread([0.0, *moves], state.closures)[1:]


def _clearance(
    loaded: LoadedLeg, state: LegState, outlines: Sequence[NDArray[np.complex128]], radius: float
) -> float:
    """Return the height of the lowest point outside the wheel's circle, in wheel radii."""
    pivots, turns = place(loaded.leg.linkage, state.positions)
    cloud = np.concatenate(
        [pivot + turn * at for pivot, turn, at in zip(pivots, turns, outlines, strict=True)]
    )
    cloud = (cloud - state.wheel) * rect(1 / radius, loaded.pitch(state))
    return 1 + float(cloud[np.abs(cloud) > 1].real.min(initial=np.inf))


def _longest_run(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    if not mask.any():
        return mask
    runs = np.cumsum(~mask)
    return mask & (runs == np.bincount(runs[mask]).argmax())
