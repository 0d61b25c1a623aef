"""Regions by time points as z-scores. All assays are in one plot, so that they zoom together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chromview.figures.changes.labels import (
    gene_labels,
    group_labels,
    group_lines,
    group_room,
    group_title,
    name_room,
    named_groups,
)
from chromview.figures.charts import message_figure
from chromview.figures.colors import Color
from chromview.figures.description import (
    Box,
    Figure,
    Image,
    Lines,
    Mark,
    Page,
    Panel,
    Rects,
    Texts,
    Zoom,
)
from chromview.figures.edits import About, Scale, limited
from chromview.figures.legends import ColorBar, Key, Legend, legend_marks, paragraph
from chromview.figures.text import elide, text_width, wrap
from chromview.figures.theme import Theme
from chromview.results.change_heatmap import LEAST_SPREAD, Block, Heatmap, gene_rows, leading_rows
from chromview_core.analysis.significance import ALPHA
from chromview_core.arrays import Floats, Ints
from chromview_core.timeless.naming import listed

GROUP = ("group",)  # The tag of the groups' bars. A block's is its assay.

_MARGIN = 0.6  # These are in font sizes.
_BAR = 1.0
_GAP = 0.8
_NARROWEST = 1.0
_ROOMY = 6.5
_WIDEST = 9.0
_GENES, _WIDEST_GENE = 7.0, 16.0
_TALLEST = 60
_MOST_ROWS = 1200  # In a file: about 300 to the inch.
_LONGEST = 20.0  # Of a column's label.


def heatmap_figure(
    page: Page,
    heatmap: Heatmap,
    genes: Sequence[str] = (),
    beside: Sequence[str] | None = None,
    every_row: bool = False,
) -> Figure:
    """Without `genes`, some leading ones are labelled; without `beside`, what fits is
    shown. Only a view that zooms needs `every_row`."""
    main, size, theme = heatmap.blocks[0].changes, page.font_size, page.theme
    if not heatmap.groups:
        return message_figure(page, f"No {main.unit} of {main.assay} change (q ≤ {ALPHA}).")
    margin = _MARGIN * size
    width = page.width - 2 * margin
    chosen, missing = gene_rows(heatmap, genes)
    right = _gene_room(heatmap, chosen, page)
    spare = width - right - size * _ROOMY * sum(it.scores.shape[1] for it in heatmap.blocks)
    left = margin + group_room(heatmap.groups, np.clip(spare, 0.3 * width, 0.45 * width), page)
    room = page.width - margin - left - _BAR * size - right
    edits, assays = page.edits, tuple(it.changes.assay for it in heatmap.blocks)
    blocks = _chosen_blocks(heatmap, edits.charts or beside, room / size)
    columns = _Columns.fit(blocks, left + _BAR * size, room, page)
    limit = 2.0 if len(main.layout.cells) > 4 else 1.5  # Few columns allow no large z-score.
    limit = limited((0, limit), (None, edits.y[1]))[1]

    lines = group_lines(heatmap.groups, left - margin, page)
    natural = max(min(max(1.3 * len(heatmap.names), 10), 40), min(1.5 * lines, _TALLEST)) * size
    # On paper, groups too thin for a name go in the legend. On screen, a zoom names them.
    edges = heatmap.edges / len(heatmap.names) * (0.6 * page.height if page.height else natural)
    named = None if every_row else named_groups(heatmap.groups, edges, left - margin, page)
    note = _note(heatmap, blocks, missing)
    keys, key_height = legend_marks(
        [*_legend(heatmap, blocks, limit, page), *_group_keys(heatmap, named, theme)],
        margin,
        0,
        width,
        page,
    )
    words, note_height = paragraph(
        note * edits.footnotes, margin, key_height, width, 0.92 * size, theme.muted
    )
    top, below = margin + columns.above, columns.below + key_height + note_height + margin
    height = natural if page.height is None else max(8 * size, page.height - top - below)
    box = Box(left, top, columns.right - left, height)
    whole = Box(0, 0, page.width, round(box.bottom + below, 6))
    if not genes:
        leading = leading_rows(heatmap, int(height / size / 2.6))
        chosen = {row: name for row, name in leading.items() if name_room(name, page) <= right}

    def guides(plot: Panel) -> tuple[Panel, Panel]:
        cell = Box(0, 0, page.width, box.bottom + columns.below)
        around = [
            *columns.labels(box, page),
            *group_labels(heatmap, plot, left - margin, page, named),
            *gene_labels(heatmap, chosen, plot, page.width - margin - box.right, page),
        ]
        empty = Rects(columns.starts, columns.ends, box.top, box.bottom, theme.unsure)
        return Panel("Heatmap", cell, [empty], clip=False), Panel(
            "Labels", cell, around, clip=False
        )

    marks = [*_images(columns, limit, theme, every_row), *_groups(heatmap, box, page)]
    plot = Panel("Heatmap", box, marks, (box.left, box.right), (len(heatmap.names), 0))
    behind, around = guides(plot)
    foot = Panel("Legend", Box(0, 0, page.width, below), [*keys, *words], clip=False)
    panels = [behind, replace(plot, zoom=Zoom(guides, (False, True))), around]
    panels.append(foot.moved(0, box.bottom + columns.below))
    table = replace(heatmap, blocks=tuple(blocks)).table()
    shown = tuple(it.changes.assay for it in blocks)
    about = About("", note, assays, shown, y=Scale("Colours", None, limit))
    return Figure(whole.width, whole.height, panels, theme.background, table, about)


def _gene_room(heatmap: Heatmap, chosen: Mapping[int, str], page: Page) -> float:
    """Enough for the genes that were asked for, and for every row where few are drawn."""
    names = heatmap.labels if len(heatmap.names) <= _TALLEST else chosen.values()
    least = _GENES * page.font_size * heatmap.names["gene"].is_not_null().any()
    return min(max([least, *(name_room(it, page) for it in names)]), _WIDEST_GENE * page.font_size)


def _chosen_blocks(heatmap: Heatmap, beside: Sequence[str] | None, room: float) -> list[Block]:
    """`room` is in font sizes. Expression is the first to get some."""
    main, *others = heatmap.blocks
    if beside is not None:
        return [main, *(it for it in others if it.changes.assay in beside)]
    kept = []
    room -= _NARROWEST * main.scores.shape[1]
    for block in sorted(others, key=lambda it: it.changes.unit != "genes"):
        if (room := room - _GAP - _NARROWEST * block.scores.shape[1]) >= 0:
            kept.append(block)
    return [main, *(it for it in others if it in kept)]


@dataclass(frozen=True)
class _Columns:
    """Where the blocks lie on the page, and the room that their labels take."""

    blocks: Sequence[Block]
    starts: Sequence[float]
    pitch: float
    is_upright: bool
    above: float
    below: float

    @classmethod
    def fit(cls, blocks: Sequence[Block], left: float, room: float, page: Page) -> "_Columns":
        size, counts = page.font_size, np.array([it.scores.shape[1] for it in blocks])
        free = room - _GAP * size * (len(blocks) - 1)
        pitch = float(np.clip(free / counts.sum(), 0.1 * size, _WIDEST * size))
        starts = left + np.r_[0, np.cumsum(counts * pitch + _GAP * size)[:-1]]
        cells = [cell for it in blocks for cell in it.changes.layout.cells]
        widest = min(
            _LONGEST * size, max(text_width(it.time or it.condition, size) for it in cells)
        )
        is_upright = widest > pitch - 0.3 * size
        names = (
            wrap(name, pitch * (last - first) - 0.3 * size, size)
            for block in blocks
            for name, (first, last) in _conditions(block).items()
        )
        lines = max(map(len, names), default=0)
        above = (1.8 + 1.1 * lines if lines else 1.5) * size
        below = (widest if is_upright else size) + size
        return cls(blocks, starts.tolist(), pitch, is_upright, above, below)

    @property
    def ends(self) -> list[float]:
        counts = (it.scores.shape[1] for it in self.blocks)
        return [at + self.pitch * count for at, count in zip(self.starts, counts, strict=True)]

    @property
    def right(self) -> float:
        return self.ends[-1]

    def labels(self, box: Box, page: Page) -> list[Mark]:
        size, theme, marks = page.font_size, page.theme, list[Mark]()
        for block, start, end in zip(self.blocks, self.starts, self.ends, strict=True):
            cells, every = block.changes.layout.cells, int(np.ceil(0.95 * size / self.pitch))
            title = elide(block.changes.assay, end - start + _GAP * size, size, bold=True)
            at = (start + end) / 2, box.top - self.above + 0.7 * size
            marks.append(Texts(*at, title, theme.text, size, "center", bold=True))
            middles = (start + self.pitch * (np.arange(len(cells)) + 0.5))[::every]
            names = [elide(it.time or it.condition, _LONGEST * size, size) for it in cells[::every]]
            times = Texts(
                middles, box.bottom + 0.4 * size, names, theme.text, size, "center", "top"
            )
            turned = replace(times, align="right", anchor="middle", angle=90)
            marks.append(turned if self.is_upright else times)
            for condition, (first, last) in _conditions(block).items():
                ends = (
                    start + self.pitch * first + 0.15 * size,
                    start + self.pitch * last - 0.15 * size,
                )
                name = wrap(condition, self.pitch * (last - first) - 0.3 * size, size)
                y = box.top - size * (0.95 + 1.1 * np.arange(len(name))[::-1])
                marks += [
                    Lines(ends, box.top - 0.3 * size, theme.axis, page.hairline),
                    Texts(sum(ends) / 2, y, name, theme.text, size, "center"),
                ]
        return marks


def _conditions(block: Block) -> dict[str, tuple[int, int]]:
    """The columns at which each named condition of a time course starts and ends."""
    spans: dict[str, tuple[int, int]] = {}
    for at, cell in enumerate(block.changes.layout.cells):
        if cell.time and cell.condition:
            spans[cell.condition] = spans.get(cell.condition, (at,))[0], at + 1
    return spans


def _images(columns: _Columns, limit: float, theme: Theme, every_row: bool) -> Iterator[Mark]:
    for block, start, end in zip(columns.blocks, columns.starts, columns.ends, strict=True):
        count = len(block.rows)
        is_whole = every_row or count <= _MOST_ROWS
        pixels = theme.diverging(
            block.scores if is_whole else _averaged(block.scores), -limit, limit
        )
        ids = block.rows if is_whole else None
        yield Image(pixels, start, end, 0, count, ids=ids, tag=block.changes.assay)
        seams = [start + columns.pitch * first for first, _ in _conditions(block).values() if first]
        yield Lines(np.c_[seams], [0, count], theme.background, min(1.5, columns.pitch / 6))


def _averaged(scores: Floats) -> Floats:
    firsts = np.arange(_MOST_ROWS) * len(scores) // _MOST_ROWS
    counts = np.add.reduceat(np.isfinite(scores), firsts, dtype=float)
    return np.asarray(
        np.add.reduceat(np.nan_to_num(scores), firsts) / np.where(counts, counts, np.nan)
    )


def _groups(heatmap: Heatmap, box: Box, page: Page) -> list[Mark]:
    theme, edges = page.theme, heatmap.edges
    bars = Rects(
        box.left, box.left + 0.6 * _BAR * page.font_size, edges[:-1], edges[1:],
        _group_colors(heatmap, theme), ids=np.arange(len(heatmap.groups)),
        tips=[f"{it.name}\n{it.size:,} rows; click to list them" for it in heatmap.groups],
        tag=GROUP,
    )  # fmt: skip
    seam = Lines([box.left, box.right], edges[1:-1, None], theme.background, 1.5 * page.hairline)
    return [bars, seam]


def _group_colors(heatmap: Heatmap, theme: Theme) -> list[Color]:
    layout = heatmap.blocks[0].changes.layout
    times = layout.lineage.times
    cells = [
        theme.time_point(it.time, times) if times[1:] else theme.condition(it.condition)
        for it in layout.cells
    ]
    return [
        (theme.cluster_colors(it.clustering) if it.clustering else [theme.steady, *cells])[
            it.number
        ]
        for it in heatmap.groups
    ]


def _group_keys(heatmap: Heatmap, named: Ints | None, theme: Theme) -> list[Key]:
    colored = enumerate(zip(heatmap.groups, _group_colors(heatmap, theme), strict=True))
    return [
        Key(group_title(group), color)
        for at, (group, color) in colored
        if named is not None and at not in named
    ]


def _legend(heatmap: Heatmap, blocks: Sequence[Block], limit: float, page: Page) -> Legend:
    has_gaps = any((it.rows < 0).any() for it in blocks)
    label = "Row z-score" if heatmap.is_scaled else "log2 from the row's mean"
    bar = ColorBar(label, page.theme.diverging, -limit, limit)
    return [bar, *[Key("not measured", page.theme.unsure)] * has_gaps]


def _note(heatmap: Heatmap, blocks: Sequence[Block], missing: Sequence[str]) -> str:
    main = heatmap.blocks[0].changes
    rows = f"{len(heatmap.names):,} of {len(main.table):,} {main.unit}"
    where = f" in {main.assay}" * (main.assay.lower() != main.unit)
    which = f"that change{where} (q ≤ {ALPHA})"
    if not main.has_replicates:
        which = f"with the highest {main.assay} scores (no replicates, so no test)"
    parts = [f"The {rows} {which}, by {heatmap.grouped_by}."]
    if genes := [it.changes.assay for it in blocks[1:] if it.changes.unit != main.unit]:
        where = "at the gene's promoter" if main.unit == "genes" else "of the nearest gene"
        parts.append(f"{listed(genes)}: {where}.")
    if blocks[1:] and heatmap.is_scaled:
        parts.append(f"In other assays, a row's s.d. counts as at least {LEAST_SPREAD} log2.")
    if missing:
        parts.append(f"Not among them: {', '.join(missing[:12])}{'…' * (len(missing) > 12)}.")
    return " ".join(parts)
