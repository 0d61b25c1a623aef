"""Sequencing libraries: overdispersed reads from peaks with the shapes that real ones have."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from isal import isal_zlib

from chromview_core.arrays import Floats, Ints, ragged_range
from chromview_core.runtime import Runtime
from chromview_core.simulate.landscape import Landscape
from chromview_core.simulate.peaks import Peaks, true_peaks
from chromview_core.simulate.plan import LABEL, Plan

CONTROL = "input"
_STEP = 50  # Bases over which the rate of reads is constant.
_FRAGMENT, _READ, _NUCLEOSOME = 200, 50, 190
_STEPS_PER_FRAGMENT = _FRAGMENT // _STEP
_BACKGROUND, _CONTROL_DEPTH, _ARTEFACT = 0.35, 2.5, 25  # Reads per 200 bp; the last is a factor.
_GZIP = 31  # With no time stamp in its header, so that a seed always gives the same bytes.
_EDGE = 35  # Bases over which a peak's edge softens.


@dataclass(frozen=True)
class Library:
    path: Path
    assay: str
    condition: str = ""
    time: int = 0
    replicate: int = 1


def _random(plan: Plan, library: Library) -> np.random.Generator:
    return plan.random("reads", library.assay, library.condition, library.time, library.replicate)


def _depth(rng: np.random.Generator) -> float:
    return rng.lognormal(0, 0.12)


def spike_in_scale(plan: Plan, library: Library) -> float:
    """What undoes the library's depth, which is the first draw of its stream."""
    return round(1 / _depth(_random(plan, library)), 3)


def write_library(plan: Plan, landscape: Landscape, library: Library, runtime: Runtime) -> None:
    rng = _random(plan, library)
    counts = _fragment_counts(plan, landscape, library, rng, runtime)
    if plan.signal == "bigwig":
        _write_signal(library.path, landscape, dict(counts))
        return
    packer = isal_zlib.compressobj(1, wbits=_GZIP)
    with library.path.open("wb") as file:
        file.write(packer.compress(LABEL.encode()))
        for chrom, per_step in counts:
            reads = _reads(chrom, per_step, library.assay, rng)
            text = reads.write_csv(separator="\t", include_header=False)
            file.write(packer.compress(text.encode()))
        file.write(packer.flush())


def _fragment_counts(
    plan: Plan, landscape: Landscape, library: Library, rng: np.random.Generator, runtime: Runtime
) -> Iterator[tuple[str, Ints]]:
    """By chromosome, the number of fragments centred in each step."""
    regions, is_control = landscape.regions, library.assay == CONTROL
    peaks = None if is_control else true_peaks(plan, regions, library.assay, library.condition)
    depth = plan.depth * _depth(rng) / _STEPS_PER_FRAGMENT
    for done, (chrom, size) in enumerate(landscape.genome.sizes.items()):
        runtime.report("Simulating reads", done / len(landscape.genome.sizes))
        here = (regions["chrom"] == chrom).to_numpy()
        steps = size // _STEP
        # Chromatin shears and maps unevenly, in the same way in every library.
        bias = np.repeat(plan.random("bias", chrom).gamma(25, 1 / 25, steps // 40 + 1), 40)[:steps]
        rate = bias * (_CONTROL_DEPTH if is_control else _BACKGROUND)
        artefacts = regions.filter(here).filter(pl.col("type") == "artefact")
        for start, end in artefacts.select("start", "end").iter_rows():
            rate[start // _STEP : end // _STEP] *= _ARTEFACT
        if peaks:
            rows = np.flatnonzero(here & (peaks.heights[:, library.time] > 0))
            _add_peaks(rate, peaks, rows, library, rng)
        rate[:_STEPS_PER_FRAGMENT] = rate[-_STEPS_PER_FRAGMENT:] = 0
        yield chrom, rng.poisson(rate * depth)


def _add_peaks(
    rate: Floats, peaks: Peaks, rows: Ints, library: Library, rng: np.random.Generator
) -> None:
    starts, ends = peaks.starts[rows, library.time], peaks.ends[rows, library.time]
    first = starts // _STEP - 3
    lengths = ends // _STEP + 4 - first
    owner = np.repeat(np.arange(len(rows)), lengths)
    steps = ragged_range(first, lengths)
    position = (steps + 0.5) * _STEP
    inside = np.minimum(position - starts[owner], ends[owner] - position)
    shape = _shape(library.assay, np.abs(position - peaks.centres[rows][owner]))
    shape /= 1 + np.exp(-inside / _EDGE)
    # Overdispersion: each peak, and each nucleosome in it, varies from library to library.
    heights = peaks.heights[rows, library.time] * rng.gamma(50, 1 / 50, len(rows))
    local = np.repeat(rng.gamma(30, 1 / 30, len(steps) // 4 + 1), 4)[: len(steps)]
    np.add.at(rate, steps, heights[owner] * shape * local)


def _shape(assay: str, distance: Floats) -> Floats:
    """Relative height at a distance from the middle of the open region."""
    if assay == "ATAC":
        return np.asarray(0.5 + 0.9 * np.exp(-((distance / 130) ** 2)))
    depleted = 1 - 0.85 * np.exp(-((distance / 170) ** 2))
    phased = 1 + 0.3 * np.cos(2 * np.pi * (distance - 300) / _NUCLEOSOME) * np.exp(-distance / 900)
    summit, width = {"H3K4me1": (650, 400), "H3K27me3": (500, 1500)}.get(assay, (330, 420))
    return np.asarray(
        depleted * phased * (0.6 + 0.5 * np.exp(-(((distance - summit) / width) ** 2)))
    )


def _reads(chrom: str, counts: Ints, assay: str, rng: np.random.Generator) -> pl.DataFrame:
    """BED6. A ChIP read is one end of its fragment; an ATAC read starts at its cut."""
    steps = np.repeat(np.arange(len(counts)), counts)
    middles = steps * _STEP + rng.integers(_STEP, size=len(steps))
    forward = rng.random(len(steps)) < 0.5
    shift = {"ATAC": 5}.get(assay, _FRAGMENT // 2)
    starts = np.where(forward, middles - shift, middles + shift - _READ)
    packed = np.sort(2 * starts + forward)
    return pl.DataFrame({"start": packed >> 1, "forward": packed & 1}).select(
        pl.lit(chrom).alias("chrom"),
        "start",
        end=pl.col("start") + _READ,
        name=pl.lit("."),
        score=0,
        strand=pl.when(pl.col("forward") == 1).then(pl.lit("+")).otherwise(pl.lit("-")),
    )


def _write_signal(path: Path, landscape: Landscape, counts: dict[str, Ints]) -> None:
    """Coverage by fragments, per million of them."""
    from chromview_core.io.signal.bigwig_write import write_bigwig

    per_million = 1e6 / sum(int(values.sum()) for values in counts.values())
    window = np.full(_STEPS_PER_FRAGMENT, per_million)
    coverage = {
        chrom: np.convolve(values, window, "same").astype(np.float32)
        for chrom, values in counts.items()
    }
    write_bigwig(path, landscape.genome, coverage, _STEP)
