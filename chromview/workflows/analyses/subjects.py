"""The calls and clusterings that analyses are run on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from chromview.figures.analyses.parts import cluster_labels
from chromview.results.boundaries import Boundaries
from chromview.results.caching import remembered
from chromview.results.clusters import Clustering, Clusters
from chromview.results.study import Study
from chromview.workflows.analyses.finding import Loci, MissingData
from chromview_core.analysis.calls import Calls, log_signal, step_names
from chromview_core.analysis.profiles import in_one_cluster
from chromview_core.arrays import Bools, Floats, Ints
from chromview_core.design import Design
from chromview_core.lineage import Lineage
from chromview_core.messages import mention_run

LONE = "has one time point: add reads at another, and run Boundaries again"

_REGION_COLUMNS = "chrom", "start", "end", "name", "gene", "strand", "feature_start", "feature_end"


@dataclass(frozen=True)
class Origin:
    """The data that defined a subject, against which it is never tested."""

    assays: frozenset[str] = frozenset()
    files: frozenset[Path] = frozenset()
    lineage: Lineage | None = None

    @classmethod
    def of(cls, used: Design, assays: Iterable[str], lineage: Lineage) -> "Origin":
        """With the assays whose peaks gave a run its regions."""
        every = {*assays, *used.select("peaks").assays} - {""}
        return cls(frozenset(every), frozenset(used.files), lineage)

    @property
    def times(self) -> tuple[str, ...]:
        return self.lineage.times if self.lineage else ()


@dataclass(frozen=True, eq=False)
class Called:
    """The boundary calls of one assay in one condition."""

    boundaries: Boundaries

    @property
    def about(self) -> Mapping[str, str]:
        return {"assay": self.boundaries.assay, "condition": self.boundaries.condition}

    @property
    def origin(self) -> Origin:
        return Origin(frozenset([self.boundaries.assay]), lineage=self.boundaries.lineage)

    @property
    def calls(self) -> Calls:
        own = self.boundaries
        return remembered(own, "calls", lambda: Calls(own.peaks, own.lineage))

    @property
    def steps(self) -> list[str]:
        return step_names(self.boundaries.lineage)

    def loci(self, title: str, blocks: Ints | Bools, **columns: Any) -> Loci:
        rows = np.flatnonzero(blocks) if blocks.dtype == bool else blocks
        table = self.calls.extents[rows].with_columns(**columns)
        return Loci(f"{self.boundaries.label}: {title}".removeprefix(": "), table)


def lone_assays(study: Study) -> list[str]:
    """Those called at one time point, which have no step to analyse."""
    return [it.label or "the assay" for it in study.boundaries if not it.lineage.edges]


def called(study: Study) -> list[Called]:
    if not study.boundaries:
        raise MissingData(
            "this needs boundary calls: add reads at two or more time points, and run "
            + mention_run("chromtime")
        )
    if not (courses := [it for it in study.boundaries if it.lineage.edges]):
        raise MissingData("; ".join(f"{name} {LONE}" for name in lone_assays(study)))
    if found := [Called(it) for it in courses if len(it.blocks)]:
        return found
    raise MissingData("no peak was called: add reads that show enrichment")


@dataclass(frozen=True, eq=False)
class Grouped:
    """One clustering in one condition."""

    clusters: Clusters
    clustering: Clustering
    condition: str

    @property
    def about(self) -> Mapping[str, str]:
        return {"clustering": self.clustering.name, "condition": self.condition}

    @property
    def origin(self) -> Origin:
        own = self.clusters
        assays = *own.marks, *own.run.design.select("reads", "signal").assays
        return Origin.of(own.run.design, assays, own.lineage)

    @cached_property
    def members(self) -> pl.DataFrame:
        return self.clustering.members.filter(condition=self.condition)

    @property
    def labels(self) -> list[str]:
        return cluster_labels(self.clustering)

    @property
    def kinds(self) -> list[str]:
        """The distinct types of its sides; an enhancer comes last."""
        return list(dict.fromkeys(self.clustering.sides))

    def regions(self, kind: str) -> pl.DataFrame:
        """`region, cluster`, once for each cluster that a region of this type is in."""
        sides = zip(("region", "region2"), self.clustering.sides, strict=False)
        ends = [self.members.select("cluster", region=it) for it, own in sides if own == kind]
        rows = pl.concat(ends).unique(maintain_order=True)
        return rows.hstack(self.clusters.regions[rows["region"]].select(_REGION_COLUMNS))

    def unambiguous(self, kind: str) -> pl.DataFrame:
        """Those of `regions` that are in one cluster only, and so count once in a test."""
        return in_one_cluster(self.regions(kind), "region")

    def masks(self, regions: pl.DataFrame) -> Bools:
        """(clusters, regions)."""
        numbers = np.arange(1, self.clustering.k + 1)
        return np.asarray(regions["cluster"].to_numpy() == numbers[:, None])

    def signal(self, regions: pl.DataFrame) -> Floats:
        """(regions, marks, times)."""
        condition = self.clusters.conditions.index(self.condition)
        return np.asarray(self.clusters.signal[condition, regions["region"].to_numpy()])

    def size(self, regions: pl.DataFrame) -> Floats:
        """(2, regions): the logarithms of their width and of their mean signal."""
        widths = np.log1p((regions["end"] - regions["start"]).to_numpy())
        return np.stack([widths, self.log_mean(self.signal(regions))])

    def log_mean(self, signal: Floats) -> Floats:
        """Of each region in (regions, marks, times)."""
        means = signal.mean(axis=(1, 2))
        return np.asarray(means if self.clusters.log_scale else log_signal(means))

    def with_names(self, table: pl.DataFrame) -> pl.DataFrame:
        """`cluster` and `cluster_name` first."""
        names = pl.Series("cluster_name", self.clustering.names).gather(table["cluster"] - 1)
        return table.select("cluster", names, pl.exclude("cluster"))

    def labelled(self, table: pl.DataFrame) -> pl.DataFrame:
        """With each cluster's `label`, for a figure."""
        return table.with_columns(label=pl.Series(self.labels).gather(table["cluster"] - 1))

    def loci(self, number: int, rows: pl.DataFrame, what: str = "") -> Loci:
        """Those of `rows`, which are regions or members, that are in a cluster."""
        own = rows.filter(cluster=number).select("chrom", "start", "end", "name", "gene", "cluster")
        title = f"Cluster {number} ({self.clustering.names[number - 1]})" + (
            f": {what}" if what else ""
        )
        return Loci(title, own.drop_nulls("chrom"))


def cluster_of(row: Mapping[str, object]) -> str:
    """For a sentence, from a row of `Grouped.with_names`."""
    return f"cluster {row['cluster']} ({row['cluster_name']})"


def grouped(study: Study) -> list[Grouped]:
    """Every clustering whose regions have positions, in every condition."""
    if (clusters := study.clusters) is None:
        raise MissingData(
            "this needs trajectory clusters: add histone marks at three or more time points, and "
            "run " + mention_run("timeless")
        )
    if not clusters.has_positions:
        raise MissingData(
            "the regions have no positions: cluster a table with chrom, start and end"
        )
    return clusterings(study)


def clusterings(study: Study) -> list[Grouped]:
    """Also those of a table without positions."""
    if (own := study.clusters) is None:
        return []
    return [Grouped(own, it, name) for it in own.clusterings.values() for name in own.conditions]
