"""What a run found and how, in words."""

from collections.abc import Iterator

import numpy as np

from chromview.version import __version__
from chromview.workflows.changes.measured import Measured
from chromview.workflows.changes.plan import Part
from chromview.workflows.changes.testing import Tested
from chromview_core.analysis.significance import ALPHA
from chromview_core.changes.layout import Comparison
from chromview_core.messages import Note, mention

_QUESTIONS = {
    "time": "change over time",
    "condition": "differ between conditions",
    "interaction": "take another course in another condition",
}
_MOST_CHANGING = 0.75
_NOUNS = {"regions": "Reads", "loops": "Contacts of loops", "genes": "Reads of genes"}


def findings(part: Part, measured: Measured, tested: Tested) -> Iterator[str]:
    rows = f"{len(measured.regions):,} {measured.unit}"
    yield Note(f"{part.assay}: {_values(measured).lower()} {measured.origin}", "info")
    if len(part.design) > len(part.libraries):
        pooled = f"{len(part.design)} rows make {len(part.libraries)} libraries"
        yield Note(f"{part.assay}: {pooled}, as some share a replicate label", "info")
    yield from _normalization_notes(part, measured, tested)
    if not part.layout.residual_df:
        cause = (
            "the batches use up the replicates" if part.layout.batch_of.any() else "no replicates"
        )
        measure = "against counting noise" if measured.holds == "counts" else "as it stands"
        yield (
            f"{part.assay}: {cause}, so nothing shows how much samples vary by chance, and there "
            f"is no q. The {rows} are ranked by `score`, their change {measure}"
        )
        return
    for question, test in tested.signal.tests.items():
        count = f"{np.sum(test.q <= ALPHA):,} of {rows}"
        yield Note(f"{part.assay}: {count} {_QUESTIONS[question]} (q ≤ {ALPHA})", "result")
    for comparison in part.layout.comparisons:
        if comparison.against != "first":
            yield Note(_step(part, tested, comparison), "info")


def _normalization_notes(part: Part, measured: Measured, tested: Tested) -> Iterator[str]:
    found, share = tested.scaling.normalization, np.mean(tested.signal.main.q <= ALPHA)
    basis = (tested.scaling.rival or found).basis
    start = f"{part.assay}: {share:.0%} of the {measured.unit} change"
    is_estimated = measured.holds == "counts" and part.scaled_depths is None
    if tested.scaling.rival:
        text = (
            f"{part.assay}: strong and weak regions part between time points or conditions, as "
            "they do when libraries differ in efficiency. That is evened out, and a change counts "
            "only if it also shows without. If you know that it is efficiency, "
        )
        yield Note(text + mention("trend") + " finds more", "info")
    elif basis == "strongest":
        yield Note(
            f"{part.assay}: the strongest {measured.unit} keep together while the others scatter, "
            "so they are taken for unchanged. Only `scale` factors would show a change of them all",
            "warning" if share > _MOST_CHANGING else "info",
        )
    elif basis == "steady":
        if share > 0.5:
            yield Note(f"{start}, so the normalisation follows those that hold still", "info")
    elif share > 0.5 if basis == "doubtful" else is_estimated and share > _MOST_CHANGING:
        yield (
            f"{start}, but the normalisation takes the typical one for unchanged, as no steady "
            "group stands out. Steady ones may be called; `scale` factors settle it"
        )


def _values(measured: Measured) -> str:
    return _NOUNS[measured.unit] if measured.holds == "counts" else "Values"


def _step(part: Part, tested: Tested, comparison: Comparison) -> str:
    change = tested.signal.changes[comparison]
    kinds = [(change.log2, change.test.q, "up", "down")]
    if tested.heights is not None:
        height, extent = tested.heights.changes[comparison], tested.extents[comparison]
        kinds.append((height.log2, height.test.q, "taller", "lower"))
        kinds.append((extent.moves.sum(axis=0), extent.either.q, "wider", "narrower"))
    counts = (
        f"{np.sum(size[q <= ALPHA] > 0):,} {more}, {np.sum(size[q <= ALPHA] < 0):,} {less}"
        for size, q, more, less in kinds
    )
    before, after = (part.layout.cells[it] for it in (comparison.before, comparison.after))
    return f"{part.assay}, {after} against {before}: {'; '.join(counts)}"


def methods(part: Part, measured: Measured, tested: Tested) -> str:
    layout, is_counts = part.layout, measured.holds == "counts"
    terms = "time point" + " and condition" * (len(layout.arms) > 1)
    terms += ", plus an effect of each batch" * bool(layout.batch_of.any())
    sentences = [
        f"Changes in {part.assay} at {len(measured.regions):,} {measured.unit} were analysed with "
        f"chromview {__version__}. {_values(measured)} "
        f"{measured.origin}, and the {len(part.libraries)} libraries were normalised "
        f"{tested.scaling.words}."
    ]
    if not layout.residual_df:
        statistic = "Poisson likelihood ratio" if is_counts else "variance of the log2 values"
        sentences.append(
            f"Without replicates, no test was made: {measured.unit} were ranked by the {statistic}."
        )
    elif is_counts:
        sentences.append(
            f"A negative binomial model with a level for each {terms} was fitted to each. "
            "Dispersions followed a trend in abundance, and each one's quasi-likelihood "
            "dispersion was shrunk to that trend by empirical Bayes. Changes were tested by "
            "quasi-likelihood F-tests (Lund et al. 2012)."
        )
    else:
        sentences.append(
            f"A linear model with a level for each {terms} was fitted to each, and changes were "
            "tested by F-tests with variances moderated towards a trend (Smyth 2004)."
        )
    if is_counts or layout.residual_df:
        sentences.append(
            "Log2 changes are posterior means under a fitted mixture of normal priors."
        )
    if tested.heights is not None:
        sentences.append(
            "Height was measured in each region's core, the shortest stretch with 40% of the "
            "pooled signal. Extent compared each flank with the core, above background, by a "
            "quasi-binomial score statistic."
        )
    if layout.residual_df:
        sentences.append("P-values were adjusted by Benjamini and Hochberg's method.")
    return " ".join(sentences)
