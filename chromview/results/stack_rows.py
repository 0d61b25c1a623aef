"""The rows of a heatmap: which regions, centred where, and in which group."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl

from chromview.results.boundaries import Boundaries, block_spans
from chromview.results.clusters import Clustering
from chromview.results.sets import as_loci, load_set
from chromview.results.study import Study
from chromview_core import intervals
from chromview_core.arrays import Ints
from chromview_core.assays import is_blacklist
from chromview_core.dynamics import DYNAMICS
from chromview_core.errors import InputError

Order = Literal["cluster", "dynamic", "width", "signal"]
Centre = Literal["peak", "tss"]

GROUPS = tuple(word for word in DYNAMICS if word != "absent")
_PLACE = ("chrom", "start", "end", "name")


@dataclass(frozen=True)
class StackOptions:
    """Rows are those of a set or a cluster if one is named, and otherwise the called peaks.

    Sorted by cluster, they are the clustered regions instead.
    """

    order: Order | None = None  # By default the first of `orders(study)`.
    centre: Centre = "peak"
    calls: tuple[str, str] | None = None  # The assay and condition whose peaks sort the rows.
    clustering: str = ""  # By default the run's main one.
    cluster: int | None = None
    set_name: str = ""
    flank: int | None = None  # Bases on each side; by default enough for most peaks.
    most_rows: int = 10_000
    loci: pl.DataFrame | None = field(default=None, compare=False)  # In place of a set.


def orders(study: Study) -> list[Order]:
    """Those that the study's results allow, the most telling first."""
    placed = study.clusters is not None and study.clusters.has_positions
    allowed: dict[Order, bool] = {
        "dynamic": bool(study.boundaries),
        "cluster": placed,
        "width": True,
        "signal": True,
    }
    return [order for order, is_allowed in allowed.items() if is_allowed]


def chosen_calls(study: Study, options: StackOptions) -> Boundaries | None:
    return next((it for it in study.boundaries if options.calls in (None, it.key)), None)


def chosen_clustering(study: Study, options: StackOptions) -> Clustering:
    if study.clusters is None or "cluster" not in orders(study):
        raise study.lacking("clusters of regions", "timeless")
    return study.clusters.clusterings.get(options.clustering, study.clusters.main)


def overlapping(table: pl.DataFrame, other: pl.DataFrame) -> Ints:
    """For each row, a row of `other` that it overlaps, or -1."""
    middle = (pl.col("start") + pl.col("end")) // 2
    central, apart = intervals.nearest(table.with_columns(start=middle, end=middle + 1), other)
    touched, distance = intervals.nearest(table, other)
    return np.where(apart == 0, central, np.where(distance == 0, touched, -1))


def blocks_of(rows: pl.DataFrame, calls: Boundaries) -> Ints:
    """For each row, the block whose peaks it overlaps, or -1."""
    spans = block_spans(calls).with_row_index("block").drop_nulls("start")
    return np.append(spans["block"].to_numpy().astype(np.int64), -1)[overlapping(rows, spans)]


def choose_rows(study: Study, options: StackOptions, order: Order) -> tuple[pl.DataFrame, str]:
    """The rows, and what to call them.

    Besides their place, they have `group` (its label), `rank` (a cluster's number, or the place
    in `GROUPS` from 1; 0 for neither), `step` (when the dynamic happens) and `width`.
    """
    calls = chosen_calls(study, options)
    if order == "dynamic" and calls is None:
        raise study.lacking("called peaks to sort by", "chromtime")
    rows, noun = _regions(study, options, order, calls)
    rows = rows.with_columns(
        group=pl.lit(""), rank=0, step=0, width=(pl.col("end") - pl.col("start")).cast(pl.Float64)
    )
    if calls is not None and order != "cluster":
        rows = _with_dynamics(rows, calls, order == "dynamic")
    if order == "cluster":
        rows = _with_clusters(rows, chosen_clustering(study, options))
    return rows, noun


def _regions(
    study: Study, options: StackOptions, order: Order, calls: Boundaries | None
) -> tuple[pl.DataFrame, str]:
    if options.loci is not None:
        table, noun = options.loci, "regions"
    elif options.set_name:
        table, noun = load_set(study.project, options.set_name), f"loci of {options.set_name}"
    elif options.cluster is not None:
        clustering = chosen_clustering(study, options)
        table = _members(clustering, options.cluster)
        name = dict(enumerate(clustering.names, 1)).get(options.cluster, "none")
        noun = f"regions of cluster {options.cluster} ({name})"
    elif order == "cluster" or (calls is None and "cluster" in orders(study)):
        table, noun = _members(chosen_clustering(study, options)), "clustered regions"
    elif calls is not None:
        table, noun = block_spans(calls), f"{calls.label} peaks".strip()
    elif peaks := [it for sample, it in study.tables("peaks") if not is_blacklist(sample.assay)]:
        table, noun = intervals.merge(pl.concat(it.select(_PLACE[:3]) for it in peaks)), "peaks"
    else:
        cause = "a heatmap needs regions: call peaks or clusters, or add a file of peaks"
        raise InputError(cause, study.project.folder)
    sizes = study.project.genome.sizes if study.project.genome else {}
    placed = as_loci(table).drop_nulls(_PLACE[:3]).filter(pl.col("chrom").is_in(list(sizes)))
    return placed.select(*_PLACE, "^cluster_$"), noun


def _members(clustering: Clustering, number: int | None = None) -> pl.DataFrame:
    """Each region once, in the cluster that it most surely belongs to. Pairs give both sides."""
    members = clustering.members.sort("posterior", descending=True, maintain_order=True)
    if number is not None:
        members = members.filter(cluster=number)
    sides = (
        members.select(
            "name", "posterior", cluster_="cluster", **{it: it + suffix for it in _PLACE[:3]}
        )
        for suffix in ("", "2")[: len(clustering.sides)]
    )
    both = pl.concat(sides).sort("posterior", descending=True, maintain_order=True)
    return both.unique(_PLACE[:3], keep="first", maintain_order=True).sort(_PLACE[:3])


def _with_clusters(rows: pl.DataFrame, clustering: Clustering) -> pl.DataFrame:
    if "cluster_" in rows:
        numbers = rows["cluster_"].to_numpy()
    else:
        members = _members(clustering)
        numbers = np.append(members["cluster_"].to_numpy(), 0)[overlapping(rows, members)]
    labels = pl.Series(["none", *(f"{n} {it}" for n, it in enumerate(clustering.names, 1))])
    return rows.with_columns(group=labels.gather(numbers), rank=numbers)


def _with_dynamics(rows: pl.DataFrame, calls: Boundaries, grouped: bool) -> pl.DataFrame:
    """A peak that does several things is grouped by the step that changes its width most."""
    peaks, shape = calls.peaks, (len(calls.blocks), len(calls.lineage.times))
    blocks = blocks_of(rows, calls)
    found = blocks >= 0
    if not found.any():
        return rows.with_columns(group=pl.lit("no peak" if grouped else ""))
    widths = (peaks["end"] - peaks["start"]).to_numpy().reshape(shape)[blocks]
    rows = rows.with_columns(width=np.where(found, widths.mean(axis=1), 0.0))
    if not grouped:
        return rows
    steady = GROUPS.index("steady") + 1
    words = peaks["dynamic"].cast(pl.String)
    ranks = words.replace_strict(GROUPS, range(1, len(GROUPS) + 1), default=steady)
    by_time = ranks.to_numpy().reshape(shape)[blocks]
    change = peaks["width_change"].fill_null(0).abs().to_numpy().reshape(shape)[blocks]
    unsure = GROUPS.index("unsure") + 1
    step = np.select([by_time == steady, by_time == unsure], [-2, -1], change).argmax(axis=1)
    rank = np.where(found, by_time[np.arange(len(blocks)), step], 0)
    labels = pl.Series(["no peak", *GROUPS])
    return rows.with_columns(group=labels.gather(rank), rank=rank, step=np.where(found, step, 0))


def with_centres(study: Study, rows: pl.DataFrame, centre: Centre, reach: int) -> pl.DataFrame:
    """Add `centre` and `flipped`. On TSSs, rows further than `reach` from any are left out."""
    if centre == "peak":
        return rows.with_columns(centre=(pl.col("start") + pl.col("end")) // 2, flipped=False)
    if study.genes is None:
        cause = "centring on the TSS needs a gene annotation; add a GTF, GFF3 or BED12 file"
        raise InputError(cause, study.project.folder)
    starts = intervals.transcription_starts(study.genes)
    middle = (pl.col("start") + pl.col("end")) // 2
    _, distances = intervals.nearest(rows, starts)
    near = rows.filter((distances >= 0) & (distances <= reach))
    genes = starts[intervals.nearest(near.with_columns(start=middle, end=middle + 1), starts)[0]]
    flipped = genes["strand"] == "-"
    return near.with_columns(centre=genes["start"] + flipped.cast(pl.Int64), flipped=flipped)
