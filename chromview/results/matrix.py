"""An assay's values as a matrix of rows by libraries, from the project's copies of its tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from chromview.project.imports import Import, Library
from chromview.results.changes import Unit
from chromview_core import intervals
from chromview_core.arrays import Bools, Floats, Ints
from chromview_core.design import Design, Sample, Values
from chromview_core.errors import InputError
from chromview_core.intervals import has_positions
from chromview_core.messages import Note, mention
from chromview_core.value_scale import WORDS, judge_values

PLACE = ("chrom", "start", "end")
_SECOND = ("chrom2", "start2", "end2")
_NO_PLACE = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}
_LARGEST_LOGARITHM = 1000
_NAMED_SHARE = 0.9  # Of a table's rows, for a file of regions to give their positions.


@dataclass(frozen=True, eq=False)
class CountMatrix:
    assay: str
    unit: Unit
    regions: pl.DataFrame  # A distinct `name`; `chrom, start, end`, null if unknown; a loop's 2nd.
    values: Floats  # (regions, libraries), all finite, and as in the file: `scale` is not applied.
    samples: tuple[Sample, ...]  # One for each column.
    holds: Values
    placed_by: Design  # The file that gave the positions, if the table has none.
    notes: tuple[str, ...]

    @property
    def is_placed(self) -> bool:
        return has_positions(self.regions)

    @property
    def linear(self) -> Floats:
        return np.exp2(self.values) if self.holds == "log" else self.values


def matrix_samples(design: Design) -> Design:
    """The included libraries that are columns of count tables, or expression."""
    return Design((*design.counted(), *design.select("expression")))


def matrix_imports(design: Design) -> list[Import]:
    """What `Change.load` must have read for `count_matrix`."""
    rows = matrix_samples(design)
    places = Design((*design.positions(), *design.select("genes")))
    return list(dict.fromkeys([*map(_import_of, rows), *Import.all_of(places)]))


def count_matrix(library: Library, design: Design, assay: str) -> CountMatrix:
    """The assay's libraries side by side, in the design's order, over the rows that all have.

    Count tables come before expression files of the same assay.
    """
    own = matrix_samples(design).select(assay=assay)
    samples = (own.select("table") or own).samples
    if not samples:
        raise InputError(f"no count table has a column of {assay}")
    notes: list[str] = []
    table = _side_by_side(library, design, samples, notes)
    columns = [str(at) for at in range(len(samples))]
    whole = table.drop_nulls(columns)
    if whole.is_empty():
        raise InputError(f"no row has a value in every library of {assay}", samples[0].file)
    if lacking := len(table) - len(whole):
        notes.append(f"{lacking:,} rows lack a value in some library of {assay}, and are left out.")
    placed_by = Design()
    if samples[0].kind == "table" and "chrom" not in whole.columns:
        whole, placed_by = _with_places(whole, library, design, notes)
    absent = (pl.lit(None, kind).alias(it) for it, kind in _NO_PLACE.items() if it not in whole)
    is_loops = "chrom2" in whole.columns
    regions = whole.with_columns(absent).select("name", *PLACE, *_SECOND * is_loops)
    values = whole.select(columns).to_numpy(order="c")
    holds = _holds(samples, values)
    _check(values, holds, samples, regions["name"])
    unit: Unit = "genes" if samples[0].kind == "expression" else "loops" if is_loops else "regions"
    return CountMatrix(assay, unit, regions, values, samples, holds, placed_by, tuple(notes))


def has_places(library: Library, design: Design, sample: Sample) -> bool:
    """Whether a table has been read, and it or a file of regions has positions."""
    report = library.report(sample)
    return bool(report and (report.first or design.positions()))


def matching_rows(regions: pl.DataFrame, other: pl.DataFrame) -> tuple[Ints, Bools]:
    """For each region, its row in `other`, or else one that overlaps it, or -1; and whether it is
    the same region. Without positions, names decide."""
    if regions.equals(other):
        return np.arange(len(regions)), np.ones(len(regions), bool)
    are_placed = has_positions(regions) and has_positions(other)
    keys = list(PLACE) if are_placed else ["name"]
    index = other.with_row_index("row").unique(keys, keep="first")
    found = regions.select(keys).join(index, keys, "left", maintain_order="left")["row"]
    rows: Ints = found.cast(pl.Int64).fill_null(-1).to_numpy()
    if are_placed and found.has_nulls():
        near, distances = intervals.nearest(regions, other)
        rows = np.where((rows < 0) & (distances == 0), near, rows)
    return rows, found.is_not_null().to_numpy()


def _import_of(sample: Sample) -> Import:
    return Import(sample.file, sample.kind, as_counted=sample.kind == "expression")


def _side_by_side(
    library: Library, design: Design, samples: Sequence[Sample], notes: list[str]
) -> pl.DataFrame:
    """Each library's column is named by its index."""
    joined = None
    for file in dict.fromkeys(sample.file for sample in samples):
        own = {str(at): it for at, it in enumerate(samples) if it.file == file}
        stored = _stored(library, design, next(iter(own.values())), notes)
        labels = [name for name in ("name", *PLACE, *_SECOND) if name in stored.columns]
        headings = [name for name in stored.columns if name not in labels]
        table = stored.select(*labels, **{at: _heading(it, headings) for at, it in own.items()})
        joined = table if joined is None else _joined(joined, table, file)
    assert joined is not None
    return joined


def _stored(library: Library, design: Design, sample: Sample, notes: list[str]) -> pl.DataFrame:
    table, report = library.table(_import_of(sample)), library.report(_import_of(sample))
    if table is None:
        raise InputError("this table has not been read into the project", sample.file)
    for why, count in report.dropped.items() if report else ():
        notes.append(Note(f"{count:,} rows of {sample.file.name} were left out: {why}.", "info"))
    if sample.kind == "table":
        return table
    from chromview_core.io.annotation.expression import expression_by_gene

    known = [it for row in design.select("genes") if (it := library.table(row)) is not None]
    table = expression_by_gene(table, pl.concat(known))[0] if known else table
    return table.drop("symbol", strict=False).rename({"gene": "name"})


def _heading(sample: Sample, headings: Sequence[str]) -> pl.Expr:
    heading = sample.column or headings[0]
    if heading not in headings:
        cause = f"there is no column {heading!r}, but {', '.join(headings[:12])}"
        raise InputError(cause, sample.file)
    return pl.selectors.by_name(heading)


def _joined(table: pl.DataFrame, more: pl.DataFrame, file: Path) -> pl.DataFrame:
    """Names such as `peak1` recur in tables of other regions, so places decide where known."""
    keys = [name for name in (*PLACE, *_SECOND) if name in table and name in more] or ["name"]
    added = more.select(*keys, pl.exclude(table.columns)).unique(keys, keep="first")
    if 2 * len(table.join(added, on=keys, how="semi")) < len(table):
        cause = "this table has other rows than the first of its assay; count all in one set"
        raise InputError(cause, file)
    return table.join(added, on=keys, how="left", maintain_order="left")


def _with_places(
    table: pl.DataFrame, library: Library, design: Design, notes: list[str]
) -> tuple[pl.DataFrame, Design]:
    """From a file of regions with the same names or, if the rows have none, in the same order."""
    numbers = pl.int_range(1, pl.len() + 1).cast(pl.String)
    for sample in design.positions():
        if (places := library.table(sample)) is None:
            continue
        if len(places) == len(table) and table.select((numbers == pl.col("name")).all()).item():
            places = places.with_columns(name=numbers)
        places = places.select("name", *PLACE).unique("name", keep="none")
        placed = table.join(places, on="name", maintain_order="left")
        if len(placed) >= _NAMED_SHARE * len(table):
            if lacking := len(table) - len(placed):
                notes.append(f"{lacking:,} rows are not in {sample.file.name}, and are left out.")
            return placed, Design((sample,))
    return table, Design()


def _holds(samples: Sequence[Sample], values: Floats) -> Values:
    stated = dict.fromkeys(sample.values for sample in samples if sample.values)
    if len(stated) > 1:
        kinds = " and ".join(WORDS[kind] for kind in stated)
        raise InputError(f"{samples[0].assay} mixes {kinds}; give its rows the same `values`")
    return next(iter(stated), None) or judge_values(values, samples[0].file.name)


def _check(values: Floats, holds: Values, samples: Sequence[Sample], names: pl.Series) -> None:
    if holds == "log":
        broken, cause = np.abs(values) > _LARGEST_LOGARITHM, "is too large for a logarithm"
    else:
        broken = values < 0
        cause = "is negative; for logarithms, set `values` to log or use " + mention("log_scale")
    if broken.any():
        row, column = np.argwhere(broken)[0]
        sample = samples[column]
        raise InputError(
            f"{sample.column or sample.time} of {names[int(row)]} " + cause, sample.file
        )
