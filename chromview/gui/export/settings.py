"""The size, font, colours and format of an export."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from qtpy.QtCore import QSignalBlocker, Signal
from qtpy.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QWidget

from chromview.figures.description import ONE_COLUMN_MM, POINTS_PER_MM, TWO_COLUMNS_MM, Page
from chromview.figures.edits import Edits
from chromview.figures.export import (
    DEFAULT_DPI,
    DPIS,
    FONT_SIZES,
    FORMATS,
    HEIGHTS_MM,
    WIDTHS_MM,
    Output,
)
from chromview.figures.theme import THEMES, Theme
from chromview.gui.toolkit.layouts import hbox
from chromview.workflows.saved_figures import SavedFigure

_PRESETS = {  # Width and font size.
    "One column": (ONE_COLUMN_MM, 7.0),
    "One and a half columns": (120.0, 7.0),
    "Two columns": (TWO_COLUMNS_MM, 7.0),
    "Slide": (320.0, 14.0),
}
_CUSTOM = "Custom"


def _spin(limits: tuple[int, int], value: float, unit: str, decimals: int = 1) -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setDecimals(decimals)
    box.setRange(*limits)
    box.setValue(value)
    box.setSuffix(f" {unit}")
    return box


class PageSettings(QWidget):
    changed = Signal()

    def __init__(self, saved: dict[str, Any], styled: Callable[[Theme], Theme]) -> None:
        """`saved` is an earlier `state()`, or empty."""
        super().__init__()
        self._styled = styled
        self.preset = QComboBox()
        self.preset.addItems([*_PRESETS, _CUSTOM])
        self.width_mm = _spin(WIDTHS_MM, saved.get("width", TWO_COLUMNS_MM), "mm")
        self.height_mm = _spin(HEIGHTS_MM, 100, "mm")
        self.automatic = QCheckBox("Auto")
        self.automatic.setChecked(True)
        self.automatic.setToolTip("As high as the figure needs")
        self.font_size = _spin(FONT_SIZES, saved.get("font_size", 7), "pt")
        self.font_size.setSingleStep(0.5)
        self.theme = QComboBox()
        self.theme.addItems([name.capitalize() for name in THEMES])
        self.theme.setCurrentText(saved.get("theme", ""))
        self.format = QComboBox()
        self.format.addItems([name.upper() for name in FORMATS])
        self.format.setCurrentText(saved.get("format", ""))
        self.dpi = _spin(DPIS, saved.get("dpi", DEFAULT_DPI), "dpi", 0)
        self.dpi.setSingleStep(50)
        self.dpi.setToolTip("For PNG; PDF and SVG are sharp at any size")
        self.numbers = QCheckBox("Also save the numbers (TSV)")
        self.numbers.setChecked(bool(saved.get("numbers")))
        self.caption = QCheckBox("Put footnotes in a caption file")
        self.caption.setChecked(bool(saved.get("caption")))

        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Size", self.preset)
        form.addRow("Width", self.width_mm)
        form.addRow("Height", hbox((self.height_mm, 1), self.automatic))
        form.addRow("Font size", self.font_size)
        form.addRow("Colours", self.theme)
        form.addRow("Format", self.format)
        form.addRow("Resolution", self.dpi)
        form.addRow(self.numbers)
        form.addRow(self.caption)

        self.preset.textActivated.connect(self._apply_preset)
        for box in (self.width_mm, self.height_mm, self.font_size, self.dpi):
            box.valueChanged.connect(self._edited)
        for choice in (self.theme, self.format):
            choice.currentIndexChanged.connect(self._edited)
        self.automatic.toggled.connect(self._edited)
        self.caption.toggled.connect(self._edited)
        self._edited()

    def output(self) -> Output:
        height = None if self.automatic.isChecked() else self.height_mm.value()
        theme = self._styled(THEMES[self.theme.currentText().lower()])
        page = Page.from_mm(self.width_mm.value(), height, self.font_size.value(), theme)
        caption = self.caption.isChecked()
        page = replace(page, edits=Edits(footnotes=not caption))
        return Output(page, self.dpi.value(), self.numbers.isChecked(), caption)

    def page(self) -> dict[str, Any]:
        """The fields that a `SavedFigure` keeps."""
        return {
            "width_mm": self.width_mm.value(),
            "height_mm": None if self.automatic.isChecked() else self.height_mm.value(),
            "font_size": self.font_size.value(),
            "theme": self.theme.currentText().lower(),
        }

    def set_page(self, figure: SavedFigure) -> None:
        if all(getattr(figure, name) == value for name, value in self.page().items()):
            return  # Setting a box anew would disturb the typing in it.
        self.width_mm.setValue(figure.width_mm)
        self.automatic.setChecked(figure.height_mm is None)
        self.height_mm.setValue(figure.height_mm or self.height_mm.value())
        self.font_size.setValue(figure.font_size)
        self.theme.setCurrentText(figure.theme.capitalize())

    def state(self) -> dict[str, Any]:
        return {
            "width": self.width_mm.value(),
            "font_size": self.font_size.value(),
            "theme": self.theme.currentText(),
            "format": self.format.currentText(),
            "dpi": self.dpi.value(),
            "numbers": self.numbers.isChecked(),
            "caption": self.caption.isChecked(),
        }

    def show_height(self, points: float) -> None:
        """The height that the figure chose, as the start for one typed by the user."""
        if self.automatic.isChecked():
            with QSignalBlocker(self.height_mm):
                self.height_mm.setValue(points / POINTS_PER_MM)

    def _apply_preset(self, name: str) -> None:
        if name in _PRESETS:
            self.width_mm.setValue(_PRESETS[name][0])
            self.font_size.setValue(_PRESETS[name][1])

    def _edited(self) -> None:
        width = self.width_mm.value()
        named = (name for name, (millimetres, _) in _PRESETS.items() if millimetres == width)
        self.preset.setCurrentText(next(named, _CUSTOM))
        self.height_mm.setEnabled(not self.automatic.isChecked())
        self.dpi.setEnabled(self.format.currentText() == "PNG")
        self.changed.emit()
