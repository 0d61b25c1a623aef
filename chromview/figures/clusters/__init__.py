"""Figures of trajectory clusters."""

from collections.abc import Callable, Iterator
from functools import partial

from chromview.figures.clusters.funnel import funnel_figure
from chromview.figures.clusters.lineage import lineage_figure
from chromview.figures.clusters.selection import selection_figure
from chromview.figures.clusters.trajectories import Split, trajectories_figure
from chromview.figures.description import Figure, Page
from chromview.figures.exportable import Picture
from chromview.figures.style import project_page
from chromview.results.clusters import SIDES, Clustering, Clusters
from chromview.results.study import Study
from chromview_core.errors import InputError


def _clusters(study: Study) -> Clusters:
    if study.clusters is None:
        raise study.lacking("trajectory clusters", "timeless")
    return study.clusters


def _clustering(study: Study, name: str) -> Clustering:
    clusters = _clusters(study)
    if name and name not in clusters.clusterings:
        cause = f"this run did not cluster {name}, only {', '.join(clusters.clusterings)}"
        raise InputError(cause, study.project.folder)
    return clusters.clusterings[name] if name else clusters.main


def _trajectories(name: str, split: Split, study: Study, page: Page) -> Figure:
    return trajectories_figure(page, _clusters(study), _clustering(study, name), split)


def _selection(name: str, study: Study, page: Page) -> Figure:
    return selection_figure(page, _clustering(study, name))


def report_pictures(study: Study) -> Iterator[Picture]:
    if clusters := study.clusters:
        page = project_page(study.project)
        for name, it in clusters.clusterings.items():
            yield Picture(f"Trajectories: {name}", trajectories_figure(page, clusters, it))
            yield Picture(f"Choice of K: {name}", selection_figure(page, it), is_folded=True)
        funnel = funnel_figure(page, clusters)
        yield Picture("Regions and loops kept at each step", funnel, is_folded=True)


SPLIT_PANELS: dict[Split, str] = {
    "": "trajectories",
    "set": "init-multi",
    "condition": "trajectories-by-condition",
}

# A name without a suffix draws the run's main clustering.
PANELS: dict[str, Callable[[Study, Page], Figure]] = {
    **{panel: partial(_trajectories, "", split) for split, panel in SPLIT_PANELS.items()},
    "model-selection": partial(_selection, ""),
    "funnel": lambda study, page: funnel_figure(page, _clusters(study)),
    "lineage": lambda study, page: lineage_figure(page, _clusters(study).lineage),
    **{
        f"{panel}-{name}": partial(_trajectories, name, split)
        for split, panel in SPLIT_PANELS.items()
        for name, sides in SIDES.items()
        if split != "set" or len(sides) == 2
    },
    **{f"model-selection-{name}": partial(_selection, name) for name in SIDES},
}
