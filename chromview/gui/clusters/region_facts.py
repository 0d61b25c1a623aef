"""What there is to say about a region or a loop."""

import math
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from chromview.figures.clusters.profiles import side_names
from chromview.gui.session import ClusterRef, LoopRef, RegionRef
from chromview.results.clusters import Clustering, Clusters
from chromview.results.listings import row_locus
from chromview.results.study import Study
from chromview.results.wording import bases, counted
from chromview_core.timeless.pairs import pool_loops

Row = dict[str, Any]

# The log ratio from which co-variation counts as shown, or as ruled out: about 3 to 1.
_CLEAR_SUPPORT = 1.1
_MOST_ALTERNATIVES = 12
_ENDS = "region", "region2"


@dataclass(frozen=True, eq=False)
class RegionFacts:
    title: str
    place: str
    sentences: list[str]
    members: pl.DataFrame | None = None  # Whose trajectories to draw, a row per condition.
    sides: tuple[str, ...] = ()
    cluster: ClusterRef | None = None
    related: list[tuple[str, Row]] = field(default_factory=list)  # Pairs to offer, with their text.
    related_title: str = ""


def facts_of(study: Study, item: RegionRef | LoopRef) -> RegionFacts:
    if isinstance(item, LoopRef):
        return _of_loop(study, item)
    clusters = study.clusters
    index = clusters.regions["name"].index_of(item.name) if clusters else None
    if clusters is None or index is None:
        return RegionFacts(item.name, "", ["This region is not part of the run that is shown."])
    return _of_region(clusters, index)


def _of_region(clusters: Clusters, index: int) -> RegionFacts:
    region = clusters.regions.row(index, named=True)
    kind, sentences, chosen = region["type"] or "open region", [], None
    if region.get("tss_distance") is not None and not region["gene"]:
        distance = bases(abs(region["tss_distance"]))
        sentences.append(f"The nearest TSS is that of {region['nearest_gene']}, {distance} away.")
    for clustering in clusters.clusterings.values():
        if not clustering.is_paired and len(own := clustering.members.filter(region=index)):
            sentences += _memberships(clustering, own)
            chosen = ClusterRef(clustering.name, own["cluster"][0])
    if region["dropped"]:
        sentences.append(f"Not clustered on its own. Reason: {region['dropped']}.")
    related = []
    if len(clusters.pairs):
        touches = (pl.col("region") == index) | (pl.col("region2") == index)
        related = _offers(clusters, clusters.pairs.filter(touches), seen_from=index)
    members = pl.DataFrame({"condition": clusters.conditions, "region": index})
    return RegionFacts(
        f"{kind.capitalize()} of {region['gene']}" if region["gene"] else kind.capitalize(),
        _place(region),
        sentences,
        members if region["measured"] else None,
        (kind,),
        chosen,
        related,
        "Pairs",
    )


def _of_loop(study: Study, item: LoopRef) -> RegionFacts:
    first, second, clusters = item.first, item.second, study.clusters
    loop = _find_loop(clusters.loops, item) if clusters else None
    if loop is None:
        tables = [(sample.time, table) for sample, table in study.tables("loops")]
        loop = _find_loop(pool_loops(tables, study.project.design.times), item)
    place, facts = f"{first} and {second}", [_loop_sentence(item, loop)]
    if clusters is None or loop is None or "set" not in loop:
        hint = "Run Clusters… with these loops to see the trajectories at both ends."
        return RegionFacts("Loop", place, [*facts, hint])
    names = clusters.candidates.filter(loop=loop["loop"])["name"]
    pairs = clusters.pairs
    if len(pairs):
        pairs = pairs.filter(pl.col("name").is_in(names.implode()))
    if pairs.is_empty():
        reason = loop["dropped"] or "too few pairs of its kind"
        return RegionFacts("Loop", place, [*facts, f"It gave no clustered pair. Reason: {reason}."])
    best = pairs.sort("trajectory_support", descending=True, nulls_last=True)["name"][0]
    own = pairs.filter(name=item.pair if item.pair in pairs["name"] else best)
    pair = own.row(0, named=True)
    clustering = clusters.clusterings[pair["clustering"]]
    is_ambiguous = loop["set"] == "multi"
    if is_ambiguous:
        facts.append(f"Ambiguous: it has {counted(len(names), 'candidate pair')}.")
    facts += _memberships(clustering, own)
    for condition, support in own["condition", "trajectory_support"].iter_rows():
        facts.append(f"{condition}: {_support(support)}" if condition else _support(support))
    kind = f"{clustering.name} pair"
    return RegionFacts(
        f"{pair['gene']}: {kind}" if pair["gene"] else kind.capitalize(),
        " and ".join(_place(clusters.regions.row(pair[end], named=True)) for end in _ENDS),
        facts,
        own,
        side_names(clustering),
        ClusterRef(clustering.name, pair["cluster"]),
        _offers(clusters, pairs) if is_ambiguous else [],
        "Candidates of this loop",
    )


def _find_loop(loops: pl.DataFrame, item: LoopRef) -> Row | None:
    second = {f"{name}2": value for name, value in vars(item.second).items()}
    found = loops.filter(**vars(item.first), **second)
    return found.row(0, named=True) if len(found) else None


def _loop_sentence(item: LoopRef, loop: Row | None) -> str:
    first, second = item.first, item.second
    text = "The loop joins two chromosomes"
    if first.chrom == second.chrom:
        text = (
            f"The loop spans {bases(abs(second.start + second.end - first.start - first.end) // 2)}"
        )
    if loop and loop["times"]:
        text += f" and was seen at {', '.join(loop['times'])}"
    return text + (f" (best score {loop['score']:.4g})." if loop and loop["score"] else ".")


def _place(region: Row) -> str:
    return str(row_locus(region) or region["name"])


def _memberships(clustering: Clustering, members: pl.DataFrame) -> list[str]:
    return [
        f"{f'{condition}: cluster' if condition else 'Cluster'} {number} of {clustering.k}, "
        f"“{clustering.names[number - 1]}” (posterior {posterior:.2f})."
        for condition, number, posterior in members["condition", "cluster", "posterior"].iter_rows()
    ]


def _support(support: float | None) -> str:
    if support is None:
        return "No trajectory support: an end has low signal, or the pair has no trajectory."
    if abs(support) < _CLEAR_SUPPORT:
        return f"Trajectory support {support:+.1f}: no clear sign that the ends change together."
    if support < 0:
        return f"Trajectory support {support:+.1f}: the ends do not change together."
    return (
        f"Trajectory support {support:+.1f}: the ends change together. Their trajectories are "
        f"{math.exp(support):.0f} times as likely jointly as apart, which is no proof of contact."
    )


def _offers(
    clusters: Clusters, pairs: pl.DataFrame, seen_from: int | None = None
) -> list[tuple[str, Row]]:
    """The best supported first, each named by the ends that tell it from the rest."""
    ranked = pairs.sort("trajectory_support", descending=True, nulls_last=True, maintain_order=True)
    ranked = ranked.unique("name", keep="first", maintain_order=True)
    differing = [end for end in _ENDS if ranked[end].n_unique() > 1 or len(ranked) == 1]
    offers = []
    for pair in ranked.head(_MOST_ALTERNATIVES).iter_rows(named=True):
        ends = [pair[end] for end in differing if pair[end] != seen_from]
        regions = [clusters.regions.row(end, named=True) for end in ends]
        names = " and ".join(region["gene"] or _place(region) for region in regions)
        support = pair["trajectory_support"]
        verdict = "no support" if support is None else f"support {support:+.1f}"
        offers.append((f"{names}: {verdict}", pair))
    return offers
