"""What a run records about itself: its parameters, methods paragraph and notes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from chromview.results.clusters import Clustering, outcome
from chromview.version import __version__
from chromview.workflows.engines.timeless import ClustersRequest
from chromview.workflows.timeless.plan import Plan
from chromview.workflows.timeless.sites import SiteFiles
from chromview_core.analysis.significance import ALPHA
from chromview_core.design import Design
from chromview_core.messages import mention
from chromview_core.options import declared
from chromview_core.timeless.naming import listed
from chromview_core.timeless.options import SMALLEST_FOLD, SURE, Normalization, Options

_WAYS = {
    "median": "normalised by the median of ratios, centred on the steadiest regions",
    "quantile": "quantile-normalised over time",
    "scale": "multiplied by the given scale factors",
    "none": "not normalised further",
}


def parameters(
    request: ClustersRequest, plan: Plan, normalizations: Sequence[Normalization]
) -> dict[str, Any]:
    files = {"regions": request.regions, "pairs": request.pairs}
    return {
        **{name: getattr(request, name) for name in declared(Options)},
        "clusters": request.k_range,
        **{name: path and str(path) for name, path in files.items()},
        "lineage": str(plan.lineage),
        "marks": plan.marks,
        "conditions": plan.conditions,
        "normalized": dict(zip(plan.marks, normalizations, strict=True)),
    }


def site_notes(files: SiteFiles, design: Design) -> list[str]:
    notes = []
    if files.accessibility:
        assays = " and ".join(files.accessibility.assays)
        notes.append(f"No peaks were given, so the regions are ChromTime's peaks on {assays}.")
    if files.pairs_are_regions:
        notes.append("The regions are the ends of the given pairs.")
    if set(design.select("loops").files) - set(files.loops.files):
        notes.append("The given pairs take the place of the samples' loops.")
    if not files.genes:
        notes.append("No gene annotation was given, so promoters are not told by their TSSs.")
    return notes


def edge_notes(clusterings: Mapping[str, Clustering]) -> list[str]:
    notes: list[str] = []
    for name, clustering in clusterings.items():
        if clustering.at_edge:
            minima = ", ".join(map(str, clustering.selection.filter("local_minimum")["k"]))
            notes.append(
                f"{name}: BIC is lowest at K = {clustering.best_k}, the edge of the range tried, "
                "so it does not settle K. Widen the range in "
                + mention("clusters")
                + ", or choose a K by its stability"
                + (f" or at a local minimum ({minima})." if minima else ".")
            )
    return notes


def methods(
    options: Options,
    plan: Plan,
    normalizations: Sequence[Normalization],
    sources: Sequence[str],
    clusterings: Mapping[str, Clustering],
    replicated: Sequence[str] | None,
) -> str:
    """`replicated` is None where the test of changes chose the regions."""
    method = "which implements TimelessFlex (Miko et al., 2021), as published"
    if not options.as_published:
        method = (
            "by its default method. That departs from TimelessFlex (Miko et al., 2021) so that "
            "noise is not named as a trajectory, and clusters follow shape and not size"
        )
    sentences = [
        f"Trajectories of {listed(plan.marks)} along the lineage {plan.lineage} were clustered "
        f"with chromview {__version__}, {method}."
    ]
    sentences += sources
    for way in dict.fromkeys(normalizations):
        marks = [mark for mark, it in zip(plan.marks, normalizations, strict=True) if it == way]
        sentences.append(f"Values of {listed(marks)} were {_WAYS[way]}.")
    if len(plan.conditions) > 1:
        conditions = listed([name or "(unnamed)" for name in plan.conditions])
        sentences.append(f"The conditions {conditions} shared regions, normalisation and model.")
    paired = [it for it in clusterings.values() if it.is_paired]
    if options.as_published:
        sentences += _network_sentences(options, paired)
    else:
        sentences += _shape_sentences(options, plan, paired, replicated)
    return " ".join([*sentences, outcome(clusterings, len(plan.conditions), *options.k_range)])


def _network_sentences(options: Options, paired: Sequence[Clustering]) -> Iterator[str]:
    if not options.keep_all:
        yield "Regions that never reached the mean of any mark were left out."
    change = "differences of the logarithms" if options.log_scale else "log2 fold changes"
    yield (
        f"The {change} between successive time points were modelled by a mixture of conditional "
        f"linear Gaussian networks, fitted by EM from k-means starts (seed {options.seed})."
    )
    if any(it.has_noise for it in paired):
        yield "Pairs with such a region started a noise cluster."
    if any("multi" in it.rows["set"] for it in paired):
        yield (
            "Unambiguous pairs were clustered first, and their model started a second EM on all "
            "candidate pairs of ambiguous loops."
        )


def _shape_sentences(
    options: Options, plan: Plan, paired: Sequence[Clustering], replicated: Sequence[str] | None
) -> Iterator[str]:
    if not options.keep_all:
        yield "Regions that never rose above background were left out."
    yield _changing_sentences(plan, replicated)
    yield (
        "Changing log2 courses were centred, scaled to one length and grouped by k-means (seed "
        f"{options.seed})."
    )
    if any("multi" in it.rows["set"] for it in paired):
        yield (
            "Unambiguous pairs were clustered first, and each candidate pair of an ambiguous loop "
            "joined the nearest cluster."
        )


def _changing_sentences(plan: Plan, replicated: Sequence[str] | None) -> str:
    if replicated is None:
        return (
            f"The regions that chromview's test of changes found at q ≤ {ALPHA} in any of these "
            "marks were taken to change, however weak, and the others as steady."
        )
    ways = [f"a moderated F test on the replicates of {listed(replicated)}"] if replicated else []
    if len(replicated) < len(plan.marks):
        ways.append("shuffling each region's time points")
    return (
        f"Changes were told from noise by {' and by '.join(ways)}. Regions with a local false "
        f"discovery rate of at most {1 - SURE:.1f} and a change of at least {SMALLEST_FOLD:.2f}"
        "-fold were taken to change, and the others as steady."
    )


def track_sentences(files: SiteFiles, plan: Plan, options: Options) -> list[str]:
    sentences = _site_sentences(files, options)
    if not options.as_published:
        sentences.append("Organelles and any blacklist did not count towards that mean.")
        if controlled := [mark for mark in plan.marks if plan.controls(mark)]:
            sentences.append(
                f"Values of {listed(controlled)} were divided by the local copy number where the "
                "time points' controls differed in it."
            )
    return sentences


def annotation_sentences(used: Design) -> Iterator[str]:
    """What the blacklist, genes and loops among these did to the regions."""
    if used.select("peaks"):
        yield "Blacklisted regions were removed."
    if used.select("genes"):
        yield "Regions with a TSS were promoters, and the others enhancer candidates."
    if used.select("loops"):
        yield "Loops paired the regions inside their anchors."


def _site_sentences(files: SiteFiles, options: Options) -> list[str]:
    if files.pairs_are_regions:
        sentences = ["Regions were the ends of the given pairs."]
    else:
        source = "ChromTime's peaks" if files.accessibility else "Peaks"
        sentences = [f"{source} were merged where they overlapped by at least 101 bp."]
    sentences += annotation_sentences(Design((*files.blacklist, *files.genes)))
    if not files.pairs_are_regions:
        if files.genes and options.as_published:
            sentences.append("Those with convergent genes or several on one strand were discarded.")
        if options.as_published and not options.keep_overlapping:
            sentences.append("Regions that overlapped, once extended, were discarded.")
        if files.loops:
            sentences.append("Loops of all time points paired the regions inside their anchors.")
    return [
        *sentences,
        f"Each mark's maximum was taken over the region extended by {options.extend} bp on each "
        "side, in units of the genome-wide mean (for a sparse mark, of at least one read).",
    ]
