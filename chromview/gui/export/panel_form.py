"""What can be set of one panel of a composed figure."""

import math
import re
from dataclasses import replace
from functools import partial
from typing import Any

from qtpy.QtCore import QSignalBlocker, Qt, Signal
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QSizePolicy,
    QSpinBox,
    QWidget,
)

from chromview.figures.edits import LOOKS, About, Limits, Scale
from chromview.gui.export.sheet import COLUMNS, LEAST_COLUMNS
from chromview.gui.toolkit.controls import refill
from chromview.gui.toolkit.layouts import FLUSH, hbox
from chromview.gui.toolkit.style import label, literal, menu_button
from chromview.workflows.saved_figures import SavedPanel

_WIDTHS = {
    12: "Full width",
    9: "Three quarters",
    8: "Two thirds",
    6: "Half",
    4: "A third",
    3: "A quarter",
}
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class _RangeRow(QWidget):
    edited = Signal(object)  # The `Limits`.

    def __init__(self) -> None:
        super().__init__()
        self.label, self.ends = label(), (QLineEdit(), QLineEdit())
        self._limits: Limits = None, None
        hbox(*self.ends, on=self, margins=FLUSH)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        for end, words in zip(self.ends, ("From", "To"), strict=True):
            end.setAccessibleName(words)
            end.setToolTip(f"{words}. Leave it blank to fit the data")
            end.editingFinished.connect(self._finished)

    def show_range(self, limits: Limits, scale: Scale) -> None:
        self._limits = limits
        self.label.setText(scale.label)
        for end, value, usual in zip(self.ends, limits, (scale.low, scale.high), strict=True):
            end.setEnabled(usual is not None or value is not None)
            end.setPlaceholderText("" if usual is None else _text(usual, 3))
            if not end.isModified():  # The user is typing.
                end.setText("" if value is None else _text(value, 9))

    def _finished(self) -> None:
        low, high = (
            _number(it.text(), old) for it, old in zip(self.ends, self._limits, strict=True)
        )
        for end in self.ends:
            end.setModified(False)
        self.edited.emit((low, high))


def _text(value: float, digits: int) -> str:
    return f"{value:.0f}" if abs(value) >= 10**digits else f"{value:.{digits}g}"


def _number(text: str, before: float | None) -> float | None:
    """What is no number is taken back. So are 1,5 and 0,125, whose commas group nothing."""
    text = text.strip().replace("−", "-")
    if not text:
        return None
    try:
        value = float(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
    except ValueError:
        return before
    return value if math.isfinite(value) else before


class PanelForm(QWidget):
    edited = Signal(object)  # The `SavedPanel`.

    def __init__(self) -> None:
        super().__init__()
        self._panel: SavedPanel | None = None
        self._about = About()
        self.has_title, self.title = QCheckBox("Title"), QLineEdit()
        self.title.setAccessibleName("Title")
        self.share = QComboBox()
        self.share.setToolTip("Panels stand side by side for as long as they fit")
        for count in range(COLUMNS, LEAST_COLUMNS - 1, -1):
            self.share.addItem(_WIDTHS.get(count, f"{count} twelfths"), count)
        self.height_mm = QSpinBox(suffix=" mm")
        self.height_mm.setSpecialValueText("Auto")
        self.height_mm.setKeyboardTracking(False)
        self.height_mm.setRange(0, 2000)
        self.height_mm.setSingleStep(5)
        self.height_mm.setToolTip("The height of this panel's row")
        self.ranges = {"x": _RangeRow(), "y": _RangeRow()}
        self.looks = {name: QComboBox() for name in LOOKS}
        self.footnotes = QCheckBox("Footnotes in the picture")
        self.footnotes.setToolTip("They are in the caption either way")
        self.charts, self.only = QListWidget(), QMenu(self)
        self.charts.setMinimumHeight(80)
        self.charts.setAccessibleName("The charts or tracks to draw")
        self.only.aboutToShow.connect(self._offer_charts)
        self._only_button = menu_button("Show", "Show one of them alone, or the usual", self.only)

        form = self._form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(self.has_title, self.title)
        form.addRow("Size", hbox((self.share, 1), self.height_mm))
        for side, row in self.ranges.items():
            form.addRow(row.label, row)
            row.edited.connect(partial(self._set_range, side))
        for name, box in self.looks.items():
            refill(box, {"": "As in the window"} | LOOKS[name][1])
            box.activated.connect(self._set_looks)
            form.addRow(LOOKS[name][0], box)
        form.addRow(self._only_button, self.charts)
        form.addRow(self.footnotes)

        self.has_title.clicked.connect(self._set_title)
        self.title.textEdited.connect(self._set_title)
        self.share.activated.connect(lambda: self._set(share=self.share.currentData() / COLUMNS))
        self.height_mm.valueChanged.connect(lambda value: self._set(height_mm=value or None))
        self.footnotes.clicked.connect(lambda on: self._edit(footnotes=on))
        self.charts.itemChanged.connect(self._set_charts)

    def show_panel(self, panel: SavedPanel | None, about: About) -> None:
        """A setting stays in view where the panel cannot be drawn, as it may be the cause."""
        self._panel, self._about = panel, about
        self.setVisible(panel is not None)
        if panel is None:
            return
        edits = panel.edits
        self.has_title.setChecked(edits.title != "")
        self.title.setEnabled(edits.title != "")
        self.title.setPlaceholderText(about.title)
        if self.title.text().strip() != (edits.title or ""):
            self.title.setText(edits.title or "")
        self.share.setCurrentIndex(self.share.findData(round(panel.share * COLUMNS)))
        with QSignalBlocker(self.height_mm):
            self.height_mm.setValue(round(panel.height_mm or 0))
        for side, row in self.ranges.items():
            limits, scale = getattr(edits, side), getattr(about, side)
            row.show_range(limits, scale or Scale(f"{side.upper()} axis", 0, 0))
            self._form.setRowVisible(row, scale is not None or limits != (None, None))
        for name, box in self.looks.items():
            box.setCurrentIndex(max(0, box.findData(dict(edits.looks).get(name, ""))))
            self._form.setRowVisible(box, name in about.looks)
        self.footnotes.setChecked(edits.footnotes)
        self.footnotes.setEnabled(bool(about.note))
        self._show_charts([it for it in edits.charts if it in about.charts] or list(about.shown))

    def _show_charts(self, shown: list[str]) -> None:
        names = list(self._about.charts)
        with QSignalBlocker(self.charts):
            if names != [it.text() for it in self._items()]:
                self.charts.clear()
                self.charts.addItems(names)
            for item in self._items():
                item.setCheckState(_TICKED if item.text() in shown else _UNTICKED)
        self._form.setRowVisible(self.charts, len(names) > 1)

    def _items(self) -> list[QListWidgetItem]:
        return [self.charts.item(row) for row in range(self.charts.count())]

    def _offer_charts(self) -> None:
        self.only.clear()
        self.only.addAction("The usual", partial(self._edit, charts=()))
        for name in self._about.charts:
            self.only.addAction(literal(f"Only {name}"), partial(self._edit, charts=(name,)))

    def _set(self, **changes: Any) -> None:
        if self._panel:
            self.edited.emit(replace(self._panel, **changes))

    def _edit(self, **changes: Any) -> None:
        if self._panel:
            self._set(edits=replace(self._panel.edits, **changes))

    def _set_title(self) -> None:
        self._edit(title=(self.title.text().strip() or None) if self.has_title.isChecked() else "")

    def _set_range(self, side: str, limits: Limits) -> None:
        self._edit(**{side: limits})

    def _set_looks(self) -> None:
        chosen = ((name, box.currentData()) for name, box in self.looks.items())
        self._edit(looks=tuple(it for it in chosen if it[1]))

    def _set_charts(self, changed: QListWidgetItem) -> None:
        ticked = [it.text() for it in self._items() if it.checkState() == _TICKED]
        self._edit(charts=tuple(ticked or [changed.text()]))  # The last one stays.
