"""The reduced models that balance gains come from."""

from poise.dynamics.balance.car import Car, car_model
from poise.dynamics.balance.choice import linear_model
from poise.dynamics.balance.model import BalanceModel, LinearModel

__all__ = ["BalanceModel", "Car", "LinearModel", "car_model", "linear_model"]
