"""One finding: its reading, its figure, its tables and its method."""

from dataclasses import replace
from pathlib import Path
from textwrap import shorten
from typing import Any

import polars as pl
from qtpy.QtCore import QModelIndex, Qt, Signal
from qtpy.QtWidgets import QComboBox, QTabWidget, QWidget

from chromview.figures.picking import Catch, Hit
from chromview.gui.charts import GESTURES, ChartView
from chromview.gui.saving import ask_and_write
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import passage, show_text
from chromview.gui.toolkit.frames import FrameModel, FrameView
from chromview.gui.toolkit.layouts import FLUSH, STRETCH, hbox, holder, scrolling, vbox
from chromview.gui.toolkit.style import label, tool_button
from chromview.project.disk import replacing
from chromview.project.tables import write_tsv
from chromview.results.wording import cell_text, counted
from chromview.workflows.analyses import Analysis, Finding, Loci
from chromview.workflows.analyses.batch import CORRECTION
from chromview_core.runtime import Runtime

_ROW = "\0row"  # No table has a column of this name.
_LONGEST_TIP = 160


class _SortedModel(FrameModel):
    """Remembers each row's place in the table that it was given."""

    def show_table(self, table: pl.DataFrame) -> None:
        self.set_frame(table.with_row_index(_ROW), table.columns)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.columns):
            falling = order == Qt.SortOrder.DescendingOrder
            rows = self.frame.sort(self.columns[column], descending=falling, nulls_last=True)
            self.set_frame(rows, self.columns)


class ResultView(QWidget):
    rows_chosen = Signal(object)  # Rows of `Finding.table`, by the tags of their marks.
    loci_chosen = Signal(object)  # Loci, from a further table that lists positions.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.finding: Finding | None = None
        self.context, self.reading, self.method = passage("muted"), passage(), passage()
        self.method.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.method.setMargin(12)
        self.chart = ChartView(session, selects=True)
        self._scroll = scrolling(self.chart)
        self._model = _SortedModel()
        self.table = FrameView(self._model)
        self.table.setSortingEnabled(True)
        self.table_choice = QComboBox()
        self.table_choice.setAccessibleName("Table")
        self.export_button = tool_button(
            "table", "Save this table as TSV", "Export table…", self._export
        )

        hint = label(f"Click or drag to list loci. {GESTURES}", "muted", True)
        figure = holder(vbox(self._scroll, hint, margins=(0, 0, 0, 2), spacing=2))
        tools = hbox(self.table_choice, STRETCH, self.export_button)
        tables = holder(vbox(tools, self.table, margins=(0, 4, 0, 0)))
        self.tabs = QTabWidget(documentMode=True)
        for page, name in ((figure, "Figure"), (tables, "Table"), (self.method, "Method")):
            self.tabs.addTab(page, name)
        vbox(self.context, self.reading, (self.tabs, 1), on=self, margins=FLUSH)

        self.chart.describe = self._describe
        self.chart.selected.connect(self._pick_marks)
        self.chart.hovered.connect(self._point)
        self.chart.clicked.connect(self._pick_mark)
        self.table.clicked.connect(self._pick_row)
        self.table.activated.connect(self._pick_row)
        self.table_choice.activated.connect(self._show_table)

    def show_finding(self, finding: Finding, analysis: Analysis[Any]) -> None:
        if finding is self.finding:
            return
        self.finding = finding
        self.reading.setText(finding.reading)
        show_text(self.context, finding.context or analysis.explanation)
        method = analysis.method, finding.sources, CORRECTION * ("q" in finding.table.columns)
        self.method.setText(" ".join(filter(None, method)))
        self.chart.set_figure(None)  # Its marks stand for the rows of another table.
        self.chart.set_builder(replace(finding, title="").draw)
        self._scroll.verticalScrollBar().setValue(0)
        self.table_choice.clear()
        self.table_choice.addItems(["Result", *(name.capitalize() for name in finding.extras)])
        self.table_choice.setVisible(bool(finding.extras))
        self._show_table(0)

    def clear(self) -> None:
        """A finding holds on to its study."""
        self.finding = None
        self.chart.set_builder(None)
        self._model.show_table(pl.DataFrame())

    def _describe(self, hit: Hit) -> str:
        """A mark's tooltip is its row of the table."""
        if self.finding is None or hit.id is None:
            return hit.tip
        cells = self.finding.table.row(hit.id, named=True).items()
        lines = [
            f"{key.replace('_', ' ')}: {shorten(cell_text(it), _LONGEST_TIP)}"
            for key, it in cells
            if it not in (None, "")
        ]
        return "\n".join([*lines, "Click for its loci."])

    def _show_table(self, index: int) -> None:
        if self.finding:
            self.table.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            self._model.show_table([self.finding.table, *self.finding.extras.values()][index])
            self.table.fit_columns()

    def _export(self) -> None:
        rows = self._model.frame.drop(_ROW)

        def write(path: Path, runtime: Runtime) -> str:
            with replacing(path) as scratch:
                write_tsv(rows, scratch)
            return f"Wrote {counted(len(rows), 'row')} to {path}"

        question, doing = "Export the table", "Exporting the table"
        ask_and_write(self, self._session, question, doing, "table.tsv", write)

    def _point(self, hit: Hit | None) -> None:
        is_link = hit is not None and hit.id is not None
        self.chart.setCursor(
            Qt.CursorShape.PointingHandCursor if is_link else Qt.CursorShape.ArrowCursor
        )

    def _pick_mark(self, hit: Hit) -> None:
        if hit.id is not None:
            self.rows_chosen.emit({hit.mark and hit.mark.tag: [hit.id]})

    def _pick_marks(self, found: Catch) -> None:
        self.rows_chosen.emit({tag: ids.tolist() for tag, ids in found.by_tag.items()})

    def _pick_row(self, index: QModelIndex) -> None:
        if self.table_choice.currentIndex() == 0:
            self.rows_chosen.emit({None: [self._model.frame[_ROW][index.row()]]})
        elif {"chrom", "start", "end"} <= set(self._model.columns):
            onwards = self._model.frame[index.row() :].drop(_ROW)
            self.loci_chosen.emit(Loci(self.table_choice.currentText(), onwards))
