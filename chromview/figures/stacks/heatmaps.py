"""Heatmaps of signal around regions: a row of charts per mark, and a column per time point."""

from dataclasses import replace

import numpy as np

from chromview.figures.axes import Axis, number
from chromview.figures.charts import Chart, chart_grid
from chromview.figures.colors import Color, ColorMap, Rgba, rgba
from chromview.figures.description import Figure, Image, Lines, Mark, Page, Rects, Texts
from chromview.figures.edits import About, Scale, limited
from chromview.figures.legends import ColorBar, Key
from chromview.figures.text import text_width
from chromview.figures.theme import Theme
from chromview.results.stack_rows import GROUPS
from chromview.results.stacks import COLUMNS, Group, Layer, Stack
from chromview_core.arrays import Bools, Floats

_MOST_PIXEL_ROWS = 600
_MOST_ACROSS = 8
_NARROWEST = 4.8  # In font sizes, with the gap.
_STRIP = 0.12  # The width of the strip of groups, in flanks.


def group_color(theme: Theme, stack: Stack, group: Group) -> Color:
    if stack.order == "dynamic" and group.rank:
        return theme.dynamics[GROUPS[group.rank - 1]]
    if stack.clustering and group.rank:
        return theme.cluster_colors(stack.clustering)[group.rank]
    return theme.grid


def layer_colors(theme: Theme, stack: Stack, layer: Layer) -> ColorMap:
    return theme.ramp(
        theme.assay(layer.assay, list(dict.fromkeys(it.assay for it in stack.layers)))
    )


def origin(stack: Stack) -> str:
    return "TSS" if stack.centre == "tss" else "centre"


def boundary_mask(edges: Floats, flank: int, columns: int) -> Bools:
    """For `edges` of shape (..., 2), the cells of shape (..., columns) that hold a boundary."""
    cells = np.floor((edges + flank) * (columns / (2 * flank)))
    places = np.arange(columns, dtype=np.float32)
    return np.asarray((cells[..., :1] == places) | (cells[..., 1:] == places))


def heatmap_figure(page: Page, stack: Stack) -> Figure:
    theme, count, edits = page.theme, len(stack.times), page.edits
    names = [layer.label for layer in stack.layers]
    chosen = edits.chosen(names)
    layers = [
        replace(it, limits=limited(it.limits, edits.y)) for it in stack.layers if it.label in chosen
    ]
    labels = _group_labels(page, stack)
    beside = max(text_width(it, page.font_size) for it in labels) + 3 * page.font_size
    fitting = (page.width - min(beside, page.width / 3)) / (_NARROWEST * page.font_size)
    across = -(-count // -(-count // int(np.clip(fitting, 1, _MOST_ACROSS))))
    height = max(9.0, 26 / (len(layers) * -(-count // across)) ** 0.6, 1.4 * len(stack.groups))
    # A small group has no room for a label beside it, so the legend has them all.
    shares = ((group.last - group.first) / len(stack.rows) for group in stack.groups)
    labels = [it * (share * height >= 0.7) for it, share in zip(labels, shares, strict=True)]
    charts: list[Chart | None] = []
    for layer in layers:
        for time in range(count):
            charts.append(_chart(page, stack, layer, time, labels * (time % across == 0)))
        charts += [None] * (-count % across)
    legend: list[Key | ColorBar] = [
        ColorBar(f"{it.assay} ({it.unit})".strip(), layer_colors(theme, stack, it), *it.limits)
        for it in {layer.assay: layer for layer in layers}.values()
    ]
    if any(layer.edges is not None for layer in layers):
        legend.append(Key("called boundary", theme.text, "point"))
    legend += [Key(it.label, group_color(theme, stack, it)) for it in stack.groups if it.label]
    note = f"{stack.caption}."
    if stack.order == "dynamic":
        note += " A peak is grouped by its largest change in width, and then by when that happens."
    if stack.centre == "tss":
        note += " Genes run to the right."
    figure = chart_grid(
        replace(page, edits=replace(edits, charts=(), y=(None, None))),
        charts,
        widths=[1 + _is_grouped(stack) * _STRIP / 2, *[1.0] * (across - 1)],
        legend=legend,
        share_x=True,
        note=note,
        plot_height=height * page.font_size,
    )
    scale = Scale("Colours", *layers[0].limits)
    about = replace(figure.about or About(), charts=tuple(names), shown=tuple(chosen), y=scale)
    return replace(figure, about=about)


def _group_labels(page: Page, stack: Stack) -> list[str]:
    """Clusters with long names go by their numbers, which the legend explains."""
    labels = [group.label for group in stack.groups]
    widest = max(text_width(label, page.font_size) for label in labels)
    if stack.clustering and widest > page.width / 4:
        return [str(group.rank or group.label) for group in stack.groups]
    return labels


def _is_grouped(stack: Stack) -> bool:
    return any(group.label for group in stack.groups)


def _chart(page: Page, stack: Stack, layer: Layer, time: int, labels: list[str]) -> Chart:
    """The first chart of a row has the groups' `labels`."""
    theme, flank, count, groups = page.theme, stack.flank, len(stack.rows), stack.groups
    marks: list[Mark]
    if layer.measured[time]:
        pixels = _pixels(theme, stack, layer, time)
        cuts = np.array([group.first for group in groups[1:]], float)[:, None]
        marks = [
            Image(pixels, -flank, flank, 0, count),
            Lines([-flank, flank], cuts, theme.axis, page.hairline / 2),
        ]
    else:
        marks = [Texts(0, count / 2, "no data", theme.muted, page.font_size, "center")]
    marks.append(Rects(-flank, flank, 0, count, stroke=theme.axis, width=page.hairline))
    left, y = float(-flank), Axis(layer.label if labels else "", (count, 0), ticks=(), line=False)
    if labels and _is_grouped(stack):
        left = -flank * (1 + _STRIP)
        ends = [group.first for group in groups], [group.last for group in groups]
        colors = [group_color(theme, stack, group) for group in groups]
        marks.append(Rects(left, -flank * (1 + _STRIP / 5), *ends, colors))
        at = {
            (it.first + it.last) / 2: label
            for it, label in zip(groups, labels, strict=True)
            if label
        }
        y = Axis(y.label, (count, 0), ticks=list(at), format=at.__getitem__, line=False)
    x = Axis(
        f"kb from {origin(stack)}",
        (left, flank),
        ticks=(-flank, 0, flank),
        format=lambda offset: number(offset / 1000),
        line=False,
    )
    return Chart(marks, x, y, stack.times[time])


def _pixels(theme: Theme, stack: Stack, layer: Layer, time: int) -> Rgba:
    """Neighbouring rows are averaged down to what print can show; their boundaries are sampled."""
    count = len(stack.rows)
    cuts = np.linspace(0, count, min(count, _MOST_PIXEL_ROWS) + 1).round().astype(int)
    means = np.add.reduceat(layer.values[time], cuts[:-1]) / np.diff(cuts)[:, None]
    pixels = layer_colors(theme, stack, layer)(means, *layer.limits)
    if layer.edges is not None:
        edges = layer.edges[time, (cuts[:-1] + cuts[1:]) // 2]
        pixels[boundary_mask(edges, stack.flank, COLUMNS)] = rgba(theme.text)[0]
    return pixels
