"""The analyses that take any list: clusters, kinds of change, a saved set, loci or genes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from chromview.results.study import Study
from chromview.workflows.analyses import other_data
from chromview.workflows.analyses.finding import Analysis, Finding, MissingData
from chromview.workflows.analyses.lists import contents, gene_sets, motifs, offers, regions, signal
from chromview.workflows.analyses.lists.backgrounds import Background
from chromview.workflows.analyses.lists.subject import Lists, Offer
from chromview_core.design import Kind
from chromview_core.messages import mention_run
from chromview_core.runtime import Runtime

UNSTRATIFIED = (
    "In this run, stratification and the allowance for neighbours were switched off, so the tests "
    "of lists are Fisher's ordinary test against the whole background."
)

Needs = Callable[[Study, Background | None], None]

_NO_LISTS = (
    "this needs lists: save a set, or run "
    + mention_run("chromtime")
    + ", "
    + mention_run("timeless")
    + " or, with replicates, "
    + mention_run("changes")
)
_NO_SETS = "this takes one list: save a set in the results table"


def _genes(study: Study, background: Background | None) -> None:
    if not _has_genes(study, background):
        other_data.require(study, "genes")


def _gene_sets(study: Study, background: Background | None) -> None:
    kinds: list[Kind] = ["genesets"] if _has_genes(study, background) else ["genesets", "genes"]
    other_data.require(study, *kinds)


def _has_genes(study: Study, background: Background | None) -> bool:
    if background:
        return background.has_genes
    return study.genes is not None or any(it.unit == "genes" for it in study.changes)


def _places(background: Background | None) -> None:
    if background:
        background.require_places()


def _region_sets(study: Study, background: Background | None) -> None:
    _places(background)
    other_data.require(study, "peaks")
    if background:
        other_data.require_sets(study, background.origin)


def _sequence(study: Study, background: Background | None) -> None:
    _places(background)
    other_data.require(study, "sequence")


def _annotation(study: Study, background: Background | None) -> None:
    _places(background)
    other_data.require(study, "genes")


def _analysis(
    name: str,
    title: str,
    method: str,
    work: Callable[[Study, Lists, Runtime], Finding],
    needs: Needs = lambda study, background: None,
    offered: Callable[[Study], list[Offer]] = offers.every,
    prepare: Callable[[Study, Sequence[Offer], Runtime], object] | None = None,
) -> Analysis[Offer]:
    def subjects(study: Study) -> list[Offer]:
        found, lack = [], MissingData(_NO_SETS if offered is offers.of_sets else _NO_LISTS)
        for offer in offered(study):
            try:
                needs(study, offer.background)
                found.append(offer)
            except MissingData as error:
                lack = error
        if not found:
            raise lack
        return found

    def compute(study: Study, offer: Offer, runtime: Runtime) -> Finding:
        lists = offer.lists
        needs(study, lists.background)
        unmatched = contents.describe_unmatched(lists)
        if not lists.masks.any():
            raise MissingData(f"the list has none of the {lists.background.name}. {unmatched}")
        finding = work(study, lists, runtime)
        if not lists.is_one:
            return finding
        return replace(finding, context=f"{contents.describe(lists)} {unmatched}".strip())

    return Analysis(name, title, method, subjects, compute, prepare)


def taking(analysis: Analysis[Any], chosen: Sequence[Offer]) -> Analysis[Any]:
    """One of `ANALYSES`, on these lists in place of the study's own."""
    return replace(analysis, subjects=lambda study: chosen)


def unstratified(analysis: Analysis[Any]) -> Analysis[Any]:
    return replace(
        analysis, subjects=lambda study: [it.unstratified() for it in analysis.subjects(study)]
    )


_REGION_SETS = (
    "Each list's regions (of pairs, the enhancers) were tested for overlap with each region set by "
    "Fisher's two-sided exact test, stratified by width and signal, against all the regions from "
    "which the list was drawn. Peak files that stem from the data behind the list were left out."
)

ANALYSES = (
    _analysis(
        "gene-sets", "GO terms and gene sets",
        "Each list's genes (those of its promoters or pairs, or else the nearest) were tested for "
        "overlap with each gene set by Fisher's one-sided exact test, against the genes of all the "
        "regions from which the list was drawn. Genes were stratified by their chance of being "
        "listed, given the number, width and signal of their regions. Of collections of "
        f"{gene_sets.COLLECTION} sets or more, those with {gene_sets.FEWEST} to {gene_sets.MOST:,} "
        "such genes were tested, and genes in no set were stratified apart. An enriched set was "
        "folded into a clearer one if their genes in the list had a Jaccard index of 0.5 or more.",
        gene_sets.compute, _gene_sets,
    ),
    _analysis(
        "motifs", "Known motifs",
        "Both strands of each region (of pairs, the enhancers) were scanned for the project's "
        "motifs or, without any, JASPAR's vertebrate core collection, at p ≤ 0.0001 per position, "
        "divided by the regions' median length over 500 bases if that is more. Regions with a "
        "match were counted per list, and tested against all the regions from which it was drawn "
        "by Fisher's one-sided exact test, stratified by length and GC content.",
        motifs.compute, _sequence, prepare=motifs.scan_all,
    ),
    _analysis("region-sets", "Region sets", _REGION_SETS, regions.region_sets, _region_sets),
    _analysis(
        "enrichment", "Region sets in kinds of change", _REGION_SETS, regions.region_sets,
        _region_sets, offers.of_kinds_of_change,
    ),
    _analysis(
        "location", "Promoter, gene body or distal",
        "A region lies at a promoter if it is within 1 kb of a TSS, or else in a gene body if it "
        "overlaps a transcript. Each list was tested against all the regions from which it was "
        "drawn by Fisher's two-sided exact test, stratified by width and signal.",
        regions.location, _annotation,
    ),
    _analysis(
        "list-genes", "Genes",
        "A region's gene is that of its promoter or of its pair's promoter, or else the one with "
        "the nearest TSS.",
        contents.genes, _genes, offers.of_sets,
    ),
    _analysis(
        "list-profile", "Average profile",
        "Each library's normalised signal was averaged around the centres of the list's regions "
        f"(at most {signal.MOST_REGIONS:,}, evenly spread). For count tables, the logarithm of the "
        "normalised level was averaged. Bands span the replicates.",
        signal.profile, offered=offers.of_sets,
    ),
    _analysis(
        "list-heatmap", "Heatmap",
        "Normalised signal was drawn around each of the list's regions. For count tables, each "
        "row's log2 level was drawn relative to its mean over time.",
        signal.heatmap, offered=offers.of_sets,
    ),
    _analysis(
        "list-overlap", "Overlap with other lists",
        "Every cluster, kind of change and saved set was carried over to the list's background by "
        "overlap or, for genes, by name. The expected overlap comes from regions of the same width "
        "and signal.",
        contents.overlap, offered=offers.of_sets,
    ),
)  # fmt: skip
NAMES = tuple(it.name for it in ANALYSES)
