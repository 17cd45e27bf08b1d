"""From a fit to what may be said and written: which values change, and how sure each is."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from poise.analysis.identification.body import INERTIAS
from poise.analysis.identification.equations import Equations
from poise.analysis.identification.solving import Solution, solve
from poise.analysis.identification.unknowns import SHAPE, SHOWN_AT
from poise.arrays import Array

_DIFFERS = 2.0  # Standard deviations.


@dataclass(frozen=True)
class Estimate:
    """One parameter.

    Attributes:
        value: What the new robot file has.
        sigma: The root mean square distance of the truth from ``value``.
        before: What the old one had.
        shown: Whether the data tell it. If not, ``sigma`` is little more than an assumption.
    """

    value: float
    sigma: float
    before: float
    unit: str
    shown: bool


def settle(
    equations: Equations, solution: Solution, spreads: Array
) -> tuple[dict[str, float], dict[str, Estimate]]:
    """Return a value for every unknown, and the estimates that are worth a user's reading.

    What the data don't show goes back to the file's value, and the rest moves to make up for it.
    So where only a sum is known, as of the IMU's pitch and the CoM's lean, the sum stays right.

    Args:
        equations: What was solved.
        solution: Its solution.
        spreads: Of the prior, shape (P,).
    """
    unknowns, fitted, covariance = equations.unknowns, solution.values, solution.covariance
    names = [unknown.name for unknown in unknowns]
    starts = np.array([unknown.start for unknown in unknowns])
    sigmas = np.sqrt(np.diag(covariance))

    def moments(values: Array) -> Array:
        return equations.body.moments(dict(zip(names, values.tolist(), strict=True)))

    slopes = np.array([moments(fitted + 1e-6 * e) - moments(fitted) for e in np.eye(len(names))]).T
    slopes /= 1e-6
    moment_variances = np.diag(slopes @ covariance @ slopes.T)
    moment_spreads = np.sqrt(slopes**2 @ spreads**2)

    roles = np.array([unknown.role for unknown in unknowns])
    differs = np.abs(fitted - starts) > _DIFFERS * sigmas
    # The body's mass is written as it was, so the other links' must be too.
    held = (roles == "extra") & ~differs | np.char.endswith(names, "mass_scale")
    targets, signed = starts.copy(), np.array([unknown.never_negative for unknown in unknowns])
    shown, moments_shown = roles != "nuisance", np.ones(len(INERTIAS), bool)
    values, exact = fitted, False
    # Each value that goes back moves others, and may leave them too unsure in their turn.
    for turn in itertools.count():
        errors = np.hypot(sigmas, values - fitted)
        moment_errors = np.sqrt(moment_variances + (moments(values) - moments(fitted)) ** 2)
        shown &= np.where(held, sigmas, errors) < [u.shown_at for u in unknowns] * spreads
        moments_shown &= moment_errors < SHOWN_AT * moment_spreads
        negative = signed & shown & (values < 0) & ~held
        more = negative | (roles != "nuisance") & ~shown
        more |= np.isin(names, SHAPE) & ~moments_shown.any()
        if not turn or (more & ~held).any():
            held, targets[negative] = held | more, 0.0
            values, exact = _given(solution, spreads, held, targets), False
        elif not exact:
            values, exact = solve(equations, spreads * ~held, values).values, True
        else:
            break

    estimates = {
        unknown.name: Estimate(float(value), float(error), unknown.start, unknown.unit, bool(known))
        for unknown, value, error, known in zip(unknowns, values, errors, shown, strict=True)
        if unknown.role != "nuisance"
    }
    rows = zip(moments(values), moment_errors, equations.body.given_moments, strict=True)
    for name, (value, error, before), known in zip(INERTIAS, rows, moments_shown, strict=True):
        estimates[name] = Estimate(float(value), float(error), float(before), "kg m²", bool(known))
    return dict(zip(names, values.tolist(), strict=True)), estimates


def _given(solution: Solution, spreads: Array, held: NDArray[np.bool_], targets: Array) -> Array:
    """Return, to first order, the likeliest values if those ``held`` equal their targets."""
    held = held & (spreads > 0)
    across = solution.covariance[:, held] / spreads[held]
    among = across[held] / spreads[held, None]
    values = solution.values + across @ np.linalg.solve(
        among, (targets - solution.values)[held] / spreads[held]
    )
    values[held] = targets[held]
    return values
