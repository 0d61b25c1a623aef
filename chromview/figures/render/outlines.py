"""What every format draws: outlines, stamps, labels and rasters, each perhaps with a clip."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chromview.figures.description import Box, Panel
from chromview.figures.shapes import (
    ALIGNMENT,
    Blocks,
    Columns,
    Ink,
    Label,
    Paths,
    Raster,
    Shape,
    Stamps,
    block_outlines,
    shapes,
    staircase,
)
from chromview.figures.text import text_width
from chromview_core.arrays import Floats

DECIMALS = 2  # Of a point: 4 µm on paper, and far shorter files.
MOVE, LINE, CLOSE = range(3)


class Outline(NamedTuple):
    """A step for each point. It is filled if `width` is 0, and otherwise stroked."""

    points: Floats
    steps: NDArray[np.uint8]
    ink: Ink
    width: float = 0.0
    dashed: bool = False
    least_side: float = 0.0  # Of the blocks that it is made of, if it is.

    def spelled(self, move: str, line: str, close: str) -> str:
        """As text, from a template for each step. The first two take a point."""
        template = "".join(map((move, line, close).__getitem__, self.steps.tolist()))
        return template % tuple(self.points[self.steps != CLOSE].ravel().tolist())


Item = Outline | Stamps | Label | Raster


def drawn(panel: Panel) -> Iterator[tuple[Item, Box | None]]:
    """Only what reaches outside the panel is clipped, which keeps a file easy to edit."""
    for shape in shapes(panel):
        for item in _items(shape):
            yield item, panel.box if panel.clip and not _is_within(item, panel.box) else None


def stamp_outline(stamps: Stamps) -> Outline:
    x, y = stamps.outline.T[:, None]
    return _outline(Paths(x, y, stamps.ink, stamps.width))


def point_along(label: Label, share: float) -> tuple[float, float]:
    """On a label's baseline, from 0 at its start to 1 at its end."""
    style, angle = label.style, math.radians(label.style.angle)
    along = (share - ALIGNMENT[style.align]) * text_width(label.text, style.size, style.bold)
    return label.x + along * math.cos(angle), label.y - along * math.sin(angle)


def fractions(ink: Ink) -> tuple[float, float, float, float]:
    return ink[0] / 255, ink[1] / 255, ink[2] / 255, round(ink[3] / 255, 3)


def _items(shape: Shape) -> Iterator[Item]:
    match shape:
        case Columns(edges, upper, lower, ink):
            tops = staircase(edges, upper.round(DECIMALS))
            bottoms = staircase(edges[::-1], lower[::-1].round(DECIMALS))
            x, y = np.hstack([tops, bottoms])
            yield _outline(Paths(x[None], y[None], ink))
        case Blocks(left, right, top, bottom, ink):
            blocks = Paths(*block_outlines(left, right, top, bottom), ink)
            yield _outline(blocks, np.minimum(right - left, bottom - top).min())
        case Paths() if shape.width and shape.ink[3] < 255:
            # Drawn one by one, translucent lines darken where they cross.
            for x, y in zip(shape.x, shape.y, strict=True):
                yield _outline(shape._replace(x=x[None], y=y[None]))
        case Paths():
            yield _outline(shape)
        case Stamps():
            yield shape._replace(x=shape.x.round(DECIMALS), y=shape.y.round(DECIMALS))
        case _:
            yield shape


def _outline(paths: Paths, least_side: float = 0.0) -> Outline:
    points = np.stack([paths.x, paths.y], axis=2).round(DECIMALS)
    known = np.isfinite(paths.x + paths.y)
    steps = np.full(known.shape, MOVE, np.uint8)
    steps[:, 1:][known[:, :-1]] = LINE
    steps[(points[:, 0] == points[:, -1]).all(axis=1) & known.all(axis=1), -1] = CLOSE
    style = paths.ink, round(paths.width, 3), paths.dashed, least_side
    return Outline(points[known], steps[known], *style)


def _is_within(item: Item, box: Box) -> bool:
    match item:
        case Outline(points):
            corners = [points.min(axis=0, initial=np.inf), points.max(axis=0, initial=-np.inf)]
        case Stamps(x, y):
            corners = [(x.min(), y.min()), (x.max(), y.max())]
        case Label():
            corners = [point_along(item, 0), point_along(item, 1)]
        case Raster(box=own):
            corners = [(own.left, own.top), (own.right, own.bottom)]
    wider = box.inset(*[-(10**-DECIMALS)] * 4)
    return all(wider.contains(*corner) for corner in corners)
