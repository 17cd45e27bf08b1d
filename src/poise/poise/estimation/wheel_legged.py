"""A wheel-legged robot's state, from its encoders and its IMU."""

import math
from collections.abc import Sequence

import numpy as np

from poise.arrays import GRAVITY
from poise.description.legs import Leg
from poise.description.robot import Robot, Wheel
from poise.dynamics.balance.legged import legs_of
from poise.estimation.inertial import InertialFilter
from poise.signals import BaseState, Sensors

FASTEST, SLOWEST = 40.0, 12.0  # The velocity estimate's bandwidth in rad/s.
_RIPPLE = 0.012  # m/s. What one count of a wheel's encoder may do to that estimate.
_SLIP_TIME = 0.012  # s over which slip is averaged.
_SLIP = 0.15  # m/s. A wheel that differs from the IMU by this much is half believed.
_PATIENCE = 0.6  # s. The longer wheels and IMU differ, the likelier it is the IMU that is wrong.
_SUPPORT_TIME = 0.012  # s over which the support force is averaged.
_LIFTED, _LANDED = 0.15, 0.35  # Of a wheel's share of the weight.
_LIFT_TIME = 0.02  # s
_LONGEST_FLIGHT = 0.8  # s. A robot that stays up longer is in someone's hands.


class Side:
    """One leg and its wheel. Angles are absolute, about +y, and in rad.

    Attributes:
        state: The leg in the body frame.
        angle, rate: Of the line from wheel to hip.
        ahead: How far the hip is ahead of the axle, in m.
        above: How far it is above, along the body's plane, in m.
        spin: The wheel joint's rate in rad/s, positive forward, if the tyre does not slip.
        slip: How much faster the tyre runs than the ground passes, in m/s.
        tolerance: The slip that the encoder's counts alone may show, in m/s.
        support: The ground's upward force on the wheel, in N.
        standing: Whether the wheel is on the ground.
    """

    def __init__(self, robot: Robot, leg: Leg, wheel: Wheel, sign: float) -> None:
        self.leg, self.wheel, self.sign = leg, wheel, sign
        self.motors = [robot.joint_names.index(name) for name in leg.motors]
        self.index = robot.joint_names.index(wheel.joint)
        self.state = leg.home
        self.angle = self.rate = self.ahead = self.above = self.ahead_rate = 0.0
        self.spin = self.slip = self.tolerance = self.support = 0.0
        self.standing = True
        self.count = math.inf  # The smallest step that the wheel's encoder has made, in rad.
        self._position = math.nan
        self._light_for = self._length_rate = 0.0

    def measure(self, sensors: Sensors, pitch: float, pitch_rate: float, dt: float) -> float:
        """Read the encoders, and return the hip's mean forward speed by odometry, in m/s."""
        position, velocity = sensors.position, sensors.velocity
        before, was_ahead, was_at = self.state, self.ahead, self.angle
        state = self.state = self.leg.measure(
            [position[i] for i in self.motors], [velocity[i] for i in self.motors], before
        )
        self.angle, self.rate = state.angle + pitch, state.angle_rate + pitch_rate
        sin, cos = math.sin(self.angle), math.cos(self.angle)
        self.ahead, self.above = state.length * sin, state.length * cos
        self.ahead_rate = state.length_rate * sin + self.above * self.rate
        wheel, step = self.wheel, velocity[self.index] * dt
        moved, self._position = position[self.index] - self._position, position[self.index]
        if moved != moved:  # The first reading.
            carried = state.carrier_rate + pitch_rate
            return (wheel.sign * step / dt + carried) * wheel.radius + self.ahead_rate
        if 0 < abs(moved) < self.count:
            self.count = abs(moved)
            self.tolerance = min(self.count, 0.2) * wheel.radius / _SLIP_TIME
        step += math.remainder(moved - step, math.tau)  # Some drivers wrap their angles.
        turned = state.carrier_angle - before.carrier_angle + pitch_rate * dt
        if abs(self.angle - was_at) > 1:  # The attitude was found anew.
            was_ahead = self.ahead
        return ((wheel.sign * step + turned) * wheel.radius + self.ahead - was_ahead) / dt

    def weigh(self, force: float, mass: float, rising: float, weight: float, dt: float) -> None:
        """Update the support force.

        Args:
            force: What the motors were asked to push with along the leg, in N.
            mass: That moves with the wheel when the leg's length changes, in kg.
            rising: The body's upward acceleration in m/s².
            weight: This wheel's share of the robot's, in N.
            dt: In s.
        """
        rate, cos = self.state.length_rate, math.cos(self.angle)
        stretched, self._length_rate = (rate - self._length_rate) / dt, rate
        support = (force + mass * (rising * cos - stretched)) / max(cos, 0.7)
        self.support += (support - self.support) * dt / (_SUPPORT_TIME + dt)
        self._light_for = self._light_for + dt if self.support < _LIFTED * weight else 0.0
        if self._light_for >= _LIFT_TIME:
            self.standing = False
        elif self.support > _LANDED * weight:
            self.standing = True

    def stand(self, weight: float) -> None:
        """Take the wheel to be on the ground, under a weight in N."""
        self.standing, self.support, self._light_for = True, weight, 0.0
        self._length_rate = self.state.length_rate


class WheelLeggedEstimator:
    """Follows the point between the hips, and from it the middle of the axle.

    A wheel is believed as far as it is on the ground and agrees with the IMU.

    Attributes:
        state: The attitude, and the motion of the point between the hips.
        sides: Left and right.
        speed: Of the axle's middle, in m/s.
        distance: How far it has rolled, in m.
    """

    def __init__(self, robot: Robot) -> None:
        legs, wheels = legs_of(robot), robot.wheels
        assert wheels is not None
        self.state = InertialFilter(robot, legs.pitch, FASTEST)
        self.sides = (
            Side(robot, legs.left, wheels.left, 1),
            Side(robot, legs.right, wheels.right, -1),
        )
        self.speed = self.distance = 0.0
        self._radius, self._track = wheels.radius, wheels.track
        root = -np.add(legs.left.hip, legs.right.hip) / 2
        self._root: list[float] = root.tolist()
        self._lever: list[float] = (root + self.state.imu_position).tolist()
        self._started = False
        self._aside = self._doubted_for = self._flown_for = 0.0

    def update(self, sensors: Sensors, dt: float, *, balancing: bool) -> None:
        """Take a reading made ``dt`` s after the last."""
        state, (left, right) = self.state, self.sides
        turn = state.turn
        state.rotate(sensors, dt, balancing=balancing)
        pitch, pitch_rate, turn = state.pitch, state.pitch_rate, (turn + state.turn) / 2
        # In a banked turn, part of the yaw rate is about the axle.
        rolling = pitch_rate + turn * math.sin(state.roll)
        speeds = [side.measure(sensors, pitch, rolling, dt) for side in self.sides]
        for side in self.sides:
            side.rate -= rolling - pitch_rate
            side.ahead_rate -= (rolling - pitch_rate) * side.above
        ahead, above = (left.ahead + right.ahead) / 2, (left.above + right.above) / 2
        aside = -math.sin(state.roll) * (above + self._radius)
        sideways = (aside - self._aside) / dt + turn * ahead if self._started else 0.0
        self._aside = aside
        half_turn = turn * self._track / 2 * math.cos(state.roll)
        speeds = [speeds[0] + half_turn - turn * aside, speeds[1] - half_turn - turn * aside]
        if self._started:
            speed, sideways, turn = self._believed(speeds, sideways, turn, dt)
        else:
            speed, self._started = (speeds[0] + speeds[1]) / 2, True
            state.x = state.distance = ahead
        ripple = min(left.count, right.count) * self._radius / 2
        state.bandwidth = min(max(_RIPPLE * math.e / ripple, SLOWEST), FASTEST)
        state.translate(speed, sideways, turn, self._lever, dt)

        speed = state.speed + state.turn * aside
        self.speed = speed - (left.ahead_rate + right.ahead_rate) / 2
        self.distance = state.distance - ahead
        for side in self.sides:
            along = speed - side.ahead_rate - side.sign * half_turn
            side.spin = along / side.wheel.radius - side.state.carrier_rate - rolling

    def _believed(
        self, speeds: Sequence[float], sideways: float, turn: float, dt: float
    ) -> tuple[float, float, float]:
        """Return odometry's speed, sideways speed and yaw rate, with what is slip taken out."""
        state = self.state
        expected = state.speed + (state.acceleration[0] + turn * state.sideways) * dt / 2
        slack = _SLIP * (1 + (self._doubted_for / _PATIENCE) ** 4)
        trusts = []
        for side, speed in zip(self.sides, speeds, strict=True):
            side.slip += (speed - expected - side.slip) * dt / (_SLIP_TIME + dt)
            doubt = (side.slip / (slack + side.tolerance)) ** 2
            trusts.append(1 / (1 + doubt * doubt) if side.standing else 0.0)
        left, right = trusts
        standing = self.sides[0].standing or self.sides[1].standing
        self._flown_for = 0.0 if standing else self._flown_for + dt
        if self._flown_for > _LONGEST_FLIGHT:
            return 0.8 * expected, 0.8 * state.sideways, turn
        doubted = standing and max(left, right) < 0.7
        self._doubted_for = max(self._doubted_for + (dt if doubted else -2 * dt), 0.0)
        error = left * (speeds[0] - expected) + right * (speeds[1] - expected)
        both = left * right
        return (
            expected + error / max(left + right, 1.0),
            state.sideways + both * (sideways - state.sideways),
            turn + both * (speeds[1] - speeds[0]) / self._track,
        )

    def rising(self) -> float:
        """Return the body's upward acceleration in m/s², within what an impact leaves usable."""
        return min(self.state.acceleration[2], 5 * GRAVITY)

    def base(self) -> BaseState:
        """Return the root link's motion in the odometry frame, whose floor is under the wheels."""
        left, right = self.sides
        height = ((left.above + right.above) / 2 + self._radius) * math.cos(self.state.roll)
        climb = sum(
            side.state.length_rate * math.cos(side.angle) - side.ahead * side.rate
            for side in self.sides
        )
        return self.state.base(self._root, height, climb / 2)
