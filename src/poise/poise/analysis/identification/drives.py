"""What the motors gave the links, as a function of unknowns."""

from functools import lru_cache

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import minimum_filter1d

from poise.analysis.identification.samples import Samples, derivative
from poise.analysis.identification.unknowns import Sizes, Values
from poise.analysis.motion import Motion
from poise.arrays import Array

_STUCK = 0.01  # Of a joint's natural speed. Any slower, friction is whatever holds the joint.
_RACING = 0.85  # Of its speed limit. Any faster, a motor gives less than it is told to.
_MARGIN = 0.25  # s. A command from this long before the stretch may still act in it.


class Drives:
    """The joints in ``Sizes.motors``.

    Attributes:
        trusted: Where a joint's torque is known and it turns one way, shape (N, motors).
        rates: In rad/s or m/s, shape (N, motors).
        has_torques: Whether the bag holds any.
        commanded: Whether the torques are commands, and not what a driver reported.
    """

    def __init__(self, motion: Motion, sizes: Sizes, samples: Samples) -> None:
        self._samples, self._sizes, self._period = samples, sizes, motion.period
        names, rows = sizes.motors, samples.rows
        joints = [motion.robot.tree.joints[name] for name in names]
        self._limits = np.array([joint.effort for joint in joints])
        self._dead_zones = [joint.dead_zone for joint in joints]
        command = motion.command
        self.commanded = command is not None and motion.robot.settings.control.command == "effort"
        time = motion.time[rows]
        self._cells = np.append(time, time[-1] + motion.period) - motion.period / 2
        # Each command holds from its own stamp to the next, however unevenly they came.
        sent = np.unique((command if command and self.commanded else motion.joints).time)
        sent = sent[(sent > time[0] - _MARGIN) & (sent < time[-1] + _MARGIN)]
        self._edges = np.append(sent, time[-1] + 2 * _MARGIN)
        terms = np.array([motion.command_terms(name, sent) for name in names])
        self._commands = np.nan_to_num(terms.transpose(1, 2, 0))
        angles = np.column_stack([samples.angles[name] for name in names])
        self._angles = make_interp_spline(time, angles, k=1)

        self.rates = derivative(samples.table(names), samples.step)
        self._accelerations = derivative(self.rates, samples.step)
        speed = self.rates / [sizes.speed[name] for name in names]
        reported = np.column_stack([motion.velocity(name)[rows] for name in names])
        racing = np.abs(reported) > _RACING * np.array([joint.velocity for joint in joints])
        self.trusted = samples.clear_of(racing) & self._commands.any(axis=(0, 1))
        one_way = minimum_filter1d([speed, -speed], 2 * samples.reach + 1, axis=1)
        self.trusted &= one_way.max(axis=0) > _STUCK
        self.has_torques = bool(self._commands.any())
        self._applied = lru_cache(maxsize=2)(self._apply)

    def __call__(self, values: Values) -> Array:
        """Return the torques less friction and the rotors' share, shape (N, motors)."""

        def each(key: str) -> Array:
            return np.array([values[f"{name}.{key}"] for name in self._sizes.motors])

        dead_zones = tuple(
            values.get(f"{name}.dead_zone", given)
            for name, given in zip(self._sizes.motors, self._dead_zones, strict=True)
        )
        # The encoders keep the time here, and the loop's delay counts from the IMU.
        delay = values["delay"] - values["imu_delay"] + values["stamp_error"]
        return (
            each("torque_scale") * self._applied(delay, values["driver_delay"], dead_zones)
            - each("friction") * np.sign(self.rates)
            - each("damping") * self.rates
            - each("rotor_inertia") * self._accelerations
        )

    def _apply(self, delay: float, driver_delay: float, dead_zones: tuple[float, ...]) -> Array:
        edges, (fixed, kp, kd) = self._edges + delay, self._commands
        angles, spans = self._angles(edges - driver_delay), np.diff(edges)[:, None]
        torque = fixed - kp * (angles[:-1] + angles[1:]) / 2 - kd * np.diff(angles, axis=0) / spans
        torque = np.clip(torque, -self._limits, self._limits)
        torque -= np.sign(torque) * np.minimum(np.abs(torque), dead_zones)
        impulses = np.cumsum(np.pad(torque * spans, ((1, 0), (0, 0))), axis=0)
        in_cells = np.column_stack([np.interp(self._cells, edges, each) for each in impulses.T])
        return self._samples.smooth(np.diff(in_cells, axis=0) / self._period)
