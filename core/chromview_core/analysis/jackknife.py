"""Confidence intervals by leaving out one block at a time.

The two boundaries of a block, and its steps, share their gene. Counting them as independent would
make every interval too narrow.
"""

from dataclasses import dataclass

import numpy as np

from chromview_core.analysis.significance import ALPHA
from chromview_core.arrays import Floats, Ints, Numbers

_FEWEST_UNITS = 5


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, and the two-sided p-value against 0. NaN where unknown."""

    value: float
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan


def ratio(numerators: Numbers, denominators: Numbers, units: Ints) -> Estimate:
    """Σ numerators / Σ denominators, where rows with the same number in `units` go together."""
    from scipy.special import stdtr, stdtrit

    tops, bottoms = np.bincount(units, numerators), np.bincount(units, denominators)
    used = (tops != 0) | (bottoms != 0)
    tops, bottoms = tops[used], bottoms[used]
    top, bottom, count = tops.sum(), bottoms.sum(), len(tops)
    if bottom <= 0:
        return Estimate(np.nan)
    value = float(top / bottom)
    # A few heavy units can carry an estimate, which then has only their degrees of freedom.
    effective = bottom**2 / (bottoms @ bottoms)
    if effective < _FEWEST_UNITS:
        return Estimate(value)
    without = (top - tops) / (bottom - bottoms)
    error = float(np.sqrt((count - 1) * without.var()))
    margin = error * float(stdtrit(effective - 1, 1 - ALPHA / 2))
    p = 2 * float(stdtr(effective - 1, -abs(value) / error)) if error else float(value == 0)
    return Estimate(value, value - margin, value + margin, p)


def mean(values: Numbers, units: Ints | None = None) -> Estimate:
    """Without `units`, each value is its own, and the interval is Student's."""
    return ratio(values, np.ones(len(values)), np.arange(len(values)) if units is None else units)


def coefficients(y: Floats, terms: Numbers, covariates: Numbers, units: Ints) -> list[Estimate]:
    """The least-squares coefficient of each column of `terms`, given the others and `covariates`.

    Each is the slope of the residuals of `y` on those of its term, which is a `ratio`.
    """
    design = np.column_stack([terms, covariates]).astype(float)
    gram, moments = design.T @ design, design.T @ y
    found = []
    for term in range(terms.shape[1]):
        others = np.arange(design.shape[1]) != term
        inverse = np.linalg.pinv(gram[np.ix_(others, others)], rcond=1e-12, hermitian=True)
        fits = np.zeros((design.shape[1], 2))
        fits[others] = inverse @ np.column_stack([gram[others, term], moments[others]])
        fitted_term, fitted_y = (design @ fits).T
        rest = design[:, term] - fitted_term
        is_known = rest @ rest > 1e-6
        found.append(ratio(rest * (y - fitted_y), rest**2, units) if is_known else Estimate(np.nan))
    return found
