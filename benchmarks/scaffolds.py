"""A draft assembly: the same reads on 200,000 scaffolds, and on 20 chromosomes made of those."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import inputs
from benchmarks.harness import CHROMVIEW, THREADS, Bench, Timing
from chromview_core.arrays import Ints

_SCAFFOLDS, _CHROMOSOMES = 200_000, 20
_TIMES, _READS = 3, 5_000_000


def run(bench: Bench) -> None:
    def timed(engine: str, sheet: Path) -> Timing:
        project = bench.scratch / "project"
        options = ["-i", sheet, "-g", sheet.parent / "sizes", "-t", THREADS, "-o", project]
        command = [*CHROMVIEW, engine, *options]
        return bench.process(command, 2, before=lambda: shutil.rmtree(project, True))

    draft, joined = write_studies(bench.scratch, bench.seed, _SCAFFOLDS, _READS)
    for engine in ("chromtime", "changes", "timeless"):
        bench.record(
            f"`{engine}`, {_TIMES + 1} × {_READS:,} reads on {_SCAFFOLDS:,} scaffolds",
            timed(engine, draft),
            beside=(f"on {_CHROMOSOMES} chromosomes", timed(engine, joined)),
            at_most_times=2,
        )


def write_studies(folder: Path, seed: int, scaffolds: int, reads: int) -> list[Path]:
    """Scaffolds of 5 kb on average, with a peak in every 100 kb. Returns the two sheets."""
    random = np.random.default_rng(seed)
    edges = np.append(0, np.cumsum(500 + random.lognormal(7.9, 1, scaffolds).astype(int)))
    peaks = random.integers(0, edges[-1], edges[-1] // 100_000)
    genomes = {"scaffold_": edges, "chr": edges[:: scaffolds // _CHROMOSOMES]}
    files = [*(f"H3K4me3.T{time + 1}.bed.gz" for time in range(_TIMES)), "input.bed.gz"]
    for prefix, own in genomes.items():
        (folder / prefix).mkdir()
        sizes = (f"{prefix}{at + 1}\t{size}\n" for at, size in enumerate(np.diff(own).tolist()))
        (folder / prefix / "sizes").write_text("".join(sizes))
        rows = (f"{it},H3K4me3,T{at + 1},{files[-1]}\n" for at, it in enumerate(files[:-1]))
        (folder / prefix / "samples.csv").write_text("file,assay,time,control\n" + "".join(rows))
    for file in files:
        inside = random.integers(len(peaks), size=0 if file == files[-1] else reads // 5)
        reach = random.choice([500, 500, 500, 1000], len(peaks))[inside]
        places = np.append(
            peaks[inside] + random.integers(-reach, reach),
            random.integers(0, edges[-1], reads - len(inside)),
        )
        places = np.sort(places % edges[-1])
        for prefix, own in genomes.items():
            (folder / prefix / file).write_bytes(inputs.gzipped(_reads(places, own, prefix)))
    return [folder / prefix / "samples.csv" for prefix in genomes]


def _reads(places: Ints, edges: Ints, prefix: str) -> pl.DataFrame:
    number = np.searchsorted(edges, places, "right")
    start = places - edges[number - 1]
    chrom = prefix + pl.Series(number).cast(pl.String)
    return pl.DataFrame({"chrom": chrom, "start": start, "end": start + 36, "strand": "+"})
