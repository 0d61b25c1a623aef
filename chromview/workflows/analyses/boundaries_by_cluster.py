"""Boundary dynamics × trajectory clusters: which clusters' peaks move, and when."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from chromview.figures.analyses import clusters as figures
from chromview.results.study import Study
from chromview.workflows.analyses.finding import Analysis, Finding, Loci, MissingData, named
from chromview.workflows.analyses.lists.reading import strongest
from chromview.workflows.analyses.subjects import Called, Grouped, called, cluster_of, grouped
from chromview_core.analysis.enrichment import enrichment, stratify
from chromview_core.analysis.neighbours import genome_order
from chromview_core.analysis.profiles import in_one_cluster
from chromview_core.analysis.significance import q_values
from chromview_core.dynamics import GAINS, LOSSES
from chromview_core.runtime import Runtime

_MOVES = {"widen": GAINS, "narrow": LOSSES}


@dataclass(frozen=True, eq=False)
class Linked:
    called: Called
    grouped: Grouped

    @property
    def about(self) -> Mapping[str, str]:
        return {"assay": self.called.boundaries.assay, **self.grouped.about}

    def blocks(self, regions: pl.DataFrame) -> pl.Series:
        """The block whose peaks are nearest to each region's middle, if they reach its flanks."""
        middle = (pl.col("start") + pl.col("end")) // 2
        middles = regions.select("chrom", start=middle, end=middle + 1)
        blocks, distances = self.called.calls.nearest_blocks(middles)
        reach = ((regions["feature_end"] - regions["feature_start"]) // 2).to_numpy()
        too_far = np.flatnonzero((blocks < 0) | (distances > reach))
        return pl.Series("block", blocks).scatter(too_far, None)

    def regions(self, kind: str) -> pl.DataFrame:
        """A region of this type for each `block` whose regions all lie in one cluster."""
        regions = self.grouped.regions(kind)
        return in_one_cluster(regions.with_columns(self.blocks(regions)), "block")


def linked(study: Study) -> list[Linked]:
    calls, groupings = called(study), grouped(study)
    # Acetylation is what most often moves with a cluster, so it is offered first.
    calls.sort(key=lambda it: "k27ac" not in it.boundaries.assay.lower())
    found = [
        Linked(a, b) for b in groupings for a in calls if a.boundaries.condition == b.condition
    ]
    if not found:
        raise MissingData("run Boundaries on a condition that has been clustered")
    return found


def _dynamics(study: Study, subject: Linked, runtime: Runtime) -> Finding:
    calls, grouping, steps = subject.called.calls, subject.grouped, subject.called.steps
    parts, units = [], {}
    moves = np.stack([calls.does(*words) for words in _MOVES.values()])
    for kind in grouping.kinds:
        own = units[kind] = subject.regions(kind)
        blocks = own["block"].to_numpy()
        if len(blocks):
            features = moves[:, blocks].transpose(0, 2, 1).reshape(-1, len(blocks))
            strata, along = stratify(calls.size[:, blocks]), genome_order(own)
            tests = enrichment(features, grouping.masks(own), strata, runtime, along=along)
            parts.append(tests.with_columns(type=pl.lit(kind)))
    if not parts:
        raise MissingData("no clustered region has a peak of this assay: choose another")
    indexed = pl.concat(parts).select(
        pl.col("group").alias("cluster") + 1,
        "type",
        move=pl.col("feature") // len(steps),
        step=pl.col("feature") % len(steps),
        blocks="size",
        moving="overlap",
        share=(pl.col("overlap") / pl.col("size")).fill_nan(None),
        expected="expected",
        fold="fold",
        p="p",
    )
    table = grouping.with_names(named(indexed, move=list(_MOVES), step=steps))
    is_circular = subject.called.boundaries.assay in grouping.clusters.marks
    if is_circular:  # The same reads made the clusters, so their noise alone would pass a test.
        table = table.with_columns(p=pl.lit(None, pl.Float64))
    table = table.with_columns(q=q_values(table["p"])).fill_nan(None)

    def loci(row: int) -> Loci:
        cluster, kind, move, step = indexed.row(row)[:4]
        moving = units[kind].filter(moves[move, units[kind]["block"].to_numpy(), step])
        return grouping.loci(cluster, moving, f"{kind}s that {list(_MOVES)[move]} at {steps[step]}")

    def phrase(row: Mapping[str, object]) -> str:
        return f"{row['type']}s of {cluster_of(row)} {row['move']} at {row['step']}"

    reading = strongest(table, lambda row: f"that {phrase(row)}")
    if is_circular:
        top = table.sort(pl.col("moving") - pl.col("expected")).row(-1, named=True)
        reading = (
            f"{top['moving']:,} of {top['blocks']:,} {phrase(top)}, against {top['expected']:.1f} "
            "expected; there is no test, because this mark made the clusters."
        )
    return Finding(reading, table, partial(figures.moving_shares, grouping.labelled(table)), loci)


ANALYSES = (
    Analysis(
        "cluster-dynamics", "Widening and narrowing",
        "Each clustered region was matched to the block at its middle, and blocks in one cluster "
        "only were kept. Per type of region and step, a cluster's blocks that widen or appear, and "
        "that narrow or disappear, were tested against all those blocks by Fisher's two-sided "
        "exact test, stratified by width and signal. A mark that was clustered was not tested.",
        linked, _dynamics,
    ),
)  # fmt: skip
