"""Figures of the regions, loops and genes that change."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any

from chromview.figures.changes.heatmap import heatmap_figure
from chromview.figures.changes.scatter import PLOTS, plots_of, scatter_figure
from chromview.figures.description import Figure, Page
from chromview.figures.exportable import Exportable, Picture
from chromview.figures.style import project_page
from chromview.results.change_heatmap import STATE, build_heatmap
from chromview.results.change_rows import changes_of
from chromview.results.changes import Changes
from chromview.results.comparisons import clearest_comparison, direct_comparisons, named_comparison
from chromview.results.study import Study


def _split(study: Study, subject: str) -> tuple[Changes, str]:
    """`ASSAY` or `ASSAY:MORE`, where an assay's own name may have a colon."""
    known = [it.assay for it in study.changes if f"{subject}:".startswith(f"{it.assay}:")]
    assay = max(known, key=len, default=subject.partition(":")[0])
    return changes_of(study, assay or None), subject[len(assay) + 1 :]


def heatmap_view(study: Study, details: Mapping[str, Any]) -> Exportable:
    """`details` has the `assay`, and any choices of the Changes tab."""
    changes = changes_of(study, details["assay"])
    heatmap = cache(partial(build_heatmap, study, changes, details.get("group_by", "")))

    def build(page: Page) -> Figure:
        return heatmap_figure(page, heatmap(), details.get("genes", ()), details.get("beside"))

    return Exportable(f"Heatmap of {changes.assay}", build, None, "changes-heatmap", details)


def _named_heatmap(study: Study, subject: str) -> Exportable:
    """As it was last set in the window, unless the subject names genes."""
    changes, names = _split(study, subject)
    details = study.project.read_state(STATE, {}) | {"assay": changes.assay}
    if genes := names.replace(",", " ").split():
        details["genes"] = genes
    return heatmap_view(study, details)


def plot_view(plot: str, study: Study, subject: str) -> Exportable:
    changes, key = _split(study, subject)
    layout = changes.layout
    comparisons = [named_comparison(layout, key)] if key else direct_comparisons(layout)
    build = partial(scatter_figure, changes=changes, plots=[plot], comparisons=comparisons)
    return Exportable(f"{PLOTS[plot][0]} plot of {changes.assay}", build, None, f"{plot}:{subject}")


def change_pictures(study: Study) -> Iterator[Picture]:
    if not study.changes:
        return
    first, page = changes_of(study), project_page(study.project)
    heatmap = _named_heatmap(study, "")
    yield Picture(heatmap.title, heatmap.build(page))
    for changes in study.changes:
        plots = scatter_figure(page, changes, plots_of(changes), [clearest_comparison(changes)])
        yield Picture(f"{changes.assay}, where most changes", plots, changes is not first)


VIEWS: dict[str, Callable[[Study, str], Exportable]] = {
    "changes": _named_heatmap,
    **{plot: partial(plot_view, plot) for plot in PLOTS},
}
