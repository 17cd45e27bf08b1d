"""The linear design that poise balances a wheeled robot with."""

from poise.control.balance.car_design import tune_car
from poise.control.balance.design import Design
from poise.description.robot import Robot


def stance_design(robot: Robot, rate: float) -> Design:
    """Return the design at the stance's height, for a control rate in Hz."""
    if robot.legs is None:
        return tune_car(robot, rate).design
    from poise.control.balance.schedule import design_at

    return design_at(robot, rate, robot.settings.control.model, robot.legs.height)
