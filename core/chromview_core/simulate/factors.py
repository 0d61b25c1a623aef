"""Made-up transcription factors: their peaks, their motifs, and a genome sequence holding them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from chromview_core.arrays import Bools, Ints
from chromview_core.simulate.landscape import Landscape
from chromview_core.simulate.plan import Effect, Plan

_BASES = np.frombuffer(b"ACGT", np.uint8)
_LINE = 80
_GC, _PROMOTER_GC = 0.42, 0.6
_IN_CLUSTER, _ELSEWHERE = 0.6, 0.08
_BASES_PER_STRAY_PEAK = 40_000


@dataclass(frozen=True)
class Factor:
    name: str
    consensus: str
    cluster: str  # Whose enhancers it binds; "" for no preference.


FACTORS = (
    Factor("NEUX1", "GCCATCTGTTAC", "neuron"),
    Factor("GLIX2", "TTGGCACAATGC", "glia"),
    Factor("STEX3", "ATGCAAATGACT", "fading"),
    Factor("UBIX4", "CCACTAGGTGGC", ""),
)


def _bound(plan: Plan, regions: pl.DataFrame, factor: Factor, effect: Effect) -> Bools:
    """Peaks and motifs share their random numbers, so the sites with one have the other."""
    target = (regions["cluster"] == factor.cluster) & (regions["type"] == "enhancer")
    chance = np.where(target.to_numpy() & plan.has(effect), _IN_CLUSTER, _ELSEWHERE)
    return np.asarray(plan.random("bound", factor.name).random(len(regions)) < chance)


def factor_peaks(plan: Plan, landscape: Landscape, factor: Factor) -> pl.DataFrame:
    """Peaks at open regions, and strays anywhere, which meet wide regions more often."""
    rng = plan.random("strays", factor.name)
    bound = landscape.regions.filter(_bound(plan, landscape.regions, factor, "binding"))
    summits = [bound.select("chrom", summit=(pl.col("start") + pl.col("end")) // 2)]
    for chrom, size in landscape.genome.sizes.items():
        strays = rng.integers(200, size - 200, size // _BASES_PER_STRAY_PEAK)
        summits.append(pl.DataFrame({"chrom": chrom, "summit": strays}))
    peaks = pl.concat(summits).sort("chrom", "summit")
    half = rng.integers(90, 180, len(peaks))
    return peaks.select(
        "chrom",
        start=pl.col("summit") - half,
        end=pl.col("summit") + half,
        name=pl.format(f"{factor.name}_{{}}", pl.int_range(1, pl.len() + 1)),
        score=pl.Series(rng.integers(100, 1000, len(peaks))),
    )


def jaspar_text() -> str:
    lines = []
    for number, factor in enumerate(FACTORS, 1):
        lines.append(f">SIM{number:04d}.1\t{factor.name}")
        for base in "ACGT":
            # Like real motifs, these are less strict at their ends.
            others = [12, 5, *[1] * (len(factor.consensus) - 4), 5, 12]
            counts = (
                100 - 3 * other if letter == base else other
                for letter, other in zip(factor.consensus, others, strict=True)
            )
            lines.append(f"{base}  [{''.join(f'{count:4d}' for count in counts)} ]")
    return "\n".join(lines) + "\n"


def write_sequence(plan: Plan, landscape: Landscape, path: Path) -> None:
    rng = plan.random("sequence")
    regions = landscape.regions
    gc = np.where(regions["type"].to_numpy() == "promoter", _PROMOTER_GC, _GC + 0.04)
    gc += rng.normal(0, 0.03, len(regions)) + 0.08 * plan.confounder(regions["cluster"])
    holds = np.column_stack([_bound(plan, regions, factor, "motifs") for factor in FACTORS])
    starts, ends = regions["start"].to_numpy(), regions["end"].to_numpy()
    with path.open("wb") as file:
        for chrom, size in landscape.genome.sizes.items():
            bases = _random_bases(rng, size, _GC)
            for row in np.flatnonzero((regions["chrom"] == chrom).to_numpy()):
                region = bases[starts[row] : ends[row]]
                region[:] = _random_bases(rng, len(region), gc[row])
                for slot in np.flatnonzero(holds[row]):
                    at = len(region) // 2 + 30 * (slot - 2) + rng.integers(15)
                    site = _site(rng, FACTORS[slot].consensus)
                    region[at : at + len(site)] = site
            whole = size - size % _LINE
            lines = np.full((whole // _LINE, _LINE + 1), ord("\n"), np.uint8)
            lines[:, :_LINE] = bases[:whole].reshape(-1, _LINE)
            file.write(f">{chrom} simulated\n".encode() + lines.tobytes())
            file.write(bases[whole:].tobytes() + b"\n" * (whole < size))


def _random_bases(rng: np.random.Generator, count: int, gc: float) -> Ints:
    limits = np.cumsum([(1 - gc) / 2, gc / 2, gc / 2]) * 256
    letters = _BASES[np.searchsorted(limits, np.arange(256) + 0.5)].tobytes()
    return np.frombuffer(bytearray(rng.bytes(count).translate(letters)), np.uint8)


def _site(rng: np.random.Generator, consensus: str) -> list[int]:
    """The consensus on either strand, at times with another first base."""
    if rng.random() < 0.3:
        consensus = "ACGT"[rng.integers(4)] + consensus[1:]
    if rng.random() < 0.5:
        consensus = consensus[::-1].translate(str.maketrans("ACGT", "TGCA"))
    return list(consensus.encode())
