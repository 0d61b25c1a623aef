"""Regions with a value in each of several rows, drawn as bars or as a heatmap."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import ClassVar

import polars as pl

from chromview.figures.description import Mark, Panel
from chromview.figures.locus.frame import Frame, Pane, Row
from chromview.figures.locus.layout import Style
from chromview.figures.locus.spans import Spans, thinned
from chromview.figures.locus.track import PADDING, Track
from chromview_core.arrays import Floats, Ints

_ROW_HEIGHTS = {"bars": 2.2, "heatmap": 1.05}


class ValueRowsTrack(Track):
    modes: ClassVar[Mapping[str, str]] = {"bars": "Bars", "heatmap": "Time heatmap"}
    least_height: ClassVar[float]

    def labels(self, style: Style) -> Sequence[str]:
        return [self.all_rows()[at] for at in self._shown(style)]

    def height(self, style: Style) -> float:
        rows = len(self._shown(style)) * _ROW_HEIGHTS[self.mode(style)]
        return max(self.least_height, rows + 2 * PADDING)

    def _shown(self, style: Style) -> list[int]:
        rows = self.all_rows()
        shown = [at for at, it in enumerate(rows) if it not in style.hidden_rows]
        return shown or list(range(len(rows)))

    @abstractmethod
    def _regions(self) -> pl.DataFrame: ...

    @cached_property
    def _spans(self) -> Spans:
        return Spans(self._regions())

    def _edges(self, found: Ints) -> tuple[Ints, Ints]:
        regions = self._spans.table
        return regions["start"].gather(found).to_numpy(), regions["end"].gather(found).to_numpy()

    @abstractmethod
    def _strength(self, found: Ints, shown: list[int]) -> Floats:
        """Of regions too close to tell apart, the strongest stands for all, in every row."""

    def _panels(
        self,
        frame: Frame,
        style: Style,
        height: float,
        rows: Sequence[Row],
        draw: Callable[[Pane, Row, int, Ints], list[Mark]],
    ) -> list[Panel]:
        """`draw` gets a row, its place in `all_rows`, and the regions that are visible."""
        panels, shown = [], self._shown(style)
        for pane in frame.panes:
            found = self._spans.rows(pane.drawn)
            cell = frame.cell(pane, len(found))
            found = found[thinned(*self._edges(found), cell, self._strength(found, shown))]
            drawn = (draw(pane, row, at, found) for at, row in zip(shown, rows, strict=True))
            panels.append(pane.panel(self.name(style), 0, height, [*chain(*drawn)]))
        return panels
