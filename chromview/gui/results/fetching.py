"""Listing, filtering and sorting the table's rows, which a worker thread does."""

from dataclasses import dataclass

import polars as pl

from chromview.queries.filters import (
    Filter,
    Order,
    describe_changes,
    describe_filter,
    select_rows,
    unmatched,
)
from chromview.results.kind import Listing, Source
from chromview.results.listings import list_loci, load_listing, sources
from chromview.results.study import Study
from chromview.results.wording import counted


@dataclass(frozen=True, eq=False)
class Request:
    study: Study
    source: Source | None
    filter: Filter
    order: Order
    listing: Listing | None  # The last one, if it still holds.
    loci: tuple[Source, pl.DataFrame] | None  # From an analysis.


@dataclass(frozen=True, eq=False)
class Answer:
    request: Request
    sources: list[Source]
    listing: Listing
    rows: pl.DataFrame
    words: str  # Of the filter.
    count: str
    missing: str  # A sentence, if some of the names searched for have no row.


def fetch(request: Request) -> Answer | None:
    """None if the study has nothing to list."""
    study, listing, loci = request.study, request.listing, request.loci
    offered = sources(study) + ([loci[0]] if loci else [])
    if not offered:
        return None
    source = next((it for it in offered if it == request.source), offered[0])
    if listing is None or listing.source != source:
        is_loci = loci and source == loci[0]
        listing = list_loci(study, *loci) if loci and is_loci else load_listing(study, source)
    rows = select_rows(study, listing, request.filter, request.order)
    words, total = describe_filter(listing, request.filter), counted(len(listing.table), "row")
    count = f"{len(rows):,} of {total}: {words}" if words else total
    names = ", ".join(unmatched(rows, request.filter))
    return Answer(
        request, offered, listing, rows, words, count + describe_changes(listing, rows),
        f"No row for {names}. " if names else "",
    )  # fmt: skip
