"""Numbers as both engines' XML formats take them."""

from collections.abc import Iterable

GREY = (0.7, 0.7, 0.75, 1.0)
ANY_FRICTION = 100.0
"""Of a link that names none. The lower of two frictions holds, so the ground's decides."""


def text(values: Iterable[float]) -> str:
    """Return numbers in full precision, with spaces between."""
    return " ".join(repr(float(value)) for value in values)
