"""How often the changes engine is right: beside its peers, and on real noise with a known truth."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import chromview
from benchmarks.changes import PEERS, peer_command
from benchmarks.harness import SHARED, THREADS, Bench
from chromview.results.changes import Changes
from chromview_core import intervals
from chromview_core.analysis.significance import ALPHA, q_values
from chromview_core.arrays import Bools
from chromview_core.simulate import Plan, simulate

_DATA = SHARED / "data"
_SEEDS = 3
_REACH = 3000  # How far beyond its peak a planted move shifts reads.


def run(bench: Bench) -> None:
    _steady_minority(bench)
    if not _DATA.is_dir():
        bench.skip("Changes on real data", "../shared is absent")
        return
    _expected(bench, "mcf10_k27ac", "mcf10/K27acCounts.tsv.gz")
    _expected(bench, "tcseq", "tcseq/*.csv")
    _loops(bench)
    _null(bench, "`s2/null.csv`", [_changes(bench, "s2", samples=_DATA / "s2" / "null.csv")])
    for name in ("cv20+reps2+eff30", "cv20+reps2+eff60", "reps2+frag200", "cv20+reps2+depth5"):
        _null(bench, f"`{name}`", [changes for changes, _ in _scenarios(bench, name)])
    _as_tables(bench)
    _heights(bench)
    _moves(bench)
    _conditions(bench)


def _changes(bench: Bench, name: str, **inputs: Any) -> Changes:
    runtime = chromview.Runtime(THREADS)
    project = chromview.changes(bench.scratch / f"{name}-project", runtime=runtime, **inputs)
    return chromview.Study.load(project).changes[0]


def _passes(q: pl.Series) -> Bools:
    return q.to_numpy() <= ALPHA


def _agreement(bench: Bench, name: str, ours: Bools, one: Bools, other: Bools) -> None:
    recall, precision = ours[one & other].mean(), (one | other)[ours].mean()
    finding = (
        f"{ours.sum():,} found (DESeq2 {one.sum():,}, edgeR {other.sum():,}): {recall:.1%} of what "
        f"both find, and {precision:.1%} are found by either"
    )
    bench.require(f"{name} beside the peers", finding, min(recall, precision) >= 0.9)


def _expected(bench: Bench, name: str, files: str) -> None:
    table = _changes(bench, name, table=sorted(_DATA.glob(files))).table
    path = SHARED / "expected" / "changes" / f"{name}.tsv.gz"
    peers = pl.read_csv(path, separator="\t", null_values="NA")
    edger = q_values(peers["edger_p"].to_numpy()) <= ALPHA
    _agreement(bench, name, _passes(table["q"]), _passes(peers["deseq2_q"]), edger)
    high = table["mean"] > 50
    theirs = peers.filter(high).select("^log2_.*$")
    least = min(np.corrcoef(it, table.filter(high)[it.name])[0, 1] for it in theirs)
    bench.require("… log2 changes over 50 reads, least r", f"{least:.3f}", least >= 0.98)


def _loops(bench: Bench) -> None:
    path = _DATA / "mcf10" / "loops.tsv.gz"
    changes = _changes(bench, "loops", table=path)
    authors = pl.read_csv(path, separator="\t", null_values="NA", infer_schema_length=None)
    both = changes.table.hstack(authors["padj", "AClfc"])
    ours, theirs = _passes(both["q"]), _passes(both["padj"])
    ranks = both.select(pl.corr("q", "padj", method="spearman")).item()
    sizes = both.select(pl.corr("log2_C", "AClfc")).item()
    finding = (
        f"{ours.sum():,} found and {theirs.sum():,} by the authors, {(ours & theirs).sum():,} by "
        f"both; Spearman {ranks:.3f}; r of log2 {sizes:.3f}"
    )
    bench.require("MCF10 loops beside the authors' `padj`", finding, True)
    if len(found := list(filter(None, (_peer(bench, it, changes) for it in PEERS)))) == 2:
        one, other = (
            _passes(pl.read_csv(it, separator="\t", null_values="NA")["q"]) for it in found
        )
        _agreement(bench, "MCF10 loops", _passes(changes.table["q"]), one, other)


def _peer(bench: Bench, peer: str, changes: Changes) -> Path | None:
    output = bench.scratch / f"{peer}.tsv"
    if (command := peer_command(bench, peer, changes.folder, output)) is None:
        return None
    bench.process(command, 1)
    return output


def _dealt(bench: Bench, name: str, seed: int) -> tuple[Path, pl.DataFrame]:
    folder = bench.scratch / f"{name}-{seed}"
    if not folder.exists():
        command = [sys.executable, SHARED / "tools" / "scenarios.py", name, folder, seed]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    truth = pl.read_csv(folder / "truth.tsv", separator="\t", infer_schema_length=None)
    return folder / "samples.csv", truth.with_columns(chrom=pl.lit("chr19"))


def _scenarios(bench: Bench, name: str) -> list[tuple[Changes, pl.DataFrame]]:
    dealt = (_dealt(bench, name, bench.seed + it) for it in range(_SEEDS))
    return [(_changes(bench, sheet.parent.name, samples=sheet), truth) for sheet, truth in dealt]


def _null(bench: Bench, name: str, runs: list[Changes]) -> None:
    table = pl.concat([it.table["p", "q", "height_q", "extent_q"] for it in runs])
    counts = [int(_passes(table[it]).sum()) for it in ("q", "height_q", "extent_q")]
    finding = "{} in signal, {} in height, {} in extent".format(*counts)
    finding += f", of {len(table):,}; p < 0.05 in {(table['p'].to_numpy() < 0.05).mean():.1%}"
    bench.require(f"False discoveries in {name}", finding, max(counts) <= 0.002 * len(table))


def _score(table: pl.DataFrame, q: str, true: pl.DataFrame, real: pl.DataFrame) -> list[float]:
    """The share of `true` summits that lie in a finding, and of findings that miss all `real`."""
    found = table.filter(pl.col(q) <= ALPHA)
    summits = true.select("chrom", start="summit", end=pl.col("summit") + 1)
    if found.is_empty():
        return [0.0, 0.0]
    return [
        float(intervals.overlaps_any(summits, found).mean()),
        float(1 - intervals.overlaps_any(found, real).mean()),
    ]


def _span(shares: Any) -> str:
    return f"{min(shares):.1%} to {max(shares):.1%}"


def _steady_minority(bench: Bench) -> None:
    plan = Plan(bench.seed, marks=("H3K27ac",), replicates=2, sequence=False, matrices=False)
    made = simulate(bench.scratch / "mostly-changing", plan)
    table = _changes(bench, "mostly-changing", samples=made.sheet, assay="H3K27ac").table
    called = _passes(table.filter(made.planted(table)["cluster"] == "steady")["q"])
    finding = f"{called.sum()} of {len(called)}, among {len(table):,} regions"
    bench.require("Steady regions called where most change", finding, called.mean() <= 0.1)


def _as_tables(bench: Bench) -> None:
    """The counts alone, which hide the background that a poor ChIP adds."""

    def again(changes: Changes) -> pl.DataFrame:
        name = f"{changes.folder.parents[1].name}-table"
        return _changes(bench, name, table=changes.folder / "counts.tsv").table

    null = pl.concat(again(changes) for changes, _ in _scenarios(bench, "cv20+reps2+eff60"))
    false = _passes(null["q"]).sum()
    work = "False discoveries in the table of `cv20+reps2+eff60`"
    bench.require(work, f"{false} of {len(null):,}", false <= 0.002 * len(null))
    scores = []
    for changes, truth in _scenarios(bench, "cv20+reps2+eff60+height3"):
        true = truth.filter(pl.col("fold_at_T2") != 1)
        scores.append(_score(again(changes), "q", true, true))
    found, wrong = np.transpose(scores)
    bench.require("… with `height3`, threefold changes found", _span(found), min(found) > 0.5)
    bench.require("… findings that are false", _span(wrong), max(wrong) <= 0.1)


def _heights(bench: Bench) -> None:
    scores = []
    for changes, truth in _scenarios(bench, "cv20+reps2+height3"):
        true = truth.filter(pl.col("fold_at_T2") != 1)
        scores.append([_score(changes.table, it, true, true) for it in ("q", "step_extent_q_T2")])
    (found, false), (wider, _) = np.transpose(scores, (1, 2, 0))
    bench.require(
        "Threefold changes found in `cv20+reps2+height3`", _span(found), min(found) >= 0.75
    )
    bench.require("… findings that are false", _span(false), max(false) <= 0.1)
    bench.require("… called wider or narrower", _span(wider), max(wider) <= 0.05)


def _moved(bench: Bench, work: str, q: str, runs: list[tuple[pl.DataFrame, pl.DataFrame]]) -> None:
    scores = []
    for table, truth in runs:
        moved = truth.filter(pl.col("move_at_T2") > 0)
        around = moved.with_columns(pl.col("start") - _REACH, pl.col("end") + _REACH)
        scores.append(_score(table, q, moved.filter(pl.col("move_at_T2") >= 1000), around))
    found, false = np.transpose(scores)
    bench.require(work, _span(found), min(found) > 0.5)
    bench.require("… findings that are false", _span(false), max(false) <= 0.1)


def _moves(bench: Bench) -> None:
    runs = [(changes.table, truth) for changes, truth in _scenarios(bench, "plant+reps2")]
    _moved(bench, "Moves of 1 to 2 kb called wider in `plant+reps2`", "step_extent_q_T2", runs)


def _conditions(bench: Bench) -> None:
    def analysed(name: str, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        sheet, truth = _dealt(bench, name, seed)
        project = chromview.chromtime(f"{sheet.parent}-project", samples=sheet)
        return chromview.ANALYSES["conditions"].run(chromview.Study.load(project)).table, truth

    seeds = range(bench.seed, bench.seed + _SEEDS)
    runs = [analysed("plant+ko+reps2", seed) for seed in seeds]
    _moved(bench, "Moves of 1 to 2 kb that `conditions` finds in `plant+ko+reps2`", "q", runs)
    null = pl.concat([analysed("cv20+ko+reps2+eff30", seed)[0] for seed in seeds])
    false, small = _passes(null["q"]).sum(), (null["p"].to_numpy() < 0.05).mean()
    finding = f"{false} of {len(null):,}; p < 0.05 in {small:.1%}"
    bench.require("… and in `cv20+ko+reps2+eff30`, where none moves", finding, small <= 0.06)
