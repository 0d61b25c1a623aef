"""Reads per bin, the number expected without enrichment, and the Poisson test between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from chromview_core.arrays import Floats, Ints
from chromview_core.chromtime.options import Options
from chromview_core.genome import Genome
from chromview_core.jit import kernel

_WINDOW_HALF_WIDTHS = (500, 2500, 10_000)


class BinnedReads(Protocol):
    """What the engine needs of a stored track."""

    @property
    def chromosomes(self) -> tuple[str, ...]: ...
    def counts(self, chrom: str, bin_size: int, bin_count: int) -> Ints: ...
    def total_at(self, bin_size: int) -> float: ...


@dataclass(frozen=True, eq=False)
class TimePoint:
    """The pooled replicates of one time point, with their pooled controls."""

    reads: Sequence[BinnedReads]
    controls: Sequence[BinnedReads]
    genome: Genome
    options: Options

    @cached_property
    def chromosomes(self) -> tuple[str, ...]:
        """Those with reads, in the genome's order."""
        with_reads = {chrom for track in self.reads for chrom in track.chromosomes}
        return tuple(chrom for chrom in self.genome.sizes if chrom in with_reads)

    @cached_property
    def genome_bins(self) -> int:
        return sum(size // self.options.bin_size for size in self.genome.sizes.values())

    @cached_property
    def total(self) -> float:
        return sum(track.total_at(self.options.bin_size) for track in self.reads)

    @cached_property
    def control_total(self) -> float:
        return sum(track.total_at(self.options.bin_size) for track in self.controls)

    def counts(self, chrom: str) -> Ints:
        return self._pooled(self.reads, chrom)

    def expected(self, chrom: str) -> Floats:
        bin_size = self.options.bin_size
        if not self.controls:
            everywhere = max(1.0, self.total / self.genome_bins)
            return np.full(self.genome.sizes[chrom] // bin_size, everywhere)
        return _local_background(
            self._pooled(self.controls, chrom),
            np.array([max(1, bases // bin_size) for bases in _WINDOW_HALF_WIDTHS]),
            self.control_total / self.genome_bins,
            self.total / self.control_total,
            float(self.options.min_expected_reads),
        )

    def _pooled(self, tracks: Sequence[BinnedReads], chrom: str) -> Ints:
        bin_size = self.options.bin_size
        bin_count = self.genome.sizes[chrom] // bin_size
        pooled = tracks[0].counts(chrom, bin_size, bin_count)
        for track in tracks[1:]:
            pooled = pooled + track.counts(chrom, bin_size, bin_count)
        return pooled


@kernel
def _local_background(
    control: Ints, half_widths: Ints, genome_rate: float, depth_ratio: float, floor: float
) -> Floats:
    size = len(control)
    below = np.empty(size + 1)
    below[0] = running = 0
    for position in range(size):
        running += control[position]
        below[position + 1] = running
    expected = np.empty(size)
    for position in range(size):
        rate = genome_rate
        for half in half_widths:
            low, high = max(0, position - half + 1), min(size, position + half + 1)
            rate = max(rate, (below[high] - below[low]) / (high - low))
        expected[position] = max(rate * depth_ratio, floor)
    return expected


@kernel
def poisson_tail(count: int | np.int64, mean: float) -> float:
    """P(Poisson(mean) >= count), for a count of at least 1. Sums the tail that shrinks."""
    term = math.exp(count * math.log(mean) - mean - math.lgamma(count + 1.0))
    total = 0.0
    if count > mean:
        while term > total * 1e-16:
            total += term
            count += 1
            term *= mean / count
        return total
    while count > 0 and term > total * 1e-16:
        term *= count / mean
        count -= 1
        total += term
    return 1.0 - total


@kernel
def enriched_bins(counts: Ints, expected: Floats, limit: float) -> tuple[Ints, Floats]:
    """The bins whose p-value is at most `limit` (under 1), and those p-values."""
    bins = np.empty(len(counts), np.int32)
    p_values = np.empty(len(counts))
    found = 0
    # Most bins repeat the expected count and the read count of a recent one.
    recent_means, recent_tails = np.zeros(64), np.zeros(64)
    for position in range(len(counts)):
        count, mean = np.int64(counts[position]), expected[position]
        if count == 0 or (count <= mean and limit < 0.5):
            continue
        if count < 64 and recent_means[count] == mean:
            tail = recent_tails[count]
        else:
            tail = poisson_tail(count, mean)
            if count < 64:
                recent_means[count], recent_tails[count] = mean, tail
        if tail <= limit:
            bins[found], p_values[found] = position, tail
            found += 1
    return bins[:found].copy(), p_values[:found].copy()


def discovery_threshold(p_values: Floats, tests: int, rate: float) -> float:
    """Benjamini-Hochberg: p-values at or under the result pass. Those over `rate` may be left out.

    Shrinking the threshold to fit what passes it reaches the step-up rule's answer with no sort.
    """
    passing = p_values[p_values <= rate]
    while len(fewer := passing[passing <= rate * len(passing) / tests]) < len(passing):
        passing = fewer
    return float(passing.max()) if len(passing) else -1.0
