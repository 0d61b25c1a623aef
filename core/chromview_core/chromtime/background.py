"""Reads per bin, the number expected without enrichment, and the Poisson test between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chromview_core.arrays import Bools, Floats, Ints
from chromview_core.batches import Batch, batches
from chromview_core.chromtime.options import Options
from chromview_core.genome import Genome
from chromview_core.jit import kernel, kernel_part
from chromview_core.mask import Mask, are_organelles
from chromview_core.tracks import Track

_WINDOW_HALF_WIDTHS = (500, 2500, 10_000)
# Strays hold at most this share of the reads together, each at under this of the others' density.
_STRAY_SHARE, _STRAY_DENSITY = 0.05, 0.1


@dataclass(frozen=True, eq=False)
class TimePoint:
    """The pooled replicates of one time point, with their pooled controls."""

    reads: Sequence[Track]
    controls: Sequence[Track]
    genome: Genome
    options: Options
    mask: Mask | None = None  # As published, there is none.
    scale: float | None = None  # What spike-in factors multiply the pooled counts by.

    @cached_property
    def has_reads(self) -> Bools:
        """For each of the genome's chromosomes. One that is masked whole has none."""
        filled: Bools = self._depths > 0
        return filled & ~are_organelles(self.genome.names) if self.mask else filled

    @cached_property
    def batches(self) -> list[Batch]:
        return batches(self.genome, np.flatnonzero(self.has_reads), self.options.bin_size)

    @cached_property
    def is_sequenced(self) -> Bools:
        """The chromosomes over which depth and background are taken.

        A file of one chromosome often keeps the whole genome's header, and a few stray reads.
        """
        if self.mask is None:
            return np.ones(len(self.genome.names), bool)
        reads, sizes = self._depths[self.has_reads], self.genome.lengths[self.has_reads]
        order = np.argsort(reads / sizes, kind="stable")
        reads, sizes = reads[order], sizes[order]
        few = np.cumsum(reads) <= _STRAY_SHARE * reads.sum()
        stray = few & (reads * sizes[~few].sum() < _STRAY_DENSITY * sizes * reads[~few].sum())
        sequenced = self.has_reads.copy()
        sequenced[np.flatnonzero(self.has_reads)[order[stray]]] = False
        return sequenced

    @cached_property
    def genome_bins(self) -> int:
        bins = int((self.genome.lengths[self.is_sequenced] // self.options.bin_size).sum())
        masked = (len(own) for number, own in self.masked.items() if self.is_sequenced[number])
        return max(1, bins - sum(masked))

    @cached_property
    def total(self) -> float:
        return self._total(self.reads)

    @cached_property
    def control_total(self) -> float:
        return self._total(self.controls)

    @cached_property
    def masked(self) -> dict[int, Ints]:
        return self.mask.bins_on(self.genome, self.options.bin_size) if self.mask else {}

    def counts(self, batch: Batch) -> Ints:
        return batch.pooled(self.reads, self.masked)

    def expected(self, batch: Batch) -> Floats:
        bin_size = self.options.bin_size
        if not self.controls:
            return np.full(batch.edges[-1], max(1.0, self.total / self.genome_bins))
        return _local_background(
            batch.pooled(self.controls, self.masked),
            batch.edges,
            batch.placed(self.masked),
            np.array([max(1, bases // bin_size) for bases in _WINDOW_HALF_WIDTHS]),
            self.control_total / self.genome_bins,
            self.total / self.control_total,
            float(self.options.min_expected_reads),
        )

    @cached_property
    def _depths(self) -> Floats:
        return np.asarray(sum(track.totals_on(self.genome) for track in self.reads))

    def _total(self, tracks: Sequence[Track]) -> float:
        totals = np.zeros(len(self.genome.names))
        for track in tracks:
            totals += track.totals_on(self.genome, self.options.bin_size)
            for chrom, reads in self.mask.blacklisted(track).items() if self.mask else ():
                totals[self.genome.numbers.get(chrom, [])] -= reads
        return float(totals[self.is_sequenced].sum())


@kernel
def _local_background(
    control: Ints,
    edges: Ints,
    masked: Ints,
    half_widths: Ints,
    genome_rate: float,
    depth_ratio: float,
    floor: float,
) -> Floats:
    """`masked` bins, in order, count as having the genome's rate."""
    below, expected = np.empty(len(control) + 1), np.empty(len(control))
    upcoming = 0
    for chromosome in range(len(edges) - 1):
        first, size = edges[chromosome], edges[chromosome + 1] - edges[chromosome]
        below[0] = running = passed = 0
        for position in range(size):
            running += control[first + position]
            if upcoming < len(masked) and masked[upcoming] == first + position:
                passed, upcoming = passed + 1, upcoming + 1
            below[position + 1] = running + passed * genome_rate
        for position in range(size):
            rate = genome_rate
            for half in half_widths:
                low, high = max(0, position - half + 1), min(size, position + half + 1)
                rate = max(rate, (below[high] - below[low]) / (high - low))
            expected[first + position] = max(rate * depth_ratio, floor)
    return expected


@kernel_part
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


def significant_bins(time: TimePoint) -> list[tuple[Ints, Floats]]:
    """For each of its batches, the bins that seed blocks, and their reads above the expected."""
    rate, tested = time.options.q_value_seed, []
    for batch in time.batches:
        counts, expected = time.counts(batch), time.expected(batch)
        bins, p_values = enriched_bins(counts, expected, rate)
        tested.append((bins, counts[bins] - expected[bins], p_values))
    p_values = np.concatenate([p for *_, p in tested])
    limit = discovery_threshold(p_values, time.genome_bins, rate)
    return [(bins[p <= limit], above[p <= limit]) for bins, above, p in tested]
