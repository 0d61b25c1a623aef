"""From loops to candidate pairs of regions: unambiguous (`init`) and ambiguous (`multi`)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from chromview_core import intervals, limits
from chromview_core.genome import Genome
from chromview_core.timeless.regions import (
    BLACKLISTED,
    COLUMNS,
    drop,
    in_genome_order,
    named,
    with_columns,
)

MOST_CANDIDATES = 10_000_000

UNCOVERED = "an anchor covers no open region"
NO_PAIR = "no two kept regions"
REASONS = (UNCOVERED, NO_PAIR)

_PLACE: dict[str, Any] = {
    "chrom": pl.String, "start": pl.Int64, "end": pl.Int64,
    "chrom2": pl.String, "start2": pl.Int64, "end2": pl.Int64,
}  # fmt: skip
_SEEN = {**_PLACE, "score": pl.Float64, "time": pl.String}


def pool_loops(tables: Sequence[tuple[str, pl.DataFrame]], times: Sequence[str]) -> pl.DataFrame:
    """Each distinct loop of these (time, loops) once, with its name, best score and `times`.

    `times` gives their order. A file without a time point adds none.
    """
    parts = [with_columns(table.with_columns(time=pl.lit(time)), _SEEN) for time, table in tables]
    seen = pl.concat([pl.DataFrame(schema=_SEEN), *parts])
    order = pl.Enum(list(dict.fromkeys([*times, *(time for time, _ in tables)])))
    when = pl.col("time").filter(pl.col("time") != "").unique(maintain_order=True)
    in_order = seen.sort(pl.col("time").cast(order))
    pooled = in_order.group_by(*_PLACE).agg(pl.col("score").max(), times=when).sort(*_PLACE)
    return pooled.select(pl.format("loop{}", pl.int_range(1, pl.len() + 1)).alias("loop"), pl.all())


def anchors(loops: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    second = loops.select(chrom="chrom2", start="start2", end="end2")
    return loops.select("chrom", "start", "end"), second


def ends_as_regions(pairs: pl.DataFrame, genome: Genome) -> pl.DataFrame:
    """The distinct ends in a file of pairs. If it never mixes them, first ends are promoters."""
    roles = pl.Series(["promoter", "enhancer"])
    swapped = pairs["swapped"].cast(pl.Int8)
    first, second = anchors(pairs)
    ends = pl.concat(
        [
            first.with_columns(type=roles.gather(swapped)),
            second.with_columns(type=roles.gather(1 - swapped)),
        ]
    ).unique()
    if ends.drop("type").is_duplicated().any():
        ends = ends.drop("type").unique()
    return named(with_columns(in_genome_order(ends, genome), COLUMNS))


def find_candidates(
    loops: pl.DataFrame, regions: pl.DataFrame, exact: bool = False
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The loops with `set` and `dropped`, and a row for each pair of regions that a loop may join.

    An anchor holds the regions that it covers fully or, if `exact`, the one that equals it. All
    open regions count towards its ambiguity, so that a crowded anchor does not pass as clean.
    """
    numbered = regions.with_row_index("region").filter(pl.col("dropped").ne_missing(BLACKLISTED))
    counts, ends = [], []
    for anchor in anchors(loops):
        if exact:
            held = anchor.with_row_index("row").join(numbered, on=["chrom", "start", "end"])
        else:
            rows, inside = intervals.contained(anchor, numbered)
            held = numbered[inside].with_columns(row=pl.Series(rows, dtype=pl.UInt32))
        counts.append(np.bincount(held["row"].to_numpy(), minlength=len(loops)))
        ends.append(held.filter("measured").select("row", "region", "type"))
    choices = counts[0] * counts[1]
    limits.require_at_most(int(choices.sum()), MOST_CANDIDATES, "pairs of regions in loop anchors")
    sets = pl.Series("set", ["multi", "init"]).gather((choices == 1).astype(int))
    joined = ends[0].join(ends[1], on="row", suffix="2")
    first, second = pl.col("region"), pl.col("region2")
    alike = pl.col("type") == pl.col("type2")
    in_order = pl.when(alike).then(first < second).otherwise(pl.col("type") == "promoter")
    found = (
        joined.filter(first != second)
        .select(
            "row",
            region=pl.when(in_order).then(first).otherwise(second),
            region2=pl.when(in_order).then(second).otherwise(first),
        )
        .unique()
        .sort("region", "region2", "row")
    )

    def of_both(column: str, separator: str) -> pl.Series:
        values = regions[column]
        return values.gather(found["region"]) + separator + values.gather(found["region2"])

    candidates = found.select(
        name=of_both("name", "|"),
        clustering=of_both("type", "-"),
        loop=loops["loop"].gather(found["row"]),
        set=sets.gather(found["row"]),
        region=first,
        region2=second,
    )
    unused = np.bincount(found["row"].to_numpy(), minlength=len(loops)) == 0
    loops = loops.with_columns(
        set=pl.when(pl.Series(~unused)).then(sets), dropped=pl.lit(None, pl.String)
    )
    return drop(drop(loops, choices == 0, UNCOVERED), unused, NO_PAIR), candidates


def distinct_pairs(candidates: pl.DataFrame) -> pl.DataFrame:
    """Each pair once, the unambiguous first. One clean loop makes a pair unambiguous."""
    in_order = candidates.sort("set", maintain_order=True)
    return in_order.unique(["region", "region2"], keep="first", maintain_order=True)
