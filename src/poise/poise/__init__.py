"""A URDF goes in, a robot that keeps its balance comes out."""

from poise.description.load import load
from poise.description.robot import Robot
from poise.errors import PoiseError
from poise.signals import Command, Goal, Sensors, Status

__all__ = ["Command", "Goal", "PoiseError", "Robot", "Sensors", "Status", "load"]
