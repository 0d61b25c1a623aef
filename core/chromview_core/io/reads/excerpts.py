"""A few alignments of a file: its first ones, or those at a locus. Rows are for `interpret`."""

from contextlib import closing
from itertools import chain, islice
from pathlib import Path

import numpy as np

from chromview_core.arrays import Ints
from chromview_core.genome import Locus
from chromview_core.io.formats import BAM, CRAM, container
from chromview_core.io.reads import bam
from chromview_core.io.reads.bam_index import reading_start
from chromview_core.io.reads.header import alignment_sizes
from chromview_core.io.reads.htslib import open_alignments


def first_places(path: Path, count: int) -> list[tuple[str, int]]:
    """The chromosome and start of those among the first `count` alignments that have one."""
    if (format := container(path)) is not BAM:
        with open_alignments(path, None, format is CRAM) as alignments:
            reads = islice(alignments.fetch(until_eof=True), count)
            return [(it.reference_name, it.reference_start) for it in reads if it.reference_name]
    names = list(alignment_sizes(path))
    with path.open("rb") as file, closing(bam.inflate(file, path, 1)) as pieces:
        batches = bam.alignments_after_header(pieces, np.arange(len(names), dtype=np.int32), path)
        rows = islice(chain.from_iterable(batches), count)
        return [(names[row[1]], int(row[2])) for row in rows if row[1] >= 0]


def alignments_at(path: Path, index: Path, locus: Locus, most: int) -> Ints | None:
    """None if there are more than `most`. The chromosome has the name that the file gives it."""
    fetch = _from_bam if container(path) is BAM else _from_cram
    rows = fetch(path, index, locus, most)
    rows[:, 1] = 0
    return rows if len(rows) <= most else None


def _from_bam(path: Path, index: Path, locus: Locus, most: int) -> Ints:
    names = list(alignment_sizes(path))
    reference, found = names.index(locus.chrom), [np.zeros((0, 6), np.int32)]
    if (start := reading_start(index, reference, locus.start)) is None:
        return found[0]
    block, within = start
    with path.open("rb") as file, closing(bam.inflate(file, path, 1)) as pieces:
        file.seek(block)
        records = chain([next(pieces, b"")[within:]], pieces)
        for rows in bam.alignment_rows(records, np.arange(len(names), dtype=np.int32), path):
            begun = (rows[:, 1] == reference) & (rows[:, 2] < locus.end)
            found.append(rows[begun & (rows[:, 3] > locus.start)])
            if not begun.all() or sum(map(len, found)) > most:
                break
    return np.concatenate(found)


def _from_cram(path: Path, index: Path, locus: Locus, most: int) -> Ints:
    rows = []
    with open_alignments(path, index, is_cram=True) as file:
        for read in islice(file.fetch(locus.chrom, locus.start, locus.end), most + 1):
            start, mate = read.reference_start, read.next_reference_start
            end = read.reference_end or start + 1
            rows.append((read.flag, 0, start, end, mate, read.template_length))
    return np.array(rows, np.int32).reshape(-1, 6)
