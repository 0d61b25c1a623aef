"""Finding the rows of a table that lie in view, and keeping no more than can be seen."""

import numpy as np
import polars as pl

from chromview_core.arrays import Ints, Numbers
from chromview_core.genome import Locus


class Spans:
    """An index of a table with `chrom, start, end`, built a chromosome at a time."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        self._chromosomes: dict[str, tuple[Ints, Ints, Ints, Ints]] = {}

    def rows(self, locus: Locus) -> Ints:
        """The numbers of the rows that overlap a locus, by start."""
        rows, starts, ends, reach = self._on(locus.chrom)
        near = slice(reach.searchsorted(locus.start, "right"), starts.searchsorted(locus.end))
        return rows[near][ends[near] > locus.start]

    def within(self, locus: Locus) -> pl.DataFrame:
        return self.table[self.rows(locus)]

    def neighbours(self, locus: Locus, direction: int) -> list[Locus]:
        """The row whose middle is next after (1) or before (-1) the locus's, if there is one."""
        _, starts, ends, _ = self._on(locus.chrom)
        ahead = direction * (starts.astype(np.int64) + ends - locus.start - locus.end)
        candidates = np.flatnonzero(ahead > 2)
        nearest = candidates[np.argsort(ahead[candidates])[:1]]
        return [Locus(locus.chrom, int(starts[row]), int(ends[row])) for row in nearest]

    def _on(self, chrom: str) -> tuple[Ints, Ints, Ints, Ints]:
        if chrom not in self._chromosomes:
            self._chromosomes[chrom] = self._index(chrom)
        return self._chromosomes[chrom]

    def _index(self, chrom: str) -> tuple[Ints, Ints, Ints, Ints]:
        rows = (self.table["chrom"] == chrom).arg_true().to_numpy().astype(np.int64)
        starts, ends = (self.table[name].gather(rows).to_numpy() for name in ("start", "end"))
        order = np.argsort(starts, kind="stable")
        return rows[order], starts[order], ends[order], np.maximum.accumulate(ends[order])


def thinned(starts: Numbers, ends: Numbers, step: float, rank: Numbers | None = None) -> Ints:
    """Of the items that start in one `step` of bases, the one of highest rank, or the widest."""
    cells = starts // max(1.0, step)
    order = np.lexsort((starts - ends if rank is None else -rank, cells))
    return order[np.diff(cells[order], prepend=-1) > 0]
