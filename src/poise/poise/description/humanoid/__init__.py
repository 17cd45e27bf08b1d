"""Recognise a humanoid from its geometry."""

from poise.description.humanoid.limbs import NoLegs
from poise.description.humanoid.parts import Foot, Hand, Humanoid
from poise.description.humanoid.recognise import recognise_humanoid

__all__ = ["Foot", "Hand", "Humanoid", "NoLegs", "recognise_humanoid"]
