"""The box that shows the locus, and takes a gene or a position."""

import polars as pl
from qtpy.QtCore import QStringListModel, Qt, QTimer, Signal
from qtpy.QtGui import QFocusEvent, QKeyEvent
from qtpy.QtWidgets import QCompleter, QLineEdit, QToolTip

from chromview.gui.session import Session
from chromview.gui.toolkit.jobs import Latest
from chromview.gui.toolkit.style import icon, plain
from chromview.queries.search import find_genes, find_locus, gene_names
from chromview.results.study import Study
from chromview.results.wording import counted
from chromview_core.errors import InputError
from chromview_core.genome import Locus


def _search(study: Study, text: str) -> Locus | tuple[pl.DataFrame, list[str]]:
    """One locus or, for a list or a family of genes, what `find_genes` gives."""
    try:
        return find_locus(study, text)
    except InputError:
        genes, missing = find_genes(study, text)
        if genes.is_empty():
            raise
        return genes, missing


class LocusBox(QLineEdit):
    left = Signal()  # The user has done with it, and the keys can go back to the tracks.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._listing = Latest(session.jobs, "Listing genes")
        self._search = Latest(session.jobs, "Finding a locus")
        self._genes = QStringListModel(self)
        completer = QCompleter(self._genes, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setModelSorting(QCompleter.ModelSorting.CaseInsensitivelySortedModel)
        completer.setMaxVisibleItems(12)
        self.setCompleter(completer)
        self.setPlaceholderText("Gene or chr1:1,000-2,000")
        self.setAccessibleName("Locus")
        self.setToolTip(plain("A gene, a chromosome, or a position such as chr1:1,000-2,000"))
        self.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.setFixedWidth(
            self.fontMetrics().horizontalAdvance("chr19:000,000,000-000,000,000") + 48
        )
        completer.activated.connect(self._find)
        self.returnPressed.connect(lambda: self._find(self.text()))
        session.locus_changed.connect(self._show_locus)
        session.study_changed.connect(self._list_genes)
        self._list_genes()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            QTimer.singleShot(0, self, self.selectAll)  # After the click has placed the cursor.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._show_locus()
            self.left.emit()
        else:
            super().keyPressEvent(event)

    def _list_genes(self) -> None:
        study = self._session.study
        self._listing.drop()
        self._search.drop()
        if study:
            job = self._listing.start(lambda _: gene_names(study), self._genes.setStringList)
            self.destroyed.connect(job.abandon)
        if not self.isModified():
            self._show_locus()

    def _show_locus(self) -> None:
        self.setText(str(self._session.locus or ""))

    def _find(self, text: str) -> None:
        if study := self._session.study:
            self._search.start(lambda _: _search(study, text), self._go, self._refuse)

    def _go(self, found: Locus | tuple[pl.DataFrame, list[str]]) -> None:
        QToolTip.hideText()
        if isinstance(found, Locus):
            self._session.go_to(found)
        else:
            genes, missing = found
            self._session.loci_requested.emit("Genes searched for", genes)
            self._session.reveal(Locus(*genes.row(0)[:3]))
            lack = f"; there is none named {', '.join(missing)}" if missing else ""
            self._session.message.emit(f"Listed {counted(len(genes), 'gene')}{lack}")
        self.left.emit()

    def _refuse(self, error: BaseException) -> None:
        if not isinstance(error, InputError):
            self._session.jobs.failed.emit("Finding a locus", error)
            return
        text = str(error)
        self._session.message.emit(text)
        QToolTip.showText(self.mapToGlobal(self.rect().bottomLeft()), plain(text), self)
        self.selectAll()
