"""The list of bookmarks and highlights, with BED in and out."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from qtpy.QtCore import QAbstractTableModel, Qt
from qtpy.QtWidgets import QAbstractItemView, QDialog, QHeaderView, QPushButton, QTableView, QWidget

from chromview.figures.locus.bookmarks import Bookmark, bookmark_table, read_bookmarks
from chromview.gui.locus.arrangement import Arrangement
from chromview.gui.session import Session
from chromview.gui.toolkit.copying import Copying
from chromview.gui.toolkit.frames import DISPLAY, ROOT, Index
from chromview.gui.toolkit.layouts import STRETCH, hbox, vbox
from chromview.gui.toolkit.prompts import ask_file, ask_target
from chromview.gui.toolkit.style import icon, label
from chromview.results.sets import write_bed
from chromview.results.wording import counted

_HINT = (
    "Click a row to go there, or double-click its name to change it. Shift-drag on the tracks to "
    "add a highlight."
)
_HEADINGS = ("Locus", "Name", "Highlight")
_LOCUS, _NAME, _HIGHLIGHT = range(3)
_Role, _Flag = Qt.ItemDataRole, Qt.ItemFlag


class _Model(QAbstractTableModel):
    def __init__(self, arrangement: Arrangement, parent: QWidget) -> None:
        super().__init__(parent)
        self._arrangement, self._rows = arrangement, arrangement.bookmarks
        arrangement.changed.connect(self._reload)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self._rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        is_heading = role == DISPLAY and orientation == Qt.Orientation.Horizontal
        return _HEADINGS[section] if is_heading else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        own = (_Flag.NoItemFlags, _Flag.ItemIsEditable, _Flag.ItemIsUserCheckable)
        return super().flags(index) | own[index.column()]

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        bookmark = self._rows[index.row()]
        if index.column() == _HIGHLIGHT:
            state = Qt.CheckState.Checked if bookmark.highlight else Qt.CheckState.Unchecked
            return state if role == _Role.CheckStateRole else None
        text = bookmark.name if index.column() == _NAME else str(bookmark.locus)
        return text if role in (DISPLAY, _Role.EditRole) else None

    def setData(self, index: Index, value: Any, role: int = DISPLAY) -> bool:
        rows, old = list(self._rows), self._rows[index.row()]
        if index.column() == _NAME:
            rows[index.row()] = replace(old, name=" ".join(str(value).split()))
        else:
            rows[index.row()] = replace(old, highlight=not old.highlight)
        self._arrangement.set_bookmarks("Edit bookmark", rows)
        return True

    def _reload(self) -> None:
        rows = self._arrangement.bookmarks
        if len(rows) == len(self._rows):
            self._rows = rows
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, _HIGHLIGHT))
        else:
            self.beginResetModel()
            self._rows = rows
            self.endResetModel()


class BookmarksDialog(QDialog):
    def __init__(self, session: Session, arrangement: Arrangement, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._arrangement = session, arrangement
        self.setWindowTitle("Bookmarks and highlights")
        self.table = QTableView()
        self.table.setModel(_Model(arrangement, self))
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        Copying(self.table)
        self.table.verticalHeader().hide()
        self.table.setColumnWidth(_LOCUS, 250)
        self.table.horizontalHeader().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self.table.selectionModel().currentRowChanged.connect(self._visit)
        self.table.clicked.connect(self._visit)
        self.buttons: dict[str, QPushButton] = {}
        for text, picture, act in (
            ("Import BED…", "import", lambda: ask_file(self, "Import bookmarks", self.read_bed)),
            ("Export BED…", "export", self._ask_target),
            ("Remove", "delete", self._remove),
            ("Close", "close", self.close),
        ):
            button = self.buttons[text] = QPushButton(icon(picture), text, autoDefault=False)
            button.clicked.connect(act)
        *own, close = self.buttons.values()
        vbox(label(_HINT, "muted", wrap=True), self.table, hbox(*own, STRETCH, close), on=self)
        self.resize(620, 380)
        arrangement.changed.connect(self._enable)
        self._enable()

    def read_bed(self, path: Path) -> None:
        study = self._session.study
        if study is None or (genome := study.project.genome) is None:
            return

        def add(result: tuple[list[Bookmark], int]) -> None:
            found, left_out = result
            if self._session.study and self._session.study.project.folder == study.project.folder:
                self._arrangement.add_bookmarks("Import bookmarks", found)
                rest = f"; {counted(left_out, 'row')} left out" if left_out else ""
                self._session.message.emit(f"Read {counted(len(found), 'bookmark')}{rest}")

        self._session.jobs.start(
            "Importing bookmarks", lambda _: read_bookmarks(path, genome, highlight=True), add
        )

    def write_bed(self, path: Path) -> None:
        table = bookmark_table(self._arrangement.bookmarks)
        self._session.jobs.start(
            "Exporting bookmarks",
            lambda _: write_bed(table, path),
            lambda _: self._session.message.emit(f"Saved {path}"),
        )

    def _ask_target(self) -> None:
        ask_target(self, "Export bookmarks", "bookmarks.bed", self.write_bed)

    def _enable(self) -> None:
        for text in ("Export BED…", "Remove"):
            self.buttons[text].setEnabled(bool(self._arrangement.bookmarks))

    def _visit(self, index: Index) -> None:
        if index.isValid():
            bookmark = self._arrangement.bookmarks[index.row()]
            (self._session.reveal if bookmark.highlight else self._session.go_to)(bookmark.locus)

    def _remove(self) -> None:
        rows = {index.row() for index in self.table.selectionModel().selectedRows()}
        kept = [it for row, it in enumerate(self._arrangement.bookmarks) if row not in rows]
        self._arrangement.set_bookmarks("Remove bookmarks", kept)
