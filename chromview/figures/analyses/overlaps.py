"""Heatmaps of observed over expected overlaps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from chromview.figures.analyses import parts
from chromview.figures.analyses.logos import logo_marks
from chromview.figures.axes import NO_AXIS, Axis
from chromview.figures.charts import Chart, chart_grid
from chromview.figures.description import Figure, Lines, Page, Rects
from chromview.results.clusters import Clustering
from chromview_core.analysis.significance import ALPHA
from chromview_core.arrays import Floats, Ints

_ROW = 1.7  # These two are in font sizes.
_WIDEST_CELL = 7
MOST_ROWS = 30
_PALE_NOTE = f"{parts.STARS_NOTE} Other cells are pale."


def _most_telling(table: pl.DataFrame, rows: str, columns: str, across: Sequence[str]) -> list[str]:
    """All the rows if they are few, else each column's best in turn, grouped by that column."""
    names = parts.distinct(table[rows])
    if len(names) <= MOST_ROWS:
        return names
    ranked = table.with_columns(place=pl.col("p").rank("ordinal").over(columns))
    ranked = ranked.sort(pl.col("q") > ALPHA, "place", "p").unique(
        rows, keep="first", maintain_order=True
    )
    count = max(MOST_ROWS // 3, len(ranked.filter(pl.col("q") <= ALPHA)))
    best = ranked.head(min(count, MOST_ROWS))
    order = parts.places(best[columns], across)
    return parts.distinct(best[rows].gather(np.argsort(order, kind="stable")))


def fold_map(
    table: pl.DataFrame,
    rows: str,
    columns: str,
    note: str,
    page: Page,
    title: str,
    clustering: Clustering | None = None,
    logos: Mapping[str, Floats] | None = None,
) -> Figure:
    """`fold` and `q` by the values of two columns.

    With a `clustering`, `columns` holds its clusters' numbers. `logos` has each row's matrix.
    """
    size, keys = page.font_size, parts.cluster_keys(clustering, page) if clustering else []
    across = [str(n + 1) for n in range(len(keys))] or parts.distinct(table[columns])
    names = _most_telling(table, rows, columns, across)
    shown = parts.numbered(table).filter(pl.col(rows).is_in(names))
    bar = parts.fold_bar(shown["fold"], page)
    room = page.width - parts.label_room(names, page)
    logo_width = min(13 * size, room / 3) if logos else 0.0
    width = min(room - logo_width, _WIDEST_CELL * size * len(across))
    x, y = parts.places(shown[columns], across), parts.places(shown[rows], names)
    marks = parts.fold_cells(x, y, shown, bar, width / len(across), page)
    at, bottom = np.arange(len(keys)), len(names) - 0.5
    limits = bottom + 0.35 * bool(keys), -0.5
    if keys:
        marks.append(
            Rects(at - 0.48, at + 0.48, bottom + 0.1, limits[0], [it.color for it in keys])
        )
    chart = Chart(
        marks,
        parts.categories(across, "Cluster" if keys else ""),
        Axis(categories=names, limits=limits, line=False),
    )
    charts, widths = parts.at_most_wide(chart, width, page)
    if logos:
        matrices = [logos[name] for name in names]
        x_axis = replace(NO_AXIS, limits=(0, max(map(len, matrices))))
        drawn = Chart(logo_marks(matrices, page), x_axis, replace(NO_AXIS, limits=limits))
        charts = [chart, drawn, None]
        widths = [width, logo_width, max(1.0, room - width - logo_width)]
    if (total := table[rows].n_unique()) > len(names):
        note += f" The {len(names)} most telling of {total:,} are shown."
    return chart_grid(
        page, charts, widths=widths, title=title, legend=[*keys, bar],
        note=f"{note} {_PALE_NOTE}", plot_height=(2.2 if logos else _ROW) * size * len(names),
    )  # fmt: skip


def clustered_map(
    table: pl.DataFrame,
    at: tuple[Ints, Ints],
    names: Sequence[str],
    tree: Floats,
    page: Page,
    title: str,
) -> Figure:
    """A symmetric heatmap beside its dendrogram. `at` indexes `names` for each row of `table`."""
    from scipy.cluster.hierarchy import dendrogram

    size, drawn = page.font_size, dendrogram(tree, no_plot=True)
    place = np.argsort(drawn["leaves"])
    ordered = [names[leaf] for leaf in drawn["leaves"]]
    bar, twice = parts.fold_bar(table["fold"], page), pl.concat([parts.numbered(table)] * 2)
    room = page.width - parts.label_room(names, page) - 9 * size
    width = min(room, 5 * size * len(names))
    x, y = place[np.r_[at[0], at[1]]], place[np.r_[at[1], at[0]]]
    marks = parts.fold_cells(x, y, twice, bar, width / len(names), page)
    branches = Lines(
        drawn["dcoord"], (np.array(drawn["icoord"]) - 5) / 10, page.theme.axis, page.hairline
    )
    leaves = replace(NO_AXIS, limits=(len(names) - 0.5, -0.5))
    charts = [
        Chart(marks, parts.categories(ordered), parts.categories(ordered)),
        Chart([branches], NO_AXIS, leaves),
        None,
    ]
    note = f"Geometric mean over the steps, among shared blocks. At some step: {_PALE_NOTE}"
    return chart_grid(
        page, charts, widths=[width, 6 * size, max(1.0, room - width)], title=title, legend=[bar],
        note=note, plot_height=min(width, 2.6 * size * len(names)),
    )  # fmt: skip
