"""The robot file's ``legs:`` section."""

from typing import Literal

from pydantic import Field

from poise.description.files import Settings


class LegSettings(Settings):
    """Choices about a wheel-legged robot's legs that poise otherwise makes from the model.

    Attributes:
        height: The stance's leg length, hip axis to wheel axis, in m.
        min_height: The shortest leg length to use, in m.
        max_height: The longest leg length to use, in m.
        knee: Which way the knees point, where the joint limits allow both.
    """

    height: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    min_height: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    max_height: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    knee: Literal["forward", "backward"] | None = None
