"""Tested loops as arcs: the stronger the thicker, and coloured by their change."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
import polars as pl

from chromview.figures.changes.track_parts import OfChanges, change_colors, key_and_title
from chromview.figures.colors import Colors
from chromview.figures.locus.arcs import Arcs, ArcTrack
from chromview.figures.locus.frame import Frame
from chromview.figures.locus.layout import Style
from chromview.results.changes import Changes
from chromview.results.comparisons import comparison_title
from chromview.results.loops import ENDS, scored_loops
from chromview.results.study import Study
from chromview_core.analysis.significance import ALPHA
from chromview_core.arrays import Floats, Ints
from chromview_core.changes.layout import Comparison
from chromview_core.genome import Locus

_THINNEST, _THICKEST = 0.6, 3.5  # In hairlines.


class ChangedArcTrack(OfChanges, ArcTrack):
    """A loop shows its largest sure change, or that on the way to the highlighted time point."""

    modes: ClassVar = {}
    takes_color = False

    def __init__(self, study: Study, changes: Changes, comparisons: Sequence[Comparison]) -> None:
        super().__init__(study)
        self.changes, self._comparisons = changes, comparisons
        self.key, self.title = key_and_title(changes, comparisons[0].against)
        self.has_pairs, self.conditions, self._seen = False, (), ()

    def is_hidden(self, style: Style) -> bool:
        is_first = (
            self._comparisons[0].against == "parent" or "time" not in self.changes.layout.nulls
        )
        return not is_first if style.hidden is None else style.hidden

    def table(self, frame: Frame, locus: Locus, style: Style) -> pl.DataFrame:
        shown = self._choose(frame, style)[0]
        rows = np.sort(shown[self._loops.over(locus)[shown]])
        among, which = self._chosen(frame, rows)
        log2 = np.array([self.changes.column(it, "log2").to_numpy()[rows] for it in among])
        titles = pl.Series([comparison_title(self.changes.layout, it) for it in among])
        return self.changes.table[rows].select(
            *ENDS, "name", score=pl.Series(self._loops.scores[rows]), unit=pl.lit("log2 change"),
            value=pl.Series(log2[which, np.arange(len(rows))]), comparison=titles.gather(which),
        )  # fmt: skip

    def _arcs(self, style: Style) -> Arcs:
        return self._loops

    @cached_property
    def _loops(self) -> Arcs:
        """A loop's score is its highest level."""
        highest = self.changes.levels().max(axis=1)
        strength = highest if self.changes.holds == "counts" else np.exp2(highest)
        return Arcs(scored_loops(self.changes.table, strength))

    @cached_property
    def _strong(self) -> float:
        return float(np.quantile(self._loops.scores, 0.98)) or 1.0

    def _among(self, frame: Frame) -> Sequence[Comparison]:
        cells = self.changes.layout.cells
        own = [it for it in self._comparisons if cells[it.after].time == frame.emphasis.time]
        return own or self._comparisons

    def _chosen(self, frame: Frame, rows: Ints) -> tuple[Sequence[Comparison], Ints]:
        among, changes = self._among(frame), self.changes
        sizes = np.abs([changes.column(it, "log2").to_numpy()[rows] for it in among])
        if changes.has_replicates:
            sizes += 100 * np.array(
                [changes.column(it, "q").to_numpy()[rows] <= ALPHA for it in among]
            )
        return among, np.nan_to_num(sizes).argmax(axis=0)

    def _inks(self, frame: Frame, style: Style, rows: Ints) -> Colors:
        among, which = self._chosen(frame, rows)
        colors = np.array([change_colors(frame.page.theme, self.changes, it, rows) for it in among])
        return np.asarray(colors[which, np.arange(len(rows))])

    def _widths(self, rows: Ints) -> Floats | float:
        shares = (self._loops.scores[rows] / self._strong).clip(0, 1)
        return np.asarray(_THINNEST + (_THICKEST - _THINNEST) * np.rint(6 * shares) / 6)

    def _notes(self, frame: Frame, style: Style) -> list[str]:
        first, *others = self._among(frame)
        which = "largest change" if others else comparison_title(self.changes.layout, first)
        return [which, "width: strength"]
