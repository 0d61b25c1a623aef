"""What an analysis is, and what it gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import Any, Generic, Protocol, TypeVar

import polars as pl

from chromview.figures.description import Figure, Page
from chromview.figures.edits import About
from chromview.figures.style import project_page
from chromview.results.study import Study
from chromview_core.errors import InputError
from chromview_core.runtime import Runtime

Rows = Mapping[Any, Sequence[int]]  # By the tags of their marks.


class MissingData(InputError):
    """The project does not allow an analysis. The message says what would."""


@dataclass(frozen=True, eq=False)
class Loci:
    """`table` starts with `chrom, start, end, name`."""

    title: str
    table: pl.DataFrame


@dataclass(frozen=True, eq=False)
class Finding:
    """The result of an analysis of one assay or clustering.

    The ids of the figure's marks are rows of `table`, and `loci(row)` gives what is behind one.
    A mark that stands for part of a row has a tag, which `parts` maps to the loci of that part.
    """

    reading: str  # The result in a sentence.
    table: pl.DataFrame
    figure: Callable[[Page, str], Figure]  # Takes the title.
    loci: Callable[[int], Loci]
    extras: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # Further tables, by name.
    peak_columns: pl.DataFrame | None = None  # To be kept beside the rows of `peaks.tsv`.
    title: str = ""
    subject: Mapping[str, str] = field(default_factory=dict)  # Such as its assay and condition.
    parts: Mapping[Any, Callable[[int], Loci]] = field(default_factory=dict)
    context: str = ""  # What its list is, and is compared with.
    sources: str = ""  # For the methods text: the annotation that it used.
    default_page: Callable[[], Page] = Page
    method: str = ""

    def behind(self, rows: Rows, runtime: Runtime) -> Loci:
        """The loci of several marks as one list, in which none is repeated."""
        found = []
        for tag, own in rows.items():
            for row in own:
                runtime.report("Finding loci")
                found.append(self.parts.get(tag, self.loci)(row))
        if len(found) == 1:
            return found[0]
        table = pl.concat([it.table for it in found] or [pl.DataFrame()], how="diagonal_relaxed")
        return Loci(f"{self.title}, {len(found):,} marks", table.unique(maintain_order=True))

    def draw(self, page: Page | None = None) -> Figure:
        """By default two columns wide, in the project's colours."""
        return self._drawn(page or self.default_page())

    @cached_property
    def _drawn(self) -> Callable[[Page], Figure]:
        """The last figure is kept, as a run's PDF and its report both show it."""
        build, title, table, method = self.figure, self.title, self.table, self.method

        def draw(page: Page) -> Figure:
            figure = build(page, title)
            return replace(
                figure, table=table, about=replace(figure.about or About(), method=method)
            )

        return lru_cache(1)(draw)


class Subject(Protocol):
    """What an analysis can be run on."""

    @property
    def about(self) -> Mapping[str, str]: ...


Kind = TypeVar("Kind", bound=Subject)


@dataclass(frozen=True)
class Analysis(Generic[Kind]):
    """`subjects` only looks at what is loaded, so that it is quick enough for the window."""

    name: str
    title: str
    method: str  # For a paper's methods section.
    subjects: Callable[[Study], Sequence[Kind]]
    compute: Callable[[Study, Kind, Runtime], Finding]
    # Work that is done sooner for all subjects at once, and that `compute` then finds done.
    prepare: Callable[[Study, Sequence[Kind], Runtime], object] | None = None
    group: str = ""  # These three come from `questions`.
    question: str = ""
    explanation: str = ""

    def choices(self, study: Study) -> list[str]:
        """The assays or clusterings that it can be run on. Raises `MissingData` if none."""
        return [_label(subject) for subject in self.subjects(study)]

    def run(
        self, study: Study, choice: str | None = None, runtime: Runtime | None = None
    ) -> Finding:
        """On one of `choices`, by default the first."""
        subjects = {_label(subject): subject for subject in self.subjects(study)}
        label = next(iter(subjects)) if choice is None else choice
        if label not in subjects:
            raise InputError(f"{self.name} cannot be run on {label}, only on {'; '.join(subjects)}")
        runtime = runtime or Runtime()
        runtime.report(self.title)
        finding = self.compute(study, subjects[label], runtime)
        title = f"{self.title}: {label}" if label else self.title
        page = partial(project_page, study.project)
        return replace(
            finding,
            title=title,
            subject=subjects[label].about,
            default_page=page,
            method=self.method,
        )


def _label(subject: Subject) -> str:
    return ", ".join(filter(None, subject.about.values()))


def named(table: pl.DataFrame, **names: Sequence[Any]) -> pl.DataFrame:
    """The table with names in place of the indices in some of its columns."""
    return table.with_columns(
        pl.Series(column, list(values)).gather(table[column]) for column, values in names.items()
    )
