"""From the forces of the virtual legs to what each motor is told.

The springs and dampers that act on a motor's own motion are also handed to its driver, as gains
about the reading that the command answers. With no delay they add nothing. With one, they bring
that part of the feedback up to date, which is what keeps a light leg or a slipping wheel steady.
"""

from poise.control.balance.car_reference import clip
from poise.control.balance.wheel_legged.tuning import Tuning
from poise.estimation.wheel_legged import Side
from poise.signals import Sensors

Rows = list[list[float]]
"""Position, velocity, effort, kp and kd, for each joint."""

_FREE_SLIP = 0.1  # m/s that a tyre may slip by before its driver holds it back.


def drive_wheel(rows: Rows, tuning: Tuning, side: Side, torque: float, *, gripping: bool) -> None:
    """Command a wheel's torque in N m about +y, and hold it to the speed of the ground."""
    wheel, index = side.wheel, side.index
    damping, friction = tuning.wheel_friction[side.sign < 0]
    torque += damping * side.spin + friction * clip(side.spin / 2, 0.7)
    slip = clip(side.slip, _FREE_SLIP) if gripping else 0.0
    rows[1][index] = wheel.sign * (side.spin + slip / wheel.radius)
    rows[2][index] = wheel.sign * torque
    rows[4][index] = 0.5 * tuning.most_kd[index]


def drive_leg(
    rows: Rows,
    tuning: Tuning,
    side: Side,
    sensors: Sensors,
    loads: tuple[float, float, float, float],
    *,
    on_ground: bool,
) -> float:
    """Command a leg's motors, and return the force along the leg that they can really give.

    Args:
        rows: The command, to fill in.
        tuning: The gains and limits.
        side: The leg.
        sensors: The reading that is being answered.
        loads: The force in N, the hip and wheel torques in N m, and the body's pitch in rad.
        on_ground: Whether the force came from the springs for the ground or those for the air.
    """
    leg, state, legs, limits = side.leg, side.state, tuning.legs, tuning.efforts
    force, *others = loads
    efforts = leg.efforts(state, force, *others)
    along, around = state.length_jacobian, state.angle_jacobian
    if leg.mobility(state) * leg.mobility(leg.home) <= 0:
        # The knee has gone through straight. Bend it back the way it came.
        pull, force = -0.5 * legs.weight, 0.0
        along = leg.home.length_jacobian
        idle = leg.efforts(state, 0.0, *others)
        efforts = [effort + pull * slope for effort, slope in zip(idle, along, strict=True)]
    elif any(abs(efforts[i]) > limits[side.motors[i]] for i in leg.working):
        # The hip torque balances the robot, so it has first call. The length gets the rest.
        idle, share = leg.efforts(state, 0.0, *others), 1.0
        for i in leg.working:
            if efforts[i] != idle[i]:
                room = clip(efforts[i], limits[side.motors[i]]) - idle[i]
                share = min(
                    share,
                    max(
                        room / (efforts[i] - idle[i]),
                        0.5 * legs.weight / max(abs(force), legs.weight),
                    ),
                )
        efforts = [a + share * (b - a) for a, b in zip(idle, efforts, strict=True)]
        force *= share

    stiffness, damping = legs.air_stiffness, legs.air_damping
    if on_ground:
        stiffness, damping = legs.stiffness, legs.damping
    position, velocity, effort, kp, kd = rows
    for index, value in zip(side.motors, efforts, strict=True):
        effort[index] = value
    first, last = leg.working[0], leg.working[-1]
    stretches = abs(along[first]) + (abs(along[last]) if last != first else 0.0)
    swings = abs(around[first]) + abs(around[last])
    for i in leg.working:
        index = side.motors[i]
        stretch, swing = abs(along[i]) * stretches, abs(around[i]) * swings
        position[index], velocity[index] = sensors.position[index], sensors.velocity[index]
        kp[index] = min(stiffness * stretch + legs.lock_stiffness * swing, tuning.most_kp[index])
        kd[index] = min(damping * stretch + legs.lock_damping * swing, tuning.most_kd[index])
    return force
