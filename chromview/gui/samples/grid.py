"""The sample sheet as an editable grid. What is typed in one cell goes to all selected rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from qtpy.QtCore import QAbstractItemModel, QAbstractTableModel, Qt, Signal
from qtpy.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from qtpy.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QCompleter,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from chromview.gui.toolkit.controls import refill
from chromview.gui.toolkit.copying import Copying
from chromview.gui.toolkit.frames import ALIGNMENT, DECORATION, DISPLAY, LEFT, ROOT, TOOLTIP, Index
from chromview.gui.toolkit.style import icon, plain
from chromview_core.design import KINDS, VALUES, Design, Sample
from chromview_core.errors import InputError
from chromview_core.sheets.cells import read_duplicates
from chromview_core.sheets.rows import read_positive
from chromview_core.value_scale import read_values

_EDIT = Qt.ItemDataRole.EditRole.value
_CHECK = Qt.ItemDataRole.CheckStateRole.value

# A field of `Sample`, its heading and its tooltip.
_COLUMNS = {
    "file": ("File", "Untick a file to keep it in the project but out of every run."),
    "assay": ("Assay", "H3K27ac, ATAC, RNA, Hi-C, a factor; input for a control; blacklist."),
    "time": ("Time", "Any label. Times (D2, 30min) are sorted by value; others keep this order."),
    "replicate": ("Replicate", "Rows with one assay, time and condition are pooled."),
    "condition": ("Condition", "Conditions are never pooled."),
    "control": ("Control", "The input or IgG file of this sample."),
    "kind": ("Kind", "What the file is read as."),
    "parent": ("Parent", "For a branched lineage: the time point that this one derives from."),
    "scale": ("Scale", "A spike-in factor that multiplies the file's raw values."),
    "duplicates": ("Duplicates", "Alignments marked so are dropped, but for CUT&Tag's."),
    "total_reads": ("Read total", "Of a signal track, so that its counts can be recovered."),
    "batch": ("Batch", "Samples that were prepared or sequenced together."),
    "column": ("Column", "The column of a table that this row stands for."),
    "values": ("Values", "What a count table holds: raw counts, normalised values or log2."),
}
FIELDS = tuple(_COLUMNS)
_CHOICES: dict[str, tuple[Sequence[str], Callable[[str], str]]] = {
    "values": (VALUES, read_values),
    "duplicates": (("", "keep", "drop"), read_duplicates),
}
_ASSAYS = (
    "ATAC", "DNase", "H3K4me1", "H3K4me2", "H3K4me3", "H3K27ac", "H3K27me3", "H3K9me3",
    "H3K36me3", "CTCF", "RNA", "Hi-C", "input", "genes", "blacklist",
)  # fmt: skip


class SamplesModel(QAbstractTableModel):
    edited = Signal()
    refused = Signal(str)

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.samples = list(design)
        self._missing: set[Path] = set()
        self.controls: list[Path] = []
        self._history: list[list[Sample]] = []
        self._take_note_of_files()

    @property
    def design(self) -> Design:
        return Design(tuple(self.samples))

    def set_samples(self, samples: Iterable[Sample]) -> None:
        self._history.append(self.samples)
        self._replace(list(samples))

    def undo(self) -> None:
        if self._history:
            self._replace(self._history.pop())

    def set_cells(self, cells: Iterable[tuple[int, str, Any]]) -> None:
        """Each is a row, a field, and text or a value. If one is refused, all are."""
        samples = list(self.samples)
        try:
            for row, field, value in cells:
                parsed = self._parse(field, value) if isinstance(value, str) else value
                samples[row] = replace(samples[row], **{field: parsed})
        except InputError as error:
            self.refused.emit(str(error))
            return
        if samples != self.samples:
            self.set_samples(samples)

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.samples)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(FIELDS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1) if role == DISPLAY else None
        heading, tip = _COLUMNS[FIELDS[section]]
        return {DISPLAY: heading, TOOLTIP: tip, ALIGNMENT: LEFT}.get(role)

    def flags(self, index: Index) -> Qt.ItemFlag:
        own = Qt.ItemFlag.ItemIsEditable if index.column() else Qt.ItemFlag.ItemIsUserCheckable
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | own

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        sample, field = self.samples[index.row()], FIELDS[index.column()]
        value = getattr(sample, field)
        if field == "duplicates" and sample.keeps_duplicates:
            value = "keep"
        if role in (DISPLAY, _EDIT):
            return value.name if isinstance(value, Path) else "" if value is None else str(value)
        if role == _CHECK and field == "file":
            return Qt.CheckState.Checked if sample.include else Qt.CheckState.Unchecked
        if role == TOOLTIP and isinstance(value, Path):
            return plain(f"{value} is missing" if value in self._missing else str(value))
        if role == DECORATION and value in self._missing:
            return icon("warning")
        return None

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        if role == _CHECK:
            self.set_cells(
                [(index.row(), "include", Qt.CheckState(value) == Qt.CheckState.Checked)]
            )
        else:
            self.set_cells([(index.row(), FIELDS[index.column()], value)])
        return True

    def _replace(self, samples: list[Sample]) -> None:
        if len(samples) == len(self.samples):  # The selection stays.
            self.samples = samples
            self.dataChanged.emit(self.index(0, 0), self.index(len(samples) - 1, len(FIELDS) - 1))
        else:
            self.beginResetModel()
            self.samples = samples
            self._take_note_of_files()
            self.endResetModel()
        self.edited.emit()

    def _take_note_of_files(self) -> None:
        self._missing = {path for path in self.design.files if not path.exists()}
        tracks = Design(tuple(it for it in self.samples if it.kind in ("reads", "signal")))
        self.controls = list(dict.fromkeys([*self.controls, *tracks.files]))

    def _parse(self, field: str, text: str) -> Any:
        text = " ".join(text.split())
        if field == "kind" and text not in KINDS:
            raise InputError(f"The kind {text!r} is none of {', '.join(KINDS)}.")
        if field in _CHOICES:
            return _CHOICES[field][1](text)
        if field == "control" and text:
            named = [path for path in self.controls if text in (path.name, str(path))]
            if len(named) != 1:
                raise InputError(
                    f"{text} names {len(named)} of the files here; pick from the list."
                )
            return named[0]
        if field in ("scale", "total_reads"):
            number = read_positive({field: text}, field)
            return number if field == "scale" or number is None else math.ceil(number)
        return None if field == "control" else text


class _CellEditor(QStyledItemDelegate):
    def __init__(self, grid: "SamplesGrid") -> None:
        super().__init__(grid)
        self._grid = grid

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        field, model = FIELDS[index.column()], self._grid.samples
        if field in ("kind", "control", *_CHOICES):
            box = QComboBox(parent)
            if field == "control":
                refill(box, {"": ""} | {str(path): path.name for path in model.controls})
                for at, path in enumerate(model.controls, 1):
                    box.setItemData(at, plain(str(path)), TOOLTIP)
            else:
                kinds = (kind for kind in KINDS if kind != "sheet")
                refill(box, {it: it for it in (kinds if field == "kind" else _CHOICES[field][0])})
            box.activated.connect(lambda: self.commitData.emit(box))
            return box
        line = QLineEdit(parent)
        if field == "assay":
            completer = QCompleter(sorted({*_ASSAYS, *model.design.assays} - {""}), line)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            line.setCompleter(completer)
        return line

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        control = self._grid.samples.samples[index.row()].control
        if isinstance(editor, QComboBox) and FIELDS[index.column()] == "control":
            editor.setCurrentIndex(max(0, editor.findData(str(control or ""))))
        else:
            super().setEditorData(editor, index)
        editor.setProperty("before", _typed(editor))

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        was_typed_in = isinstance(editor, QLineEdit) and editor.isModified()
        if was_typed_in or _typed(editor) != editor.property("before"):
            rows = self._grid.selected_rows()
            rows = rows if index.row() in rows else [index.row()]
            field = FIELDS[index.column()]
            self._grid.samples.set_cells((row, field, _typed(editor)) for row in rows)


def _typed(editor: QWidget) -> str:
    if isinstance(editor, QComboBox):
        return str(editor.currentData() or editor.currentText())
    assert isinstance(editor, QLineEdit)
    return editor.text()


class SamplesGrid(QTableView):
    def __init__(self, model: SamplesModel) -> None:
        super().__init__()
        self.samples = model
        self.setModel(model)
        Copying(self)
        self.setItemDelegate(_CellEditor(self))
        triggers = QAbstractItemView.EditTrigger
        self.setEditTriggers(self.editTriggers() | triggers.AnyKeyPressed)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setWordWrap(False)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setResizeContentsPrecision(60)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        model.modelReset.connect(self._fit_columns)
        self._fit_columns()

    def selected_rows(self) -> list[int]:
        return sorted({index.row() for index in self.selectedIndexes()})

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cells = [(it.row(), FIELDS[it.column()]) for it in self.selectedIndexes() if it.column()]
        if event.matches(QKeySequence.StandardKey.Undo):
            self.samples.undo()
        elif event.matches(QKeySequence.StandardKey.Paste) and cells:
            self._paste(QGuiApplication.clipboard().text().splitlines(), cells)
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.samples.set_cells((row, field, "") for row, field in cells if field != "kind")
        else:
            super().keyPressEvent(event)

    def _paste(self, lines: Sequence[str], cells: Sequence[tuple[int, str]]) -> None:
        """One value fills the selection, and a block of a spreadsheet starts at its corner."""
        # A leading apostrophe only marks a cell as text, as in a spreadsheet.
        block = [[it.removeprefix("'") for it in line.split("\t")] for line in lines]
        if len(block) == 1 and len(block[0]) == 1:
            self.samples.set_cells((row, field, block[0][0]) for row, field in cells)
            return
        top, left = min((row, FIELDS.index(field)) for row, field in cells)
        self.samples.set_cells(
            (row, field, text)
            for row, texts in zip(range(top, self.samples.rowCount()), block, strict=False)
            for field, text in zip(FIELDS[left:], texts, strict=False)
        )

    def _fit_columns(self) -> None:
        has_columns = any(it.column or it.kind == "expression" for it in self.samples.samples)
        self.setColumnHidden(FIELDS.index("column"), not has_columns)
        has_reads = any(it.kind == "reads" for it in self.samples.samples)
        self.setColumnHidden(FIELDS.index("duplicates"), not has_reads)
        has_tables = any(it.kind == "table" for it in self.samples.samples)
        self.setColumnHidden(FIELDS.index("values"), not has_tables)
        if has_tables:  # A table's rows are told apart by their columns.
            header = self.horizontalHeader()
            header.moveSection(header.visualIndex(FIELDS.index("column")), 1)
            header.moveSection(header.visualIndex(FIELDS.index("values")), 6)
        self.resizeColumnsToContents()
        for column in range(len(FIELDS)):
            widest = 200 if column else 280
            self.setColumnWidth(column, min(widest, max(72, self.columnWidth(column) + 8)))
