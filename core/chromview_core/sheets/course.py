"""The samples that a set of file names stands for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from pathlib import Path

from chromview_core.assays import is_control
from chromview_core.design import Design, Sample
from chromview_core.io.survey import Found
from chromview_core.lineage import read_time
from chromview_core.sheets.guessed_order import guess_order
from chromview_core.sheets.libraries import attach_controls
from chromview_core.sheets.name_parts import NameParts, is_time_or_technical, settle, split_name
from chromview_core.sheets.questions import Question, Reading
from chromview_core.sheets.versions import Version, each_library_once

FIXED_ASSAYS = {"loops": "Hi-C", "contacts": "Hi-C", "expression": "RNA"}
_REGION_KINDS = ("peaks", "loops")
_LIBRARIES = ("merged_library", "mergedLibrary")


Named = dict[Found, NameParts]


def as_course(
    files: Sequence[Found], known: Sequence[Sample], notes: list[str], questions: list[Question]
) -> list[Sample]:
    """In time order, with controls attached and each library included once."""
    named = _read_names(files, known)
    number_questions = _number_questions(named, known)
    questions += number_questions
    versions = [
        Version(_sample(it, parts), parts, it.detected.format) for it, parts in named.items()
    ]
    design = Design(tuple(each_library_once(versions, notes, questions)))
    labels = list(dict.fromkeys(row.time for row in design if row.time))
    order, order_questions = guess_order(labels)
    if not number_questions and not {row.time for row in known}.issuperset(labels):
        questions += order_questions
        if len(labels) > 1 and not any(map(read_time, labels)):
            notes.append("the names do not tell the order of the time points; check it")
    rows = sorted(design, key=lambda row: [*order, ""].index(row.time))
    samples = _with_controls(rows, {file.path: parts for file, parts in named.items()}, notes)
    if any(row.kind == "reads" and not row.assay for row in samples):
        notes.append("some names tell no assay; reads without one are counted as ChIP's")
    return samples


def _sample(file: Found, parts: NameParts) -> Sample:
    return parts.sample(file.path, file.detected.kind)


def _read_names(files: Sequence[Found], known: Sequence[Sample], joined: bool = False) -> Named:
    """Peaks and loops are often annotation, so their words make no time point or condition."""
    uses = Counter(file.path.name for file in files)

    def split(file: Found, known: Sequence[Sample]) -> NameParts:
        return _split(file, uses[file.path.name] > 1, known, joined)

    tracks = [file for file in files if file.detected.kind not in _REGION_KINDS]
    named = dict(zip(tracks, settle([split(file, known) for file in tracks]), strict=True))
    if len(tracks) == len(files):
        return named
    course = [*known, *(_sample(file, parts) for file, parts in named.items())]
    alone = [split(file, course) for file in files]
    for file, stated, parts in zip(files, alone, settle(alone), strict=True):
        named.setdefault(file, _within_course(stated, parts, Design(tuple(course))))
    return {file: named[file] for file in files}


def _within_course(stated: NameParts, settled: NameParts, course: Design) -> NameParts:
    times, conditions = {row.time for row in course} - {""}, course.conditions
    time = settled.time if stated.time or settled.time in times else ""
    is_known = settled.condition in conditions or (time and not times)
    return replace(settled, time=time, condition=settled.condition if is_known else "")


def _split(file: Found, has_namesake: bool, known: Sequence[Sample], joined: bool) -> NameParts:
    """What the name does not tell, a folder's may."""
    kind = file.detected.kind
    parts = split_name(file.path.name.removesuffix(".hic"), known, joined)
    is_nameless = has_namesake or parts == NameParts(parts.assay, replicate=parts.replicate)
    # A set of regions with a name of its own may merely lie in the folder of an assay.
    is_stray = kind in _REGION_KINDS and not (is_nameless or parts.time or parts.replicate)
    for depth, name in enumerate(() if is_stray else file.folders):
        folder = split_name(name, known, joined)
        if depth < len(file.folders) - 1 or (is_nameless and depth == 0):
            parts = _with_folder(parts, folder, is_nameless)
        parts = replace(parts, assay=parts.assay or folder.assay)
    assay = parts.assay or _pipeline_assay(file.path)
    return replace(parts, assay=FIXED_ASSAYS.get(kind, assay))


def _with_folder(parts: NameParts, folder: NameParts, with_words: bool) -> NameParts:
    return replace(
        parts,
        time=parts.time or folder.time,
        condition=parts.condition or folder.condition,
        replicate=parts.replicate or folder.replicate,
        words=parts.words + (folder.words if with_words else ()),
    )


def _pipeline_assay(path: Path) -> str:
    """nf-core/atacseq names its assay nowhere, but leaves the reports of ataqv."""
    reports = (folder / name / "ataqv" for folder in path.parents[:5] for name in _LIBRARIES)
    return "ATAC" if any(map(Path.is_dir, reports)) else ""


def _number_questions(named: Named, known: Sequence[Sample]) -> list[Question]:
    """A bare number may start the time, as in `.4.3hpf`, and `ES_B1_T1` may have no time `T1`."""

    def has_numbers(names: Named) -> bool:
        return any(parts.condition.rpartition("_")[2].isdecimal() for parts in names.values())

    may_be_technical = any(is_time_or_technical(file.path.name) for file in named)
    if not (has_numbers(named) or may_be_technical):
        return []
    joined = _read_names([*named], known, joined=True)
    if may_be_technical and any(parts.time for parts in joined.values()):
        text = "In names with B1_T1, is T1 the time, or a technical replicate of the library B1?"
    elif has_numbers(named) and not has_numbers(joined):
        text = "Is the number before each time a condition, or part of the time?"
    else:
        return []
    one, other = (Reading.times([*starmap(_sample, it.items())]) for it in (named, joined))
    return [Question(text, (one, other), "List the files in a sample sheet, with their times.")]


def _with_controls(
    samples: list[Sample], named: Mapping[Path, NameParts], notes: list[str]
) -> list[Sample]:
    """A control that names a mark serves that mark first, and any other serves all."""
    for mark in dict.fromkeys(parts.control_of for parts in named.values() if parts.control_of):
        own = [
            at for at, row in enumerate(samples) if mark in (row.assay, named[row.file].control_of)
        ]
        attached = attach_controls([samples[at] for at in own], [True] * len(own), [])
        for at, row in zip(own, attached, strict=True):
            samples[at] = row
    samples = attach_controls(samples, [row.control is None for row in samples], notes)
    return sorted(samples, key=lambda row: is_control(row.assay))
