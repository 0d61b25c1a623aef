"""Rows and columns, each written as one expression."""

from typing import TypeVar

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QScrollArea, QVBoxLayout, QWidget

Part = QWidget | QLayout | tuple[QWidget | QLayout | None, int]  # With its share of spare room.
Margins = tuple[int, int, int, int]
Box = TypeVar("Box", bound=QBoxLayout)

STRETCH: Part = None, 0
FLUSH: Margins = 0, 0, 0, 0


def hbox(
    *parts: Part, on: QWidget | None = None, margins: Margins | None = None, spacing: int = -1
) -> QHBoxLayout:
    """By default with the style's margins and spacing."""
    return _filled(QHBoxLayout(on) if on else QHBoxLayout(), parts, margins, spacing)


def vbox(
    *parts: Part, on: QWidget | None = None, margins: Margins | None = None, spacing: int = -1
) -> QVBoxLayout:
    return _filled(QVBoxLayout(on) if on else QVBoxLayout(), parts, margins, spacing)


def _filled(box: Box, parts: tuple[Part, ...], margins: Margins | None, spacing: int) -> Box:
    if margins:
        box.setContentsMargins(*margins)
    box.setSpacing(spacing)
    for part, share in (it if isinstance(it, tuple) else (it, 0) for it in parts):
        if isinstance(part, QWidget):
            box.addWidget(part, share)
        elif part is None:
            box.addStretch(share)
        else:
            box.addLayout(part, share)
    return box


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    # A bar that came and went would change a figure's width, and so its height, without end.
    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    area.setWidget(content)
    return area
