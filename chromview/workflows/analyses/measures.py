"""The courses of marks, accessibility, boundaries, genes and loops, for timing their changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from chromview.results.caching import remembered
from chromview.results.loops import file_loops
from chromview.results.signal import Signal, load_signals
from chromview.results.study import Study
from chromview.workflows.analyses import other_data
from chromview.workflows.analyses.finding import MissingData
from chromview.workflows.analyses.subjects import Called
from chromview_core.analysis.courses import Course, enrichment_factors
from chromview_core.analysis.fronts import sure_moves
from chromview_core.arrays import Floats, Ints
from chromview_core.design import Sample
from chromview_core.genome import Locus
from chromview_core.intervals import nearest
from chromview_core.lineage import Lineage
from chromview_core.runtime import Runtime

_BACKGROUND_WINDOW, _BACKGROUND_WINDOWS = 5000, 2000
_NEAREST_WITHIN = 50_000
_TILE, _LOOP_BIN = 4_000_000, 10_000


@dataclass(frozen=True, eq=False)
class Measure:
    """A course for each region. Regions with one `source`, such as a gene, share their course."""

    course: Course
    source: Ints
    is_graded: bool = True  # What is only seen or not is seen later the weaker it is.
    words: Mapping[int, str] = field(default_factory=lambda: {1: "rises", -1: "falls"})


def signals_of(study: Study, condition: str, lineage: Lineage) -> dict[str, list[Signal]]:
    """By assay, for those with two time points. Samples without a condition serve every one."""
    found: dict[str, dict[str, Signal]] = {}
    every = remembered(study, "signals", lambda: load_signals(study.project))
    for it in sorted(every, key=lambda it: it.condition == condition):
        if it.condition in (condition, "") and it.time in lineage.times:
            found.setdefault(it.assay, {})[it.time] = it
    return {assay: list(own.values()) for assay, own in found.items() if len(own) > 1}


def signal_course(
    signals: Sequence[Signal], spans: pl.DataFrame, peaks: int, lineage: Lineage, runtime: Runtime
) -> Course:
    """The signal in `spans`, with every library brought to one background and enrichment.

    The first `peaks` of them set the enrichment, unless spike-in factors do.
    """
    own = [it for signal in signals for it in signal.replicates]
    time = np.array([lineage.times.index(it.time) for it in signals for _ in it.replicates])
    start = pl.col("end") + 3 * _BACKGROUND_WINDOW
    between = spans[: peaks : 1 + peaks // _BACKGROUND_WINDOWS].select(
        "chrom", start=start, end=start + _BACKGROUND_WINDOW
    )
    places = pl.concat([spans.select("chrom", "start", "end"), between], how="vertical_relaxed")
    totals = other_data.region_totals([it.track for it in own], places, runtime).T
    factors = np.array([it.factor / it.track.bin_size for it in own])
    totals, outside = np.split(totals * factors, [len(spans)])
    quiet = outside[outside.sum(axis=1) <= np.median(outside.sum(axis=1))]
    widths = (spans["end"] - spans["start"]).to_numpy()
    background = np.outer(widths, quiet.mean(axis=0) / _BACKGROUND_WINDOW)
    excess = totals - background
    if all(it.sample.scale is None for it in own):
        strengths = enrichment_factors(excess[:peaks])
        excess, factors = excess / strengths, factors / strengths
    weights = np.array([it.weight for it in own])
    course = Course.of(excess + background.mean(axis=1, keepdims=True), time, weights, lineage)
    # Reads are at least as noisy as their number makes them.
    read = [it.track.bin_size * it.track.is_counts for it in own] * factors
    per_read = np.bincount(time, weights**2 * read, len(lineage.times))
    counted = np.sqrt(per_read * np.maximum(course.values, per_read))
    return Course(course.values, np.maximum(course.noise, counted))


@dataclass(frozen=True, eq=False)
class BlockCourses:
    """The signal in each block, and in the stretches over which its boundaries move.

    A stronger peak's called boundary moves sooner, so boundaries are timed by that signal.
    """

    whole: Course
    sides: Course  # The left of every block, and then the right. One that stays has no signal.
    boundary: Course  # Both sides together.


def block_courses(study: Study, subject: Called, runtime: Runtime) -> BlockCourses:
    own, calls = subject.boundaries, subject.calls

    def measure() -> BlockCourses:
        signals = signals_of(study, own.condition, own.lineage).get(own.assay)
        if not signals:
            raise MissingData("the project has lost its copy of the reads: add their files again")
        spans = [calls.extents]
        for places in (calls.starts, calls.ends):
            last = np.where(calls.present, places, 0).max(axis=1)
            first = np.where(calls.present, places, last[:, None]).min(axis=1)
            spans.append(calls.extents.with_columns(start=first, end=last))
        used = np.r_[calls.has_peak, sure_moves(calls).any(axis=2).ravel()]
        peaks = int(calls.has_peak.sum())
        if not peaks:
            raise MissingData("no peak was called: add reads that show enrichment")
        course = signal_course(signals, pl.concat(spans).filter(used), peaks, own.lineage, runtime)
        rows = np.where(used, np.cumsum(used) - 1, -1).reshape(3, -1)
        whole, left, right = (course[it] for it in rows)
        both = Course(left.values + right.values, np.hypot(left.noise, right.noise))
        return BlockCourses(whole, course[rows[1:].ravel()], both)

    return remembered(own, "courses", measure)


def boundary_measure(
    study: Study, subject: Called, regions: pl.DataFrame, runtime: Runtime
) -> Measure:
    """Both moving stretches of the block at each region, together."""
    blocks, distance = subject.calls.nearest_blocks(regions)
    blocks = np.where(distance == 0, blocks, -1)
    course = block_courses(study, subject, runtime).boundary[blocks]
    return Measure(course, blocks, words={1: "spreads", -1: "retreats"})


def loops_at(study: Study, regions: pl.DataFrame) -> tuple[pl.DataFrame, Ints, pl.DataFrame]:
    """The project's loops; one with an anchor on each region, or -1; and that loop's far anchor."""
    loops = file_loops(study)
    near = loops.select("chrom", "start", "end")
    far = loops.select(chrom="chrom2", start="start2", end="end2")
    rows, distance = nearest(regions, pl.concat([near, far]))
    nowhere = pl.DataFrame([("", 0, 0)], near.schema, orient="row")
    rows = np.where(distance == 0, rows, -1)
    other_ends = pl.concat([far, near, nowhere])[rows % (2 * len(loops) + 1)]
    return loops, np.where(rows < 0, -1, rows % max(1, len(loops))), other_ends


def linked_genes(study: Study, regions: pl.DataFrame) -> pl.Series:
    """The gene that starts in each region, or else across its loop, or else the nearest."""
    starts, far = other_data.tss_table(study), loops_at(study, regions)[2]
    (rows, distance), (looped, gap) = nearest(regions, starts), nearest(far, starts)
    rows = np.where(distance <= _NEAREST_WITHIN, rows, -1)
    rows = np.where((distance != 0) & (gap == 0), looped, rows)
    return starts["name"].extend_constant(None, 1).gather(rows)


def gene_measure(study: Study, genes: pl.Series, condition: str, lineage: Lineage) -> Measure:
    found = other_data.expression(study, condition, lineage.times)
    time = np.flatnonzero(~np.isnan(found.levels).any(axis=0))
    levels = 2 ** found.levels[:, time] - 1
    course = Course.of(levels / enrichment_factors(levels), time, np.ones(len(time)), lineage)
    rows = found.rows(genes).fill_null(-1).to_numpy()
    return Measure(course[rows], rows)


def loop_measure(
    study: Study, regions: pl.DataFrame, condition: str, lineage: Lineage, runtime: Runtime
) -> Measure | None:
    """By contacts, if there are matrices of three time points, and else by when it was called."""
    loops, rows, _ = loops_at(study, regions)
    if not (rows >= 0).any():
        return None
    samples = other_data.of_condition(study, condition, "contacts")
    matrices = [it for it in samples if it.time in lineage.times and it.file.is_file()]
    time = np.array([lineage.times.index(it.time) for it in matrices])
    if len(set(time)) > 2:
        counts = _contacts(study, loops, np.unique(rows[rows >= 0]), matrices, runtime)
        course = Course.of(counts, time, 1 / np.bincount(time)[time], lineage)
        counted = np.sqrt(
            np.maximum(course.values, 1)
            / np.maximum(1, np.bincount(time, None, len(lineage.times)))
        )
        return Measure(Course(course.values, np.maximum(course.noise, counted))[rows], rows)
    seen = np.column_stack([loops["times"].list.contains(it) for it in lineage.times]).astype(float)
    seen[:, ~seen.any(axis=0)] = np.nan
    return Measure(Course(seen, np.full(seen.shape, 0.1))[rows], rows, is_graded=False)


def _contacts(
    study: Study, loops: pl.DataFrame, used: Ints, matrices: Sequence[Sample], runtime: Runtime
) -> Floats:
    """(loops, matrices): contacts between the anchors, at one depth for their distance."""
    from chromview_core.io.signal.contacts import Contacts

    files = [Contacts(it.file, study.project.genome) for it in matrices]
    is_near = (pl.col("chrom") == pl.col("chrom2")) & (pl.col("end2") - pl.col("start") <= _TILE)
    wanted = loops.with_row_index("row")[used].filter(is_near)
    tiles = wanted.with_columns(tile=pl.col("start") // _TILE).partition_by("chrom", "tile")

    def count(tile: pl.DataFrame) -> Floats:
        edges = tile.select("start", "end", "start2", "end2").to_numpy() - [0, 1, 0, 1]
        locus = Locus(tile["chrom"][0], int(edges.min()), int(edges.max()) + 1)
        found = np.zeros((2, len(tile), len(files)))
        for column, file in enumerate(files):
            matrix = file.matrix(locus, max_bins=locus.span // _LOOP_BIN + 1, balance=False)
            bins = (edges - matrix.rows.start) // matrix.bin_size
            for row, (a, b, c, d) in enumerate(bins.tolist()):
                at_distance = np.trace(matrix.values, c - a)
                found[:, row, column] = matrix.values[a : b + 1, c : d + 1].sum(), at_distance
        return np.asarray(found[0] * found[1].mean(axis=1, keepdims=True) / np.maximum(found[1], 1))

    counts = np.zeros((len(loops), len(files)))
    for tile, found in zip(tiles, runtime.map(count, tiles, "Counting contacts"), strict=True):
        counts[tile["row"].to_numpy()] = found
    return counts
