"""Each downstream analysis, on a simulated study of 100,000 blocks and 50,000 or more regions."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import THREADS, Bench
from chromview.results.study import Study
from chromview.workflows import recall
from chromview.workflows.analyses import ANALYSES, colocalization, conditions, trust
from chromview.workflows.analyses.subjects import called
from chromview.workflows.chromtime import chromtime
from chromview.workflows.timeless import timeless
from chromview_core.analysis.calls import Calls
from chromview_core.io.motifs import jaspar_motifs
from chromview_core.runtime import Runtime
from chromview_core.simulate import Plan, simulate

_GENES = 44_000  # Each brings about 2.3 blocks and 1.4 enhancers.
_MARK = "H3K27ac"
_MOTIFS, _GENE_SETS = 800, 2000
_SECONDS, _MOTIF_SECONDS = 2, 60
_CALLING_AGAIN = ("joint-calls", "equal-depth")
_NEEDING_REPLICATES = ("replicates", "replicate-colocalization", "conditions")


def make_project(folder: Path, genes: int, seed: int, runtime: Runtime) -> Path:
    plan = Plan(seed, genes, marks=(_MARK, "H3K4me3"), depth=0.4, matrices=False)
    study = simulate(folder / "inputs", plan, runtime)
    generator, files = np.random.default_rng(seed), {it.kind: it.file for it in study.design}
    names = study.genes["name"].unique(maintain_order=True).to_numpy()
    sets = (generator.choice(names, generator.integers(15, 300)) for _ in range(_GENE_SETS))
    files["genesets"].write_text(
        "".join("\t".join([f"S{n}", "", *it]) + "\n" for n, it in enumerate(sets))
    )
    with files["motifs"].open("w") as file:
        for motif in jaspar_motifs()[:_MOTIFS]:
            print(f">{motif.id} {motif.name}", file=file)
            for base, shares in zip("ACGT", motif.probabilities.T, strict=True):
                print(base, "[", *(1000 * shares).round().astype(int), "]", file=file)
    chromtime(folder / "project", samples=study.sheet, runtime=runtime)
    timeless(folder / "project", samples=study.sheet, clusters=20, runtime=runtime)
    return folder / "project"


def _twice(study: Study) -> Study:
    """The same clusters as a second condition too, with the regions' fits in reverse order."""
    clusters = study.clusters
    assert clusters is not None
    doubled = {
        name: replace(
            it,
            rows=pl.concat([it.rows, it.rows.with_columns(condition=pl.lit("other"))]),
            fits=pl.concat([it.fits, it.fits.reverse()]),
        )
        for name, it in clusters.clusterings.items()
    }
    signal = np.concatenate([clusters.signal] * 2)
    both = replace(clusters, conditions=("", "other"), signal=signal, clusterings=doubled)
    return replace(study, clusters=both)


def measure(bench: Bench, project: Path, runtime: Runtime) -> None:
    study = Study.load(project)
    subject = next(it for it in called(study) if it.boundaries.assay == _MARK)
    own = subject.boundaries
    assert study.clusters is not None
    size = (
        f"{len(own.blocks):,} blocks, {len(study.clusters.clusterings['enhancers'].rows):,} regions"
    )

    def run_afresh(name: str, base: Study) -> None:
        """With copies, so that nothing is remembered from the last time."""
        copy = replace(base, boundaries=tuple(map(replace, base.boundaries)))
        choices = ANALYSES[name].choices(copy)
        choice = max(choices, key=lambda it: (_MARK in it, "enhancers" in it))
        ANALYSES[name].run(copy, choice, runtime).draw()

    for name, analysis in ANALYSES.items():
        if name not in _NEEDING_REPLICATES:
            base = _twice(study) if analysis.group == conditions.GROUP else study
            timing = bench.call(partial(run_afresh, name, base), repeats=2)
            what = f"{name} ({_MOTIFS})" if name == "motifs" else name
            what += ", with calling again" * (name in _CALLING_AGAIN)
            limit = _MOTIF_SECONDS if name == "motifs" else _SECONDS
            bench.record(f"Analysis {what}: {size}", timing, under_seconds=limit)

    # Calling a replicate costs what equal-depth does, so its calls stand for a replicate's here.
    tables = {"1": own.peaks, "2": recall.call_at_equal_depth(own, runtime)}
    shared = recall.SharedCalls(own.blocks, tuple(tables.values()), (tables, tables))
    statistics = (
        lambda: trust.agreement(subject, list(tables.values()), "replicates_agree", "replicates"),
        lambda: colocalization.compare(
            {n: Calls(it, own.lineage) for n, it in tables.items()}, runtime
        ),
        lambda: conditions.differences(conditions.CalledTwice(subject, subject), shared),
    )
    for name, work in zip(_NEEDING_REPLICATES, statistics, strict=True):
        what = f"Analysis {name}, once the replicates are called: {size}"
        bench.record(what, bench.call(work, repeats=2), under_seconds=_SECONDS)


def run(bench: Bench) -> None:
    runtime = Runtime(THREADS)
    for genes in (_GENES // 50, _GENES) if bench.large else (_GENES // 50,):
        measure(
            bench,
            make_project(bench.scratch / f"analyses-{genes}", genes, bench.seed, runtime),
            runtime,
        )
