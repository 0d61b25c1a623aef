"""The tables that a user browses: a row for each peak, region, pair or locus of a set."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from chromview.results.kind import Listing, Result, Source
from chromview.results.sets import as_loci, load_set, set_names
from chromview.results.study import RESULT_KINDS, Study
from chromview_core import intervals
from chromview_core.genome import Locus
from chromview_core.intervals import has_positions


def engine_sources(study: Study, engine: str) -> dict[Source, Result]:
    kind = RESULT_KINDS[engine]
    return {source: result for result in study.of(engine) for source in kind.sources(result)}


def sources(study: Study) -> list[Source]:
    """The first is what a project opens on: its peaks, or for a table what changes."""
    engines = sorted(RESULT_KINDS, key="timeless".__eq__)
    found = [source for engine in engines for source in engine_sources(study, engine)]
    return found + [Source("set", (name,), f"Set: {name}") for name in set_names(study.project)]


def result_behind(study: Study, source: Source) -> Result | None:
    """None for a set, or other loci that no engine lists."""
    found = (engine_sources(study, engine).get(source) for engine in RESULT_KINDS)
    return next((result for result in found if result is not None), None)


def load_listing(study: Study, source: Source) -> Listing:
    """One of `sources(study)`."""
    if (result := result_behind(study, source)) is None:
        return list_loci(study, source, load_set(study.project, source.key[0]))
    listing = RESULT_KINDS[result.run.engine].listing(study.project, result, source)
    return replace(listing, table=list_loci(study, source, listing.table).table)


def list_loci(study: Study, source: Source, loci: pl.DataFrame) -> Listing:
    return Listing(source, with_nearest_gene(as_loci(loci), study.genes))


def with_nearest_gene(table: pl.DataFrame, genes: pl.DataFrame | None) -> pl.DataFrame:
    """Add `tss_distance`, and `gene` wherever the table names none."""
    if genes is None or "tss_distance" in table or not has_positions(table) or genes.is_empty():
        return table
    rows, distances = intervals.nearest(table, intervals.transcription_starts(genes))
    found = pl.lit(pl.Series(rows >= 0))
    gene: pl.Expr = pl.when(found).then(
        pl.lit(genes["name"].gather(np.maximum(rows, 0)).cast(pl.String))
    )
    if "gene" in table:
        gene = pl.col("gene").cast(pl.String).replace("", None).fill_null(gene)
    added = table.with_columns(gene=gene, tss_distance=pl.when(found).then(pl.Series(distances)))
    first = ("chrom", "start", "end", "name", "gene", "tss_distance")
    return added.select(*first, pl.exclude(first))


def row_locus(row: Mapping[str, Any], side: str = "") -> Locus | None:
    """`side` is "2" for a pair's other end."""
    chrom = row.get(f"chrom{side}")
    return Locus(chrom, row[f"start{side}"], row[f"end{side}"]) if chrom else None


def row_span(row: Mapping[str, Any]) -> Locus | None:
    """Both ends of a pair, if they share a chromosome."""
    first, second = row_locus(row), row_locus(row, "2")
    if first and second and first.chrom == second.chrom:
        return Locus(first.chrom, min(first.start, second.start), max(first.end, second.end))
    return first
