"""The form in which every format's reads are handed on."""

from typing import NamedTuple

from chromview_core.arrays import Bools, Ints


class Reads(NamedTuple):
    """Four int32 arrays. `chrom` is a `Placement` index; `strand` is ±1, or 0 for a fragment."""

    chrom: Ints
    start: Ints
    end: Ints
    strand: Ints

    def take(self, index: Bools | Ints | slice) -> "Reads":
        return Reads(self.chrom[index], self.start[index], self.end[index], self.strand[index])


# A batch, and the share of its file that has been read.
Batch = tuple[Reads, float]
