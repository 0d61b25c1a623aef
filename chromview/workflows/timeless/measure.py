"""Each track's maxima over the feature regions. Runs keep them, so that files are read once."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from chromview.project import Change, Import
from chromview.project.tables import read_parquet, write_parquet
from chromview.workflows.timeless.plan import Plan
from chromview_core.arrays import Floats
from chromview_core.assays import CONTROL_COUNTING, is_accessibility
from chromview_core.batches import in_batches
from chromview_core.design import Design, Sample
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.mask import Mask
from chromview_core.messages import mention
from chromview_core.runtime import Runtime
from chromview_core.timeless.copy_number import copy_factors
from chromview_core.timeless.features import read_units
from chromview_core.timeless.options import Normalization
from chromview_core.tracks import Track


@dataclass(frozen=True)
class _Source:
    """A signal track, or files of reads that are pooled."""

    files: tuple[Path, ...]
    is_reads: bool
    cut_sites: bool
    with_duplicates: tuple[Path, ...] = ()


class _Gone(InputError):
    """A file that has yet to be measured in these regions no longer exists."""


def recall(change: Change, key: str) -> pl.DataFrame | None:
    """What an earlier run kept under this key."""
    project = change.project
    paths = (project.run_folder(run) / "measured" / f"{key}.parquet" for run in project.runs)
    return next((read_parquet(path) for path in paths if path.is_file()), None)


def keep(change: Change, key: str, table: pl.DataFrame) -> None:
    """Each run has its own copy, so that deleting one takes nothing from another."""
    folder = change.run_folder / "measured"
    folder.mkdir(exist_ok=True)
    write_parquet(table, folder / f"{key}.parquet")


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
        found = _maxima(change, list(sources), places, genome, runtime)
    except _Gone:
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


def _sources(cell: Design, scaled: bool, apart: bool) -> list[tuple[_Source, list[Sample]]]:
    """The replicates of one mark and time point. The lanes of one, by its label, are pooled."""
    first = cell.samples[0]
    is_reads, cut_sites = first.kind == "reads", is_accessibility(first.assay)
    groups: dict[object, list[Sample]] = {}
    for sample in cell:
        label = (sample.replicate or sample.file) if apart else ""
        groups.setdefault(label if is_reads and not scaled else sample, []).append(sample)
    return [
        (_Source(tuple(it.file for it in own), is_reads, cut_sites, _with_duplicates(own)), own)
        for own in groups.values()
    ]


def _with_duplicates(samples: Sequence[Sample]) -> tuple[Path, ...]:
    return tuple(it.file for it in samples if it.kind == "reads" and it.keeps_duplicates)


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


def _maxima(
    change: Change,
    sources: Sequence[_Source],
    places: pl.DataFrame,
    genome: Genome,
    runtime: Runtime,
) -> dict[_Source, tuple[Floats, float]]:
    where = hashlib.sha256(places.write_csv().encode()).hexdigest()
    change.check_inputs(path for source in sources for path in source.files)
    content = change.library.content_key
    keys = {}
    for source in sources:
        what = (where, sorted(map(content, source.files)), source.is_reads, source.cut_sites)
        kept = sorted(map(content, source.with_duplicates))
        keys[source] = hashlib.sha256(repr((*what, *kept)).encode()).hexdigest()[:32]
    tables = {source: it for source in sources if (it := recall(change, keys[source])) is not None}
    needed = [source for source in sources if source not in tables]
    for path in (path for source in needed for path in source.files if not path.exists()):
        cause = "this file is gone, and a project keeps no reads finer than its bins: "
        raise _Gone(cause + "locate it for other regions or another " + mention("extend"), path)
    needed.sort(key=lambda source: -sum(path.stat().st_size for path in source.files))
    units = [(source, places, genome) for source in needed]
    tables.update(zip(needed, runtime.distribute(_read, units, "Measuring regions"), strict=True))
    for source, table in tables.items():
        keep(change, keys[source], table)
    return {source: (it["maximum"].to_numpy(), it["mean"][0]) for source, it in tables.items()}


def _read(unit: tuple[_Source, pl.DataFrame, Genome], runtime: Runtime) -> pl.DataFrame:
    """A unit of work that may run in another process."""
    source, places, genome = unit
    if source.is_reads:
        from chromview_core.io.reads.coverage import read_maxima

        maxima, mean = read_maxima(
            source.files, genome, places, source.cut_sites, runtime, source.with_duplicates
        )
    else:
        from chromview_core.io.signal.tracks import signal_maxima

        maxima, mean = signal_maxima(source.files[0], genome, places, runtime)
    if mean < 0 or maxima.min() < 0:
        cause = "this track is negative, as log ratios are; fold changes need coverage or a ratio"
        raise InputError(cause, source.files[0])
    if mean == 0:
        raise InputError("this track is constant: it is 0 everywhere", source.files[0])
    return pl.DataFrame({"maximum": maxima.astype(np.float64), "mean": float(mean)})
