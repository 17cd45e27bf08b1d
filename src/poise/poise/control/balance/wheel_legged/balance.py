"""The scheduled LQR: from the estimate and the reference to the wheels' and the hips' torques."""

import math

from poise.control.balance.car_reference import clip
from poise.control.balance.wheel_legged.motors import slip_loss
from poise.control.balance.wheel_legged.travel import Travel
from poise.control.balance.wheel_legged.tuning import Tuning
from poise.estimation.wheel_legged import WheelLeggedEstimator

_SWING_MARGIN = 0.05  # rad
_SLIPPING = 0.25  # m/s


class Balance:
    """Call ``look_up`` for each reading. Torques are about +y in N m, left then right.

    Attributes:
        figures: The schedule's, at the legs' present lengths.
        angles: Of the left leg, the right leg and the body from their trims, in rad.
        rates: Of those, in rad/s.
        lean: Of the centre of mass from above the axle, in rad.
        speed: Of the robot as a whole, which swinging the legs does not change, in m/s.
        losses: The part of each wheel's torque that slip keeps from the ground.
    """

    def __init__(self, estimator: WheelLeggedEstimator, tuning: Tuning) -> None:
        self._estimator, self._state, self._sides = estimator, estimator.state, estimator.sides
        self.losses = [0.0, 0.0]
        self._queue: list[float] = []  # The torques on their way, less the trim, oldest first.
        self.look_up(tuning)

    def look_up(self, tuning: Tuning) -> None:
        """Read the schedule, and compare the estimate with the trim."""
        state, (left, right) = self._state, self._sides
        at, self._gain = tuning.schedule.at(left.state.length, right.state.length)
        self.figures = at
        a, b, c = left.angle - at.left_leg, right.angle - at.right_leg, state.pitch - at.pitch
        self.angles = a, b, c
        self.lean = at.left_share * a + at.right_share * b + at.pitch_share * c
        a = left.rate - at.left_slope * left.state.length_rate
        b = right.rate - at.right_slope * right.state.length_rate
        c = state.pitch_rate - at.pitch_slope * self._estimator.stretching
        self.rates = a, b, c
        self.speed = self._estimator.speed + at.left_arm * a + at.right_arm * b + at.pitch_arm * c

    def forget(self) -> None:
        """Note that no torque is on its way."""
        self._queue, self.losses = [], [0.0, 0.0]

    def torques(self, tuning: Tuning, travel: Travel, pitch_goal: float) -> list[float]:
        """Return the wheels' torques and then the hips', less the trim, for a pitch in rad."""
        estimator, state, at = self._estimator, self._state, self.figures
        ahead, turned, push = travel.errors(estimator.distance, self.speed, state.yaw, at)
        (left, right, pitch), rates = self.angles, self.rates
        if not tuning.schedule.locked:
            # Where the legs run out of swing, the body goes with them.
            legs = (self._sides[0].angle + self._sides[1].angle) / 2
            pitch -= legs - self._within_swing(legs - pitch_goal)
        size = 4 * tuning.schedule.delay_steps
        if len(self._queue) != size:
            self._queue = ([0.0] * size + self._queue)[len(self._queue) :]
        errors = (
            ahead, estimator.speed - travel.speed, turned, state.turn - travel.turn,
            left, rates[0], right, rates[1], pitch, rates[2],
            push, travel.turn_acceleration, *self._queue,
        )  # fmt: skip
        a, b, c, d = self._gain.dot(errors).tolist()
        torques = self._saturate(tuning, -a, -b, -c, -d)
        if size:
            self._queue = self._queue[4:] + torques
        return torques

    def _saturate(
        self, tuning: Tuning, left: float, right: float, left_hip: float, right_hip: float
    ) -> list[float]:
        """Limit the wheels. Their sum, which balances, has first call; turning gets the rest."""
        (on_left, on_right), (most_left, most_right) = self._sides, tuning.travel.torque_limits
        most_left, most_right = most_left * on_left.standing, most_right * on_right.standing
        total = clip(left + right, most_left + most_right)
        given_right = clip(total - clip((total + left - right) / 2, most_left), most_right)
        given_left = total - given_right
        # The hips were to hold the legs against a turning force that the ground will not give.
        losses = self.losses = [slip_loss(tuning, on_left), slip_loss(tuning, on_right)]
        lost = (right - given_right + losses[1] - left + given_left - losses[0]) / 2
        left_hip += lost * (1 + on_left.above / on_left.wheel.radius)
        right_hip -= lost * (1 + on_right.above / on_right.wheel.radius)
        return [given_left, given_right, left_hip, right_hip]

    def learn(self, tuning: Tuning, travel: Travel, dt: float) -> None:
        """Let the reference learn its bias and the traction from this step."""
        state, (left, right) = self._state, self._sides
        slip = max(abs(left.slip) - left.tolerance, abs(right.slip) - right.tolerance)
        # Banking slows the centre of mass on its circle with no force at all.
        speed = self.speed + state.turn * tuning.legs.com_height * math.sin(state.roll)
        travel.learn(speed, tuning.travel.frequency, dt, slipping=slip > _SLIPPING)

    def swing(self, tuning: Tuning, index: int) -> float:
        """Return the hip torque that keeps a leg in the air ready to land."""
        side, legs = self._sides[index], tuning.legs
        if tuning.schedule.locked:
            return 0.0
        bent = self._within_swing(side.state.angle - self.angles[index]) - side.state.angle
        return legs.swing_stiffness * bent - legs.swing_damping * self.rates[index]

    def lock(self, tuning: Tuning, index: int) -> float:
        """Return the hip torque that holds a leg to the body, if the legs are locked."""
        bent, bending = self.angles[index] - self.angles[2], self.rates[index] - self.rates[2]
        return -tuning.legs.lock_stiffness * bent - tuning.legs.lock_damping * bending

    def _within_swing(self, angle: float) -> float:
        at = self.figures
        return min(max(angle, at.least_swing + _SWING_MARGIN), at.most_swing - _SWING_MARGIN)
