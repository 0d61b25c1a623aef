"""Every figure that has a name: those of clusters, of analyses, and the heatmaps."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import get_args

from chromview.figures.engines import DRAWINGS
from chromview.figures.exportable import Exportable
from chromview.figures.stacks.contact_maps import contact_figure
from chromview.figures.stacks.heatmaps import heatmap_figure
from chromview.queries.contact_stacks import ContactStack, build_contact_stack
from chromview.queries.search import find_locus
from chromview.results.stack_rows import Centre, Order, StackOptions, orders
from chromview.results.stacks import Stack, build_stack
from chromview.results.study import Study
from chromview.workflows.figure_loci import loci_table, locus_views
from chromview_core.errors import InputError
from chromview_core.genome import Locus
from chromview_core.runtime import Runtime

_PANELS = {name: draw for it in DRAWINGS.values() for name, draw in it.panels.items()}
_VIEWS = {name: view for it in DRAWINGS.values() for name, view in it.views.items()}
_HEATMAPS = {
    "-".join(filter(None, ("heatmap", order, suffix))): StackOptions(order, centre)
    for centre, suffix in zip(get_args(Centre), ("", "tss"), strict=True)
    for order in (None, *get_args(Order))
}


def panel_names() -> list[str]:
    from chromview.workflows.analyses import ANALYSES

    return [*_PANELS, *_VIEWS, *_HEATMAPS, "contacts", "locus", *ANALYSES]


def panel_view(
    study: Study, name: str, runtime: Runtime | None = None, flank: int = 0
) -> Exportable:
    """The panel `NAME` or `NAME:SUBJECT`. Its data are read once, when it is first drawn.

    The subject of a heatmap is a named set, that of `contacts` and `locus` a place, and that of an
    analysis one of its assays or clusterings. A `locus` is drawn with `flank` bases on each side.
    """
    kind, _, subject = name.partition(":")
    if kind in _PANELS:
        if subject:
            raise InputError(f"the panel {kind} takes nothing after a colon")
        return Exportable(kind.replace("-", " ").capitalize(), partial(_PANELS[kind], study))
    if kind in _VIEWS:
        return _VIEWS[kind](study, subject)
    if kind in _HEATMAPS:
        return _heatmap_view(study, replace(_HEATMAPS[kind], set_name=subject), runtime)
    if kind in ("contacts", "locus") and not subject:
        raise InputError(f"say where to draw the {kind}, as {kind}:GENE or {kind}:POSITION")
    if kind == "contacts":
        return contact_view(study, find_locus(study, subject), runtime)
    if kind == "locus":
        return locus_views(study, loci_table([find_locus(study, subject)]), flank)[0]
    from chromview.workflows.analyses import ANALYSES

    if kind not in ANALYSES:
        raise InputError(f"there is no panel {kind}; the panels are: {', '.join(panel_names())}")
    finding = cache(lambda: ANALYSES[kind].run(study, subject or None, runtime))
    return Exportable(ANALYSES[kind].title, lambda page: finding().draw(page))


def analysis_views(study: Study) -> dict[str, list[Exportable]]:
    """By title, each analysis that the study allows, of each of its subjects."""
    from chromview.workflows.analyses import ANALYSES, MissingData

    views: dict[str, list[Exportable]] = {}
    for name, analysis in ANALYSES.items():
        with suppress(MissingData):
            for subject in analysis.choices(study):
                title, source = f"{analysis.title}: {subject}", f"{name}:{subject}"
                view = replace(
                    panel_view(study, source), title=title.removesuffix(": "), source=source
                )
                views.setdefault(analysis.title, []).append(view)
    return views


def stack_view(title: str, stack: Callable[[], Stack]) -> Exportable:
    return Exportable(title, lambda page: heatmap_figure(page, stack()), lambda: stack().table())


def contact_stack_view(stack: Callable[[], ContactStack]) -> Exportable:
    return Exportable(
        "Hi-C over time", lambda page: contact_figure(page, stack()), lambda: stack().table()
    )


def contact_view(study: Study, locus: Locus, runtime: Runtime | None = None) -> Exportable:
    view = contact_stack_view(cache(lambda: build_contact_stack(study, locus, None, runtime)))
    return replace(view, source=f"contacts:{locus}")


def heatmap_views(study: Study) -> list[Exportable]:
    """Those that the study allows."""
    if not study.project.design.libraries().times:
        return []
    options = [StackOptions(order) for order in orders(study)]
    if study.genes is not None:
        options.append(StackOptions(orders(study)[0], "tss"))
    names = {option: name for name, option in _HEATMAPS.items()}
    return [replace(_heatmap_view(study, it, None), source=names[it]) for it in options]


def _heatmap_view(study: Study, options: StackOptions, runtime: Runtime | None) -> Exportable:
    place = " at TSSs" if options.centre == "tss" else ""
    title = f"Heatmaps{place} by {options.order or orders(study)[0]}"
    return stack_view(title, cache(lambda: build_stack(study, options, runtime)))
