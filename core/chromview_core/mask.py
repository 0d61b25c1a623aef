"""What is left out of a library's depth and background: organelles and the blacklist."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from chromview_core.arrays import Bools, Ints, ragged_range
from chromview_core.genome import ORGANELLE, Genome, is_organelle
from chromview_core.tracks import Track

NO_BINS: Ints = np.zeros(0, np.int64)


@lru_cache(maxsize=4)
def are_organelles(names: tuple[str, ...]) -> Bools:
    return pl.Series(names, dtype=pl.String).str.contains(ORGANELLE).to_numpy()


class Depth(NamedTuple):
    """A track's total in three parts. `kept` is the depth by which to normalise."""

    kept: float
    organelle: float
    blacklisted: float


@dataclass(frozen=True, eq=False)
class Mask:
    """Organelles are always masked. A bin is blacklisted if a listed region touches it."""

    blacklist: Mapping[str, Ints] = field(default_factory=dict)  # Rows of start and end.
    _totals: dict[Track, dict[str, float]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, blacklists: Sequence[pl.DataFrame]) -> "Mask":
        if not blacklists:
            return cls()
        places = pl.col("chrom").cast(pl.String), pl.col("start", "end").cast(pl.Int64)
        listed = pl.concat([table.select(*places) for table in blacklists])
        parts = listed.partition_by("chrom", as_dict=True, include_key=False)
        return cls({str(chrom): part.to_numpy() for (chrom,), part in parts.items()})

    def bins(self, chrom: str, bin_size: int, bin_count: int) -> Ints:
        """The masked ones of a chromosome's first `bin_count` bins, in order."""
        if is_organelle(chrom):
            return np.arange(bin_count)
        if chrom not in self.blacklist:
            return NO_BINS
        starts, ends = self.blacklist[chrom][np.argsort(self.blacklist[chrom][:, 0])].T
        last = np.maximum.accumulate(np.minimum(-(-ends // bin_size), bin_count))
        first = np.maximum(starts // bin_size, np.append(0, last[:-1]))
        return ragged_range(first, np.maximum(0, last - first))

    def bins_on(self, genome: Genome, size: int) -> dict[int, Ints]:
        """The masked bins of the chromosomes that have any, by their numbers in order."""
        listed = {genome.numbers[chrom] for chrom in self.blacklist if chrom in genome.numbers}
        numbers = sorted(listed.union(np.flatnonzero(are_organelles(genome.names)).tolist()))
        return {it: self.bins(genome.names[it], size, genome.lengths[it] // size) for it in numbers}

    def blacklisted(self, track: Track) -> Mapping[str, float]:
        """The track's total in blacklisted bins, by nuclear chromosome."""
        if track not in self._totals:
            self._totals[track] = {
                chrom: track.sum_of(chrom, self.bins(chrom, track.bin_size, track.length(chrom)))
                for chrom in self.blacklist
                if not is_organelle(chrom)
            }
        return self._totals[track]

    def depth(self, track: Track) -> Depth:
        organelles = np.flatnonzero(are_organelles(track.listed))
        organelle = float(sum(track.total_on(track.listed[it]) for it in organelles))
        blacklisted = float(sum(self.blacklisted(track).values()))
        return Depth(track.total - organelle - blacklisted, organelle, blacklisted)
