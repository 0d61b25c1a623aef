"""Aligned reads of any format: streaming them, checking them and counting them in bins."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from chromview_core.arrays import Ints
from chromview_core.assays import Counting
from chromview_core.binned import Binned
from chromview_core.genome import Genome
from chromview_core.io.bins import Bins
from chromview_core.io.formats import container
from chromview_core.io.placement import Placement, read_placed
from chromview_core.io.reads.batch import Reads
from chromview_core.io.reads.bed import text_reads
from chromview_core.io.report import FileReport
from chromview_core.jit import kernel
from chromview_core.runtime import UNWATCHED, Runtime


def stream_reads(placement: Placement, runtime: Runtime = UNWATCHED) -> Iterator[Reads]:
    """The usable reads of the placement's file, in its order; a pair of mates is one fragment.

    Only `placement.report`, afterwards, can tell that the file was empty or of another genome.
    """
    if (format := container(placement.path)) and format.kind == "reads":
        from chromview_core.io.reads.bam import alignment_reads

        batches = alignment_reads(format, placement, runtime.threads)
    else:
        batches = text_reads(placement, runtime.threads)
    with closing(batches):  # On Cancel, their threads end now, not when the traceback is freed.
        for reads, fraction in batches:
            runtime.report(f"Reading {placement.path.name}", fraction)
            yield reads.take(placement.keep(reads.chrom, reads.start, reads.end))


def check_reads(
    path: Path,
    genome: Genome | None = None,
    runtime: Runtime = UNWATCHED,
    keeps_duplicates: bool = False,
) -> FileReport:
    def read(placement: Placement) -> int:
        return sum(int(np.count_nonzero(it.strand)) for it in stream_reads(placement, runtime))

    stranded, placement = read_placed(path, genome, read, keeps_duplicates)
    if stranded:
        placement.notes.append("Each read counts once.")
    if stranded < placement.records:
        placement.notes.append("Each fragment counts at its midpoint, or for ATAC at both ends.")
    return placement.report("reads")


def count_reads(
    path: Path, genome: Genome, counting: Counting, runtime: Runtime = UNWATCHED
) -> tuple[Binned, FileReport]:
    """`length // bin_size` counts for each chromosome that the file names."""
    place = counting.bin_size, counting.shift, counting.cut_sites

    def read(placement: Placement) -> tuple[Bins, int, int]:
        bins, singles, fragments = Bins(genome, counting.bin_size, np.int32), 0, 0
        for reads in stream_reads(placement, runtime):
            missed = _count(*reads, bins.table(placement), *place, bins.values)
            placement.retract("outside the bins at a chromosome's end", missed)
            stranded = int(np.count_nonzero(reads.strand))
            singles, fragments = singles + stranded, fragments + len(reads.strand) - stranded
        return bins, singles, fragments

    (bins, singles, fragments), placement = read_placed(
        path, genome, read, counting.keeps_duplicates
    )
    shifted = f"{counting.shift} bases downstream of " if counting.shift else "at "
    if singles:
        placement.notes.append(f"Each read is counted {shifted}its 5' end.")
    if fragments:
        where = "at both its cut sites" if counting.cut_sites else "once, at its midpoint"
        placement.notes.append(f"Each fragment is counted {where}.")
    return bins.by_chromosome(placement), placement.report("reads")


@kernel
def _count(
    chrom: Ints, start: Ints, end: Ints, strand: Ints, table: Ints, bin_size: int, shift: int,
    cut_sites: bool, counts: Ints,
) -> int:  # fmt: skip
    """Add the reads to `counts`, and return how many fell in no bin."""
    missed, width = 0, np.uint32(bin_size)
    for read in range(len(chrom)):
        first, limit = table[chrom[read], 0], table[chrom[read], 1] * bin_size
        # Arithmetic picks the end: a branch on the strand would be mispredicted half the time.
        forward, backward = start[read] + shift, end[read] - shift
        position, counted = forward + (strand[read] < 0) * (backward - forward), False
        if strand[read] == 0:
            if not cut_sites:
                position = (forward + backward) >> 1
            elif 0 <= backward < limit:
                counts[first + np.uint32(backward) // width] += 1
                counted = True
        if 0 <= position < limit:
            counts[first + np.uint32(position) // width] += 1
        elif not counted:
            missed += 1
    return missed
