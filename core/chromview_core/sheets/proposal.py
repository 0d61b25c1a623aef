"""A design proposed from the names of dropped files and folders, for the user to confirm."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from chromview_core.assays import is_accessibility, is_control, is_cut_and_tag
from chromview_core.design import Design, Sample
from chromview_core.io.detect import SIZES, Detected
from chromview_core.io.survey import Found, PassedOver, survey
from chromview_core.io.text.table_dialects import SAMPLE_TABLE
from chromview_core.sheets.columns import is_one_sample, map_columns
from chromview_core.sheets.course import FIXED_ASSAYS, as_course
from chromview_core.sheets.questions import Question
from chromview_core.sheets.sheet import Sheet, draft_sheet
from chromview_core.sheets.spike_ins import is_filed_as_spike_in, is_other_version, pair_spike_ins
from chromview_core.sheets.table_files import TableFiles, can_be_table
from chromview_core.sheets.table_questions import table_questions
from chromview_core.sheets.table_rows import counts_of_loops
from chromview_core.sheets.versions import preference


def propose(paths: Iterable[Path], known: Sequence[Sample] = (), as_tables: bool = False) -> Sheet:
    """The design with the guesses behind it, and as its genome a sizes file found among them.

    Names are read in the light of the `known` samples, which are not part of the result.
    `as_tables` takes for a count table every named file that can be one.
    """
    files, passed = _surveyed(list(paths), as_tables)
    notes = [f"left out {entry}" for entry in passed if entry.is_notable]
    listed: list[Sample] = []
    questions: list[Question] = []
    found, genome = [], None
    for file in files:
        if file.detected.format == SIZES:
            genome = genome or str(file.path)
        elif file.detected.kind == "sheet":
            sheet = draft_sheet(file.path)
            listed += sheet.design.samples
            notes += sheet.notes
            questions += sheet.questions
            genome = sheet.genome or genome
        else:
            found.append(file)
    taken = set(Design(tuple(listed)).files)
    found = [file for file in found if file.path not in taken]
    if pairs := pair_spike_ins(found):
        count = len(set(pairs.values()))
        notes.append(f"spike-in files: {count}. From their reads, the check offers a `scale`")
    found = _without_spike_ins(found, pairs, passed)
    samples = _as_samples(found, [*known, *listed], notes, questions)
    if not any(file.detected.format == SAMPLE_TABLE for file in found):
        questions += table_questions([row for row in samples if row.kind == "table"], as_tables)
    design = Design((*listed, *(_as_prepared(row, pairs) for row in samples)))
    used = {*design.files, *(row.sheet for row in listed)}
    passed = [entry for entry in passed if entry.path not in used]
    return Sheet(
        design, genome, notes=tuple(notes), questions=tuple(questions), passed_over=tuple(passed)
    )


def _surveyed(paths: Sequence[Path], as_tables: bool) -> tuple[list[Found], list[PassedOver]]:
    entries = {entry.path: entry for path in paths for entry in survey(path)}.values()
    found = [entry for entry in entries if isinstance(entry, Found)]
    named = [path.absolute() for path in paths if as_tables]
    for at, file in enumerate(found):
        is_data = file.detected.format != SIZES and file.detected.kind != "sheet"
        if is_data and file.path in named and can_be_table(file.path, file.detected.kind):
            found[at] = replace(file, detected=Detected("table", file.detected.format))
    return found, [entry for entry in entries if isinstance(entry, PassedOver)]


def _as_prepared(sample: Sample, spike_ins: Mapping[Path, Path]) -> Sample:
    """What the folders and the files beside it tell of how a library was made."""
    is_tagged = is_cut_and_tag("/".join(sample.file.parts[-5:-1])) and not is_control(sample.assay)
    if is_tagged and sample.kind == "reads" and not is_accessibility(sample.assay):
        sample = replace(sample, duplicates="keep")
    return replace(sample, spike_in=spike_ins.get(sample.file))


def _as_samples(
    found: Sequence[Found], known: Sequence[Sample], notes: list[str], questions: list[Question]
) -> list[Sample]:
    found = sorted(found, key=_natural_order)
    tables = TableFiles.among({file.path: file.detected for file in found}, known, notes)
    found = [file for file in found if file.path not in tables.paths]
    timed = [file for file in found if is_one_sample(file.path, file.detected.kind)]
    samples = as_course(timed, known, notes, questions)
    samples += tables.rows([*known, *samples], notes)
    loops = [row for row in samples if row.kind == "loops"]
    samples += counts_of_loops(loops, [*known, *samples], notes, tables.described_in)
    notes += [f"{file.path.name}: {file.detected.note}" for file in found if file.detected.note]
    others = (file for file in found if file not in timed)
    course = Design(tuple(known)).libraries()
    for file in sorted(others, key=lambda it: preference(it.path, it.detected.format)):
        samples += _as_annotation(file, [*course, *samples], notes)
    return samples


def _without_spike_ins(
    found: Sequence[Found], pairs: Mapping[Path, Path], passed: list[PassedOver]
) -> list[Found]:
    sample_of = {spike_in: file for file, spike_in in pairs.items()}
    spike_ins, kept = [file for file in found if file.path in sample_of], []
    for file in found:
        if file.path in sample_of:
            reason = f"counted as the spike-in of {sample_of[file.path].name}"
            passed.append(PassedOver(file.path, reason))
        elif is_other_version(file, spike_ins) or (is_filed_as_spike_in(file) and found[1:]):
            passed.append(PassedOver(file.path, "by its name a spike-in's, which no sample needs"))
        else:
            kept.append(file)
    return kept


def _natural_order(file: Found) -> list[tuple[int, str]]:
    pieces = re.split(r"(\d+)", f"{file.path.name} {file.path.parent}".lower())
    return [(int(piece), "") if piece.isdecimal() else (0, piece) for piece in pieces]


def _as_annotation(file: Found, known: Sequence[Sample], notes: list[str]) -> list[Sample]:
    kind = file.detected.kind
    is_second = kind in ("genes", "sequence") and any(row.kind == kind for row in known)
    assay = "blacklist" if kind == "peaks" else FIXED_ASSAYS.get(kind, kind)
    sample = Sample(file.path, kind, assay, include=not is_second)
    if kind != "expression":
        return [sample]
    done = {(row.time, row.condition) for row in known if row.kind == kind and row.include}
    columns = map_columns(sample, known, notes)
    return [
        replace(row, include=row.include and (row.time, row.condition) not in done)
        for row in columns
    ]
