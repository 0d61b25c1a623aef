"""TimelessFlex's regions, pairs and clusters, at the K and under the names that the user chose."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from chromview.project import Project, Run
from chromview.project.manifest import plain_name
from chromview.project.renaming import Renaming
from chromview.project.tables import load_table
from chromview_core.arrays import Floats
from chromview_core.errors import InputError
from chromview_core.intervals import has_positions
from chromview_core.lineage import Lineage
from chromview_core.timeless.naming import listed

# Every clustering that a run can have, the most telling first, with the types of its sides.
SIDES = {
    "promoter-enhancer": ("promoter", "enhancer"),
    "enhancers": ("enhancer",),
    "promoters": ("promoter",),
    "regions": ("region",),  # From a table, or where no gene annotation tells the types apart.
    "promoter-promoter": ("promoter", "promoter"),
    "enhancer-enhancer": ("enhancer", "enhancer"),
    "region-region": ("region", "region"),
}


@dataclass(frozen=True, eq=False)
class Clustering:
    """One kind of region or pair in `k` clusters, numbered from 1.

    `members` has a row per region or pair and condition, in the same order at every K:
    `name, condition, set` (`init` or `multi`; null for regions), `gene`, `region` (a row of
    `Clusters.regions`), `chrom, start, end`, `cluster` and `posterior`. Pairs, whose promoter comes
    first, also have `region2, chrom2, start2, end2, loop` and `trajectory_support` (null in noise).

    `selection` has a row per K tried: `k, log_likelihood, parameters, aic, bic`, `local_minimum`
    (of BIC) and `stability` (the adjusted Rand index between fits to samples of the rows).
    """

    name: str  # A key of `SIDES`.
    k: int
    best_k: int  # The K that the run chose.
    has_noise: bool  # Whether the last cluster is for rows that are steady, or lack signal.
    selection: pl.DataFrame
    rows: pl.DataFrame  # The columns of `members` that do not depend on K.
    fits: pl.DataFrame  # The others, as `cluster:K` and so on.
    default_names: Mapping[str, list[str]]  # By K.
    by_bic: bool = True  # Whether `best_k` has the lowest BIC, or is the finest that is stable.
    user_names: Mapping[str, str] = field(default_factory=dict)  # By "K/cluster".
    user_colors: Mapping[str, str] = field(default_factory=dict)  # Likewise.
    colors_taken: int = 0  # By the run's earlier clusterings, which a locus shows beside this one.

    @property
    def sides(self) -> tuple[str, ...]:
        return SIDES[self.name]

    @property
    def is_paired(self) -> bool:
        return len(self.sides) == 2

    @property
    def noun(self) -> str:
        """What its members are, in the plural."""
        return f"{self.name} pairs" if self.is_paired else self.name

    @property
    def ks(self) -> tuple[int, ...]:
        return tuple(self.selection["k"])

    @property
    def at_edge(self) -> bool:
        """Whether BIC is lowest at an end of the range, so that a better K may lie beyond it."""
        ks = self.ks
        return self.by_bic and len(ks) > 1 and (self.best_k == ks[-1] or self.best_k == ks[0] > 2)

    @property
    def noise(self) -> int | None:
        """The steady cluster or, as published, the one that started from pairs without signal."""
        return self.k if self.has_noise else None

    @property
    def names(self) -> tuple[str, ...]:
        """Cluster `n` is called `names[n - 1]`."""
        defaults = enumerate(self.default_names[str(self.k)], 1)
        return tuple(self.user_names.get(f"{self.k}/{n}", name) for n, name in defaults)

    @cached_property
    def members(self) -> pl.DataFrame:
        suffix = f":{self.k}"
        fit = (column for column in self.fits if column.name.endswith(suffix))
        members = self.rows.with_columns(it.alias(it.name.removesuffix(suffix)) for it in fit)
        return members.with_columns(pl.col("cluster").cast(pl.Int32))

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        counts = np.bincount(self.members["cluster"].to_numpy(), minlength=self.k + 1)
        return tuple(counts[1:].tolist())

    def named_members(self) -> pl.DataFrame:
        """`members` with `cluster_name`."""
        names = pl.Series("cluster_name", self.names).gather(self.members["cluster"] - 1)
        return self.members.with_columns(names)


@dataclass(frozen=True, eq=False)
class Clusters:
    """A TimelessFlex run.

    `regions` has every open region: `name, chrom, start, end` (null for a table without them),
    `feature_start, feature_end`, `type` (`promoter`, `enhancer`, `region`, or null if no rule
    fits), `gene, strand, tss` (a promoter's), `measured`, and `dropped` (the reason, else null).
    One dropped for `low signal` is measured, and can still be in a pair.

    `funnel` has `unit` (`regions` or `loops`), `step`, `dropped` and `left`, in the steps' order.

    `loops` has those of all time points: `loop` (its name), `chrom, start, end, chrom2, start2,
    end2, score`, `times` (a list of when it was seen), `set` (null if it gave no pair), `dropped`.

    `candidates` has a row for each loop and each pair of regions that it may join: `name` (the
    pair's), `clustering`, `loop`, `set` (the loop's), and `region, region2` (rows of `regions`).
    """

    run: Run
    folder: Path
    lineage: Lineage
    marks: tuple[str, ...]
    conditions: tuple[str, ...]  # ("",) where the samples name none.
    regions: pl.DataFrame
    funnel: pl.DataFrame
    loops: pl.DataFrame
    candidates: pl.DataFrame
    signal: Floats  # Normalised maxima, (conditions, regions, marks, times); 0 if not measured.
    log_scale: bool  # Whether `signal` holds logarithms, as some tables do.
    clusterings: Mapping[str, Clustering]  # In the order of `SIDES`; never empty.

    @property
    def main(self) -> Clustering:
        return next(iter(self.clusterings.values()))

    @property
    def has_positions(self) -> bool:
        return has_positions(self.regions)

    @property
    def methods(self) -> str:
        """The run's paragraph, with the K that are shown."""
        low, high = self.run.parameters["clusters"]
        facts = len(self.conditions), low, high
        chosen = {name: replace(it, k=it.best_k) for name, it in self.clusterings.items()}
        start, _, end = self.run.methods.partition(outcome(chosen, *facts))
        return start + outcome(self.clusterings, *facts) + end

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The `members` of all clusterings of pairs, with `clustering`. May have no columns."""
        paired = [
            clustering.members.with_columns(clustering=pl.lit(name))
            for name, clustering in self.clusterings.items()
            if clustering.is_paired
        ]
        return pl.concat(paired) if paired else pl.DataFrame()

    def trajectories(self, members: pl.DataFrame) -> Floats:
        """The signal of some rows of a clustering's `members`: (rows, sides, marks, times)."""
        numbers = range(len(self.conditions))
        condition = members["condition"].replace_strict(self.conditions, numbers).to_numpy()
        sides = members.select(pl.col("^region2?$")).to_numpy()
        return np.asarray(self.signal[condition.astype(np.intp)[:, None], sides])

    def with_k(self, clustering: str, k: int) -> "Clusters":
        """Show another of the K that were fitted. Save `state` to keep the choice."""
        if k not in (ks := self.clusterings[clustering].ks):
            raise InputError(f"{clustering} was fitted with K = {ks[0]} to {ks[-1]}, not {k}")
        return self._with(clustering, k=k)

    def with_name(self, clustering: str, number: int, name: str) -> "Clusters":
        """Rename a cluster at the K shown; a blank restores its name. Save `state` to keep it."""
        old = self.clusterings[clustering]
        names = {**old.user_names, f"{old.k}/{number}": " ".join(name.split())}
        return self._with(clustering, user_names={key: it for key, it in names.items() if it})

    def with_color(self, clustering: str, number: int, color: str) -> "Clusters":
        """As `with_name`, for a colour such as #1f77b4."""
        old = self.clusterings[clustering]
        colors = {**old.user_colors, f"{old.k}/{number}": color}
        return self._with(clustering, user_colors={key: it for key, it in colors.items() if it})

    def renamed(self, renaming: Renaming) -> "Clusters":
        def clustering(old: Clustering) -> Clustering:
            rows = old.rows.with_columns(renaming.column("condition", old.rows["condition"]))
            names = {k: list(map(renaming.words, it)) for k, it in old.default_names.items()}
            return replace(old, rows=rows, default_names=names)

        if not renaming:
            return self
        times = pl.col("times").list.eval(pl.element().replace(renaming.labels["time"]))
        return replace(
            self,
            lineage=renaming.lineage(self.lineage),
            marks=renaming.names("assay", self.marks),
            conditions=renaming.names("condition", self.conditions),
            loops=self.loops.with_columns(times),
            clusterings={name: clustering(it) for name, it in self.clusterings.items()},
        )

    @property
    def state_name(self) -> str:
        return f"clusters-{self.run.id}"

    @property
    def state(self) -> dict[str, Any]:
        """The user's choices, which `load_clusters` reads from the project's `state_name`."""
        return {
            name: {"k": it.k, "names": dict(it.user_names), "colors": dict(it.user_colors)}
            for name, it in self.clusterings.items()
        }

    def _with(self, name: str, **changes: Any) -> "Clusters":
        changed = replace(self.clusterings[name], **changes)
        return replace(self, clusterings=_in_turn({**self.clusterings, name: changed}))


def _in_turn(clusterings: Mapping[str, Clustering]) -> dict[str, Clustering]:
    """Each takes its colours after those before it."""
    found, taken = {}, 0
    for name, it in clusterings.items():
        found[name] = it if it.colors_taken == taken else replace(it, colors_taken=taken)
        taken += it.k - it.has_noise
    return found


def outcome(clusterings: Mapping[str, Clustering], conditions: int, low: int, high: int) -> str:
    """The last sentence of a run's methods, for which K was asked to be from `low` to `high`."""
    own = clusterings.values()
    results = [
        f"{len(it.rows) // conditions:,} {it.noun} into {it.k} cluster{'s' * (it.k > 1)}"
        for it in own
    ]
    rule = "by the lowest BIC" if all(it.by_bic for it in own) else "the finest stable grouping"
    if any(it.k != it.best_k for it in own):
        rule = "chosen by inspection"
    largest = max(it.ks[-1] for it in own)
    how = f", {rule} among K = {low} to {largest}" * (low < high and low <= largest)
    return f"This grouped {listed(results)}{how}."


def load_clusters(project: Project, run: Run) -> Clusters:
    folder = project.run_folder(run)
    summary = json.loads((folder / "summary.json").read_bytes())
    selection = load_table(folder, "model_selection")
    clusterings = {
        name: Clustering(
            name=name,
            k=entry["best_k"],
            best_k=entry["best_k"],
            has_noise=entry["has_noise"],
            selection=selection.filter(clustering=name).drop("clustering"),
            rows=load_table(folder, f"members-{plain_name(name)}"),
            fits=load_table(folder, f"fits-{name}"),
            default_names=entry["names"],
            by_bic=entry.get("by_bic", True),
        )
        for name, entry in summary["clusterings"].items()
    }
    clusters = Clusters(
        run=run,
        folder=folder,
        lineage=Lineage(tuple(summary["times"]), tuple(summary["parents"])),
        marks=tuple(summary["marks"]),
        conditions=tuple(summary["conditions"]),
        regions=load_table(folder, "regions"),
        funnel=load_table(folder, "funnel"),
        loops=load_table(folder, "loops"),
        candidates=load_table(folder, "candidates"),
        signal=np.load(folder / "signal.npy"),
        log_scale=summary["log_scale"],
        clusterings=_in_turn(clusterings),
    )
    for name, choice in project.read_state(clusters.state_name, {}).items():
        if name in clusterings and choice["k"] in clusterings[name].ks:
            own = {"user_names": choice["names"], "user_colors": choice.get("colors", {})}
            clusters = clusters._with(name, k=choice["k"], **own)
    return clusters
