"""A table of boundary calls as arrays of (blocks, time points)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from chromview_core.arrays import Bools, Floats, Ints, Numbers
from chromview_core.lineage import Lineage

DYNAMICS = ("appears", "expands", "shifts", "steady", "contracts", "disappears", "absent")
_WORDS = pl.Enum([*DYNAMICS, "present"])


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
        return self.by_step(pl.col("dynamic").cast(pl.String).cast(_WORDS).to_physical())

    def does(self, *words: str) -> Bools:
        """Per step, whether the dynamic is one of these."""
        return np.asarray(np.array([word in words for word in DYNAMICS])[self.dynamics])

    @cached_property
    def moves(self) -> Ints:
        """(2, blocks, steps): how far left and right moved outwards; 0 without both peaks."""
        return np.stack([self.by_step("left_move"), self.by_step("right_move")])

    @cached_property
    def extents(self) -> pl.DataFrame:
        """`chrom, start, end, name` of each block, between its outermost called boundaries."""
        counted = self.present | ~self.has_peak[:, None]
        start = np.where(counted, self.starts, np.iinfo(np.int64).max).min(axis=1)
        end = np.where(self.has_peak, np.where(counted, self.ends, 0).max(axis=1), start)
        first = self.peaks.select("chrom", "block").gather_every(len(self.lineage.times))
        return pl.DataFrame(
            {
                "chrom": first["chrom"].cast(pl.String),
                "start": start,
                "end": end,
                "name": first["block"].cast(pl.String),
            }
        )

    @cached_property
    def size(self) -> Floats:
        """(2, blocks): the logarithms of each block's extent and mean signal.

        Wide and strong blocks overlap more of anything, so tests compare like with like in these.
        """
        extent = (self.extents["end"] - self.extents["start"]).to_numpy()
        signal = self.by_time("signal").mean(axis=1)
        return np.stack([np.log1p(extent), log_signal(signal)])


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
