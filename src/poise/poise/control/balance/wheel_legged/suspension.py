"""The force along each leg: springs that hold the height, and keep the body level or banked."""

import math

from poise.arrays import GRAVITY
from poise.control.balance.car_reference import clip
from poise.control.balance.wheel_legged.height import Height, Phase
from poise.control.balance.wheel_legged.tuning import LegTuning
from poise.estimation.wheel_legged import WheelLeggedEstimator

_LEARNING = 3.0  # 1/s, at which a lasting error of height or roll is taken up.
_BANK_TIME = 0.1  # s


class Suspension:
    """A spring and a damper along each leg, with the weight fed forward.

    Attributes:
        bank: The roll that is asked for, in rad.
        extra: What each leg carries beyond the model's weight, in N.
    """

    def __init__(self) -> None:
        self.bank = self.extra = self._twist = 0.0

    def forces(
        self,
        legs: LegTuning,
        track: float,
        estimator: WheelLeggedEstimator,
        height: Height,
        sideways: float,
        dt: float,
    ) -> list[float]:
        """Return each leg's force in N, given the acceleration to the left in m/s²."""
        state, (left, right) = estimator.state, estimator.sides
        shortest, longest = legs.min_height, legs.max_height
        bank_rate = (-math.atan(sideways / GRAVITY) - self.bank) / (_BANK_TIME + dt)
        self.bank += bank_rate * dt
        # The difference of the lengths that gives that roll on the ground as it lies now.
        apart = left.state.length - right.state.length
        wanted = clip(apart + track * (self.bank - state.roll), longest - shortest)
        if not (left.standing or right.standing):
            wanted = 0.0
        mean, rate = height.length, height.rate
        if height.phase < Phase.THRUST:
            room = abs(wanted) / 2
            mean = min(max(mean, min(shortest, mean) + room), max(longest, mean) - room)
        twist = legs.roll_stiffness * (wanted - apart) / track
        if left.standing and right.standing and height.phase < Phase.THRUST:
            low = mean - (left.state.length + right.state.length) / 2
            most = 0.3 * legs.weight  # So a landing does not wind it up.
            self.extra += _LEARNING * clip(legs.stiffness * low, most) * dt
            self.extra = min(max(self.extra, -0.4 * legs.weight), legs.weight)
            total = twist + legs.stiffness * (wanted - apart) * track / 2
            self._twist += _LEARNING / 2 * clip(total, most * track) * dt
            self._twist = clip(self._twist, 0.5 * legs.weight * track)
        twist += self._twist + legs.roll_damping * (bank_rate - state.roll_rate)

        weight = legs.weight + self.extra
        load = weight + (legs.sprung_mass + self.extra / GRAVITY) * height.acceleration
        forces = []
        for side in estimator.sides:
            length, target = side.state.length, mean + side.sign * wanted / 2
            slow = rate + side.sign * bank_rate * track / 2 - side.state.length_rate
            if height.phase is Phase.TUCK:
                push = legs.air_stiffness * (target - length) + legs.air_damping * slow
                forces.append(push + legs.unsprung_mass * (height.acceleration - GRAVITY))
            elif side.standing:
                push = legs.stiffness * (target - length) + side.sign * twist / track
                push += load * math.cos(side.angle)
                if height.phase is not Phase.THRUST:
                    stop = 1.5 * weight * (legs.stop - length) / (legs.stop - longest)
                    push = min(push, max(stop, -0.3 * weight))
                forces.append(push + legs.damping * slow)
            else:
                # Reach for the ground, as far as the spring would with no weight on it.
                target = min(target + legs.weight / legs.stiffness, longest)
                spring = min(legs.air_stiffness * (target - length), 2 * weight)
                forces.append(spring + legs.air_damping * slow)
        return forces
