"""What the headings of a count table leave open."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from chromview_core.design import Design, Sample
from chromview_core.sheets.headings import assay_of_file
from chromview_core.sheets.name_parts import split_name
from chromview_core.sheets.questions import Question, Reading, listed
from chromview_core.sheets.table_rows import UNNAMED_ASSAY

_REMEDY = "Give the columns their labels in a table of samples, or in a sheet's `column`."


def table_questions(samples: Sequence[Sample], is_stated: bool) -> Iterator[Question]:
    """For rows that come from headings. `is_stated` says that these start with their mark."""
    for file in dict.fromkeys(row.file for row in samples):
        rows = [row for row in samples if row.file == file and row.include]
        yield from _number_questions(rows) or _assay_questions(rows, is_stated)


def _number_questions(rows: Sequence[Sample]) -> list[Question]:
    """`0_5h` is half an hour where the headings may hold no point."""
    split = {row: split_name(row.column, joined=True) for row in rows}
    joined = {
        row: replace(
            row, time=parts.time, replicate=parts.replicate,
            condition="_".join(it for it in row.condition.split("_") if not it.isdecimal()),
            assay=UNNAMED_ASSAY if row.assay.isdecimal() else row.assay,
        )
        for row, parts in split.items()
        if re.search(r"(?<![^\W_])\d\d?[._]\d\d?[a-z]", row.column) and "." in parts.time
        and "." not in row.time
    }  # fmt: skip
    if not joined:
        return []
    other = [joined.get(row, row) for row in rows]
    text = f"In {next(iter(joined)).column}, is the first number part of the time?"
    return [Question(text, (Reading.times(rows), Reading.times(other)), _REMEDY)]


def _assay_questions(rows: Sequence[Sample], is_stated: bool) -> list[Question]:
    """`Oct4_0h` and `Sox2_0h` look just like `LPS_0h` and `IFN_0h`."""
    assays = Design(tuple(rows)).assays
    if len(assays) < 2 or any(split_name(assay).assay for assay in assays):
        return []
    if is_stated and all(row.column.startswith(row.assay) for row in rows):
        return []
    assay = assay_of_file(rows[0].file) or UNNAMED_ASSAY
    conditions = [
        replace(row, assay=assay, condition="_".join(filter(None, (row.assay, row.condition))))
        for row in rows
    ]
    readings = Reading.labels("Assays", rows), Reading.labels("Conditions", conditions)
    return [Question(f"In {rows[0].file.name}, what are {listed(assays)}?", readings, _REMEDY)]
