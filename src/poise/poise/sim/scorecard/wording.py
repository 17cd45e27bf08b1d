"""A scorecard's figures in the units that people read."""

import math

from poise.sim.scorecard.card import Limit, Scorecard
from poise.sim.scorecard.limits import UNITS

_FOR_PEOPLE = {"rad": (180 / math.pi, "deg"), "s": (1000.0, "ms")}


def for_people(name: str) -> tuple[float, str]:
    """Return the factor and the unit with which a limit is shown."""
    return _FOR_PEOPLE.get(UNITS[name], (1.0, UNITS[name]))


def quantity(name: str, value: float) -> str:
    """Return a value of a limit to three digits, with its unit."""
    scale, unit = for_people(name)
    return f"{float(f'{scale * value:.3g}'):g} {unit}".rstrip()


def value_text(name: str, limit: Limit) -> str:
    """Return what was survived, and say so if the search ran out of harder values."""
    if limit.value is None:
        return "none"
    beyond = " or less" if name == "friction" else " or more"
    return quantity(name, limit.value) + (beyond if limit.failed_at is None else "")


def bound_text(name: str, limit: Limit) -> str:
    """Return the physical bound, or nothing if there is none."""
    return "" if limit.bound is None else quantity(name, limit.bound)


def survival_text(card: Scorecard) -> str:
    """Return the count of survivors, and the range that the true rate is likely to lie in."""
    low, high = (100 * end for end in card.survival_interval)
    return f"{card.survived} of {len(card.samples)} ({low:.0f} to {high:.0f} %, at 95 % confidence)"
