"""Loops from BEDPE and the callers' own dialects, each loop once and its first anchor first."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from chromview_core.io.annotation.parsed import FIRST, SECOND, Parsed, as_second, read_places
from chromview_core.io.text.layout import TextLayout, position, read_layout
from chromview_core.io.text.loop_dialects import BEDPE, LoopColumns, loop_columns
from chromview_core.io.text.rows import Rows, stream_rows
from chromview_core.runtime import Runtime

MAX_Q_VALUE = 0.01  # For lists of every contact; called loops are taken as they are.

_INSIGNIFICANT = f"q-value above {MAX_Q_VALUE}"
_SMALLEST_Q_VALUE = 1e-300  # Callers round smaller ones to 0, which has no logarithm.
_PACKED = r"^([^:,]+)[:,](\d+)[-,](\d+)(?:,(.*))?$"  # With a score: `chr1:333-444,55`.
_USUAL_BINS = (1000, 500, 250, 200, 100, 50, 40, 25, 20, 10, 5, 4, 2, 1)  # In kb.


def parse_loops(path: Path, runtime: Runtime) -> Parsed:
    layout = read_layout(path)
    # A file too broken to show its columns is read as BEDPE, so that the error names a line.
    columns = loop_columns(layout) or LoopColumns(BEDPE, (0, 1, 2), (3, 4, 5))
    used = (*columns.first, *columns.second, columns.score, columns.significance)
    lists_all = columns.lists_all and columns.significance is not None
    batches, insignificant = [], 0
    for rows in stream_rows(layout, used, runtime):
        significance = rows.numbers(columns.significance, "q-value")
        if lists_all:
            kept = (significance <= MAX_Q_VALUE).fill_null(False)
            rows, significance = rows.filter(kept), significance.filter(kept)
            insignificant += len(kept) - len(rows)
        batches.append(_read_batch(rows, columns).with_columns(significance=significance))
    dropped = {_INSIGNIFICANT: insignificant} if insignificant else {}
    parsed = Parsed(pl.concat(batches), columns.format, dropped).with_head(layout)
    heading = "" if columns.significance is None else _heading(layout, columns.significance)
    if lists_all:
        parsed = parsed.noting(f"only contacts with {heading} of at most {MAX_Q_VALUE} are loops")
    if columns.has_midpoints and parsed.table.height:
        head = [
            position(cell)
            for at in (columns.first[1], columns.second[1])
            for cell in layout.cells(at)
        ]
        middles = [parsed.table["start"], parsed.table["start2"], pl.Series(head, dtype=pl.Int64)]
        parsed = _as_bins(parsed, pl.concat(middles).drop_nulls().unique(), path)
    if heading and (lists_all or columns.score is None):
        strength = -pl.col("significance").clip(_SMALLEST_Q_VALUE, 1).log10() + 0.0
        parsed = replace(parsed, table=parsed.table.with_columns(score=strength))
        parsed = parsed.noting(f"the score is -log10 of {heading}")
    elif columns.score is not None:
        parsed = parsed.noting(f"the score is {_heading(layout, columns.score)}")
        if not layout.header and parsed.table["score"].is_between(0, 0.1).all():
            parsed = parsed.noting("higher is taken for stronger; head p-values `pvalue`")
    return replace(parsed, table=parsed.table.select(*FIRST, *SECOND, "score", "line"))


def _heading(layout: TextLayout, column: int) -> str:
    return layout.heading(column) or f"column {column + 1}"


def distinct_loops(parsed: Parsed) -> Parsed:
    """A loop listed twice, in either direction, keeps its higher score.

    `swapped` tells where the file has the anchors the other way round.
    """
    (chrom, start, end), (chrom2, start2, end2) = map(pl.col, FIRST), map(pl.col, SECOND)
    is_later = (start > start2) | ((start == start2) & (end > end2))
    swap = pl.when(chrom == chrom2).then(is_later).otherwise(chrom > chrom2)
    table = parsed.table.with_columns(
        pl.when(swap).then(other).otherwise(own).alias(own)
        for own, other in zip(FIRST + SECOND, SECOND + FIRST, strict=True)
    ).with_columns(
        pl.col("score").max().over(FIRST + SECOND), swapped=parsed.table.select(swap).to_series()
    )
    is_self = (chrom == chrom2) & (start == start2) & (end == end2)
    return (
        replace(parsed, table=table)
        .keep(~is_self, "self-pairs")
        .keep(pl.struct(FIRST + SECOND).is_first_distinct(), "listed twice")
    )


def _read_batch(rows: Rows, columns: LoopColumns) -> pl.DataFrame:
    score = rows.numbers(columns.score, "score")
    anchors = []
    for place in (columns.first, columns.second):
        if not columns.has_midpoints and len(set(place)) == 1:
            rows.required(place[0], "anchor")
            parts = rows.unpacked(place[0], _PACKED, "the anchor {} is not like chr1:333-444")
            anchors.append(read_places(parts, (0, 1, 2)))
            score = score.fill_null(parts.numbers(3, "score"))
        else:
            anchors.append(read_places(rows, place, columns.one_based))
    finite = score.set(score.is_infinite().fill_null(False), None)
    return anchors[0].hstack(as_second(anchors[1])).with_columns(score=finite)


def _as_bins(parsed: Parsed, middles: pl.Series, path: Path) -> Parsed:
    """FitHiC gives the midpoints of bins, but not their size."""
    size = _bin_size(middles, path)
    if size == 1:
        note = "the midpoints are not evenly spaced, so each anchor is its midpoint alone"
    else:
        note = f"the anchors are {size:,} bp bins, as the midpoints show"
    table = parsed.table.with_columns(pl.col("start", "start2") // size * size)
    table = table.with_columns(end=pl.col("start") + size, end2=pl.col("start2") + size)
    return replace(parsed, table=table).noting(note)


def _bin_size(middles: pl.Series, path: Path) -> int:
    points = middles.to_numpy()

    def fits(size: int) -> bool:
        # The last bin of a chromosome is shorter, so a few midpoints may be off the grid.
        return size >= 100 and bool(np.mean(np.abs(points % size - size / 2) <= 1) >= 0.9)

    stated = re.search(r"\.res(\d{3,8})\.", path.name)
    spacing = int(np.gcd.reduce(points - points.min()))
    usual = [1000 * kilobases for kilobases in _USUAL_BINS]
    dense = [spacing] if len(points) > 20 else []
    sizes = [int(stated[1])] if stated else []
    fitting = next(filter(fits, [*sizes, *dense, *usual, 2 * int(np.gcd.reduce(points))]), None)
    return fitting or (spacing if spacing >= 100 else 1)
