"""Legends, colour bars and paragraphs. Each returns its marks and the height that they take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from chromview.figures.axes import number
from chromview.figures.colors import Color, ColorMap
from chromview.figures.description import Image, Lines, Mark, Page, Points, Rects, Texts
from chromview.figures.text import LINE_HEIGHT, elide, text_width, wrap

Block = tuple[list[Mark], float]

_SWATCH = 1.1  # These two are in font sizes.
_BAR = 6.0


@dataclass(frozen=True)
class Key:
    label: str
    color: Color
    symbol: Literal["box", "line", "dashed", "point", "ring"] = "box"


@dataclass(frozen=True)
class ColorBar:
    label: str
    colors: ColorMap
    low: float
    high: float
    format: Callable[[float], str] = lambda value: number(float(f"{value:.3g}"))


Legend = Sequence[Key | ColorBar]


def paragraph(
    text: str, left: float, top: float, width: float, size: float, color: Color, bold: bool = False
) -> Block:
    lines = wrap(text, width, size, bold)
    middles = top + (np.arange(len(lines)) + 0.5) * LINE_HEIGHT * size
    return [Texts(left, middles, lines, color, size, bold=bold)], len(lines) * LINE_HEIGHT * size


def legend_marks(legend: Legend, left: float, top: float, width: float, page: Page) -> Block:
    """Entries in a row, which wraps at `width`."""
    size, marks = page.font_size, []
    x, y, pitch = left, top + 0.7 * size, 1.4 * size
    for entry in legend:
        fixed = _fixed_width(entry, size)
        label = elide(entry.label, width - fixed, size)
        needed = fixed + text_width(label, size)
        if x > left and x + needed > left + width:
            x, y = left, y + pitch
        if isinstance(entry, Key):
            marks.append(_swatch(entry, x, y, page))
            marks.append(Texts(x + fixed, y, label, page.theme.text, size))
        else:
            marks.append(Texts(x, y, label, page.theme.text, size))
            marks += _bar(entry, x + text_width(label, size) + 0.6 * size, y, page)
        x += needed + 1.2 * size
    return marks, y + 0.7 * size - top if legend else 0.0


def _fixed_width(entry: Key | ColorBar, size: float) -> float:
    if isinstance(entry, Key):
        return (_SWATCH + 0.35) * size
    return (_BAR + 1.2) * size + text_width(
        entry.format(entry.low) + entry.format(entry.high), size
    )


def _swatch(key: Key, x: float, y: float, page: Page) -> Mark:
    size = page.font_size
    middle = x + _SWATCH * size / 2
    if key.symbol == "box":
        half = 0.4 * size
        return Rects(middle - half, middle + half, y - half, y + half, key.color)
    if key.symbol in ("point", "ring"):
        return Points(
            middle, y, key.color, 0.65 * size, "ring" if key.symbol == "ring" else "circle"
        )
    return Lines([x, x + _SWATCH * size], y, key.color, 2 * page.hairline, key.symbol == "dashed")


def _bar(bar: ColorBar, x: float, y: float, page: Page) -> list[Mark]:
    size, theme, low = page.font_size, page.theme, bar.format(bar.low)
    start = x + text_width(low, size) + 0.3 * size
    ends = start, start + _BAR * size, y - 0.35 * size, y + 0.35 * size
    return [
        Texts(x, y, low, theme.muted, size),
        Image(bar.colors.table[None], *ends),
        Rects(*ends, stroke=theme.axis, width=page.hairline / 2),
        Texts(ends[1] + 0.3 * size, y, bar.format(bar.high), theme.muted, size),
    ]
