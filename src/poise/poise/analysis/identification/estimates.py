"""From a fit to what may be said and written: which values change, and how sure each is."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from poise.analysis.identification.body import INERTIAS
from poise.analysis.identification.equations import Equations
from poise.analysis.identification.solving import Solution
from poise.analysis.identification.unknowns import SHAPE
from poise.arrays import Array

_SHOWN = 0.25  # The data show a value if they leave at most this share of the doubt about it.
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
    equations: Equations, solution: Solution, spreads: Array, hidden: Collection[str]
) -> tuple[dict[str, float], dict[str, Estimate]]:
    """Return a value for every unknown, and the estimates that are worth a user's reading.

    What the data don't show goes back to the file's value, and the rest moves to make up for it.
    So where only a sum is known, as of the IMU's pitch and the CoM's lean, the sum stays right.

    Args:
        equations: What was solved.
        solution: Its solution.
        spreads: Of the prior, shape (P,).
        hidden: Unknowns that were fitted, but don't mean what their names say.
    """
    unknowns, fitted, covariance = equations.unknowns, solution.values, solution.covariance
    names = [unknown.name for unknown in unknowns]
    starts = np.array([unknown.start for unknown in unknowns])
    sigmas = np.sqrt(np.diag(covariance))
    shown = (sigmas < _SHOWN * spreads) & ~np.isin(names, list(hidden))

    def moments(values: Array) -> Array:
        return equations.body.moments(dict(zip(names, values.tolist(), strict=True)))

    slopes = np.array([moments(fitted + 1e-6 * e) - moments(fitted) for e in np.eye(len(names))]).T
    slopes /= 1e-6
    moment_variances = np.diag(slopes @ covariance @ slopes.T)
    moments_shown = moment_variances < _SHOWN**2 * (slopes**2 @ spreads**2)

    roles = np.array([unknown.role for unknown in unknowns])
    differs = np.abs(fitted - starts) > _DIFFERS * sigmas
    held = (roles != "nuisance") & ~shown | (roles == "extra") & ~differs
    held |= np.isin(names, SHAPE) & ~moments_shown.any()
    # The body's mass is written as it was, so the other links' must be too.
    held |= np.char.endswith(names, "mass_scale")
    targets, signed = starts.copy(), np.array([unknown.never_negative for unknown in unknowns])
    while True:
        values = _given(solution, spreads, held, targets)
        if not (negative := signed & (values < 0)).any():
            break
        held, targets[negative] = held | negative, 0.0

    errors = np.hypot(sigmas, values - fitted)
    estimates = {
        unknown.name: Estimate(float(value), float(error), unknown.start, unknown.unit, bool(known))
        for unknown, value, error, known in zip(unknowns, values, errors, shown, strict=True)
        if unknown.role != "nuisance"
    }
    moment_errors = np.sqrt(moment_variances + (moments(values) - moments(fitted)) ** 2)
    rows = zip(moments(values), moment_errors, equations.body.given_moments, strict=True)
    for name, (value, error, before), known in zip(INERTIAS, rows, moments_shown, strict=True):
        estimates[name] = Estimate(float(value), float(error), float(before), "kg m²", bool(known))
    return dict(zip(names, values.tolist(), strict=True)), estimates


def _given(solution: Solution, spreads: Array, held: Array, targets: Array) -> Array:
    """Return the likeliest values if those that are ``held`` equal their targets."""
    held = held & (spreads > 0)
    across = solution.covariance[:, held] / spreads[held]
    among = across[held] / spreads[held, None]
    values = solution.values + across @ np.linalg.solve(
        among, (targets - solution.values)[held] / spreads[held]
    )
    values[held] = targets[held]
    return values
