"""PNG, through matplotlib's Agg renderer.

Axes and an artist per item would lay out again what is laid out already, at many times the cost.
"""

import math
from functools import lru_cache
from pathlib import Path as FilePath
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image as Picture

from chromview.figures.colors import rgba
from chromview.figures.description import Box, Figure
from chromview.figures.render.outlines import (
    Item,
    Outline,
    drawn,
    fractions,
    point_along,
    stamp_outline,
)
from chromview.figures.render.pixels import png_bytes
from chromview.figures.shapes import DASHES, Label, Raster, Stamps
from chromview.figures.text import font_runs, text_width
from chromview_core.arrays import Floats

_CODES = np.array([Path.MOVETO, Path.LINETO, Path.CLOSEPOLY])  # By step.
_EM = 100  # The size at which letters are traced.


def png_file(figure: Figure, dpi: float) -> bytes:
    width, height = (max(1, round(side / 72 * dpi)) for side in (figure.width, figure.height))
    renderer: Any = RendererAgg(width, height, dpi)  # type: ignore[no-untyped-call]
    pixels = np.asarray(renderer.buffer_rgba())
    pixels.view(np.uint32).fill(rgba(figure.background).view(np.uint32).item())
    pen = _Pen(renderer, dpi / 72)
    for panel in figure.panels:
        for item, clip in drawn(panel):
            pen.draw(item, clip)
    return png_bytes(pixels, dpi)


@lru_cache(maxsize=4096)
def _letters(text: str, bold: bool, italic: bool) -> Path:
    """Their outlines at a size of 1, which Agg fills far sooner than it sets them anew."""
    runs = font_runs(text, bold, italic)
    points, codes = zip(*(_letter(it, font) for part, font, _ in runs for it in part), strict=True)
    starts = np.cumsum([0, *(text_width(it, 1, bold) for it in text[:-1])])
    placed = [own + np.array([start, 0]) for own, start in zip(points, starts, strict=True)]
    return Path(np.concatenate(placed), np.concatenate(codes))


@lru_cache(maxsize=4096)
def _letter(character: str, file: FilePath) -> tuple[Floats, Any]:
    font = FT2Font(str(file))  # A font holds the last letter loaded, so threads share none.
    font.set_size(_EM, 72)
    font.load_glyph(font.get_char_index(ord(character)), LoadFlags.NO_HINTING)
    points, codes = font.get_path()
    return points / _EM, codes


def _path(outline: Outline) -> Path:
    path = Path(outline.points, _CODES[outline.steps])
    path.should_simplify = False
    return path


class _Pen:
    """Agg works in pixels, with y upwards."""

    def __init__(self, renderer: Any, scale: float) -> None:
        self._renderer, self._scale = renderer, scale
        self._sized = Affine2D().scale(scale, -scale)
        self._placed = self._sized.frozen().translate(0, renderer.height)

    def draw(self, item: Item, clip: Box | None) -> None:
        renderer, context = self._renderer, self._renderer.new_gc()
        context.set_snap(False)
        if clip:
            context.set_clip_rectangle(Bbox(self._corners(clip)))
        match item:
            case Outline():
                renderer.draw_path(context, _path(item), self._placed, self._fill(context, item))
            case Stamps(x, y):
                stamp, places = stamp_outline(item), Path(np.column_stack([x, y]))
                fill = self._fill(context, stamp)
                renderer.draw_markers(
                    context, _path(stamp), self._sized, places, self._placed, fill
                )
            case Label():
                self._label(context, item)
            case Raster():
                self._raster(context, item)

    def _corners(self, box: Box) -> Floats:
        return np.asarray(self._placed.transform([(box.left, box.bottom), (box.right, box.top)]))

    def _fill(self, context: Any, outline: Outline) -> tuple[float, ...] | None:
        """Also sets the context's stroke."""
        context.set_linewidth(outline.width)
        # Adjoining cells would show seams, but snapping can lose a thin one.
        context.set_snap(bool(outline.least_side * self._scale >= 2))
        if not outline.width:
            return fractions(outline.ink)
        context.set_foreground(fractions(outline.ink), isRGBA=True)
        context.set_joinstyle("round")
        if outline.dashed:
            context.set_dashes(0, [outline.width * length for length in DASHES])
        return None

    def _label(self, context: Any, label: Label) -> None:
        style, scale, (x, y) = label.style, self._scale, point_along(label, 0)
        size, angle = style.size * scale, math.radians(style.angle)
        cos, sin = size * math.cos(angle), size * math.sin(angle)
        place = Affine2D.from_values(
            cos, sin, -sin, cos, x * scale, self._renderer.height - y * scale
        )
        context.set_linewidth(0)
        letters = _letters(label.text, style.bold, style.italic)
        self._renderer.draw_path(context, letters, place, fractions(label.ink))

    def _raster(self, context: Any, raster: Raster) -> None:
        """Only the pixels on the page: a deep zoom can make one cell far larger than that."""
        renderer, corners, pixels = self._renderer, self._corners(raster.box), raster.pixels
        shown = corners.round().clip(0, (renderer.width, renderer.height))
        size = (shown[1] - shown[0]).astype(int)
        if size.min() > 0:
            part = ((shown - corners[0]) / np.ptp(corners, 0)).clip(0, 1) * pixels.shape[1::-1]
            upwards = Picture.fromarray(pixels[::-1].copy())
            scaled = upwards.resize(tuple(size), Picture.Resampling.BOX, tuple(part.ravel()))
            renderer.draw_image(context, *shown[0], np.array(scaled))
