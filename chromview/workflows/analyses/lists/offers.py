"""The lists that a study has anyway: its clusters, its kinds of change and its saved sets."""

from functools import partial

import numpy as np
import polars as pl

from chromview.results.changes import Changes
from chromview.results.sets import load_set, set_names
from chromview.results.study import Study
from chromview.workflows.analyses.finding import MissingData
from chromview.workflows.analyses.lists import backgrounds
from chromview.workflows.analyses.lists.backgrounds import Background
from chromview.workflows.analyses.lists.matching import of_loci
from chromview.workflows.analyses.lists.subject import Lists, Offer
from chromview.workflows.analyses.subjects import Called, Grouped, clusterings
from chromview_core.analysis.patterns import PATTERNS, name_patterns, whole_course_sets
from chromview_core.analysis.significance import ALPHA
from chromview_core.arrays import Bools

_WORDS = {"log2": ("q", "up", "down"), "extent": ("extent_q", "wider", "narrower")}


def of_clusters(study: Study) -> list[Offer]:
    found = [(it, backgrounds.of_clustering(study, it)) for it in clusterings(study)]
    return [Offer(it.about, partial(_clusters, it, own), own) for it, own in found]


def of_kinds_of_change(study: Study) -> list[Offer]:
    """Of boundaries, and of signal. Without replicates, no change of signal is sure."""
    offers = []
    for called in (Called(it) for it in study.boundaries if it.lineage.edges and len(it.blocks)):
        own = backgrounds.of_calls(study, called)
        offers.append(Offer(called.about, partial(_dynamics, called, own), own))
    for changes in (it for it in study.changes if it.has_replicates):
        own = backgrounds.of_changes(study, changes)
        about = {"assay": changes.assay, "lists": "changes"}
        offers.append(Offer(about, partial(_changes, changes, own), own))
    return offers


def of_set(study: Study, name: str) -> Offer:
    return Offer(
        {"list": f"Set: {name}"}, lambda: of_loci(study, name, load_set(study.project, name))
    )


def of_sets(study: Study) -> list[Offer]:
    return [of_set(study, name) for name in set_names(study.project)]


def every(study: Study) -> list[Offer]:
    return [*of_clusters(study), *of_kinds_of_change(study), *of_sets(study)]


def _clusters(subject: Grouped, background: Background) -> Lists:
    own = subject.clustering
    return Lists(background, own.names, subject.masks(subject.members), "cluster", own)


def _dynamics(subject: Called, background: Background) -> Lists:
    """The paper's three sets, and the patterns that say more than they do."""
    calls = subject.calls
    kinds, patterns = whole_course_sets(calls), name_patterns(calls)
    for number, name in enumerate(PATTERNS):
        mask = patterns == number
        is_new = mask.any() and not any(np.array_equal(mask, it) for it in kinds.values())
        if is_new and name not in ("steady", "unsure"):
            kinds[name] = mask
    masks = np.array(list(kinds.values()))[:, calls.has_peak]
    return Lists(background, list(kinds), masks, "dynamic")


def _changes(changes: Changes, background: Background) -> Lists:
    """Each way at each step, between the conditions, and over each whole branch."""
    layout = changes.layout
    inner = {it.before for it in layout.comparisons if it.against == "parent"}
    kinds: dict[str, Bools] = {"any change": _is_sure(changes.table["q"])}
    for it in layout.comparisons:
        if it.against == "first" and it.after in inner:
            continue
        has_extent = changes.has_shapes and it.against != "first"
        for quantity in list(_WORDS)[: 1 + has_extent]:
            q, *words = _WORDS[quantity]
            sure = _is_sure(changes.column(it, q))
            signs = np.sign(changes.column(it, quantity).fill_null(0).to_numpy())
            for word, sign in zip(words, (1, -1), strict=True):
                name = f"{word}, {layout.cells[it.before]} → {layout.cells[it.after]}"
                kinds.setdefault(name, sure & (signs == sign))
    if not (found := {name: mask for name, mask in kinds.items() if mask.any()}):
        raise MissingData(f"no change of {changes.assay} is sure at q ≤ {ALPHA}, so none is listed")
    masks = np.tile(list(found.values()), background.sides)
    return Lists(background, list(found), masks, "change")


def _is_sure(q: pl.Series) -> Bools:
    return np.asarray(q.fill_null(1).to_numpy() <= ALPHA)
