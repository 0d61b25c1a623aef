"""Which part of which run a study shows, and which runs are stale or damaged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from chromview.project import Project, Run
from chromview.results.kind import Key, Result, ResultKind
from chromview.results.staleness import Difference, compare_designs, with_current_rows
from chromview_core.errors import InputError, explain

Kinds = Mapping[str, ResultKind[Any]]

_DAMAGE = (InputError, OSError, AttributeError, EOFError, LookupError, TypeError, ValueError)


@dataclass(frozen=True)
class Part:
    run: Run
    key: Key  # As the run recorded it.
    kind: ResultKind[Any]
    difference: Difference

    @property
    def place(self) -> tuple[str, Key]:
        """A later part with the same place is shown instead."""
        labelled = zip(self.kind.key_labels, self.key, strict=True)
        return self.run.engine, tuple(self.difference.renaming.name(*it) for it in labelled)

    @property
    def files(self) -> set[tuple[str, Path, str]]:
        covered = (it for it in self.run.design if self.kind.covers(self.key, it))
        return {(self.run.engine, it.file, it.column) for it in covered if it.time}

    def load(self, project: Project) -> Result:
        """Raises an `InputError` that names the run, if its files are damaged or gone."""
        try:
            result = self.kind.load(project, self.run, self.key)
        except _DAMAGE as error:
            cause = explain(error) or f"{type(error).__name__}: {error}"
            raise InputError(f"run {self.run.id} is damaged ({cause})") from error
        if not self.difference.contradicts:
            renaming = self.difference.renaming
            run = with_current_rows(self.run, project.design, renaming)
            result = self.kind.renamed(replace(result, run=run), renaming)
        return cast(Result, result)


def parts_of(project: Project, runs: Sequence[Run], kinds: Kinds) -> list[Part]:
    own = ((run, kinds[run.engine]) for run in runs if run.engine in kinds)
    return [
        Part(run, key, kind, compare_designs(run, project.design, kind, key))
        for run, kind in own
        for key in kind.keys(run)
    ]


@dataclass(frozen=True)
class Showing:
    shown: list[tuple[Part, Result]] = field(default_factory=list)
    left_out: list[Part] = field(default_factory=list)  # Stale, and no shown part has its samples.
    damaged: dict[str, str] = field(default_factory=dict)  # What is wrong, by run.


def choose_parts(project: Project, parts: Sequence[Part], asked: Sequence[str]) -> Showing:
    """For each place, the last part that the samples do not contradict, or that was `asked` for."""
    showing, taken = Showing(), {}
    for part in reversed(parts):
        if part.place in taken or (part.difference.contradicts and part.run.id not in asked):
            continue
        try:
            taken[part.place] = part, part.load(project)
        except InputError as error:
            if part.run.id in asked:
                raise
            showing.damaged[part.run.id] = error.cause
    places = dict.fromkeys(part.place for part in parts)
    showing.shown.extend(taken[place] for place in places if place in taken)
    accounted = {file for part, _ in showing.shown for file in part.files}
    present = {(it.file, it.column) for it in project.design.select()}
    for part in reversed(parts):
        waiting = {it for it in part.files - accounted if it[1:] in present}
        if part.difference.contradicts and waiting and part.place not in taken:
            showing.left_out.append(part)
            accounted |= part.files
    return showing
