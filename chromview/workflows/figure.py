"""Drawing a locus, many loci or named panels to a file."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from chromview.figures.compose import Part, compose
from chromview.figures.edits import LOOKS, Edits
from chromview.figures.export import (
    DEFAULT_DPI,
    Output,
    format_of,
    save_composition,
    save_view,
    save_views,
)
from chromview.figures.theme import THEMES
from chromview.project import Import, Project, change_project
from chromview.project.folder import PathLike, absolute
from chromview.queries.search import find_locus
from chromview.results.sets import load_set
from chromview.results.study import Study, as_study
from chromview.workflows.figure_loci import loci_table, locus_views, read_loci
from chromview.workflows.saved_figures import SavedFigure, page_of, saved_figure
from chromview_core.design import Design
from chromview_core.errors import InputError, explain
from chromview_core.genome import Locus
from chromview_core.runtime import Runtime

Loci = PathLike | Sequence[Locus] | pl.DataFrame

_MOST_COLUMNS = 6


def figure(
    project: Study | Project | PathLike,
    output: PathLike,
    *,
    locus: str | Locus | None = None,
    loci: Loci | None = None,
    set_name: str | None = None,
    panel: str | Sequence[str] | None = None,
    saved: str | None = None,
    runs: Sequence[str] = (),
    latest: bool = False,
    width_mm: float | None = None,
    height_mm: float | None = None,
    font_size: float | None = None,
    dpi: float = DEFAULT_DPI,
    theme: str | None = None,
    scale: str | None = None,
    form: str | None = None,
    flank: int = 0,
    columns: int = 1,
    tsv: bool = False,
    caption: bool = False,
    warn: Callable[[str], object] = warnings.warn,
    runtime: Runtime | None = None,
) -> list[Path]:
    """Draw one of `locus`, `loci` (a BED file or the loci themselves), `set_name`, `panel` or the
    figure `saved` under that name.

    Several panels make one lettered figure, in `columns`. A saved figure shows the results that it
    was made with, unless `latest` or `runs` asks for others. `warn` hears of stale runs, of loci
    that are left out, and of a figure that passes a page. Returns the files written.
    """
    runtime, path = runtime or Runtime(), absolute(output)
    if sum(subject is not None for subject in (locus, loci, set_name, panel, saved)) != 1:
        raise InputError(
            "give exactly one of a locus, loci, a set, panels or a saved figure to draw"
        )
    looks = {"scale": scale, "form": form}
    _check_choices(columns, theme=theme, **looks)
    format_of(path)
    study = as_study(project, runs)
    given = {"width_mm": width_mm, "height_mm": height_mm, "font_size": font_size, "theme": theme}
    sheet = SavedFigure() if saved is None else saved_figure(study.project, saved)
    sheet = replace(sheet, **{name: it for name, it in given.items() if it is not None})  # type: ignore[arg-type]
    edits = Edits(footnotes=not caption, looks=tuple((k, it) for k, it in looks.items() if it))
    page = replace(page_of(study, sheet), edits=edits)
    settings = Output(page, dpi, tsv, caption or saved is not None)

    if saved is not None:
        parts = _saved_parts(study, sheet, latest or bool(runs), warn, runtime)
        parts = [
            replace(it, edits=replace(it.edits, looks=it.edits.looks + edits.looks)) for it in parts
        ]
    else:
        for warning in study.warnings(runtime):
            warn(warning)
        names = [panel] if isinstance(panel, str) else panel
        if names is None or any(it.startswith(("heatmap", "locus")) for it in names):
            study = _with_all_signal(study, warn, runtime)
        if names is None:
            views = locus_views(study, _loci(study, locus, loci, set_name, warn), flank)
        else:
            from chromview.workflows.panels import panel_view

            views = [panel_view(study, it, runtime, flank) for it in names]
        parts = [Part(view, 1 / columns, edits=edits) for view in views]

    path.parent.mkdir(parents=True, exist_ok=True)
    if loci is not None or set_name is not None:
        return save_views(views, path, settings, runtime)
    if saved is None and len(views) == 1:
        return save_view(views[0], path, settings, runtime)
    runtime.report("Drawing")
    whole = compose(page, parts, sheet.capitals)
    written = save_composition(whole, path, settings, runtime)
    for warning in whole.warnings:
        warn(warning)
    return written


def _check_choices(columns: int, **given: str | None) -> None:
    known = {"theme": list(THEMES)} | {name: list(values) for name, (_, values) in LOOKS.items()}
    for name, value in given.items():
        if value is not None and value not in known[name]:
            raise InputError(f"the {name} must be {' or '.join(known[name])}, not {value}")
    if not 1 <= columns <= _MOST_COLUMNS:
        raise InputError(f"the number of columns must be from 1 to {_MOST_COLUMNS}, not {columns}")


def _saved_parts(
    study: Study, sheet: SavedFigure, follows: bool, warn: Callable[[str], object], runtime: Runtime
) -> list[Part]:
    from chromview.workflows.composing import Composer

    sheet, composer = sheet.following(study) if follows else sheet, Composer(study, runtime)
    for warning in composer.warnings(sheet, runtime):
        warn(warning)
    if sheet != sheet.following(study):
        warn("The project has other results than the figure was made with; `latest` draws those.")
    return composer.parts(sheet)


def _loci(
    study: Study,
    locus: str | Locus | None,
    loci: Loci | None,
    set_name: str | None,
    warn: Callable[[str], object],
) -> pl.DataFrame:
    if locus is not None:
        return loci_table([find_locus(study, locus) if isinstance(locus, str) else locus])
    if loci is None:
        return load_set(study.project, set_name or "")
    if isinstance(loci, pl.DataFrame):
        return loci
    if isinstance(loci, Sequence) and not isinstance(loci, str):
        return loci_table(loci)
    table, left_out = read_loci(study, absolute(loci))
    if left_out:
        warn(left_out)
    return table


def _with_all_signal(study: Study, warn: Callable[[str], object], runtime: Runtime) -> Study:
    """A run of one assay reads only that one, but a picture of a locus is of them all."""
    project = study.project
    unread = Design(
        tuple(it for it in project.design.libraries() if not project.library.report(it))
    )
    if not len(unread):
        return study
    try:
        with change_project(project.folder, runtime) as change:
            change.load(Import.all_of(unread))
            return replace(study, project=change.commit())
    except (InputError, OSError) as error:
        assays = ", ".join(it or "signal" for it in unread.assays)
        warn(f"Left out {assays}, which could not be read into the project: {explain(error)}.")
        return study
