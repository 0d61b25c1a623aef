"""What a list is drawn from, and so is compared with: peaks, regions, pairs, loops or genes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from chromview.results.caching import remembered
from chromview.results.changes import Changes
from chromview.results.listings import with_nearest_gene
from chromview.results.study import Study
from chromview.workflows.analyses.finding import MissingData
from chromview.workflows.analyses.subjects import Called, Grouped, Origin, clusterings
from chromview_core.analysis.calls import log_signal
from chromview_core.analysis.enrichment import stratify
from chromview_core.arrays import Floats, Ints
from chromview_core.intervals import transcription_starts

PLACE = ("chrom", "start", "end")
_PROMOTER_FLANK = 500


@dataclass(frozen=True, eq=False)
class Background:
    """`rows` are as the results table lists them, and start with `chrom, start, end, name`.

    `places` has the region that stands for each row in a test, such as a pair's enhancer, with its
    `name`, and `gene` if it has one of its own. Positions may be null.
    """

    name: str  # A plural, such as "H3K27ac peaks".
    rows: pl.DataFrame
    places: pl.DataFrame
    signal: Floats  # The logarithm of each row's mean.
    origin: Origin
    annotation: pl.DataFrame | None
    is_genes: bool = False
    changes: Changes | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def sides(self) -> int:
        """Loops are all there twice, once for each anchor."""
        return len(self) // len(self.changes.table) if self.changes else 1

    @cached_property
    def has_places(self) -> bool:
        return self.places["chrom"].count() > 0

    def require_places(self) -> None:
        if not self.has_places:
            remedy = "a gene annotation" if self.is_genes else "a table with chrom, start and end"
            raise MissingData(f"the {self.name} have no positions: add {remedy}")

    @property
    def has_genes(self) -> bool:
        return self.annotation is not None or self.is_genes

    @cached_property
    def vocabulary(self) -> pl.DataFrame:
        """For `match_genes`. A table of genes can do without an annotation."""
        if self.annotation is not None:
            return self.annotation
        return self.places.select("name", gene_id="name", transcript="name")

    @cached_property
    def annotated(self) -> pl.DataFrame:
        """`places` with each row's `gene`, its own or else the nearest, and `tss_distance`."""
        from chromview_core.io.annotation.expression import match_genes

        places = self.places
        if self.has_genes and not (self.has_places or self.is_genes):
            places = places.with_columns(gene=match_genes(places["name"], self.vocabulary).names)
        places = places if self.is_genes else with_nearest_gene(places, self.annotation)
        blanks = {"gene": pl.String, "tss_distance": pl.Int64}
        return places.with_columns(
            pl.lit(None, kind).alias(name) for name, kind in blanks.items() if name not in places
        )

    @cached_property
    def genes(self) -> pl.DataFrame:
        """`gene`, and `chrom, start` of its first region."""
        known = self.annotated.select("gene", "chrom", "start").drop_nulls("gene")
        return known.unique("gene", keep="first", maintain_order=True)

    @cached_property
    def gene_of(self) -> Ints:
        """For each row, its row of `genes`, or -1."""
        return rows_in(self.annotated, self.genes, ["gene"])

    @cached_property
    def regions(self) -> pl.DataFrame:
        """The distinct places that have a position."""
        return self.places.drop_nulls("chrom").unique(PLACE, keep="first", maintain_order=True)

    @cached_property
    def region_of(self) -> Ints:
        """For each row, its row of `regions`, or -1."""
        if len(self.regions) == len(self):
            return np.arange(len(self))
        return rows_in(self.places, self.regions, list(PLACE))

    def strata(self, most: int = 600) -> Ints:
        """Of the rows, by width and signal."""
        widths = (self.places["end"] - self.places["start"]).fill_null(0).to_numpy()
        return stratify([np.log1p(widths), self.signal], most)


def rows_in(table: pl.DataFrame, other: pl.DataFrame, keys: list[str]) -> Ints:
    """For each row, the row of `other` with its keys, which are distinct there; or -1."""
    index = other.select(keys).with_row_index("row")
    found = table.select(keys).join(index, keys, "left", maintain_order="left")["row"]
    return np.asarray(found.cast(pl.Int64).fill_null(-1).to_numpy())


def as_rows(table: pl.DataFrame, *more: str) -> pl.DataFrame:
    """`chrom, start, end, name` and those of `more` that it has, in types that can be joined."""
    types = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64, "name": pl.String}
    return table.select(
        *(pl.col(name).cast(kind) for name, kind in types.items()),
        *(pl.col(it).cast(pl.Float64 if it == "mean" else pl.String) for it in more if it in table),
    )


def of_calls(study: Study, subject: Called) -> Background:
    def make() -> Background:
        calls, name = subject.calls, f"{subject.boundaries.label} peaks".strip()
        rows, signal = as_rows(calls.extents.filter(calls.has_peak)), calls.size[1, calls.has_peak]
        return Background(name, rows, rows, signal, subject.origin, study.genes)

    return remembered(study, ("background", "peaks", subject.boundaries.key), make)


def of_clustering(study: Study, subject: Grouped) -> Background:
    """A pair stands by its enhancer, as in the paper, and by its promoter's gene."""

    def make() -> Background:
        own, members = subject.clustering, subject.members
        tested = members.select(region="region2" if own.is_paired else "region")
        places = subject.clusters.regions[tested["region"]].with_columns(members["gene"])
        name = f"{own.name} pairs" if own.is_paired else f"clustered {own.name}"
        return Background(
            name + f" in {subject.condition}" * bool(subject.condition),
            as_rows(members, "condition"), as_rows(places, "gene"),
            subject.log_mean(subject.signal(tested)), subject.origin, study.genes,
        )  # fmt: skip

    key = "background", "members", subject.clustering.name, subject.condition
    return remembered(study, key, make)


def of_changes(study: Study, changes: Changes) -> Background:
    """A loop has a row for each of its anchors."""

    def make() -> Background:
        table, is_genes = changes.table, changes.unit == "genes"
        rows, mean = as_rows(table, "mean"), table["mean"].fill_null(0).to_numpy()
        signal = log_signal(mean) if changes.holds == "counts" else mean
        places = _promoters(rows["name"], study.genes) if is_genes else as_rows(table)
        if changes.unit == "loops":
            second = as_rows(table.with_columns(**{it: f"{it}2" for it in PLACE}))
            rows, places = pl.concat([rows, rows]), pl.concat([places, second])
            signal = np.tile(signal, 2)
        origin = Origin.of(changes.run.design, {changes.assay}, changes.layout.lineage)
        assay = "" if changes.assay.lower() == changes.unit else f"{changes.assay} "
        name = f"tested {assay}{changes.unit}"
        return Background(name, rows, places, signal, origin, study.genes, is_genes, changes)

    return remembered(study, ("background", "changes", changes.assay), make)


def _of_open_regions(study: Study, subject: Grouped) -> Background:
    clusters = subject.clusters
    rows, signal = as_rows(clusters.regions, "gene"), np.mean(clusters.signal, axis=0)
    return Background(
        "open regions", rows, rows, subject.log_mean(signal), subject.origin, study.genes
    )


def _of_annotation(genes: pl.DataFrame) -> Background:
    places = _promoters(genes["name"].drop_nulls().unique(maintain_order=True), genes)
    return Background(
        "annotated genes", as_rows(places), places, np.zeros(len(places)), Origin(), genes, True
    )


def _promoters(names: pl.Series, genes: pl.DataFrame | None) -> pl.DataFrame:
    """Around the start of each gene's longest transcript."""
    places = names.cast(pl.String).to_frame("name").with_columns(gene="name")
    if genes is None:
        return as_rows(places.with_columns(**dict.fromkeys(PLACE)), "gene")
    longest = genes.sort(pl.col("start") - pl.col("end"), maintain_order=True)
    starts = transcription_starts(longest.unique("name", keep="first")).select(
        "chrom", "strand", pl.col("name").cast(pl.String),
        start=(pl.col("start").cast(pl.Int64) - _PROMOTER_FLANK).clip(0),
        end=pl.col("start") + _PROMOTER_FLANK,
    )  # fmt: skip
    return as_rows(places.join(starts, "name", "left", maintain_order="left"), "gene", "strand")


def result_backgrounds(study: Study) -> list[Background]:
    """One for each table that the engines list."""
    grouped = clusterings(study)
    found = [
        *(of_calls(study, Called(it)) for it in study.boundaries if len(it.blocks)),
        *(of_changes(study, it) for it in study.changes),
        *(of_clustering(study, it) for it in grouped),
    ]
    if grouped:
        key = "background", "regions"
        found.append(remembered(study, key, lambda: _of_open_regions(study, grouped[0])))
    return [it for it in found if len(it)]


def all_backgrounds(study: Study) -> list[Background]:
    """The annotation comes last: it was not measured, and so serves only if nothing else does."""
    found = result_backgrounds(study)
    if (genes := study.genes) is not None:
        found.append(remembered(study, ("background", "genes"), lambda: _of_annotation(genes)))
    return found
