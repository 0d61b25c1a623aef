"""Finding the blocks that may hold a peak at some time point."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from chromview_core import limits
from chromview_core.arrays import Floats, Ints, ragged_range
from chromview_core.batches import Batch, batches
from chromview_core.chromtime.background import (
    TimePoint,
    discovery_threshold,
    enriched_bins,
)
from chromview_core.chromtime.block_counts import Blocks, Evidence
from chromview_core.errors import InputError
from chromview_core.messages import mention
from chromview_core.runtime import Runtime

_JOIN_GAP = 3
_FLANK = 5
_SHORT_INTERVAL_BASES = 400
_CHROMOSOME_STRIDE = 1 << 40  # Puts all chromosomes on one axis, too far apart to be joined.

Intervals = tuple[Ints, Ints]


def find_blocks(series: Sequence[TimePoint], runtime: Runtime) -> Evidence:
    """The blocks of these time points, with the reads in them."""
    genome, options = series[0].genome, series[0].options
    numbers = np.flatnonzero(np.any([time.has_reads for time in series], axis=0))
    walls = _masked_bins(series[0])
    tested = batches(genome, numbers, options.bin_size)
    intervals, seeds = _enriched_intervals(series, tested, walls, runtime)
    if not seeds.any():
        raise InputError(
            "no bin is enriched over the background at any time point; "
            "check that the samples are not controls, or raise "
            + mention("bin_size")
            + " or "
            + mention("q_value_seed")
        )
    lengths = genome.lengths // options.bin_size
    evidence = gather(series, _partitions(intervals, genome.names, lengths, walls), runtime)
    blocks = evidence.blocks
    if not options.merge_peaks:
        blocks = _split(evidence, intervals, _SHORT_INTERVAL_BASES // options.bin_size)
    limits.require_at_most(int(blocks.sizes.max()), limits.BLOCK_BINS, "bins in one block")
    used, chromosome = np.unique(blocks.chromosome, return_inverse=True)
    names = tuple(genome.names[number] for number in used)
    blocks = replace(blocks, chromosomes=names, chromosome=chromosome)
    return replace(evidence, blocks=blocks, seeds=seeds)


def gather(series: Sequence[TimePoint], blocks: Blocks, runtime: Runtime) -> Evidence:
    """The reads of any time points in given blocks."""
    shape = len(series), int(blocks.offsets[-1])
    counts, expected = np.empty(shape, np.int32), np.empty(shape)

    genome = series[0].genome
    used, inverse = np.unique(blocks.chromosome, return_inverse=True)
    numbers = np.array([genome.numbers[blocks.chromosomes[it]] for it in used])[inverse]

    def fill(unit: tuple[Batch, int]) -> None:
        batch, time = unit
        own = np.flatnonzero((numbers >= batch.numbers[0]) & (numbers <= batch.numbers[-1]))
        origins = batch.edges[np.searchsorted(batch.numbers, numbers[own])]
        bins = ragged_range(origins + blocks.start[own], blocks.sizes[own])
        columns = ragged_range(blocks.offsets[own], blocks.sizes[own])
        counts[time, columns] = series[time].counts(batch)[bins]
        expected[time, columns] = series[time].expected(batch)[bins]

    def distinct(values: Floats) -> tuple[Floats, Ints]:
        levels = np.unique(values)
        return levels, np.searchsorted(levels, values).astype(np.int32)

    units = product(
        batches(genome, np.unique(numbers), series[0].options.bin_size), range(len(series))
    )
    runtime.map(fill, units, "Collecting reads in blocks")
    levels, indices = zip(*runtime.map(distinct, expected, "Indexing the background"), strict=True)
    level_time = np.repeat(np.arange(len(series)), [len(values) for values in levels])
    level = np.stack(indices)
    level += np.searchsorted(level_time, np.arange(len(series)))[:, None]
    totals = np.array([time.total for time in series])
    unknown = np.full(len(series), -1)
    scales = np.array([time.scale or 1.0 for time in series])
    return Evidence(
        blocks, counts, level, np.concatenate(levels), level_time, totals, unknown,
        scales if any(time.scale for time in series) else None,
    )  # fmt: skip


def _masked_bins(time: TimePoint) -> Ints:
    """On the common axis, in order, between two that lie beyond its ends. No block crosses one."""
    bins = [own + number * _CHROMOSOME_STRIDE for number, own in time.masked.items()]
    beyond = len(time.genome.names) * _CHROMOSOME_STRIDE
    return np.concatenate([[-_CHROMOSOME_STRIDE], *bins, [beyond]])


def _enriched_intervals(
    series: Sequence[TimePoint], parts: Sequence[Batch], walls: Ints, runtime: Runtime
) -> tuple[list[Intervals], Ints]:
    """Per time point, its intervals on the common axis and its number of seeds."""
    options = series[0].options
    limit = max(options.q_value_seed, options.p_value_extend)

    def find(time: TimePoint, inner: Runtime) -> tuple[Intervals, int]:
        def test(batch: Batch) -> tuple[Ints, Floats]:
            bins, p_values = enriched_bins(time.counts(batch), time.expected(batch), limit)
            numbers, bins = batch.locate(bins)
            return bins + numbers * _CHROMOSOME_STRIDE, p_values

        tested = inner.map(test, parts, "Testing bins")
        bins, p_values = (np.concatenate(column) for column in zip(*tested, strict=True))
        is_seed = p_values <= discovery_threshold(p_values, time.genome_bins, options.q_value_seed)
        kept = bins[is_seed | (p_values <= options.p_value_extend)]
        starts, ends = _join(kept, kept + 1, 0, walls[:0])
        seeded = np.unique(np.searchsorted(ends, bins[is_seed], side="right"))
        gap = options.min_gap // options.bin_size + 1
        return _join(starts[seeded], ends[seeded], gap, walls), int(is_seed.sum())

    found = replace(runtime, executor=None).distribute(find, series, "Finding blocks")
    return [intervals for intervals, _ in found], np.array([seeds for _, seeds in found])


def _join(starts: Ints, ends: Ints, gap: int, walls: Ints) -> Intervals:
    """Join intervals, sorted by start, that are at most `gap` apart with no wall between."""
    if not len(starts):
        return starts, ends
    reach = np.maximum.accumulate(ends)
    breaks = np.flatnonzero(
        (starts[1:] - reach[:-1] > gap) | (np.diff(np.searchsorted(walls, starts)) > 0)
    )
    return starts[np.append(0, breaks + 1)], reach[np.append(breaks, -1)]


def _partitions(
    intervals: Sequence[Intervals], chromosomes: tuple[str, ...], lengths: Ints, walls: Ints
) -> Blocks:
    starts, ends = (np.concatenate(column) for column in zip(*intervals, strict=True))
    order = np.argsort(starts, kind="stable")
    starts, ends = _join(starts[order], ends[order], _JOIN_GAP, walls)
    flanks = np.minimum(_FLANK, (starts[1:] - ends[:-1]) // 2)
    chromosome = starts // _CHROMOSOME_STRIDE
    origin = chromosome * _CHROMOSOME_STRIDE
    next_wall = np.searchsorted(walls, starts)
    low = np.maximum(starts - np.append(_FLANK, flanks), walls[next_wall - 1] + 1)
    high = np.minimum(ends + np.append(flanks, _FLANK), walls[next_wall])
    return Blocks(
        chromosomes,
        chromosome,
        start=np.maximum(0, low - origin),
        end=np.minimum(lengths[chromosome], high - origin),
        partition=np.arange(len(starts)) - np.searchsorted(chromosome, chromosome) + 1,
        piece=np.zeros(len(starts), np.int64),
    )


def _split(evidence: Evidence, intervals: Sequence[Intervals], shortest: int) -> Blocks:
    """Cut partitions where peaks leave a gap. Works on the partitions' bins laid end to end."""
    whole = evidence.blocks
    size = int(whole.offsets[-1])
    axis_starts = whole.chromosome * _CHROMOSOME_STRIDE + whole.start
    uncovered = np.full(size, evidence.times)
    weakest = np.full(size, np.inf)  # The smallest count / expected of the time points in a gap.
    for time, (starts, ends) in enumerate(intervals):
        owner = np.searchsorted(axis_starts, starts, side="right") - 1
        kept = (np.bincount(owner)[owner] < 2) | (ends - starts >= shortest)
        owner = owner[kept]
        shift = whole.offsets[owner] - axis_starts[owner]
        starts, ends = starts[kept] + shift, ends[kept] + shift
        uncovered[ragged_range(starts, ends - starts)] -= 1
        before = np.flatnonzero(owner[1:] == owner[:-1])
        gaps = ragged_range(ends[before], starts[before + 1] - ends[before])
        ratios = evidence.counts[time, gaps] / evidence.level_expected[evidence.level[time, gaps]]
        weakest[gaps] = np.minimum(weakest[gaps], ratios)

    change = np.diff(uncovered, prepend=0, append=0).astype(float)
    change[whole.offsets] = np.nan  # A partition's edge ends a run, as neither a rise nor a fall.
    edges = np.flatnonzero(change != 0)
    is_stretch = (change[edges[:-1]] > 0) & (change[edges[1:]] < 0)
    is_stretch &= np.isfinite(np.minimum.reduceat(weakest, edges[:-1]))
    stretches = zip(edges[:-1][is_stretch].tolist(), edges[1:][is_stretch].tolist(), strict=True)
    cuts = np.array([low + weakest[low:high].argmin() for low, high in stretches], np.int64)

    bounds = np.union1d(whole.offsets, cuts)
    owner = np.searchsorted(whole.offsets, bounds[:-1], side="right") - 1
    shift = whole.start[owner] - whole.offsets[owner]
    rank = np.arange(len(owner)) - np.searchsorted(owner, owner) + 1
    return Blocks(
        whole.chromosomes,
        whole.chromosome[owner],
        start=bounds[:-1] + shift,
        end=bounds[1:] + shift,
        partition=whole.partition[owner],
        piece=np.where(np.bincount(owner)[owner] > 1, rank, 0),
    )
