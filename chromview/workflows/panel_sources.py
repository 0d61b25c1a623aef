"""Views that need more than a name to be drawn again, such as a locus with its tracks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from chromview.figures.browser.catalogue import arranged, study_tracks
from chromview.figures.browser.figure import locus_figure, locus_table
from chromview.figures.changes import heatmap_view
from chromview.figures.changes.course import course_figure
from chromview.figures.clusters.trajectories import member_figure
from chromview.figures.description import Figure, Page
from chromview.figures.edits import About, Edits, Scale, limited
from chromview.figures.exportable import Exportable
from chromview.figures.locus.bookmarks import Bookmark, bookmarks_from_json, bookmarks_to_json
from chromview.figures.locus.frame import Emphasis
from chromview.figures.locus.layout import TrackArrangement
from chromview.figures.locus.signal import SignalTrack
from chromview.results.change_rows import changes_of, row_number
from chromview.results.changes import Changes
from chromview.results.study import Study
from chromview_core.errors import InputError
from chromview_core.genome import Locus


def arranged_locus_view(
    study: Study,
    loci: Sequence[Locus],
    layout: TrackArrangement,
    bookmarks: Sequence[Bookmark],
    cluster: tuple[str, int] | None = None,
) -> Exportable:
    """One locus, or two side by side. `cluster` stands out."""
    emphasis, tracks = Emphasis(cluster=cluster), arranged(study_tracks(study), layout)
    near = [it for it in bookmarks if any(it.locus.chrom == locus.chrom for locus in loci)]

    def build(page: Page) -> Figure:
        own, chosen = _moved(study, loci, page.edits), _chosen(study, layout, page.edits)
        figure = locus_figure(study, own, page, chosen, near, emphasis=emphasis)
        names = {it.name(chosen.style(it.key)): it for it in tracks}
        shown = [name for name, it in names.items() if not it.is_hidden(chosen.style(it.key))]
        about = replace(figure.about or About(), charts=tuple(names), shown=tuple(shown))
        x = Scale("Position", loci[0].start + 1, loci[0].end) if len(loci) == 1 else None
        return replace(figure, about=replace(about, x=x))

    details = {
        "loci": [vars(it) for it in loci],
        "tracks": replace(layout, order=tuple(it.key for it in tracks)).to_json(),
        "bookmarks": bookmarks_to_json(near),
        "cluster": cluster,
    }
    table = partial(locus_table, study, loci, layout, emphasis)
    return Exportable(f"Locus {' and '.join(map(str, loci))}", build, table, "locus", details)


def _locus_again(study: Study, details: Mapping[str, Any]) -> Exportable:
    layout = TrackArrangement.from_json(details["tracks"])
    for track in study_tracks(study):
        if track.key not in layout.order:  # The project has gained it since.
            layout = layout.restyled(track.key, hidden=True)
    loci, cluster = [Locus(**it) for it in details["loci"]], details["cluster"]
    bookmarks = bookmarks_from_json(details["bookmarks"])
    return arranged_locus_view(study, loci, layout, bookmarks, cluster and (cluster[0], cluster[1]))


def _moved(study: Study, loci: Sequence[Locus], edits: Edits) -> Sequence[Locus]:
    if len(loci) > 1 or edits.x == (None, None) or study.project.genome is None:
        return loci
    chrom = loci[0].chrom
    first, last = limited((loci[0].start + 1, loci[0].end), edits.x)
    if first < 1 or last > (size := study.project.genome.sizes[chrom]):
        raise InputError(f"{chrom} runs from 1 to {study.project.genome.sizes[chrom]:,}")
    return [Locus(chrom, int(first) - 1, min(size, int(last)))]


def _chosen(study: Study, layout: TrackArrangement, edits: Edits) -> TrackArrangement:
    tracks = {it: it.name(layout.style(it.key)) for it in study_tracks(study)}
    is_chosen = any(name in edits.charts for name in tracks.values())
    for track, name in tracks.items():
        if is_chosen:
            layout = layout.restyled(track.key, hidden=name not in edits.charts)
        if isinstance(track, SignalTrack) and edits.y[1] is not None:
            layout = layout.restyled(track.key, y_max=limited((0, 1), (None, edits.y[1]))[1])
    return layout


def member_view(study: Study, details: Mapping[str, Any]) -> Exportable:
    """`details` has the `regions` of a region or pair by name, their `sides`, and a `title`."""
    clusters, names = study.clusters, details["regions"]
    rows = [clusters.regions["name"].index_of(name) for name in names] if clusters else [None]
    if clusters is None or None in rows:
        raise InputError(f"the clusters that are shown have no region {' or '.join(names)}")
    ends = dict(zip(("region", "region2"), rows, strict=False))
    members = pl.DataFrame({"condition": clusters.conditions, **ends})

    def build(page: Page) -> Figure:
        return member_figure(page, clusters, members, details["sides"], details["title"])

    return Exportable("Trajectories of the selection", build, None, "member", details)


def course_view(changes: Changes, number: int, title: str) -> Exportable:
    """The level of one row of `Changes.table`."""
    details = {"assay": changes.assay, "title": title}
    details |= changes.table["name", "start"].row(number, named=True)
    build = partial(course_figure, changes=changes, number=number, title=title)
    return Exportable(title, build, None, "course", details)


def _course_again(study: Study, details: Mapping[str, Any]) -> Exportable:
    changes = changes_of(study, details["assay"])
    number = row_number(changes, details) if "start" in details else None
    if number is None:  # A later run may give the region other ends.
        number = changes.table["name"].index_of(details["name"])
    if number is None:
        raise InputError(f"{details['name']} was not tested for changes in {changes.assay}")
    return course_view(changes, number, details["title"])


DETAILED: dict[str, Callable[[Study, Mapping[str, Any]], Exportable]] = {
    "locus": _locus_again,
    "member": member_view,
    "changes-heatmap": heatmap_view,
    "course": _course_again,
}
