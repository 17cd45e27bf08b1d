"""Least squares with a prior, for errors that are correlated in time and have outliers."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from poise.analysis.identification.equations import Equations
from poise.arrays import GRAVITY, Array

_MEMORY = 0.5  # s, over which an error of the model stays alike.
_MOST_INDEPENDENT = 40
"""However long the run, a wrong model is wrong in the same way, and does not average out."""
_OUTLIER = 5.0  # Standard deviations.
_NUDGE = 1e-4  # Of a spread.
_MOST_STEPS = 12
_DELAYS = np.arange(0.0, 0.12, 0.004)


@dataclass(frozen=True, eq=False)
class Solution:
    """The likeliest values of ``Equations.unknowns``.

    Attributes:
        values: Shape (P,).
        covariance: Shape (P, P).
        weights: How far each residual was believed, from 0 to 1, shape (K, columns).
        converged: Whether the steps died away.
    """

    values: Array
    covariance: Array
    weights: Array
    converged: bool


def solve(equations: Equations, spreads: Array, guess: Array | None = None) -> Solution:
    """Fit the unknowns by Gauss-Newton steps.

    Args:
        equations: What to solve.
        spreads: Of the prior, shape (P,). An unknown whose spread is zero stays at its guess.
        guess: Where to set out from, shape (P,). By default that is the file's values.
    """
    names = [unknown.name for unknown in equations.unknowns]
    starts = np.array([unknown.start for unknown in equations.unknowns])
    # Steps are in units of the spreads, where the prior is the unit ball.
    free, units = spreads > 0, np.diag(spreads)[spreads > 0]

    def residuals(values: Array) -> Array:
        return equations(dict(zip(names, values.tolist(), strict=True)))

    values = starts if guess is None else guess
    if guess is None and spreads[names.index("delay")]:
        trials = (np.where(np.isin(names, "delay"), delay, starts) for delay in _DELAYS)
        values = min(trials, key=lambda trial: _roughness(equations, residuals(trial)))
    for _ in range(_MOST_STEPS):
        here = residuals(values)
        slopes = np.stack([residuals(values + _NUDGE * unit) - here for unit in units], 2) / _NUDGE
        offsets = (values - starts)[free] / spreads[free]
        step, covariance, weights = _step(equations, here, slopes, offsets)
        values = values + step @ units / max(1.0, np.abs(step).max() / 3)
        if converged := bool(np.all(step**2 < 0.1 * np.diag(covariance))):
            break
    return Solution(values, units.T @ covariance @ units, weights, converged)


def _roughness(equations: Equations, residuals: Array) -> float:
    """Measure the quick part of the residuals, which a wrong delay makes and friction does not."""
    both = equations.usable[1:] & equations.usable[:-1]
    return float(np.sum(np.abs(np.diff(residuals, axis=0)) * both / equations.floors))


def _step(
    equations: Equations, here: Array, slopes: Array, offsets: Array
) -> tuple[Array, Array, Array]:
    """Solve the linearised problem, learning each column's error and the outliers on the way."""
    step, weights = np.zeros_like(offsets), equations.usable * 1.0
    for turn in range(8):
        left = here + slopes @ step
        if turn > 1:
            weights = _believed(equations, left)
        counts = weights.sum(axis=0) + 1e-9
        # A column with few samples could be fitted exactly, which shows nothing of its error.
        independent = np.minimum(counts * equations.step / _MEMORY, _MOST_INDEPENDENT)
        variances = np.sum(weights * left**2, axis=0) / counts
        # Noise in the measured motion is best "explained" by a robot without inertia. So no
        # equation counts as more exact than the accelerometer and the wheels agree.
        variances += equations.floors**2 + variances[0] * (equations.efforts / GRAVITY) ** 2
        scale = np.sqrt(weights * np.maximum(independent - 4, 0) / counts / variances)
        design = (slopes * scale[..., None]).reshape(-1, len(step))
        covariance = np.linalg.inv(design.T @ design + np.eye(len(step)))
        step = -covariance @ (design.T @ (here * scale).ravel() + offsets)
    return step, covariance, weights


def _believed(equations: Equations, residuals: Array) -> Array:
    """Drop the moments at which any equation is far out, as in a push, a bump or a skid."""
    sizes = np.abs(residuals) * equations.usable
    usual = [
        np.quantile(column[usable], 0.8) / 1.28 if usable.any() else 0.0
        for column, usable in zip(sizes.T, equations.usable.T, strict=True)
    ]
    worst = np.max(sizes / np.hypot(usual, equations.floors), axis=1)
    return equations.usable / (1 + (maximum_filter1d(worst, 5)[:, None] / _OUTLIER) ** 6)
