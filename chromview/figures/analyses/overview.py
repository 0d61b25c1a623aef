"""The calls as a whole: what happens at each step, in which patterns, and how the fit went."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from chromview.figures.analyses import parts
from chromview.figures.axes import NO_AXIS, Axis, bases, percent
from chromview.figures.charts import Chart, chart_grid
from chromview.figures.colors import rgba
from chromview.figures.description import Figure, Lines, Mark, Page, Points, Polygons, Rects, Texts
from chromview.figures.legends import ColorBar, Key
from chromview.figures.plots import bars, boxes
from chromview.results.wording import short_count
from chromview_core.analysis.calls import leaves
from chromview_core.dynamics import CHANGES, DYNAMICS
from chromview_core.lineage import Lineage

_NODE = 0.06  # Half a bar of the flow diagram, in steps.


def _parameter_chart(
    parameters: pl.DataFrame,
    lineage: Lineage,
    names: dict[str, tuple[str, str]],
    title: str,
    y: Axis,
    page: Page,
) -> Chart:
    """`names` gives each column's label and colour."""
    rows = parameters.drop_nulls(list(names))
    x, marks = np.arange(len(rows)), list[Mark]()
    edges = np.array(lineage.edges) - (len(parameters) - len(rows))
    edges = edges[edges[:, 0] >= 0]
    for column, (_, color) in names.items():
        values = parts.floats(rows[column])
        marks += [
            Lines(edges, values[edges], color, 2 * page.hairline),
            Points(x, values, color, page.font_size / 2),
        ]
    keys = [Key(label, color, "line") for label, color in names.values()]
    return Chart(
        marks,
        Axis("Step into" if len(rows) < len(parameters) else "", categories=rows["time"].to_list()),
        y,
        title,
        legend=keys,
    )


def _step_charts(steps: pl.DataFrame, page: Page) -> list[Chart]:
    """What each step's counts rest on."""
    theme, at, x = page.theme, np.arange(len(steps)), Axis(categories=steps["step"].to_list())

    def ends(quantity: str, title: str, y: Axis) -> Chart:
        sides = {"before": (-0.2, theme.muted), "after": (0.2, theme.text)}
        marks = [
            Rects(at + dx - 0.18, at + dx + 0.18, 0, values, color)
            for side, (dx, color) in sides.items()
            for values in [parts.floats(steps[f"{quantity}_{side}"].fill_null(0))]
        ]
        return Chart(marks, x, y, title, legend=[Key(k, it) for k, (_, it) in sides.items()])

    moves = parts.floats(steps["smallest_move"].fill_null(0))
    unseen = ["" if it else "none" for it in moves]
    return [
        ends("reads", "Depth", Axis("Reads", format=short_count, zero=True)),
        ends("in_peaks", "Reads in peaks", Axis("Share", format=percent, zero=True)),
        Chart(
            [
                bars(at, moves, theme.muted),
                Texts(at, moves, unseen, theme.muted, page.font_size, "center", "bottom"),
            ],
            x,
            Axis("Found in half of peaks", (0, 1.1 * moves.max(initial=1000)), format=bases),
            "Smallest visible move",
        ),
    ]


def overview(
    table: pl.DataFrame,
    by_step: pl.DataFrame,
    widths: pl.DataFrame,
    parameters: pl.DataFrame,
    lineage: Lineage,
    likelihoods: Sequence[float],
    page: Page,
    title: str,
) -> Figure:
    theme, steps = page.theme, parts.distinct(table["step"])
    colors = [theme.dynamics[word] for word in table["dynamic"]]
    stacks = parts.stacked_bars(
        parts.places(table["step"], steps), parts.floats(table["blocks"]), colors,
        np.arange(len(table)),
    )  # fmt: skip
    spans = np.log10(widths.select("p5", "p25", "median", "p75", "p95").to_numpy().astype(float))
    tints = [theme.time_point(time, lineage.times) for time in widths["time"]]
    moves = {"expands": theme.expand, "contracts": theme.contract}
    fitted = partial(_parameter_chart, parameters, lineage, page=page)
    chances, lengths = (
        {f"{quantity}_{word}": (word, it) for word, it in moves.items()}
        for quantity in ("prior", "move")
    )
    ratio = {"peak_over_background": ("peak / background", theme.text)}
    rounds = np.arange(1, len(likelihoods) + 1)
    shortfall = np.array(likelihoods) - max(likelihoods, default=0.0)
    charts = [
        Chart([stacks], Axis(categories=steps), Axis("Blocks", zero=True), "Dynamics"),
        *_step_charts(by_step, page),
        Chart(
            boxes(range(len(widths)), spans, tints, page),
            Axis(categories=widths["time"].to_list()),
            Axis("Width", format=bases, log=True),
            "Peak widths",
            note="Boxes show quartiles, and whiskers the 5th and 95th percentiles.",
        ),
        Chart(
            [
                Lines(rounds, shortfall, theme.text, page.hairline),
                Points(rounds, shortfall, theme.text, page.font_size / 3),
            ],
            Axis("Step of training" if likelihoods else "The model was given", integers=True),
            Axis("Log-likelihood − best"),
            "Convergence",
        ),
        fitted(chances, "Fitted chance of a move", Axis("Per side", format=percent, zero=True)),
        fitted(lengths, "Fitted length of a move", Axis("Mean", format=bases, zero=True)),
        fitted(ratio, "Fitted enrichment", Axis("Ratio of mean counts", zero=True)),
    ]
    keys = [Key(word, theme.dynamics[word]) for word in parts.distinct(table["dynamic"])]
    columns = 2 if parts.is_narrow(page) else 3
    return chart_grid(page, charts, columns, title=title, legend=keys)


def patterns(table: pl.DataFrame, times: Sequence[str], page: Page, title: str) -> Figure:
    theme, size, rows = page.theme, page.font_size, np.arange(len(table))
    words = {"widens": "expands", "narrows": "contracts"}
    colors = [
        theme.dynamics.get(words.get(name, name), theme.category(2)) for name in table["pattern"]
    ]
    counts = parts.floats(table["blocks"])
    labels = [
        f"{count:,.0f} ({share:.0%})" for count, share in zip(counts, table["share"], strict=True)
    ]
    names = Axis(categories=table["pattern"].to_list())
    totals = Chart(
        [
            bars(rows, counts, colors, horizontal=True, ids=rows),
            Texts(counts, rows, labels, theme.text, size, dx=size / 3),
        ],
        Axis("Blocks", (0, 1.6 * counts.max(initial=1)), integers=True),
        names,
    )
    means = table.select(pl.selectors.starts_with("width_")).to_numpy()
    bar = ColorBar("Mean width (kb)", theme.sequential, 0, means.max(initial=1) / 1000)
    y, x = np.indices(means.shape).reshape(2, -1)
    has_room = page.width / (1.7 if parts.is_narrow(page) else 2.6) / len(times) > 2.2 * size
    texts = [f"{mean / 1000:.1f}" if has_room else "" for mean in means.ravel()]
    tiles = parts.cells(x, y, bar.colors(means.ravel() / 1000, 0, bar.high), texts, y, page)
    widths = Chart(tiles, parts.categories(times), names, legend=[bar])
    height = 2 * size * len(table)
    if parts.is_narrow(page):
        return chart_grid(page, [totals, widths], 1, title=title, plot_height=0.7 * height)
    return chart_grid(page, [totals, widths], 2, title=title, share_y=True, plot_height=height)


def _alluvium(flows: pl.DataFrame, steps: Sequence[str], page: Page) -> list[Mark]:
    """`flows` are `numbered` rows between consecutive `steps`."""
    total = flows.filter(step=steps[0])["blocks"].to_numpy().sum()
    tops: dict[tuple[str, str], float] = {}
    nodes = []
    for place, step in enumerate(steps):
        prefix = "next_" if place else ""
        own = flows.filter(pl.col(f"{prefix}step") == step)
        sizes = dict(own.group_by(f"{prefix}dynamic").agg(pl.col("blocks").sum()).iter_rows())
        top = 0.0
        for word in (word for word in DYNAMICS if word in sizes):
            tops[step, word] = top
            nodes.append((place, top, top + sizes[word], page.theme.dynamics[word]))
            top += sizes[word] + 0.02 * total
    leaving, arriving = dict(tops), dict(tops)
    along = np.linspace(0, 1, 24)
    ease = along**2 * (3 - 2 * along)
    xs, ys, colors = [], [], []
    for row in flows.iter_rows(named=True):
        source, target = (row["step"], row["dynamic"]), (row["next_step"], row["next_dynamic"])
        upper = leaving[source] + (arriving[target] - leaving[source]) * ease
        x = steps.index(row["step"]) + _NODE + along * (1 - 2 * _NODE)
        xs.append(np.r_[x, x[::-1]])
        ys.append(np.r_[upper, upper[::-1] + row["blocks"]])
        telling = source[1] if target[1] not in CHANGES else target[1]
        colors.append(page.theme.dynamics[telling])
        leaving[source] += row["blocks"]
        arriving[target] += row["blocks"]
    at, low, high, fills = (np.array(column) for column in zip(*nodes, strict=True))
    is_tall = high - low > 0.03 * total
    return [
        Polygons(xs, -np.array(ys), rgba(colors, 0.45), ids=flows["id"].to_numpy()),
        Rects(at - _NODE, at + _NODE, -low, -high, fills.tolist()),
        *(
            Texts(
                at[own] + side * _NODE,
                -(low + high)[own] / 2,
                [f"{n:,.0f}" for n in (high - low)[own]],
                page.theme.text,
                page.font_size,
                "left" if side > 0 else "right",
                dx=side * page.font_size / 3,
            )
            for side, own in ((1, is_tall & (at < at.max())), (-1, is_tall & (at == at.max())))
        ),
    ]


def flow(
    table: pl.DataFrame, lineage: Lineage, steps: Sequence[str], page: Page, title: str
) -> Figure:
    """A diagram for each path from the root to a last time point."""
    charts = []
    for leaf in leaves(lineage):
        path = [leaf]
        while lineage.parents[path[0]] > 0:
            path.insert(0, lineage.parents[path[0]])
        names = [steps[time - 1] for time in path]
        rows = parts.numbered(table).filter(pl.col("next_step").is_in(names[1:]))
        if all(len(rows.filter(step=a, next_step=b)) for a, b in pairwise(names)) and len(rows):
            x = Axis(categories=names, limits=(-0.15, len(names) - 0.85), line=False)
            heading = "" if lineage.is_chain else f"To {lineage.times[leaf]}"
            charts.append(Chart(_alluvium(rows, names, page), x, NO_AXIS, heading))
    seen = {*table["dynamic"], *table["next_dynamic"]}
    keys = [Key(word, page.theme.dynamics[word]) for word in DYNAMICS if word in seen]
    note = "Bars are the blocks with each dynamic at a step; ribbons follow them to the next step."
    aspect = 0.8 if parts.is_narrow(page) else 0.45
    return chart_grid(page, charts, 1, title=title, legend=keys, note=note, aspect=aspect)
