"""The project's runs: what each was, how they compare, and which are shown."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import polars as pl
from qtpy.QtCore import QSize, QUrl, Signal
from qtpy.QtGui import QColor, QDesktopServices, QGuiApplication
from qtpy.QtWidgets import QDialog, QPlainTextEdit, QTabWidget, QTreeWidgetItem, QWidget

from chromview.gui.session import Session
from chromview.gui.toolkit.controls import push_button
from chromview.gui.toolkit.copying import Copying
from chromview.gui.toolkit.errors import as_sentence
from chromview.gui.toolkit.frames import BACKGROUND, DISPLAY, FrameModel, FrameView, Roles
from chromview.gui.toolkit.jobs import Latest
from chromview.gui.toolkit.layouts import FLUSH, hbox, holder, vbox
from chromview.gui.toolkit.prompts import confirm
from chromview.gui.toolkit.style import COLOURS, icon, label, list_view, plain, primary, tool_button
from chromview.project import Run
from chromview.results.compare import compare_runs
from chromview.results.wording import capitalized
from chromview.workflows.engines import ENGINES


class _Comparison(FrameModel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def heading(self, column: str) -> Roles:
        return super().heading(column) | {DISPLAY: "" if column == "what" else column}

    def cell(self, row: dict[str, Any], column: str) -> Roles:
        roles = super().cell(row, column)
        if len(set(list(row.values())[1:]) - {""}) > 1:
            roles[BACKGROUND] = QColor(COLOURS[self._session.theme].notice)
        return roles


class _CopyableText(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.text = QPlainTextEdit(readOnly=True)
        self.copy_button = tool_button("copy", f"Copy the {title.lower()}", "Copy", self._copy)
        head = hbox((label(title, "heading"), 1), self.copy_button)
        vbox(head, self.text, on=self, margins=FLUSH, spacing=2)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.text.toPlainText())


class RunsDialog(QDialog):
    show_requested = Signal(list)
    delete_requested = Signal(list)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Runs")
        self.resize(QSize(1120, 620).boundedTo(self.screen().availableSize() * 0.92))
        self._session = session
        self._stale: Mapping[str, str] = {}
        self._comparing = Latest(session.jobs, "Comparing runs")
        self.list = list_view("Run", "Of", "Made", "Status")
        Copying(self.list)
        self.show_button = primary(push_button("Show", self._show_run))
        self.delete_button = push_button("Delete…", self._delete)
        self._folder_button = push_button("Open folder", self._open_folder)
        self.notes = _CopyableText("Notes")
        self.command = _CopyableText("Command line")
        self.methods = _CopyableText("Methods paragraph")
        self.comparison = FrameView(_Comparison(session))
        self.tabs = QTabWidget()
        self._lay_out()
        self.list.itemSelectionChanged.connect(self._describe)
        session.study_changed.connect(self._fill)
        self._fill()

    def _lay_out(self) -> None:
        own = self.show_button, self._folder_button, self.delete_button
        for button in own:
            button.setAutoDefault(False)
        hint = label("  Select several runs to compare them.", "muted")
        texts = vbox((self.notes, 2), (self.command, 2), (self.methods, 3), margins=(0, 6, 0, 0))
        self.tabs.addTab(holder(texts), "Details")
        self.tabs.addTab(self.comparison, "Results and parameters")
        sides = hbox((self.list, 2), (self.tabs, 3), spacing=12)
        vbox(sides, hbox(*own, (hint, 1), push_button("Close", self.reject)), on=self)

    def set_stale(self, stale: Mapping[str, str]) -> None:
        self._stale = stale
        self._fill()

    def _fill(self) -> None:
        study = self._session.study
        chosen = {item.text(0) for item in self.list.selectedItems()}
        if study and len(study.project.runs) > self.list.topLevelItemCount():
            chosen = set()  # A new run is what the user wants to see.
        self.list.clear()
        shown = study.run_ids if study else ()
        for run in reversed(study.project.runs if study else ()):
            assays = ", ".join(filter(None, run.design.libraries().assays))
            made = datetime.fromisoformat(run.created).astimezone().strftime("%d %b %H:%M")
            status = ["shown"] * (run.id in shown) + ["stale"] * (run.id in self._stale)
            title = ENGINES[run.engine].title if run.engine in ENGINES else "Analyses"
            status += ["damaged"] * bool(study and run.id in study.showing.damaged)
            subject = assays if 0 < len(assays) < 18 else title
            item = QTreeWidgetItem(self.list, [run.id, subject, made, ", ".join(status)])
            item.setToolTip(1, plain(assays))
            if status:
                item.setIcon(3, icon("show" if status == ["shown"] else "warning"))
            item.setSelected(run.id in chosen)
        if not self.list.selectedItems() and (newest := self.list.topLevelItem(0)):
            self.list.setCurrentItem(newest)
        self._describe()

    def _selected(self) -> list[Run]:
        """Oldest first."""
        study = self._session.study
        chosen = {item.text(0) for item in self.list.selectedItems()}
        return [run for run in study.project.runs if run.id in chosen] if study else []

    def _describe(self) -> None:
        study, runs = self._session.study, self._selected()
        run = runs[0] if len(runs) == 1 else None
        can_show = study and run and run.engine in ENGINES and run.id not in study.run_ids
        self.show_button.setEnabled(bool(can_show))
        self._folder_button.setEnabled(run is not None)
        self.delete_button.setEnabled(bool(runs))
        notes = [f"Stale: {self._stale[run.id]}."] if run and run.id in self._stale else []
        if study and run and run.id in study.showing.damaged:
            notes.append(f"{capitalized(study.showing.damaged[run.id])}.")
        self.notes.text.setPlainText(
            "\n".join([*notes, *map(as_sentence, run.notes)]) if run else ""
        )
        self.command.text.setPlainText(run.command if run else "")
        self.methods.text.setPlainText(study.methods(run) if study and run else "")
        if len(runs) > 1:
            self.tabs.setCurrentWidget(self.comparison)
        self._comparing.drop()
        self._compare(pl.DataFrame())
        if study and runs and self.isVisible():
            self._comparing.start(lambda _: compare_runs(study.project, runs), self._compare)

    def showEvent(self, event: object) -> None:
        self._describe()

    def _compare(self, table: pl.DataFrame) -> None:
        self.comparison.frames.set_frame(table)
        self.comparison.fit_columns()

    def _show_run(self) -> None:
        self.show_requested.emit([self._selected()[0].id])

    def _delete(self) -> None:
        names = [run.id for run in self._selected()]
        effect = "The results are removed from the project for good. Your input files stay."
        question = f"Delete {', '.join(names)}?"
        confirm(self, question, effect, "Delete", lambda: self.delete_requested.emit(names))

    def _open_folder(self) -> None:
        assert self._session.study is not None
        folder = self._session.study.project.run_folder(self._selected()[0])
        QDesktopServices.openUrl(QUrl.fromLocalFile(folder))
