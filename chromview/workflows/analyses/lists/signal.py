"""A list's signal over time: its average profile, and its heatmap."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from chromview.figures.analyses import list_signal as figures
from chromview.figures.stacks.heatmaps import heatmap_figure
from chromview.results.caching import remembered
from chromview.results.changes import Changes
from chromview.results.matrix import matching_rows
from chromview.results.signal import Signal, load_signals
from chromview.results.stack_rows import StackOptions
from chromview.results.stacks import COLUMNS, build_stack, flank_for, mean_signal
from chromview.results.study import Study
from chromview.results.table_levels import Cell, region_tables, table_levels
from chromview.results.wording import counted
from chromview.workflows.analyses.finding import Finding, Loci, MissingData
from chromview.workflows.analyses.lists.backgrounds import PLACE, Background
from chromview.workflows.analyses.lists.subject import Lists
from chromview_core.analysis.calls import log_signal
from chromview_core.arrays import Floats, Ints
from chromview_core.assays import is_control
from chromview_core.runtime import Runtime

MOST_REGIONS = 10_000
_NO_SIGNAL = "add reads, signal or a count table with time points that covers this list"
_SCHEMA = {"assay": str, "condition": str, "time": str} | dict.fromkeys(
    ("offset", "mean", "low", "high", "background"), float
)


@dataclass(frozen=True, eq=False)
class _Levels:
    assay: str
    cells: dict[Cell, list[int]]
    values: Floats  # Log2, (rows of the background, libraries); NaN where the table has no row.

    @property
    def means(self) -> Floats:
        return np.column_stack([self.values[:, it].mean(axis=1) for it in self.cells.values()])


def _tracks(study: Study, background: Background) -> list[Signal]:
    signals = load_signals(study.project) if background.has_places else ()
    return [it for it in signals if it.time and not is_control(it.assay)]


def _of_changes(changes: Changes, sides: int) -> _Levels:
    cells = [(it.condition, it.time) for it in changes.layout.cells]
    values = changes.levels()
    of: Ints = np.arange(len(cells))
    if changes.holds == "counts":
        counts = changes.counts.select(changes.libraries["library"].to_list()).to_numpy()
        values = log_signal(counts / changes.libraries["factor"].to_numpy())
        of = changes.layout.cell_of
    columns = {cell: np.flatnonzero(of == number).tolist() for number, cell in enumerate(cells)}
    return _Levels(changes.assay, columns, np.tile(values, (sides, 1)))


def _read_levels(study: Study, background: Background) -> Iterator[_Levels]:
    """Of the assays that have no tracks."""
    project, changes = study.project, background.changes
    done = set(project.design.libraries().assays)
    if changes and changes.assay not in done:
        done.add(changes.assay)
        yield _of_changes(changes, background.sides)
    tables = region_tables(project.design)
    for assay in (it for it in tables.assays if it not in done):
        if all(map(project.library.report, tables.select(assay=assay))):
            levels = table_levels(project, assay)
            rows = matching_rows(background.places.select("name", *PLACE), levels.regions)[0]
            values = np.where(rows[:, None] >= 0, log_signal(levels.libraries)[rows], np.nan)
            yield _Levels(assay, levels.cells, values)


def _levels(study: Study, lists: Lists) -> list[_Levels]:
    """Those that cover the list, at the time points of its background if they have them."""
    own, found = lists.background, []
    for it in remembered(own, "levels", lambda: list(_read_levels(study, own))):
        cells = {cell: at for cell, at in it.cells.items() if cell[1] in own.origin.times}
        if not np.isnan(it.values[lists.masks[0]]).all():
            found.append(replace(it, cells=cells or it.cells))
    return found


def _level_rows(levels: _Levels, lists: Lists) -> pl.DataFrame:
    own, usual = np.nanmean(levels.values[lists.masks[0]], 0), np.nanmean(levels.values, 0)
    rows = [
        (levels.assay, *cell, None, own[at].mean(), own[at].min(), own[at].max(), usual[at].mean())
        for cell, at in levels.cells.items()
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _track_rows(regions: pl.DataFrame, flank: int, signal: Signal) -> pl.DataFrame:
    offsets = np.linspace(-flank, flank, COLUMNS + 1)
    sums = np.zeros((len(signal.replicates), COLUMNS))
    for part in regions.partition_by("chrom"):
        centres = ((part["start"] + part["end"]) // 2).to_numpy()
        flipped = (part.get_column("strand", default=part["chrom"]) == "-").to_numpy()
        for number, replicate in enumerate(signal.replicates):
            alone = replace(signal, replicates=(replace(replicate, weight=1.0),))
            means = mean_signal(alone, part["chrom"][0], centres, offsets)
            sums[number] += means[~flipped].sum(axis=0) + means[flipped, ::-1].sum(axis=0)
    means = sums / len(regions)
    pooled = np.array([it.weight for it in signal.replicates]) @ means
    middles = (offsets[:-1] + offsets[1:]) / 2
    values = signal.assay, signal.condition, signal.time, middles, pooled
    columns = dict(zip(_SCHEMA, (*values, means.min(axis=0), means.max(axis=0), None), strict=True))
    return pl.DataFrame(columns, _SCHEMA)


def _regions(study: Study, lists: Lists) -> pl.DataFrame:
    sizes = study.project.genome.sizes if study.project.genome else {}
    regions = lists.background.regions.filter(lists.regions[0])
    return regions.filter(pl.col("chrom").is_in(list(sizes)))


def profile(study: Study, lists: Lists, runtime: Runtime) -> Finding:
    own = lists.background
    parts, units = [_level_rows(it, lists) for it in _levels(study, lists)], {}
    note = ""
    if (signals := _tracks(study, own)) and len(regions := _regions(study, lists)):
        some = regions.gather_every(-(-len(regions) // MOST_REGIONS))
        work = partial(_track_rows, some, flank_for(some))
        parts = [*runtime.map(work, signals, "Averaging signal"), *parts]
        units = {it.assay: it.unit for it in signals}
        note = f"Tracks are averaged over {len(some):,} evenly spread regions." * (
            len(some) < len(regions)
        )
    if not parts:
        raise MissingData(_NO_SIGNAL)
    table = pl.concat(parts)
    first = parts[0].row(0, named=True)
    heights = table.filter(assay=first["assay"], condition=first["condition"])
    heights = heights.group_by("time", maintain_order=True).agg(pl.mean("mean")).sort("mean")
    (least, low), (most, high) = heights.row(0), heights.row(-1)
    fold = high / low if first["assay"] in units and low > 0 else 2 ** (high - low)
    label = " ".join(filter(None, ("The", first["assay"], first["condition"], "signal")))
    reading = f"{label} is highest at {most}, {fold:.2g} times its level at {least}."
    centre = "TSS" if own.is_genes else "centre"
    figure = partial(figures.profiles, table, units, own.origin.lineage, centre, note)
    return Finding(reading, table, figure, lambda row: Loci(lists.names[0], lists.rows))


def heatmap(study: Study, lists: Lists, runtime: Runtime) -> Finding:
    own = lists.background
    if _tracks(study, own) and len(regions := _regions(study, lists)):
        options = StackOptions("signal", "tss" if own.is_genes else "peak", loci=regions)
        stack = build_stack(study, options, runtime)
        table = stack.rows.select(*PLACE, "name")
        return Finding(
            f"{stack.caption}.", table, lambda page, title: heatmap_figure(page, stack),
            lambda row: Loci(lists.names[0], table[row:]),
        )  # fmt: skip
    if not (levels := _levels(study, lists)):
        raise MissingData(_NO_SIGNAL)
    rows = np.flatnonzero(lists.masks[0] & ~np.isnan(levels[0].values[:, 0]))
    rows = rows[rows < len(own) // own.sides]
    means = [it.means[rows] for it in levels]
    changes = [it - it.mean(axis=1, keepdims=True) for it in means]
    order = np.lexsort((-changes[0].max(axis=1), changes[0].argmax(axis=1)))
    table = own.rows.select(*PLACE, "name")[rows[order]].with_columns(
        pl.Series("_".join(filter(None, (it.assay, *cell))), values[order, at], nan_to_null=True)
        for it, values in zip(levels, changes, strict=True)
        for at, cell in enumerate(it.cells)
    )
    layers = {
        it.assay: ([" ".join(cell).strip() for cell in it.cells], values[order])
        for it, values in zip(levels, changes, strict=True)
    }
    reading = (
        f"{counted(len(rows), 'row')}, sorted by when their {levels[0].assay} signal is highest."
    )
    figure = partial(figures.level_heatmaps, layers)
    return Finding(reading, table, figure, lambda row: Loci(lists.names[0], table[row:]))
