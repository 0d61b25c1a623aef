"""Sequence logos, with letters drawn as polygons so that they stretch to any height."""

from collections.abc import Sequence

import numpy as np

from chromview.figures.description import Mark, Page, Polygons
from chromview_core.arrays import Floats

_HEIGHT = 0.9  # Of two bits, in rows.
_PLACES = {"A": 2, "C": 0, "G": 1, "T": 5}  # In the theme's categories: green, blue, amber, red.


def _arc(first: float, last: float, inset: float) -> Floats:
    angles = np.radians(np.linspace(first, last, 20))
    return 0.5 + np.column_stack(
        [(0.5 - inset) * np.cos(angles), (0.5 - 0.8 * inset) * np.sin(angles)]
    )


def _outlines() -> dict[str, list[Floats]]:
    """Each letter's polygons in the unit square."""
    ring = np.vstack([_arc(40, 320, 0), _arc(320, 40, 0.22)])
    hook = np.array([(0.52, 0.5), (1, 0.5), (1, 0), (0.8, 0), (0.8, 0.34), (0.52, 0.34)])
    legs = np.array([(0, 0), (0.38, 1), (0.62, 1), (1, 0), (0.77, 0), (0.5, 0.76), (0.23, 0)])
    bar = np.array([(0.25, 0.22), (0.75, 0.22), (0.7, 0.39), (0.3, 0.39)])
    tee = [(0, 1), (1, 1), (1, 0.82), (0.62, 0.82), (0.62, 0), (0.38, 0), (0.38, 0.82), (0, 0.82)]
    return {"A": [legs, bar], "C": [ring], "G": [ring, hook], "T": [np.array(tee)]}


def logo_marks(matrices: Sequence[Floats], page: Page) -> list[Mark]:
    """Logo `i` lies along row `i` of a downward axis, with column `j` from `j` to `j + 1`."""
    shares = np.vstack([matrix / matrix.sum(axis=1, keepdims=True) for matrix in matrices])
    bits = 2 + (shares * np.log2(np.maximum(shares, 1e-9))).sum(axis=1, keepdims=True)
    heights = shares * bits * _HEIGHT / 2
    order = np.argsort(heights, axis=1, kind="stable")
    tops = np.take_along_axis(
        np.take_along_axis(heights, order, axis=1).cumsum(axis=1), order.argsort(axis=1), axis=1
    )
    rows = np.repeat(np.arange(len(matrices)), [len(matrix) for matrix in matrices])
    columns = np.concatenate([np.arange(len(matrix)) for matrix in matrices])
    marks: list[Mark] = []
    for base, (letter, polygons) in enumerate(_outlines().items()):
        seen = heights[:, base] > 0.02
        floor = (rows + _HEIGHT / 2 - (tops - heights)[:, base])[seen, None]
        for x, y in (polygon.T for polygon in polygons):
            corners = columns[seen, None] + 0.04 + 0.92 * x, floor - heights[seen, base, None] * y
            marks.append(Polygons(*corners, page.theme.category(_PLACES[letter])))
    return marks
