"""A simulated study, analysed with every engine."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from chromview.figures.browser.catalogue import study_tracks
from chromview.figures.browser.figure import locus_figure
from chromview.figures.changes import VIEWS
from chromview.figures.clusters import PANELS
from chromview.figures.description import Figure, Page
from chromview.figures.export import save_figure
from chromview.figures.locus.layout import STATE as TRACKS_STATE
from chromview.figures.locus.layout import Style, TrackArrangement
from chromview.figures.style import project_page
from chromview.project import Project
from chromview.project.folder import PathLike, absolute
from chromview.results.study import Study
from chromview.version import __version__
from chromview.workflows.changes import changes
from chromview.workflows.chromtime import chromtime
from chromview.workflows.demo.folders import claim_folder, fill_folder
from chromview.workflows.timeless import timeless
from chromview_core.errors import InputError
from chromview_core.genome import Locus
from chromview_core.runtime import Runtime
from chromview_core.simulate import DEMO, Plan, simulate
from chromview_core.simulate.landscape import GENOME_NAME
from chromview_core.simulate.study import SHEET_NAME

_K_BEYOND_PLANTED = 4
_FIRST_TRACKS = ("signal/H3K27ac", "loops", "regions", "genes")
_TITLE = "Simulated data"
_DPI = 200


def demo(
    output: PathLike, *, seed: int = 0, plan: Plan = DEMO, runtime: Runtime | None = None
) -> Project:
    """Simulate a study inside the project `output`, analyse it, and choose what is shown first.

    What an earlier call with the same seed has done is not done again.
    """
    runtime = runtime or Runtime()
    folder, plan = absolute(output), replace(plan, seed=seed)
    _require_demo_or_new(folder)
    inputs, notes = claim_folder(folder, f"simulated-seed{seed}")
    if notes is None or notes.get("made_by") != _made_by(plan):
        notes = fill_folder(inputs, partial(_simulate, plan, runtime))
    sheet = inputs / SHEET_NAME
    if not _is_analysed(folder, inputs, "chromtime"):
        chromtime(folder, samples=sheet, runtime=runtime)
    if not _is_analysed(folder, inputs, "changes"):
        changes(folder, samples=sheet, runtime=runtime)
    is_new = not _is_analysed(folder, inputs, "timeless")
    if is_new:
        timeless(folder, samples=sheet, clusters=(2, plan.k + _K_BEYOND_PLANTED), runtime=runtime)
    project = Project.open(folder)
    if is_new or project.read_state("locus") is None:
        project.write_state("locus", notes["showcase"])
    if project.read_state(TRACKS_STATE) is None:
        project.write_state(TRACKS_STATE, _first_layout(project).to_json())
    return project


def write_demo_figures(project: Project, runtime: Runtime | None = None) -> Path:
    """Draw the first locus, the changes and the clusters. Returns their folder."""
    runtime = runtime or Runtime()
    study, locus = Study.load(project), Locus(**project.read_state("locus"))
    builders: dict[str, Callable[[Study, Page], Figure]] = {
        "locus": lambda study, page: locus_figure(study, locus, page, title=_TITLE),
        "changes": lambda study, page: VIEWS["changes"](study, "").build(page),
        **{name: PANELS[name] for name in ("trajectories", "model-selection", "funnel")},
    }

    def write(folder: Path) -> dict[str, Any]:
        for done, (name, build) in enumerate(builders.items()):
            runtime.report("Drawing figures", done / len(builders))
            figure = build(study, project_page(project))
            for suffix in (".pdf", ".png"):
                save_figure(figure, folder / f"{name}{suffix}", _DPI)
        return {}

    folder, _ = claim_folder(project.folder, "figures")
    fill_folder(folder, write)
    return folder


def _first_layout(project: Project) -> TrackArrangement:
    """Few enough tracks for one screen. The others are a click away."""
    study, (first, *others) = Study.load(project), project.design.libraries().conditions
    mark = study.boundaries[0].assay
    shown = (f"signal/{mark}", f"boundaries/{mark}/{first}", *_FIRST_TRACKS)
    styles = {}
    for track in study_tracks(study):
        rows = tuple(row for row in track.all_rows() if set(others) & set(row.split()))
        styles[track.key] = Style(hidden_rows=rows) if track.key in shown else Style(hidden=True)
    return TrackArrangement(styles=styles)


def _require_demo_or_new(folder: Path) -> None:
    if folder.is_file():
        raise InputError("this is a file, and a project is a folder", folder)
    if Project.exists(folder):
        project = Project.open(folder)
        if project.genome.name != GENOME_NAME if project.genome else len(project.design):
            raise InputError("this project holds other data; give the demo its own (-o)", folder)


def _made_by(plan: Plan) -> str:
    return f"chromview {__version__}, {plan}"


def _simulate(plan: Plan, runtime: Runtime, folder: Path) -> dict[str, Any]:
    return {"made_by": _made_by(plan), "showcase": asdict(simulate(folder, plan, runtime).showcase)}


def _is_analysed(folder: Path, inputs: Path, engine: str) -> bool:
    """Whether the engine's latest run read these very files."""
    if not Project.exists(folder):
        return False
    project = Project.open(folder)
    run = project.latest(engine)
    if run is None or any(path.parent != inputs for path in run.inputs):
        return False
    return run.id not in project.changed_inputs()
