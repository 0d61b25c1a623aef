"""A table of boundary calls as arrays of (blocks, time points)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from chromview_core.arrays import Bools, Floats, Ints, Numbers
from chromview_core.dynamics import CHANGES, DYNAMICS, UNSURE, WORDS, span
from chromview_core.intervals import nearest
from chromview_core.lineage import Lineage


@dataclass(frozen=True, eq=False)
class Calls:
    """`peaks` has a row per block and time point, as in `peaks.tsv`.

    An array over steps has one column fewer than one over time points: step `i` is edge `i` of
    the lineage, and leads to time point `i + 1`.
    """

    peaks: pl.DataFrame
    lineage: Lineage

    def __len__(self) -> int:
        return len(self.peaks) // len(self.lineage.times)

    def by_time(self, column: str | pl.Expr) -> Numbers:
        """Empty cells are 0."""
        values = self.peaks.select(column).to_series().fill_null(0).to_numpy()
        return values.reshape(-1, len(self.lineage.times))

    def by_step(self, column: str | pl.Expr) -> Numbers:
        return self.by_time(column)[:, 1:]

    @cached_property
    def starts(self) -> Ints:
        return self.by_time("start").astype(np.int64)

    @cached_property
    def ends(self) -> Ints:
        return self.by_time("end").astype(np.int64)

    @cached_property
    def widths(self) -> Ints:
        return self.ends - self.starts

    @cached_property
    def present(self) -> Bools:
        return self.widths > 0

    @cached_property
    def has_peak(self) -> Bools:
        """Per block."""
        return np.asarray(self.present.any(axis=1))

    @cached_property
    def dynamics(self) -> Ints:
        """Per step, an index into `DYNAMICS`."""
        return self.by_step(word_codes("dynamic"))

    @cached_property
    def changed(self) -> Bools:
        """Per step, whether it has a named change."""
        return self.does(*CHANGES)

    @cached_property
    def _net(self) -> Ints:
        return self.by_time(word_codes("net").fill_null(WORDS.index("absent")))

    def reaches(self, *words: str) -> Bools:
        """Per step, whether one of these dynamics is its own, or is a gradual one that ends there.

        A gradual change is sure since the first time point, though none of its steps is.
        """
        net = np.array([word in words for word in WORDS])[self._net]
        is_new = net[:, 1:] & ~net[:, list(self.lineage.parents[1:])]
        named = self.does(*words)
        return np.asarray(named | (is_new & ~self.changed & ~(named @ steps_before(self.lineage))))

    def does(self, *words: str) -> Bools:
        """Per step, whether the dynamic is one of these."""
        return np.asarray(np.array([word in words for word in DYNAMICS])[self.dynamics])

    @cached_property
    def moves(self) -> Ints:
        """(2, blocks, steps): how far left and right moved outwards; 0 unless that is named."""
        moves = np.stack([self.by_step("left_move"), self.by_step("right_move")])
        return np.where(self.unsure, 0, moves)

    @cached_property
    def unsure(self) -> Bools:
        """(2, blocks, steps): the sides that are neither named as moving nor steady."""
        return np.stack([self.by_step(word_codes(side)) == UNSURE for side in ("left", "right")])

    @cached_property
    def extents(self) -> pl.DataFrame:
        """`chrom, start, end, name` of each block, between its outermost called boundaries."""
        start, end = span(self.starts, self.ends)
        first = self.peaks.select("chrom", "block").gather_every(len(self.lineage.times))
        return pl.DataFrame(
            {
                "chrom": first["chrom"].cast(pl.String),
                "start": start,
                "end": end,
                "name": first["block"].cast(pl.String),
            }
        )

    def nearest_blocks(self, regions: pl.DataFrame) -> tuple[Ints, Ints]:
        """For each region, the nearest block with a peak and its distance; -1 if there is none."""
        kept = np.flatnonzero(self.has_peak)
        rows, distances = nearest(regions, self.extents[kept])
        return np.r_[kept, -1][rows], distances

    @cached_property
    def size(self) -> Floats:
        """(2, blocks): the logarithms of each block's extent and mean signal.

        Wide and strong blocks overlap more of anything, so tests compare like with like in these.
        """
        extent = (self.extents["end"] - self.extents["start"]).to_numpy()
        signal = self.by_time("signal").mean(axis=1)
        return np.stack([np.log1p(extent), log_signal(signal)])


def word_codes(column: str) -> pl.Expr:
    """A column of words as indices into `WORDS`."""
    return pl.col(column).cast(pl.String).cast(pl.Enum(WORDS)).to_physical()


def log_signal(signal: Floats) -> Floats:
    """Log2 with a pseudocount of a tenth of the mean, so that the signal's unit is no matter."""
    return np.asarray(np.log2(signal + (float(signal.mean()) / 10 if signal.any() else 1.0)))


def step_changes(values: Numbers, lineage: Lineage) -> Numbers:
    """Child minus parent along the last axis, which runs over time points."""
    return np.asarray(values[..., 1:] - values[..., list(lineage.parents[1:])])


def step_names(lineage: Lineage) -> list[str]:
    return [f"{lineage.times[parent]} → {lineage.times[child]}" for parent, child in lineage.edges]


def leaves(lineage: Lineage) -> list[int]:
    """The last time point of each branch."""
    return [time for time in range(len(lineage.times)) if time not in lineage.parents]


def steps_before(lineage: Lineage) -> Bools:
    """`[a, b]` says whether step `a` lies on the way from the root to step `b`."""
    before = np.zeros((len(lineage.edges),) * 2, bool)
    for parent, child in lineage.edges:
        if parent > 0:
            before[:, child - 1] = before[:, parent - 1]
            before[parent - 1, child - 1] = True
    return before
