"""AIC and BIC over the K that were fitted, with how stable each fit is."""

import numpy as np

from chromview.figures.axes import Axis, nice_ticks, number
from chromview.figures.charts import Chart, chart_grid
from chromview.figures.description import Figure, Lines, Mark, Page, Points, Rects
from chromview.figures.legends import ColorBar, Key
from chromview.results.clusters import Clustering


def selection_note(clustering: Clustering) -> str:
    if len(clustering.ks) == 1:
        return f"Only K = {clustering.k} was fitted."
    if not clustering.by_bic:
        return f"K = {clustering.best_k} is the finest with stable, distinct clusters."
    lowest = f"BIC is lowest at K = {clustering.best_k}"
    if not clustering.at_edge:
        return f"{lowest}."
    return f"{lowest}, the edge of the range: try a wider one, or a stable local minimum."


def selection_figure(page: Page, clustering: Clustering, headed: bool = True) -> Figure:
    """Each K has a column whose id is that K."""
    theme, size, table = page.theme, page.font_size, clustering.selection
    k, aic, bic = (table[name].to_numpy() for name in ("k", "aic", "bic"))
    stability = table["stability"].cast(float).to_numpy()
    is_minimum = table["local_minimum"].to_numpy()
    low, high = min(aic.min(), bic.min()), max(aic.max(), bic.max())
    span = high - low or 1.0
    bottom, top = low - 0.32 * span, high + 0.1 * span
    tips = [
        f"K = {row['k']}: BIC {row['bic']:,.0f}, AIC {row['aic']:,.0f}"
        + ("" if row["stability"] is None else f", stability {row['stability']:.2f}")
        + ", a local minimum" * row["local_minimum"]
        for row in table.iter_rows(named=True)
    ]
    shown = clustering.k
    marks: list[Mark] = [
        Rects(k - 0.5, k + 0.5, bottom, top, ids=k, tips=tips),
        Rects(shown - 0.5, shown + 0.5, bottom, top, theme.highlight),
        Rects(k - 0.45, k + 0.45, bottom, low - 0.16 * span, theme.sequential(stability)),
        Lines(k, aic, theme.steady, 1.3 * page.hairline, dashed=True),
        Lines(k, bic, theme.text, 1.5 * page.hairline),
        Points(k, bic, theme.text, 0.25 * size),
        Points(k[is_minimum], bic[is_minimum], theme.category(5), 0.8 * size, "ring"),
        Points(shown, bic[k == shown], theme.accent, 0.55 * size),
    ]
    legend: list[Key | ColorBar] = [
        Key("BIC", theme.text, "line"),
        Key("AIC", theme.steady, "dashed"),
        Key("Local minimum" if headed else "Minimum", theme.category(5), "ring"),
    ]
    if headed:
        legend.append(Key(f"Shown: K = {shown}", theme.accent, "point"))
    if np.isfinite(stability).any():
        legend.append(ColorBar("Stability", theme.sequential, 0, 1))
    chart = Chart(
        marks,
        Axis("Clusters (K)" * headed, (k[0] - 0.6, k[-1] + 0.6), integers=True),
        Axis(
            "Criterion (lower is better)" * headed,
            (bottom, top),
            ticks=nice_ticks(low - 0.1 * span, top, 5 if headed else 2),
            format=number if headed or span < 1000 else lambda value: f"{number(value / 1000)}k",
        ),
    )
    return chart_grid(
        page,
        [chart],
        title=f"Number of clusters of {clustering.noun}" * headed,
        note=selection_note(clustering) if headed or clustering.at_edge else "",
        legend=legend,
        aspect=0.45,
        plot_height=None if headed else 4.2 * size,
        table=table,
    )
