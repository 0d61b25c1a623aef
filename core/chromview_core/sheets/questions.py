"""What a sheet or a folder leaves open. The window asks, and the command line refuses."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from chromview_core.design import SAMPLE_LABELS, Design, Sample


@dataclass(frozen=True)
class Reading:
    text: str
    apply: Callable[[Design], Design] = field(compare=False)

    @classmethod
    def order(cls, times: Sequence[str]) -> "Reading":
        return cls(", ".join(times), lambda design: design.in_time_order(times))

    @classmethod
    def cells(cls, text: str, files: Collection[Path], **cells: Any) -> "Reading":
        """The same cells on all rows of these files."""
        return cls(text, partial(with_cells, files, **cells))

    @classmethod
    def labels(
        cls, text: str, rows: Iterable[Sample], labels: Sequence[str] = SAMPLE_LABELS
    ) -> "Reading":
        """The labels of `rows`, on the rows of the same files and columns."""
        new = {(it.file, it.column): {key: getattr(it, key) for key in labels} for it in rows}

        def apply(design: Design) -> Design:
            return Design(tuple(replace(it, **new.get((it.file, it.column), {})) for it in design))

        return cls(text, apply)

    @classmethod
    def times(cls, rows: Sequence[Sample]) -> "Reading":
        design = Design(tuple(rows))
        text = f"Times {listed(design.times, 6)}"
        if conditions := [name for name in design.conditions if name]:
            text += f" in the conditions {listed(conditions, 6)}"
        return cls.labels(text, rows)


@dataclass(frozen=True)
class Question:
    text: str
    readings: tuple[Reading, Reading]  # The design that comes with it follows the first.
    remedy: str  # How to say which is meant, without the window.

    def __str__(self) -> str:
        first, second = (reading.text for reading in self.readings)
        return f"{self.text} Either “{first}” or “{second}”. {self.remedy}"


def with_cells(files: Collection[Path], design: Design, **cells: Any) -> Design:
    return Design(tuple(replace(row, **cells) if row.file in files else row for row in design))


def order_questions(design: Design) -> Iterator[Question]:
    """Two assays or conditions may list the same time points in different orders."""
    if any(row.parent for row in design):
        return
    for course in design.libraries().courses():
        usual = [time for time in design.times if time in course]
        if usual != list(course):
            yield Question(
                "The rows give the time points in two orders. Which is it?",
                (Reading.order(usual), Reading.order(course)),
                "List them in one order throughout, or fill in the column `parent`.",
            )
            return


def spelling_questions(design: Design) -> Iterator[Question]:
    """`WT` and `wt` are a slip, but `Aa` and `aa` are genotypes."""
    spellings = defaultdict(list)
    for name in design.select().conditions:
        spellings[name.casefold()].append(name)
    for names in (names for names in spellings.values() if len(names) > 1):
        rows = [row for row in design if row.condition in names]
        alike = (replace(row, condition=names[0]) for row in rows)
        yield Question(
            f"Are the conditions {' and '.join(names)} the same?",
            (
                Reading.labels("Different conditions", rows, ["condition"]),
                Reading.labels(f"All are {names[0]}", alike, ["condition"]),
            ),
            "Spell them alike, or let them differ by more than letter case.",
        )


def control_questions(
    design: Design, named: Collection[Path | None], blank: Collection[Path]
) -> Iterator[Question]:
    """One control, `named` in a cell beside `blank` ones, is for its own rows or for them all."""
    libraries = design.libraries()
    for assay, condition in dict.fromkeys((row.assay, row.condition) for row in libraries):
        rows = libraries.select(assay=assay, condition=condition)
        controls = {row.control for row in rows if row.control and row.control != row.file}
        without = [row.file for row in rows if not row.control and row.file in blank]
        if len(controls) == 1 and without and min(controls) in named:
            control, others = controls.pop(), listed([file.name for file in without])
            yield Question(
                f"Does the control {control.name} also serve {others}?",
                (
                    Reading.cells("No control for these", without, control=None),
                    Reading.cells(f"{control.name} serves them too", without, control=control),
                ),
                "In the column `control` of their rows, write the file or `none`.",
            )


def listed(names: Sequence[str], most: int = 3) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
