"""Going through a cluster's members, and saving them."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import polars as pl
from qtpy.QtWidgets import QWidget

from chromview.figures.locus.track import locus_of
from chromview.gui.saving import ask_and_write
from chromview.gui.session import LoopRef, RegionRef, Session
from chromview.results.clusters import Clustering, Clusters
from chromview.results.kind import Source
from chromview.results.listings import load_listing, row_span, sources
from chromview.results.study import Study
from chromview.workflows.supplement import Excerpt, write_excerpts
from chromview.workflows.timeless.export import Format, export_members
from chromview_core.runtime import Runtime

Choice = Format | Literal["xlsx"]

FORMATS: dict[Choice, tuple[str, str]] = {  # The title in a menu, and the file's ending.
    "xlsx": ("Table for Excel", ".xlsx"),
    "tsv": ("Table (TSV)", ".tsv"),
    "bed": ("Regions (BED)", ".bed"),
    "bedpe": ("Pairs (BEDPE)", ".bedpe"),
    "genes": ("Gene list", ".genes.txt"),
}


def members_of(clustering: Clustering, number: int) -> pl.DataFrame:
    """Each region or pair once, in genome order."""
    members = clustering.members.filter(pl.col("cluster") == number)
    return members.unique("name", keep="first", maintain_order=True).sort(pl.col("^region2?$"))


def _loop_of(clusters: Clusters, pair: dict[str, Any]) -> dict[str, Any]:
    return clusters.loops.row(by_predicate=pl.col("loop") == pair["loop"], named=True)


def pair_reference(clusters: Clusters, pair: dict[str, Any]) -> LoopRef:
    loop = _loop_of(clusters, pair)
    return LoopRef(locus_of(loop), locus_of(loop, "2"), pair["name"])


def show_member(session: Session, clusters: Clusters, member: dict[str, Any]) -> None:
    """Select a row of a clustering's `members`, and go to it."""
    is_pair = "region2" in member
    session.select(item=pair_reference(clusters, member) if is_pair else RegionRef(member["name"]))
    if span := row_span(_loop_of(clusters, member) if is_pair else member):
        session.reveal(span)


def formats_of(clusters: Clusters, clustering: Clustering) -> list[Choice]:
    """Those that this clustering has the columns for."""
    possible = {
        "bed": clusters.has_positions,
        "bedpe": clustering.is_paired,
        "genes": clusters.regions["nearest_gene"].is_not_null().any(),
    }
    return [name for name in FORMATS if possible.get(name, True)]


def _excerpt(study: Study, clustering: Clustering, number: int | None) -> Excerpt:
    source = next(it for it in sources(study) if it == Source("members", (clustering.name,)))
    rows = load_listing(study, source).table
    if number is None:
        return Excerpt(source, rows)
    choice = f"cluster {number} of {clustering.k}, {clustering.names[number - 1]}"
    return Excerpt(source, rows.filter(cluster=number), choice)


def ask_export(
    parent: QWidget,
    session: Session,
    clusters: Clusters,
    clustering: Clustering,
    number: int | None,
    format: Choice,
) -> None:
    """Save one cluster's members or, without a number, every cluster's."""
    assert session.study is not None
    study = replace(session.study, clusters=clusters)

    def write(path: Path, runtime: Runtime) -> str:
        if format == "xlsx" or format == "tsv":
            write_excerpts(study, [_excerpt(study, clustering, number)], path, runtime)
        else:
            export_members(clusters, clustering.name, path, [number] if number else [], format)
        return f"Saved {path}"

    which = f"cluster{number}" if number else "clusters"
    name = f"{clustering.name}-K{clustering.k}-{which}{FORMATS[format][1]}"
    ask_and_write(parent, session, "Export members", "Exporting members", name, write)
