"""The bisection, on ladders whose answer is known."""

import math

from hypothesis import given, settings
from hypothesis import strategies as st

from poise.sim.scorecard.card import highest_rung
from poise.sim.scorecard.search import bisect


def searched(survives, count, guess):
    search, verdict = bisect(lambda rung: rung, count, guess), None
    try:
        while True:
            verdict = None if survives(search.send(verdict)) else "fell"
    except StopIteration as end:
        return end.value


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 300), st.integers(-1, 300), st.none() | st.integers(-1, 300))
def test_it_finds_the_edge_in_few_trials(count, edge, guess):
    edge = min(edge, count - 1)
    verdicts = searched(lambda rung: rung <= edge, count, guess)
    assert highest_rung(verdicts) == edge
    assert set(verdicts) <= set(range(count))
    if guess is None:
        assert len(verdicts) <= math.ceil(math.log2(count + 1))
    else:
        assert len(verdicts) <= 2 + 2 * math.ceil(math.log2(abs(guess - edge) + 1))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.booleans(), min_size=1, max_size=40), st.none() | st.integers(0, 39))
def test_with_lucky_survivals_the_result_was_survived_and_the_next_was_not(ladder, guess):
    verdicts = searched(ladder.__getitem__, len(ladder), guess)
    rung = highest_rung(verdicts)
    assert rung == -1 or ladder[rung]
    assert rung == len(ladder) - 1 or verdicts[rung + 1] == "fell"
    assert all(failure is None for tried, failure in verdicts.items() if tried < rung)
