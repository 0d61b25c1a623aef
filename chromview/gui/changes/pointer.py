"""What hovering, clicking and dragging do on the heatmap and the plots."""

from collections.abc import Callable

import polars as pl

from chromview.figures.changes.heatmap import GROUP
from chromview.figures.locus.track import lines
from chromview.figures.picking import Catch, Hit
from chromview.gui.changes.items import change_at
from chromview.gui.charts import ChartView
from chromview.gui.session import Session
from chromview.queries.change_filters import ChangeFilter, with_changes
from chromview.results.change_heatmap import Heatmap
from chromview.results.change_rows import changes_of, named_rows
from chromview.results.change_words import row_in_words
from chromview.results.changes import Changes
from chromview.results.comparisons import comparison_key
from chromview.results.kind import Listing, Source
from chromview.results.listings import row_span
from chromview.results.wording import counted
from chromview_core.arrays import Ints
from chromview_core.changes.layout import Comparison


class Pointer:
    """It is silent while the figure on screen is older than the one asked for."""

    def __init__(self, session: Session, view: ChartView, visited: Callable[[], object]) -> None:
        self._session, self._view, self._visited = session, view, visited
        self._changes: Changes | None = None
        self._title = ""
        self._heatmap: Callable[[], Heatmap] | None = None
        self._comparison: Comparison | None = None
        view.describe = self._describe
        view.clicked.connect(self._visit)
        view.selected.connect(self._take)

    def follow(
        self,
        changes: Changes | None,
        title: str = "",
        heatmap: Callable[[], Heatmap] | None = None,
        comparison: Comparison | None = None,
    ) -> None:
        self._changes, self._title = changes, title
        self._heatmap, self._comparison = heatmap, comparison

    def _row_at(self, hit: Hit) -> tuple[Changes, int] | None:
        study = self._session.study
        if not (study and self._view.is_current) or hit.id is None or hit.id < 0:
            return None
        return changes_of(study, hit.tag), hit.id

    def _describe(self, hit: Hit) -> str:
        study = self._session.study
        if hit.tag == GROUP or not (study and (found := self._row_at(hit))):
            return hit.tip
        changes, number = found
        name, place, *sentences = row_in_words(study, changes, number)
        return lines(f"{changes.assay}: {name}", place, *sentences[:4])

    def _visit(self, hit: Hit) -> None:
        if hit.tag == GROUP:
            if self._heatmap and self._view.is_current:
                heatmap = self._heatmap()
                first, last = heatmap.edges[hit.id : hit.id + 2]
                self._list(heatmap.blocks[0].rows[first:last], heatmap.groups[hit.id].name)
        elif found := self._row_at(hit):
            changes, number = found
            self._session.select(item=change_at(changes, number))
            if span := row_span(changes.table.row(number, named=True)):
                self._visited()
                self._session.reveal(span)

    def _take(self, catch: Catch) -> None:
        """On the heatmap, the rows that the box spans in any assay."""
        if not self._view.is_current:
            return
        rows = catch.ids
        if self._heatmap:
            first, last = (round(it) for it in sorted(catch.y))
            rows = self._heatmap().blocks[0].rows[first : max(last, first + 1)]
        self._list(rows, f"{counted(len(rows), 'row')} from {self._title}")

    def _list(self, rows: Ints, what: str) -> None:
        study, changes, comparison = self._session.study, self._changes, self._comparison
        if not (study and changes and len(rows)):
            return
        title, layout = f"{changes.assay}: {what}", changes.layout
        wanted = ChangeFilter(comparison=comparison_key(layout, comparison) if comparison else "")

        def work(_: object) -> pl.DataFrame:
            table = named_rows(study, changes.assay)[rows]
            if table["gene"].is_null().all():
                table = table.drop("gene", "tss_distance")
            listing = Listing(Source("loci"), table, steps=changes.table[rows], layout=layout)
            return with_changes(table, listing, wanted)[0]

        def done(table: pl.DataFrame) -> None:
            if self._session.study is study:
                self._session.loci_requested.emit(title, table)

        self._session.jobs.start("Listing the rows", work, done, quiet=True)
