"""From files, folders and sheets to samples in a project, without a run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from chromview.project import Project
from chromview.project.folder import PathLike, absolute, absolute_paths
from chromview.workflows.inputs import import_samples
from chromview_core.design import Design
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.runtime import Runtime
from chromview_core.sheets.proposal import propose
from chromview_core.sheets.sheet import Sheet


def add(
    output: PathLike,
    paths: Sequence[PathLike] | PathLike,
    genome: Genome | PathLike | None = None,
    runtime: Runtime | None = None,
    tell: Callable[[str], object] = lambda note: None,
) -> Project:
    """Add samples to the project `output`, which is made if need be. `tell` hears of guesses."""
    given = absolute_paths(paths)
    project = Project.open(output) if Project.exists(absolute(output)) else None
    before = project.design if project else Design()
    sheet = proposed(given, before).settled(given[0])
    for note in sheet.notes:
        tell(note)
    if sheet.passed_over:
        tell(f"{len(sheet.passed_over):,} files or folders were passed over; `check` lists why")
    genome = genome or (project.genome if project else None) or sheet.genome
    return import_samples(output, before.joined(sheet.design), genome, runtime, before)


def proposed(paths: Sequence[Path], known: Design) -> Sheet:
    """Names of files that are samples already are not asked about again."""
    sheet = propose(paths, known.samples)
    if not len(sheet.design) and not sheet.genome:
        cause = "\n".join(
            ["there is no file here that chromview reads", *map(str, sheet.passed_over[:5])]
        )
        raise InputError(cause, paths[0] if len(paths) == 1 else None)
    files = set(known.files)
    is_new = any(row.sheet or row.file not in files for row in sheet.design)
    return sheet if is_new else replace(sheet, questions=())
