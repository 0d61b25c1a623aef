"""A part's results as the tables that people read."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from chromview.project.tables import save_table, write_parquet, write_tsv
from chromview.results.changes import cell_label, column_name
from chromview.workflows.changes.measured import Measured
from chromview.workflows.changes.plan import Part
from chromview.workflows.changes.testing import Tested
from chromview_core.analysis.significance import q_values, simes
from chromview_core.arrays import Floats
from chromview_core.changes.layout import Comparison, Layout
from chromview_core.changes.signal import Test

Columns = Iterator[tuple[str, Floats]]

_LEAST_Q = 1e-37


def change_table(part: Part, measured: Measured, tested: Tested) -> pl.DataFrame:
    layout, signal = part.layout, tested.signal
    columns = dict(_overall(layout, tested))
    for cell, levels in zip(layout.cells, signal.levels.T, strict=True):
        columns[f"level_{cell_label(cell)}"] = levels
    compared = {it.after: it for it in layout.comparisons if it.against == "first"}
    for index, cell in enumerate(layout.cells):
        columns[f"log2_{cell_label(cell)}"] = (
            signal.changes[compared[index]].log2 if index in compared else np.zeros(len(levels))
        )
    for comparison in sorted(layout.comparisons, key=lambda it: it.against):
        for quantity, values in _compared(layout, tested, comparison):
            columns[column_name(layout, comparison, quantity)] = values
    numbers = pl.DataFrame([_column(name, values) for name, values in columns.items()])
    return measured.regions.select(pl.lit(part.assay).alias("assay"), pl.all()).hstack(numbers)


def _column(name: str, values: Floats) -> pl.Series:
    """Single precision halves the file. Only the main p and q need the range of a double."""
    if name not in ("p", "q"):
        is_chance = "q" in name.split("_") or name.startswith("p_")
        values = np.maximum(values, _LEAST_Q) if is_chance else values.round(3) + 0.0  # No "-0".
        values = values.astype(np.float32)
    return pl.Series(name, values, nan_to_null=True)


def _overall(layout: Layout, tested: Tested) -> Columns:
    signal = tested.signal
    yield from (("mean", signal.levels.mean(axis=1)), ("score", signal.main.score))
    yield from (("p", signal.main.p), ("q", signal.main.q))
    for question, test in signal.tests.items():
        if question != "time":
            yield from ((f"{name}_{question}", it) for name, it in _evidence(layout, test))
    if tested.heights is not None:
        main = "parent" if "time" in signal.tests else "condition"
        extents = [it.either.p for key, it in tested.extents.items() if key.against == main]
        yield from (("height_q", tested.heights.main.q), ("extent_q", q_values(simes(extents))))


def _compared(layout: Layout, tested: Tested, comparison: Comparison) -> Columns:
    change = tested.signal.changes[comparison]
    yield "log2", change.log2
    if layout.residual_df:
        yield from (("low", change.low), ("high", change.high), ("q", change.test.q))
    else:
        yield "score", change.test.score
    if tested.heights is not None and (extent := tested.extents.get(comparison)):
        height = tested.heights.changes[comparison]
        yield from (("height", height.log2), ("height_q", height.test.q))
        yield from (("extent", extent.moves.sum(axis=0).round()), ("extent_q", extent.either.q))
        for side, moves, q in zip(("left", "right"), extent.moves, extent.sides.q, strict=True):
            yield from ((side, moves.round()), (f"{side}_q", q))
        if not layout.residual_df:
            yield "extent_score", extent.either.score


def _evidence(layout: Layout, test: Test) -> Columns:
    yield from (("p", test.p), ("q", test.q)) if layout.residual_df else [("score", test.score)]


def write_part(
    folder: Path, part: Part, measured: Measured, tested: Tested, table: pl.DataFrame
) -> None:
    folder.mkdir(exist_ok=True)
    write_parquet(table, folder / "changes.parquet")
    values, libraries = measured.values, part.library_table()
    is_whole = measured.holds == "counts" and (values == np.rint(values)).all()
    counts = pl.from_numpy(values, libraries["library"].to_list(), orient="row")
    save_table(
        measured.regions.hstack(counts.cast(pl.Int64) if is_whole else counts), folder, "counts"
    )
    totals = pl.Series(values.sum(axis=0, dtype=float))
    factors = tested.scaling.normalization.signal
    save_table(libraries.with_columns(total=totals, factor=factors), folder, "libraries")
    lineage = part.layout.lineage
    summary = {"unit": measured.unit, "holds": measured.holds, **vars(lineage)}
    (folder / "summary.json").write_text(json.dumps(summary, indent=1) + "\n", "utf-8")


def write_changes(folder: Path, parts: Sequence[Part], tables: Sequence[pl.DataFrame]) -> None:
    """All assays in one file. `level_TIME` and `log2_TIME` alone are the first condition's."""
    plain = []
    for part, table in zip(parts, tables, strict=True):
        cells = (part.layout.cells[it] for it in next(iter(part.layout.arms.values())).values())
        named = [cell for cell in cells if cell.time and cell.condition]
        copies = (
            pl.col(f"{name}_{cell_label(it)}").alias(f"{name}_{it.time}")
            for name in ("level", "log2")
            for it in named
        )
        plain.append(table.with_columns(copies))
    whole = pl.concat(plain, how="diagonal_relaxed")
    write_tsv(whole, folder / "changes.tsv")
