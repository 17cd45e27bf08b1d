"""The array types used throughout."""

from typing import TypeAlias

import numpy as np
import pinocchio as pin
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Vector3: TypeAlias = tuple[float, float, float]
Quaternion: TypeAlias = tuple[float, float, float, float]
"""A rotation as (x, y, z, w)."""

GRAVITY = 9.81
"""In m/s²."""


def quaternion_of(rotation: Array) -> Array:
    """Return a 3x3 rotation as xyzw. ``pin.Quaternion(rotation)`` would leak 80 bytes a call."""
    return pin.SE3ToXYZQUAT(pin.SE3(rotation, np.zeros(3)))[3:]
