"""The results table: which list it shows, and how it follows the other views."""

from dataclasses import replace
from pathlib import Path

import polars as pl
from qtpy.QtCore import QItemSelectionModel, QModelIndex, Qt, Signal
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QComboBox, QStackedLayout, QWidget

from chromview.gui.results.fetching import Answer, Request, fetch
from chromview.gui.results.filter_bar import FilterBar
from chromview.gui.results.items import item_name, item_of
from chromview.gui.results.model import ResultsModel
from chromview.gui.results.row_actions import RowActions
from chromview.gui.session import ClusterRef, Session
from chromview.gui.toolkit.controls import refill
from chromview.gui.toolkit.frames import FrameView
from chromview.gui.toolkit.layouts import hbox, holder, vbox
from chromview.gui.toolkit.style import ElidedLabel, EmptyState, plain
from chromview.project import Run
from chromview.queries.filters import Filter, Order
from chromview.results.kind import Listing, Source
from chromview.results.listings import engine_sources, row_span

_HINT = "Press Analyse, and every peak, region and pair is listed here."


class ResultsPanel(QWidget):
    row_visited = Signal()
    filled = Signal(bool)  # Whether there is anything to list.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._folder: Path | None = None
        self._source: Source | None = None
        self._order = Order()
        self._loci: tuple[Source, pl.DataFrame] | None = None
        self._listing: Listing | None = None
        self._cluster = session.selection.cluster
        self._wanted: Request | None = None
        self._shown: Answer | None = None
        self._is_busy = self._is_following = False
        self.model = ResultsModel(session)
        self.view = FrameView(self.model)
        self.filters = FilterBar(session)
        self.source_box = QComboBox()
        self.source_box.setFixedWidth(190)
        self.summary = ElidedLabel()
        own = self.row_actions = RowActions(session, self.view)
        buttons = own.meaning_button, own.save_button, own.more_button
        bar = hbox(self.source_box, self.filters, (None, 1), *buttons, spacing=4)
        table = vbox(bar, self.view, self.summary, margins=(6, 0, 0, 0), spacing=4)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(EmptyState("table", "No results yet", _HINT))
        self._pages.addWidget(holder(table))
        self.setMinimumWidth(700)  # Or a list with many filters would push the window off screen.
        header = self.view.horizontalHeader()
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.view.setSortingEnabled(True)
        header.sortIndicatorChanged.connect(self._sort)
        self.view.selectionModel().currentRowChanged.connect(self._visit)
        self.view.clicked.connect(self._visit)
        self.source_box.activated.connect(self._choose_source)
        own.saved.connect(self._set_saved)
        self.filters.edited.connect(self._filter_edited)
        session.study_changed.connect(self._study_changed)
        session.selection_changed.connect(self._selection_changed)
        session.state_changed.connect(self._state_changed)
        session.loci_requested.connect(self._list_loci)
        session.step_requested.connect(self.step)

    def menu_actions(self) -> list[QAction]:
        return self.row_actions.exports

    def show_source(self, source: Source) -> None:
        self._source = source
        self._refresh()

    def show_results_of(self, run: Run) -> None:
        """Unless the table lists that engine's results already."""
        own = engine_sources(self._session.study, run.engine) if self._session.study else {}
        if own and self._source not in own:
            self._source = next(iter(own))
            self._filter_edited()

    def step(self, direction: int) -> None:
        """To the next or previous row. Without a current one, start from the locus in view."""
        rows, locus = self.model.frame, self._session.locus
        current = self.view.currentIndex()
        number = current.row() + direction if current.isValid() else 0
        if not current.isValid() and locus and len(rows) and self._order.column in ("", "chrom"):
            beyond = (pl.col("start") + pl.col("end") - locus.start - locus.end) * direction > 0
            ahead = rows.select(((pl.col("chrom") == locus.chrom) & beyond).arg_true()).to_series()
            number = ahead[0 if direction > 0 else -1] if len(ahead) else 0
        if 0 <= number < len(rows):
            self.view.setCurrentIndex(self.model.index(number, max(0, current.column())))
        else:
            self._session.message.emit("No more rows in the results table")

    def _study_changed(self) -> None:
        study = self._session.study
        self._listing = None
        folder = study.project.folder if study else None
        if folder != self._folder:
            self._folder, self._loci, self._shown = folder, None, None
            self.row_actions.follow(None)
            saved = self._session.recall("table", {})
            self._source = Source(saved["kind"], tuple(saved["key"])) if saved else None
            self._order = Order(**saved.get("order", {}))
            kept = Filter(**saved.get("filter", {}))
            self.filters.set_filter(replace(kept, overall=tuple(kept.overall)))  # JSON has lists.
            self._show_rows(pl.DataFrame())
        self._refresh()

    def _state_changed(self, name: str) -> None:
        if name == "sets":
            self._listing = None
            self._refresh()

    def _set_saved(self, source: Source) -> None:
        self.filters.set_filter(Filter())
        self._source = source
        self._remember()

    def _list_loci(self, title: str, loci: pl.DataFrame) -> None:
        source = Source("loci", (title,), title)
        self._loci, self._listing, self._order = (source, loci), None, Order()
        self.filters.set_filter(Filter())
        self.show_source(source)

    def _choose_source(self, index: int) -> None:
        assert self._shown is not None
        source = self._shown.sources[index]
        if source.kind == "set":  # It is shown whole.
            self.filters.set_filter(Filter())
        elif source.kind == "members":
            self.filters.set_filter(replace(self.filters.filter, cluster=None))
        self._source = source
        self._filter_edited()

    def _sort(self, column: int, direction: Qt.SortOrder) -> None:
        if not self._is_following:
            name = self.model.columns[column] if column >= 0 else ""
            self._order = Order(name, direction == Qt.SortOrder.DescendingOrder)
            self._remember()
            self._refresh()

    def _filter_edited(self) -> None:
        cluster = self.filters.filter.cluster
        self._cluster = ClusterRef(*cluster) if cluster else None
        self._session.select(cluster=self._cluster)
        self._remember()
        self._refresh()

    def _selection_changed(self) -> None:
        cluster = self._session.selection.cluster
        if cluster != self._cluster:
            self._cluster = cluster
            if cluster:
                self._source = Source("members", (cluster.clustering,))
            key = (cluster.clustering, cluster.number) if cluster else None
            self.filters.set_filter(replace(self.filters.filter, cluster=key))
            self._refresh()
        self._mark_selected()

    def _refresh(self) -> None:
        study = self._session.study
        self._wanted = None
        if study:
            chosen = self._source, self.filters.filter, self._order
            self._wanted = Request(study, *chosen, self._listing, self._loci)
            self._fetch(self._wanted)

    def _fetch(self, request: Request) -> None:
        """One request at a time, so that typing cannot pile up threads."""
        title = "Listing the results"

        def done(answer: Answer | None) -> None:
            self._is_busy = False
            if self._wanted is request:
                self._show(answer)
            elif self._wanted:
                self._fetch(self._wanted)

        def failed(error: BaseException) -> None:
            self._is_busy = False
            self._session.jobs.failed.emit(title, error)

        if not self._is_busy:
            self._is_busy = True
            self._session.jobs.start(title, lambda _: fetch(request), done, failed, quiet=True)

    def _show(self, answer: Answer | None) -> None:
        self._shown, self._listing = answer, answer.listing if answer else None
        self._pages.setCurrentIndex(answer is not None)
        self.row_actions.follow(answer)
        if answer is None:
            self.filled.emit(False)
            self._show_rows(pl.DataFrame())
            return
        source = self._source = answer.listing.source
        titles = {place: it.title for place, it in enumerate(answer.sources)}
        refill(self.source_box, titles, answer.sources.index(source))
        self.source_box.setToolTip(plain(f"The table lists: {source.title}"))
        self.filters.set_listing(answer.listing)
        self.filled.emit(True)
        self.model.listed = source.key
        self.summary.setText(f" {answer.missing}{answer.count}")
        if answer.missing:
            self._session.message.emit(answer.missing)
        self._show_rows(answer.rows, is_new=answer.listing is not answer.request.listing)

    def _remember(self) -> None:
        """Only what the user did is saved, so that merely opening a project writes nothing."""
        if self._source:
            lasting = vars(replace(self.filters.filter, cluster=None))
            state = {**vars(self._source), "order": vars(self._order), "filter": lasting}
            self._session.remember("table", state)

    def _show_rows(self, rows: pl.DataFrame, is_new: bool = True) -> None:
        columns = self.model.shown_columns(rows, self._listing.table if self._listing else rows)
        was_empty = self.model.frame.is_empty()
        self._is_following = True
        self.model.set_frame(rows, columns)
        sorted_by = columns.index(self._order.column) if self._order.column in columns else -1
        self.view.horizontalHeader().setSortIndicator(
            sorted_by, Qt.SortOrder(self._order.descending)
        )
        self._is_following = False
        if is_new or was_empty:
            self.view.fit_columns()
        self.view.scrollToTop()
        self._mark_selected(scroll=is_new)

    def _visit(self, index: QModelIndex) -> None:
        answer = self._shown
        if self._is_following or not index.isValid() or answer is None:
            return
        row = self.model.frame.row(index.row(), named=True)
        if answer.request.study is self._session.study:
            self._is_following = True
            self._session.select(item=item_of(answer.request.study, answer.listing,
                                              answer.request.filter, row))  # fmt: skip
            self._is_following = False
        if span := row_span(row):
            self.row_visited.emit()
            self._session.reveal(span)

    def _mark_selected(self, scroll: bool = True) -> None:
        """Follow what was picked in another view, without going anywhere."""
        study, rows, answer = self._session.study, self.model.frame, self._shown
        if self._is_following or rows.is_empty() or not (study and answer):
            return
        name = item_name(study, answer.listing, self._session.selection.item)
        current = self.view.currentIndex()
        if name is None or (current.isValid() and rows["name"][current.row()] == name):
            return
        if (number := rows["name"].index_of(name)) is not None:
            flags = QItemSelectionModel.SelectionFlag
            self._is_following = True
            self.view.setAutoScroll(scroll)
            index = self.model.index(number, 0)
            self.view.selectionModel().setCurrentIndex(index, flags.ClearAndSelect | flags.Rows)
            self.view.setAutoScroll(True)
            self._is_following = False
