"""What lies under a point of the page, or inside a box."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chromview.figures.description import (
    Box,
    Figure,
    Image,
    Lines,
    Mark,
    Panel,
    Points,
    Polygons,
    Range,
    Rects,
    Steps,
    Texts,
)
from chromview.figures.shapes import ALIGNMENT, positions, rect_edges, vertices
from chromview.figures.text import text_width
from chromview_core.arrays import Bools, Floats

_REACH = 3.0  # Points by which a pointer may miss.


@dataclass(frozen=True, eq=False)
class Hit:
    """A place in a panel's data coordinates, and the item of a mark there, if any."""

    panel: Panel
    x: float
    y: float
    mark: Mark | None = None
    index: int = 0

    @property
    def id(self) -> Any:
        if self.mark is None or self.mark.ids is None:
            return None
        found = self.mark.ids[self.index]
        return found.item() if isinstance(found, np.generic) else found

    @property
    def tip(self) -> str:
        return "" if self.mark is None or self.mark.tips is None else self.mark.tips[self.index]

    @property
    def tag(self) -> Any:
        """The mark's tag, or else the panel's."""
        return self.panel.tag if self.mark is None or self.mark.tag is None else self.mark.tag


@dataclass(frozen=True, eq=False)
class Catch:
    """The ids of the items inside a box, sorted and each once, by the tags of their marks."""

    panel: Panel
    by_tag: dict[Any, NDArray[Any]]
    y: Range = (0.0, 0.0)  # What the box spans, in the panel's data.

    @property
    def ids(self) -> NDArray[Any]:
        parts = list(self.by_tag.values())
        return np.unique(np.concatenate(parts)) if parts else np.empty(0, int)


def catch(panel: Panel, box: Box) -> Catch:
    """Bars and rows of an image count if the box touches them, and lines if it has a vertex."""
    own, found = panel.box, dict[Any, list[NDArray[Any]]]()
    across = max(box.left, own.left), min(box.right, own.right)
    down = max(box.top, own.top), min(box.bottom, own.bottom)
    for mark in panel.marks:
        if mark.ids is not None and (inside := _inside(mark, panel, across, down)).any():
            found.setdefault(mark.tag, []).append(np.asarray(mark.ids)[inside])
    by_tag = {tag: np.unique(np.concatenate(ids)) for tag, ids in found.items()}
    return Catch(panel, by_tag, (panel.data_at(0, down[1])[1], panel.data_at(0, down[0])[1]))


def _inside(mark: Mark, panel: Panel, across: Range, down: Range) -> Bools:
    match mark:
        case Steps() | Rects() | Image():
            left, right, top, bottom = _edges(mark, panel)
            return _touches(across, left, right) & _touches(down, top, bottom)
        case Polygons() | Lines():
            x, y = vertices(mark, panel)
            return np.asarray((_touches(across, x, x) & _touches(down, y, y)).any(axis=1))
        case Points() | Texts():
            x, y = positions(mark, panel)
            return _touches(across, x, x) & _touches(down, y, y)


def _edges(mark: Steps | Rects | Image, panel: Panel) -> tuple[Floats, ...]:
    """The left, right, top and bottom of each item. A step is there at any height."""
    match mark:
        case Steps():
            edges = panel.page_x(mark.edges)
            return edges[:-1], edges[1:], np.array(-np.inf), np.array(np.inf)
        case Rects():
            return tuple(rect_edges(mark, panel))
        case Image():
            rows = panel.page_y(np.linspace(mark.y0, mark.y1, len(mark.pixels) + 1))
            return panel.page_x(mark.x0), panel.page_x(mark.x1), rows[:-1], rows[1:]


def _touches(span: Range, one: Floats, other: Floats) -> Bools:
    return (np.maximum(one, other) >= span[0]) & (np.minimum(one, other) <= span[1])


def pick(target: Figure | Panel, x: float, y: float) -> Hit | None:
    """The nearest item with an id or tip (the topmost among equals), or else the smallest panel."""
    panels = target.panels if isinstance(target, Figure) else [target]
    under = [panel for panel in reversed(panels) if panel.box.contains(x, y)]
    best, least = None, _REACH
    for panel in under:
        for mark in reversed(panel.marks):
            if mark.ids is None and mark.tips is None:
                continue
            distances = np.fmin(_distances(mark, panel, x, y), np.inf)
            if len(distances) and distances.min() < least:
                index = len(distances) - 1 - int(distances[::-1].argmin())
                best, least = Hit(panel, *panel.data_at(x, y), mark, index), distances[index]
    if best or not under:
        return best
    panel = min(under, key=lambda panel: panel.box.width * panel.box.height)
    return Hit(panel, *panel.data_at(x, y))


def text_at(figure: Figure, x: float, y: float) -> str:
    """The line of text under a point, if any."""
    for panel in figure.panels:
        for mark in (it for it in panel.marks if isinstance(it, Texts)):
            for index in np.flatnonzero(_distances(mark, panel, x, y) < _REACH).tolist():
                return mark.text if isinstance(mark.text, str) else mark.text[index]
    return ""


def _outside(at: float, one: Floats, other: Floats) -> Floats:
    return np.maximum(0, np.maximum(np.minimum(one, other) - at, at - np.maximum(one, other)))


def _distances(mark: Mark, panel: Panel, x: float, y: float) -> Floats:
    match mark:
        case Steps() | Rects() | Image():
            left, right, top, bottom = _edges(mark, panel)
            return np.hypot(_outside(x, left, right), _outside(y, top, bottom))
        case Polygons():
            xs, ys = vertices(mark, panel)
            xs, ys = np.hstack([xs, xs[:, :1]]) - x, np.hstack([ys, ys[:, :1]]) - y
            turns = xs[:, :-1] * ys[:, 1:] - xs[:, 1:] * ys[:, :-1]
            crossings = ((ys[:, :-1] > 0) != (ys[:, 1:] > 0)) & (turns * np.diff(ys) > 0)
            return np.where(crossings.sum(axis=1) % 2, 0.0, _from_origin(xs, ys))
        case Lines():
            xs, ys = vertices(mark, panel)
            return _from_origin(xs - x, ys - y)
        case Points():
            xs, ys = positions(mark, panel)
            # Never quite zero, so that of overlapping points the nearest wins.
            apart = np.sqrt((xs - x) ** 2 + (ys - y) ** 2)
            return np.asarray(np.maximum(apart / 1000, apart - np.divide(mark.size, 2)))
        case Texts():
            xs, ys = positions(mark, panel)
            texts = [mark.text] if isinstance(mark.text, str) else mark.text
            widths = np.array([text_width(text, mark.size, mark.bold) for text in texts])
            left = xs + mark.dx - ALIGNMENT[mark.align] * widths
            middle = ys + mark.dy + {"top": 0.4, "middle": 0}.get(mark.anchor, -0.4) * mark.size
            down = _outside(y, middle - mark.size / 2, middle + mark.size / 2)
            return np.hypot(_outside(x, left, left + widths), down)


def _from_origin(x: Floats, y: Floats) -> Floats:
    """The distance from the origin to each row's polyline."""
    dx, dy, x, y = np.diff(x), np.diff(y), x[:, :-1], y[:, :-1]
    along = (-(x * dx + y * dy) / np.maximum(dx**2 + dy**2, 1e-12)).clip(0, 1)
    nearest: Floats = np.fmin.reduce(np.hypot(x + along * dx, y + along * dy), 1, initial=np.inf)
    return nearest
