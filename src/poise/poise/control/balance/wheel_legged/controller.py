"""The wheel-legged robot's controller."""

import math
from collections.abc import Mapping

import numpy as np

from poise.control.balance.car_reference import clip
from poise.control.balance.wheel_legged.height import Height, Phase
from poise.control.balance.wheel_legged.motors import drive_leg, drive_wheel
from poise.control.balance.wheel_legged.suspension import Suspension
from poise.control.balance.wheel_legged.travel import Travel
from poise.control.balance.wheel_legged.tuning import tune
from poise.description.robot import Robot
from poise.estimation.wheel_legged import WheelLeggedEstimator
from poise.signals import BaseState, Command, Goal, Sensors

UPRIGHT = 0.3  # rad of lean or of pitch, beyond which a robot that is armed must first get up.
MOST_RISE = 1.4  # rad of pitch or lean from which it tries.
START_ROLL, FALL_ROLL = 0.45, 0.9  # rad
FALL_TILT = 1.2  # rad
_LOST_LEAN, _LOST_TIME = 0.55, 0.7  # A lean in rad that lasts this long, in s, is a fall.
_LONGEST_RISE = 3.0  # s
_RISE_RATE = 2.0  # rad/s at which the body is brought level.
_SWING_MARGIN = 0.05  # rad
_FADE_TIME = 0.2  # s in which the torque passes from old gains to new ones.


class WheelLeggedController:
    """A scheduled LQR turns the wheels and swings the legs; springs set the legs' lengths.

    Attributes:
        tuning: The numbers that it runs on.
        rising: Whether it is getting up from the ground.
    """

    def __init__(self, robot: Robot, rate: float) -> None:
        self.message = ""
        self.tuning = self._next_tuning = tune(robot, rate)
        self._rate = rate
        self._estimator = WheelLeggedEstimator(robot)
        self._state, self._sides = self._estimator.state, self._estimator.sides
        names = robot.joint_names
        self._passive = {n: p for n, p in robot.stance.joint_positions.items() if n not in names}
        self._sensors = Sensors(0.0, (), (), (), ())
        self._balancing = False
        self._look_up()
        self.start()

    def retune(self, robot: Robot) -> None:
        """Design for new settings or a new load. The next step takes it up with no jump."""
        self._next_tuning = tune(robot, self._rate)

    def observe(self, sensors: Sensors, dt: float) -> None:
        """Update the estimate."""
        estimator, legs = self._estimator, self.tuning.legs
        self._sensors = sensors
        estimator.update(sensors, dt, balancing=self._balancing)
        for side, force in zip(self._sides, self._forces, strict=True):
            if self._balancing and not self.rising:
                side.weigh(force, legs.unsprung_mass, estimator.rising(), legs.weight, dt)
            else:
                side.stand(force if self._balancing else 0.0)
        self._balancing = False
        self._look_up()

    def _look_up(self) -> None:
        """Read the schedule, and find the lean and the speed of the robot as a whole."""
        state, (left, right) = self._state, self._sides
        at, self._gain = self.tuning.schedule.at(left.state.length, right.state.length)
        self._figures = at
        stretching = (left.state.length_rate + right.state.length_rate) / 2
        self._angles = left.angle - at.left_leg, right.angle - at.right_leg, state.pitch - at.pitch
        self._rates = (
            left.rate - at.left_slope * left.state.length_rate,
            right.rate - at.right_slope * right.state.length_rate,
            state.pitch_rate - at.pitch_slope * stretching,
        )
        a, b, c = self._angles
        self._lean = at.left_share * a + at.right_share * b + at.pitch_share * c
        a, b, c = self._rates
        self._speed = self._estimator.speed + at.left_arm * a + at.right_arm * b + at.pitch_arm * c

    def _tilt(self) -> float:
        return max(abs(self._lean), abs(self._angles[2]))

    def can_start(self) -> bool:
        """Say whether the robot is near upright, or lies so that it can get up."""
        self.message = ""
        if abs(self._state.roll) > START_ROLL or self._tilt() > MOST_RISE:
            return False
        if not all(side.state.closed for side in self._sides):
            self.message = "The leg encoders show a pose that the linkage can't take."
        elif self._tilt() > UPRIGHT and not self.tuning.legs.can_rise:
            self.message = "The legs are too weak to get up. Stand the robot up by hand."
        return not self.message

    def start(self) -> None:
        """Hold the present place and heading."""
        self.tuning, (left, right) = self._next_tuning, self._sides
        self._look_up()
        self._travel, self._suspension = Travel(), Suspension()
        self._travel.follow(self._estimator.distance, self._speed, self._state.yaw)
        self._height = Height((left.state.length + right.state.length) / 2)
        self.rising = self._tilt() > UPRIGHT
        self._pitch_goal = self._angles[2] if self.rising else 0.0
        self._queue = [0.0] * (4 * self.tuning.schedule.delay_steps)
        self._fading = [0.0] * 4
        self._forces = [self.tuning.legs.weight] * 2
        self._efforts: list[float] = []  # The last that were sent.
        self._handover: dict[int, float] = {}
        self._lost_for = 0.0
        for side in self._sides:
            side.stand(self.tuning.legs.weight)

    def command(self, goal: Goal, dt: float) -> Command:
        """Return the command for every motor."""
        self._balancing, before = True, self.tuning
        left, right = self._sides
        self._advance(goal, dt)
        height, travel = self._height, self._travel
        flying = height.phase is Phase.TUCK or not (left.standing or right.standing)
        if flying:
            travel.follow(self._estimator.distance, self._state.speed, self._state.yaw)
            torques = [0.0] * 4
            self._take_up_tuning(None)
        else:
            torques = self._balance(dt)
        if self._queue:
            self._queue = self._queue[4:] + torques
        tuning, at, estimator = self.tuning, self._figures, self._estimator
        legs = tuning.legs
        sideways = 0.0 if flying else self._speed * travel.turn
        forces = self._suspension.forces(legs, tuning.travel.track, estimator, height, sideways, dt)

        rows = tuning.resting.tolist()
        for i, (side, trim) in enumerate(((left, at.left_hip), (right, at.right_hip))):
            on_ground = side.standing and not flying
            force, wheel = forces[i], torques[i]
            if on_ground:
                hip = torques[2 + i] + trim * max(force, 0.0) / legs.weight
                force += wheel / side.wheel.radius * math.sin(side.angle)
            else:
                hip = self._swing(i)
            if legs.lock_stiffness:
                bent, bending = self._angles[i] - self._angles[2], self._rates[i] - self._rates[2]
                hip = (hip if on_ground else 0.0) - legs.lock_stiffness * bent
                hip -= legs.lock_damping * bending
            drive_wheel(rows, tuning, side, wheel, gripping=on_ground)
            loads = force, hip, wheel, self._state.pitch
            self._forces[i] = drive_leg(
                rows, tuning, side, self._sensors, loads, on_ground=on_ground
            )
        self._hand_over(rows[2], dt, retuned=tuning is not before)
        return Command(*np.array(rows))

    def _hand_over(self, efforts: list[float], dt: float, *, retuned: bool) -> None:
        """Fade in what a new tuning's trims and springs change in the legs' motors."""
        if retuned and self._efforts:
            motors = (index for side in self._sides for index in side.motors)
            self._handover = {index: self._efforts[index] - efforts[index] for index in motors}
        for index, rest in self._handover.items():
            efforts[index] += rest
            self._handover[index] = rest * math.exp(-dt / _FADE_TIME) * (abs(rest) > 1e-9)
        self._efforts = efforts

    def _advance(self, goal: Goal, dt: float) -> None:
        """Move the references on, and notice the end of getting up or a loss of balance."""
        tuning, travel, height, (left, right) = self.tuning, self._travel, self._height, self._sides
        if self.rising:
            goal = Goal(height=tuning.legs.min_height, jump=0.0)
            self._lost_for += dt * _LOST_TIME / _LONGEST_RISE
            self._pitch_goal -= clip(self._pitch_goal, _RISE_RATE * dt)
            if self._tilt() < UPRIGHT / 2:
                self.rising, self._lost_for, self._pitch_goal = False, 0.0, 0.0
            travel.follow(self._estimator.distance, 0.0, self._state.yaw)
        else:
            lost = abs(self._lean) > _LOST_LEAN and (left.standing or right.standing)
            self._lost_for = self._lost_for + dt if lost else 0.0
        travel.advance(goal, tuning.travel, dt)
        length = (left.state.length + right.state.length) / 2
        rate = (left.state.length_rate + right.state.length_rate) / 2
        steady = left.standing and right.standing and abs(self._speed - travel.speed) < 0.3
        height.advance(goal, tuning, length, rate, dt, steady=steady)
        self.message = "Getting up." if self.rising else height.message or travel.message

    def _balance(self, dt: float) -> list[float]:
        """Return the wheels' torques and the hips', less the trim, within the wheels' limits."""
        torques = self._regulate()
        self._take_up_tuning(torques)
        if self._fading[0]:
            fade = math.exp(-dt / _FADE_TIME) * (max(map(abs, self._fading)) > 1e-9)
            self._fading = [fade * value for value in self._fading]
        if not self.rising and self._height.phase < Phase.THRUST:
            self._travel.learn(self._speed, self.tuning.travel.frequency, dt)
        return self._saturate(*torques)

    def _regulate(self) -> list[float]:
        estimator, state, travel, at = self._estimator, self._state, self._travel, self._figures
        ahead, turned, push = travel.errors(estimator.distance, self._speed, state.yaw, at)
        (left, right, pitch), rates = self._angles, self._rates
        # Where the legs run out of swing, the body goes with them.
        swung = (self._sides[0].angle + self._sides[1].angle) / 2 - self._pitch_goal
        within = min(max(swung, at.least_swing + _SWING_MARGIN), at.most_swing - _SWING_MARGIN)
        if self.tuning.schedule.model != "balance_car":
            pitch -= self._pitch_goal + swung - within
        errors = [
            *(ahead, estimator.speed - travel.speed, turned, state.turn - travel.turn),
            *(left, rates[0], right, rates[1], pitch, rates[2]),
            *(push, travel.turn_acceleration, *self._queue),
        ]
        feedback = self._gain.dot(errors).tolist()
        return [fading - value for fading, value in zip(self._fading, feedback, strict=True)]

    def _take_up_tuning(self, torques: list[float] | None) -> None:
        """Change to a new tuning, if there is one, and fade from the torques of the old."""
        new, old = self._next_tuning, self.tuning
        if new is old:
            return
        hips = self._figures.left_hip, self._figures.right_hip
        self.tuning, self._fading = new, [0.0] * 4
        self._suspension.extra += old.legs.weight - new.legs.weight
        size = 4 * new.schedule.delay_steps
        self._queue = ([0.0] * size + self._queue)[len(self._queue) :]
        self._look_up()
        if torques is not None:
            self._fading = [was - now for was, now in zip(torques, self._regulate(), strict=True)]

    def _saturate(
        self, left: float, right: float, left_hip: float, right_hip: float
    ) -> list[float]:
        """Limit the wheels. Their sum, which balances, has first call; turning gets the rest."""
        (on_left, on_right), (most_left, most_right) = self._sides, self.tuning.travel.torque_limits
        most_left, most_right = most_left * on_left.standing, most_right * on_right.standing
        total = clip(left + right, most_left + most_right)
        given_left = clip((total + left - right) / 2, most_left)
        given_right = clip(total - given_left, most_right)
        given_left = total - given_right
        # The hips were to hold the legs against a turning force that the wheels will not give.
        lost = (right - left - given_right + given_left) / 2
        left_hip += lost * (1 + on_left.above / on_left.wheel.radius)
        right_hip -= lost * (1 + on_right.above / on_right.wheel.radius)
        return [given_left, given_right, left_hip, right_hip]

    def _swing(self, index: int) -> float:
        """Return the hip torque that keeps a leg in the air ready to land."""
        side, at, legs = self._sides[index], self._figures, self.tuning.legs
        if not side.leg.swings:
            return 0.0
        wanted = side.state.angle - self._angles[index]
        wanted = min(max(wanted, at.least_swing + _SWING_MARGIN), at.most_swing - _SWING_MARGIN)
        spring = legs.swing_stiffness * (wanted - side.state.angle)
        return spring - legs.swing_damping * self._rates[index]

    def has_fallen(self) -> bool:
        """Say whether the robot is past saving, or can't get up."""
        most = MOST_RISE + 0.3 if self.rising else FALL_TILT
        return (
            self._tilt() > most or abs(self._state.roll) > FALL_ROLL or self._lost_for > _LOST_TIME
        )

    def base(self) -> BaseState:
        """Return the estimate of the root link."""
        return self._estimator.base()

    def signals(self) -> Mapping[str, float]:
        """Return the state, the references, and each virtual leg with its support force."""
        state, travel, (left, right) = self._state, self._travel, self._sides
        return {
            "pitch": state.pitch,
            "roll": state.roll,
            "yaw": state.yaw,
            "speed": self._estimator.speed,
            "turn": state.turn,
            "speed_goal": travel.speed,
            "turn_goal": travel.turn,
            "pitch_rate": state.pitch_rate,
            "roll_goal": self._suspension.bank,
            "distance": self._estimator.distance,
            "lean": self._lean,
            "height": (left.state.length + right.state.length) / 2,
            "height_goal": self._height.length,
            "left_leg_length": left.state.length,
            "right_leg_length": right.state.length,
            "left_leg_angle": left.angle,
            "right_leg_angle": right.angle,
            "left_force": left.support,
            "right_force": right.support,
            "left_contact": float(left.standing),
            "right_contact": float(right.standing),
            "left_slip": left.slip,
            "right_slip": right.slip,
            "jump_phase": float(self._height.phase),
        }

    def passive_positions(self) -> Mapping[str, float]:
        """Return the joints without encoders, solved from the loops."""
        positions = dict(self._passive)
        for side in self._sides if positions else ():
            solved = side.leg.joint_positions(side.state)
            positions.update((name, solved[name]) for name in solved if name in positions)
        return positions
