"""Tests of change in signal: quasi-likelihood F-tests (Lund et al. 2012) on moderated variances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from chromview_core.analysis.significance import q_values
from chromview_core.arrays import Bools, Floats, Ints, Numbers
from chromview_core.changes.exposures import Normalization
from chromview_core.changes.families import CellFit, Counts, Logarithms, Regions, dispersion_trend
from chromview_core.changes.layout import Comparison, Layout, Model, Question
from chromview_core.changes.moderation import f_tail, moderate_variances, shrink_changes
from chromview_core.runtime import Runtime

_CHUNK_VALUES = 100_000
_FEWEST_READS = 10  # In all libraries. Regions with fewer would only add to the tests' number.
_CONFIRMED_UP_TO = 0.1  # A q. Refitting the other regions too would double the time.


@dataclass(frozen=True, eq=False)
class Test:
    """`score` ranks the regions. Without replicates, `p` and `q` are NaN."""

    score: Floats
    p: Floats
    q: Floats

    def weaken(self, rows: Ints, score: Floats, p: Floats) -> None:
        """Where other evidence on these rows is weaker, take it, with the q that its p has here."""
        self.score[rows] = np.minimum(self.score[rows], score)
        weaker = np.interp(p, np.sort(self.p), np.sort(self.q))
        self.p[rows], self.q[rows] = np.maximum(self.p[rows], p), np.maximum(self.q[rows], weaker)


@dataclass(frozen=True, eq=False)
class Change:
    """A shrunken log2 change with its 95% interval, which is NaN without replicates."""

    log2: Floats
    low: Floats
    high: Floats
    test: Test


@dataclass(frozen=True, eq=False)
class SignalChanges:
    levels: Floats  # (regions, cells): normalised counts, or log2 values.
    tests: dict[Question, Test]
    changes: dict[Comparison, Change]

    @property
    def main(self) -> Test:
        """Any change over time or, with one time point, between conditions."""
        return next(iter(self.tests.values()))


def compare_counts(
    counts: Numbers,
    normalization: Normalization,
    layout: Layout,
    runtime: Runtime,
    rival: Normalization | None = None,
) -> SignalChanges:
    """`counts` is (regions, libraries), and need not be whole numbers.

    With a `rival`, a change is only as sure as it is under the less favourable normalisation.
    """
    runtime.report("Estimating dispersions")
    trend = dispersion_trend(counts, normalization, layout)
    views = [partial(Counts.of, counts, it, trend=trend) for it in (normalization, rival) if it]
    return _compare(views, counts.sum(axis=1) >= _FEWEST_READS, layout, runtime)


def compare_logarithms(
    values: Floats, layout: Layout, runtime: Runtime, rival: Floats | None = None
) -> SignalChanges:
    """`values` and any `rival` are (regions, libraries): normalised, in log2, and finite."""
    views = [partial(Logarithms.of, it) for it in (values, rival) if it is not None]
    informative = np.ptp(values if rival is None else rival, axis=1) > 0
    return _compare(views, informative, layout, runtime)


def _compare(
    views: Sequence[Callable[[Ints | slice], Regions]],
    informative: Bools,
    layout: Layout,
    runtime: Runtime,
) -> SignalChanges:
    """The first view gives the levels and the noise. Any other has to confirm each change."""
    count = len(informative)
    tested = {(it.before, it.after): it for it in layout.comparisons}
    nulls = [*layout.nulls.values(), *map(layout.without, tested.values())]
    levels, log2, unit_variances = np.empty((3, len(layout.cells), count), np.float32)
    ratios = np.empty((len(nulls), count), np.float32)
    squares, df, abundance, least = np.empty((4, count))

    def fit(rows: slice) -> None:
        own = views[0](rows)
        full = own.fit_cells(layout)
        levels[:, rows], log2[:, rows] = full.levels.T, full.log2.T
        unit_variances[:, rows] = full.variances.T
        squares[rows], df[rows] = full.deviances.sum(axis=1), full.df
        abundance[rows], least[rows] = full.abundance, full.least_variance
        ratios[:, rows] = _likelihood_ratios(own, full, nulls)

    size = max(1, _CHUNK_VALUES // sum(len(null.libraries) for null in nulls) * 3)
    runtime.map(fit, [slice(at, at + size) for at in range(0, count, size)], "Fitting regions")
    variances: Floats = np.ones(count)
    worth: Floats = np.full(count, np.nan)
    if layout.residual_df:
        variances, worth = moderate_variances(squares, df * informative, abundance)
        variances = np.maximum(variances, least)

    lost = [layout.full.parameters - it.parameters for it in layout.nulls.values()]
    lost += [1] * len(tested)

    def evidence(index: int, rows: Ints | slice) -> tuple[Floats, Floats]:
        score = np.maximum(ratios[index, rows], 0) / (lost[index] * variances[rows])
        return score.astype(np.float32), f_tail(score, lost[index], worth[rows])

    def test(index: int) -> Test:
        score, p = evidence(index, slice(None))
        q = np.where(np.isnan(p), np.nan, 1.0)
        q[informative] = q_values(p[informative])
        return Test(score, p, q)

    tests = runtime.map(test, range(len(nulls)), "Testing")
    test_of = dict(zip(tested, tests[len(layout.nulls) :], strict=True))
    reach = np.float32(1.96) + np.float32(2.4) / worth.astype(np.float32)  # Student's t, nearly.

    def change(it: Comparison) -> Change:
        variance = (unit_variances[it.before] + unit_variances[it.after]) * layout.inflation(it)
        raw, own = log2[it.after] - log2[it.before], test_of[it.before, it.after]
        # Where a cell has hardly any reads, the curvature overstates the doubt; the test does not.
        by_test = np.where(own.score > 4, raw**2 / np.maximum(own.score, 4), np.inf)
        mean, error = shrink_changes(raw, np.sqrt(np.minimum(variance * variances, by_test)))
        return Change(mean, mean - reach * error, mean + reach * error, own)

    found = dict(zip(tested, runtime.map(change, tested.values(), "Shrinking"), strict=True))

    def refit(rows: Ints) -> None:
        own = views[1](rows)
        ratios[:, rows] = _likelihood_ratios(own, own.fit_cells(layout), nulls)

    if views[1:]:
        likely = np.flatnonzero(~np.all([it.q > _CONFIRMED_UP_TO for it in tests], axis=0))
        runtime.map(refit, np.split(likely, range(size, len(likely), size)), "Confirming changes")
        runtime.map(
            lambda at: tests[at].weaken(likely, *evidence(at, likely)), range(len(nulls)), "Testing"
        )
    return SignalChanges(
        levels.T,
        dict(zip(layout.nulls, tests, strict=False)),
        {it: found[it.before, it.after] for it in layout.comparisons},
    )


def _likelihood_ratios(regions: Regions, full: CellFit, nulls: Sequence[Model]) -> list[Floats]:
    return [regions.deviance(it) - full.deviances[:, it.libraries].sum(axis=1) for it in nulls]
