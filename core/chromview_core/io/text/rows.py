"""A text file's records as columns, with errors that name the line."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import multimode

import numpy as np
import polars as pl

from chromview_core import limits
from chromview_core.arrays import Ints
from chromview_core.errors import InputError
from chromview_core.io.text.files import Chunk, stream_chunks
from chromview_core.io.text.layout import (
    MISSING,
    NO_RECORD,
    PADDING,
    TOTAL,
    WORD,
    TextLayout,
    csv_cells,
    is_record,
    split_line,
)
from chromview_core.runtime import UNWATCHED, Runtime

_NO_RECORD_STARTS = np.isin(np.arange(256), list(b'\n "#tbTG'))
_MOST_LONG_LINES = 200  # Looked at in each chunk.
_GROUP_MARKS = r"[ '\u00a0\u202f]"
_COMMA_GROUPS = r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_POINT_GROUPS = r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"


@dataclass(frozen=True)
class Rows:
    """Records: `cells` has `line`, and a column of text named by each index that was asked for."""

    layout: TextLayout
    cells: pl.DataFrame

    def __len__(self) -> int:
        return self.cells.height

    def filter(self, kept: pl.Series) -> "Rows":
        return replace(self, cells=self.cells.filter(kept))

    def text(self, column: int | None) -> pl.Series:
        """Null where a cell is blank, and throughout for a column that the file lacks."""
        if str(column) not in self.cells.columns:
            return pl.repeat(None, len(self), dtype=pl.String, eager=True)
        return self.cells[str(column)]

    def refuse(self, bad: pl.Series, cause: str, column: int | None = None) -> None:
        """Raise at the first bad row. `{}` in the cause stands for its cell in `column`."""
        if bad.any():
            row = bad.arg_true()[0]
            cell = (self.text(column)[row] or "")[:60]
            line = self.cells["line"][row]
            raise InputError(cause.replace("{}", repr(cell)), self.layout.path, line)

    def require_headings(self) -> None:
        """A stray separator shifts every later cell. The column past the header must be read."""
        if self.layout.header:
            is_longer = self.text(len(self.layout.header)).is_not_null()
            self.refuse(is_longer, "the row has more cells than the header")

    def required(self, column: int, what: str) -> pl.Series:
        text = self.text(column)
        self.refuse(text.is_null(), f"the {what} (column {column + 1}) is missing")
        return text

    def unpacked(self, column: int, pattern: str, cause: str) -> "Rows":
        """A column for each group of the pattern, which the cells of `column` must fit."""
        text = self.text(column)
        self.refuse(~text.str.contains(pattern), cause, column)
        parts = text.str.extract_groups(pattern).struct.unnest()
        parts.columns = [str(at) for at in range(parts.width)]
        return replace(self, cells=parts.with_columns(self.cells["line"]))

    def integers(self, column: int, what: str) -> pl.Series:
        """Whole numbers, also as R (`1.86e+08`) and spreadsheets (`1,000`) write them."""
        text = self.required(column, what)
        values = text.cast(pl.Int64, strict=False)
        if not values.has_nulls():
            return values
        if text.str.contains(r"^\d{1,3}(\.\d{3}){2,}$").any():
            text = _where(text, _POINT_GROUPS, text.str.replace_all(".", "", literal=True))
        unclear = f"the {what} {{}} may have a thousands separator; save plain whole numbers"
        self.refuse(text.str.contains(_POINT_GROUPS), unclear, column)
        text = _where(text, _COMMA_GROUPS, text.str.replace_all(",", ""))
        text = text.str.replace_all(_GROUP_MARKS, "").str.replace(",", ".")
        numbers = text.cast(pl.Float64, strict=False)
        whole = ((numbers == numbers.round()) & (numbers.abs() < 2.0**53)).fill_null(False)
        self.refuse(~whole, f"the {what} {{}} is not a whole number", column)
        return numbers.cast(pl.Int64)

    def positions(self, column: int, what: str, first: int = 0) -> pl.Series:
        """Coordinates as written, in a format whose lowest is `first`."""
        values, largest = self.integers(column, what), limits.CHROMOSOME_LENGTH
        low = f"is below {first}, where this format starts" if first else "is negative"
        self.refuse(values < first, f"the {what} {{}} {low}", column)
        self.refuse(values > largest, f"the {what} {{}} is past the limit of {largest:,}", column)
        return values

    def ends(self, column: int, starts: pl.Series) -> pl.Series:
        ends = self.positions(column, "end")
        self.refuse(ends < starts, "the end {} is before the start", column)
        if (is_empty := ends == starts).any():
            cause = "the end {} was rounded to the start, as Excel and awk do; write whole numbers"
            self.refuse(is_empty & self.text(column).str.contains("[eE]"), cause, column)
        return ends

    def measurements(self, column: int, heading: str) -> pl.Series:
        """One sample's column of a table: finite or null, and named by its heading."""
        values = self.numbers(column, f"value of {heading.replace('{}', '')}")
        self.refuse(values.is_infinite(), "the value {} is not finite", column)
        return values.alias(heading)

    def numbers(self, column: int | None, what: str) -> pl.Series:
        """Floats, with a decimal point or comma; null for blanks, `.`, `NA` and `NaN`."""
        text = self.text(column)
        values = text.cast(pl.Float64, strict=False)
        if values.null_count() > text.null_count() or self._points_may_group(column):
            values = self._with_decimal_points(column, what).cast(pl.Float64, strict=False)
            bad = values.is_null() & ~text.str.to_lowercase().is_in(MISSING)
            self.refuse(bad, f"the {what} {{}} is not a number", column)
        return values.fill_nan(None)

    def _points_may_group(self, column: int | None) -> bool:
        """Whether `1.234` may be a thousand: beside semicolons, or among whole numbers."""
        cells = [] if column is None else self.layout.cells(column)
        pointed = [cell for cell in cells if "." in cell]
        are_groups = pointed and all(re.match(_POINT_GROUPS, cell) for cell in pointed)
        wholes = sum(cell.isdecimal() and cell != "0" for cell in cells)
        return self.layout.separator == ";" or bool(
            are_groups and wholes >= 5 and len(pointed) >= 2
        )

    def _with_decimal_points(self, column: int | None, what: str) -> pl.Series:
        """`1,234` and `1.234` are read as the file's other numbers show, or else refused."""
        text = self.text(column).str.replace_all(_GROUP_MARKS, "").str.replace("−", "-")
        mark = self._decimal_mark(text) or self._decimal_mark(self._sample())
        by_points = self._points_may_group(column)
        if mark is None:
            unclear = text.str.contains(_POINT_GROUPS if by_points else _COMMA_GROUPS)
            cause = f"the {what} {{}} may hold decimals or thousands; save it without separators"
            self.refuse(unclear, cause, column)
            mark = "," if by_points else "."
        if mark == ".":
            return _where(text, _COMMA_GROUPS, text.str.replace_all(",", ""))
        text = _where(text, _POINT_GROUPS, text.str.replace_all(".", "", literal=True))
        return text.str.replace(",", ".")

    def _sample(self) -> pl.Series:
        cells = (cell for row in self.layout.rows for cell in row[1:])
        return pl.Series([cell for cell in cells if cell.count(",") < 2], dtype=pl.String)

    @staticmethod
    def _decimal_mark(text: pl.Series) -> str | None:
        for mark, groups, decimals, whole in (
            (",", _COMMA_GROUPS, r"^[+-]?[\d.]*,\d+([eE].*)?$", r"^\d+(\.\d{3}){2,}$"),
            (".", _POINT_GROUPS, r"^[+-]?[\d,]*\.\d+([eE].*)?$", r"^\d+(,\d{3}){2,}$"),
        ):
            certain = text.str.contains(decimals) & ~text.str.contains(groups)
            if (certain | text.str.contains(whole)).any():
                return mark
        return None


def read_rows(
    layout: TextLayout, columns: Sequence[int | None] | None = None, runtime: Runtime = UNWATCHED
) -> Rows:
    """All records, with the given columns or else every one."""
    batches = stream_rows(layout, columns, runtime)
    return Rows(layout, pl.concat(rows.cells for rows in batches))


def stream_rows(
    layout: TextLayout, columns: Sequence[int | None] | None, runtime: Runtime, whole: bool = False
) -> Iterator[Rows]:
    for chunk in stream_chunks(layout.path, 1 << 23, runtime):
        yield split_chunk(chunk, layout, columns, whole)


def _record_lines(chunk: Chunk, layout: TextLayout) -> pl.DataFrame:
    """`line` and `text` of the lines that are not titles, comments or blank."""
    text = pl.col("text")
    lines = pl.read_csv(
        chunk.data,
        has_header=False,
        separator="\0",
        quote_char=None,
        schema={"text": pl.String},
        encoding="utf8-lossy",
        truncate_ragged_lines=True,
        raise_if_empty=False,
    ).with_row_index("line", chunk.line)
    lines = lines.with_columns(is_record=~text.str.contains(NO_RECORD))
    layout.totals.update(
        lines.filter(~pl.col("is_record")).filter(text.str.contains(TOTAL))["line"]
    )
    return lines.filter("is_record", pl.col("line") >= layout.first_line).drop("is_record")


def _refuse_joined_records(chunk: Chunk, layout: TextLayout) -> None:
    """`cat` joins two records where a file lacks its last line end; the second would be lost."""
    width = min(multimode(map(len, layout.rows)), default=0)
    start = next((at for at in (1, 2, 3) if layout.holds_numbers(at, at + 1)), None)
    data = np.frombuffer(chunk.data, np.uint8)
    if start is None or _is_even(data, ord(layout.separator), width):
        return
    marks = np.flatnonzero((data == ord(layout.separator)) | (data == ord("\n")))
    ends = np.flatnonzero(data[marks] == ord("\n"))
    edges = np.r_[-1, marks[ends]]
    for at in np.flatnonzero(np.diff(ends, prepend=-1) >= 2 * width - 1)[:_MOST_LONG_LINES]:
        line = chunk.data[edges[at] + 1 : edges[at + 1]].decode()
        cells = split_line(line, layout.separator)
        spans = (cells[first + start :][:2] for first in (width - 1, width))
        is_joined = _is_span(cells[start:][:2]) and any(map(_is_span, spans))
        if is_joined and is_record(line) and chunk.line + at >= layout.first_line:
            cause = "two records are on this line; put a line end between them"
            raise InputError(cause, layout.path, chunk.line + int(at))


def _is_even(data: Ints, separator: int, width: int) -> bool:
    """The usual number of cells in all, and no comment or blank line to make up for a long one."""
    ends = np.flatnonzero(data == ord("\n"))
    firsts = data[np.r_[0, ends[:-1] + 1]]
    is_usual = np.count_nonzero(data == separator) == len(ends) * (width - 1)
    return bool(is_usual) and _NO_RECORD_STARTS[firsts].sum() == 0


def _is_span(cells: Sequence[str]) -> bool:
    return len(cells) == 2 and all(map(str.isdecimal, cells))


def split_chunk(
    chunk: Chunk,
    layout: TextLayout,
    columns: Sequence[int | None] | None = None,
    whole: bool = False,
) -> Rows:
    """With `whole`, each record's line is kept too, as `text`."""
    asked = range(layout.width) if columns is None else columns
    wanted = sorted({column for column in asked if column is not None})
    if b"\0" in chunk.data:
        line = chunk.line + chunk.data.count(b"\n", 0, chunk.data.index(b"\0"))
        raise InputError("the file is damaged: it holds zero bytes", layout.path, line)
    _refuse_joined_records(chunk, layout)
    cells = None if whole else _split_tidy(chunk, layout, wanted)
    if cells is None:
        lines = _record_lines(chunk, layout)
        cells = _split(lines, layout, wanted[-1] + 1).select(
            pl.nth(column).str.strip_chars(PADDING).replace("", None).alias(str(column))
            for column in wanted
        )
        cells = cells.hstack(lines if whole else lines.select("line"))
    # Files joined with `cat` repeat their header.
    headings = [
        pl.col(str(column)).eq_missing(layout.header[column])
        for column in wanted
        if layout.heading(column)
    ]
    return Rows(layout, cells.filter(~pl.all_horizontal(headings)) if headings else cells)


def _split_tidy(chunk: Chunk, layout: TextLayout, wanted: list[int]) -> pl.DataFrame | None:
    """The quick way, for tab-separated lines with nothing to skip or strip; otherwise None."""
    data, line = chunk.data, chunk.line
    while line < layout.first_line and data:
        data, line = data.partition(b"\n")[2], line + 1
    if layout.separator != "\t" or not data.isascii() or b" " in data or b'"' in data:
        return None
    width = data[: data.find(b"\n")].count(b"\t") + 1
    if width <= max(1, *wanted):
        return None
    cells = pl.read_csv(
        data,
        has_header=False,
        separator="\t",
        quote_char=None,
        schema=dict.fromkeys(map(str, range(width)), pl.String),
        columns=sorted({0, *wanted}),
        truncate_ragged_lines=True,
    )
    if cells["0"].has_nulls() or (cells["0"].unique() + "\t").str.contains(NO_RECORD).any():
        return None
    return cells.with_row_index("line", line).select(*map(str, wanted), "line")


def _split(lines: pl.DataFrame, layout: TextLayout, width: int) -> pl.DataFrame:
    text, separator = lines["text"], layout.separator
    if separator in ",;" and text.str.contains('"', literal=True).any():
        unclosed = text.str.count_matches('"', literal=True) % 2 == 1
        Rows(layout, lines).refuse(unclosed, "a quoted field does not end on its line")
        try:
            joined = ["\t".join(csv_cells(line, separator)) for line in text.to_list()]
        except csv.Error as error:
            raise InputError(f"a row does not split into cells ({error})", layout.path) from error
        text, separator = pl.Series(joined), "\t"
    elif separator == " ":
        text, separator = text.str.extract_all(WORD).list.join("\t"), "\t"
    elif separator == "\t" and not text.str.contains("\t", literal=True).all():
        spaced = text.str.extract_all(WORD).list.join("\t")
        text = _where(text, r"^[^\t]*$", spaced)
    return text.str.split_exact(separator, width - 1).struct.unnest()


def _where(text: pl.Series, pattern: str, changed: pl.Series) -> pl.Series:
    return changed.zip_with(text.str.contains(pattern).fill_null(False), text)
