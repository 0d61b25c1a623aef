"""Reads and fragments in BED and its relatives: tagAlign, 10x fragments and BEDPE."""

import re
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import chain

import numpy as np

from chromview_core.errors import InputError
from chromview_core.io.placement import Placement
from chromview_core.io.reads.batch import Batch, Reads
from chromview_core.io.reads.mates import join_adjacent_mates, join_named_mates, mates_are_adjacent
from chromview_core.io.scanner import (
    CHROM,
    CHUNK_BYTES,
    END,
    PAIR_NAME,
    START,
    STRAND,
    STRANDS,
    Scanned,
    Scanner,
)
from chromview_core.io.text.dialects import BARCODE
from chromview_core.io.text.files import read_chunks
from chromview_core.io.text.layout import TextLayout, read_layout
from chromview_core.io.text.spans import are_stranded_fragments, is_chromap
from chromview_core.runtime import ahead

_STRAND = "|".join(map(re.escape, STRANDS))
_Scans = Iterator[tuple[Scanned, float]]


def text_reads(placement: Placement, threads: int) -> Generator[Batch, None, None]:
    layout = read_layout(placement.path)
    if not layout.rows:
        return
    placement.require_declared_build(layout)
    placement.notes += layout.notes
    scan = partial(_scan, layout, placement, threads)
    # A file too broken to show its columns is read as BED, so that the error names a line.
    chrom, start, end = layout.interval_columns() or (0, 1, 2)
    roles = {chrom: CHROM, start: START, end: END}
    if max(roles) < chrom + 3 and _lists_both_mates(layout, chrom):
        placement.format = "BEDPE read pairs"
        roles |= {chrom + 3: CHROM, chrom + 4: START, chrom + 5: END}
        for scanned, fraction in scan(roles):
            yield _span_mates(scanned, placement), fraction
        return
    barcoded = _has_barcodes(layout, start, end)
    strand = None if barcoded else _strand_column(layout, max(roles))
    if strand is None or (
        not _names_mates(layout, end + 1) and are_stranded_fragments(layout, (chrom, start, end))
    ):
        placement.format = "10x fragments" if barcoded else "BED fragments"
        if strand is not None:
            placement.notes.append("Taken for fragments despite the strands: their lengths vary.")
        for scanned, fraction in scan(roles):
            yield Reads._make([*scanned.numbers, np.zeros(len(scanned.values), np.int32)]), fraction
        return
    yield from _stranded(layout, roles, (end, strand), placement, scan)


def _stranded(
    layout: TextLayout,
    roles: dict[int, int],
    columns: tuple[int, int],
    placement: Placement,
    scan: Callable[[dict[int, int]], _Scans],
) -> Iterator[Batch]:
    end, strand = columns
    if strand in roles:
        raise InputError("it has no columns of chromosome, start and end", layout.path)
    roles[strand] = STRAND
    if end + 1 not in roles and _names_mates(layout, end + 1):
        placement.format = "paired-end BED"
        scans = scan(roles | {end + 1: PAIR_NAME})
        named = ((Reads(*part.numbers[:4]), part.values, fraction) for part, fraction in scans)
        yield from join_named_mates(named, placement)
        return
    batches = ((Reads(*part.numbers), done) for part, done in scan(roles))
    if strand == end + 3 and layout.holds(end + 1, "[ACGTN]+") and not is_chromap(layout, end):
        yield from _tag_align(batches, placement)
    else:
        placement.format = "BED reads"
        yield from batches


def _scan(layout: TextLayout, placement: Placement, threads: int, roles: dict[int, int]) -> _Scans:
    scanner = Scanner(layout, roles, placement)
    for chunk in ahead(read_chunks(layout.path, CHUNK_BYTES), threads):
        yield scanner.scan(chunk), chunk.fraction


def _tag_align(batches: Iterator[Batch], placement: Placement) -> Iterator[Batch]:
    """Only the order of its lines shows that a tagAlign file is paired."""
    first = next(batches)
    paired = mates_are_adjacent(first[0])
    placement.format = "paired-end tagAlign" if paired else "tagAlign"
    whole = chain([first], batches)
    return join_adjacent_mates(whole, placement) if paired else whole


def _lists_both_mates(layout: TextLayout, chrom: int) -> bool:
    same = [a == b for a, b in zip(layout.cells(chrom), layout.cells(chrom + 3), strict=True)]
    return any(same) and layout.holds_numbers(chrom + 4, chrom + 5)


def _span_mates(scanned: Scanned, placement: Placement) -> Reads:
    chrom, start, end, chrom2, start2, end2 = scanned.numbers
    together = chrom == chrom2
    placement.drop("with mates on different chromosomes", int(np.count_nonzero(~together)))
    spans = Reads(chrom, np.minimum(start, start2), np.maximum(end, end2), np.zeros_like(chrom))
    return spans.take(together)


def _has_barcodes(layout: TextLayout, start: int, end: int) -> bool:
    """Cell Ranger may add a strand, as tagAlign has, whose fourth column is the read itself."""
    if not layout.holds(end + 1, BARCODE):
        return False
    cells = zip(layout.cells(start), layout.cells(end), layout.cells(end + 1), strict=True)
    spans = ((first, last, name) for first, last, name in cells if (first + last).isdecimal())
    return not any(int(last or 0) - int(first or 0) == len(name) for first, last, name in spans)


def _strand_column(layout: TextLayout, end: int) -> int | None:
    if (named := layout.find("strand")) is not None:
        return named
    standard, others = end + 3, range(end + 1, layout.width)
    for column in (standard, *others):
        if layout.holds(column, _STRAND) and any(map(STRANDS.get, layout.cells(column))):
            return column
    if layout.holds(standard, _STRAND):
        return standard
    if layout.holds(standard, ".+"):
        cause = f"column {standard + 1} holds {layout.cells(standard)[0]!r}, not a strand (+ or -)"
        raise InputError(cause, layout.path, layout.first_line)
    # Lines without the strand that others have are then reported, not taken for fragments.
    return next((column for column in others if {"+", "-"} & set(layout.cells(column))), None)


def _names_mates(layout: TextLayout, column: int) -> bool:
    """`bedtools bamtobed` ends the names of mates in /1 and /2."""
    return {name[-2:] for name in layout.cells(column)} == {"/1", "/2"}
