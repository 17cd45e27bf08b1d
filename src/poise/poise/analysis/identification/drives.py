"""What the motors gave the links, as a function of unknowns."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter1d

from poise.analysis.identification.samples import Samples, derivative
from poise.analysis.identification.unknowns import Sizes, Values
from poise.analysis.motion import Motion
from poise.arrays import Array

_STUCK = 0.01  # Of a joint's natural speed. Any slower, friction is whatever holds the joint.
_RACING = 0.85  # Of its speed limit. Any faster, a motor gives less than it is told to.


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
        fixed = np.column_stack([motion.command_parts(name)[0][rows] for name in names])
        gains = np.zeros((2, *fixed.shape))
        if command is not None and self.commanded:
            gains[:] = [command.table(motion.time[rows], k, names, hold=True) for k in ("kp", "kd")]
        self._commands = np.nan_to_num(np.array([fixed, *gains]))
        self._angles = np.column_stack([samples.angles[name] for name in names])
        self._speeds = np.gradient(self._angles, motion.period, axis=0)
        self._changes = np.gradient(self._speeds, motion.period, axis=0)

        self.rates = derivative(samples.table(names), samples.step)
        self._accelerations = derivative(self.rates, samples.step)
        speed = self.rates / [sizes.speed[name] for name in names]
        reported = np.column_stack([motion.velocity(name)[rows] for name in names])
        racing = np.abs(reported) > _RACING * np.array([joint.velocity for joint in joints])
        self.trusted = samples.clear_of(racing | np.isnan(fixed)) & fixed.any(axis=0)
        self.trusted &= _throughout(speed > _STUCK) | _throughout(speed < -_STUCK)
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
        delay = values["delay"] - values["imu_delay"]
        return (
            each("torque_scale") * self._applied(delay, values["driver_delay"], dead_zones)
            - each("friction") * np.sign(self.rates)
            - each("damping") * self.rates
            - each("rotor_inertia") * self._accelerations
        )

    def _apply(self, delay: float, driver_delay: float, dead_zones: tuple[float, ...]) -> Array:
        # A command is held until the next, so one period straddles two of them.
        whole, part = divmod(delay / self._period + 1, 1)
        angles = self._angles - driver_delay * self._speeds
        speeds = self._speeds - driver_delay * self._changes
        count, total = len(angles), np.zeros_like(angles)
        shares = ((1 - part) ** 2 / 2, 0.5 + part * (1 - part), part**2 / 2)
        for back, share in enumerate(shares, int(whole) - 1):
            fixed, kp, kd = self._commands[:, np.clip(np.arange(count) - back, 0, count - 1)]
            torque = np.clip(fixed - kp * angles - kd * speeds, -self._limits, self._limits)
            total += share * (torque - np.sign(torque) * np.minimum(np.abs(torque), dead_zones))
        return self._samples.smooth(total)


def _throughout(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Say where a mask holds for as far as the smoothing reaches."""
    return minimum_filter1d(mask, 7, axis=0)
