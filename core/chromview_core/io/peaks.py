"""Peaks and other regions: the BED family, bigBed, and the tables of MACS, HOMER and R."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from chromview_core.errors import InputError
from chromview_core.io.detect import BIGBED_MAGIC
from chromview_core.io.dialects import gff_format, is_gff, peak_columns
from chromview_core.io.layout import Layout, layout_of, read_layout
from chromview_core.io.parsed import Parsed, read_places, read_strands
from chromview_core.io.rows import Rows, read_rows, split_chunk
from chromview_core.io.text import Chunk, open_bytes


@dataclass(frozen=True)
class Bed:
    """A text file, or a bigBed as the lines that it was made from."""

    layout: Layout
    sizes: dict[str, int]  # What a bigBed declares.
    lines: Chunk | None = None

    def rows(self, columns: Sequence[int | None] | None = None) -> Rows:
        if self.lines:
            return split_chunk(self.lines, self.layout, columns)
        return read_rows(self.layout, columns)


def open_bed(path: Path) -> Bed:
    with open_bytes(path) as stream:
        is_big = stream.read(4) in BIGBED_MAGIC
    if not is_big:
        return Bed(read_layout(path), {})
    lines, sizes = _bigbed_lines(path)
    return Bed(layout_of(lines, path), sizes, Chunk("\n".join([*lines, ""]).encode(), 1, 1.0))


def _bigbed_lines(path: Path) -> tuple[list[str], dict[str, int]]:
    import pybigtools

    try:
        with path.open("rb") as file, pybigtools.open(file) as bed:
            sizes = dict(bed.chroms())
            records = ((chrom, *record) for chrom in sizes for record in bed.records(chrom))
            return ["\t".join(map(str, record)) for record in records], sizes
    except Exception as error:  # The library has no exception of its own.
        raise InputError("the bigBed file is truncated or damaged", path) from error


def parse_peaks(path: Path) -> Parsed:
    """`score` is the signal value where the format has one, and otherwise BED's score."""
    bed = open_bed(path)
    columns, sizes = peak_columns(bed.layout), bed.sizes
    if columns is None or is_gff(bed.layout):
        return _without_bed_columns(bed.rows(range(7)))
    coordinates = columns.chrom, columns.start, columns.end
    rows = bed.rows((*coordinates, columns.name, columns.score, columns.strand))
    places = read_places(rows, coordinates, columns.one_based)
    table = places.with_columns(
        name=rows.text(columns.name).replace(".", "").fill_null(""),
        score=rows.numbers(columns.score, "score"),
        strand=read_strands(rows, columns.strand),
    )
    notes = ("the starts are 1-based, as its columns show",) if columns.one_based else ()
    return Parsed(table, "bigBed" if sizes else columns.format, notes=notes, sizes=sizes)


def _without_bed_columns(rows: Rows) -> Parsed:
    """Regions as GFF; anything else is read as BED, so that the error names its first line."""
    layout = rows.layout
    gff = is_gff(layout)
    table = read_places(rows, (0, 3, 4) if gff else (0, 1, 2), one_based=gff).with_columns(
        name=pl.lit(""),
        score=rows.numbers(5 if gff else None, "score"),
        strand=read_strands(rows, 6 if gff else None),
    )
    return Parsed(table, gff_format(layout) if gff else "BED")
