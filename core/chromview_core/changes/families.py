"""The two kinds of noise: negative binomial for counts, and normal for logarithms."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from chromview_core.arrays import Floats, Ints, Numbers
from chromview_core.changes import negative_binomial
from chromview_core.changes.exposures import Normalization
from chromview_core.changes.layout import Layout, Model
from chromview_core.changes.moderation import Trend, spread_sample, strata

_POISSON = 1e-6  # A dispersion that is as good as none.
_LARGEST_DISPERSION = 10.0
_PRIOR_READS = 0.5  # Added to each cell, so that a change from nothing is finite.


class CellFit(NamedTuple):
    """Some regions under the full model. Variances are yet to be multiplied by the region's own."""

    levels: Floats  # (regions, cells), in the data's units.
    log2: Floats
    variances: Floats  # Of `log2`.
    deviances: Floats  # (regions, libraries).
    df: Floats  # Of the deviance.
    abundance: Floats  # What variances follow.
    least_variance: Floats


class Regions(Protocol):
    def fit_cells(self, layout: Layout) -> CellFit: ...
    def deviance(self, model: Model) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Counts:
    counts: Floats
    exposures: Floats
    abundance: Floats
    dispersions: Floats

    @classmethod
    def of(
        cls, counts: Numbers, normalization: Normalization, rows: Ints | slice, trend: Trend
    ) -> "Counts":
        own, exposures = np.ascontiguousarray(counts[rows], float), normalization.exposures(rows)
        abundance = np.log((own.sum(axis=1) + _PRIOR_READS) / exposures.sum(axis=1))
        return cls(own, exposures, abundance, np.exp(trend(abundance)))

    def fit(self, model: Model) -> tuple[Floats, Floats, Floats]:
        return negative_binomial.fit(self.counts, self.exposures, self.dispersions, model)

    def deviance(self, model: Model) -> Floats:
        return np.asarray(self.fit(model)[2].sum(axis=1))

    def fit_cells(self, layout: Layout) -> CellFit:
        levels, means, deviances = self.fit(layout.full)
        prior = _PRIOR_READS * len(layout.cells) / len(layout.cell_of)
        padded = means + prior * self.exposures
        weights = padded / (1 + self.dispersions[:, None] * padded)
        information = _by_cell(weights, layout)
        # Replicates that are all zero say nothing of the variance (Lun and Smyth 2017).
        silent = (_by_cell(self.counts, layout) == 0) * (np.bincount(layout.cell_of) - 1)
        return CellFit(
            levels.round(6),
            np.log2(levels + prior),
            1 / (information * np.log(2) ** 2),
            deviances,
            np.maximum(layout.residual_df - silent.sum(axis=1), 0.0),
            self.abundance,
            1 / (1 + self.dispersions * np.exp(self.abundance)),  # That of counting alone.
        )


@dataclass(frozen=True, eq=False)
class Logarithms:
    values: Floats  # In log2.

    @classmethod
    def of(cls, values: Floats, rows: Ints | slice) -> "Logarithms":
        return cls(values[rows].astype(float))

    def deviance(self, model: Model) -> Floats:
        return np.asarray(self._fit(model)[1].sum(axis=1))

    def fit_cells(self, layout: Layout) -> CellFit:
        coefficients, squares = self._fit(layout.full)
        levels, count = coefficients[:, : len(layout.cells)], len(self.values)
        # Without replicates, logarithms give no measure of noise by which to shrink a change.
        variances = np.tile(bool(layout.residual_df) / np.bincount(layout.cell_of), (count, 1))
        df = np.full(count, float(layout.residual_df))
        return CellFit(
            levels, levels, variances, squares, df, self.values.mean(axis=1), np.zeros(count)
        )

    def _fit(self, model: Model) -> tuple[Floats, Floats]:
        values = self.values[:, model.libraries]
        # Unlike BLAS, einsum starts no threads of its own.
        coefficients = np.einsum("rl,pl->rp", values, np.linalg.pinv(model.matrix))
        return coefficients, (values - np.einsum("rp,lp->rl", coefficients, model.matrix)) ** 2


def dispersion_trend(counts: Numbers, normalization: Normalization, layout: Layout) -> Trend:
    """Log dispersion by abundance: that at which Pearson's statistic equals its expectation."""
    trend = Trend(np.zeros(1), np.log([_POISSON]))
    if not layout.residual_df:
        return trend
    filled = np.flatnonzero(counts.any(axis=1))
    rows = filled[spread_sample(len(filled), 150_000 // counts.shape[1] + 2000)]
    sample = Counts.of(counts, normalization, rows, Trend(np.zeros(1), np.log([0.05])))
    means, df = sample.fit(layout.full)[1], sample.fit_cells(layout).df
    groups = strata(sample.abundance)
    found = [_matching_dispersion(sample.counts[it], means[it], df[it]) for it in groups]
    return Trend.through(sample.abundance, groups, np.array(found))


def _matching_dispersion(counts: Floats, means: Floats, df: Floats) -> float:
    squares = (counts - means) ** 2 / means
    low, high = np.log([1e-4, _LARGEST_DISPERSION])
    most = df + 6 * np.sqrt(2 * df)  # So that a few wild regions do not set the trend.
    for _ in range(10):
        middle = (low + high) / 2
        pearson = (squares / (1 + np.exp(middle) * means)).sum(axis=1)
        low, high = (middle, high) if np.minimum(pearson, most).sum() > df.sum() else (low, middle)
    return float(low + high) / 2


def _by_cell(values: Floats, layout: Layout) -> Floats:
    order = np.argsort(layout.cell_of, kind="stable")
    firsts = np.searchsorted(layout.cell_of[order], np.arange(len(layout.cells)))
    return np.add.reduceat(values[:, order], firsts, axis=1)
