"""From the forces of the virtual legs to what each motor is told.

The springs and dampers that act on a motor's own motion are also handed to its driver, as gains
about the reading that the command answers. With no delay they add nothing. With one, they bring
that part of the feedback up to date, which is what keeps a light leg or a slipping wheel steady.
"""

import math

from poise.control.balance.car_reference import clip
from poise.control.balance.wheel_legged.tuning import Tuning
from poise.estimation.wheel_legged import Side
from poise.signals import Sensors

Rows = list[list[float]]
"""Position, velocity, effort, kp and kd, for each joint."""

_WHEEL_DAMPING = 0.5  # Of the most that the driver can be given.
_GUARD_GAP, _GUARD_REACH = 0.03, 0.6  # rad past the longest leg, where the guard starts and peaks.
_FREE_SLIP = 0.1  # m/s that a tyre may slip by before its driver holds it back.


def slip_loss(tuning: Tuning, side: Side) -> float:
    """Return the torque in N m that a wheel's driver takes back because the tyre slips."""
    beyond = side.slip - clip(side.slip, _FREE_SLIP + side.tolerance)
    return side.standing * _WHEEL_DAMPING * tuning.most_kd[side.index] * beyond / side.wheel.radius


def drive_wheel(rows: Rows, tuning: Tuning, side: Side, torque: float, *, gripping: bool) -> None:
    """Command a wheel's torque in N m about +y, and hold it to the speed of the ground."""
    wheel, index = side.wheel, side.index
    damping, friction = tuning.wheel_friction[side.sign < 0]
    torque += damping * side.spin + friction * clip(side.spin / 2, 0.7)
    slip = clip(side.slip, _FREE_SLIP) if gripping else 0.0
    rows[1][index] = wheel.sign * (side.spin + slip / wheel.radius)
    rows[2][index] = wheel.sign * torque
    rows[4][index] = _WHEEL_DAMPING * tuning.most_kd[index]


def drive_leg(
    rows: Rows,
    tuning: Tuning,
    side: Side,
    sensors: Sensors,
    loads: tuple[float, float, float, float],
    spring: tuple[float, float],
) -> float:
    """Command a leg's motors, and return the force along the leg that they can really give.

    Args:
        rows: The command, to fill in.
        tuning: The gains and limits.
        side: The leg.
        sensors: The reading that is being answered.
        loads: The force in N, the hip and wheel torques in N m, and the body's pitch in rad.
        spring: The stiffness and damping that the force came from.
    """
    leg, state, legs, motors = side.leg, side.state, tuning.legs, side.motors
    force, efforts = _within_limits(tuning, side, *loads)
    position, velocity, effort, kp, kd = rows
    for index, value in zip(motors, efforts, strict=True):
        effort[index] = value
    along, around, (stiffness, damping) = state.length_jacobian, state.angle_jacobian, spring
    stretches = swings = 0.0
    for i in leg.working:
        stretches += abs(along[i])
        swings += abs(around[i])
    for i in leg.working:
        index, stretch, swing = motors[i], abs(along[i]) * stretches, abs(around[i]) * swings
        position[index], velocity[index] = sensors.position[index], sensors.velocity[index]
        kp[index] = min(stiffness * stretch + legs.lock_stiffness * swing, tuning.most_kp[index])
        kd[index] = min(damping * stretch + legs.lock_damping * swing, tuning.most_kd[index])
    if state.length > legs.max_height or leg.mobility(state) * side.mobility < 0:
        # The guard takes up force that would otherwise be counted as the ground's.
        force -= min(_guard(rows, tuning, side) / (stretches + 1e-9), max(force, 0.0))
    return force


def _within_limits(
    tuning: Tuning, side: Side, force: float, hip: float, wheel: float, pitch: float
) -> tuple[float, list[float]]:
    """Return the force and the efforts. The hip torque, which balances, has first call."""
    leg, state, weight = side.leg, side.state, tuning.legs.weight
    efforts, given = leg.efforts(state, force, hip, wheel, pitch), force
    for i in leg.working:
        over, slope = (
            efforts[i] - clip(efforts[i], tuning.efforts[side.motors[i]]),
            state.length_jacobian[i],
        )
        if over * slope * force > 0:
            # But not so far that the leg folds under the robot.
            left = max(abs(force) - abs(over / slope), min(abs(force), weight / 2))
            given = math.copysign(min(abs(given), left), force)
    return given, efforts if given == force else leg.efforts(state, given, hip, wheel, pitch)


def _guard(rows: Rows, tuning: Tuning, side: Side) -> float:
    """Push back a leg that nears straight or has gone through, and return the effort in all."""
    guard, leg, motors = tuning.guards[side.sign < 0], side.leg, side.motors
    position, velocity, effort, kp, kd = rows
    beyond, rate, spread = -_GUARD_GAP, 0.0, 0.0
    for i in leg.working:
        moved = position[motors[i]] - guard.positions[i]
        beyond += guard.direction[i] * (
            math.remainder(moved, math.tau) if leg.periodic[i] else moved
        )
        rate += guard.direction[i] * velocity[motors[i]]
        spread += abs(guard.direction[i])
    if beyond <= 0:
        return 0.0
    back = max(guard.stiffness * min(beyond, _GUARD_REACH) + guard.damping * rate, 0.0)
    for i in leg.working:
        index, share = motors[i], abs(guard.direction[i]) * spread
        effort[index] -= guard.direction[i] * back
        kp[index] = min(kp[index] + guard.stiffness * share, tuning.most_kp[index])
        kd[index] = min(kd[index] + guard.damping * share, tuning.most_kd[index])
    return back * spread
