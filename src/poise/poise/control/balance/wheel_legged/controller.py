"""The wheel-legged robot's controller."""

import math
from collections.abc import Mapping

import numpy as np

from poise.control.balance.car_reference import clip
from poise.control.balance.wheel_legged.balance import Balance
from poise.control.balance.wheel_legged.height import Height, Phase
from poise.control.balance.wheel_legged.motors import Rows, drive_leg, drive_wheel
from poise.control.balance.wheel_legged.suspension import Suspension
from poise.control.balance.wheel_legged.travel import Travel
from poise.control.balance.wheel_legged.tuning import tune
from poise.control.controller import Rolling
from poise.description.robot import Robot
from poise.estimation.wheel_legged import WheelLeggedEstimator
from poise.signals import BaseState, Command, Goal, Sensors

UPRIGHT = 0.3  # rad of lean or of pitch, beyond which a robot that is armed must first get up.
START_ROLL, FALL_ROLL = 0.45, 0.9  # rad
FALL_TILT = 1.2  # rad of lean or of pitch. No getting up is tried from further over.
_RISING_TILT = 1.6  # rad. The same while getting up.
_AT_REST = 0.5  # rad/s. A robot that turns faster than this is falling, or in someone's hands.
_LOST_LEAN, _LOST_TIME = 0.55, 0.7  # A lean in rad that lasts this long, in s, is a fall.
_LONGEST_RISE = 2.5  # s
_RISE_RATE = 2.0  # rad/s at which the body is brought level.
_STEADY = 0.3  # m/s from the reference, within which it may jump.
_FADE_TIME = 0.2  # s in which the efforts pass from an old tuning to a new one.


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
        self._balance = Balance(self._estimator, self.tuning)
        names = robot.joint_names
        self._passive = {n: p for n, p in robot.stance.joint_positions.items() if n not in names}
        self._sensors = Sensors(0.0, (), (), (), ())
        self._balancing = False
        self.start()

    def retune(self, robot: Robot) -> None:
        """Design for new settings or a new load. The next step takes it up with no jump."""
        self._next_tuning = tune(robot, self._rate)

    def observe(self, sensors: Sensors, dt: float) -> None:
        """Update the estimate."""
        estimator, legs, balancing = self._estimator, self.tuning.legs, self._balancing
        self._sensors, self._balancing = sensors, False
        estimator.update(sensors, dt, balancing=balancing)
        hip, masses = (
            (self._state.speed, estimator.rising()),
            (legs.hanging_mass, legs.unsprung_mass),
        )
        for side, force in zip(self._sides, self._forces, strict=True):
            if balancing and not self.rising:
                side.weigh(force, masses, hip, legs.weight, dt)
            else:
                side.stand(force * balancing, hip[0])
        self._balance.look_up(self.tuning)

    def _tilt(self) -> float:
        return max(abs(self._balance.lean), abs(self._balance.angles[2]))

    def can_start(self) -> bool:
        """Say whether the robot is near upright, or rests so that it can get up."""
        tilt = self._tilt()
        if abs(self._state.roll) > START_ROLL or tilt > FALL_TILT:
            self.message = "The robot lies too far over to get up. Stand it upright."
        elif not all(side.state.closed for side in self._sides):
            self.message = "The leg encoders show a pose that the linkage can't take."
        elif tilt > UPRIGHT and not self.tuning.legs.can_rise:
            self.message = "The legs are too weak to get up. Stand the robot upright."
        elif tilt > UPRIGHT and math.hypot(*self._state.rates) > _AT_REST:
            self.message = "Waiting for the robot to be upright, or to come to rest."
        else:
            return True
        return False

    def start(self) -> None:
        """Hold the present place and heading."""
        self.tuning, estimator, balance = self._next_tuning, self._estimator, self._balance
        balance.look_up(self.tuning)
        balance.forget()
        self._travel, self._suspension, self._height = (
            Travel(),
            Suspension(),
            Height(estimator.length),
        )
        self._travel.follow(estimator.distance, balance.speed, self._state.yaw)
        self.rising = self._tilt() > UPRIGHT
        self._pitch_goal = balance.angles[2] if self.rising else 0.0
        self._lost_for = 0.0
        self._forces = [self.tuning.legs.weight] * 2
        self._efforts: list[float] = []  # The last that were sent.
        self._fading: list[float] = []  # What an old tuning still adds to them.
        for side in self._sides:
            side.stand(self.tuning.legs.weight, self._state.speed)

    def command(self, goal: Goal, dt: float) -> Command:
        """Return the command for every motor."""
        self._balancing, old, balance = True, self.tuning, self._balance
        tuning = self.tuning = self._next_tuning
        if tuning is not old:
            self._suspension.extra += old.legs.weight - tuning.legs.weight
            balance.look_up(tuning)
        self._advance(goal, dt)
        height, travel, (left, right) = self._height, self._travel, self._sides
        flying = height.phase is Phase.TUCK or not (left.standing or right.standing)
        if flying:
            travel.follow(self._estimator.distance, self._state.speed, self._state.yaw)
            balance.forget()
            torques = [0.0] * 4
        else:
            torques = balance.torques(tuning, travel, self._pitch_goal)
            if not self.rising and height.phase is not Phase.THRUST:
                balance.learn(tuning, travel, dt)
        turning = travel.turn, travel.speed, balance.speed
        forces = self._suspension.forces(tuning, self._estimator, height, turning, dt)
        rows = self._drive(torques, forces, flying=flying)
        self._hand_over(rows[2], dt, retuned=tuning is not old)
        table = np.array(rows)
        return Command(table[0], table[1], table[2], table[3], table[4])

    def _advance(self, goal: Goal, dt: float) -> None:
        """Move the references on, and notice the end of getting up or a loss of balance."""
        tuning, travel, height, (left, right) = self.tuning, self._travel, self._height, self._sides
        estimator, balance = self._estimator, self._balance
        if self.rising:
            goal = Goal(height=tuning.legs.min_height, jump=goal.jump)
            self._lost_for += dt * _LOST_TIME / _LONGEST_RISE
            self._pitch_goal -= clip(self._pitch_goal, _RISE_RATE * dt)
            if self._tilt() < UPRIGHT / 2:
                self.rising, self._lost_for, self._pitch_goal = False, 0.0, 0.0
            travel.follow(estimator.distance, 0.0, self._state.yaw)
        else:
            lost = abs(balance.lean) > _LOST_LEAN and (left.standing or right.standing)
            self._lost_for = self._lost_for + dt if lost else 0.0
        travel.advance(goal, tuning.travel, dt)
        steady = left.standing and right.standing and abs(balance.speed - travel.speed) < _STEADY
        steady = steady and not self.rising
        height.advance(goal, tuning, estimator.length, estimator.stretching, dt, steady=steady)
        self.message = "Getting up." if self.rising else height.message or travel.message

    def _drive(self, torques: list[float], forces: list[float], *, flying: bool) -> Rows:
        """Turn the LQR's torques and the springs' forces into each motor's command."""
        tuning, balance, at = self.tuning, self._balance, self._balance.figures
        rows: Rows = tuning.resting.tolist()
        for i, side in enumerate(self._sides):
            on_ground = side.standing and not flying
            drive_wheel(rows, tuning, side, torques[i], gripping=on_ground)
            force, wheel = forces[i], torques[i] - balance.losses[i]
            if on_ground:
                trim = at.right_hip if i else at.left_hip
                hip = torques[2 + i] + trim * max(force, 0.0) / tuning.legs.weight
                force += wheel / side.wheel.radius * math.sin(side.angle)
            else:
                hip = balance.swing(tuning, i)
            if tuning.legs.lock_stiffness:
                hip += balance.lock(tuning, i)
            loads, spring = (force, hip, wheel, self._state.pitch), self._suspension.springs[i]
            self._forces[i] = drive_leg(rows, tuning, side, self._sensors, loads, spring)
        return rows

    def _hand_over(self, efforts: list[float], dt: float, *, retuned: bool) -> None:
        """Fade in whatever a new tuning changes."""
        if retuned and self._efforts:
            self._fading = [was - now for was, now in zip(self._efforts, efforts, strict=True)]
        if self._fading:
            efforts[:] = [now + rest for now, rest in zip(efforts, self._fading, strict=True)]
            fade = math.exp(-dt / _FADE_TIME)
            lasts = max(map(abs, self._fading)) > 1e-9
            self._fading = [fade * rest for rest in self._fading if lasts]
        self._efforts = efforts

    def has_fallen(self) -> bool:
        """Say whether the robot is past saving, or can't get up."""
        over = self._tilt() > (_RISING_TILT if self.rising else FALL_TILT)
        fallen = over or abs(self._state.roll) > FALL_ROLL or self._lost_for > _LOST_TIME
        if fallen and self.rising:
            self.message = (
                "The robot is too weak to get up from there. Stand it up and arm it again."
            )
        return fallen

    def rolling(self) -> Rolling:
        """Return how the wheels should be turning."""
        return Rolling((self._sides[0].spin, self._sides[1].spin), self._state.corrected)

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
            "lean": self._balance.lean,
            "height": self._estimator.length,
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
