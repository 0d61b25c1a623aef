"""Can a call be trusted? Calls against those of each replicate, and the samples' components."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from chromview.figures.analyses import samples as figures
from chromview.results.caching import remembered
from chromview.results.matrix import count_matrix
from chromview.results.study import Study
from chromview.workflows.analyses import other_data
from chromview.workflows.analyses.finding import Analysis, Finding, Loci, MissingData, named
from chromview.workflows.analyses.subjects import Called, called
from chromview_core.analysis import replicates
from chromview_core.arrays import Floats
from chromview_core.assays import is_control
from chromview_core.design import Design, Sample
from chromview_core.dynamics import DYNAMICS
from chromview_core.runtime import Runtime

_WINDOW = 10_000
_MOST_TELLING = 200


def with_replicates(study: Study) -> list[Called]:
    from chromview.workflows import subset_calls

    if found := [it for it in called(study) if subset_calls.replicate_designs(it.boundaries)]:
        return found
    raise MissingData(
        "add a second replicate's reads at every time point, and run Boundaries again"
    )


def replicate_calls(study: Study, subject: Called, runtime: Runtime) -> dict[str, pl.DataFrame]:
    from chromview.workflows import subset_calls

    own = subject.boundaries
    return remembered(
        own, "replicates", lambda: subset_calls.call_replicates(study.project, own, runtime)
    )


def _agreement(subject: Called, checks: Sequence[pl.DataFrame], column: str, unit: str) -> Finding:
    """`checks` are peaks tables of the same blocks, and `unit` says what they are."""
    calls, most = subject.calls, len(checks)
    counts = replicates.count_agreeing(calls.peaks, checks)
    agreeing = counts.reshape(len(calls), -1)[:, 1:]
    rows = [
        (step, word, count, int(total))
        for step in range(agreeing.shape[1])
        for code, word in enumerate(DYNAMICS)
        if word not in ("absent", "unsure")
        if (own := agreeing[calls.dynamics[:, step] == code, step]).size
        for count, total in reversed(list(enumerate(np.bincount(own, minlength=most + 1))))
    ]
    schema = {"step": int, "dynamic": str, "agreeing": int, "calls": int}
    table = pl.DataFrame(rows, schema, orient="row")
    table = table.with_columns(share=pl.col("calls") / pl.sum("calls").over("step", "dynamic"))
    shares = [
        f"{(agreeing[mask] == most).mean():.0%} of {mask.sum():,} {name}"
        for name, mask in (
            ("changes", calls.changed),
            ("steady calls", calls.does("steady")),
        )
        if mask.any()
    ]
    every = "both" if most == 2 else f"all {most}"
    where = f"in {every} {unit}" if most > 1 else "with every time point at the same depth"
    reading = f"{' and '.join(shares) or 'No calls'} hold {where}."

    def loci(row: int) -> Loci:
        step, word, count, _ = rows[row]
        chosen = calls.does(word)[:, step] & (agreeing[:, step] == count)
        return subject.loci(f"{word} at {subject.steps[step]}, {count} of {most} agree", chosen)

    table = named(table, step=subject.steps)
    columns = pl.DataFrame(
        {column: counts} | ({"replicates": np.full(len(counts), most)} if most > 1 else {})
    )
    figure = partial(figures.agreement, table)
    return Finding(reading, table, figure, loci, peak_columns=columns.cast(pl.Int16))


def _replicates(study: Study, subject: Called, runtime: Runtime) -> Finding:
    checks = replicate_calls(study, subject, runtime)
    return _agreement(subject, list(checks.values()), "replicates_agree", "replicates")


def _equal_depth(study: Study, subject: Called, runtime: Runtime) -> Finding:
    from chromview.workflows import subset_calls

    own, column = subject.boundaries, "replicates_agree_equal_depth"
    if checks := subset_calls.call_replicates(study.project, own, runtime, equal_depth=True):
        return _agreement(subject, list(checks.values()), column, "replicates at equal depth")
    return _agreement(
        subject, [subset_calls.call_at_equal_depth(own, runtime)], column, "at equal depth"
    )


@dataclass(frozen=True)
class Libraries:
    """An assay's libraries in all conditions."""

    assay: str
    samples: tuple[Sample, ...]

    @property
    def about(self) -> Mapping[str, str]:
        return {"assay": self.assay}


def _libraries(study: Study) -> list[Libraries]:
    tracks, library = study.project.design.libraries(), study.project.library
    counted = (it for it in study.project.design.counted() if it.assay not in tracks.assays)
    design = Design((*tracks, *counted))
    order = {time: place for place, time in enumerate(design.times)}
    read = sorted(
        (it for it in design if it.time and library.report(it)), key=lambda it: order[it.time]
    )
    assays = [assay for assay in design.assays if not is_control(assay)]
    found = [Libraries(assay, tuple(it for it in read if it.assay == assay)) for assay in assays]
    if found := [it for it in found if len(it.samples) > 2]:
        return found
    raise MissingData("add reads, signal or a count table: this needs three samples of one assay")


def _measured_regions(study: Study, assay: str) -> tuple[pl.DataFrame, str]:
    """Where an assay's samples are compared, and what those places are."""
    for own in study.boundaries:
        if own.assay == assay and len(own.blocks):
            return own.blocks.select("chrom", "start", "end", name="block"), "blocks"
    if study.clusters and study.clusters.has_positions:
        return study.clusters.regions.select("chrom", "start", "end", "name"), "open regions"
    sizes = study.project.genome.sizes if study.project.genome else {}
    windows = pl.DataFrame({"chrom": list(sizes), "size": list(sizes.values())})
    windows = windows.with_columns(start=pl.int_ranges(0, "size", _WINDOW)).explode("start")
    end = pl.min_horizontal(pl.col("start") + _WINDOW, "size")
    return windows.select("chrom", "start", end=end, name=pl.lit("")), "windows of 10 kb"


def _totals(study: Study, subject: Libraries, runtime: Runtime) -> tuple[Floats, pl.DataFrame, str]:
    """(samples, regions), the regions, and what they are."""
    library, samples = study.project.library, subject.samples
    if samples[0].kind == "table":
        design = Design((*samples, *study.project.design.select("peaks")))
        matrix = count_matrix(library, design, subject.assay)
        places = matrix.regions.select("chrom", "start", "end", "name")
        return matrix.linear.T, places, matrix.unit
    tracks = [track for sample in samples if (track := library.track(sample))]
    if len(tracks) < len(samples):
        raise MissingData("the project has lost its copy of some reads: add their files again")
    regions, unit = _measured_regions(study, subject.assay)
    return np.maximum(0, other_data.region_totals(tracks, regions, runtime)), regions, unit


def _components(study: Study, subject: Libraries, runtime: Runtime) -> Finding:
    samples = subject.samples
    totals, regions, unit = _totals(study, subject, runtime)
    scores, shares, loadings = replicates.principal_components(totals)
    table = pl.DataFrame(
        [(it.column or it.file.name, it.time, it.condition, it.replicate) for it in samples],
        ["sample", "time", "condition", "replicate"],
        orient="row",
    ).with_columns(pl.Series(f"pc{n + 1}", scores[:, n]) for n in range(3))
    reading = (
        f"Two components hold {shares[:2].sum():.0%} of the variance over {len(regions):,} {unit}"
    )
    cells = np.array([hash((it.time, it.condition)) for it in samples])
    same = (cells[:, None] == cells) & ~np.eye(len(cells), dtype=bool)
    if same.any():
        distances = np.linalg.norm(scores[:, None] - scores, axis=2) + np.diag(
            [np.inf] * len(cells)
        )
        closest = same[np.arange(len(cells)), distances.argmin(axis=1)]
        reading += (
            f"; {closest.sum()} of {same.any(axis=1).sum()} replicates lie closest to their own"
        )

    def loci(row: int) -> Loci:
        excess = scores[row] @ (
            loadings / np.maximum(1e-12, np.linalg.norm(scores, axis=0))[:, None]
        )
        top = np.argsort(-np.abs(excess), kind="stable")[:_MOST_TELLING]
        title = f"Where {table['sample'][row]} differs most from the mean"
        return Loci(
            title, regions[top].with_columns(log2_over_mean=excess[top]).drop_nulls("chrom")
        )

    return Finding(reading + ".", table, partial(figures.components, table, shares), loci)


ANALYSES = (
    Analysis(
        "replicates", "Replicate agreement",
        "Each replicate was called on the pooled blocks with a model of its own. A replicate "
        "agrees with a pooled call if it has the same dynamic and, for a move, a moving side in "
        "common.",
        with_replicates, _replicates,
    ),
    Analysis(
        "equal-depth", "Agreement at equal depth",
        "Every library was thinned at random to the depth of the shallowest, and each replicate "
        "(or, without replicates, the pooled data) was called again on the same blocks and "
        "compared with the original calls.",
        called, _equal_depth,
    ),
    Analysis(
        "pca", "PCA of the samples",
        "An assay's signal was taken from its table, or summed in its blocks (or else in the open "
        "regions, or in 10 kb windows), scaled to one total per sample, log-transformed and "
        "centred, and reduced to principal components.",
        _libraries, _components,
    ),
)  # fmt: skip
