"""Count tables: regions or loops, then a column of counts or signal per library."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.io.annotation.parsed import (
    PLACE_NAME,
    SUMMARY_ROWS,
    Parsed,
    as_second,
    place,
    read_places,
)
from chromview_core.io.report import FileReport
from chromview_core.io.text.layout import TextLayout, read_layout
from chromview_core.io.text.rows import Rows, stream_rows
from chromview_core.io.text.table_dialects import PLACE_IN_NAME, TableColumns, table_columns
from chromview_core.runtime import UNWATCHED, Runtime


def read_table(
    path: Path, genome: Genome | None = None, runtime: Runtime = UNWATCHED
) -> tuple[pl.DataFrame, FileReport]:
    """A distinct `name`, the place if the file tells it, and a column of floats per heading.

    A loop's place is `chrom` to `end2`. A blank or NA cell is null.
    """
    layout = read_layout(path)
    columns = checked_columns(layout)
    batches = stream_rows(layout, _wanted(layout, columns), runtime)
    table = pl.concat(_read_batch(rows, columns) for rows in batches)
    if table.is_empty():
        raise InputError("the table has no rows", path)
    parsed = Parsed(table, columns.format).keep(
        ~pl.col("name").str.contains(SUMMARY_ROWS).fill_null(False), "summary lines"
    )
    if "chrom" in table.columns:
        parsed = _from_zero(parsed, columns, layout)
    parsed = place(_with_distinct_names(parsed), "table", genome, path)
    parsed = parsed.noting(f"{len(columns.libraries)} columns of values")
    used = {*_wanted(layout, columns)}
    if others := [name for at, name in enumerate(layout.header) if name and at not in used]:
        parsed = parsed.noting(f"these columns are no libraries: {', '.join(others)}")
    return parsed.finish("table")


def first_values(layout: TextLayout) -> pl.DataFrame:
    """The libraries' columns in the file's first megabytes, to judge them by."""
    columns = checked_columns(layout)
    rows = next(stream_rows(layout, list(columns.libraries.values()), UNWATCHED))
    return pl.DataFrame([rows.measurements(at, name) for name, at in columns.libraries.items()])


def checked_columns(layout: TextLayout) -> TableColumns:
    columns = table_columns(layout)
    if not columns.libraries:
        raise InputError("no column holds a library's counts or signal", layout.path)
    return columns


def _wanted(layout: TextLayout, columns: TableColumns) -> list[int | None]:
    places = (at for anchor in columns.places for at in anchor)
    return [columns.name, *places, *columns.libraries.values(), len(layout.header) or None]


def _read_batch(rows: Rows, columns: TableColumns) -> pl.DataFrame:
    rows.require_headings()
    is_needed = columns.name is not None and not columns.places
    names = rows.required(columns.name or 0, "name") if is_needed else rows.text(columns.name)
    table = rows.cells.select("line", name=names)
    if columns.is_named_by_place:
        cause = "the name {} is not a place like chr1:100-200, as the others are"
        anchors = [read_places(rows.unpacked(columns.name or 0, PLACE_IN_NAME, cause), (0, 1, 2))]
    else:
        anchors = [read_places(rows, anchor) for anchor in columns.places]
    for at, anchor in enumerate(anchors):
        table = table.hstack(as_second(anchor) if at else anchor.drop("line"))
    return table.with_columns(rows.measurements(at, name) for name, at in columns.libraries.items())


def _from_zero(parsed: Parsed, columns: TableColumns, layout: TextLayout) -> Parsed:
    """`chr1:1-100` and `chr1-1-100` are R's and the browsers'; `chr1_0_100` is pasted from BED."""
    table, starts = parsed.table, pl.col("^start2?$")
    is_typed = columns.is_named_by_place and layout.holds(columns.name or 0, r".*\d-[\d,]+(:.)?")
    if not (columns.one_based or is_typed):
        return parsed
    # SAF files are often made from BED without adding 1, and a start of 0 gives that away.
    if table["start"].min() == 0:
        return parsed.noting("the starts are taken as 0-based, since one of them is 0")
    shifted = replace(parsed, table=table.with_columns(starts - 1))
    return shifted.noting("the starts are 1-based, as this format's are")


def _with_distinct_names(parsed: Parsed) -> Parsed:
    table, name = parsed.table, pl.col("name")
    unnamed = PLACE_NAME if "chrom" in table.columns else pl.int_range(1, pl.len() + 1).cast(str)
    if "chrom2" in table.columns:
        unnamed = pl.format("{}|{}:{}-{}", unnamed, "chrom2", pl.col("start2") + 1, "end2")
    table = table.with_columns(name.replace(".", None).fill_null(unnamed))
    if not table["name"].is_duplicated().any():
        return replace(parsed, table=table)
    numbered = pl.format("{} (line {})", name, "line")
    table = table.with_columns(pl.when(name.is_first_distinct()).then(name).otherwise(numbered))
    return replace(parsed, table=table).noting("repeated names get their line number")
