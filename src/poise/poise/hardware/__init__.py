"""Between a control loop and a real robot's drivers."""

from poise.hardware.calibration import Calibration

__all__ = ["Calibration"]
