"""PDF with live text and embedded fonts, through ReportLab."""

import math
import threading
import zlib
from collections.abc import Iterable
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image as Picture
from reportlab import rl_config
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfdoc import xObjectName
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from chromview.figures.colors import channels
from chromview.figures.description import Box, Figure
from chromview.figures.render.outlines import (
    Item,
    Outline,
    drawn,
    fractions,
    point_along,
    stamp_outline,
)
from chromview.figures.shapes import DASHES, Ink, Label, Raster, Stamps
from chromview.figures.text import font_file, font_runs

rl_config.useA85 = 0  # That encoding makes a file a quarter larger, and is written in Python.
_LOCK = threading.Lock()  # Fonts belong to the whole process, and each keeps a place in its file.


def pdf_file(figures: Iterable[Figure]) -> bytes:
    """A page for each figure."""
    # The default font would be named in the file without being in it, which journals refuse.
    first_font, file = _font(font_file(bold=False, italic=False)), BytesIO()
    canvas = Canvas(file, invariant=1, pdfVersion=(1, 4), initialFontName=first_font)
    canvas.setCreator("chromview")
    for unset in (canvas.setAuthor, canvas.setSubject, canvas.setTitle):
        unset("")
    for figure in figures:
        _Pen(canvas).page(figure)
    with _LOCK:
        canvas.save()
    return file.getvalue()


@cache
def _font(path: Path) -> str:
    with _LOCK:
        registerFont(TTFont(name := f"chromview {path.stem}", path))
    return name


def _painted(outline: Outline) -> str:
    """A path object takes a call for each point, which is ten times slower."""
    steps = outline.spelled("%.2f %.2f m ", "%.2f %.2f l ", "h ")
    return steps + ("S" if outline.width else "f")


class _Pen:
    """Works in the page's own coordinates, with y downwards."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas

    def page(self, figure: Figure) -> None:
        canvas = self._canvas
        canvas.setPageSize((figure.width, figure.height))
        canvas.transform(1, 0, 0, -1, 0, figure.height)
        canvas.setLineJoin(1)
        self._set_ink(channels(figure.background))
        canvas.rect(0, 0, figure.width, figure.height, stroke=0, fill=1)
        for panel in figure.panels:
            for item, clip in drawn(panel):
                if clip:
                    self._clipped(item, clip)
                else:
                    self._item(item)
        canvas.showPage()

    def _clipped(self, item: Item, box: Box) -> None:
        canvas = self._canvas
        canvas.saveState()
        (area := canvas.beginPath()).rect(box.left, box.top, box.width, box.height)
        canvas.clipPath(area, stroke=0)
        self._item(item)
        canvas.restoreState()

    def _item(self, item: Item) -> None:
        match item:
            case Outline():
                self._set_ink(item.ink, item.width, item.dashed)
                self._canvas.addLiteral(_painted(item))
            case Stamps():
                self._stamps(item)
            case Label():
                self._label(item)
            case Raster(pixels, box):
                self._canvas.setFillAlpha(1)
                image = ImageReader(Picture.fromarray(pixels[::-1].copy()))
                self._canvas.drawImage(image, box.left, box.top, box.width, box.height, "auto")

    def _set_ink(self, ink: Ink, width: float = 0.0, dashed: bool = False) -> None:
        if width:
            self._canvas.setStrokeColorRGB(*fractions(ink))
            self._canvas.setLineWidth(width)
            self._canvas.setDash([width * length for length in DASHES] * dashed)
        else:
            self._canvas.setFillColorRGB(*fractions(ink))

    def _stamps(self, stamps: Stamps) -> None:
        canvas, outline = self._canvas, stamp_outline(stamps)
        name = "Stamp" + zlib.crc32(_painted(outline).encode()).to_bytes(4).hex()
        if not canvas.hasForm(name):
            reach = abs(stamps.outline).max() + stamps.width
            canvas.beginForm(name, -reach, -reach, reach, reach)
            canvas.addLiteral(_painted(outline))
            canvas.endForm()
        self._set_ink(outline.ink, outline.width)
        places = np.column_stack([stamps.x, stamps.y])
        canvas.saveState()
        canvas.translate(*places[0])
        canvas.doForm(name)  # This also lists it among the page's resources.
        others = f"1 0 0 1 %.2f %.2f cm /{xObjectName(name)} Do\n" * (len(places) - 1)
        canvas.addLiteral(others % tuple(np.diff(places, axis=0).ravel().tolist()))
        canvas.restoreState()

    def _label(self, label: Label) -> None:
        style, angle = label.style, math.radians(label.style.angle)
        cos, sin, text = math.cos(angle), math.sin(angle), self._canvas.beginText()
        self._set_ink(label.ink)
        for letters, font, share in font_runs(label.text, style.bold, style.italic):
            text.setTextTransform(cos, -sin, -sin, -cos, *point_along(label, share))
            text.setFont(_font(font), round(style.size, 2))
            text.textOut(letters)
        self._canvas.drawText(text)
