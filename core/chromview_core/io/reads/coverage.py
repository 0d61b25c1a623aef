"""The coverage of reads extended to their fragments: in regions, and at a locus for drawing."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from chromview_core.arrays import Floats, Ints
from chromview_core.assays import Counting
from chromview_core.genome import Genome, Locus
from chromview_core.io.bins import Line
from chromview_core.io.formats import BAM, CRAM, container
from chromview_core.io.placement import Placement, header_name, read_placed
from chromview_core.io.reads.bam import interpret
from chromview_core.io.reads.bam_index import find_index
from chromview_core.io.reads.counting import stream_reads
from chromview_core.io.reads.excerpts import alignments_at
from chromview_core.io.reads.fragment_length import LONGEST, USUAL_LENGTH, fragment_length
from chromview_core.io.reads.header import alignment_sizes
from chromview_core.io.signal.bigwig_locus import grid
from chromview_core.jit import kernel
from chromview_core.runtime import UNWATCHED, Runtime
from chromview_core.tracks import Statistic

if TYPE_CHECKING:
    import polars as pl

_CUT_REACH = 100  # A cut site covers this much on both sides, as in the TimelessFlex paper.
_GAP = 2 * LONGEST  # Between chromosomes, so that no extended read reaches another.
_REGIONS_AT_ONCE = 20_000
_MATE_REACH = 2000
_MOST_DRAWN = 200_000  # Alignments. Beyond this, the stored counts are quicker and as smooth.
_WIDEST_DRAWN = 2_000_000


def read_maxima(
    paths: Path | Sequence[Path],
    genome: Genome,
    regions: "pl.DataFrame",
    cut_sites: bool = False,
    runtime: Runtime = UNWATCHED,
    with_duplicates: Collection[Path] = (),
) -> tuple[Floats, float]:
    """Each region's greatest depth of fragments, and the mean depth over the whole genome.

    Single reads are extended to the fragment length that their strands' offset shows. With
    `cut_sites`, each 5' end covers the 200 bases around it instead. Several files are pooled.
    """
    pooled: tuple[list[Ints], list[Ints]] = [], []
    for path in [paths] if isinstance(paths, Path) else paths:
        extents = _extents(path, genome, cut_sites, path in with_duplicates, runtime)
        for side, positions in zip(pooled, extents, strict=True):
            side.append(positions)
        del extents, positions  # So that `_sorted` can free them.
    starts, ends = (_sorted(side, path, runtime) for side in pooled)
    first, last = (side.astype(starts.dtype) for side in Line(genome, _GAP).spans(regions))
    maxima = np.zeros(len(first))
    for at in range(0, len(first), _REGIONS_AT_ONCE):
        runtime.report(f"Reading {path.name}")
        part = slice(at, at + _REGIONS_AT_ONCE)
        begun, ended = (np.searchsorted(side, first[part], "right") for side in (starts, ends))
        _greatest_depths(starts, ends, begun, ended, last[part], maxima[part])
    maxima[last <= first] = 0
    bases = int(ends.sum(dtype=np.uint64)) - int(starts.sum(dtype=np.uint64))
    return maxima, bases / sum(genome.sizes.values())


def fragment_coverage(
    path: Path,
    genome: Genome,
    locus: Locus,
    points: int,
    statistic: Statistic = "mean",
    cut_sites: bool = False,
    keeps_duplicates: bool = False,
) -> tuple[Ints, Floats] | None:
    """Edges and values as from `Track.summarize`, in counts per base.

    Each fragment's count (two with `cut_sites`) is spread over its length, so that the values times
    a bin's size are on the scale of binned counts. None unless the file is an indexed BAM or CRAM
    and the locus has few enough reads to fetch at once.
    """
    edges = grid(locus, points)
    first, last = int(edges[0]), int(edges[-1])
    rows = _fetch(path, genome, Locus(locus.chrom, first, last))
    if rows is None:
        return None
    _, start, end, strand = interpret(rows, keeps_duplicates)
    # A single read is centred where it is counted.
    centre = np.where(strand > 0, start, end) + strand * (0 if cut_sites else Counting.shift)
    start = np.where(strand == 0, start, centre - USUAL_LENGTH // 2)
    end = np.where(strand == 0, end, centre + USUAL_LENGTH // 2)
    weights, span = (1 + (cut_sites & (strand == 0))) / (end - start), last - first
    rises, falls = (
        np.bincount((at - first).clip(0, span), weights, span + 1) for at in (start, end)
    )
    depth = np.cumsum(rises - falls, dtype=np.float64)[:-1].round(10)
    grouped = depth.reshape(len(edges) - 1, -1)
    return edges, grouped.max(axis=1) if statistic == "max" else grouped.mean(axis=1)


def _fetch(path: Path, genome: Genome, locus: Locus) -> Ints | None:
    format = container(path)
    index = find_index(path, format is CRAM) if format in (BAM, CRAM) else None
    if index is None or locus.span > _WIDEST_DRAWN:
        return None
    if (name := header_name(path, alignment_sizes, genome, locus.chrom)) is None:
        return np.zeros((0, 6), np.int32)
    around = Locus(name, max(0, locus.start - _MATE_REACH), locus.end + _MATE_REACH)
    return alignments_at(path, index, around, _MOST_DRAWN)


def _extents(
    path: Path, genome: Genome, cut_sites: bool, keeps_duplicates: bool, runtime: Runtime
) -> tuple[Ints, Ints]:
    """Where the file's fragments start on the genome's line, and where they end."""

    def read(placement: Placement) -> tuple[list[list[Ints]], int]:
        line = Line(genome, _GAP)
        dtype = np.uint32 if line.length < 2**32 else np.int64
        parts: list[list[Ints]] = [[np.zeros(0, dtype)] for _ in range(4)]
        single_bases = 0
        for reads in stream_reads(placement, runtime):
            offset, size = line.table(placement)[reads.chrom].T
            start, end = ((offset + np.minimum(at, size)).astype(dtype) for at in reads[1:3])
            whole = reads.strand == 0
            picked = start[reads.strand > 0], end[reads.strand < 0], start[whole], end[whole]
            for part, positions in zip(parts, picked, strict=True):
                part.append(positions)
            single_bases += int((reads.end - reads.start)[~whole].sum())
        return parts, single_bases

    (parts, single_bases), placement = read_placed(path, genome, read, keeps_duplicates)
    placement.report("reads")
    if cut_sites:
        sites = np.concatenate([positions for part in parts for positions in part])
        return sites - _CUT_REACH, sites + _CUT_REACH
    forward, backward = _sorted(parts[0], path, runtime), _sorted(parts[1], path, runtime)
    split, singles = len(forward), len(forward) + len(backward)
    length = fragment_length(forward, backward, single_bases // max(1, singles))
    starts = np.concatenate([forward, backward, *parts[2]])
    del forward, backward
    ends = np.concatenate([starts[:singles], *parts[3]])
    ends[:split] += length
    starts[split:singles] -= length
    return starts, ends


def _sorted(pieces: list[Ints], path: Path, runtime: Runtime) -> Ints:
    """Empties `pieces`, to free their memory."""
    runtime.report(f"Reading {path.name}")
    joined = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
    pieces.clear()
    joined.sort()
    return joined


@kernel
def _greatest_depths(
    starts: Ints, ends: Ints, begun: Ints, ended: Ints, last: Ints, maxima: Floats
) -> None:
    """Depth only rises at a start. `begun` and `ended` count fragments at a region's first base."""
    for region in range(len(last)):
        start, end = begun[region], ended[region]
        greatest = start - end
        while start < len(starts) and starts[start] < last[region]:
            while end < len(ends) and ends[end] <= starts[start]:
                end += 1
            start += 1
            greatest = max(greatest, start - end)
        maxima[region] = greatest
