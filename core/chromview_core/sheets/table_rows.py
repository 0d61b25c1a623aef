"""Count tables as samples: a row for each column, from its heading or from a table of samples."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from chromview_core.design import SAMPLE_LABELS, Design, Sample
from chromview_core.errors import InputError
from chromview_core.io.annotation.count_table import checked_columns, first_values
from chromview_core.io.text.layout import TextLayout, plain_name, read_layout
from chromview_core.io.text.table_dialects import FEATURE_COUNTS, LOOP_TABLE, table_columns
from chromview_core.lineage import order_times, read_time
from chromview_core.messages import Note
from chromview_core.sheets.guessed_order import guess_order
from chromview_core.sheets.headings import abbreviated_times, assay_of_file, read_headings, strays
from chromview_core.sheets.name_parts import NameParts, split_name
from chromview_core.sheets.sample_table import describe_columns
from chromview_core.value_scale import WORDS, judge_values

LOOP_ASSAY = "Loops"
UNNAMED_ASSAY = "Signal"


def table_rows(
    sample: Sample, known: Sequence[Sample], notes: list[str], described_in: Sequence[Path] = ()
) -> list[Sample]:
    """A row per library of the table. What `sample` states, such as a time, picks among them."""
    columns = checked_columns(read_layout(sample.file))
    headings = list(columns.libraries)
    require_column(sample, headings)
    is_loops = columns.format == LOOP_TABLE
    rows = described_rows(sample, headings, described_in, notes) or _proposed(
        sample, headings, is_loops, known, notes
    )
    if sample.column or len(rows) == 1:
        rows = [_as_stated(sample, it) for it in rows if sample.column in ("", it.column)]
    else:
        rows = picked_by(sample, rows)
    unnamed = LOOP_ASSAY if is_loops else assay_of_file(sample.file) or UNNAMED_ASSAY
    return [replace(row, assay=row.assay or unnamed) for row in rows]


def require_column(sample: Sample, headings: Sequence[str]) -> None:
    if sample.column and sample.column not in headings:
        others = ", ".join(headings[:12])
        raise InputError(f"{sample.file.name} has no column {sample.column!r}, but {others}")


def picked_by(sample: Sample, columns: Iterable[Sample]) -> list[Sample]:
    """Those whose headings do not contradict what `sample` states, with all that it states."""
    if rows := [_as_stated(sample, row) for row in columns if _agrees(sample, row)]:
        return rows
    name = sample.file.name
    raise InputError(f"no column of {name} is named after this sample; name it in `column`")


def counts_of_loops(
    samples: Sequence[Sample],
    known: Sequence[Sample],
    notes: list[str],
    described_in: Sequence[Path] = (),
) -> list[Sample]:
    """The libraries whose counts a file of loops lists, unless they have their rows already."""
    files = {row.file: row for row in samples if row.kind == "loops"}
    rows = [it for row in files.values() for it in _loop_rows(row, known, notes, described_in)]
    return with_judged_values(rows, notes)


def _loop_rows(
    loops: Sample, known: Sequence[Sample], notes: list[str], described_in: Sequence[Path]
) -> list[Sample]:
    if not loops.file.is_file() or any(it.file == loops.file and it.column for it in known):
        return []
    try:
        columns = table_columns(read_layout(loops.file))
    except InputError:  # Such as a bigInteract file, or one whose reader will name the fault.
        return []
    if columns.format != LOOP_TABLE or not columns.libraries:
        return []
    rows = table_rows(
        Sample(loops.file, "table", include=loops.include), known, notes, described_in
    )
    times = Design(tuple(known)).select().times
    if times and (others := [row for row in rows if row.time not in times]):
        labels = ", ".join(dict.fromkeys(row.time or row.column for row in others))
        notes.append(f"{loops.file.name}: counts of no time point are left out: {labels}")
    return [row if row.time in times or not times else replace(row, include=False) for row in rows]


def with_judged_values(samples: Sequence[Sample], notes: list[str]) -> list[Sample]:
    """Say of each table's row whether it holds counts, where the user has not."""
    waiting = [it for it in samples if it.kind == "table" and it.column and not it.values]
    judged: dict[Sample, Sample] = {}
    for file in dict.fromkeys(row.file for row in waiting if row.file.is_file()):
        try:
            values = first_values(layout := read_layout(file))
        except InputError:  # Reading the whole file will report it.
            continue
        own = [row for row in waiting if row.file == file and row.column in values.columns]
        for assay in dict.fromkeys(row.assay for row in own):
            rows = [row for row in own if row.assay == assay]
            judged |= _judged(rows, values, layout)
        found = {judged[row].values for row in own if row.include}
        for kind in (it for it in WORDS if it in found):
            text = f"{file.name}: taken for {WORDS[kind]}; the column `values` changes that"
            notes.append(Note(text, "warning" if kind == "log" else "info"))
    return [judged.get(row, row) for row in samples]


def _judged(rows: list[Sample], values: pl.DataFrame, layout: TextLayout) -> dict[Sample, Sample]:
    used = dict.fromkeys(row.column for row in [it for it in rows if it.include] or rows)
    kind = judge_values(values[list(used)].to_numpy(), layout.path.name)
    # With --fraction, featureCounts shares a read among the regions that it overlaps.
    if "--fraction" in str(layout.comments) and table_columns(layout).format == FEATURE_COUNTS:
        kind = "counts"
    return {row: replace(row, values=kind) for row in rows}


def described_rows(
    sample: Sample, headings: Sequence[str], tables: Sequence[Path], notes: list[str]
) -> list[Sample]:
    found = (describe_columns(path, headings, notes) for path in tables)
    labels = next(filter(None, found), {})
    if not labels:
        return []
    if others := [heading for heading in headings if heading not in labels]:
        notes.append(f"{sample.file.name}: not described, and left out: {', '.join(others)}")
    rows, seen = [], Counter[tuple[str, ...]]()
    assay = sample.assay or assay_of_file(sample.file)
    for heading, parts in zip(headings, read_headings(headings, assay or "?"), strict=True):
        cells = {"assay": parts.assay.strip("?"), **labels.get(heading, {})}
        if "time" not in cells:
            cells = {name: getattr(parts, name) for name in SAMPLE_LABELS} | cells
        cell = tuple(cells.get(name, "") for name in SAMPLE_LABELS[:3])
        seen[cell] += 1
        rows.append(
            Sample(
                sample.file, "table", cell[0], cell[1], cells.get("parent", ""),
                cells.get("replicate") or parts.replicate or str(seen[cell]), cell[2],
                column=heading, include=heading in labels, batch=cells.get("batch", ""),
            )
        )  # fmt: skip
    return rows


def _proposed(
    sample: Sample, headings: list[str], is_loops: bool, known: Sequence[Sample], notes: list[str]
) -> list[Sample]:
    name, lone = sample.file.name, strays(headings)
    assay = sample.assay or (LOOP_ASSAY if is_loops else assay_of_file(sample.file))
    known = [row for row in (*known, sample) if row.time]
    kept = [heading for heading in headings if heading not in lone]
    names = read_headings(kept, assay, known)
    if is_loops and (times := abbreviated_times(names, Design(tuple(known)).times)):
        pairs = ", ".join(f"{short} is taken for {time}" for short, time in times.items())
        notes.append(Note(f"{name}: {pairs}", "info"))
        names = [replace(parts, time=times.get(parts.time, parts.time)) for parts in names]
    has_times = any(parts.time for parts in names)
    rows = {}
    for heading, parts in zip(kept, names, strict=True):
        row = parts.sample(sample.file, "table", heading)
        is_used = bool(parts.time) or not has_times
        rows[heading] = replace(row, assay=assay if is_loops else row.assay, include=is_used)
    for heading in lone:
        rows[heading] = Sample(sample.file, "table", column=heading, include=False)
    if not (sample.column or sample.time):
        if others := [heading for heading in headings if not rows[heading].include]:
            notes.append(f"{name}: of no time point, and left out: {', '.join(others)}")
        notes += (f"{name}: {doubt}" for doubt in _doubts(names, bool(known)))
    return _in_time_order([rows[heading] for heading in headings])


def _doubts(names: Sequence[NameParts], has_course: bool) -> Iterator[str]:
    times = {parts.time for parts in names}
    labelled = [(it.assay, it.time, it.condition, it.replicate) for it in names if it.replicate]
    if len(set(labelled)) < len(labelled):
        yield (
            f"{len(labelled)} columns are taken for technical replicates of {len(set(labelled))} "
            "libraries, and pooled; if they are independent, give each its own `replicate`"
        )
    if times == {""}:
        yield "its headings tell no times; type them, or add a sample table"
    elif not has_course and len(times) > 1 and not all(map(read_time, times)):
        yield "its headings do not tell the order of time points; check it"
    assays = dict.fromkeys(parts.assay for parts in names)
    if len(assays) > 1 and not any(split_name(assay).assay for assay in assays):
        yield f"{', '.join(assays)} are taken for assays; if they are conditions, say so in a sheet"


def _in_time_order(rows: list[Sample]) -> list[Sample]:
    """The columns' own order, unless it is only the alphabet's, as that of D10, D2, ES is."""
    labels = list(dict.fromkeys(row.time for row in rows if row.time))
    timed = tuple(filter(read_time, labels))
    headings = [row.column.lower() for row in rows]
    is_chosen = order_times(timed) == timed and headings != sorted(headings)
    order, questions = guess_order(labels)
    if len(timed) in (0, len(labels)) or is_chosen or (questions and order_times(timed) == timed):
        return rows
    return sorted(rows, key=lambda row: [*order, ""].index(row.time))


def _agrees(sample: Sample, row: Sample) -> bool:
    pairs = ((getattr(sample, name), getattr(row, name)) for name in SAMPLE_LABELS)
    return all(
        not (ours and theirs) or plain_name(ours) == plain_name(theirs) for ours, theirs in pairs
    )


def _as_stated(sample: Sample, row: Sample) -> Sample:
    """A row that names its column and its time gets no other label from the heading."""
    if sample.column and sample.time:
        return replace(sample, assay=sample.assay or row.assay)
    names = (*SAMPLE_LABELS, "parent", "batch")
    labels = {name: getattr(sample, name) or getattr(row, name) for name in names}
    is_used = sample.include and (row.include or bool(sample.column or sample.time))
    return replace(sample, column=row.column, include=is_used, **labels)
