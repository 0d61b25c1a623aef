"""Draws figures with a QPainter, in any thread and without OpenGL.

Everything is drawn in device pixels. Upright edges are snapped to them, which is both sharper
and much quicker than antialiasing, and whole arrays reach Qt at once through pyqtgraph.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from pyqtgraph import arrayToQPath
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QFont, QFontDatabase, QImage, QPainter, QPen, QTransform

from chromview.figures.colors import Color, channels
from chromview.figures.description import Box, Figure, Panel
from chromview.figures.shapes import (
    ALIGNMENT,
    DASHES,
    Blocks,
    Columns,
    Ink,
    Label,
    Paths,
    Raster,
    Shape,
    Stamps,
    shapes,
)
from chromview.figures.text import FONT_FAMILY, FONT_FILES, text_width
from chromview.gui.toolkit.precedence import give_way
from chromview_core.arrays import Floats, Ints

_SMOOTH = QPainter.RenderHint.Antialiasing
_PREMULTIPLIED = QImage.Format.Format_ARGB32_Premultiplied
_FEW = 32  # Rectangles that are quicker one by one than as a picture.
_CROWD = 5000  # Points that are quicker to count by pixel than to draw one by one.
_FAR = 30_000  # Qt's rasteriser keeps pixel coordinates in 16 bits.


def to_qcolor(color: Color) -> QColor:
    """Qt's own parser would take the first two of eight digits for the opacity."""
    return QColor(*channels(color))


def to_qrect(box: Box) -> QRectF:
    return QRectF(box.left, box.top, box.width, box.height)


def paint_figure(painter: QPainter, figure: Figure) -> None:
    painter.fillRect(QRectF(0, 0, figure.width, figure.height), to_qcolor(figure.background))
    for panel in figure.panels:
        paint_panel(painter, panel)


def paint_panel(painter: QPainter, panel: Panel) -> None:
    """Draw at the panel's place on the page, through the painter's own shift and scale."""
    painter.save()
    try:
        device = _Device(painter)
        if panel.clip:
            painter.setClipRect(device.place(panel.box).toRect(), Qt.ClipOperation.IntersectClip)
        for shape in shapes(panel):
            give_way()
            device.draw(shape)
    finally:
        painter.restore()


def render(figure: Figure, ratio: float = 1.0, zoom: float = 1.0) -> QImage:
    """The figure, `zoom` times its size, for a screen with this device pixel ratio."""
    size = (max(1, math.ceil(side * ratio * zoom)) for side in (figure.width, figure.height))
    image = QImage(next(size), next(size), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    image.fill(to_qcolor(figure.background))
    with QPainter(image) as painter:
        painter.scale(zoom, zoom)
        paint_figure(painter, figure)
    return image


def picture(panels: Sequence[Panel], box: Box, ratio: float) -> QImage:
    """What the panels draw inside a box of the page, on nothing."""
    width, height = math.ceil(box.width * ratio), math.ceil(box.height * ratio)
    image = QImage(width, height, _PREMULTIPLIED)
    image.setDevicePixelRatio(ratio)
    image.fill(0)
    with QPainter(image) as painter:
        painter.translate(-box.left, -box.top)
        for panel in panels:
            paint_panel(painter, panel)
    return image


@cache
def load_fonts() -> None:
    for path in FONT_FILES:
        QFontDatabase.addApplicationFont(str(path))


@lru_cache(maxsize=128)
def _font(pixels: int, bold: bool, italic: bool) -> QFont:
    load_fonts()
    font = QFont(FONT_FAMILY)
    font.setPixelSize(pixels)
    font.setBold(bold)
    font.setItalic(italic)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return font


class _Device:
    def __init__(self, painter: QPainter) -> None:
        self._painter = painter
        ratio, page = painter.device().devicePixelRatioF(), painter.worldTransform()
        self._scale, self._dx, self._dy = page.m11() * ratio, page.dx() * ratio, page.dy() * ratio
        self._size = painter.device().width() * ratio, painter.device().height() * ratio
        self._pixels = QTransform.fromScale(1 / ratio, 1 / ratio)
        painter.setWorldTransform(self._pixels)

    def place(self, box: Box) -> QRectF:
        left, right = (round(x * self._scale + self._dx) for x in (box.left, box.right))
        top, bottom = (round(y * self._scale + self._dy) for y in (box.top, box.bottom))
        return QRectF(left, top, max(1, right - left), max(1, bottom - top))

    def _x(self, x: Floats) -> Floats:
        return x * self._scale + self._dx

    def _y(self, y: Floats) -> Floats:
        return y * self._scale + self._dy

    def draw(self, shape: Shape) -> None:
        match shape:
            case Label():
                self._label(shape)
            case Columns():
                self._columns(shape)
            case Blocks():
                left, top = np.rint(self._x(shape.left)), np.rint(self._y(shape.top))
                width, height = (
                    np.rint(self._x(shape.right)) - left,
                    np.rint(self._y(shape.bottom)) - top,
                )
                self._fill_rects(left, top, np.maximum(1, width), np.maximum(1, height), shape.ink)
            case Paths():
                self._paths(self._x(shape.x), self._y(shape.y), shape)
            case Stamps():
                self._stamps(shape)
            case Raster():
                self._raster(shape)

    def _columns(self, shape: Columns) -> None:
        """Bins that share a pixel are drawn as their envelope, so that no spike is lost."""
        edges = np.rint(self._x(shape.edges))
        top, bottom = np.minimum(shape.upper, shape.lower), np.maximum(shape.upper, shape.lower)
        firsts = np.flatnonzero(np.diff(edges[:-1], prepend=-np.inf))
        top = np.rint(self._y(np.minimum.reduceat(top, firsts)))
        bottom = np.rint(self._y(np.maximum.reduceat(bottom, firsts)))
        edges = np.r_[edges[firsts], max(edges[-1], edges[firsts[-1]] + 1)]
        self._cover(edges[:-1], edges[1:], top, bottom, shape.ink)

    def _fill_rects(
        self, left: Floats, top: Floats, width: Floats, height: Floats, ink: Ink
    ) -> None:
        if left.size > _FEW:
            self._cover(left, left + width, top, top + height, ink)
            return
        self._painter.setRenderHint(_SMOOTH, False)
        color = QColor(*ink)
        for rect in np.array([left, top, width, height]).T.tolist():
            self._painter.fillRect(QRectF(*rect), color)

    def _cover(self, left: Floats, right: Floats, top: Floats, bottom: Floats, ink: Ink) -> None:
        """The union of rectangles, as one picture. A path of thousands is slow to fill."""
        xs, (x0, x1) = _cuts(left, right, self._size[0])
        ys, (y0, y1) = _cuts(top, bottom, self._size[1])
        if len(xs) < 2 or len(ys) < 2:
            return
        y0, y1, cells = y0 * len(xs), y1 * len(xs), len(xs) * len(ys)
        corners = np.bincount(np.append(y0 + x0, y1 + x1), minlength=cells)
        corners -= np.bincount(np.append(y0 + x1, y1 + x0), minlength=cells)
        inside = corners.reshape(len(ys), -1).cumsum(0).cumsum(1)[:-1, :-1] > 0
        color = np.uint32(QColor(*ink).rgba())
        pixels = (inside * color).repeat(np.diff(xs), 1).repeat(np.diff(ys), 0)
        image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_ARGB32)
        self._painter.drawImage(int(xs[0]), int(ys[0]), image)

    def _paths(self, x: Floats, y: Floats, shape: Paths) -> None:
        painter, width = self._painter, shape.width * self._scale
        painter.setRenderHint(_SMOOTH, True)
        if not width:
            painter.fillPath(_path(x, y), QColor(*shape.ink))
            return
        dx, dy = np.diff(x), np.diff(y)
        known = np.isfinite(dx + dy)
        if shape.dashed:
            pen = _pen(shape.ink, width)
            pen.setDashPattern(DASHES)
            painter.strokePath(_path(x.clip(-_FAR, _FAR), y.clip(-_FAR, _FAR)), pen)
        elif not (dx * dy)[known].any():
            self._upright_lines(x, y, known, shape.ink, width)
        else:
            self._curves(x, y, known, shape.ink, width)

    def _upright_lines(self, x: Floats, y: Floats, known: Any, ink: Ink, width: float) -> None:
        thickness = max(1, round(width))
        x, y = (np.floor(at.clip(-_FAR, _FAR) - (thickness - 1) / 2) for at in (x, y))
        left, top = np.minimum(x[:, 1:], x[:, :-1])[known], np.minimum(y[:, 1:], y[:, :-1])[known]
        across, down = abs(np.diff(x))[known] + thickness, abs(np.diff(y))[known] + thickness
        self._fill_rects(left, top, across, down, _thinned(ink, width))

    def _curves(self, x: Floats, y: Floats, known: Any, ink: Ink, width: float) -> None:
        painter = self._painter
        if width > 1 and x.size <= 64:
            painter.strokePath(_path(x, y), _pen(ink, width))
            return
        # Qt draws one-pixel lines some twenty times faster than wide ones, so a wide line is a
        # bundle of thin ones, side by side.
        x0, y0, x1, y1 = x[:, :-1][known], y[:, :-1][known], x[:, 1:][known], y[:, 1:][known]
        strands = math.ceil(1.4 * (width - 1)) + 1 if width > 1 else 1
        offsets = np.linspace(-1, 1, strands)[:, None] * max(0, width - 1) / 2
        length = np.maximum(np.hypot(x1 - x0, y1 - y0), 1e-9)
        aside_x, aside_y = offsets * (y0 - y1) / length, offsets * (x1 - x0) / length
        x = np.stack([x0 + aside_x, x1 + aside_x], axis=-1).reshape(-1, 2)
        y = np.stack([y0 + aside_y, y1 + aside_y], axis=-1).reshape(-1, 2)
        pen = _pen(_thinned(ink, width if ink[3] == 255 else width / strands), 0)
        painter.strokePath(_path(x, y), pen)

    def _stamps(self, shape: Stamps) -> None:
        outline = shape.outline * self._scale
        reach = math.ceil(abs(outline).max() + shape.width * self._scale) + 1
        stamp = QImage(2 * reach + 1, 2 * reach + 1, _PREMULTIPLIED)
        stamp.fill(0)
        with QPainter(stamp) as painter:
            painter.setRenderHint(_SMOOTH, True)
            path = _path(*(outline.T[:, None] + reach + 0.5))
            if shape.width:
                painter.strokePath(path, _pen(shape.ink, shape.width * self._scale))
            else:
                painter.fillPath(path, QColor(*shape.ink))
        corners = np.floor([self._x(shape.x), self._y(shape.y)]).astype(int) - reach
        if corners.shape[1] > _CROWD:
            stamp, corners = _crowd(stamp, corners, shape.ink), corners.min(axis=1, keepdims=True)
        for left, top in corners.T.tolist():
            self._painter.drawImage(left, top, stamp)

    def _label(self, label: Label) -> None:
        painter, style = self._painter, label.style
        size = style.size * self._scale
        pixels = max(1, round(size))
        painter.setFont(_font(pixels, style.bold, style.italic))
        painter.setPen(QColor(*label.ink))
        start = -ALIGNMENT[style.align] * text_width(label.text, pixels, style.bold)
        x, y = label.x * self._scale + self._dx, round(label.y * self._scale + self._dy)
        if not style.angle and abs(pixels / size - 1) < 0.01:
            painter.drawText(QPointF(x + start, y), label.text)
            return
        painter.translate(x, y)
        painter.rotate(-style.angle)
        painter.scale(size / pixels, size / pixels)  # Qt's fonts come in whole pixels.
        painter.drawText(QPointF(start, 0), label.text)
        painter.setWorldTransform(self._pixels)

    def _raster(self, shape: Raster) -> None:
        pixels, place = np.ascontiguousarray(shape.pixels), self.place(shape.box)
        rows, columns, _ = pixels.shape
        image = QImage(pixels.data, columns, rows, 4 * columns, QImage.Format.Format_RGBA8888)
        size = min(columns, round(place.width())), min(rows, round(place.height()))
        if size != (columns, rows):  # Drawing would skip rows that share a pixel. This averages.
            smooth = Qt.TransformationMode.SmoothTransformation
            image = image.scaled(*size, Qt.AspectRatioMode.IgnoreAspectRatio, smooth)
        self._painter.setRenderHint(_SMOOTH, False)
        self._painter.drawImage(place, image)


def _cuts(low: Floats, high: Floats, size: float) -> tuple[Ints, Ints]:
    """The distinct edges within the device, and the place among them of each `low` and `high`."""
    edges = np.array([low, high]).clip(0, math.ceil(size)).astype(int)
    is_cut = np.bincount(edges.ravel()) > 0
    return np.flatnonzero(is_cut), is_cut.cumsum()[edges] - 1


def _crowd(stamp: QImage, corners: Ints, ink: Ink) -> QImage:
    """The stamp at every corner, as one picture. What shows through is a product, so logs add."""
    side, (x, y) = stamp.width(), corners - corners.min(axis=1, keepdims=True)
    width, height = int(x.max()) + side, int(y.max()) + side
    counts = np.bincount(y * width + x).astype(np.float32)
    opacity = np.array(stamp.constBits(), np.uint8).reshape(side, side, 4)[..., 3]
    through = np.zeros(width * height, np.float32)
    for row, column in np.argwhere(opacity):
        start, weight = row * width + column, math.log1p(-float(opacity[row, column]) / 256)
        through[start : start + len(counts)] += weight * counts
    pixels = np.full(width * height, QColor(*ink[:3]).rgb() & 0xFFFFFF, np.uint32)
    pixels |= (255.5 - 255 * np.exp(through)).astype(np.uint32) << 24
    return QImage(pixels.data, width, height, QImage.Format.Format_ARGB32).copy()


def _thinned(ink: Ink, width: float) -> Ink:
    """A line thinner than a pixel is drawn paler instead."""
    return (*ink[:3], round(ink[3] * min(1.0, max(0.4, width))))


def _pen(ink: Ink, width: float) -> QPen:
    pen = QPen(QColor(*ink), width)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return pen


def _path(x: Floats, y: Floats) -> Any:
    known = np.isfinite(x + y)
    joined = np.zeros(x.shape, bool)
    joined[:, :-1] = known[:, 1:]
    path = arrayToQPath(x[known], y[known], connect=joined[known], finiteCheck=False)
    path.setFillRule(Qt.FillRule.WindingFill)
    return path
