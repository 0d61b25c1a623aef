"""Stored tracks, read many short chromosomes at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from chromview_core.arrays import Ints
from chromview_core.genome import Genome
from chromview_core.mask import NO_BINS
from chromview_core.tracks import Track

_BATCH_BINS = 1 << 18


@dataclass(frozen=True, eq=False)
class Batch:
    """Chromosomes with their bins end to end, so that scaffolds need no step each."""

    genome: Genome
    bin_size: int
    numbers: Ints  # In the genome, in its order.
    edges: Ints  # Where each starts, and then the number of bins.

    def locate(self, bins: Ints) -> tuple[Ints, Ints]:
        """The chromosomes' numbers for bins in order, and the bins counted from their starts."""
        counts = np.diff(np.searchsorted(bins, self.edges))
        return np.repeat(self.numbers, counts), bins - np.repeat(self.edges[:-1], counts)

    def placed(self, bins: Mapping[int, Ints]) -> Ints:
        """Where some bins, given by their chromosomes' numbers, lie in the batch."""
        own = np.flatnonzero(np.isin(self.numbers, list(bins)))
        return np.concatenate([NO_BINS, *(bins[self.numbers[at]] + self.edges[at] for at in own)])

    def pooled(self, tracks: Sequence[Track], masked: Mapping[int, Ints] | None = None) -> Ints:
        pooled = tracks[0].counts_on(self.genome, self.numbers, self.bin_size)
        for track in tracks[1:]:
            pooled += track.counts_on(self.genome, self.numbers, self.bin_size)
        pooled[self.placed(masked or {})] = 0
        return pooled


def batches(genome: Genome, numbers: Ints, bin_size: int) -> list[Batch]:
    """A long chromosome is a batch of its own."""
    sizes = genome.lengths[numbers] // bin_size
    breaks = np.diff((np.cumsum(sizes) - sizes) // _BATCH_BINS) | (sizes[1:] >= _BATCH_BINS // 4)
    cuts = np.flatnonzero(breaks) + 1
    parts = zip(np.split(numbers, cuts), np.split(sizes, cuts), strict=True)
    return [
        Batch(genome, bin_size, own, np.append(0, np.cumsum(bins)))
        for own, bins in parts
        if len(own)
    ]


@dataclass(frozen=True, eq=False)
class BatchRegions:
    """The rows of a table that lie in one batch."""

    batch: Batch
    rows: Ints
    starts: Ints  # In bases, on their own chromosomes.
    ends: Ints
    origins: Ints  # By row, where its chromosome's bins start in the batch.
    sizes: Ints  # And their number.

    def bins(self, positions: Ints) -> Ints:
        """In the batch, of a position for each row. None leaves its chromosome but for its end."""
        return np.asarray(self.origins + (positions // self.batch.bin_size).clip(0, self.sizes))


def in_batches(regions: pl.DataFrame, genome: Genome, bin_size: int) -> list[BatchRegions]:
    """Those of the genome's batches that hold any of the regions."""
    numbers = regions["chrom"].cast(pl.String).cast(pl.Enum(genome.names)).to_physical().to_numpy()
    starts, ends = (regions[it].to_numpy().astype(np.int64) for it in ("start", "end"))
    order, found = np.argsort(numbers, kind="stable"), []
    parts = batches(genome, np.arange(len(genome.names)), bin_size)
    cuts = np.searchsorted(numbers[order], [it.numbers[0] for it in parts[1:]])
    for batch, rows in zip(parts, np.split(order, cuts), strict=True):
        if len(rows):
            at = numbers[rows] - batch.numbers[0]
            origins, sizes = batch.edges[at], np.diff(batch.edges)[at]
            found.append(BatchRegions(batch, rows, starts[rows], ends[rows], origins, sizes))
    return found
