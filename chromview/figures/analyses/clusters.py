"""Clusters against other data, and against each other in two conditions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from chromview.figures.analyses import parts
from chromview.figures.axes import Axis, with_limits
from chromview.figures.charts import Chart, chart_grid
from chromview.figures.clusters.courses import mark_legend
from chromview.figures.clusters.trajectories import Split, cluster_chart, look_of
from chromview.figures.colors import Color, mix
from chromview.figures.description import Figure, Lines, Mark, Page, Points, Texts
from chromview.figures.legends import Key
from chromview.figures.plots import bars, boxes, error_bars
from chromview.results.clusters import Clustering, Clusters

_MEASURES = {
    "expression": ("RNA", "log2(1 + x)"),
    "accessibility": ("ATAC", "Signal"),
    "Hi-C": ("Hi-C", "% of loops"),
}


def _time_bars(
    rows: pl.DataFrame,
    column: str,
    colors: dict[str, Color],
    times: Sequence[str],
    page: Page,
    floor: float = 0.0,
) -> list[Mark]:
    """Side by side for each name in `column`, with the intervals that `numbered` rows have."""
    names = [name for name in colors if name in rows[column]]
    width = 0.76 / max(1, len(names))
    at = (
        parts.places(rows["time"], times)
        + (parts.places(rows[column], names) - (len(names) - 1) / 2) * width
    )
    fills = [colors[name] for name in rows[column]]
    marks: list[Mark] = [
        bars(at, parts.floats(rows["value"]), fills, width, ids=rows["id"].to_numpy())
    ]
    if "low" in rows.columns:
        low = np.maximum(floor, parts.floats(rows["low"]))
        marks.append(error_bars(at, low, parts.floats(rows["high"]), page))
    return marks


def support(
    table: pl.DataFrame,
    clusters: Clusters,
    clustering: Clustering,
    condition: str,
    page: Page,
    title: str,
) -> Figure:
    theme, times, rows = page.theme, clusters.lineage.times, parts.numbered(table)
    atac, measures = theme.assay("ATAC"), [it for it in _MEASURES if it in table["measure"]]
    sides = list(dict.fromkeys(clustering.sides))
    colors = {"gene": theme.gene, "nearest gene": theme.gene, "pair": theme.loop}
    colors |= {sides[0]: mix(atac, theme.background, 0.55)} | {sides[-1]: atac}
    is_narrow = parts.is_narrow(page)  # The units then move to the note.
    y_axes = {
        measure: with_limits(
            Axis("" if is_narrow else _MEASURES[measure][1], zero=True),
            _time_bars(rows.filter(measure=measure), "of", colors, times, page),
            "y",
        )
        for measure in measures
    }
    split: Split = "condition" if len(clusters.conditions) > 1 else ""
    look, charts = look_of(page, clusters, clustering, split), []
    for number in range(1, clustering.k + 1):
        charts.append(cluster_chart(look, clustering, number, split, condition))
        for measure in measures:
            own = rows.filter(cluster=number, measure=measure)
            marks = _time_bars(own, "of", colors, times, page) if len(own) else []
            count = (
                f"{own['count'][0]:,} {own['of'][0]}s"
                if len(own) and measure == "expression" and not is_narrow
                else ""
            )
            axes, heading = (Axis(categories=times), y_axes[measure]), _MEASURES[measure][0]
            charts.append(Chart(marks, *axes, heading, count, name=f"Cluster {number}"))
    last = len(charts) - len(measures) - 1
    charts = [
        it if n >= last else replace(it, x=replace(it.x, labelled=False))
        for n, it in enumerate(charts)
    ]
    keys = look.legend()
    if "accessibility" in measures and len(sides) > 1:
        keys += [Key(f"{side} accessibility", colors[side]) for side in sides]
    height = max(5.5 * page.font_size, look.height(charts[0], 0))
    note = "Whiskers are 95% intervals. " * (measures != ["Hi-C"])
    note += "RNA is log2(1 + x). " * (is_narrow and "expression" in measures)
    note += "Hi-C is the cluster's percentage of a time point's loops." * ("Hi-C" in measures)
    return chart_grid(
        page, charts, widths=[1.2 * len(clustering.sides), *[1] * len(measures)], title=title,
        legend=keys, note=note.strip(), plot_height=height,
    )  # fmt: skip


def correlation(
    table: pl.DataFrame,
    clustering: Clustering,
    noise: int | None,
    baseline: str,
    page: Page,
    title: str,
) -> Figure:
    theme, at = page.theme, np.arange(len(table))
    keys = [parts.cluster_keys(clustering, page)[number - 1] for number in table["cluster"]]
    fills = [key.color for key in keys]
    marks = [
        parts.reference_line(-0.5, len(at) - 0.5, page, table["baseline"][0] if noise else 0.0),
        *boxes(
            at, table.select("p5", "p25", "median", "p75", "p95").to_numpy(), fills, page, ids=at
        ),
        Texts(at, 1.1, [parts.stars(q) for q in table["q"]], theme.text, page.font_size, "center"),
    ]
    chart = Chart(
        marks,
        Axis("Cluster", categories=[str(number) for number in table["cluster"]]),
        Axis("Spearman's ρ over time", (-1.05, 1.2)),
    )
    note = f"Quartiles, with the 5th and 95th percentiles. Above {baseline}: {parts.STARS_NOTE}"
    keys += [Key("median of the steady or noise cluster", theme.axis, "dashed")] if noise else []
    return chart_grid(
        page, [chart], title=title, legend=keys, note=note, plot_height=18 * page.font_size
    )


def linked_genes(
    table: pl.DataFrame, clustering: Clustering, times: Sequence[str], page: Page, title: str
) -> Figure:
    theme, heads = page.theme, parts.cluster_keys(clustering, page)
    colors, charts = {"linked": theme.loop, "nearest": theme.steady}, []
    tested = table.with_columns(value="relative", low="relative_low", high="relative_high")
    for (number,), rows in parts.numbered(tested).group_by("cluster", maintain_order=True):
        tops = rows.group_by("time", maintain_order=True).agg(
            pl.max_horizontal("high", "value").max(), pl.first("q")
        )
        marked = [parts.stars(q) for q in tops["q"]]
        at, height = (
            parts.places(tops["time"], times),
            parts.floats(tops["high"].fill_null(0)).clip(0),
        )
        marks = [
            parts.reference_line(-0.5, len(times) - 0.5, page),
            *_time_bars(rows, "genes", colors, times, page, -np.inf),
            Texts(
                at, height, marked, theme.text, page.font_size, "center", dy=-0.3 * page.font_size
            ),
        ]
        y = Axis("Over own mean (log2)", zero=True)
        charts.append(_over_time(marks, times, y, heads[number - 1]))
    keys = [Key("linked by Hi-C", colors["linked"]), Key("nearest TSS", colors["nearest"])]
    note = (
        "Expression of the genes that are in only one of the two lists, each relative to its own "
        f"mean over time, with 95% intervals. The lists differ: {parts.STARS_NOTE}"
    )
    return _per_cluster(page, charts, title, keys, note)


def _over_time(
    marks: Sequence[Mark], times: Sequence[str], y: Axis, cluster: Key, subtitle: str = ""
) -> Chart:
    return Chart(marks, Axis(categories=times), y, cluster.label, subtitle, swatch=cluster.color)


def _per_cluster(
    page: Page, charts: Sequence[Chart], title: str, keys: Sequence[Key], note: str
) -> Figure:
    return chart_grid(
        page, charts, parts.small_multiples(page), title=title, legend=keys, note=note,
        share_x=True, share_y=True, aspect=0.6,
    )  # fmt: skip


def moving_shares(table: pl.DataFrame, page: Page, title: str) -> Figure:
    """A heatmap of clusters by steps for each type of region and kind of move."""
    theme, size, charts = page.theme, page.font_size, []
    labels, steps = parts.distinct(table["label"]), parts.distinct(table["step"])
    has_room = (page.width - parts.label_room(labels, page)) / 2 / len(steps) > 3 * size
    for (kind, move), rows in parts.numbered(table).group_by("type", "move", maintain_order=True):
        ramp, shares = (
            theme.ramp(theme.expand if move == "widen" else theme.contract),
            rows["share"],
        )
        texts = [
            "–" if share is None else f"{share:.0%}" * has_room + parts.stars(q) * ((fold or 0) > 1)
            for share, fold, q in rows.select("share", "fold", "q").iter_rows()
        ]
        x, y = parts.places(rows["step"], steps), parts.places(rows["label"], labels)
        fills = ramp(parts.floats(shares.fill_null(0)), -0.06, 1.5)
        marks = parts.cells(x, y, fills, texts, rows["id"].to_numpy(), page)
        heading = f"{kind.capitalize()}s that {move}"
        charts.append(Chart(marks, parts.categories(steps), parts.categories(labels), heading))
    note = "The share of a cluster's blocks that move, counting appearances and disappearances."
    if table["q"].count():
        note += f" More than clustered blocks of the same width and signal: {parts.STARS_NOTE}"
    height = 1.7 * size * len(labels)
    return chart_grid(page, charts, 2, title=title, note=note, share_y=True, plot_height=height)


def overlay(
    table: pl.DataFrame, clusters: Clusters, clustering: Clustering, page: Page, title: str
) -> Figure:
    """`table` has `cluster, cluster_name, type, in, mark, time, mean`, sorted in that order."""
    theme, times, edges = page.theme, clusters.lineage.times, np.array(clusters.lineage.edges)
    conditions, charts = parts.distinct(table["in"]), []
    groups = parts.numbered(table).group_by("cluster", "type", maintain_order=True)
    heads = parts.cluster_keys(clustering, page)
    for (number, kind), rows in groups:
        marks: list[Mark] = []
        for (condition, mark), own in rows.group_by("in", "mark", maintain_order=True):
            values, color = parts.floats(own["mean"]), theme.assay(mark, clusters.marks)
            is_second = condition != conditions[0]
            marks.append(Lines(edges, values[edges], color, 1.6 * page.hairline, is_second))
            marks.append(
                Points(
                    range(len(times)),
                    values,
                    color,
                    0.45 * page.font_size,
                    "ring" if is_second else "circle",
                    ids=own["id"].to_numpy(),
                )
            )
        subtitle = f"{rows['regions'][0]:,} {kind}s"
        y = Axis("Mean signal", zero=not clusters.log_scale)
        charts.append(_over_time(marks, times, y, heads[number - 1], subtitle))
    keys = [Key(conditions[0], theme.text, "line"), Key(conditions[1], theme.text, "dashed")]
    note = f"The same regions in both conditions, grouped by their cluster in {conditions[0]}."
    return _per_cluster(page, charts, title, mark_legend(page, clusters, False) + keys, note)
