"""Overlaps, neighbours and unions of the rows of tables with `chrom`, `start` and `end`.

Rows need not be sorted. Only `overlaps` needs pyranges, whose import takes most of a second.
"""

import numpy as np
import polars as pl

from chromview_core.arrays import Bools, Ints

# Chromosomes are laid on one line, so far apart that no distance within one comes close.
_SPACING = 1 << 36


def _on_one_line(*tables: pl.DataFrame) -> list[tuple[Ints, Ints]]:
    chroms = [table["chrom"].cast(pl.String) for table in tables]
    names = pl.Enum(pl.concat([chrom.unique() for chrom in chroms]).unique().sort())
    offsets = [chrom.cast(names).to_physical().cast(pl.Int64) * _SPACING for chrom in chroms]
    return [
        ((offset + table["start"]).to_numpy(), (offset + table["end"]).to_numpy())
        for offset, table in zip(offsets, tables, strict=True)
    ]


def overlaps(table: pl.DataFrame, other: pl.DataFrame) -> tuple[Ints, Ints]:
    """The row numbers of every two rows that share a base, sorted by the first, then the second."""
    if table.is_empty() or other.is_empty():
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    import pandas as pd
    import pyranges

    ranges = [
        pyranges.PyRanges(pd.DataFrame({"Chromosome": 0, "Start": s, "End": e}).reset_index())
        for s, e in _on_one_line(table, other)
    ]
    joined = ranges[0].join(ranges[1])
    if len(joined) == 0:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    rows, other_rows = joined.df[["index", "index_b"]].to_numpy(np.int64).T
    order = np.lexsort((other_rows, rows))
    return rows[order], other_rows[order]


def contained(table: pl.DataFrame, other: pl.DataFrame) -> tuple[Ints, Ints]:
    """The row numbers of each row and of each row of `other` that lies wholly inside it."""
    (starts, ends), (other_starts, other_ends) = _on_one_line(table, other)
    order = np.argsort(other_starts, kind="stable")
    first, last = np.searchsorted(other_starts[order], [starts, ends])
    rows = np.repeat(np.arange(len(table)), last - first)
    inner = order[np.arange(len(rows)) + (last - np.cumsum(last - first))[rows]]
    inside = other_ends[inner] <= ends[rows]
    return rows[inside], inner[inside]


def overlaps_any(table: pl.DataFrame, other: pl.DataFrame) -> Bools:
    """Whether each row shares a base with any row of `other`."""
    return np.asarray(nearest(table, other)[1] == 0)


def nearest(table: pl.DataFrame, other: pl.DataFrame) -> tuple[Ints, Ints]:
    """For each row, the nearest row of `other` and its distance; -1 for both if there is none.

    The distance is that between their closest bases: 0 if they overlap and 1 if they touch.
    Of two equally near, the left one counts.
    """
    if table.is_empty() or other.is_empty():
        return np.full(len(table), -1), np.full(len(table), -1)
    (starts, ends), (other_starts, other_ends) = _on_one_line(table, other)
    order = np.argsort(other_starts, kind="stable")
    # A sentinel at each end spares the cases of no row before and no row after.
    other_starts = np.r_[-_SPACING, other_starts[order], other_starts.max() + ends.max() + _SPACING]
    other_ends = np.r_[-_SPACING, other_ends[order], other_starts[-1]]
    reach = np.maximum.accumulate(other_ends)
    reaching = np.maximum.accumulate(np.where(other_ends == reach, np.arange(len(reach)), 0))
    after = np.searchsorted(other_starts, ends)
    left = np.maximum(0, starts - reach[after - 1] + 1)
    right = other_starts[after] - ends + 1
    rows = np.r_[-1, order, -1][np.where(left <= right, reaching[after - 1], after)]
    distances = np.minimum(left, right)
    found = distances < _SPACING // 2
    return np.where(found, rows, -1), np.where(found, distances, -1)


def merge_groups(table: pl.DataFrame, min_overlap: int = 0) -> Ints:
    """A group number for each row, rising with position. `merge` gives the groups' spans.

    A row joins the group before it if it lies inside it or they share `min_overlap` bases. At 0,
    rows that touch are joined; a negative number bridges gaps up to that size.
    """
    if table.is_empty():
        return np.zeros(0, np.int64)
    ((starts, ends),) = _on_one_line(table)
    order = np.lexsort((-ends, starts))
    reach = np.maximum.accumulate(ends[order])[:-1]
    later = order[1:]
    is_new = (reach - starts[later] < min_overlap) & (ends[later] > reach)
    groups = np.zeros(len(table), np.int64)
    groups[later] = np.cumsum(is_new)
    return groups


def merge(table: pl.DataFrame, min_overlap: int = 0) -> pl.DataFrame:
    """`chrom, start, end` of each group of `merge_groups`, and its `count` of rows."""
    spans = pl.col("chrom").first(), pl.col("start").min(), pl.col("end").max()
    grouped = table.with_columns(group=merge_groups(table, min_overlap)).group_by("group")
    return grouped.agg(*spans, count=pl.len()).sort("group").drop("group")


def transcription_starts(genes: pl.DataFrame) -> pl.DataFrame:
    """Each transcript's row, narrowed to its first base."""
    first = pl.when(pl.col("strand") == "-").then(pl.col("end") - 1).otherwise("start")
    return genes.with_columns(start=first, end=first + 1)
