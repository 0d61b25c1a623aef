"""An analysis as it stands: running in the background, found, or in want of something."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from chromview.gui.analyses.result import ResultView
from chromview.gui.session import Session
from chromview.gui.toolkit import prompts
from chromview.gui.toolkit.controls import push_button, show_text
from chromview.gui.toolkit.errors import as_sentence
from chromview.gui.toolkit.jobs import Job
from chromview.gui.toolkit.progress import JobCard
from chromview.gui.toolkit.style import EmptyState, primary
from chromview.results.listings import row_locus
from chromview.results.study import Study
from chromview.workflows.analyses import Analysis, Finding, Loci, MissingData
from chromview.workflows.analyses.finding import Rows
from chromview.workflows.analyses.other_data import MissingFiles
from chromview.workflows.annotation.sources import offered
from chromview_core.errors import explain
from chromview_core.runtime import Runtime

_DOWNLOADS = {"genes": "genes", "go": "Gene Ontology", "sequence": "the sequence"}


def basis(study: Study | None) -> object:
    """What findings depend on. A run of analyses is no part of it."""
    if study is None:
        return None
    project = study.project
    state = study.clusters and study.clusters.state
    return project.folder, project.design, set(project.manifest.imports), study.run_ids, state


def sentence(error: BaseException) -> str:
    return as_sentence(explain(error) or "")


class FindingPane(QStackedWidget):
    changed = Signal()  # An analysis has ended, or is wanted again.
    found = Signal(object, object)  # Its key, and the Finding.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.outcomes: dict[Any, Finding | BaseException | None] = {}  # None if cancelled.
        self._running: dict[Hashable, tuple[Job, JobCard]] = {}
        self._remedy: Callable[[], object] = lambda: None
        self._downloads: tuple[str, ...] = ()
        self.result = ResultView(session)
        self.button = primary(push_button("", lambda: self._remedy()))
        self.download_button = primary(push_button("", self._ask_for_downloads))
        self.empty = EmptyState("chart", "", button=self.button)
        column = self.empty.layout()
        assert isinstance(column, QVBoxLayout)
        middle = Qt.AlignmentFlag.AlignHCenter
        column.insertWidget(column.indexOf(self.button), self.download_button, alignment=middle)
        self._waiting = QWidget()
        self._cards = QVBoxLayout(self._waiting)
        self._cards.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for page in (self.empty, self._waiting, self.result):
            self.addWidget(page)
        self.result.rows_chosen.connect(self._follow_rows)
        self.result.loci_chosen.connect(self.list_loci)

    @property
    def finding(self) -> Finding | None:
        """The one in view."""
        return self.result.finding if self.currentWidget() is self.result else None

    @property
    def is_waiting(self) -> bool:
        return self.currentWidget() is self._waiting

    def forget(self, is_stale: Callable[[Any], bool] = lambda key: True) -> None:
        for key in list(filter(is_stale, self._running)):
            job, card = self._running.pop(key)
            job.abandon()
            card.hide()
        self.outcomes = {key: it for key, it in self.outcomes.items() if not is_stale(key)}
        if self.result.finding not in self.outcomes.values():
            self.result.clear()

    def show_analysis(
        self, key: Hashable, analysis: Analysis[Any], work: Callable[[Runtime], Finding]
    ) -> None:
        """Its outcome if there is one. Nothing is computed while the pane is hidden."""
        outcome = self.outcomes.get(key)
        if isinstance(outcome, Finding):
            self.result.show_finding(outcome, analysis)
            self.setCurrentWidget(self.result)
        elif isinstance(outcome, MissingData):
            self.show_lack(outcome)
        elif key in self.outcomes:
            title = "This analysis failed" if outcome else "Cancelled"
            hint = sentence(outcome) if outcome else ""
            self.say(title, hint, "Run again", partial(self._again, key))
        elif self.isVisible():
            if key not in self._running:
                self._start(key, analysis.title, work)
            for own, (_, card) in self._running.items():
                card.setVisible(own == key)
            self.setCurrentWidget(self._waiting)

    def show_lack(self, lack: MissingData) -> None:
        ask = partial(prompts.ask_files, self, "Add files", self._session.files_requested.emit)
        self.say("This analysis needs more data", sentence(lack), "Add files…", ask)
        if isinstance(lack, MissingFiles) and (study := self._session.study):
            self._downloads = tuple(filter(offered(study.project.genome).get, lack.downloads))
            names = " and ".join(_DOWNLOADS[it] for it in self._downloads)
            show_text(self.download_button, f"Get {names}…" if names else "")

    def say(
        self, title: str, hint: str = "", action: str = "", then: Callable[[], object] = dict
    ) -> None:
        self._remedy = then
        self.empty.set_text(title, hint)
        show_text(self.button, action)
        self.download_button.hide()
        self.setCurrentWidget(self.empty)

    def list_loci(self, loci: Loci) -> None:
        if loci.table.is_empty():
            self._session.message.emit(f"{loci.title}: no loci")
            return
        self._session.loci_requested.emit(loci.title, loci.table)
        if place := row_locus(loci.table.row(0, named=True)):
            self._session.reveal(place)

    def _ask_for_downloads(self) -> None:
        self._session.annotation_requested.emit(self._downloads)

    def _again(self, key: Hashable) -> None:
        self.outcomes.pop(key, None)
        self.changed.emit()

    def _start(self, key: Hashable, title: str, work: Callable[[Runtime], Finding]) -> None:
        def done(finding: Finding) -> None:
            self.outcomes[key] = finding
            self.found.emit(key, finding)

        def failed(error: BaseException) -> None:
            self.outcomes[key] = error
            self._session.jobs.explained(title, error)

        def finished() -> None:
            if self._running.get(key) == (job, card):
                del self._running[key]
                self.outcomes.setdefault(key, None)
                self.changed.emit()

        job = self._session.jobs.start(title, work, done, failed)
        card = JobCard(job)
        card.setFixedWidth(320)
        self._running[key] = job, card
        self._cards.addWidget(card)
        job.finished.connect(finished)

    def _follow_rows(self, rows: Rows) -> None:
        if finding := self.result.finding:
            self._session.jobs.start(
                "Finding loci", partial(finding.behind, rows), self.list_loci, quiet=True
            )
