"""The names on both sides of a heatmap, moved apart where they would touch."""

from collections.abc import Mapping, Sequence

import numpy as np

from chromview.figures.description import Lines, Mark, Page, Panel, Texts
from chromview.figures.text import elide, text_width, wrap
from chromview.results.change_heatmap import Group, Heatmap
from chromview_core.arrays import Floats, Ints

_PITCH = 1.12  # These two are in font sizes.
_LEADER = 1.4
_FARTHEST = 1.2  # These two are in lines: from a name to its bar, and between names.
_SPACING = 0.3


def spread(wanted: Floats, heights: Floats, top: float, bottom: float) -> Floats:
    """The middles nearest to the rising `wanted` at which nothing overlaps."""
    offsets = np.cumsum(heights) - heights / 2
    runs: list[list[float]] = []  # Labels that touch move as one, to the mean of their wishes.
    for wish in wanted - offsets:
        runs.append([wish])
        while len(runs) > 1 and np.mean(runs[-2]) > np.mean(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    starts = np.array([np.mean(run) for run in runs for _ in run])
    return np.asarray(starts.clip(top, bottom - heights.sum()) + offsets)


def group_title(group: Group) -> str:
    return f"{group.name} ({group.size:,})"


def name_room(name: str, page: Page) -> float:
    """For a name and its leader."""
    return text_width(name, page.font_size) + (_LEADER + 0.1) * page.font_size


def group_room(groups: Sequence[Group], most: float, page: Page) -> float:
    return min(most, max(name_room(group_title(it), page) for it in groups))


def _wrapped(groups: Sequence[Group], room: float, size: float) -> list[list[str]]:
    return [wrap(group_title(it), room - _LEADER * size, size) for it in groups]


def group_lines(groups: Sequence[Group], room: float, page: Page) -> int:
    return sum(map(len, _wrapped(groups, room, page.font_size)))


def named_groups(groups: Sequence[Group], edges: Floats, room: float, page: Page) -> Ints:
    """Those whose names fit beside their bars, which lie between `edges`. The larger come first."""
    pitch, spans, wanted = _PITCH * page.font_size, np.diff(edges), (edges[1:] + edges[:-1]) / 2
    heights = pitch * (
        _SPACING + np.array([len(it) for it in _wrapped(groups, room, page.font_size)])
    )
    kept = np.zeros(0, np.int64)
    for group in np.argsort(-spans, kind="stable")[: np.count_nonzero(spans)]:
        own = np.union1d(kept, [group])
        moves = abs(spread(wanted[own], heights[own], edges[0], edges[-1]) - wanted[own])
        is_near = moves <= np.maximum(spans[own] / 2, heights[own] / 2 + _FARTHEST * pitch)
        if is_near.all() and heights[own].sum() <= edges[-1] - edges[0]:
            kept = own
    return kept


def group_labels(
    heatmap: Heatmap, plot: Panel, room: float, page: Page, shown: Ints | None = None
) -> list[Mark]:
    """Of the groups `shown`, by default those that fit."""
    size, box = page.font_size, plot.box
    edges, pitch = plot.page_y(heatmap.edges).clip(box.top, box.bottom), _PITCH * size
    shown = named_groups(heatmap.groups, edges, room, page) if shown is None else shown
    texts = _wrapped([heatmap.groups[at] for at in shown], room, size)
    counts, wanted = np.array([len(it) for it in texts]), (edges[shown] + edges[shown + 1]) / 2
    middles = spread(wanted, pitch * (counts + _SPACING), box.top, box.bottom)
    y = [
        at + pitch * (line - (count - 1) / 2)
        for at, count in zip(middles, counts, strict=True)
        for line in range(count)
    ]
    words = [line for it in texts for line in it]
    return [
        _leaders(box.left, -1, wanted, middles, page),
        Texts(box.left - _LEADER * size, y, words, page.theme.text, size, "right"),
    ]


def gene_labels(
    heatmap: Heatmap, chosen: Mapping[int, str], plot: Panel, room: float, page: Page
) -> list[Mark]:
    """Every row is named once there is room for all in view."""
    size, box = page.font_size, plot.box
    first, last = (round(it) for it in sorted(plot.y_range))
    most = int(box.height / (_PITCH * size))
    if last - first <= most:
        chosen = dict(enumerate(heatmap.labels[first:last], first))
    rows = sorted(row for row in chosen if first <= row < last)
    if len(rows) > most:
        rows = [rows[at] for at in np.linspace(0, len(rows) - 1, most).astype(int)]
    if not rows or room < 3 * size:
        return []
    wanted = plot.page_y(np.add(rows, 0.5))
    middles = spread(wanted, np.full(len(rows), _PITCH * size), box.top, box.bottom)
    words = [elide(chosen[row], room - _LEADER * size, size) for row in rows]
    return [
        _leaders(box.right, 1, wanted, middles, page),
        Texts(box.right + _LEADER * size, middles, words, page.theme.text, size, italic=True),
    ]


def _leaders(edge: float, outwards: int, rows: Floats, labels: Floats, page: Page) -> Lines:
    x = edge + outwards * _LEADER * page.font_size * np.array([0.05, 0.25, 0.65, 0.82])
    return Lines(x, np.column_stack([rows, rows, labels, labels]), page.theme.axis, page.hairline)
