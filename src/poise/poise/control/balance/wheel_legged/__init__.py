"""Balance on two legs with wheels: scheduled LQR, and virtual model control of the legs."""

from poise.control.balance.wheel_legged.controller import WheelLeggedController

__all__ = ["WheelLeggedController"]
