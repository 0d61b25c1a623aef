"""A run of the changes engine as a list, and beside another run."""

import polars as pl

from chromview.project import Project
from chromview.results.changes import Changes, cell_label, column_name, load_changes, part_keys
from chromview.results.kind import Facts, Listing, ResultKind, Source


def _sources(changes: Changes) -> list[Source]:
    return [Source("changes", changes.key, f"{changes.assay} changes")]


def shown_columns(changes: Changes, rows: pl.DataFrame) -> pl.DataFrame:
    """The columns for people, of some rows of `changes.table`."""
    layout = changes.layout
    tests = ("q", "q_condition", "q_interaction", "height_q", "extent_q") * changes.has_replicates
    return rows.select(
        pl.col("^(chrom|start|end)2?$"),
        "name",
        *[pl.col("name").alias("gene")] * (changes.unit == "genes"),
        "assay",
        "mean",
        *(name for name in (*tests, "score") if name in rows),
        *(f"level_{cell_label(it)}" for it in layout.cells),
        *(column_name(layout, it, "log2") for it in layout.comparisons if it.against == "first"),
    )


def _listing(project: Project, changes: Changes, source: Source) -> Listing:
    """The likeliest to change come first."""
    ranked = changes.table.sort(
        "p", "score", descending=[False, True], nulls_last=True, maintain_order=True
    )
    return Listing(source, shown_columns(changes, ranked), steps=ranked, layout=changes.layout)


def _facts(changes: Changes, first: Changes | None) -> Facts:
    yield changes.unit, f"{len(changes.table):,}"
    yield "libraries", str(len(changes.libraries))
    if changes.has_replicates:
        yield "that change", f"{len(changes.changing()):,}"
        if first is not None and first.has_replicates:
            shared = changes.changing().join(first.changing(), "name", "semi")
            yield "that change in the first run too", f"{len(shared):,}"


CHANGES = ResultKind(
    ("assay",), part_keys, load_changes, Changes.renamed, _sources, _listing, _facts, ignores=()
)
