"""Empirical Bayes: what all regions together say about each one's variance and change."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from chromview_core.arrays import Floats, Ints

_SAMPLE = 20_000
# In log2. Narrower ones would flatten modest changes that are real.
_PRIOR_WIDTHS = np.array([1.25, 2.5, 5, 10])
_MOST_PRIOR_DF = 200.0
_OUTLIER_CHANCE = 1e-3
_MOST_TABLED, _TABLE_STEPS = 25, 4000  # Good to five digits.
_BIWEIGHT_REACH = 4.5  # In median absolute deviations: three standard deviations.


def spread_sample(count: int, most: int = _SAMPLE) -> Ints:
    """Evenly spaced rows: enough to learn what regions share, in a time that does not grow."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def typical(values: Floats) -> Floats:
    """The middle of each row by Tukey's biweight, which outliers on one side do not pull."""
    centre = np.median(values, axis=1, keepdims=True)
    reach = _BIWEIGHT_REACH * np.median(np.abs(values - centre), axis=1, keepdims=True) + 1e-9
    for _ in range(8):
        weights = np.maximum(1 - ((values - centre) / reach) ** 2, 0) ** 2
        centre = np.average(values, axis=1, weights=weights, keepdims=True)
    return np.asarray(centre[:, 0])


def strata(covariate: Floats, size: int = 1) -> list[Ints]:
    """Rows of similar `covariate`, in rising order. The ends are finer, where trends bend."""
    count = int(np.clip(min(np.sqrt(len(covariate)) / 6, len(covariate) / size), 1, 24))
    even = np.linspace(0, 1, count + 1)[1:-1]
    shares = 0.25 * even + 0.75 * (1 - np.cos(np.pi * even)) / 2
    return np.split(np.argsort(covariate, kind="stable"), (shares * len(covariate)).astype(int))


@dataclass(frozen=True)
class Trend:
    """A curve through one value per stratum, level beyond its ends."""

    x: Floats
    y: Floats

    @classmethod
    def through(cls, covariate: Floats, rows: list[Ints], values: Floats) -> "Trend":
        x = np.array([covariate[own].mean() for own in rows])
        if len(x) > 2:
            values = np.r_[values[0], np.convolve(values, [0.25, 0.5, 0.25], "valid"), values[-1]]
        return cls(x, values)

    def __call__(self, covariate: Floats) -> Floats:
        return np.asarray(np.interp(covariate, self.x, self.y))


def moderate_variances(squares: Floats, df: Floats, covariate: Floats) -> tuple[Floats, Floats]:
    """Each region's variance, shrunk to a trend, and the degrees of freedom that it is worth.

    Smyth's (2004) scaled inverse chi-square prior, by the moments of the logarithms. A region
    far above the trend keeps its own variance, since the prior plainly does not describe it.
    """
    own = squares / np.maximum(df, 1e-9)
    usable = np.flatnonzero((df >= 0.5) & (own > 1e-10))
    if len(usable) < 3:
        return np.where(df > 0, np.maximum(own, 1e-10), np.inf), np.maximum(df, 1.0)
    rows = usable[spread_sample(len(usable), 3 * _SAMPLE)]
    halves, kind = np.unique(df[rows] / 2, return_inverse=True)
    logs = np.log(own[rows]) - (special.digamma(halves) - np.log(halves))[kind]
    groups = strata(covariate[rows])
    trend = Trend.through(covariate[rows], groups, np.array([logs[it].mean() for it in groups]))
    spread = np.sum((logs - trend(covariate[rows])) ** 2) / (len(rows) - len(groups))
    excess = spread - special.polygamma(1, halves)[kind].mean()
    # Few regions cannot show that all variances are alike.
    candidates = np.geomspace(0.25, min(_MOST_PRIOR_DF, df[rows].sum()) / 2, 400)
    half = np.interp(-excess, -special.polygamma(1, candidates), candidates)
    prior = np.exp(trend(covariate) + special.digamma(half) - np.log(half))
    variances = (2 * half * prior + squares) / (2 * half + df)
    outlier = own > prior * special.fdtri(np.median(df[rows]), 2 * half, 1 - _OUTLIER_CHANCE)
    return np.where(outlier, own, variances), df + 2 * half


def f_tail(scores: Floats, lost: int, worth: Floats) -> Floats:
    """P-values of F statistics. Most share their `worth`, and a table of those is far quicker."""
    usual = (
        np.median(worth[spread_sample(len(worth), 101)]) if len(worth) > _TABLE_STEPS else np.nan
    )
    is_tabled, p = (worth == usual) & (scores < _MOST_TABLED), np.empty(len(scores))
    p[~is_tabled] = special.fdtrc(lost, worth[~is_tabled], scores[~is_tabled])
    if is_tabled.any():
        step = np.sqrt(_MOST_TABLED) / _TABLE_STEPS
        logs = np.log(
            special.fdtrc(lost, usual, (np.arange(_TABLE_STEPS + 2) * step) ** 2) + 1e-300
        )
        places = np.sqrt(scores[is_tabled]) / step
        below = places.astype(np.intp)
        p[is_tabled] = np.exp(logs[below] + (places - below) * np.diff(logs)[below])
    return p


def shrink_changes(changes: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """Posterior means and standard deviations of log2 changes with these standard errors.

    The prior is a mixture of normals about zero, fitted to the changes (Stephens 2017), so that
    large, well-measured changes keep their size however few they are.
    """
    widths = _PRIOR_WIDTHS[:, None].astype(np.float32) ** 2
    changes, variances = changes.astype(np.float32), np.minimum(errors, 1e3).astype(np.float32) ** 2

    def likelihoods(rows: Ints | slice) -> Floats:
        total = widths + variances[rows]
        exponents = changes[rows] ** 2 / (-2 * total)
        return np.asarray(np.exp(np.maximum(exponents - exponents[-1], -60)) / np.sqrt(total))

    sample = likelihoods(spread_sample(len(changes), 5000))
    shares = np.ones(len(widths), np.float32)
    for _ in range(50):
        shares = shares * (sample / (shares[:, None] * sample).sum(axis=0)).sum(axis=1) + 0.5
    weights = shares[:, None] * likelihoods(slice(None))
    weights /= weights.sum(axis=0)
    kept = widths / (widths + variances)
    mean_kept = (weights * kept).sum(axis=0)
    doubt = (weights * (kept - mean_kept) ** 2).sum(axis=0)
    return changes * mean_kept, np.sqrt(variances * mean_kept + changes**2 * doubt)
