"""Peaks and other regions: the BED family, bigBed, and the tables of MACS, HOMER and R."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from chromview_core.io.annotation.parsed import Parsed, read_places, read_strands
from chromview_core.io.big_file import BigBed
from chromview_core.io.formats import BIGBED, container
from chromview_core.io.text.dialects import PeakColumns, gff_format, is_gff, peak_columns
from chromview_core.io.text.files import Chunk
from chromview_core.io.text.layout import TextLayout, layout_of, read_layout
from chromview_core.io.text.rows import Rows, read_rows, split_chunk
from chromview_core.runtime import Runtime


@dataclass(frozen=True)
class Bed:
    """A text file, or a bigBed as the lines that it was made from."""

    layout: TextLayout
    sizes: dict[str, int]  # What a bigBed declares.
    lines: Chunk | None = None

    def rows(self, runtime: Runtime, columns: Sequence[int | None] | None = None) -> Rows:
        if self.lines:
            return split_chunk(self.lines, self.layout, columns)
        return read_rows(self.layout, columns, runtime)


def open_bed(path: Path) -> Bed:
    if container(path) is not BIGBED:
        return Bed(read_layout(path), {})
    file = BigBed(path)
    lines = file.lines()
    return Bed(layout_of(lines, path), file.sizes, Chunk("\n".join([*lines, ""]).encode(), 1, 1.0))


def parse_peaks(path: Path, runtime: Runtime) -> Parsed:
    """`score` is the signal value where the format has one, and otherwise BED's score."""
    bed = open_bed(path)
    columns, sizes = _columns(bed.layout), bed.sizes
    rows = bed.rows(runtime, (*columns.place, columns.name, columns.score, columns.strand))
    places = read_places(rows, columns.place, columns.one_based)
    if columns.is_encode and columns.score is not None:
        rows.required(columns.score, "signal value")  # As on a line that was cut short.
    table = places.with_columns(
        name=rows.text(columns.name).replace(".", "").fill_null(""),
        score=rows.numbers(columns.score, "score"),
        strand=read_strands(rows, columns.strand),
    )
    is_guessed = columns.one_based and not is_gff(bed.layout)
    notes = ("the starts are 1-based, as its columns show",) if is_guessed else ()
    parsed = Parsed(table, "bigBed" if sizes else columns.format, notes=notes, sizes=sizes)
    return parsed.with_head(bed.layout)


def _columns(layout: TextLayout) -> PeakColumns:
    if is_gff(layout):
        return PeakColumns(gff_format(layout), 0, 3, 4, None, 5, 6, one_based=True)
    # A file too broken to show its columns is read as BED, so that the error names a line.
    return peak_columns(layout) or PeakColumns("BED", 0, 1, 2, None, None, None, one_based=False)
