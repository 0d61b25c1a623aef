"""A DataFrame in a table view. Only the rows on screen ever become Python objects."""

from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from qtpy.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    Qt,
)
from qtpy.QtGui import QColor, QPainter, QPixmap
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from chromview.gui.toolkit.copying import Copying, distinct
from chromview.gui.toolkit.style import plain
from chromview.results.glossary import explained
from chromview.results.wording import capitalized, cell_text

Index = QModelIndex | QPersistentModelIndex
Roles = dict[int, Any]

ROOT = QModelIndex()
DISPLAY = Qt.ItemDataRole.DisplayRole.value
TOOLTIP = Qt.ItemDataRole.ToolTipRole.value
ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole.value
DECORATION = Qt.ItemDataRole.DecorationRole.value
FOREGROUND = Qt.ItemDataRole.ForegroundRole.value
BACKGROUND = Qt.ItemDataRole.BackgroundRole.value
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

_SAMPLED_ROWS = 12
_WIDEST_COLUMN = 420


@lru_cache(maxsize=256)
def swatch(colour: str) -> QPixmap:
    pixmap = QPixmap(27, 27)
    pixmap.setDevicePixelRatio(3)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(QRectF(0, 0, 9, 9), 2.5, 2.5)
    return pixmap


def _explained(heading: Roles) -> Roles:
    return heading | {TOOLTIP: plain(explained(heading.get(TOOLTIP, ""), heading[DISPLAY]))}


class FrameModel(QAbstractTableModel):
    """Subclasses change `heading`, whose tooltip is plain text, `cell` and `copied`."""

    def __init__(self) -> None:
        super().__init__()
        self.frame = pl.DataFrame()
        self.columns: list[str] = []
        self._height = 0
        self._headings: list[Roles] = []
        self._rows: dict[int, list[Roles]] = {}

    def set_frame(self, frame: pl.DataFrame, columns: list[str] | None = None) -> None:
        self.beginResetModel()
        self.frame, self._height = frame, len(frame)
        self.columns = frame.columns if columns is None else columns
        self._headings = [_explained(self.heading(name)) for name in self.columns]
        self._rows = {}
        self.endResetModel()

    def repaint(self) -> None:
        self._rows = {}
        self.layoutChanged.emit()

    def heading(self, column: str) -> Roles:
        words = column.replace("_", " ")
        return {DISPLAY: capitalized(words), ALIGNMENT: self._alignment(column)}

    def cell(self, row: dict[str, Any], column: str) -> Roles:
        return {DISPLAY: cell_text(row[column]), ALIGNMENT: self._alignment(column)}

    def copied(self, rows: pl.DataFrame, column: str) -> pl.Series | None:
        """Numbers keep their precision, and have no commas to confuse a spreadsheet."""
        if column not in rows:
            return None
        is_list = isinstance(rows[column].dtype, pl.List)
        return rows[column].cast(pl.List(pl.String)).list.join(", ") if is_list else rows[column]

    def is_number(self, column: str) -> bool:
        return self.frame[column].dtype.is_numeric()

    def rowCount(self, parent: Index = ROOT) -> int:
        return self._height

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation == Qt.Orientation.Horizontal and section < len(self._headings):
            return self._headings[section].get(role)
        return None

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        cell = self.cells(index.row())[index.column()]
        if role == TOOLTIP:
            return plain(explained(cell[DISPLAY]))
        return cell.get(role)

    def cells(self, number: int) -> list[Roles]:
        if number not in self._rows:
            if len(self._rows) > 500:
                self._rows = {}
            row = self.frame.row(number, named=True)
            self._rows[number] = [self.cell(row, column) for column in self.columns]
        return self._rows[number]

    def _alignment(self, column: str) -> Qt.AlignmentFlag:
        return RIGHT if self.is_number(column) else LEFT


def _decoration_width(cell: Roles) -> int:
    return round(cell[DECORATION].deviceIndependentSize().width()) + 9 if DECORATION in cell else 0


class FrameView(QTableView):
    def __init__(self, model: FrameModel) -> None:
        super().__init__()
        self.frames = model
        self.setModel(model)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        Copying(self, self._selected)
        # Or each heading would ask Python of every row whether its whole column is selected.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(model, self))
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setHighlightSections(False)
        rows = self.verticalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 6)

    def fit_columns(self) -> None:
        """To a spread of rows: Qt's own fitting asks Python about a thousand of them."""
        model, measure = self.frames, self.fontMetrics().horizontalAdvance
        if not model.columns:
            return
        count = model.rowCount()
        spread = range(count - 1, -1, -max(1, count // _SAMPLED_ROWS))
        words = cs.string() | cs.categorical() | cs.enum()
        longest = model.frame.head(20_000).select_seq(
            words.cast(pl.String).str.len_bytes().arg_max(),
            cs.float().arg_min(),  # Such as "< 0.001".
        )
        numbers = {*spread, *chain(*longest.rows())}
        rows = [model.cells(number) for number in numbers if number is not None]
        for column, name in enumerate(model.columns):
            cells = [row[column] for row in rows]
            widths = [measure(cell[DISPLAY]) + _decoration_width(cell) for cell in cells]
            widest = max([measure(model.heading(name)[DISPLAY]) + 12, *widths])
            self.setColumnWidth(column, min(_WIDEST_COLUMN, widest + 16))

    def selected_rows(self) -> pl.DataFrame:
        """By ranges, since a million indexes would take minutes."""
        chosen = np.zeros(self.frames.rowCount(), bool)
        for part in self.selectionModel().selection().toList():
            chosen[part.top() : part.bottom() + 1] = True
        return self.frames.frame.filter(chosen)

    def _selected(self) -> pl.DataFrame:
        model, rows = self.frames, self.selected_rows()
        found = {it: own for it in model.columns if (own := model.copied(rows, it)) is not None}
        headings = distinct([model.heading(it)[DISPLAY] for it in found])
        return pl.DataFrame(dict(zip(headings, found.values(), strict=True)))
