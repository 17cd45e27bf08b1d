"""A wheeled robot's control loop as C99, and its linear model as JSON and for MATLAB."""

from poise.export.folder import export

__all__ = ["export"]
