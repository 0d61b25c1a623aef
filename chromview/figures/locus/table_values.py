"""A count table's regions, with a row of their values for each time point."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from chromview.figures.axes import number
from chromview.figures.description import Lines, Mark, Rects
from chromview.figures.legends import ColorBar
from chromview.figures.locus.frame import Drawing, Frame, Pane, Row
from chromview.figures.locus.layout import Style
from chromview.figures.locus.signal import round_up
from chromview.figures.locus.spans import Spans
from chromview.figures.locus.track import Track, even_rows, lines, locus_of
from chromview.figures.locus.value_rows import ValueRowsTrack
from chromview.figures.picking import Hit
from chromview.project import Project
from chromview.results.matrix import has_places
from chromview.results.table_levels import TableLevels, region_tables, table_cells, table_levels
from chromview.results.wording import bases, cell_text
from chromview_core.arrays import Floats, Ints
from chromview_core.errors import InputError
from chromview_core.genome import Locus

_MOST_BARS = 8  # With more rows than this, the track starts out as a heatmap.


class TableTrack(ValueRowsTrack):
    least_height = 3.2

    def __init__(self, project: Project, assay: str) -> None:
        self._project, self._cells = project, list(table_cells(project.design, assay))
        mode = "bars" if len(self._cells) <= _MOST_BARS else "heatmap"
        super().__init__(f"table/{assay}", assay, mode)
        self.assay = assay

    def name(self, style: Style) -> str:
        return style.title or f"{self.title} table"

    def all_rows(self) -> Sequence[str]:
        return [" ".join(filter(None, cell)) for cell in self._cells]

    def draw(self, frame: Frame, style: Style, height: float) -> Drawing:
        levels = self._levels
        name, shown, theme = self.name(style), self._shown(style), frame.page.theme
        times = [self._cells[at][1] for at in shown]
        rows = even_rows(self.labels(style), times, height, frame.page.font_size)
        in_view = np.concatenate([self._spans.rows(pane.locus) for pane in frame.panes])
        highest = float(levels.means[in_view][:, shown].max(initial=0))
        top = style.y_max or round_up(highest) or 1.0
        color = style.color or theme.assay(self.title, self._project.design.assays)
        is_heatmap, hairline = self.mode(style) == "heatmap", frame.page.hairline

        def draw(pane: Pane, row: Row, at: int, found: Ints) -> list[Mark]:
            shares = (levels.means[found, at] / top).clip(0, 1)
            edges, least = self._edges(found), 2 * hairline
            if is_heatmap:
                fill = theme.ramp(color)(shares)
                return [Rects(*edges, row.top, row.bottom, fill, min_width=least, ids=found)]
            tops = row.bottom - np.maximum(hairline, 0.9 * row.height * shares)
            return [
                Lines([pane.drawn.start, pane.drawn.end], row.bottom, theme.grid, hairline),
                Rects(*edges, tops, row.bottom, color, min_width=least, ids=found),
            ]

        panels = self._panels(frame, style, height, rows, draw)
        captions = self.captions(
            frame, style, height, rows, [f"0–{number(top)}", levels.unit], color
        )
        legend = [ColorBar(f"{self.title}, {levels.unit}", theme.ramp(color), 0, top)] * is_heatmap
        return Drawing([*panels, frame.still(name, height, captions)], rows, legend, top)

    def features(self, style: Style) -> Sequence[Spans]:
        try:
            return [self._spans]
        except InputError:
            return []

    def describe(self, hit: Hit, style: Style) -> str:
        if hit.id is None:
            return ""
        levels, texts = self._levels, []
        region = levels.regions.row(hit.id, named=True)
        for at in self._shown(style):
            own = levels.libraries[hit.id, levels.cells[self._cells[at]]]
            low, mean, high = (cell_text(float(it)) for it in (own.min(), own.mean(), own.max()))
            spread = f" ({len(own)} replicates, {low} to {high})" * (len(own) > 1)
            texts.append(f"{self.all_rows()[at]}: {mean}{spread}")
        place = locus_of(region)
        named = region["name"] if region["name"] != str(place).replace(",", "") else None
        return lines(named, f"{place}, {bases(place.span)}", f"{self.title}, {levels.unit}", *texts)

    def table(self, frame: Frame, locus: Locus, style: Style) -> pl.DataFrame:
        found, levels = self._spans.rows(locus), self._levels
        return pl.concat(
            levels.regions[found].select(
                "chrom", "start", "end", "name", value=pl.Series(levels.means[found, at]),
                time=pl.lit(self._cells[at][1]), condition=pl.lit(self._cells[at][0]),
                unit=pl.lit(levels.unit),
            )
            for at in self._shown(style)
        )  # fmt: skip

    @cached_property
    def _levels(self) -> TableLevels:
        return table_levels(self._project, self.title)

    def _regions(self) -> pl.DataFrame:
        return self._levels.regions

    def _strength(self, found: Ints, shown: list[int]) -> Floats:
        return np.asarray(self._levels.means[found][:, shown].max(axis=1))


def table_tracks(project: Project) -> list[Track]:
    design, library = project.design, project.library
    first = {row.assay: row for row in reversed(region_tables(design).samples)}
    assays = [assay for assay in design.assays if assay in first]
    return [TableTrack(project, it) for it in assays if has_places(library, design, first[it])]
