"""A small chart per cluster, region or pair, of each mark along the lineage."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Literal

import numpy as np
import polars as pl

from chromview.figures.axes import fit_ticks, with_limits, x_axis_marks
from chromview.figures.charts import Chart, chart_grid
from chromview.figures.clusters.courses import Look, course_chart, middles, time_axis
from chromview.figures.clusters.profiles import profile_table, profiles, scaled, side_names
from chromview.figures.description import Box, Figure, Mark, Page, Panel, Rects, Texts
from chromview.figures.edits import LOOKS
from chromview.results.clusters import Clustering, Clusters
from chromview.results.wording import counted
from chromview_core.errors import InputError

Split = Literal["", "set", "condition"]  # The column of `members` whose values stand side by side.

_TIME_WIDTH, _NARROWEST = 1.35, 10.0  # In font sizes.


def trajectories_figure(
    page: Page,
    clusters: Clusters,
    clustering: Clustering,
    split: Split = "",
    selected: int | None = None,
    headed: bool = True,
    time: str | None = None,
) -> Figure:
    """Each chart's tag is its cluster's number. `time` is highlighted.

    Unless `headed`, the figure is compact, and leaves its labels to `time_axis_figure`.
    """
    page = page if headed else replace(page, edits=replace(page.edits, footnotes=False))
    groups, look = _groups(clusters, clustering, split), look_of(page, clusters, clustering, split)
    charts = [
        replace(
            cluster_chart(look, clustering, number, split, group, compact=not headed),
            selected=number == selected,
        )
        for number, group in product(range(1, clustering.k + 1), groups)
    ]
    tables = [
        profile_table(clusters, clustering, split, group).select(
            *([pl.lit(group).alias(split)] if split else []), pl.all()
        )
        for group in groups * headed
    ]
    count = len(page.edits.chosen([it.name for it in charts[:: len(groups)]]))
    return _grid(
        look,
        [_highlighted(page, chart, time) for chart in charts],
        len(groups) * _columns(look, count, len(charts[0].x.categories), len(groups)),
        title=f"Trajectories of {clustering.noun}, K = {clustering.k}" if headed else "",
        note=look.explanation(),
        legend=look.legend(headed),
        plot_height=look.height(charts[0], 7.5 if headed else 5.2),
        table=pl.concat(tables) if tables else None,
    )


def look_of(page: Page, clusters: Clusters, clustering: Clustering, split: Split = "") -> Look:
    """One scale for all of a clustering's charts, so that they can be compared."""
    groups = _groups(clusters, clustering, split)
    found = [profiles(clusters, clustering, page.look("scale"), split, it) for it in groups]
    mean, spread = np.stack([it.mean for it in found]), np.stack([it.deviation for it in found])
    return Look.fitting(page, clusters, mean, spread)


def cluster_chart(
    look: Look,
    clustering: Clustering,
    number: int,
    split: Split = "",
    group: str = "",
    compact: bool = False,
) -> Chart:
    """One cluster's chart, with a pair's two sides next to each other."""
    page, clusters = look.page, look.clusters
    found = profiles(clusters, clustering, page.look("scale"), split, group)
    size = int(found.sizes[number - 1])
    unit = "pair" if clustering.is_paired else clustering.sides[0]
    subtitle = counted(size, f"{group} {unit}".strip())
    if len(clusters.conditions) > 1 and split != "condition":
        subtitle += " × condition"  # Each counts once in every condition.
    own = found.mean[number - 1], found.deviation[number - 1]
    chart = course_chart(look, side_names(clustering), *own, subtitle * compact)
    if compact:
        x = replace(chart.x, labelled=False, zooms=False)
        chart = replace(chart, x=x, y=replace(chart.y, label=""))
    return replace(
        chart,
        marks=[it for it in chart.marks if size or (compact and isinstance(it, Texts))],
        title=f"{number}  {clustering.names[number - 1]}",
        subtitle="" if compact else subtitle,
        swatch=page.theme.cluster_colors(clustering)[number],
        tag=number,
        name=f"Cluster {number}",
    )


def member_figure(
    page: Page,
    clusters: Clusters,
    members: pl.DataFrame,
    sides: Sequence[str],
    title: str = "",
    time: str | None = None,
) -> Figure:
    """One region or pair: `members` has its `region`, any `region2`, and a row per `condition`."""
    values = scaled(clusters, members, page.look("scale"))
    look = Look.fitting(page, clusters, values, np.zeros(1))
    charts = [
        replace(course_chart(look, sides, own), title=condition)
        for own, condition in zip(values, members["condition"], strict=True)
    ]
    keys = product(members["condition"], sides, clusters.marks, clusters.lineage.times)
    table = pl.DataFrame(list(keys), schema=["condition", "side", "mark", "time"], orient="row")
    return _grid(
        look,
        [_highlighted(page, chart, time) for chart in charts],
        1,
        title=title,
        note=look.explanation(of_one=True) if title else "",
        legend=look.legend(bool(title)),
        plot_height=look.height(charts[0], 10 if title else 6.5),
        table=table.with_columns(
            signal=clusters.trajectories(members).ravel(),
            scaled=scaled(clusters, members, "0-100").ravel(),
            log2_change=scaled(clusters, members, "change").ravel(),
        ),
    )


def time_axis_figure(
    page: Page, plots: Figure, times: Sequence[str], sides: Sequence[str]
) -> Figure:
    """The labels for each column of a compact `trajectories_figure`, as a strip of their own."""
    size, marks, depth = page.font_size, list[Mark](), 0.0
    axis = with_limits(time_axis(times, sides), [], "x")
    for box in {panel.box.left: panel.box for panel in plots.panels if panel.x}.values():
        plot = Panel("", replace(box, top=0, height=1), x=axis.limits)
        ticks = fit_ticks(axis, "x", box.width, 7 * size, size)
        marks += x_axis_marks(ticks, plot, page)
        depth = ticks.depth + 0.3 * size
        if len(sides) > 1:
            x = plot.page_x(middles(times))
            marks.append(Texts(x, depth, sides, page.theme.muted, size, "center", "top"))
            depth += 1.3 * size
    whole = Box(0, 0, page.width, depth)
    return Figure(page.width, depth, [Panel("Time", whole, marks)], page.theme.background)


def splits(clusters: Clusters, clustering: Clustering) -> list[Split]:
    """The comparisons that this clustering allows."""
    allowed: dict[Split, bool] = {
        "set": clustering.is_paired,
        "condition": len(clusters.conditions) > 1,
    }
    return [split for split, is_allowed in allowed.items() if is_allowed]


def _grid(look: Look, charts: Sequence[Chart], columns: int, **rest: Any) -> Figure:
    """The look has taken in the range that the user set."""
    page = replace(look.page, edits=replace(look.page.edits, y=(None, None)))
    figure = chart_grid(page, charts, columns, share_x=True, share_y=True, **rest)
    about = figure.about and replace(figure.about, y=look.scale, looks=tuple(LOOKS))
    return replace(figure, about=about)


def _groups(clusters: Clusters, clustering: Clustering, split: Split) -> list[str]:
    if split and split not in splits(clusters, clustering):
        lacks = "pairs; add a loop file" if split == "set" else "second condition"
        raise InputError(f"there is nothing to compare: this clustering has no {lacks}")
    return {"": [""], "set": ["init", "multi"], "condition": list(clusters.conditions)}[split]


def _columns(look: Look, k: int, places: int, groups: int) -> int:
    """Clusters in a row: as many as keep their time labels, in rows about equally full."""
    narrowest = _NARROWEST * (0.85 if look.page.is_print else 1)
    needed = groups * (max(narrowest, _TIME_WIDTH * places) + 1.2)
    margin = 6 if look.is_tiles else 4
    fitting = max(1, int((look.page.width / look.page.font_size - margin) / needed))
    return math.ceil(k / math.ceil(k / fitting))


def _highlighted(page: Page, chart: Chart, time: str | None) -> Chart:
    x = np.flatnonzero([name == time for name in chart.x.categories])
    bottom, top = chart.y.limits or (0.0, 1.0)
    wash = Rects(x - 0.5, x + 0.5, bottom, top, page.theme.wash)
    return replace(chart, marks=[wash, *chart.marks]) if len(x) else chart
