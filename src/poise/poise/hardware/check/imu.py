"""The IMU's mounting, units and gyro bias, from a turn and two tilts by hand."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from poise.arrays import GRAVITY, Array
from poise.description.imu_mounting import carrier
from poise.hardware.check.session import Samples, Session, Unclear, nearest_unit, rounded

_HOLD = 0.3  # In s.
_LEAST_ANGLE = math.radians(12)
_ROUGH, _CROOKED = math.radians(10), math.radians(25)  # Off a right angle: warn, refuse.
_LARGEST_BIAS = 0.15  # In rad/s.
_GYRO_UNITS = {1.0: "rad/s", math.pi / 180: "deg/s", math.tau: "turns a second"}
_FORCE_UNITS = {1.0: "m/s²", GRAVITY: "g", GRAVITY / 1000: "thousandths of g"}

_SIGNED = (
    np.eye(3)[list(order)] * signs
    for order in itertools.permutations(range(3))
    for signs in itertools.product((1, -1), repeat=3)
)
RIGHT_ANGLES = [rotation for rotation in _SIGNED if np.linalg.det(rotation) > 0]
"""The 24 rotations that take axes to axes."""


@dataclass(frozen=True, eq=False)
class _Move:
    """A movement from upright, in the IMU's own axes and units.

    Attributes:
        up: The direction of the accelerometer's reading before it.
        swept: The gyro's integral.
        sunk: The direction in which the top of the robot went, by the accelerometer.
        angle: The tilt by the accelerometer, in rad.
        held: The readings after it.
    """

    up: Array
    swept: Array
    sunk: Array
    angle: float
    held: Samples


def check_imu(session: Session, rest: Samples) -> None:
    """Correct the IMU's keys. ``rest`` was recorded while nothing moved."""
    bias = np.median(rest.gyro, axis=0)
    bias += np.mean(np.clip(rest.gyro - bias, *np.percentile(rest.gyro - bias, [2, 98])), axis=0)
    moves = [
        _move(session, bias, "Turn the whole robot a quarter turn to its left, as if steering."),
        _move(session, bias, "Tilt it forward by about 30 degrees, and hold it there."),
        _move(session, bias, "Tilt it to its left by about 30 degrees, and hold it there."),
    ]
    axes, force_sign = _axes(*moves)
    scale = _gyro_scale(session, moves)
    mounting, off = _mounting(session, axes)
    if np.linalg.norm(bias) * scale > _LARGEST_BIAS:
        raise Unclear(
            f"At rest the gyro read {np.linalg.norm(bias) * scale:.2g} rad/s, too much for a bias. "
            "Start again with the robot still, or calibrate the IMU."
        )
    _note_mounting(session, mounting, off)
    force = force_sign * GRAVITY / float(np.linalg.norm(np.median(rest.force, axis=0)))
    given = session.robot.settings.imu.accelerometer_scale
    unit = nearest_unit(abs(force), (abs(given), *_FORCE_UNITS), 1.08)
    _note_scale(session, "accelerometer", force_sign * (unit or rounded(abs(force))), _FORCE_UNITS)
    _note_scale(session, "gyro", scale, _GYRO_UNITS)
    found = tuple((np.round(bias * scale, 4) + 0.0).tolist())
    changed = np.abs(np.subtract(found, session.robot.settings.imu.gyro_bias)).max() > 1e-3
    if changed:
        session.correct("imu", gyro_bias=found)
    session.note("corrected" if changed else "ok", f"The gyro's bias is {found} rad/s.")
    _check_orientation(session, moves, force_sign)


def _unit(vector: Array) -> Array:
    return vector / max(float(np.linalg.norm(vector)), 1e-30)


def _across(vector: Array, up: Array) -> Array:
    return vector - up * (vector @ up)


def _move(session: Session, bias: Array, instruction: str) -> _Move:
    session.instruct("Hold the robot upright, with its body level.")
    up = _unit(session.record(_HOLD).force.mean(axis=0))
    during = session.instruct(instruction)
    held = session.record(_HOLD)
    after = _unit(held.force.mean(axis=0))
    angle = math.atan2(np.linalg.norm(np.cross(up, after)), up @ after)
    return _Move(up, during.integral(during.gyro - bias), -_unit(_across(after, up)), angle, held)


def _axes(turn: _Move, forward: _Move, left: _Move) -> tuple[Array, float]:
    """Return forward, left and up in the IMU's axes as rows, and the accelerometer's sign."""
    if min(forward.angle, left.angle) < _LEAST_ANGLE:
        raise Unclear(
            "The accelerometer saw next to no tilt. Tilt further, hold still until the next "
            "instruction, and check that the IMU's driver sends fresh readings with gravity in."
        )
    by_force = np.array([forward.sunk, left.sunk, _unit(turn.up + forward.up + left.up)])
    swept = (-_across(left.swept, left.up), _across(forward.swept, forward.up), turn.swept)
    by_gyro = np.array([_unit(vector) for vector in swept])
    agreement = np.sum(by_force * by_gyro, axis=1)
    sign = math.copysign(1.0, agreement.sum())
    if np.linalg.det(by_gyro) < 0.7 or (sign * agreement).min() < 0.8:
        raise Unclear(
            "These movements fit no mounting. Forward and left are the robot's own, as `poise "
            "inspect` shows them. If you kept to that, the IMU's driver mirrors an axis, or gives "
            "the gyro and the accelerometer different axes: correct it there."
        )
    return sign * by_force, sign


def _gyro_scale(session: Session, moves: list[_Move]) -> float:
    sizes = [m.angle / float(np.linalg.norm(_across(m.swept, m.up))) for m in moves[1:]]
    size = sum(sizes) / 2
    if max(sizes) > 1.3 * min(sizes) or size * np.linalg.norm(moves[0].swept) < _LEAST_ANGLE:
        raise Unclear("The gyro's axes disagree on their unit. Move smoothly, one way at a time.")
    given = session.robot.settings.imu.gyro_scale
    return nearest_unit(size, (given, *_GYRO_UNITS), 1.2) or rounded(size, 3)


def _note_scale(session: Session, part: str, scale: float, units: dict[float, str]) -> None:
    key = f"{part}_scale"
    known = scale == getattr(session.robot.settings.imu, key)
    session.correct("imu", **{key: scale})
    sign = ", with gravity's sign reversed" if scale < 0 else ""
    unit = units.get(abs(scale), f"units of {abs(scale):g} {units[1.0]}")
    session.note("ok" if known else "corrected", f"The {part} reads in {unit}{sign}.")
    if not known and abs(scale) not in units:
        session.note("warning", f"That is no usual unit. Take imu.{key} from the data sheet.")


def _frames(session: Session) -> tuple[Array, Array]:
    """Return the body frame's rotation from the IMU's carrier, and the IMU's in that carrier."""
    robot = session.robot
    poses = robot.tree.poses(robot.stance.joint_positions)
    root_from_carrier = poses[carrier(robot.tree, robot.imu_link)][:3, :3]
    return (
        robot.root_from_body.T @ root_from_carrier,
        root_from_carrier.T @ poses[robot.imu_link][:3, :3],
    )


def _angle(first: Array, second: Array) -> float:
    return float(np.linalg.norm(pin.log3(first.T @ second)))


def _rpy(rotation: Array) -> tuple[float, ...]:
    angles = pin.rpy.matrixToRpy(np.ascontiguousarray(rotation))
    return tuple((np.round(angles, 6) + 0.0).tolist())


def _mounting(session: Session, axes: Array) -> tuple[Array, float]:
    """Return the IMU's rotation in its carrier, and how far in rad the measurement was from it."""
    body_from_carrier, stated = _frames(session)
    left, _, right = np.linalg.svd(axes)
    measured = body_from_carrier.T @ left @ right
    # A slant that the URDF states is kept, unless the IMU is plainly square to the body.
    slanted = min((stated @ turn for turn in RIGHT_ANGLES), key=lambda r: _angle(r, measured))
    square = min((body_from_carrier.T @ t for t in RIGHT_ANGLES), key=lambda r: _angle(r, measured))
    best = square if _angle(square, measured) + _ROUGH < _angle(slanted, measured) else slanted
    if (off := _angle(best, measured)) > _CROOKED:
        guess = [round(angle, 2) for angle in _rpy(measured)]
        raise Unclear(
            f"The IMU is {math.degrees(off):.0f} degrees from any right-angle mounting. If it is "
            f"mounted at a slant, give that as imu.rpy in the robot file; it is near {guess}."
        )
    return best, off


def _note_mounting(session: Session, mounting: Array, off: float) -> None:
    body_from_carrier, stated = _frames(session)
    words = (("forward", "back"), ("left", "right"), ("up", "down"))
    points = [
        words[int(np.abs(axis).argmax())][int(axis[np.abs(axis).argmax()] < 0)]
        for axis in (body_from_carrier @ mounting).T
    ]
    moved = _angle(stated, mounting) > 1e-3
    if moved:
        session.correct("imu", rpy=_rpy(mounting))
    text = "The IMU's x points {}, its y {} and its z {}.".format(*points)
    session.note("corrected" if moved else "ok", text)
    if off > _ROUGH:
        session.note(
            "warning",
            f"The movements were {math.degrees(off):.0f} degrees off that. If your hands were "
            "not, give the IMU's slant as imu.rpy.",
        )


def _check_orientation(session: Session, moves: list[_Move], force_sign: float) -> None:
    """Stop trusting an orientation that doesn't tilt with gravity, such as an unset one."""
    if not session.robot.settings.imu.use_orientation:
        return
    for move in moves:
        quaternion = move.held.orientation[-1]
        up = force_sign * _unit(move.held.force.mean(axis=0))
        is_unit = abs(np.linalg.norm(quaternion) - 1) < 0.1
        if not is_unit or pin.Quaternion(_unit(quaternion)).matrix()[2] @ up < math.cos(_ROUGH):
            session.correct("imu", use_orientation=False)
            text = "The IMU's own orientation does not follow gravity, so it is no longer used."
            return session.note("corrected", text)
    session.note("ok", "The IMU's own orientation follows gravity.")
