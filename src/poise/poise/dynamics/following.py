"""Keep a robot's latest state from readings that come by name, in pieces and with gaps."""

from collections.abc import Mapping, Sequence

import numpy as np
import pinocchio as pin

from poise.dynamics.constraints import declared_constraints
from poise.dynamics.inputs import LARGEST, Numbers, named, numbers, unit_quaternion, unknown_name
from poise.dynamics.inverse_kinematics import differential_ik
from poise.dynamics.model import BASE_ROWS, Model, State
from poise.errors import PoiseError

_CLOSING_STEPS = 50
_CLOSED = 1e-10
_LONGEST_STEP = 0.2
"""In rad, so that a linkage doesn't leap to its other assembly branch."""


class Follower:
    """Merge joint and base readings into a state.

    Args:
        model: It may be replaced by one with the same joints, as when a payload is added.
        timeout: A reading this much older than the newest joint reading, in s, is stale.
        start: Where joints stand until they are heard from; zero for the rest.

    Attributes:
        time: Of the newest joint reading; ``None`` before the first.
    """

    def __init__(
        self, model: Model, timeout: float, start: Mapping[str, float] | None = None
    ) -> None:
        self.model = model
        self.time: float | None = None
        self._timeout = timeout
        self._position = dict.fromkeys(model.joint_names, 0.0) | dict(start or {})
        self._velocity = dict.fromkeys(model.row_names, 0.0)
        self._pose: dict[str, Numbers] = {}
        self._position_times: dict[str, float] = {}
        self._velocity_times: dict[str, float] = {}
        self._constraints = declared_constraints(model)
        tree, poses = model.tree, model.tree.poses()
        self._mounts = {link: pin.SE3(poses[link]) for link in tree.below(tree.root, rigid=True)}

    def hear_joints(
        self,
        time: float,
        names: Sequence[str],
        position: Sequence[float],
        velocity: Sequence[float],
    ) -> bool:
        """Take the finite values of this model's joints, and say whether there were any.

        Raises:
            PoiseError: If an array is neither empty nor as long as ``names``. Nothing is taken.
        """
        taken = False
        for values, latest, times in (
            (named(names, position, "position"), self._position, self._position_times),
            (named(names, velocity, "velocity"), self._velocity, self._velocity_times),
        ):
            for name, value in values.items():
                if name in self._position and abs(value) <= LARGEST:
                    latest[name] = value
                    times[name] = self.time = time
                    taken = True
        return taken

    def hear_base(
        self, time: float, link: str, position: Numbers, orientation: Numbers, velocity: Numbers
    ) -> None:
        """Take the pose of a link that is fixed to the root, and its velocity in its own axes.

        Raises:
            PoiseError: If any value is unusable. Nothing is taken.
        """
        if link not in self._mounts:
            raise unknown_name("link fixed to the root called", link, self._mounts)
        mount = self._mounts[link]
        twist = mount.action @ numbers(velocity, 6, "base velocity", BASE_ROWS)
        place = numbers(position, 3, "base position", "xyz")
        pose = np.append(place, unit_quaternion(orientation, "base orientation"))
        root = pin.SE3ToXYZQUAT(pin.XYZQUATToSE3(pose) * mount.inverse())
        self._pose = {"base_position": root[:3], "base_orientation": root[3:]}
        self._velocity.update(zip(BASE_ROWS, twist, strict=True))
        self._velocity_times.update(dict.fromkeys(BASE_ROWS, time))

    @property
    def stale_joints(self) -> list[str]:
        """The joints with no fresh position, apart from those that follow from others."""
        unheard = self._unheard()
        if not unheard or not self._constraints:
            return unheard
        state = self.state()
        matrix = np.vstack([c.rows(state, 0.0).matrix for c in self._constraints])
        columns = matrix[:, [self.model._row(name) for name in unheard]]
        settled = np.diag(np.linalg.pinv(columns, 1e-5) @ columns) > 1 - 1e-6
        return [name for name, known in zip(unheard, settled, strict=True) if not known]

    @property
    def base_stale(self) -> bool:
        """Whether the base floats and has no fresh reading."""
        return self.model.floating and not self._fresh(self._velocity_times, BASE_ROWS[0])

    def state(
        self,
        names: Sequence[str] = (),
        position: Sequence[float] = (),
        velocity: Sequence[float] = (),
        base_position: Sequence[float] = (),
        base_orientation: Sequence[float] = (),
        base_velocity: Sequence[float] = (),
    ) -> State:
        """Return the latest state, with whatever is given here in place of the readings.

        A stale position is held and a stale velocity is zero. Joints with no fresh position take
        the values that close the robot's loops and obey its ``<mimic>`` tags.
        """
        model = self.model
        for name in names:
            model._row(name)
        if not names and (len(position) or len(velocity)):
            raise PoiseError(f"Name the joint of each value, from: {', '.join(model.joint_names)}.")
        pose: dict[str, Numbers] = dict(self._pose)
        if len(base_position):
            pose["base_position"] = base_position
        if len(base_orientation):
            pose["base_orientation"] = base_orientation
        if not model.floating and (pose or len(base_velocity)):
            raise PoiseError("The base is fixed. Leave its pose and velocity empty.")
        positions = named(names, position, "position")
        rates = {n: v for n, v in self._velocity.items() if self._fresh(self._velocity_times, n)}
        rates |= named(names, velocity, "velocity")
        if len(base_velocity):
            twist = numbers(base_velocity, 6, "base velocity", BASE_ROWS)
            rates.update(zip(BASE_ROWS, twist, strict=True))
        state = model.state(self._position | positions, rates, **pose)
        if not self._constraints:
            return state
        return self._closed(
            state,
            [model._row(name) for name in self._unheard() if name not in positions],
            [model._row(name) for name in model.joint_names if name not in rates],
        )

    def _fresh(self, times: Mapping[str, float], name: str) -> bool:
        # The distance counts either way, since a simulator's clock may start again.
        return name in times and (
            self.time is None or abs(self.time - times[name]) <= self._timeout
        )

    def _unheard(self) -> list[str]:
        return [n for n in self.model.joint_names if not self._fresh(self._position_times, n)]

    def _closed(self, state: State, free: list[int], free_rates: list[int]) -> State:
        """Move some rows, by Newton's method, until the declared constraints hold."""
        longest = _LONGEST_STEP if self.model.tree.loops else np.inf
        for _ in range(_CLOSING_STEPS):
            rows = [constraint.rows(state, 0.0) for constraint in self._constraints]
            matrix = np.vstack([r.matrix for r in rows])
            if not free:
                break
            step = np.zeros(len(state.v))
            error = np.concatenate([r.error for r in rows])
            step[free] = differential_ik(matrix[:, free], -error, damping=1e-4)
            if (length := np.abs(step).max()) < _CLOSED:
                break
            state = state.moved(step * min(1.0, longest / length))
        velocity = state.v.copy()
        if free_rates:
            velocity[free_rates] = -np.linalg.pinv(matrix[:, free_rates], 1e-5) @ matrix @ state.v
        return state.with_velocity(velocity)
