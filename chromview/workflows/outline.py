"""The design that a run will use, as one record and in one wording, shown before it starts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum

from chromview.results.wording import counted, time_order
from chromview_core.assays import Mode, is_control
from chromview_core.design import Design, Sample
from chromview_core.lineage import Lineage
from chromview_core.sheets.questions import listed
from chromview_core.value_scale import WORDS

_MOST_NAMED = 8
_WHY_MODE = {
    "broad": "as the assay marks domains",
    "punctate": "as the assay measures open chromatin",
    "narrow": "as the assay is not known to mark domains",
}


class Omission(Enum):
    EXCLUDED = "not included in the samples"
    HAS_READS = "signal of reads that are used"
    IDLE_CONTROL = "a control that this run does not use"
    NO_REGIONS = "peaks that define no regions"
    NOT_CHOSEN = "another assay, condition or time point"


@dataclass(frozen=True)
class Course:
    """One assay in one condition."""

    assay: str
    condition: str
    lineage: Lineage
    samples: Design  # With a control only where the run uses it.
    mode: Mode | None = None
    is_mode_stated: bool = False


@dataclass(frozen=True)
class Outline:
    design: Design  # Every sample on offer, used or not.
    courses: Sequence[Course]
    roles: Mapping[str, Design] = field(default_factory=dict)  # Other inputs, by their headings.
    uses_peaks: bool = False  # Otherwise peak files are only drawn, and nobody misses them.
    heading: str = "Design"

    @property
    def left_out(self) -> dict[Omission, list[Sample]]:
        parts = (*(course.samples for course in self.courses), *self.roles.values())
        used = {(row.file, row.column) for part in parts for row in part}
        used |= {(row.control, "") for it in self.courses for row in it.samples if row.control}
        libraries, found = {*self.design.libraries(), *self.design.counted()}, defaultdict(list)
        for row in self.design:
            if (row.file, row.column) not in used and (why := self._omission(row, libraries)):
                found[why].append(row)
        return dict(found)

    def _omission(self, row: Sample, libraries: set[Sample]) -> Omission | None:
        if not row.include:
            return Omission.EXCLUDED
        if row in libraries:
            return Omission.NOT_CHOSEN
        if row.kind == "peaks":
            return Omission.NO_REGIONS if self.uses_peaks else None
        if row.kind not in ("reads", "signal"):
            return None
        is_repeat = row.kind == "signal" and not is_control(row.assay)
        return Omission.HAS_READS if is_repeat else Omission.IDLE_CONTROL

    def rows(self) -> list[tuple[str, str]]:
        """Headings and their texts. Courses that are alike share a row."""
        alike = defaultdict(list)
        for course in self.courses:
            name = f"{course.assay} {course.condition}".strip() or "Reads"
            alike["; ".join(_facts(course))].append(name)
        return [
            *((", ".join(names), facts) for facts, names in alike.items()),
            *((heading, _names(rows.samples)) for heading, rows in self.roles.items() if rows),
            *(("Left out", f"{_names(rows)} ({why.value})") for why, rows in self.left_out.items()),
        ]

    def __str__(self) -> str:
        return "\n".join([self.heading, *(f"  {name}: {text}" for name, text in self.rows())])


def outline_of_samples(design: Design) -> Outline:
    """Every course, matrices and tables included, as a project holds them."""
    matrices = Design((*design.select("contacts"), *design.counted()))
    arms = design.arms() | {
        (row.assay, row.condition): matrices.select(assay=row.assay, condition=row.condition)
        for row in matrices
    }
    courses = [Course(*key, design.lineage_of(arm), arm) for key, arm in arms.items()]
    annotation = design.select("peaks", "loops", "genes", "expression", "motifs", "sequence")
    return Outline(design, courses, {"Annotation": annotation})


def _facts(course: Course) -> Iterator[str]:
    yield time_order(course.lineage) or "no time points"
    if course.samples.times:
        yield _replicates(course)
    yield from (WORDS[it] for it in dict.fromkeys(row.values for row in course.samples) if it)
    shared = course.samples.select(condition="").times if course.condition else ()
    if shared:
        yield f"{', '.join(shared)} from the samples without a condition"
    if batches := sorted({row.batch for row in course.samples} - {""}):
        yield f"batches {listed(batches, _MOST_NAMED)}"
    if course.samples.select("reads", "signal"):
        yield _controls(course.samples)
    if course.mode:
        why = "as asked" if course.is_mode_stated else _WHY_MODE[course.mode]
        yield f"{course.mode} mode, {why}"


def _replicates(course: Course) -> str:
    counts = {
        time: len({row.replicate or row for row in course.samples.select(time=time)})
        for time in course.lineage.times
    }
    if len(set(counts.values())) == 1:
        return f"{counted(max(counts.values()), 'replicate')} each"
    return "replicates: " + ", ".join(f"{count} at {time}" for time, count in counts.items())


def _controls(samples: Design) -> str:
    names = [path.name for path in dict.fromkeys(row.control for row in samples) if path]
    if not names:
        return "no control"
    text = f"control{'s' * (len(names) > 1)} {listed(names)}"
    without = [row for row in samples if row.control is None]
    return f"{text}, but none for {_names(without)}" if without else text


def _names(rows: Sequence[Sample]) -> str:
    columns = Counter(row.file for row in rows if row.column)

    def name(row: Sample) -> str:
        part = f"{columns[row.file]} columns" if columns[row.file] > 2 else row.column
        return f"{part} of {row.file.name}" if row.column else row.file.name

    names = map(name, rows)
    return listed(list(dict.fromkeys(names)), _MOST_NAMED)
