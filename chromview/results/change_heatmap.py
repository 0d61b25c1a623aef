"""The rows that change, as z-scores in groups, with other assays beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from chromview.results.change_rows import companion_rows, named_rows
from chromview.results.changes import Changes, cell_label
from chromview.results.clusters import Clustering
from chromview.results.comparisons import is_changing
from chromview.results.matrix import matching_rows
from chromview.results.study import Study
from chromview.results.wording import capitalized
from chromview_core.arrays import Floats, Ints

STATE = "heatmap"  # The project's `genes` to label, and `group_by`.
BY_HIGHEST = "highest"
LEAST_SPREAD = 0.25  # In log2. Beside the tested assay, z-scores would blow steady rows' noise up.

_NEAR = 20_000  # No gene is labelled unasked at a region that is farther from its TSS.


@dataclass(frozen=True)
class Group:
    """`number` is a cluster's or, without a clustering, a cell's; from 1, and 0 for the rest."""

    name: str
    number: int = 0
    clustering: Clustering | None = None
    size: int = 0


@dataclass(frozen=True, eq=False)
class Block:
    changes: Changes
    rows: Ints  # Of `changes.table`, or -1.
    scores: Floats  # (rows, cells); NaN where the assay has no such row.


@dataclass(frozen=True, eq=False)
class Heatmap:
    """The first block is the assay whose changes chose the rows."""

    blocks: tuple[Block, ...]
    groups: tuple[Group, ...]
    names: pl.DataFrame  # The rows of `named_rows`, in the heatmap's order.
    grouped_by: str

    @property
    def edges(self) -> Ints:
        return np.cumsum([0, *(it.size for it in self.groups)])

    @property
    def is_scaled(self) -> bool:
        """Two columns would give all rows one z-score, so they keep their log2 about the mean."""
        return _is_scaled(self.blocks[0].changes)

    @property
    def labels(self) -> pl.Series:
        """Each row's gene, or else its own name."""
        return self.names.select(label=pl.coalesce("gene", "name")).to_series()

    def table(self) -> pl.DataFrame:
        names = pl.Series("group", [it.name for it in self.groups], pl.String)
        groups = names.gather(np.repeat(np.arange(len(names)), np.diff(self.edges)))
        unit = "z" if self.is_scaled else "centred"
        scores = (
            pl.Series(
                f"{unit}_{it.changes.assay}_{cell_label(cell)}", own.round(3), nan_to_null=True
            )
            for it in self.blocks
            for cell, own in zip(it.changes.layout.cells, it.scores.T, strict=True)
        )
        shown = pl.col("^((chrom|start|end)2?|name|gene|q|score)$")
        return self.names.select(shown).with_columns(groups, *scores)


def groupings(study: Study, changes: Changes) -> dict[str, str]:
    """The ways to group this assay's rows, with their titles. The first is the default."""
    found = {}
    if study.clusters and changes.unit == "regions":
        single = [name for name, it in study.clusters.clusterings.items() if not it.is_paired]
        found = {"": "Clusters"} if single else {}
        found |= {name: f"Clusters of {name}" for name in single if single[1:]}
    return found | {BY_HIGHEST: "Where it is highest"}


def build_heatmap(study: Study, changes: Changes, group_by: str = "") -> Heatmap:
    """`group_by` is one of `groupings`. One clustering alone keeps only its own kind of region."""
    ways = groupings(study, changes)
    group_by = group_by if group_by in ways else next(iter(ways))
    rows = is_changing(changes).arg_true().to_numpy().astype(np.int64)
    is_scaled = _is_scaled(changes)
    scores = _scores(changes, rows, 1e-9 if is_scaled else None)
    places, titles = _by_highest(changes, scores)
    grouped_by = "where they are highest"
    if group_by != BY_HIGHEST:
        own, names = _by_cluster(study, changes.table[rows], group_by)
        # Clusters of another assay, or other regions, may say little about these.
        if group_by or np.mean(own < len(names) - 1 if len(own) else 0) >= 0.25:
            places, titles, grouped_by = own, names, _clusters_phrase(study)
    members = [np.flatnonzero(places == place) for place in range(len(titles))]
    order = np.concatenate([own[_smooth_order(scores[own])] for own in members])
    groups = (replace(it, size=len(own)) for it, own in zip(titles, members, strict=True))
    rows, blocks = rows[order], [Block(changes, rows[order], scores[order])]
    for other in sorted(study.changes, key=lambda it: it.unit == "genes"):
        if other is not changes and len(rows):
            theirs = companion_rows(study, changes, rows, other)
            if (theirs >= 0).any():
                least = LEAST_SPREAD if is_scaled else None
                blocks.append(Block(other, theirs, _scores(other, theirs, least)))
    names_in_order = named_rows(study, changes.assay)[rows]
    return Heatmap(tuple(blocks), tuple(it for it in groups if it.size), names_in_order, grouped_by)


def log_levels(changes: Changes, levels: Floats) -> Floats:
    return np.log2(levels + 1) if changes.holds == "counts" else levels


def _is_scaled(changes: Changes) -> bool:
    return len(changes.layout.cells) > 2


def _scores(changes: Changes, rows: Ints, least_spread: float | None) -> Floats:
    """Without a `least_spread`, rows are only centred."""
    logs = log_levels(changes, changes.levels()[rows].astype(float))
    spread = logs.std(axis=1, ddof=1, keepdims=True).clip(least_spread) if least_spread else 1.0
    return np.where(rows[:, None] >= 0, (logs - logs.mean(axis=1, keepdims=True)) / spread, np.nan)


def _by_highest(changes: Changes, scores: Floats) -> tuple[Ints, list[Group]]:
    titles = [
        Group(f"Highest {'at' if it.time else 'in'} {it}", number)
        for number, it in enumerate(changes.layout.cells, 1)
    ]
    return scores.argmax(axis=1), titles


def _by_cluster(study: Study, table: pl.DataFrame, only: str) -> tuple[Ints, list[Group]]:
    """The last title is for rows in no cluster. Rows of another kind than `only` get -1."""
    clusters = study.clusters
    assert clusters is not None
    single = [it for it in clusters.clusterings.values() if not it.is_paired]
    chosen = [it for it in single if only in ("", it.name)]
    rest = sum(it.k for it in chosen)
    places, titles = np.full(len(clusters.regions) + 1, -1 if only else rest), list[Group]()
    for it in chosen:
        members = it.members.filter(condition=clusters.conditions[0])
        numbers = members["cluster"].to_numpy()
        own = np.where(numbers == it.noise, rest, len(titles) + numbers - 1)
        places[members["region"].to_numpy()] = own
        kind = f"{capitalized(it.name)}: " if chosen[1:] else ""
        titles += [Group(kind + name, number, it) for number, name in enumerate(it.names, 1)]
    regions = matching_rows(table, clusters.regions)[0] if len(table) else np.zeros(0, int)
    return places[regions], [*titles, Group("Other")]


def _clusters_phrase(study: Study) -> str:
    assert study.clusters is not None
    first, *others = study.clusters.conditions
    return "trajectory cluster" + (f" in {first}" if first and others else "")


def _smooth_order(scores: Floats) -> Ints:
    """Along the direction in which the rows differ most, so that neighbours look alike."""
    if len(scores) < 3:
        return np.arange(len(scores))
    centred = np.nan_to_num(scores - scores.mean(axis=0))
    direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return np.argsort(centred @ direction * np.sign(direction[abs(direction).argmax()]))


def gene_rows(heatmap: Heatmap, genes: Sequence[str]) -> tuple[dict[int, str], list[str]]:
    """Each gene's label at its row nearest the TSS, and the genes that have no row."""
    label = heatmap.labels
    names = heatmap.names.select("tss_distance", label=label, key=label.str.to_lowercase())
    named = names.with_row_index().filter(pl.col("key").is_in([it.lower() for it in genes]))
    nearest = named.sort("tss_distance", "index").unique("key", keep="first")
    known = set(nearest["key"])
    return dict(nearest["index", "label"].rows()), [it for it in genes if it.lower() not in known]


def leading_rows(heatmap: Heatmap, count: int) -> dict[int, str]:
    """In each of `count` stretches, the gene with the highest score. One at a promoter comes first,
    and one that is known only by a clone's number, such as RP11-34P13.7 or 4930552P12Rik, last."""
    is_obscure = pl.col("gene").str.contains(r"\.\d+$|\d{5}")
    ranks = {"far": pl.col("tss_distance") > 0, "obscure": is_obscure}
    is_near = pl.col("gene").is_not_null() & (pl.col("tss_distance").fill_null(0) <= _NEAR)
    ranked = (
        heatmap.names.with_columns(**ranks).with_row_index().filter(is_near)
        .sort("obscure", "far", "score", "index", descending=[False, False, True, False])
        .unique("gene", keep="first", maintain_order=True)
        .with_columns(stretch=pl.col("index").cast(pl.Int64) * count // len(heatmap.names))
    )  # fmt: skip
    return dict(ranked.unique("stretch", keep="first")["index", "gene"].rows())
