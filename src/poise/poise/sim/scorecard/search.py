"""Searches that run side by side, and whose results don't depend on who runs their trials."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import TypeAlias, TypeVar

from poise.sim.scorecard.trials import Trial, run_trial

_Result = TypeVar("_Result")

Search: TypeAlias = Generator[Trial, str | None, _Result]
"""Yields a trial, is sent what went wrong in it, and in the end returns what it found."""


def bisect(
    trial: Callable[[int], Trial], count: int, guess: int | None = None
) -> Search[dict[int, str | None]]:
    """Find neighbours among ``count`` rungs, of which the lower is survived and the higher not.

    With a guess of the lower, it strides out from there. Returns the verdict on each rung tried.
    """
    verdicts: dict[int, str | None] = {}
    survived, failed, stride = -1, count, 1
    while failed - survived > 1:
        rung = (
            (survived + failed) // 2 if guess is None else min(max(guess, survived + 1), failed - 1)
        )
        verdicts[rung] = yield trial(rung)
        survived, failed = (rung, failed) if verdicts[rung] is None else (survived, rung)
        if guess is not None and (survived < 0 or failed == count):
            guess, stride = rung + (stride if verdicts[rung] is None else -stride), 2 * stride
        else:
            guess = None
    return verdicts


def once(trial: Trial) -> Search[dict[int, str | None]]:
    """Run one trial, as a ladder of one rung."""
    return bisect(lambda _: trial, 1)


def run_searches(
    searches: Sequence[Search[_Result]], pool: Executor | None, on_trial: Callable[[], None]
) -> list[_Result]:
    """Return each search's result. Without a pool, the trials run in this process."""
    results: dict[int, _Result] = {}
    running: dict[Future[str | None], int] = {}

    def advance(index: int, verdict: str | None) -> None:
        try:
            trial = searches[index].send(verdict)
            while pool is None:
                verdict = run_trial(trial)
                on_trial()
                trial = searches[index].send(verdict)
        except StopIteration as end:
            results[index] = end.value
        else:
            running[pool.submit(run_trial, trial)] = index

    for index in range(len(searches)):
        advance(index, None)
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            advance(running.pop(future), future.result())
            on_trial()
    return [results[index] for index in range(len(searches))]
