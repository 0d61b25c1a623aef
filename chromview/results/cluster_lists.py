"""A TimelessFlex run as lists of members and regions, in a few lines, and beside another run."""

from collections.abc import Iterator

import polars as pl

from chromview.project import Project, Run
from chromview.results.clusters import Clustering, Clusters, load_clusters
from chromview.results.kind import Facts, Listing, ResultKind, Source
from chromview.results.wording import counted
from chromview_core.intervals import has_positions
from chromview_core.timeless.rand_index import adjusted_rand_index


def _sources(clusters: Clusters) -> list[Source]:
    members = [
        Source("members", (name,), it.noun.capitalize() if it.is_paired else f"Clustered {name}")
        for name, it in clusters.clusterings.items()
    ]
    return [*members, Source("regions", (), "All open regions")]


def _listing(project: Project, clusters: Clusters, source: Source) -> Listing:
    if source.kind == "regions":
        table = clusters.regions["chrom", "start", "end", "name", "type", "gene", "dropped"]
    else:
        table = clusters.clusterings[source.key[0]].named_members()
        first = ("name", "gene", "cluster", "cluster_name", "posterior")
        table = table.select(*first, pl.exclude(*first, "region", "region2"))
    blank = (table[name].cast(pl.String).fill_null("") == "" for name in table.columns)
    unused = {it.name for it in blank if it.all()} - {"chrom", "start", "end", "name"}
    return Listing(source, table.drop(unused))


def _summary(project: Project, run: Run) -> Iterator[str]:
    clusters = load_clusters(project, run)
    for steps in clusters.funnel.partition_by("unit"):
        yield f"{steps['left'][0]:,} {steps['step'][0]}"
        for _, step, dropped, left in steps.filter(pl.col("dropped") > 0).rows():
            yield f"  {dropped:,} dropped ({step}), leaving {left:,}"
    conditions = len(clusters.conditions)
    each = f" × {conditions} conditions" * (conditions > 1)
    for name, clustering in clusters.clusterings.items():
        groups = counted(clustering.k, "cluster")
        yield f"{name}: {len(clustering.rows) // conditions:,}{each} in {groups}"
        for number, label in enumerate(clustering.names, 1):
            yield f"{number:>5} {clustering.sizes[number - 1]:>8,}  {label}"


def _facts(clusters: Clusters, first: Clusters | None) -> Facts:
    for name, clustering in clusters.clusterings.items():
        facts = _cluster_facts(clustering, first.clusterings.get(name) if first else None)
        yield from ((f"{name}: {what}", value) for what, value in facts)


def _cluster_facts(clustering: Clustering, first: Clustering | None) -> Facts:
    yield "clustered", f"{len(clustering.members):,}"
    yield "clusters", str(clustering.k)
    if first is None:
        return
    # Names are numbered within a run, so positions identify a member wherever there are any.
    placed = has_positions(clustering.members)
    identity = r"^(condition|(chrom|start|end)2?)$" if placed else r"^(condition|name)$"
    ours, theirs = (
        it.members.select(pl.col(identity).cast(pl.String), "cluster") for it in (clustering, first)
    )
    shared = ours.join(theirs, on=ours.columns[:-1], nulls_equal=True)
    yield "shared with the first run", f"{len(shared):,}"
    if len(shared) > 1:
        labels = shared["cluster"].to_numpy(), shared["cluster_right"].to_numpy()
        yield "their adjusted Rand index", f"{adjusted_rand_index(*labels):.3f}"


CLUSTERS: ResultKind[Clusters] = ResultKind(
    (), lambda run: [()], lambda project, run, key: load_clusters(project, run), Clusters.renamed,
    _sources, _listing, _facts, _summary, ignores=("replicate", "batch"), takes=("genes", "loops"),
    pools_lanes=True,
)  # fmt: skip
