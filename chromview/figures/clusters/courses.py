"""One chart of marks over a lineage: as lines, or as rows of tiles above a tree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from chromview.figures.axes import Axis, nice_ticks, number
from chromview.figures.chart import Chart
from chromview.figures.colors import ColorMap, rgba
from chromview.figures.description import Lines, Mark, Page, Points, Polygons, Range, Rects, Texts
from chromview.figures.edits import Scale, limited
from chromview.figures.legends import ColorBar, Key
from chromview.results.clusters import Clusters
from chromview_core.arrays import Floats, Ints
from chromview_core.lineage import Lineage

_LEAST_REACH = 0.5  # In log2 units, so that noise is not blown up into a trend.
_HEADROOM = 0.22  # Of the scale, above lines, for captions.
_TILE, _LANE, _TREE = 1.3, 0.4, 2.0  # A row in font sizes; a branch and the whole tree in rows.


@dataclass(frozen=True, eq=False)
class Look:
    """How all charts of one figure are drawn. They share `limits`."""

    page: Page
    clusters: Clusters
    is_change: bool
    is_tiles: bool
    limits: Range

    @classmethod
    def fitting(cls, page: Page, clusters: Clusters, mean: Floats, spread: Floats) -> "Look":
        """The page's choices, on a scale that holds these values."""
        is_tangle = not clusters.lineage.is_chain and len(clusters.marks) > 1
        is_tiles = page.look("form") == "tiles" or (page.look("form") == "auto" and is_tangle)
        is_change, limits = page.look("scale") == "change", (0.0, 100.0)
        if is_change and is_tiles:
            reach = math.ceil(2 * abs(mean).max(initial=_LEAST_REACH)) / 2
            limits = -reach, reach
        elif is_change:
            low, high = (mean - spread).min(initial=0), (mean + spread).max(initial=0)
            limits = min(float(low), -_LEAST_REACH), max(float(high), _LEAST_REACH)
        return cls(page, clusters, is_change, is_tiles, limited(limits, page.edits.y))

    @property
    def label(self) -> str:
        return "log2 change" if self.is_change else "Signal"

    @property
    def scale(self) -> Scale:
        return Scale("Colours" if self.is_tiles else "Y axis", *self.limits)

    @property
    def colors(self) -> ColorMap:
        """No change stays in the middle colour, whatever the limits."""
        theme, (low, high) = self.page.theme, self.limits
        if not self.is_change:
            return theme.sequential
        places = 0.5 + np.linspace(low, high, 33) / (2 * max(-low, high))
        return ColorMap(tuple(map(theme.diverging.at, places)))

    def legend(self, branches: bool = True) -> list[Key | ColorBar]:
        if not self.is_tiles:
            return [*mark_legend(self.page, self.clusters, branches)]
        start = f" from {self.clusters.lineage.times[0]}" * self.is_change
        return [ColorBar(self.label + start, self.colors, *self.limits)]

    def height(self, chart: Chart, of_lines: float) -> float:
        """In points. Lines take the given number of font sizes."""
        bottom, top = chart.y.limits or (0.0, 0.0)
        return self.page.font_size * (_TILE * (bottom - top) if self.is_tiles else of_lines)

    def explanation(self, of_one: bool = False) -> str:
        times, edges = self.clusters.lineage.times, self.clusters.lineage.edges
        what = f"log2 change from {times[0]}" if self.is_change else "signal"
        note = (
            f"{'Tiles' if self.is_tiles else 'Lines'}: each mark's {'mean ' * (not of_one)}{what}"
        )
        note += "." if self.is_change else ", scaled from 0 to 100 over all regions."
        if not (self.is_tiles or of_one):
            note += " Bands: ± SD, with each member centred on its own level."
        branches = [f"{times[a]} to {times[b]}" for a, b in edges if b != a + 1]
        if branches and self.is_tiles:
            return f"{note} The tree below them is the lineage."
        return note + f" Dashed: the branch from {', and from '.join(branches)}." * bool(branches)


def mark_legend(page: Page, clusters: Clusters, branches: bool = True) -> list[Key]:
    keys = [Key(mark, page.theme.assay(mark, clusters.marks), "line") for mark in clusters.marks]
    if branches and not clusters.lineage.is_chain:
        keys.append(Key("Branch", page.theme.muted, "dashed"))
    return keys


def course_chart(
    look: Look,
    sides: Sequence[str],
    mean: Floats,
    deviation: Floats | None = None,
    caption: str = "",
) -> Chart:
    """`mean` and `deviation` are (sides, marks, times). A blank place separates the sides.

    A `caption` stands inside the chart, in place of the sides' names.
    """
    page, clusters, times = look.page, look.clusters, look.clusters.lineage.times
    offsets = np.arange(len(sides)) * (len(times) + 1)
    x = np.broadcast_to(offsets[:, None, None] + np.arange(len(times)), mean.shape)
    places = product(sides, clusters.marks, times)
    tips = [
        f"{mark} at {time}, {side}: "
        + (f"{value:+.2f} in log2" if look.is_change else f"{value:.0f}")
        for (side, mark, time), value in zip(places, mean.ravel(), strict=True)
    ]
    is_captioned = bool(caption) or len(sides) > 1
    if look.is_tiles:
        marks, y = _tiles(look, x, mean, tips, is_captioned)
    else:
        marks, y = _lines(look, x, mean, deviation, tips, is_captioned)
    if is_captioned and y.limits:
        size = 0.9 * page.font_size
        names = Texts(middles(times), y.limits[1], sides, page.theme.muted, size, "center", "top")
        own = replace(names, x=-0.3, text=caption, align="left") if caption else names
        marks.append(replace(own, dy=0.1 * size, optional=not caption))
    note = f"In each pair, the {sides[0]} is on the left." * (page.is_print and len(sides) > 1)
    return Chart(marks, time_axis(times, sides), y, note=note)


def time_axis(times: Sequence[str], sides: Sequence[str]) -> Axis:
    return Axis(categories=[*times, "", *times] if len(sides) > 1 else times)


def middles(times: Sequence[str]) -> Floats:
    return np.array([(len(times) - 1) / 2, (3 * len(times) + 1) / 2])


def _lines(
    look: Look, x: Ints, mean: Floats, deviation: Floats | None, tips: list[str], captioned: bool
) -> tuple[list[Mark], Axis]:
    page, clusters, theme = look.page, look.clusters, look.page.theme
    edges, (low, high) = np.array(clusters.lineage.edges), look.limits
    palette = rgba([theme.assay(mark, clusters.marks) for mark in clusters.marks])
    colors = np.broadcast_to(palette[:, None], (*mean.shape, 4))

    def along(values: Floats | Ints, chosen: Ints) -> Floats:
        return np.asarray(values[:, :, chosen], float).reshape(-1, 2)

    marks: list[Mark] = [Lines(x[:, 0, [0, -1]], 0, theme.grid, page.hairline)]
    if deviation is not None:
        lower, upper = (along(np.clip(mean + s * deviation, low, high), edges) for s in (-1, 1))
        ends = along(x, edges)
        fill = rgba(colors[:, :, edges[:, 1]].reshape(-1, 4), 0.15)
        marks.append(
            Polygons(np.hstack([ends, ends[:, ::-1]]), np.hstack([lower, upper[:, ::-1]]), fill)
        )
    # An edge that passes over other time points is a branch, and is dashed.
    for dashed in (True, False):
        chosen = edges[(edges[:, 1] - edges[:, 0] != 1) == dashed]
        if len(chosen):
            stroke = colors[:, :, chosen[:, 1]].reshape(-1, 4)
            width = (1.4 if dashed else 1.9) * page.hairline
            marks.append(Lines(along(x, chosen), along(mean, chosen), stroke, width, dashed))
    size, margin = 0.35 * page.font_size, 0.04 * (high - low)
    marks.append(Points(x.ravel(), mean.ravel(), colors.reshape(-1, 4), size, tips=tips))
    top = high + margin + _HEADROOM * (high - low) * captioned
    ticks = [0, 50, 100] if look.limits == (0, 100) else nice_ticks(low, high, 4)
    if len(ticks) < 3:  # Or one direction would have no scale.
        ticks = nice_ticks(low, high, 6)
    return marks, Axis(look.label, (low - margin, top), ticks=ticks, format=number)


def _tiles(
    look: Look, x: Ints, mean: Floats, tips: list[str], captioned: bool
) -> tuple[list[Mark], Axis]:
    page, lineage, names = look.page, look.clusters.lineage, look.clusters.marks
    y = np.broadcast_to(np.arange(len(names))[:, None], mean.shape).ravel()
    edges = x.ravel() - 0.5, x.ravel() + 0.5, y - 0.5, y + 0.5
    fills = look.colors(mean.ravel(), *look.limits)
    marks: list[Mark] = [Rects(*edges, fills, page.theme.background, page.hairline, tips=tips)]
    bottom = len(names) - 0.5
    if not lineage.is_chain:
        lanes = _lanes(lineage)
        depths = bottom + _LANE + lanes * min(_LANE, _TREE / lanes.max(initial=1))
        parents, children = np.array(lineage.edges).T
        down = depths[np.column_stack([parents, children, children])]
        for nodes in x[:, 0]:
            across = nodes[np.column_stack([parents, parents, children])]
            marks.append(Lines(across, down, page.theme.muted, page.hairline))
            marks.append(Points(nodes, depths, page.theme.muted, 0.35 * page.font_size))
        bottom = depths.max() + _LANE
    return marks, Axis("", (bottom, -0.5 - captioned), names, line=False, zooms=False)


def _lanes(lineage: Lineage) -> Floats:
    """A time point goes on in its parent's lane, or else below all that lie between them."""
    lanes = np.zeros(len(lineage.times))
    for parent, child in lineage.edges:
        lanes[child] = lanes[parent:child].max() + (child != parent + 1)
    return lanes
