"""Peaks, genes, loops, expression, counts, gene sets and motifs as tables."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from chromview_core.design import Kind
from chromview_core.genome import Genome
from chromview_core.io.annotation.count_table import read_table
from chromview_core.io.annotation.expression import parse_expression
from chromview_core.io.annotation.genes import parse_genes
from chromview_core.io.annotation.genesets import gene_set_table
from chromview_core.io.annotation.loops import distinct_loops, parse_loops
from chromview_core.io.annotation.motifs import motif_table
from chromview_core.io.annotation.parsed import place
from chromview_core.io.annotation.peaks import parse_peaks
from chromview_core.io.report import FileReport
from chromview_core.runtime import UNWATCHED, Runtime


def read_annotation(
    path: Path,
    kind: Kind,
    genome: Genome | None = None,
    runtime: Runtime = UNWATCHED,
    as_counted: bool = False,
) -> tuple[pl.DataFrame, FileReport]:
    """Rows keep the file's order. Without a genome, chromosomes keep the file's names."""
    if kind == "table":
        return read_table(path, genome, runtime)
    if kind == "genesets":
        return gene_set_table(path, runtime)
    if kind == "motifs":
        return motif_table(path)
    if kind == "expression":
        return parse_expression(path, runtime, as_counted).finish(kind)
    parse = {"peaks": parse_peaks, "genes": parse_genes, "loops": parse_loops}[kind]
    parsed = place(parse(path, runtime), kind, genome, path)
    return (distinct_loops(parsed) if kind == "loops" else parsed).finish(kind)


def read_picked_loci(path: Path, genome: Genome) -> tuple[pl.DataFrame, FileReport]:
    """A list that a person put together, where `1` beside `chr1` is no second genome."""
    parsed = parse_peaks(path, UNWATCHED)
    names = {name: genome.resolve(name) or name for name in parsed.table["chrom"].unique()}
    table = parsed.table.with_columns(pl.col("chrom").replace(names))
    return place(replace(parsed, table=table), "peaks", genome, path).finish("peaks")
