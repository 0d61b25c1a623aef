"""Collecting views as the lettered panels of the project's figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from qtpy.QtCore import QSignalBlocker
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QListWidget,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QTabWidget,
    QWidget,
)

from chromview.figures.compose import PAGE_MM, Composition, compose, letter, passes_page
from chromview.figures.description import Figure, Page
from chromview.figures.edits import About
from chromview.figures.export import Output, save_composition
from chromview.figures.exportable import Exportable
from chromview.gui.export.dialog import FigureDialog, Plan
from chromview.gui.export.panel_form import PanelForm
from chromview.gui.export.sheet import Sheet
from chromview.gui.export.shelf import Shelf
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import push_button, refill, show_text
from chromview.gui.toolkit.layouts import STRETCH, hbox, holder, vbox
from chromview.gui.toolkit.prompts import ask_text, confirm
from chromview.gui.toolkit.style import icon, label, literal, tool_button
from chromview.results.wording import capitalized
from chromview.workflows.composing import Composer
from chromview.workflows.panels import analysis_views
from chromview.workflows.saved_figures import SavedFigure, SavedPanel
from chromview_core.errors import InputError
from chromview_core.runtime import Runtime

_EMPTY = (
    "Add a panel to begin. Each keeps its view as it is when added, so you can go to another "
    "locus or analysis in the main window and add that too. The figure is kept in the project."
)


class ComposeDialog(FigureDialog):
    closes_when_saved = False

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        views: Callable[[], Sequence[Exportable]],
        shelf: Shelf,
    ) -> None:
        sheet = Sheet()
        super().__init__(session, parent, "Figures", sheet)
        assert session.study is not None
        self.sheet, self.shelf, self._views = sheet, shelf, views
        self._composer = Composer(session.study)
        self._planned = self._shown = SavedFigure()
        shelf.setParent(self)
        self.save_button.setText("Export…")
        self.save_button.setDefault(False)
        self.settings.caption.hide()
        self.caption = QPlainTextEdit(readOnly=True)
        self.caption.setToolTip("An export writes it beside the figure, as a text file")
        self.tabs = QTabWidget()
        self.tabs.addTab(self._panels_page(), "Panels")
        self.tabs.addTab(self._page_page(), "Page")
        self.tabs.addTab(self.caption, "Caption")
        self.warning = label(role="error", wrap=True)
        self.fit = push_button("Fit it on one page", lambda: shelf.edit(height_mm=PAGE_MM[1]))
        self.follow = QPushButton(icon("refresh"), "Use the latest results")
        self.follow.setToolTip("The window shows other runs, or another K, than this figure")
        below = self.warning, self.fit, self.follow
        self.choices.addLayout(vbox(self._name_row(), (self.tabs, 1), *below))
        self.column.setStretch(0, 1)
        for button in self.findChildren(QPushButton):
            button.setAutoDefault(False)  # Enter ends a number, and does nothing else.

        self.follow.clicked.connect(self._follow)
        sheet.picked.connect(shelf.select)
        sheet.moved.connect(shelf.move)
        sheet.widened.connect(shelf.drag_edge)
        sheet.heightened.connect(shelf.set_height)
        self.settings.changed.connect(self._page_edited)
        self.previewed.connect(self._previewed)
        shelf.changed.connect(self._show_figure)
        session.study_changed.connect(self._study_changed)
        self._show_figure()

    def plan(self) -> Plan | str:
        self._planned = figure = self.shelf.figure
        if not figure.panels:
            return _EMPTY
        composer = self._composer

        def preview(page: Page) -> Figure:
            whole = compose(page, composer.parts(figure, excusing=True), figure.capitals)
            _ = whole.warnings  # Found here, in the worker.
            return whole

        def save(path: Path, output: Output, runtime: Runtime) -> list[Path]:
            whole = compose(output.page, composer.parts(figure), figure.capitals)
            return save_composition(whole, path, replace(output, caption=True), runtime)

        return Plan(Exportable(self.shelf.name, preview), save)

    def _name_row(self) -> QHBoxLayout:
        shelf, self.names = self.shelf, QComboBox()
        self.names.setAccessibleName("Figure")
        self.names.textActivated.connect(shelf.open)
        self.new = tool_button(
            "new", "Start another figure", act=lambda: shelf.start(SavedFigure())
        )
        tip = "Start another figure as a copy of this one"
        self.duplicate = tool_button("copy", tip, act=lambda: shelf.start(shelf.figure))
        self.rename = tool_button("edit", "Rename this figure", act=self._ask_name)
        self.delete = tool_button("delete", "Delete this figure", act=self._ask_to_delete)
        self.undo = tool_button("undo", "Undo", act=shelf.undo)
        self.undo.setShortcut(QKeySequence(QKeySequence.StandardKey.Undo))
        buttons = self.new, self.duplicate, self.rename, self.delete, self.undo
        return hbox((self.names, 1), *buttons, spacing=0)

    def _panels_page(self) -> QWidget:
        shelf = self.shelf
        self.panels, self.form, self.menu = QListWidget(), PanelForm(), QMenu(self)
        self.panels.setFixedHeight(5 * self.fontMetrics().height() + 16)
        self.panels.currentRowChanged.connect(shelf.select)
        self.form.edited.connect(shelf.set_panel)
        self.menu.aboutToShow.connect(self._offer_views)
        self.analyses = QMenu("Analyses", self)
        self.analyses.aboutToShow.connect(self._offer_analyses)
        self.add_button = QPushButton(icon("add"), "Add a panel")
        self.add_button.setMenu(self.menu)
        self.up = tool_button(
            "up", "Move up", act=lambda: shelf.move(shelf.selected, shelf.selected - 1)
        )
        self.down = tool_button(
            "down", "Move down", act=lambda: shelf.move(shelf.selected, shelf.selected + 1)
        )
        self.remove = tool_button("remove", "Remove this panel", act=shelf.remove)
        tools = hbox((self.add_button, 1), self.up, self.down, self.remove)
        return holder(vbox(tools, self.panels, (self.form, 1), STRETCH, margins=(0, 6, 0, 0)))

    def _page_page(self) -> QWidget:
        self.capitals = QCheckBox("Capital letters")
        self.capitals.clicked.connect(lambda on: self.shelf.edit(capitals=on))
        return holder(vbox(self.settings, self.capitals, STRETCH, margins=(0, 6, 0, 0)))

    def _offer_views(self) -> None:
        self.menu.clear()
        for view in self._views():
            self._offer(self.menu, view)
        self.menu.addSeparator()
        self.menu.addMenu(self.analyses)

    def _offer_analyses(self) -> None:
        self.analyses.clear()
        for title, views in analysis_views(self._composer.study).items():
            menu = self.analyses.addMenu(literal(title)) if len(views) > 1 else self.analyses
            for view in views:
                self._offer(menu, view)
        if self.analyses.isEmpty():
            self.analyses.addAction("None yet").setEnabled(False)

    def _offer(self, menu: QMenu, view: Exportable) -> None:
        panel = SavedPanel.of(view, self._composer.study)
        words = view.title + " (save the list as a set first)" * (not view.source)
        menu.addAction(literal(words), partial(self.shelf.add, panel)).setEnabled(bool(view.source))

    def _ask_name(self) -> None:
        def rename(name: str) -> None:
            try:
                self.shelf.rename(name)
            except InputError as error:
                show_text(self.problem, capitalized(f"{error}."))

        ask_text(self, "Rename the figure", "Name:", self.shelf.name, rename)

    def _ask_to_delete(self) -> None:
        effect = "Files that were exported from it stay."
        confirm(self, f"Delete {self.shelf.name}?", effect, "Delete", self.shelf.delete)

    def _follow(self) -> None:
        self.shelf.edit(panels=self.shelf.figure.following(self._composer.study).panels)

    def _page_edited(self) -> None:
        self.shelf.edit(**self.settings.page())

    def _study_changed(self) -> None:
        study = self.session.study
        if study is None or study.project.folder != self._composer.study.project.folder:
            self.reject()
        else:
            self._composer = Composer(study)
            self._show_figure()
            self.refresh()

    def _show_figure(self) -> None:
        shelf, figure = self.shelf, self.shelf.figure
        self.problem.hide()
        refill(self.names, {it: it for it in (*shelf.figures, shelf.name)}, shelf.name)
        labels = [
            f"{letter(index, figure.capitals)}   {it.edits.title or it.label}"
            for index, it in enumerate(figure.panels)
        ]
        with QSignalBlocker(self.panels), QSignalBlocker(self.settings):
            if labels != [self.panels.item(row).text() for row in range(self.panels.count())]:
                self.panels.clear()
                self.panels.addItems(labels)
            self.panels.setCurrentRow(shelf.selected)
            self.settings.set_page(figure)
        self.capitals.setChecked(figure.capitals)
        self.up.setEnabled(shelf.selected > 0)
        self.down.setEnabled(shelf.selected < len(figure.panels) - 1)
        self.remove.setEnabled(bool(figure.panels))
        self.undo.setEnabled(bool(shelf.history))
        self.follow.setVisible(figure != figure.following(self._composer.study))
        self._show_panel()
        if figure != self._planned:
            self.refresh()

    def _previewed(self) -> None:
        self._shown = self._planned
        self._show_panel()

    def _show_panel(self) -> None:
        """The preview may still be of other panels, whose places and offers then do not apply."""
        shelf = self.shelf
        whole = self.figure if isinstance(self.figure, Composition) else None
        now, then = (
            [(p.source, p.details) for p in it.panels] for it in (shelf.figure, self._shown)
        )
        current = whole if now == then else None
        self.sheet.set_panels(current, shelf.selected)
        self.form.show_panel(
            shelf.panel, current.parts[shelf.selected].about if current else About()
        )
        show_text(self.warning, " ".join(whole.warnings[:2]) if whole else "")
        self.fit.setVisible(whole is not None and passes_page(whole))
        if (caption := whole.caption if whole else "") != self.caption.toPlainText():
            self.caption.setPlainText(caption)
