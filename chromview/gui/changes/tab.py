"""The Changes tab: the heatmap, and the MA, volcano and height-against-width plots."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from qtpy.QtCore import QSignalBlocker, Signal
from qtpy.QtWidgets import QComboBox, QLineEdit, QMenu, QStackedLayout, QToolButton, QWidget

from chromview.figures.changes import heatmap_view, plot_view
from chromview.figures.changes.heatmap import heatmap_figure
from chromview.figures.changes.scatter import PLOTS, plots_of, scatter_figure
from chromview.figures.description import Figure, Page
from chromview.figures.exportable import Exportable
from chromview.gui.changes.pointer import Pointer
from chromview.gui.charts import ChartView
from chromview.gui.charts.view import GESTURES
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import add_tick, push_button, refill
from chromview.gui.toolkit.layouts import FLUSH, hbox, holder, vbox
from chromview.gui.toolkit.style import EmptyState, literal, menu_button, primary, tool_button
from chromview.queries.search import split_names
from chromview.results.change_heatmap import STATE, Heatmap, build_heatmap, groupings
from chromview.results.change_rows import changes_of, named_rows
from chromview.results.changes import Changes
from chromview.results.comparisons import (
    clearest_comparison,
    comparison_key,
    comparison_title,
    distinct_comparisons,
)
from chromview.results.study import Study

HEATMAP = "heatmap"

_HINT = "Analyse finds the boundaries, the regions that change, and their clusters."
_PLOT_TIP = f"Click a row or point to go to it, and drag to list what is inside. {GESTURES}"


class ChangesTab(QWidget):
    row_visited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.view = ChartView(session, fit_height=True, font_size=11, selects=True)
        self._pointer = Pointer(session, self.view, self.row_visited.emit)
        self._heatmaps: Callable[[Changes, str], Heatmap] | None = None
        self._folder: Path | None = None
        self._exportables: list[Exportable] = []
        self.assay_box, self.comparison_box, self.group_box = QComboBox(), QComboBox(), QComboBox()
        titles = {HEATMAP: "Heatmap"} | {name: title for name, (title, _) in PLOTS.items()}
        self.plot_buttons = {name: _choice(name, title) for name, title in titles.items()}
        self.genes = QLineEdit(placeholderText="Genes to label", clearButtonEnabled=True)
        self.beside_button = menu_button("Beside", "Other assays to show", QMenu(self))
        self.analyse_button = primary(push_button("Analyse", session.analysis_requested.emit))
        self._pages = QStackedLayout(self)
        self._lay_out()
        self.setMinimumWidth(240)  # Its bar, at its fullest, must not push the docks aside.
        for box in (self.assay_box, self.comparison_box):
            box.activated.connect(self._refresh)
        for button in self.plot_buttons.values():
            button.clicked.connect(self._refresh)
        self.group_box.activated.connect(lambda: self._set(group_by=self.group_box.currentData()))
        self.genes.textChanged.connect(lambda text: self._set(genes=split_names(text)))
        self.beside_button.menu().aboutToShow.connect(self._fill_beside)
        session.study_changed.connect(self._study_changed)

    def _lay_out(self) -> None:
        boxes = self.assay_box, self.comparison_box, self.group_box
        for box, tip in zip(
            boxes, ("The assay", "What is compared", "Group the rows by"), strict=True
        ):
            box.setToolTip(tip)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.setMinimumWidth(70)
        self.group_box.setMaximumWidth(130)
        self.genes.setMinimumWidth(70)
        self.plot_buttons[HEATMAP].setChecked(True)
        choices = boxes[0], *self.plot_buttons.values(), *boxes[1:], self.beside_button
        bar = hbox(*choices, (self.genes, 100), (None, 1), margins=(4, 2, 4, 2), spacing=3)
        self._pages.addWidget(EmptyState("heatmap", "No changes yet", _HINT, self.analyse_button))
        self._pages.addWidget(holder(vbox(bar, (self.view, 1), margins=FLUSH, spacing=0)))

    def exportables(self) -> list[Exportable]:
        return self._exportables

    @property
    def _state(self) -> dict[str, Any]:
        return dict(self._session.recall(STATE, {}))

    def _set(self, **choices: Any) -> None:
        if self._state | choices != self._state:
            self._session.remember(STATE, self._state | choices)
            self._refresh()

    def _study_changed(self) -> None:
        study = self._session.study
        self._pages.setCurrentIndex(bool(study and study.changes))
        if (folder := study.project.folder if study else None) != self._folder:
            self._folder = folder
            self.assay_box.clear()
            self.comparison_box.clear()
            self.plot_buttons[HEATMAP].setChecked(True)
        if study is None or not study.changes:
            self._heatmaps, self._exportables = None, []
            self._pointer.follow(None)
            self.view.set_builder(None)
            return
        self._heatmaps = cache(partial(build_heatmap, study))
        refill(
            self.assay_box,
            {it.assay: it.assay for it in study.changes},
            self.assay_box.currentData(),
        )
        if split_names(self.genes.text()) != (genes := self._state.get("genes", [])):
            with QSignalBlocker(self.genes):
                self.genes.setText(" ".join(genes))
        self._refresh()

    def _refresh(self) -> None:
        if (study := self._session.study) is None or not study.changes:
            return
        changes = changes_of(study, self.assay_box.currentData())
        offered = [HEATMAP, *plots_of(changes)]
        plot = next((it for it in offered if self.plot_buttons[it].isChecked()), HEATMAP)
        self.plot_buttons[plot].setChecked(True)
        for name, button in self.plot_buttons.items():
            button.setVisible(name in offered)
        self.comparison_box.setVisible(plot != HEATMAP)
        self.genes.setVisible(plot == HEATMAP)
        self.group_box.setVisible(plot == HEATMAP and len(groupings(study, changes)) > 1)
        self.beside_button.setVisible(plot == HEATMAP and len(study.changes) > 1)
        if plot == HEATMAP:
            self._show_heatmap(study, changes)
        else:
            self._show_plot(study, changes, plot)

    def _show_heatmap(self, study: Study, changes: Changes) -> None:
        assert self._heatmaps is not None
        state = self._state
        refill(self.group_box, groupings(study, changes), state.get("group_by", ""))
        group_by = self.group_box.currentData()
        heatmap = partial(self._heatmaps, changes, group_by)
        genes, beside = state.get("genes", ()), state.get("beside")
        details = state | {"assay": changes.assay, "group_by": group_by}
        self._exportables = [heatmap_view(study, details)]
        self._pointer.follow(changes, "the heatmap", heatmap)
        self.view.set_builder(
            lambda page: heatmap_figure(page, heatmap(), genes, beside, every_row=True)
        )

    def _show_plot(self, study: Study, changes: Changes, plot: str) -> None:
        layout = changes.layout
        known = distinct_comparisons(layout)
        titles = {
            key: comparison_title(layout, it)
            for key, it in known.items()
            if plot != "height-width" or it.against != "first"
        }
        clearest = comparison_key(layout, clearest_comparison(changes))
        refill(self.comparison_box, titles, self.comparison_box.currentData(), clearest)
        comparison = known[key := self.comparison_box.currentData()]
        self._exportables = [plot_view(plot, study, f"{changes.assay}:{key}")]
        self._pointer.follow(changes, self.comparison_box.currentText(), comparison=comparison)

        def on_screen(page: Page) -> Figure:
            named_rows(study, changes.assay)  # Here, so that the first hover need not wait for it.
            return scatter_figure(page, changes, [plot], [comparison], every_point=True)

        self.view.set_builder(on_screen)

    def _fill_beside(self) -> None:
        menu, study, figure = self.beside_button.menu(), self._session.study, self.view.figure
        menu.clear()
        shown = {mark.tag for panel in (figure.panels if figure else ()) for mark in panel.marks}
        assays = [it.assay for it in (study.changes if study else ()) if it.unit != "loops"]
        for assay in (it for it in assays if it != self.assay_box.currentData()):
            toggled = [it for it in assays if it in shown ^ {assay}]
            add_tick(menu, literal(assay), partial(self._set, beside=toggled), assay in shown)
        menu.addSeparator()
        menu.addAction("As many as fit", lambda: self._set(beside=None))


def _choice(name: str, title: str) -> QToolButton:
    button = tool_button(HEATMAP if name == HEATMAP else "chart", _PLOT_TIP, title)
    button.setCheckable(True)
    button.setAutoExclusive(True)
    return button
