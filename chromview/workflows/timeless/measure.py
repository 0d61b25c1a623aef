"""The tracks of a run as one array: each replicate's maxima, in comparable units."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from chromview.project import Change, Import
from chromview.workflows.timeless.maxima import Gone, Source, file_maxima
from chromview.workflows.timeless.plan import Plan
from chromview_core.arrays import Floats
from chromview_core.assays import CONTROL_COUNTING, is_accessibility
from chromview_core.batches import in_batches
from chromview_core.design import Design, Sample
from chromview_core.genome import Genome
from chromview_core.mask import Mask
from chromview_core.runtime import Runtime
from chromview_core.timeless.copy_number import copy_factors
from chromview_core.timeless.features import read_units
from chromview_core.timeless.options import Normalization
from chromview_core.tracks import Track


def measure(
    change: Change,
    plan: Plan,
    normalizations: Sequence[Normalization],
    regions: pl.DataFrame,
    mask: Mask | None,
    genome: Genome,
    notes: list[str],
    runtime: Runtime,
) -> Floats:
    """(conditions, regions, marks, times, replicates), in a track's mean or in single reads.

    Without a `mask` it is the paper's way: replicates are pooled, and controls are not used.
    """
    marks, times = range(len(plan.marks)), range(len(plan.lineage.times))
    cells = {
        (c, m, t): _sources(
            plan.cell(plan.conditions[c], plan.marks[m], plan.lineage.times[t]),
            normalizations[m] == "scale",
            apart=mask is not None,
        )
        for c, m, t in itertools.product(range(len(plan.conditions)), marks, times)
    }
    sources = dict(pair for cell in cells.values() for pair in cell)
    places = regions.select("chrom", start="feature_start", end="feature_end")
    try:
        found = file_maxima(change, list(sources), places, genome, runtime)
    except Gone:
        stored = [[change.library.track(it) for it in own] for own in sources.values()]
        if mask is None or not all(map(all, stored)):
            raise
        notes.append("Some input files are gone, so all were measured in the project's bins.")
        binned = (_binned(list(filter(None, own)), places, genome, runtime) for own in stored)
        found = dict(zip(sources, binned, strict=True))
    copies = [
        _copies(change, plan.controls(it), places, genome, runtime) if mask else {}
        for it in plan.marks
    ]
    shape = len(plan.conditions), len(regions), len(marks), len(times)
    signal = np.full((*shape, max(map(len, cells.values()))), np.nan)
    means = np.zeros((len(plan.conditions), len(marks), len(times)))
    for (c, m, t), cell in cells.items():
        for replicate, (source, samples) in enumerate(cell):
            maxima, mean = found[source]
            mean *= _kept_share(change, samples, mask) if mask else 1
            first = samples[0]
            factor = (first.scale if normalizations[m] == "scale" else None) or 1 / mean
            signal[c, :, m, t, replicate] = maxima * factor / copies[m].get(first.control, 1)
            means[c, m, t] += mean * factor / len(cell)
    if mask is None:
        signal = np.nanmean(signal, axis=4, keepdims=True)
    # A mark's scaled tracks share one divisor, which keeps a genome-wide gain or loss.
    signal /= means.mean(axis=(0, 2))[:, None, None]
    return np.asarray(signal / read_units(signal[..., 0])[:, None, None])


def _sources(cell: Design, scaled: bool, apart: bool) -> list[tuple[Source, Sequence[Sample]]]:
    """The replicates of one mark and time point. Unless scaled, a library's reads are pooled."""
    first = cell.samples[0]
    is_reads, cut_sites = first.kind == "reads", is_accessibility(first.assay)
    groups = cell.lanes() if apart else [cell.samples]
    if scaled or not is_reads:
        groups = [(it,) for it in cell]

    def source(rows: Sequence[Sample]) -> Source:
        with_duplicates = tuple(it.file for it in rows if is_reads and it.keeps_duplicates)
        return Source(tuple(it.file for it in rows), is_reads, cut_sites, with_duplicates)

    return [(source(rows), rows) for rows in groups]


def _binned(
    tracks: Sequence[Track], places: pl.DataFrame, genome: Genome, runtime: Runtime
) -> tuple[Floats, float]:
    """The highest stored bin in each place, and the mean one, of the pooled tracks."""
    size, maxima = tracks[0].bin_size, np.zeros(len(places))
    for own in in_batches(places, genome, size):
        runtime.report("Measuring regions")
        bins = np.append(own.batch.pooled(tracks), 0)
        first, last = own.bins(own.starts), own.bins(own.ends + size - 1)
        highest = np.maximum.reduceat(bins, np.column_stack([first, last]).ravel())[::2]
        maxima[own.rows] = highest * (last > first)
    return maxima, sum(track.total for track in tracks) * size / sum(genome.sizes.values())


def _kept_share(change: Change, samples: Sequence[Sample], mask: Mask) -> float:
    """Of the files' depth, what lies outside organelles and the blacklist."""
    depths = [mask.depth(track) for it in samples if (track := change.library.track(it))]
    kept = sum(depth.kept for depth in depths)
    return kept / sum(map(sum, depths)) if kept > 0 else 1.0


def _copies(
    change: Change, samples: Design, places: pl.DataFrame, genome: Genome, runtime: Runtime
) -> dict[Path | None, Floats]:
    """The copy number at each place, by control."""
    imports = [
        Import(it.control, it.kind, CONTROL_COUNTING if it.kind == "reads" else None)
        for it in samples
        if it.control
    ]
    if not imports:
        return {}
    change.load(imports)
    tracks = [track for it in imports if (track := change.library.track(it))]
    factors = copy_factors(tracks, places, genome, runtime)
    return {it.file: column for it, column in zip(imports, factors.T, strict=True)}
