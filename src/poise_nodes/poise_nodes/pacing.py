"""Doing something at a lower rate than the sensors', by their stamps."""

from poise_nodes.convert import SECOND


class Every:
    """Says when a period has passed. A clock that jumps back starts the count again."""

    def __init__(self, rate: float) -> None:
        self._period = round(SECOND / rate)
        self._last: int | None = None

    def is_due(self, time: int) -> bool:
        """Say whether a time in ns lies in another period than the last one asked about."""
        last, self._last = self._last, time // self._period
        return last != self._last
