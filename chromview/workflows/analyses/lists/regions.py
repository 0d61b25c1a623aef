"""What a list's regions lie on: region sets, and promoters or gene bodies."""

from functools import partial

import numpy as np
import polars as pl

from chromview.figures.analyses.lists import locations
from chromview.figures.analyses.parts import probability
from chromview.results.study import Study
from chromview.workflows.analyses import other_data
from chromview.workflows.analyses.finding import Finding, Loci, MissingData
from chromview.workflows.analyses.lists.reading import enrichment_finding, with_names
from chromview.workflows.analyses.lists.subject import Lists
from chromview_core.analysis.enrichment import base_folds, enrichment
from chromview_core.analysis.significance import ALPHA
from chromview_core.intervals import nearest, overlaps_any
from chromview_core.runtime import Runtime

PLACES = ("promoter", "gene body", "distal")
PROMOTER_REACH = 1000
_ALIKE = "of the same width and signal"


def region_sets(study: Study, lists: Lists, runtime: Runtime) -> Finding:
    own, groups = lists.background, lists.regions
    if not (sets := other_data.sets_beside(study, own.origin)):
        raise MissingData("the project has lost its copy of the region sets: add them again")
    regions = own.regions
    hits = np.array(runtime.map(partial(overlaps_any, regions), sets.values(), "Finding overlaps"))
    tests = enrichment(hits, groups, lists.region_strata(), runtime, along=lists.along(regions))
    by_bases = pl.Series(base_folds(regions, groups, list(sets.values())).ravel(), nan_to_null=True)
    return enrichment_finding(
        lists, with_names(tests, "set", list(sets)).with_columns(fold_by_bases=by_bases), "set",
        lambda feature, number: regions.filter(hits[feature] & groups[number]),
        lists.expected_from(own.name, _ALIKE),
    )  # fmt: skip


def location(study: Study, lists: Lists, runtime: Runtime) -> Finding:
    own, groups = lists.background, lists.regions
    regions, genes = own.regions, other_data.annotation(study)
    distances = nearest(regions, other_data.tss_table(study))[1]
    at_start = (distances >= 0) & (distances <= PROMOTER_REACH)
    places = np.select([at_start, nearest(regions, genes)[1] == 0], [0, 1], 2)
    hits = places == np.arange(len(PLACES))[:, None]
    strata = lists.region_strata(any_distance=True)
    tests = enrichment(hits, groups, strata, runtime, along=lists.along(regions))
    tests = with_names(tests, "location", list(PLACES)).with_columns(
        share=(pl.col("overlap") / pl.col("size")).fill_nan(None),
        background_share=pl.Series(hits.mean(axis=1)).gather(tests["feature"]),
    )
    tests = tests.sort("group", "feature")
    first = "location", "share", "background_share"
    table = lists.labelled(tests.select(*first, pl.exclude(*first, "feature")))

    def loci(row: int) -> Loci:
        feature, number = tests.select("feature", "group").row(row)
        return lists.loci(number, PLACES[feature], regions.filter(hits[feature] & groups[number]))

    top = tests.sort("p", -pl.col("fold"), nulls_last=True).row(0, named=True)
    size, words = max(1, top["size"]), ("at promoters", "in gene bodies", "distal")
    reading = (
        f"{top['overlap'] / size:.0%} of the regions"
        + f" of {lists.phrase(top['group'])}" * (not lists.is_one)
        + f" are {words[top['feature']]}, against {top['background_share']:.0%} of all {own.name}"
        + f" and {top['expected'] / size:.0%} of those {_ALIKE}" * lists.stratified
        + f" ({probability('q', top['q'])})."
    )
    if not lists.is_one and top["q"] > ALPHA:
        reading = f"No list lies elsewhere than expected (q ≤ {ALPHA}). At the most, {reading}"
    names = [f"{n}  {it}" if lists.clustering else it for n, it in enumerate(lists.names, 1)]
    names = ["this list"] if lists.is_one else names
    note = f"A promoter is within 1 kb of a TSS. {lists.expected_from(own.name, _ALIKE)}"
    return Finding(reading, table, partial(locations, table, names, own.name, note), loci)
