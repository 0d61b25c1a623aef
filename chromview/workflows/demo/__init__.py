"""A simulated study, analysed with both engines."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from chromview import __version__
from chromview.project import Project
from chromview.project.folder import PathLike, absolute
from chromview.project.manifest import Engine
from chromview.workflows.chromtime import chromtime
from chromview.workflows.demo.folders import claim_folder, fill_folder
from chromview.workflows.timeless import timeless
from chromview_core.errors import InputError
from chromview_core.runtime import Runtime
from chromview_core.simulate import DEMO, Plan, simulate
from chromview_core.simulate.layout import GENOME_NAME
from chromview_core.simulate.study import SHEET_NAME

_K_BEYOND_PLANTED = 8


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
    if not _is_analysed(folder, inputs, "timeless"):
        ks = 2, plan.k + _K_BEYOND_PLANTED
        project = timeless(folder, samples=sheet, clusters=ks, runtime=runtime)
        project.write_state("locus", notes["showcase"])
    return Project.open(folder)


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


def _is_analysed(folder: Path, inputs: Path, engine: Engine) -> bool:
    """Whether the engine's latest run read these very files."""
    if not Project.exists(folder):
        return False
    project = Project.open(folder)
    run = project.latest(engine)
    if run is None or any(path.parent != inputs for path in run.inputs):
        return False
    return run.id not in project.stale_runs()
