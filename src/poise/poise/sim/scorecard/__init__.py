"""How much a robot's controller survives, and weights with which it survives more."""

from poise.sim.scorecard.card import Scorecard, score

__all__ = ["Scorecard", "score"]
