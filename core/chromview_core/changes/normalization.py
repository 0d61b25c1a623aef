"""The libraries' factors, from the regions that can be taken for unchanged."""

from dataclasses import dataclass, replace

import numpy as np

from chromview_core.arrays import Bools, Floats, Ints, Numbers
from chromview_core.changes.exposures import Background, Basis, Normalization, centred
from chromview_core.changes.layout import Layout
from chromview_core.changes.moderation import spread_sample, typical
from chromview_core.changes.steady import NEAR, Courses, Groups

_ROUNDS = 8
_ROWS_FOR_GROUPS = 2000
_LEAST_ENRICHMENT = 1.5  # Over the background, for a peak to be there.
_FEWEST_READS = 5  # Per library, for a region to tell much of their ratios.


@dataclass(frozen=True, eq=False)
class Readable:
    """A sample of the rows that are high enough to tell the libraries' ratios."""

    rows: Ints
    values: Floats  # (rows, libraries)
    are_counts: bool

    @classmethod
    def of(cls, values: Numbers, are_counts: bool = True) -> "Readable":
        filled = np.flatnonzero(values.any(axis=1) if are_counts else values.all(axis=1))
        rows = filled[spread_sample(len(filled), min(30_000, 600_000 // values.shape[1]))]
        means = values[rows].mean(axis=1)
        if are_counts:
            rows = rows[means >= min(_FEWEST_READS, np.quantile(means, 0.75))]
        return cls(rows, values[rows].astype(float), are_counts)

    def only(self, which: Ints | Bools) -> "Readable":
        return Readable(self.rows[which], self.values[which], self.are_counts)

    def thinned(self, most: int) -> "Readable":
        return self.only(spread_sample(len(self.rows), most))

    def logs(self, exposures: Floats | float = 1.0) -> Floats:
        # A Poisson count's median lies a sixth of a read below its mean.
        return np.asarray(np.log((self.values + self.are_counts / 6) / exposures))

    def courses(self, exposures: Floats, layout: Layout) -> Courses:
        return Courses.of(self.logs(exposures), self.are_counts / (self.values + 0.5), layout)

    def typical_ratios(self, exposures: Floats | float = 1.0) -> Floats:
        """Of each library to all of them."""
        logs = np.ascontiguousarray(self.logs(exposures).T)
        return np.asarray(np.exp(typical(logs - logs.mean(axis=0))))


def normalize(counts: Numbers, background: Background | None = None) -> Normalization:
    """Factors at which the typical region does not change, by a robust mean of log ratios."""
    return _fitted(counts, Readable.of(counts), background)


def normalize_course(
    values: Numbers, layout: Layout, background: Background | None = None, are_counts: bool = True
) -> Normalization:
    """By the regions that hold still over the whole course, whether they are the most or not."""
    sample = Readable.of(values, are_counts)
    usual = _fitted(values, sample, background)
    some = sample.thinned(_ROWS_FOR_GROUPS)
    courses = some.courses(usual.exposures(some.rows), layout)

    def by(group: Bools, basis: Basis) -> Normalization:
        return replace(_fitted(values, some.only(group), background), basis=basis)

    if not courses.are_mostly_still:
        eligible = _always_enriched(some, layout, background)
        groups = Groups.of(some.courses(usual.signal, layout), eligible)
        if (group := groups.only_exact()) is not None:
            return by(group, "steady")
        if (group := courses.strongest) is not None:
            return by(group, "strongest")
        if (group := groups.likeliest(layout.residual_df > 0)) is not None:
            return by(group, "steady")
        return replace(usual, basis="doubtful")
    # Weak regions may be still only for their noise. In a table, efficiency could part them too.
    if background is not None and (group := courses.strongest) is not None:
        return by(group, "strongest")
    # Within one library, a region that plainly changes can lie near enough to pull the factor.
    distances = sample.courses(usual.exposures(sample.rows), layout).distances_from_still
    return _fitted(values, sample.only(distances < NEAR), background)


def _always_enriched(sample: Readable, layout: Layout, background: Background | None) -> Bools:
    """Peaks that vanish together share a course, but are not steady."""
    if background is None:
        return np.ones(len(sample.rows), bool)
    in_cell = layout.cell_of[:, None] == np.arange(len(layout.cells))
    noise = np.outer(background.widths[sample.rows], background.rates @ in_cell)
    return np.asarray((sample.values @ in_cell > _LEAST_ENRICHMENT * noise).all(axis=1))


def _fitted(values: Numbers, sample: Readable, background: Background | None) -> Normalization:
    """At which the typical one of the sample's rows does not change."""
    signal = centred(sample.typical_ratios())
    if background is None or not background.rates.all():
        return Normalization.fixed(signal, len(values))
    shares = background.shares(values)
    unspecific = background.rates * signal.sum() / background.rates.sum()
    for _ in range(_ROUNDS):
        exposures = Normalization(signal, unspecific, shares).exposures(sample.rows)
        signal = signal * sample.typical_ratios(exposures)
        signal *= unspecific.sum() / signal.sum()
    size = np.exp(np.log(signal).mean())
    return Normalization(signal / size, unspecific / size, shares)
