"""The marks of common plots, in a chart's data coordinates."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chromview.figures.colors import Colors, rgba
from chromview.figures.description import Lines, Mark, Page, Polygons, Rects


def bars(
    at: ArrayLike,
    values: ArrayLike,
    fill: Colors,
    width: float = 0.7,
    base: ArrayLike = 0.0,
    horizontal: bool = False,
    **picking: Any,
) -> Rects:
    """Bars from `base` to `base + values`. `picking` takes a mark's `ids`, `tips` and `tag`."""
    across = np.subtract(at, width / 2), np.add(at, width / 2)
    along = base, np.add(base, values)
    x, y = (along, across) if horizontal else (across, along)
    return Rects(x[0], x[1], y[0], y[1], fill, **picking)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, color: str) -> Mark:
    x, low, high = np.broadcast_arrays(np.asarray(x, float), low, high)
    known = np.isfinite(low + high)
    x, low, high = x[known], low[known], high[known]
    return Polygons(np.r_[x, x[::-1]], np.r_[low, high[::-1]], rgba(color, 0.2))


def error_bars(
    at: ArrayLike, low: ArrayLike, high: ArrayLike, page: Page, horizontal: bool = False
) -> Lines:
    across, along = np.reshape(at, (-1, 1)), np.column_stack([low, high])
    x, y = (along, across) if horizontal else (across, along)
    return Lines(x, y, page.theme.text, page.hairline)


def boxes(
    at: ArrayLike,
    statistics: ArrayLike,
    fill: Colors,
    page: Page,
    horizontal: bool = False,
    **picking: Any,
) -> list[Mark]:
    """Box plots from a row per box: the lower whisker, three quartiles and the upper one."""
    at = np.ravel(np.asarray(at, float))
    lowest, low, median, high, highest = np.asarray(statistics, float).reshape(-1, 5).T
    sides, ink, turn = (at - 0.3, at + 0.3), page.theme.text, -1 if horizontal else 1
    (x0, x1), (y0, y1) = (sides, (low, high))[::turn]
    x, y = (np.column_stack(sides), median[:, None])[::turn]
    return [
        error_bars(np.r_[at, at], np.r_[lowest, high], np.r_[low, highest], page, horizontal),
        Rects(x0, x1, y0, y1, rgba(fill, 0.75), ink, page.hairline, **picking),
        Lines(x, y, ink, 2 * page.hairline),
    ]
