"""Marks lowered to what both renderers draw: shapes of one colour each, in page coordinates.

Positions become points here, in float64, so a renderer never meets a genomic coordinate. What
lies outside a panel is dropped or cut, which keeps files small and mostly free of clips.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chromview.figures.colors import Colors, Rgba, channels, rgba
from chromview.figures.description import (
    Box,
    Image,
    Lines,
    Mark,
    Panel,
    Points,
    Polygons,
    Rects,
    Steps,
    Texts,
)
from chromview.figures.text import CAP_HEIGHT, DESCENT, text_width
from chromview_core.arrays import Bools, Floats, Ints

Ink = tuple[int, ...]  # Red, green, blue and alpha, from 0 to 255.

DASHES = (3.0, 2.5)  # In line widths.
ALIGNMENT = {"left": 0.0, "center": 0.5, "right": 1.0}
_BASELINE = {"top": CAP_HEIGHT, "middle": CAP_HEIGHT / 2, "baseline": 0.0, "bottom": -DESCENT}
_FEW = 32
_OPACITY_STEPS = np.r_[0:34, np.rint(np.arange(34, 256) / 17) * 17].astype(np.uint8)
_TURN = np.linspace(0, 2 * np.pi, 25)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)]) / 2
_SYMBOLS = {
    "circle": _CIRCLE,
    "ring": 0.9 * _CIRCLE,
    "square": np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * 0.44,
    "diamond": np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]) * 0.6,
    "triangle": np.array([(0, -0.55), (0.55, 0.4), (-0.55, 0.4)]),
    ">": np.array([(-0.25, -0.5), (0.25, 0), (-0.25, 0.5)]),
    "<": np.array([(0.25, -0.5), (-0.25, 0), (0.25, 0.5)]),
}


class Columns(NamedTuple):
    """Adjoining columns, each filled between `upper` and `lower`."""

    edges: Floats
    upper: Floats
    lower: Floats
    ink: Ink


class Blocks(NamedTuple):
    left: Floats
    right: Floats
    top: Floats
    bottom: Floats
    ink: Ink


class Paths(NamedTuple):
    """A path per row of `x` and `y`: filled if `width` is 0, and otherwise stroked."""

    x: Floats
    y: Floats
    ink: Ink
    width: float = 0.0
    dashed: bool = False


class Stamps(NamedTuple):
    """One outline, filled if `width` is 0, repeated at each point."""

    x: Floats
    y: Floats
    outline: Floats
    ink: Ink
    width: float


class Label(NamedTuple):
    """`x` and `y` are on the baseline, at the start, middle or end as the style's `align` says."""

    x: float
    y: float
    text: str
    ink: Ink
    style: Texts


@dataclass(frozen=True, eq=False)
class Raster:
    pixels: Rgba  # From the top left.
    box: Box


Shape = Columns | Blocks | Paths | Stamps | Label | Raster


def shapes(panel: Panel) -> Iterator[Shape]:
    """Within a mark, items of one colour are drawn together, in order of first appearance."""
    for mark in panel.marks:
        yield from mark_shapes(mark, panel)


def mark_shapes(mark: Mark, panel: Panel) -> Iterator[Shape]:
    match mark:
        case Steps():
            return _steps(mark, panel)
        case Rects():
            return _rects(mark, panel)
        case Polygons():
            return _polygons(mark, panel)
        case Lines():
            return _lines(mark, panel)
        case Points():
            return _points(mark, panel)
        case Texts():
            return _texts(mark, panel)
        case Image():
            return _image(mark, panel)


def rect_edges(mark: Rects, panel: Panel) -> tuple[Floats, Floats, Floats, Floats]:
    """Left, right, top and bottom on the page."""
    across = panel.page_x(mark.x0), panel.page_x(mark.x1)
    down = panel.page_y(mark.y0), panel.page_y(mark.y1)
    x0, x1, y0, y1 = (part.ravel() for part in np.broadcast_arrays(*across, *down))
    spare = np.maximum(0, mark.min_width - abs(x1 - x0)) / 2
    left, right = np.minimum(x0, x1) - spare, np.maximum(x0, x1) + spare
    return left, right, np.minimum(y0, y1), np.maximum(y0, y1)


def vertices(mark: Polygons | Lines, panel: Panel) -> tuple[Floats, Floats]:
    """x and y on the page, with a row per item."""
    x, y = np.broadcast_arrays(panel.page_x(mark.x), panel.page_y(mark.y))
    return np.atleast_2d(x), np.atleast_2d(y)


def positions(mark: Points | Texts, panel: Panel) -> tuple[Floats, Floats]:
    x, y = np.broadcast_arrays(panel.page_x(mark.x), panel.page_y(mark.y))
    return x.ravel(), y.ravel()


def staircase(edges: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The corners along the tops of columns."""
    changes = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    return np.repeat(edges[np.r_[changes, -1]], 2)[1:-1], np.repeat(values[changes], 2)


def block_outlines(
    left: Floats, right: Floats, top: Floats, bottom: Floats
) -> tuple[Floats, Floats]:
    x = np.column_stack([left, right, right, left, left])
    return x, np.column_stack([top, top, bottom, bottom, top])


def _visible(panel: Panel, left: Floats, right: Floats, top: Floats, bottom: Floats) -> Bools:
    if not panel.clip:
        return np.isfinite(left + right + top + bottom)
    box = panel.box
    return (right >= box.left) & (left <= box.right) & (bottom >= box.top) & (top <= box.bottom)


def _visible_rows(panel: Panel, x: Floats, y: Floats) -> Bools:
    if x.shape[1] < 2:
        return np.zeros(len(x), bool)
    low, high = np.fmin.reduce, np.fmax.reduce
    return _visible(panel, low(x, 1), high(x, 1), low(y, 1), high(y, 1))


def _groups(
    colors: Colors | None, shown: Bools, sizes: ArrayLike = 0.0
) -> Iterator[tuple[Ink, float, Ints]]:
    """Each colour and size among the items shown, with the indices of its items."""
    items = np.flatnonzero(shown)
    if colors is None or not len(items):
        return
    if isinstance(colors, str) and isinstance(sizes, int | float):
        yield channels(colors), sizes, items
        return
    table = np.ascontiguousarray(np.broadcast_to(rgba(colors), (len(shown), 4))[items])
    twentieths = np.broadcast_to(np.rint(np.multiply(sizes, 20)).ravel(), len(shown))[items]
    if len(items) > _FEW:  # Each group costs a call, and the eye tells no finer steps apart.
        table[:, 3] = _OPACITY_STEPS[table[:, 3]]
        twentieths = np.where(twentieths > 10, np.rint(twentieths / 5) * 5, twentieths)
    keys = twentieths.astype(np.int64) << 32 | table.view(np.uint32).ravel()
    order = np.argsort(keys, kind="stable")
    runs = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    for run in sorted(runs, key=lambda run: run[0]):
        if table[run[0], 3]:
            yield tuple(table[run[0]].tolist()), float(twentieths[run[0]]) / 20, items[run]


def _steps(mark: Steps, panel: Panel) -> Iterator[Shape]:
    box, edges = panel.box, panel.page_x(mark.edges)
    count = max(0, len(edges) - 1)
    upper = np.broadcast_to(panel.page_y(mark.values), count)
    lower = np.broadcast_to(panel.page_y(mark.base), count)
    upper = np.where(np.isnan(upper), lower, upper)
    if count and edges[0] > edges[-1]:
        edges, upper, lower = edges[::-1], upper[::-1], lower[::-1]
    if panel.clip:
        first = max(0, int(edges.searchsorted(box.left, "right")) - 1)
        last = min(count, int(edges.searchsorted(box.right)))
        edges = edges[first : last + 1].clip(box.left, box.right)
        upper = upper[first:last].clip(box.top, box.bottom)
        lower = lower[first:last].clip(box.top, box.bottom)
    if len(upper) and mark.fill:
        yield Columns(edges, upper, lower, channels(mark.fill))
    if len(upper) and mark.stroke:
        x, y = staircase(edges, upper)
        yield Paths(x[None], y[None], channels(mark.stroke), mark.width)


def _rects(mark: Rects, panel: Panel) -> Iterator[Shape]:
    box = panel.box
    left, right, top, bottom = rect_edges(mark, panel)
    shown = _visible(panel, left, right, top, bottom)
    for ink, _, items in _groups(mark.fill, shown & (right > left) & (bottom > top)):
        across, down = np.array([left[items], right[items]]), np.array([top[items], bottom[items]])
        if panel.clip:
            across, down = across.clip(box.left, box.right), down.clip(box.top, box.bottom)
        yield _merged(Blocks(across[0], across[1], down[0], down[1], ink))
    for ink, _, items in _groups(mark.stroke, shown):
        x, y = block_outlines(left[items], right[items], top[items], bottom[items])
        yield Paths(x, y, ink, mark.width)


def _merged(blocks: Blocks) -> Blocks:
    """Blocks that touch within a row become one: a chromosome has more peaks than pixels."""
    if len(blocks.left) <= _FEW:
        return blocks
    order = np.lexsort((blocks.left, blocks.bottom, blocks.top))
    left, right, top, bottom = (part[order] for part in blocks[:4])
    # Laying the rows end to end lets one running maximum serve them all.
    rows = np.r_[0, np.cumsum((np.diff(top) != 0) | (np.diff(bottom) != 0))]
    offsets = rows * (right.max() - left.min() + 1)
    reach = np.maximum.accumulate(right + offsets)
    starts = np.flatnonzero(np.r_[True, (left + offsets)[1:] > reach[:-1] + 1e-6])
    right = np.maximum.reduceat(right, starts)
    return Blocks(left[starts], right, top[starts], bottom[starts], blocks.ink)


def _polygons(mark: Polygons, panel: Panel) -> Iterator[Shape]:
    x, y = vertices(mark, panel)
    shown = _visible_rows(panel, x, y) & np.isfinite(x + y).all(axis=1)
    x, y = np.hstack([x, x[:, :1]]), np.hstack([y, y[:, :1]])
    # Polygons that wind opposite ways would cancel out where they overlap.
    backwards = (np.diff(x) * (y[:, 1:] + y[:, :-1])).sum(axis=1) < 0
    x[backwards], y[backwards] = x[backwards, ::-1], y[backwards, ::-1]
    for ink, _, items in _groups(mark.fill, shown):
        yield Paths(x[items], y[items], ink)
    for ink, _, items in _groups(mark.stroke, shown):
        yield Paths(x[items], y[items], ink, mark.width)


def _lines(mark: Lines, panel: Panel) -> Iterator[Shape]:
    x, y = vertices(mark, panel)
    for ink, width, items in _groups(mark.color, _visible_rows(panel, x, y), mark.width):
        if width > 0:
            yield Paths(x[items], y[items], ink, width, mark.dashed)


def _points(mark: Points, panel: Panel) -> Iterator[Shape]:
    x, y = positions(mark, panel)
    shown = _visible(panel, x - 1e-6, x + 1e-6, y - 1e-6, y + 1e-6)
    for ink, size, items in _groups(mark.color, shown, mark.size):
        width = size / 6 if mark.shape in ("ring", "<", ">") else 0.0
        yield Stamps(x[items], y[items], _SYMBOLS[mark.shape] * size, ink, width)


def _texts(mark: Texts, panel: Panel) -> Iterator[Shape]:
    x, y = positions(mark, panel)
    texts = [mark.text] * len(x) if isinstance(mark.text, str) else mark.text
    drop, angle, box = _BASELINE[mark.anchor] * mark.size, np.radians(mark.angle), panel.box
    x, y, _ = np.broadcast_arrays(
        x + (mark.dx + drop * np.sin(angle)),
        y + (mark.dy + drop * np.cos(angle)),
        range(len(texts)),
    )
    inks = np.broadcast_to(rgba(mark.color), (len(texts), 4)).tolist()
    for at_x, at_y, text, ink in zip(x.tolist(), y.tolist(), texts, inks, strict=True):
        if not text or np.isnan(at_x + at_y):
            continue
        if panel.clip:
            width = text_width(text, mark.size, mark.bold)
            start = at_x - ALIGNMENT[mark.align] * width
            if start > box.right + width * bool(angle) or start + width < box.left:
                continue
        plain = text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
        yield Label(at_x, at_y, plain, tuple(ink), mark)


def _image(mark: Image, panel: Panel) -> Iterator[Shape]:
    box, pixels = panel.box, mark.pixels
    if not pixels.size:
        return
    x = panel.page_x(np.linspace(mark.x0, mark.x1, pixels.shape[1] + 1))
    y = panel.page_y(np.linspace(mark.y0, mark.y1, pixels.shape[0] + 1))
    if x[0] > x[-1]:
        x, pixels = x[::-1], pixels[:, ::-1]
    if y[0] > y[-1]:
        y, pixels = y[::-1], pixels[::-1]
    columns, rows = np.arange(len(x) - 1), np.arange(len(y) - 1)
    if panel.clip:
        columns = columns[(x[1:] > box.left) & (x[:-1] < box.right)]
        rows = rows[(y[1:] > box.top) & (y[:-1] < box.bottom)]
    if len(columns) and len(rows):
        left, right, top, bottom = columns[0], columns[-1] + 1, rows[0], rows[-1] + 1
        place = Box(x[left], y[top], x[right] - x[left], y[bottom] - y[top])
        yield Raster(pixels[top:bottom, left:right], place)
