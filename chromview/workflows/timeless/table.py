"""Regions and their values from count tables."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from chromview.project import Change, Import
from chromview.results.matrix import CountMatrix, count_matrix, matching_rows, matrix_imports
from chromview.workflows.timeless.plan import Plan
from chromview.workflows.timeless.sites import Sites, joined, paired_sites
from chromview_core.arrays import Floats, Ints
from chromview_core.assays import is_accessibility
from chromview_core.design import Design
from chromview_core.errors import InputError
from chromview_core.intervals import has_positions
from chromview_core.messages import Note
from chromview_core.timeless import regions
from chromview_core.timeless.naming import listed
from chromview_core.timeless.options import Normalization, Options
from chromview_core.value_scale import WORDS

_SMALLEST_MEAN = 10.0


@dataclass(frozen=True, eq=False)
class TableValues:
    regions: pl.DataFrame
    values: Floats  # (conditions, regions, marks, times, replicates); NaN for fewer replicates.
    are_logarithms: bool
    placed_by: Design
    methods: str


def load_values(
    change: Change,
    design: Design,
    plan: Plan,
    normalizations: Sequence[Normalization],
    log_scale: bool,
    notes: list[str],
) -> TableValues:
    """The regions are the open ones if a table has those, and otherwise the first mark's."""
    own = (row for row in design.counted() if row.assay in plan.marks)
    if ignored := ", ".join(row.column for row in own if row.time not in plan.lineage.times):
        notes.append(Note(f"These columns are outside the lineage and ignored: {ignored}.", "info"))
    tracks = (replace(row, values="log") if log_scale else row for row in plan.tracks)
    plan = replace(plan, tracks=Design(tuple(tracks)))
    chosen = Design((*plan.tracks, *design.select("peaks")))
    change.load(matrix_imports(chosen))
    matrices = [count_matrix(change.library, chosen, mark) for mark in plan.marks]
    notes += dict.fromkeys(note for matrix in matrices for note in matrix.notes)
    base = next((it for it in matrices if is_accessibility(it.assay)), matrices[0])
    rows = np.array([_rows_in(matrix, base, notes) for matrix in matrices])
    is_whole = np.asarray((rows >= 0).all(axis=0))
    are_logarithms = all(matrix.holds == "log" for matrix in matrices)
    columns = [
        _comparable(matrix, way, are_logarithms, notes)[own[is_whole]]
        for matrix, way, own in zip(matrices, normalizations, rows, strict=True)
    ]
    held = [f"{WORDS[it.holds]} of {it.assay}" for it in matrices]
    return TableValues(
        base.regions.filter(is_whole),
        _by_cell(plan, matrices, columns, normalizations),
        are_logarithms,
        Design(tuple(dict.fromkeys(row for it in matrices for row in it.placed_by))),
        f"The regions were the rows of tables, with {listed(held)}.",
    )


def _rows_in(matrix: CountMatrix, base: CountMatrix, notes: list[str]) -> Ints:
    file = matrix.samples[0].file
    if matrix.unit != "regions":
        raise InputError(f"{matrix.assay} is counted in {matrix.unit}, and not in regions", file)
    rows, is_same = matching_rows(base.regions, matrix.regions)
    if (rows < 0).all():
        raise InputError(f"{matrix.assay} and {base.assay} have no region in common", file)
    if not is_same.all():
        taken = (rows[~is_same] >= 0).sum()
        notes.append(
            f"{matrix.assay} was counted in other regions than {base.assay}: {taken:,} take the "
            f"values of one that they overlap, and {(rows < 0).sum():,} without are left out."
        )
    return rows


def _comparable(
    matrix: CountMatrix, way: Normalization, as_logarithms: bool, notes: list[str]
) -> Floats:
    factors = np.array([row.scale if way == "scale" else 1 for row in matrix.samples], float)
    if as_logarithms:
        return np.asarray(matrix.values + np.log2(factors))
    values: Floats = matrix.linear * factors
    mean = values.mean()
    # The 1 in a fold change would flatten small units, such as CPM. Counts stay as they are.
    if way != "none" and 0 < mean < _SMALLEST_MEAN and (values % 1).any():
        text = f"The small values of {matrix.assay} were scaled to a mean of {_SMALLEST_MEAN:g}."
        notes.append(Note(text, "info"))
        values *= _SMALLEST_MEAN / mean
    return values


def _by_cell(
    plan: Plan, matrices: Sequence[CountMatrix], columns: Sequence[Floats],
    normalizations: Sequence[Normalization],
) -> Floats:  # fmt: skip
    conditions, times = plan.conditions, plan.lineage.times
    cells = {
        (c, m, t): _libraries(matrix, plan.cell(conditions[c], matrix.assay, times[t]))
        for c, t in itertools.product(range(len(conditions)), range(len(times)))
        for m, matrix in enumerate(matrices)
    }
    shape = len(conditions), len(columns[0]), len(matrices), len(times)
    values = np.full((*shape, max(map(len, cells.values()))), np.nan)
    for (c, m, t), own in cells.items():
        is_summed = matrices[m].holds == "counts" and normalizations[m] not in ("scale", "none")
        for replicate, lanes in enumerate(own):
            pooled = columns[m][:, lanes].sum(axis=1)
            values[c, :, m, t, replicate] = pooled if is_summed else pooled / len(lanes)
    return values


def _libraries(matrix: CountMatrix, cell: Design) -> list[list[int]]:
    """The columns of each."""
    counted = Design(tuple(row for row in cell if row in matrix.samples))
    return [list(map(matrix.samples.index, lanes)) for lanes in counted.lanes()]


def table_sites(
    change: Change, table: pl.DataFrame, design: Design, as_published: bool, notes: list[str]
) -> tuple[Sites, Design]:
    """The table's rows as they are, typed by genes and paired by loops; and the files used."""
    rows, genome = regions.with_columns(table, regions.COLUMNS), change.project.genome
    blacklist = design.blacklists()
    genes, loops = design.select("genes"), design.select("loops")
    whole = rows.with_columns(
        type=pl.lit("region"), feature_start="start", feature_end="end", measured=True
    )
    if genome is None or not has_positions(rows):
        if genes or loops:
            notes.append("The table has no positions, so genes and loops are not used.")
        return Sites.unpaired(whole), Design()
    if as_published and not loops:  # All rows are normalised and clustered together.
        change.load(Import.all_of(genes))
        if (annotation := joined(change, genes)) is not None:
            whole = regions.with_nearest_genes(whole, annotation)
        return Sites.unpaired(whole), genes
    used = Design((*blacklist, *genes, *loops))
    change.load(Import.all_of(used))
    chosen = regions.choose_regions(
        rows, joined(change, blacklist), joined(change, genes), genome, Options(extend=0), True
    )
    return paired_sites(change, loops, chosen, design.times), used
