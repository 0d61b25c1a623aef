"""Signal tracks of any format: streaming, checking and binning them, and their maxima."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from chromview_core.arrays import Bools, Floats, Ints, Numbers
from chromview_core.binned import Binned
from chromview_core.genome import Genome
from chromview_core.io.bins import Bins, Line
from chromview_core.io.formats import BIGWIG, container
from chromview_core.io.placement import Placement
from chromview_core.io.report import FileReport
from chromview_core.io.signal.batch import Signal
from chromview_core.io.signal.bedgraph import text_signal
from chromview_core.io.signal.bigwig import BigWig
from chromview_core.jit import kernel
from chromview_core.runtime import UNWATCHED, Runtime

if TYPE_CHECKING:
    import polars as pl


def stream_signal(placement: Placement, runtime: Runtime = UNWATCHED) -> Iterator[Signal]:
    """The intervals of the placement's file that have a finite value, in the file's order."""
    if container(placement.path) is not BIGWIG:
        return _placed(text_signal(placement), placement, runtime)
    placement.format, file = "bigWig", BigWig(placement.path)
    indices = placement.index_header(file.sizes)
    return _placed(file.read(file.blocks(), indices), placement, runtime)


def check_signal(
    path: Path, genome: Genome | None = None, runtime: Runtime = UNWATCHED
) -> FileReport:
    placement = Placement(path, genome)
    for _ in stream_signal(placement, runtime):
        pass
    return placement.report("signal")


def bin_signal(
    path: Path, genome: Genome, bin_size: int, runtime: Runtime = UNWATCHED
) -> tuple[Binned, FileReport]:
    """`length // bin_size` means for each chromosome that the file names. Gaps count as zero."""
    placement, bins = Placement(path, genome), Bins(genome, bin_size, np.float32)
    for signal in stream_signal(placement, runtime):
        _add_areas(*signal, bins.table(placement), bin_size, 1 / bin_size, bins.values)
    return bins.by_chromosome(placement), placement.report("signal")


def bin_areas(
    batches: Iterable[Signal], placement: Placement, genome: Genome, bin_size: int
) -> Binned:
    """Value times bases in each bin, in double precision: exact where values are whole."""
    bins = Bins(genome, bin_size, np.float64)
    for signal in batches:
        _add_areas(*signal, bins.table(placement), bin_size, 1.0, bins.values)
    return bins.by_chromosome(placement)


def signal_maxima(
    path: Path, genome: Genome, regions: "pl.DataFrame", runtime: Runtime = UNWATCHED
) -> tuple[Floats, float]:
    """Each region's exact maximum, and the mean over the whole genome. Gaps count as zero."""
    placement, line = Placement(path, genome), Line(genome)
    starts, ends = line.spans(regions)
    # The regions' ends cut the line into segments, so that regions may overlap.
    cuts = np.unique(np.concatenate([[0, line.length], starts, ends]))
    maxima, covered = np.full(len(cuts) - 1, -np.inf), np.zeros(len(cuts) - 1, np.int64)

    def gather(batches: Iterable[Signal]) -> float:
        return sum(_gather(*part, line.table(placement), cuts, maxima, covered) for part in batches)

    file = BigWig(path) if container(path) is BIGWIG else None
    if file is None or file.area is None:
        area = gather(stream_signal(placement, runtime))
        placement.report("signal")
    else:
        # Only blocks that touch a region are read, and the header gives the area.
        indices, blocks = placement.index_header(file.sizes), file.blocks()
        table = line.table(placement)[indices]
        touching = blocks[_touch(blocks, table, starts, ends)]
        gather(_placed(file.read(touching, indices), placement, runtime))
        others = _finite(file.read(blocks[table[blocks["chrom"], 1] == 0], indices), placement)
        area = file.area - sum(_area(signal, path, runtime) for signal, _ in others)
    np.maximum(maxima, 0, out=maxima, where=covered < np.diff(cuts))
    spans = np.searchsorted(cuts, starts), np.searchsorted(cuts, ends)
    return _maxima_of_spans(maxima, *spans), area / sum(genome.sizes.values())


def _area(signal: Signal, path: Path, runtime: Runtime) -> float:
    runtime.report(f"Reading {path.name}")
    return float(np.sum((signal.end - signal.start) * signal.value, dtype=np.float64))


def _touch(blocks: Numbers, table: Ints, starts: Ints, ends: Ints) -> Bools:
    first = table[blocks["chrom"], 0] + blocks["start"]
    last = table[blocks["last_chrom"], 0] + blocks["end"]
    begun = np.searchsorted(np.sort(starts), last)
    return np.asarray(begun > np.searchsorted(np.sort(ends), first, "right"))


def _finite(
    batches: Iterable[tuple[Signal, float]], placement: Placement
) -> Iterator[tuple[Signal, float]]:
    for signal, fraction in batches:
        finite = np.isfinite(signal.value)
        placement.drop("without a value", len(finite) - int(np.count_nonzero(finite)))
        yield signal if finite.all() else signal.take(finite), fraction


def _placed(
    batches: Iterable[tuple[Signal, float]], placement: Placement, runtime: Runtime
) -> Iterator[Signal]:
    for signal, fraction in _finite(batches, placement):
        runtime.report(f"Reading {placement.path.name}", fraction)
        yield signal.take(placement.keep(signal.chrom, signal.start, signal.end))


@kernel
def _add_areas(
    chrom: Ints, start: Ints, end: Ints, value: Floats, table: Ints, bin_size: int, scale: float,
    bins: Floats,
) -> None:  # fmt: skip
    for row in range(len(chrom)):
        if value[row] == 0:
            continue
        at, last = np.int64(start[row]), min(end[row], table[chrom[row], 1] * bin_size)
        number = at // bin_size
        while at < last:
            stop = min(last, (number + 1) * bin_size)
            bins[table[chrom[row], 0] + number] += value[row] * ((stop - at) * scale)
            at, number = stop, number + 1


@kernel
def _gather(
    chrom: Ints, start: Ints, end: Ints, value: Floats, table: Ints, cuts: Ints, maxima: Floats,
    covered: Ints,
) -> float:  # fmt: skip
    """Update each segment's maximum and covered bases, and return the intervals' area."""
    area, segment = 0.0, 0
    for row in range(len(chrom)):
        offset, size = table[chrom[row], 0], table[chrom[row], 1]
        at, last = offset + start[row], offset + min(end[row], size)
        if at >= last:
            continue
        area += float(value[row]) * (last - at)
        if not cuts[segment] <= at < cuts[segment + 1]:
            segment, above = 0, len(cuts) - 1
            while above - segment > 1:
                middle = (segment + above) // 2
                segment, above = (middle, above) if cuts[middle] <= at else (segment, middle)
        while True:
            stop = min(last, cuts[segment + 1])
            maxima[segment] = max(maxima[segment], value[row])
            covered[segment] += stop - at
            if stop == last:
                break
            at, segment = stop, segment + 1
    return area


@kernel
def _maxima_of_spans(maxima: Floats, first: Ints, last: Ints) -> Floats:
    found = np.zeros(len(first))
    for region in range(len(first)):
        for segment in range(first[region], last[region]):
            if segment == first[region] or maxima[segment] > found[region]:
                found[region] = maxima[segment]
    return found
