"""From a table of overlaps to a finding: its sentence, its figure and the loci of its rows."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl

from chromview.figures.analyses.overlaps import MOST_ROWS, fold_bars, fold_map
from chromview.figures.analyses.parts import probability
from chromview.workflows.analyses.finding import Finding, Loci, named
from chromview.workflows.analyses.lists.subject import Lists
from chromview_core.analysis.significance import ALPHA
from chromview_core.arrays import Floats

ENRICHED = (pl.col("q") <= ALPHA) & (pl.col("fold") > 1)


def enrichment_finding(
    lists: Lists,
    tests: pl.DataFrame,
    column: str,
    behind: Callable[[int, int], pl.DataFrame],
    note: str,
    logos: Mapping[str, Floats] | None = None,
) -> Finding:
    """`tests` is from `enrichment`, with the features' names in `column`.

    `behind` gives the loci that a feature shares with a list, from their numbers.
    """
    if lists.is_one or tests["feature"].n_unique() > MOST_ROWS:
        folded = [pl.col("folded_into").is_not_null()] if "folded_into" in tests else []
        tests = tests.sort(*folded, "p", maintain_order=True)
    table = lists.labelled(tests.select(column, pl.exclude(column, "feature")))

    def loci(row: int) -> Loci:
        feature, number, name = tests.select("feature", "group", column).row(row)
        return lists.loci(number, name, behind(feature, number))

    figure = (
        partial(fold_bars, table, column, note, logos=logos)
        if lists.is_one
        else partial(
            fold_map,
            table,
            column,
            lists.column,
            lists.names,
            note,
            clustering=lists.clustering,
            logos=logos,
        )
    )

    def phrase(row: Mapping[str, Any]) -> str:
        return str(row[column]) + f" in {lists.phrase(row['group'])}" * (not lists.is_one)

    return Finding(strongest(tests, phrase), table, figure, loci)


def with_names(tests: pl.DataFrame, column: str, names: Sequence[str]) -> pl.DataFrame:
    """A table from `enrichment`, with its features' names in `column`."""
    return named(tests.with_columns(pl.col("feature").alias(column)), **{column: names})


def strongest(tests: pl.DataFrame, phrase: Callable[[Mapping[str, Any]], str]) -> str:
    """A sentence on a table from `enrichment`; `phrase` says what a row is about."""
    found, count = tests.filter(ENRICHED), tests["p"].count()
    if found.is_empty():
        return f"None of {count:,} tests shows enrichment at q ≤ {ALPHA}."
    best = found.sort("p", -pl.col("fold")).row(0, named=True)
    left = found["folded_into"].null_count() if "folded_into" in found else len(found)
    return (
        f"{len(found):,} of {count:,} tests show{'s' * (len(found) == 1)} enrichment at q ≤ {ALPHA}"
        + f" ({left:,} with near-duplicates folded)" * (left < len(found))
        + f"; the clearest is {phrase(best)}"
        + f" ({best['fold']:.1f}-fold, {probability('q', best['q'])})."
    )
