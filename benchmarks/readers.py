"""Reads in text, and signal, beside `gzip -dc` and deepTools."""

import gzip
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.alignments import sorted_reads
from benchmarks.harness import THREADS, Bench
from chromview_core.assays import Counting
from chromview_core.genome import Genome, Locus
from chromview_core.io.reads.counting import count_reads
from chromview_core.io.reads.coverage import read_maxima
from chromview_core.io.signal.bigwig_locus import signal_summary
from chromview_core.io.signal.bigwig_write import write_bigwig
from chromview_core.io.signal.counts import recover_counts
from chromview_core.io.signal.tracks import bin_signal, signal_maxima
from chromview_core.runtime import Runtime

_FRAGMENT_LENGTH = 200
_TRACK_BIN = 50
_TRACKS = 24
_RUNTIME = Runtime(THREADS)


def run(bench: Bench) -> None:
    random = np.random.default_rng(bench.seed)
    count, length = (10_000_000, 150_000_000) if bench.large else (1_000_000, 15_000_000)
    genome = Genome("simulated", {f"chr{number}": length for number in range(1, 5)})
    reads = sorted_reads(random, genome, count)
    regions = sorted_reads(random, genome, count // 200).with_columns(end=pl.col("start") + 1500)
    _text(bench, genome, reads, regions)
    _signal(bench, genome, reads, regions)


def _text(bench: Bench, genome: Genome, reads: pl.DataFrame, regions: pl.DataFrame) -> None:
    whole, tenth = (_gzipped(bench, name, part) for name, part in _sizes("bed", reads))
    timing, small = (
        bench.call(partial(count_reads, path, genome, Counting(), _RUNTIME))
        for path in (whole, tenth)
    )
    inflate = "gzip -dc", bench.process(["gzip", "-dc", whole])
    work = f"Count {len(reads):,} reads in gzipped BED"
    bench.record(work, timing, beside=inflate, at_most_times=0.5, at_a_tenth=small)
    timing, small = (
        bench.call(partial(read_maxima, path, genome, regions, False, _RUNTIME))
        for path in (whole, tenth)
    )
    bench.record(
        f"Their maxima in {len(regions):,} regions", timing, beside=inflate, at_a_tenth=small
    )
    quoted = _gzipped(bench, "quoted.bed", reads, quote_style="non_numeric")
    timing = bench.call(partial(count_reads, quoted, genome, Counting(), _RUNTIME))
    bench.record("Count them with quoted fields", timing, beside=inflate)


def _signal(bench: Bench, genome: Genome, reads: pl.DataFrame, regions: pl.DataFrame) -> None:
    bins = {}
    for (chrom,), part in reads.group_by("chrom", maintain_order=True):
        size = genome.sizes[chrom] // _TRACK_BIN
        starts = np.bincount(part["start"].to_numpy() // _TRACK_BIN, minlength=size)
        depth = np.convolve(starts, np.ones(_FRAGMENT_LENGTH // _TRACK_BIN), "same")
        bins[chrom] = depth * 1e6 / len(reads)
    track = bench.scratch / "track0.bw"
    timing = bench.call(partial(write_bigwig, track, genome, bins, _TRACK_BIN, _RUNTIME), 1)
    bench.record("Write their coverage as bigWig", timing)
    runs = pl.concat(_runs(chrom, values) for chrom, values in bins.items())
    text = _gzipped(bench, "track.bedgraph", runs)
    inflate = "gzip -dc of the bedGraph", bench.process(["gzip", "-dc", text])
    for name, path in (("bigWig", track), ("gzipped bedGraph", text)):
        timing = bench.call(partial(bin_signal, path, genome, 100, _RUNTIME))
        bench.record(f"Bin {len(runs):,} intervals of {name}", timing, beside=inflate)
    timing = bench.call(partial(recover_counts, track, genome, Counting(200), None, _RUNTIME))
    bench.record("Recover counts from the bigWig", timing, beside=inflate)
    for name, span in (("50 kb", 50_000), ("a chromosome", genome.sizes["chr2"])):
        timing = bench.call(partial(signal_summary, track, genome, Locus("chr2", 0, span), 1500))
        bench.record(f"Summarise {name} of the bigWig", timing)
    _maxima(bench, genome, track, regions)


def _maxima(bench: Bench, genome: Genome, track: Path, regions: pl.DataFrame) -> None:
    copies = (bench.scratch / f"track{number}.bw" for number in range(1, _TRACKS))
    tracks = [track, *(shutil.copy(track, copy) for copy in copies)]

    def maxima() -> None:
        _RUNTIME.map(lambda path: signal_maxima(path, genome, regions), tracks, "")

    beside = None
    if peer := bench.peer("multiBigwigSummary"):
        bed, output = bench.scratch / "regions.bed", bench.scratch / "peer.npz"
        regions.drop("strand").write_csv(bed, separator="\t", include_header=False)
        command = [peer, "BED-file", "--BED", bed, "-b", *tracks, "-o", output, "-p", THREADS]
        beside = "multiBigwigSummary", bench.process(command, repeats=1)
    work = f"Maxima of {len(regions):,} regions from {_TRACKS} bigWigs"
    bench.record(work, bench.call(maxima), beside=beside, faster_by=2)


def _runs(chrom: str, values: np.ndarray) -> pl.DataFrame:
    first = np.flatnonzero(np.diff(values, prepend=-1))
    edges = np.append(first, len(values)) * _TRACK_BIN
    columns = {"start": edges[:-1], "end": edges[1:], "value": values[first].astype(np.float32)}
    return pl.DataFrame({"chrom": chrom, **columns})


def _sizes(suffix: str, reads: pl.DataFrame) -> list[tuple[str, pl.DataFrame]]:
    return [(f"reads.{suffix}", reads), (f"tenth.{suffix}", reads.gather_every(10))]


def _gzipped(bench: Bench, name: str, table: pl.DataFrame, quote_style: str = "never") -> Path:
    path = bench.scratch / f"{name}.gz"
    text = table.write_csv(separator="\t", include_header=False, quote_style=quote_style)
    path.write_bytes(gzip.compress(text.encode(), 4))
    return path
