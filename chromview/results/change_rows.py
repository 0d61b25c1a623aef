"""A tested assay's rows with their genes, and the rows of other assays that go with them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from chromview.results.caching import cached_per_owner
from chromview.results.change_lists import shown_columns
from chromview.results.changes import Changes
from chromview.results.listings import with_nearest_gene
from chromview.results.matrix import matching_rows
from chromview.results.study import Study
from chromview_core.arrays import Ints
from chromview_core.errors import InputError

PROMOTER = 1000  # Bases from a transcription start.


def changes_of(study: Study, assay: str | None = None) -> Changes:
    if not study.changes:
        raise study.lacking("tested changes", "changes")
    if assay is None:
        return study.changes[0]
    for changes in study.changes:
        if changes.assay == assay:
            return changes
    known = ", ".join(it.assay for it in study.changes)
    raise InputError(f"the changes of {assay} were not tested, only those of {known}")


@cached_per_owner
def named_rows(study: Study, assay: str) -> pl.DataFrame:
    """The assay's list in the order of `Changes.table`, with `gene` and `tss_distance` or nulls."""
    changes = changes_of(study, assay)
    table = with_nearest_gene(shown_columns(changes, changes.table), study.genes)
    blanks = {"gene": pl.String, "tss_distance": pl.Int64}
    return table.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in blanks.items() if name not in table
    )


def row_number(changes: Changes, row: Mapping[str, Any]) -> int | None:
    """Of the row with this name and start. Users' names need not be unique."""
    same = (pl.col("name") == row["name"]) & pl.col("start").eq_missing(row["start"])
    found: int | None = changes.table.select(same.arg_true().first()).item()
    return found


def companion_rows(study: Study, changes: Changes, rows: Ints, other: Changes) -> Ints:
    """For these rows, the overlapping region, nearest gene or promoter in `other`, or -1."""
    own, theirs = named_rows(study, changes.assay)[rows], named_rows(study, other.assay)
    units = {changes.unit, other.unit}
    if "loops" in units:
        return np.full(len(rows), -1)
    if units == {"regions"}:
        return matching_rows(own, theirs)[0]
    theirs = theirs.select("gene", "tss_distance").with_row_index("row")
    if other.unit == "regions":
        theirs = theirs.filter(pl.col("tss_distance") <= PROMOTER).sort("tss_distance", "row")
    first = theirs.unique("gene", keep="first")
    found = own.select("gene").join(first, "gene", "left", maintain_order="left")["row"]
    return found.cast(pl.Int64).fill_null(-1).to_numpy()
