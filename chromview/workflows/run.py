"""Every engine that the samples allow, in order: the window's Analyse button."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from chromview.project import Project
from chromview.project.folder import PathLike, absolute
from chromview.results.study import Study
from chromview.results.summary import summary
from chromview.workflows.add import add
from chromview.workflows.changes.plan import testable_assays
from chromview.workflows.engines import ENGINES
from chromview.workflows.outline import Outline
from chromview.workflows.running import earlier_arguments
from chromview_core.assays import is_expression
from chromview_core.design import Design
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.messages import Note
from chromview_core.runtime import Runtime

Tell = Callable[[Note], object]


def run(
    output: PathLike,
    paths: Sequence[PathLike] | PathLike = (),
    genome: Genome | PathLike | None = None,
    runtime: Runtime | None = None,
    tell: Tell = lambda note: None,
    show_design: Callable[[Outline], object] = lambda outline: None,
) -> Project:
    """Add any files, folders or sheets to the project `output`; find boundaries, changes, clusters.

    Results that are up to date are kept, and stale ones are found again with their options. `tell`
    hears the runs' warnings and then, at the level `result`, what was found and what could not be.
    `show_design` gets the design of each run before its work starts.
    """
    runtime = runtime or Runtime()
    if paths:
        add(output, paths, genome, runtime, lambda note: tell(Note(note, "info")))
    study = Study.load(output)
    stale, refusals = study.stale(runtime), list[str]()
    given: dict[str, Any] = {"genome": genome, "runtime": runtime}
    for engine, assays in _work(study.project.design):
        if engine == "timeless":
            stale |= _outrun_clusters(study)
        given["show_design"] = partial(_headed, show_design, engine)
        for arguments in _due(study, stale, engine, assays):
            refusals += _attempt(engine, study.project, arguments | given, assays)
    earlier, study = {it.id for it in study.project.runs}, Study.load(output)
    if not study.run_ids:
        raise InputError(
            refusals[0] if refusals else "there is nothing to analyse", absolute(output)
        )
    notes = (note for it in study.project.runs if it.id not in earlier for note in it.notes)
    for warning in dict.fromkeys(note for note in notes if note.level == "warning"):
        tell(warning)
    for sentence in (*summary(study), *refusals):
        tell(Note(sentence, "result"))
    return study.project


def _headed(show: Callable[[Outline], object], engine: str, outline: Outline) -> None:
    show(replace(outline, heading=f"Design of the {ENGINES[engine].title.lower()}"))


def _work(design: Design) -> Iterator[tuple[str, list[str]]]:
    """Each engine that has samples, and the assays that it takes one by one."""
    arms = dict.fromkeys(assay for assay, _ in design.arms() if not is_expression(assay))
    if arms:
        yield "chromtime", list(arms)
    testable = testable_assays(design)
    cells = {name: {(it.time, it.condition) for it in own} for name, (_, own) in testable.items()}
    if compared := [name for name in testable if len(cells[name]) > 1]:
        yield "changes", compared
    yield "timeless", []


def _outrun_clusters(study: Study) -> dict[str, str]:
    """Clusters of the regions that a test of changes found, if another has taken its place."""
    if study.clusters is None or not (used := study.clusters.run.parameters.get("changes_runs")):
        return {}
    marks = study.clusters.run.parameters["marks"]
    now = {it.run.id for it in Study.load(study.project.folder).changes if it.assay in marks}
    return {} if now == set(used) else {study.clusters.run.id: "the changes were tested again"}


def _due(
    study: Study, stale: dict[str, str], engine: str, assays: list[str]
) -> Iterator[dict[str, Any]]:
    """The arguments of each run that is needed."""
    shown = [part for part, _ in study.showing.shown]
    parts = [it for it in (*study.showing.left_out, *shown) if it.run.engine == engine]
    if not parts:
        yield {"from_changes": True} if engine == "timeless" else {}
        return
    again = {it.run.id: it.run.arguments or {} for it in parts if it.run.id in stale}
    yield from map(earlier_arguments, again.values())
    if all("assay" in it for it in again.values()):  # Otherwise that run takes every assay.
        known = {it.place[1][:1] for it in parts}
        yield from ({"assay": it} for it in assays if (it,) not in known)


def _attempt(
    engine: str, project: Project, arguments: dict[str, Any], assays: list[str]
) -> Iterator[str]:
    """Why it could not be done. One assay that cannot be does not stop the others."""
    try:
        ENGINES[engine].run(project.folder, **arguments)
    except InputError as error:
        if "assay" in arguments or len(assays) < 2:
            which = f" of {arguments['assay']}" if "assay" in arguments else ""
            yield f"No {ENGINES[engine].title.lower()}{which}: " + error.message
            return
        for assay in assays:
            yield from _attempt(engine, project, arguments | {"assay": assay}, assays)
