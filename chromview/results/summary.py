"""What a study's engines found, in a few sentences."""

from collections.abc import Iterator, Sequence

import polars as pl

from chromview.results.boundaries import Boundaries
from chromview.results.changes import Changes
from chromview.results.clusters import Clusters
from chromview.results.study import Study
from chromview.results.wording import counted
from chromview_core.analysis.significance import ALPHA
from chromview_core.dynamics import CHANGES
from chromview_core.timeless.naming import listed

Count = tuple[str, int, int, str]  # An assay, how many of how many rows change, and their noun.


def summary(study: Study) -> list[str]:
    return [*_boundaries(study.boundaries), *_changes(study.changes), *_clusters(study.clusters)]


def _counts(counts: Sequence[Count]) -> str:
    """The first assay in full, and the others in brief."""
    (assay, count, total, noun), *others = counts
    brief = ", ".join(f"{assay} {count:,}" for assay, count, _, _ in others)
    return f"{count:,} of {total:,} {assay} {noun}" + (f" ({brief})" if others else "")


def _boundaries(every: Sequence[Boundaries]) -> Iterator[str]:
    """In the first condition."""
    counts = []
    for it in (it for it in every if it.condition == every[0].condition):
        word, net = pl.col("dynamic").cast(pl.String), pl.col("net").cast(pl.String)
        called = it.peaks.filter(word != "absent")["block"].n_unique()
        moved = it.peaks.filter(word.is_in(CHANGES) | net.is_in(CHANGES))["block"].n_unique()
        counts.append((it.assay, moved, called, "peaks"))
    if counts:
        where = f"In {every[0].condition}, boundaries" if every[0].condition else "Boundaries"
        yield f"{where} change in {_counts(counts)}."


def _changes(every: Sequence[Changes]) -> Iterator[str]:
    for question, column, claim in (
        ("time", "q", "Signal changes over time"),
        ("condition", "q_condition", "Conditions differ"),
    ):
        counts: list[Count] = [
            (it.assay, int((it.table[column] <= ALPHA).sum()), len(it.table), it.unit)
            for it in every
            if it.has_replicates and question in it.layout.nulls
        ]
        if counts:
            yield f"{claim} in {_counts(counts)} at q ≤ {ALPHA}."
    if ranked := [it.assay for it in every if not it.has_replicates]:
        yield f"Without replicates, the changes in {listed(ranked)} are ranked, but not tested."


def _clusters(clusters: Clusters | None) -> Iterator[str]:
    if clusters and clusters.main.k > clusters.main.has_noise:
        main = clusters.main
        found = counted(main.k - main.has_noise, "cluster")
        yield f"The {main.noun} that change form {found}."
