"""Peaks and other regions: the BED family, bigBed, and the tables of MACS, HOMER and R."""

from pathlib import Path

import polars as pl

from chromview_core.errors import InputError
from chromview_core.io.dialects import gff_format, is_gff, peak_columns
from chromview_core.io.layout import layout_of, read_layout
from chromview_core.io.parsed import Parsed, read_places, read_strands
from chromview_core.io.rows import Rows, read_rows, split_chunk
from chromview_core.io.text import Chunk, open_bytes

BIGBED_MAGIC = (b"\xeb\xf2\x89\x87", b"\x87\x89\xf2\xeb")


def read_bed(path: Path) -> tuple[Rows, dict[str, int]]:
    """The lines of a text file or a bigBed, and the chromosome lengths that the latter declares."""
    with open_bytes(path) as stream:
        is_big = stream.read(4) in BIGBED_MAGIC
    if not is_big:
        layout = read_layout(path)
        return read_rows(layout, range(min(layout.width, 24) or 1)), {}
    lines, sizes = _bigbed_lines(path)
    layout = layout_of(lines, path)
    return split_chunk(Chunk("\n".join([*lines, ""]).encode(), 1, 1.0), layout), sizes


def _bigbed_lines(path: Path) -> tuple[list[str], dict[str, int]]:
    import pybigtools

    try:
        with path.open("rb") as file, pybigtools.open(file) as bed:
            sizes = dict(bed.chroms())
            records = ((chrom, *record) for chrom in sizes for record in bed.records(chrom))
            return ["\t".join(map(str, record)) for record in records], sizes
    except Exception as error:  # The library has no exception of its own.
        raise InputError(f"the bigBed file is truncated or damaged ({error})", path) from error


def parse_peaks(path: Path) -> Parsed:
    """`score` is the signal value where the format has one, and otherwise BED's score."""
    rows, sizes = read_bed(path)
    columns = peak_columns(rows.layout)
    if columns is None or is_gff(rows.layout):
        return _without_bed_columns(rows)
    places = read_places(rows, (columns.chrom, columns.start, columns.end), columns.one_based)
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
