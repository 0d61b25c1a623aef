"""Large read files for the ChromTime benchmarks: real ones tiled, and broad domains simulated."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip

from benchmarks.harness import SHARED, THREADS
from chromview_core.genome import Genome

TCELL = SHARED / "data" / "tcell"
_CHR19 = 61_342_430


def listed_files(order: Path) -> list[Path]:
    return [order.parent / name for name in order.read_text().split()]


def gzipped(reads: pl.DataFrame) -> bytes:
    text = io.BytesIO()
    reads.write_csv(text, separator="\t", include_header=False)
    return igzip.compress(text.getvalue(), compresslevel=2)


def tile_tcell(folder: Path, genome: Genome, copies: int | None = None) -> Path:
    """The T-cell reads repeated along the genome, some times or all the way. Returns the list."""
    tiles = [
        (chrom, offset) for chrom, size in genome.sizes.items() for offset in range(0, size, _CHR19)
    ]
    whole = [(chrom, offset) for chrom, offset in tiles if offset + _CHR19 <= genome.sizes[chrom]]

    def write(source: Path) -> None:
        names = ["chrom", "start", "end", "strand"]
        reads = pl.read_csv(source, separator="\t", has_header=False, new_columns=names)
        with (folder / source.name).open("wb") as file:
            for chrom, offset in whole[:copies] if copies else tiles:
                moved = reads.with_columns(pl.col("start", "end") + offset, chrom=pl.lit(chrom))
                file.write(gzipped(moved.filter(pl.col("end") <= genome.sizes[chrom])))

    folder.mkdir()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(write, listed_files(TCELL / "order.tsv")))
    (folder / "order.tsv").write_text((TCELL / "order.tsv").read_text())
    return folder / "order.tsv"


def reads_in(
    chrom: str, spans: Sequence[tuple[int, int]], per_kb: float, generator: np.random.Generator
) -> pl.DataFrame:
    """Overdispersed single reads at this mean density."""
    bins = np.concatenate([np.arange(start, end - 499, 500) for start, end in spans])
    counts = generator.poisson(generator.gamma(6, per_kb / 12, len(bins)))
    centres = np.repeat(bins, counts) + generator.integers(0, 500, counts.sum())
    starts = np.maximum(0, centres - 100)
    return pl.DataFrame({"chrom": chrom, "start": starts, "end": starts + 36, "strand": "+"})


def broad_study(folder: Path, genome: Genome, times: int, seed: int) -> Path:
    """A domain of up to 2 Mb every 5 Mb and a small one every 100 kb, whose edges wander."""
    generator = np.random.default_rng(seed)
    folder.mkdir()
    paths = [folder / f"mark.T{time + 1}.bed.gz" for time in range(times)]
    for chrom, size in genome.sizes.items():
        if size < 5_000_000:
            continue
        large = np.arange(1_500_000, size - 1_500_000, 5_000_000)
        small = np.arange(100_000, size - 100_000, 100_000)
        small = small[np.abs(small[:, None] - large).min(axis=1) > 1_300_000]
        halves = np.append(
            generator.integers(250_000, 1_000_000, len(large)),
            generator.integers(1000, 10_000, len(small)),
        )
        reach = np.column_stack([halves, halves])
        for path in paths:
            moves = generator.normal(0, halves[:, None] / 20, reach.shape)
            reach = np.maximum(500, reach + moves * (generator.random(reach.shape) < 0.2))
            spans = np.append(large, small)[:, None] + reach.astype(int) * [-1, 1]
            everywhere = reads_in(chrom, [(0, size - 500)], 1, generator)
            inside = reads_in(chrom, spans.clip(0, size - 500).tolist(), 20, generator)
            with path.open("ab") as file:
                file.write(gzipped(pl.concat([everywhere, inside]).sort("start")))
    (folder / "order.tsv").write_text("".join(f"{path.name}\n" for path in paths))
    (folder / "sizes").write_text("".join(f"{c}\t{size}\n" for c, size in genome.sizes.items()))
    return folder / "order.tsv"
