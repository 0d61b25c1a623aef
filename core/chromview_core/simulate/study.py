"""A simulated study as ordinary files with a sample sheet, and the truth behind them."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from chromview_core.design import Design, Kind, Sample
from chromview_core.genome import Genome, Locus
from chromview_core.runtime import Runtime
from chromview_core.sheets.sheet import write_sheet
from chromview_core.simulate import contacts, factors, genes, peaks, reads
from chromview_core.simulate.landscape import Landscape, lay_out
from chromview_core.simulate.plan import LABEL, TIMES, USUAL, Plan

SHEET_NAME = "samples.csv"
_BLACKLIST_MARGIN = 500


@dataclass(frozen=True, eq=False)
class Simulation:
    """The files, and the truth. `Landscape` describes `regions`, `loops` and `pairs`."""

    plan: Plan
    folder: Path
    design: Design
    genome: Genome
    regions: pl.DataFrame
    loops: pl.DataFrame
    pairs: pl.DataFrame
    genes: pl.DataFrame
    showcase: Locus  # Where two genes trade places, with wide moves and an ambiguous loop.

    @property
    def sheet(self) -> Path:
        return self.folder / SHEET_NAME

    @property
    def sizes(self) -> Path:
        return self.folder / f"{self.genome.name}.sizes"

    def boundaries(self, assay: str, condition: str | None = None) -> pl.DataFrame:
        """The true peak of each region at each time point, and how its sides moved."""
        condition = self.plan.conditions[0] if condition is None else condition
        true = peaks.true_peaks(self.plan, self.regions, assay, condition)
        return peaks.boundary_table(self.plan, self.regions, true)

    def planted(self, intervals: pl.DataFrame) -> pl.DataFrame:
        """For each interval, in order, the row of `regions` whose middle is nearest to its own."""
        middle = ((pl.col("start") + pl.col("end")) // 2).cast(pl.Int64).alias("middle")
        wanted = intervals.select(pl.col("chrom").cast(pl.String), middle).with_row_index()
        found = wanted.sort("middle").join_asof(
            self.regions.with_columns(middle).sort("middle"),
            on="middle",
            by="chrom",
            strategy="nearest",
            check_sortedness=False,
        )
        return found.sort("index").select(self.regions.columns)


def simulate(folder: Path, plan: Plan = USUAL, runtime: Runtime | None = None) -> Simulation:
    """Write a study into `folder`, replacing files of the same names."""
    runtime = runtime or Runtime()
    runtime.report("Simulating a genome")
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    landscape = lay_out(plan)
    moving = np.count_nonzero(peaks.moving_sides(plan, landscape.regions, "H3K4me3"), axis=1)
    regions = landscape.regions.with_columns(moving_sides=moving)
    gene_table = genes.gene_table(plan, regions, landscape.genome)
    files = _Files(plan, landscape, folder)
    files.write_libraries(runtime)
    for done, (condition, time) in enumerate(plan.cells):
        runtime.report("Simulating loops and expression", done / len(plan.cells))
        files.write_time_point(gene_table, condition, time)
    runtime.report("Simulating annotation")
    files.write_annotation(gene_table)
    simulation = Simulation(
        plan, folder, Design(tuple(files.samples)), landscape.genome, landscape.regions,
        landscape.loops, landscape.pairs, gene_table, landscape.showcase,
    )  # fmt: skip
    sizes = "".join(f"{chrom}\t{size}\n" for chrom, size in landscape.genome.sizes.items())
    simulation.sizes.write_text(sizes, "utf-8")
    write_sheet(simulation.design, simulation.sheet)
    rows = simulation.sheet.read_text("utf-8-sig")
    simulation.sheet.write_text(f"# genome={simulation.sizes.name}\n{rows}", "utf-8")
    for name in ("regions", "loops", "pairs"):
        getattr(simulation, name).write_csv(folder / f"truth_{name}.tsv", separator="\t")
    return simulation


class _Files:
    """Writes the study's files, and keeps a sample for each."""

    def __init__(self, plan: Plan, landscape: Landscape, folder: Path) -> None:
        self._plan, self._landscape, self._folder = plan, landscape, folder
        self._replicates = range(1, plan.replicates + 1)
        self.samples: list[Sample] = []

    def write_libraries(self, runtime: Runtime) -> None:
        plan, libraries = self._plan, []
        has_reads = plan.signal == "reads"
        control = self._folder / "input.bed.gz" if has_reads and plan.marks else None
        if control:
            libraries.append(reads.Library(control, reads.CONTROL))
        kind: Kind = "reads" if has_reads else "signal"
        suffix = ".bed.gz" if has_reads else ".bw"
        for assay, cell, replicate in product((*plan.marks, "ATAC"), plan.cells, self._replicates):
            path = self._add_timed(kind, assay, suffix, *cell, replicate)
            if assay != "ATAC":
                self.samples[-1] = replace(self.samples[-1], control=control)
            libraries.append(reads.Library(path, assay, *cell, replicate))
            if plan.spike_in and has_reads:
                scale = reads.spike_in_scale(plan, libraries[-1])
                self.samples[-1] = replace(self.samples[-1], scale=scale)
        write = partial(reads.write_library, plan, self._landscape)
        replace(runtime, executor=None).distribute(write, libraries, "Simulating reads")

    def write_time_point(self, gene_table: pl.DataFrame, condition: str, time: int) -> None:
        plan, landscape, cell = self._plan, self._landscape, (condition, time)
        called = peaks.called_peaks(plan, landscape.regions, *cell)
        _write_bed(called, self._add_timed("peaks", "ATAC", ".narrowPeak", *cell))
        loops = contacts.called_loops(plan, landscape, *cell)
        _write_bed(loops, self._add_timed("loops", "Hi-C", ".loops.bedpe", *cell))
        if plan.matrices:
            path = self._add_timed("contacts", "Hi-C", ".cool", *cell)
            path.unlink(missing_ok=True)  # hictkpy will not replace a file.
            contacts.write_matrix(plan, landscape, *cell, path)
        for replicate in self._replicates:
            path = self._add_timed("expression", "RNA", ".genes.results", *cell, replicate)
            genes.expression(plan, gene_table, *cell, replicate).write_csv(path, separator="\t")

    def write_annotation(self, gene_table: pl.DataFrame) -> None:
        plan, landscape = self._plan, self._landscape
        gtf = LABEL + "".join(genes.gtf_lines(plan, gene_table))
        self._add("genes", "genes", "genes.gtf").write_text(gtf, "utf-8")
        blacklist = landscape.regions.filter(pl.col("type") == "artefact").select(
            "chrom", pl.col("start") - _BLACKLIST_MARGIN, pl.col("end") + _BLACKLIST_MARGIN
        )
        _write_bed(blacklist, self._add("peaks", "blacklist", "blacklist.bed"))
        for factor in factors.FACTORS:
            path = self._add("peaks", factor.name, f"{factor.name}.peaks.bed")
            _write_bed(factors.factor_peaks(plan, landscape, factor), path)
        sets = genes.gene_sets(plan, gene_table)
        lines = ("\t".join([name, "simulated", *members]) + "\n" for name, members in sets.items())
        self._add("genesets", "genesets", "gene_sets.gmt").write_text("".join(lines), "utf-8")
        if plan.sequence:
            self._add("motifs", "motifs", "motifs.jaspar").write_text(
                factors.jaspar_text(), "utf-8"
            )
            factors.write_sequence(plan, landscape, self._add("sequence", "sequence", "genome.fa"))

    def _add(self, kind: Kind, assay: str, name: str) -> Path:
        self.samples.append(Sample(self._folder / name, kind, assay))
        return self._folder / name

    def _add_timed(
        self, kind: Kind, assay: str, suffix: str, condition: str, time: int, replicate: int = 0
    ) -> Path:
        number = str(replicate) if replicate and self._plan.replicates > 1 else ""
        words = (assay.replace("-", ""), condition, TIMES[time], number and f"rep{number}")
        path = self._folder / ("_".join(filter(None, words)) + suffix)
        parent = TIMES[self._plan.lineage.parents[time]] if time else ""
        self.samples.append(Sample(path, kind, assay, TIMES[time], parent, number, condition))
        return path


def _write_bed(table: pl.DataFrame, path: Path) -> None:
    path.write_text(LABEL + table.write_csv(separator="\t", include_header=False), "utf-8")
