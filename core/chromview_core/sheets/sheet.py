"""Sample sheets, in chromview's columns or DiffBind's, and ChromTime's list of files."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from chromview_core.assays import is_control
from chromview_core.design import SAMPLE_LABELS, Design, Kind, Sample
from chromview_core.errors import InputError
from chromview_core.io.detect import ORDER_LIST, detect
from chromview_core.io.formats import kind_by_name
from chromview_core.io.survey import PassedOver
from chromview_core.io.text.dialects import listed_files, sheet_header
from chromview_core.io.text.files import read_head, read_lines
from chromview_core.io.text.layout import is_record
from chromview_core.lineage import read_time
from chromview_core.sheets.cells import BLANKED_TIME, HEADINGS, Cells, escaped, read_cells
from chromview_core.sheets.columns import is_one_sample, rows_for
from chromview_core.sheets.libraries import attach_controls, find_repeats, takes_control
from chromview_core.sheets.name_parts import settle, split_name
from chromview_core.sheets.questions import (
    Question,
    Reading,
    control_questions,
    listed,
    order_questions,
    spelling_questions,
    with_cells,
)
from chromview_core.sheets.rows import as_samples, control_of, locate
from chromview_core.sheets.table_rows import counts_of_loops, with_judged_values

_GENOME_LINE = re.compile(r'[\s"]*#\s*genome\s*[=:]\s*([^\t,;"]+)', re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    design: Design
    genome: str | None = None  # An assembly's name, or the path of a sizes file.
    is_list: bool = False  # ChromTime's list, which names neither assays nor times.
    notes: tuple[str, ...] = ()  # Every guess that was made.
    questions: tuple[Question, ...] = ()
    path: Path | None = None
    passed_over: tuple[PassedOver, ...] = ()  # The other files of a folder.

    def settled(self, source: Path) -> "Sheet":
        """Refuses a sheet that can be read in two ways, for callers that cannot ask."""
        if self.questions:
            raise InputError("\n".join(map(str, self.questions)), source)
        return self


def read_sheet(path: Path) -> Sheet:
    return draft_sheet(path).settled(path)


def draft_sheet(path: Path) -> Sheet:
    """The sheet with its open questions."""
    path = locate(str(path), Path.cwd())
    header = sheet_header(read_head(path, 60)[:60])
    if header is None and not _is_list(path):
        cause = "this is not a sample sheet: no column is headed `file`, nor is it a list of files"
        raise InputError(cause, path)
    lines = list(read_lines(path))
    stated = next(filter(None, map(_GENOME_LINE.match, lines)), None)
    sheet = _read_list(lines, path) if header is None else _read_table(lines, *header, path)
    if not len(sheet.design):
        raise InputError("the sheet names no files", path)
    genome = stated[1].strip() if stated else sheet.genome
    if genome and (beside := locate(genome, path.parent)).is_file():
        genome = str(beside)
    design = Design(tuple(replace(row, sheet=path) for row in sheet.design))
    return replace(sheet, design=design, genome=genome, path=path)


def write_sheet(design: Design, path: Path) -> None:
    """CSV or, by its suffix, TSV. Files in the sheet's folder or below are named relative to it."""
    if path.suffix.lower() in (".xlsx", ".xls"):
        raise InputError("sample sheets are written as CSV or TSV, which Excel opens too", path)
    folder = locate(str(path), Path.cwd()).parent
    has_controls = any(sample.control or is_control(sample.assay) for sample in design)
    rows = [_as_cells(sample, folder, has_controls) for sample in design]
    for at in find_repeats(design.samples):
        rows[at]["include"] = "yes"
    always = ("file", "assay", "time")
    used = [name for name in HEADINGS if name in always or any(row[name] for row in rows)]
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        separator = "\t" if path.suffix.lower() in (".tsv", ".txt") else ","
        writer = csv.DictWriter(file, used, extrasaction="ignore", delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)


def _as_cells(sample: Sample, folder: Path, has_controls: bool) -> Cells:
    cells = {}
    for name in HEADINGS:
        value = getattr(sample, name)
        if isinstance(value, Path):
            value = value.relative_to(folder).as_posix() if value.is_relative_to(folder) else value
        cells[name] = escaped("" if value is None else str(value))
    cells["include"] = "" if sample.include else "no"
    if has_controls and sample.control is None and takes_control(sample):
        cells["control"] = "none"
    return cells


def _is_list(path: Path) -> bool:
    try:
        return detect(path).format == ORDER_LIST
    except InputError:
        return False


def _read_list(lines: Sequence[str], path: Path) -> Sheet:
    """One control serves every line, as in the original program."""
    samples: list[Sample] = []
    blank: list[Path] = []
    for number, line in enumerate(lines, 1):
        if not is_record(line):
            continue
        name, *others = listed_files(line, path.parent)
        if len(others) > 1:
            raise InputError("a line holds reads and at most one control", path, number)
        file, control = locate(name, path.parent), control_of("".join(others), path.parent)
        kind: Kind = "signal" if kind_by_name(file) == "signal" else "reads"
        samples.append(Sample(file, kind, time=f"T{len(samples) + 1}", control=control))
        blank += [] if others else [file]
    design = Design(tuple(samples))
    if len(controls := {row.control for row in samples if row.control}) == 1:
        design = with_cells(blank, design, control=min(controls))
    elif controls and blank:
        names = listed([file.name for file in blank])
        raise InputError(
            f"there are several controls, but none for {names}. Either one of them serves there "
            "too, or there is none: write its name or `none` on each line",
            path,
        )
    return Sheet(design, is_list=True)


def _read_table(lines: Sequence[str], header: int, separator: str, path: Path) -> Sheet:
    notes: list[str] = []
    rows = read_cells(lines, header, separator, path, notes)
    _adopt_diffbind(list(rows.values()), notes)
    columns = {name for row in rows.values() for name in row}
    for column in ("assay", "time"):
        _unify_case(list(rows.values()), column, notes)
    _resolve_control_names(list(rows.values()))
    stated: list[tuple[int, Sample]] = []
    for line, row in rows.items():
        with _blaming(path, line):
            stated += [(line, sample) for sample in as_samples(row, path.parent, notes)]
    known = _with_file_names([sample for _, sample in stated], columns, notes)
    samples, sources = [], []
    for (line, _), sample in zip(stated, known, strict=True):
        with _blaming(path, line):
            made = rows_for(sample, known, notes)
        samples += made
        sources += [rows[line]] * len(made)
    samples = with_judged_values(samples, notes) + counts_of_loops(samples, samples, notes)
    sources += [{"control": ""}] * (len(samples) - len(sources))
    return _completed(samples, sources, notes)


def _completed(samples: list[Sample], sources: Sequence[Cells], notes: list[str]) -> Sheet:
    """With what only the rows together tell. `sources` are the cells of each."""
    questions = _read_na_times(samples, sources)
    for at, why in find_repeats(samples).items():
        if not sources[at].get("include"):
            samples[at] = replace(samples[at], include=False)
            notes.append(f"{samples[at].file.name} {why}, and is left out unless `include` is yes")
    is_open = [not row["control"] for row in sources]
    named = {row.control for row in samples}
    samples = attach_controls(samples, is_open, notes)
    design = Design(tuple(samples))
    notes += _likely_slips(design)
    blank = {row.file for row in compress(samples, is_open)}
    questions += [
        *order_questions(design),
        *spelling_questions(design),
        *control_questions(design, named, blank),
    ]
    genome = next((row["genome"] for row in sources if row.get("genome")), None)
    return Sheet(design, genome, notes=tuple(dict.fromkeys(notes)), questions=tuple(questions))


def _read_na_times(samples: list[Sample], sources: Sequence[Cells]) -> list[Question]:
    """R writes `NA` for a blank, but a library among others with a time point needs one too."""
    libraries = Design(tuple(samples)).libraries()
    unsure = []
    for at, row in enumerate(samples):
        if BLANKED_TIME in sources[at] and row in libraries:
            others = libraries.select(assay=row.assay).times
            if any(map(read_time, others)):
                unsure.append(row.file)
            elif others:
                samples[at] = replace(row, time="NA")
    readings = (
        Reading.cells("No time point", unsure, time=""),
        Reading.cells("A time point called NA", unsure, time="NA"),
    )
    text = f"What does the time NA of {listed([file.name for file in unsure])} mean?"
    return [Question(text, readings, "Empty the cell, or write another label.")] if unsure else []


def _resolve_control_names(rows: Sequence[Cells]) -> None:
    by_name = {row["sample"]: row["file"] for row in rows if row.get("sample")}
    for row in rows:
        row["control"] = by_name.get(row.get("control", ""), row.get("control", ""))


@contextmanager
def _blaming(path: Path, line: int) -> Iterator[None]:
    """An error that names no file of its own is this row's."""
    try:
        yield
    except InputError as error:
        if error.path is None:
            raise InputError(error.cause, path, line) from None
        raise


def _adopt_diffbind(rows: Sequence[Cells], notes: list[str]) -> None:
    """DiffBind has no column for time, and three that may set samples apart."""
    columns = {name for row in rows for name in row}
    if columns.isdisjoint(("treatment", "tissue", "peaks")):
        return
    groups = ("condition", "treatment", "tissue")
    labels = {name: {row.get(name, "") for row in rows} - {""} for name in groups}
    varying = [name for name in groups if len(labels[name]) > 1]
    if varying and "time" not in columns:
        source = max(varying, key=lambda name: all(map(read_time, labels[name])))
        varying.remove(source)
        notes.append(f"the time points are taken from the column {source.title()}")
        for row in rows:
            row["time"] = row.pop(source, "")
    if set(varying) - {"condition"}:
        notes.append(f"the conditions are taken from {' and '.join(map(str.title, varying))}")
        for row in rows:
            row["condition"] = " ".join(filter(None, map(row.get, varying)))


def _with_file_names(samples: list[Sample], stated: set[str], notes: list[str]) -> list[Sample]:
    """Without a column of times, the files' names fill the columns that the sheet lacks."""
    if "time" in stated:
        return samples
    own = [row for row in samples if is_one_sample(row.file, row.kind, row.assay)]
    names = settle([split_name(row.file.name) for row in own])
    # Words that merely vary may be what the sheet's own columns already tell.
    is_bare = not stated & {"replicate", "condition"} and len(Design(tuple(own)).libraries()) > 1
    if not is_bare and not any(read_time(parts.time) for parts in names):
        return samples
    named = {}
    for row, parts in zip(own, names, strict=True):
        labels = {name: getattr(parts, name) for name in SAMPLE_LABELS if name not in stated}
        notes += [f"the {name}s are taken from the files' names" for name in labels if labels[name]]
        named[row] = replace(row, **labels)
    return [named.get(row, row) for row in samples]


def _likely_slips(design: Design) -> Iterator[str]:
    """What a row that was copied and half edited leaves behind."""
    tracks = design.libraries()
    for file, uses in Counter(row.file for row in tracks).items():
        if uses > 1:
            yield f"{file.name} stands for {uses} different samples"
    yield from (f"{row.file.name} is its own control" for row in tracks if row.control == row.file)


def _unify_case(rows: Sequence[Cells], column: str, notes: list[str]) -> None:
    spellings: dict[str, str] = {}
    for row in rows:
        for name in (column, "parent") if column == "time" else (column,):
            label = row.get(name, "")
            row[name] = spellings.setdefault(label.casefold(), label)
            if row[name] != label:
                notes.append(f"the {column} {label} is taken for {row[name]}")
