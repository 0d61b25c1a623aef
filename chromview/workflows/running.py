"""The way that every engine's run takes, from its arguments to its record in the project."""

import inspect
import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from chromview.project import Change, Project, change_project
from chromview.project.folder import absolute, absolute_paths
from chromview.workflows.engines import ENGINES, Engine
from chromview.workflows.engines.record import PathLike, Request
from chromview.workflows.inputs import genome_argument
from chromview.workflows.library_checks import (
    library_notes,
    require_same_chromosomes,
    stored_reports,
)
from chromview.workflows.outline import Outline
from chromview_core.assays import is_blacklist
from chromview_core.design import Design, Sample
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.lineage import Lineage
from chromview_core.options import Option, declared
from chromview_core.sheets.sheet import Sheet, read_sheet

Arguments = ParamSpec("Arguments")
Asked = TypeVar("Asked", bound=Request)


def taking(
    request: Callable[Arguments, Asked],
) -> Callable[[Callable[[Asked], Project]], Callable[Arguments, Project]]:
    """Give a function of a request that request's signature. None leaves an option unset."""
    assert isinstance(request, type)
    options = declared(request)

    def decorate(work: Callable[[Asked], Project]) -> Callable[Arguments, Project]:
        @wraps(work)
        def run(*positional: Any, **keywords: Any) -> Project:
            given = dict(_stated(options, keywords))
            asked = request(*positional, **given)
            asked.given.update((name, it) for name, it in given.items() if name in options)
            return work(asked)

        signature = inspect.signature(request).replace(return_annotation=Project)
        setattr(run, "__signature__", signature)  # noqa: B010 (mypy knows no such attribute)
        return run

    return decorate


def _stated(
    options: Mapping[str, Option], keywords: Mapping[str, Any]
) -> Iterator[tuple[str, Any]]:
    """With paths made absolute. An option answers to its long flags as well as to its name."""
    names = {flag[2:].replace("-", "_"): it.name for it in options.values() for flag in it.flags}
    for keyword, value in keywords.items():
        name = names.get(keyword, keyword)
        if name in options and options[name].kind is Path:
            if options[name].many and value is not None:
                value = absolute_paths(value)
            elif isinstance(value, str | os.PathLike):
                value = absolute(value)
        if value is not None:
            yield name, value


def given_sheet(request: Request) -> Sheet | None:
    samples = request.samples
    if samples is None:
        return None
    return Sheet(samples) if isinstance(samples, Design) else read_sheet(Path(samples))


@dataclass(frozen=True)
class Running:
    request: Request
    change: Change
    design: Design  # The samples given, or else the project's.
    genome: Genome | PathLike | None  # As the user or the sheet stated it.
    notes: list[str]

    def announce(self, outline: Outline) -> None:
        """Say which design the run will use, before any file is read whole."""
        if self.request.show_design:
            self.request.show_design(outline)

    def finish(self, used: Design, parameters: Mapping[str, Any], methods: str) -> Project:
        """Commit the files in `change.run_folder` as a run on the samples `used`."""
        engine = next(it for it in ENGINES.values() if it.request is type(self.request))
        options = engine.options
        lasting = {
            name: _plain(value)
            for name, value in self.request.given.items()
            if not options[name].is_source
        }
        command = _command_line(engine, self.request)
        reports = stored_reports(used, self.change.library)
        require_same_chromosomes(used, reports)
        self.notes.extend(library_notes(used, reports))
        self.change.add_run(
            engine.name, used, parameters, command=command, methods=methods, notes=self.notes,
            arguments=lasting,
        )  # fmt: skip
        return self.change.commit()


@contextmanager
def started(request: Request, sheet: Sheet | None) -> Iterator[Running]:
    """Begin a run. The rows of `sheet` join the project's; without one, the project's are used."""
    with change_project(request.output, request.runtime) as change:
        if sheet is None and not Project.exists(change.folder):
            raise InputError("give a sample sheet (-i), other inputs, or an existing project (-o)")
        if sheet is not None:
            change.merge_design(sheet.design, sheet.path)
        sheet = sheet or Sheet(change.project.design)
        genome = request.genome or sheet.genome
        design = _with_downloads(sheet.design, change.project.design)
        yield Running(request, change, design, genome, list(sheet.notes))


def _with_downloads(given: Design, project: Design) -> Design:
    """No sheet lists the annotation that was downloaded. It serves unless the sheet has its own."""

    def job(row: Sample) -> tuple[str, bool]:
        return row.kind, is_blacklist(row.assay)

    done = set(map(job, given))
    return Design((*given, *(row for row in project if row.origin and job(row) not in done)))


def earlier_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """`Run.arguments` as the engine takes them."""

    def value(plain: Any) -> Any:
        return (
            Lineage(**{k: tuple(it) for k, it in plain.items()}) if type(plain) is dict else plain
        )

    return {name: value(it) for name, it in arguments.items()}


def _plain(value: Any) -> Any:
    """A lineage is not kept as text, because a time point's name may hold `>` or a comma."""
    if isinstance(value, Lineage):
        return asdict(value)
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return str(value) if isinstance(value, Path) else value


def _command_line(engine: Engine, request: Request) -> str:
    """Samples given as a `Design` are left out: the project holds them."""
    words = ["chromview", engine.name]
    for name, value in (request.given | {"genome": genome_argument(request.genome)}).items():
        option = engine.options[name]
        if isinstance(value, bool):
            negated = [f"--no-{option.flag[2:]}"] if option.unset else []
            words += [option.flag] if value else negated
        elif option.many:
            words += [option.flag, *map(str, value)] if value else []
        elif value is not None and not isinstance(value, Design):
            text = option.text(value)
            words += [f"{option.flag}={text}"] if text.startswith("-") else [option.flag, text]
    return shlex.join([*words, "--output-dir", str(absolute(request.output))])
