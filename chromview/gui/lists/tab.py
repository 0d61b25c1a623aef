"""What one list means: its genes and their functions, its motifs, its signal, its like."""

from collections.abc import Callable
from functools import partial

import polars as pl
from qtpy.QtCore import QEvent
from qtpy.QtGui import QGuiApplication
from qtpy.QtWidgets import QComboBox, QFrame, QListWidget, QMenu, QWidget

from chromview.figures.exportable import Exportable
from chromview.gui.analyses.pane import FindingPane, basis
from chromview.gui.lists.choice import ChoiceBar, Chosen
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import push_button, refill
from chromview.gui.toolkit.layouts import hbox, holder, vbox
from chromview.gui.toolkit.style import menu_button, plain, tool_button
from chromview.results.wording import counted
from chromview.workflows.analyses import ANALYSES, Finding, Loci
from chromview.workflows.analyses.lists import taking
from chromview.workflows.analyses.lists.subject import Offer

VIEWS = {
    "gene-sets": "GO and gene sets",
    "list-genes": "Genes",
    "motifs": "Motifs",
    "region-sets": "Region sets",
    "location": "Where it lies",
    "list-profile": "Average profile",
    "list-heatmap": "Heatmap",
    "list-overlap": "Other lists",
}
_WAYS = {
    "both": "Those in both",
    "only this": "Those in this list only",
    "only the other": "Those in the other only",
    "either": "Those in either",
}


class MeaningTab(QWidget):
    """It keeps its list while the results table moves on, so that a mark can list its loci."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._basis: object = None
        self._folder = session.study and session.study.project.folder
        self._offer: Offer | None = None
        self.bar, self.pane, self.views = ChoiceBar(session), FindingPane(session), QListWidget()
        self.views.setAccessibleName("What to show of the list")
        self.views.setFrameShape(QFrame.Shape.NoFrame)
        self.views.addItems(list(VIEWS.values()))
        for row, name in enumerate(VIEWS):
            self.views.item(row).setToolTip(plain(ANALYSES[name].question))
        self.views.setFixedWidth(self.views.sizeHintForColumn(0) + 20)
        self.views.setSpacing(2)
        self.views.setCurrentRow(0)
        tip = "Copy the names, one on each line"
        self.copy_button = tool_button("copy", tip, "Copy genes", self._copy_genes)
        tip = "List its rows in the results table, where they can be saved"
        self.rows_button = push_button("Show in table", self._list_rows, tip)
        self.other, self.ways = QComboBox(), QMenu(self)
        self.other.setAccessibleName("Other list")
        self.other.setFixedWidth(180)
        for way, text in _WAYS.items():
            self.ways.addAction(text, partial(self._combine, way))
        self._combining = menu_button("New list", "Make a list from these two", self.ways)
        tools = hbox(self.other, self._combining, self.copy_button, margins=(0, 0, 0, 2))
        self.pane.result.tabs.setCornerWidget(holder(tools))
        body = hbox(vbox((self.views, 1), self.rows_button), (self.pane, 1))
        vbox(self.bar, (body, 1), on=self, margins=(6, 4, 6, 2))

        self.bar.changed.connect(self._start_over)
        self.pane.changed.connect(self._refresh)
        self.views.currentRowChanged.connect(self._view_chosen)
        session.meaning_requested.connect(self.show_rows)
        session.study_changed.connect(self._study_changed)
        session.state_changed.connect(self._state_changed)
        self._study_changed()

    def show_rows(self, title: str, rows: pl.DataFrame) -> None:
        self.bar.choose(Chosen(title, rows))

    def exportables(self) -> list[Exportable]:
        """The one in view first. Only a saved set's can be drawn again in a saved figure."""
        chosen, outcomes = self.bar.chosen, self.pane.outcomes
        subject = chosen.title if chosen and chosen.is_saved and self.bar.is_usual else ""
        return [
            Exportable(it.title, it.draw, source=f"{name}:Set: {subject}" if subject else "")
            for name in sorted(outcomes, key=self._view.__ne__)
            if isinstance(it := outcomes[name], Finding)
        ]

    def showEvent(self, event: QEvent) -> None:
        self._refresh()

    @property
    def _view(self) -> str:
        return list(VIEWS)[self.views.currentRow()]

    def _study_changed(self) -> None:
        study = self._session.study
        if (now := basis(study)) == self._basis and study:
            return
        folder, self._basis = study and study.project.folder, now
        self.bar.outdate()
        if folder == self._folder:
            self._start_over()
        else:
            self._folder = folder
            self.bar.choose(None)

    def _state_changed(self, name: str) -> None:
        if name == "sets":
            self.bar.outdate()
            if self.bar.chosen and self.bar.chosen.is_saved:
                self._offer = None
            self.pane.forget(lambda view: view == "list-overlap" or self._offer is None)
            self._refresh()

    def _start_over(self) -> None:
        self._offer = None
        self.pane.forget()
        self._refresh()

    def _view_chosen(self) -> None:
        self.pane.result.tabs.setCurrentIndex(int(self._view == "list-genes"))
        self._refresh()

    def _refresh(self) -> None:
        study, view = self._session.study, self._view
        if study is None or self.bar.chosen is None:
            hint = "Filter the results table and press Meaning, or choose under List."
            self.pane.say("What does a list mean?", hint, "Paste genes…", self.bar.ask_genes)
        else:
            self._offer = self._offer or self.bar.offer(study)
            analysis = taking(ANALYSES[view], [self._offer])
            self.pane.show_analysis(view, analysis, partial(analysis.run, study, None))
        if study and self.isVisible() and not self.pane.is_waiting:
            self.bar.look(study)
        self._offer_tools(self.pane.finding, view)

    def _offer_tools(self, finding: Finding | None, view: str) -> None:
        others = finding.table["other_list"].to_list() if finding and view == "list-overlap" else []
        refill(self.other, {it: it for it in others}, self.other.currentData())
        for widget in (self.other, self._combining):
            widget.setVisible(bool(others))
        self.copy_button.setVisible(view == "list-genes")
        self.rows_button.setEnabled(finding is not None)

    def _copy_genes(self) -> None:
        if finding := self.pane.finding:
            QGuiApplication.clipboard().setText("\n".join(finding.table["gene"]))
            self._session.message.emit(f"Copied {counted(len(finding.table), 'gene')}")

    def _find(self, find: Callable[[], Loci], then: Callable[[Loci], None]) -> None:
        self._session.jobs.start("Finding loci", lambda _: find(), then, quiet=True)

    def _list_rows(self) -> None:
        if offer := self._offer:
            self._find(lambda: Loci(offer.lists.names[0], offer.lists.rows), self.pane.list_loci)

    def _combine(self, way: str) -> None:
        """The new list becomes the subject, and is listed in the table, which can save it."""
        if not (self.pane.finding and self._offer):
            return
        among = self._offer.lists.background.name

        def take(loci: Loci) -> None:
            self.pane.list_loci(loci)
            if len(loci.table):
                self.bar.choose(Chosen(loci.title, loci.table, among=among))

        self._find(partial(self.pane.finding.parts[way], self.other.currentIndex()), take)
