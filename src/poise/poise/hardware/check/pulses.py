"""A short pulse on one motor, and what the encoders made of it."""

import math
from dataclasses import dataclass

import numpy as np

from poise.arrays import Array
from poise.hardware.calibration import Calibration
from poise.hardware.check.session import Samples, Session
from poise.signals import Command

_LENGTH, _LEAST_PERIODS = 0.05, 4  # In s, and in readings.
_ECHO = 0.2  # How long after its start a pulse may still show, in s.
_CALM, _TRIES = 0.12, 25  # A joint's speed is to be steady for this many s.
_NOTICED, _ENOUGH = 0.3, 3.0  # Changes of speed in rad/s; a slide's are a tenth, in m/s.
_COARSE = 0.01  # An encoder's step in rad.


@dataclass(frozen=True, eq=False)
class Response:
    """What followed a pulse, in the URDF's signs and units.

    Attributes:
        time: From the reading that the pulse answered, in s, shape (k,).
        position: Shape (k, n).
        change: Of the velocities, shape (k, n).
        onset: The first row in which a joint was seen to move.
        push: The mean change just after that, shape (n,).
    """

    time: Array
    position: Array
    change: Array
    onset: int
    push: Array

    def delay(self, joint: int) -> float:
        """Return when the torque began, in s: where the ramp of a joint's speed meets zero."""
        change = self.change[:, joint] * np.sign(self.push[joint])
        end = int(np.argmax(change >= 0.7 * change.max()))
        end = min(max(end, self.onset + 1), len(change) - 1) + 1
        starts = np.linspace(0.0, self.time[end - 2], 400, endpoint=False)
        ramps = np.maximum(self.time[:end] - starts[:, None], 0.0)
        fit = ramps @ change[:end] / np.maximum(np.linalg.norm(ramps, axis=1), 1e-12)
        return float(starts[fit.argmax()])

    def is_coarse(self, joint: int) -> bool:
        """Say whether a joint's encoder takes so long to count one step that it looks late."""
        steps = np.abs(np.diff(self.position[:, joint], 2))
        return bool(steps[steps > 1e-5].min(initial=math.inf) > _COARSE)


def pulse_length(rate: float) -> float:
    """Return the longest pulse in s."""
    return max(_LENGTH, _LEAST_PERIODS / rate)


def pulse(session: Session, joint: int, size: float) -> Response | None:
    """Send a signed effort, or a speed if the motors take one. Return ``None`` if nothing moved.

    The pulse ends early once any joint has gained enough speed.
    """
    robot, rig, calibration = session.robot, session.rig, Calibration(session.robot)
    kinds = [robot.tree.joints[name].kind for name in robot.joint_names]
    unit = np.where([kind == "prismatic" for kind in kinds], 0.1, 1.0)
    calm, latest = max(5, round(_CALM * session.rate)), []
    for _ in range(_TRIES):
        latest = [calibration.sensors(session.read()) for _ in range(calm)]
        before = np.array([reading.velocity for reading in latest])
        drift = before[calm // 2 :].mean(axis=0) - before[: calm // 2].mean(axis=0)
        if (np.abs(drift) < _NOTICED / 15 * unit + np.abs(np.diff(before, 2, 0)).mean(0) / 2).all():
            break
    steady = before.mean(axis=0)
    noticed = np.maximum(_NOTICED * unit, 1.5 * np.ptp(before, axis=0) + 6 * np.abs(drift))
    enough = np.maximum(_ENOUGH * unit, 2 * noticed)

    rows = np.zeros((5, len(kinds)))
    rows[1 if robot.settings.control.command == "velocity" else 2, joint] = size
    readings, length = latest[-1:], pulse_length(session.rate)
    raw = calibration.command(Command(*rows), readings[0])
    count, half_period = round(length * session.rate), 0.5 / session.rate
    try:
        for _ in range(count):  # By count as well, in case the stamps jump back.
            rig.send(raw)
            readings.append(now := calibration.sensors(session.read()))
            timed_out = now.time - readings[0].time > length - half_period
            if timed_out or (np.abs(now.velocity - steady) > enough).any():
                break
    finally:
        rig.send(None)
    while len(readings) < max(_ECHO * session.rate, 2 * count):
        readings.append(calibration.sensors(session.read()))
        rig.send(None)

    samples = Samples.of(readings)
    change = samples.velocity - steady
    if not (moved := (np.abs(change) > noticed).any(axis=1)).any():
        return None
    onset = int(moved.argmax())
    push = change[onset : onset + max(2, count // 4)].mean(axis=0)
    return Response(samples.time - samples.time[0], samples.position, change, onset, push)
