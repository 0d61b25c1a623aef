"""The columns of a table as samples, with what their headings tell of each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chromview_core.assays import names_blacklist
from chromview_core.design import Kind, Sample
from chromview_core.io.text.expression_dialects import expression_columns
from chromview_core.io.text.layout import read_layout
from chromview_core.io.text.table_dialects import is_sample_table
from chromview_core.sheets.name_parts import NameParts, settle, split_name
from chromview_core.sheets.table_rows import picked_by, require_column, table_rows

_TIMELESS_KINDS = ("genes", "sequence", "motifs", "genesets", "table", "sheet")


def is_one_sample(path: Path, kind: Kind, assay: str = "") -> bool:
    """Whether a file is of one time point, unlike annotation and tables of many samples."""
    if kind == "expression":
        return path.is_file() and len(expression_columns(read_layout(path)).samples) < 2
    is_blacklist = kind == "peaks" and (names_blacklist(path.name) or names_blacklist(assay))
    return kind not in _TIMELESS_KINDS and not is_blacklist


def is_column_of_table(found: Kind, assay: str, column: str) -> bool:
    """A row's assay and column outrank what the file was taken for."""
    if found == "expression":
        return split_name(assay).assay not in ("", "RNA")
    return bool(column) and found in ("peaks", "loops", "signal")


def rows_for(sample: Sample, known: Sequence[Sample], notes: list[str]) -> list[Sample]:
    """A sheet's row as itself, as its table's columns, or as nothing if it describes those."""
    if sample.kind not in ("expression", "table") or not sample.file.is_file():
        return [sample]
    if sample.kind == "expression":
        return map_columns(sample, known, notes)
    unnamed = (row.file for row in known if row.kind == "table" and not row.column)
    described_in = [it for it in unnamed if it.is_file() and is_sample_table(read_layout(it))]
    return [] if sample.file in described_in else table_rows(sample, known, notes, described_in)


def map_columns(sample: Sample, known: Sequence[Sample], notes: list[str]) -> list[Sample]:
    """A row per column of an expression table.

    What the row already states, such as a time, picks among the columns.
    """
    name = sample.file.name
    headings = list(expression_columns(read_layout(sample.file)).samples)
    require_column(sample, headings)
    if sample.column or len(headings) < 2:
        return [sample]
    known = [row for row in (*known, sample) if row.time]
    named = (
        it.sample(sample.file, sample.kind, heading)
        for heading, it in zip(headings, _read_headings(headings, known), strict=True)
    )
    rows = picked_by(sample, named)
    for at, row in enumerate(rows):
        if known and row.time not in {it.time for it in known}:
            notes.append(f"{name}: the column {row.column} is of no time point, and left out")
            rows[at] = replace(row, include=False)
    notes.append(f"{name}: its columns are matched to samples by their headings")
    return rows


def _read_headings(headings: Sequence[str], known: Sequence[Sample]) -> list[NameParts]:
    # featureCounts heads its columns with the paths of the BAM files.
    names = [heading.rpartition("/")[2] for heading in headings]
    distinct = names if len(set(names)) == len(names) else headings
    settled = settle([replace(split_name(name, known), assay="RNA") for name in distinct])
    times = {row.time for row in known}
    return [replace(parts, assay="", time=_bare_number(parts.time, times)) for parts in settled]


def _bare_number(time: str, times: set[str]) -> str:
    """The column `2` is `D2`, if that is the only time point with this number."""
    alike = [known for known in times if time.isdecimal() and re.findall(r"\d+", known) == [time]]
    return alike[0] if len(alike) == 1 else time
