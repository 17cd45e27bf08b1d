"""The legs of a wheel-legged robot: what they are, and how they move."""

from poise.description.legs.leg import Leg, LegState
from poise.description.legs.pair import Legs
from poise.description.legs.posture import Posture
from poise.description.legs.recognise import recognise_legs

__all__ = ["Leg", "LegState", "Legs", "Posture", "recognise_legs"]
