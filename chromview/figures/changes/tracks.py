"""The change against the parent time point or the other condition, along the genome."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from chromview.figures.changes.arcs import ChangedArcTrack
from chromview.figures.changes.track_parts import LIMIT, OfChanges, change_colors, key_and_title
from chromview.figures.description import Lines, Mark, Rects
from chromview.figures.locus.frame import Drawing, Frame, Pane, Row
from chromview.figures.locus.layout import Style
from chromview.figures.locus.spans import Spans
from chromview.figures.locus.track import Track, even_rows
from chromview.figures.locus.value_rows import ValueRowsTrack
from chromview.results.change_rows import changes_of
from chromview.results.changes import Changes
from chromview.results.comparisons import comparison_title, direct_comparisons
from chromview.results.study import Study
from chromview_core.arrays import Floats, Ints
from chromview_core.changes.layout import Comparison
from chromview_core.genome import Locus

_MOST_BARS = 3


class ChangeTrack(OfChanges, ValueRowsTrack):
    """`comparisons` are all steps, or all between conditions."""

    least_height = 3.6
    takes_color = False
    stretches = False

    def __init__(self, study: Study, changes: Changes, comparisons: Sequence[Comparison]) -> None:
        self._study, self.changes, self._comparisons = study, changes, comparisons
        mode = "bars" if len(comparisons) <= _MOST_BARS else "heatmap"
        super().__init__(*key_and_title(changes, comparisons[0].against), mode)
        self.assay = changes.assay

    def is_hidden(self, style: Style) -> bool:
        """Every assay's at once would crowd the signal out."""
        is_first = self.changes is changes_of(self._study)
        return not is_first if style.hidden is None else style.hidden

    def all_rows(self) -> Sequence[str]:
        return [str(self.changes.layout.cells[it.after]) for it in self._comparisons]

    def features(self, style: Style) -> Sequence[Spans]:
        return [self._spans]

    def draw(self, frame: Frame, style: Style, height: float) -> Drawing:
        name, shown, cells = self.name(style), self._shown(style), self.changes.layout.cells
        times = [cells[self._comparisons[at].after].time for at in shown]
        rows = even_rows(self.labels(style), times, height, frame.page.font_size)
        panels = self._panels(frame, style, height, rows, partial(self._row, frame, style))
        first = self._comparisons[0]
        against = "parent" if first.against == "parent" else cells[first.before].condition
        captions = self.captions(frame, style, height, rows, ["log2", f"vs {against}"])
        return Drawing([*panels, frame.still(name, height, captions)], rows)

    def table(self, frame: Frame, locus: Locus, style: Style) -> pl.DataFrame:
        found, changes = self._spans.rows(locus), self.changes
        evidence = "q" if changes.has_replicates else "score"
        return pl.concat(
            changes.table[found].select(
                "chrom", "start", "end", "name",
                changes.column(it, evidence)[found].alias(evidence),
                value=changes.column(it, "log2")[found], unit=pl.lit("log2 change"),
                time=pl.lit(changes.layout.cells[it.after].time),
                condition=pl.lit(changes.layout.cells[it.after].condition),
                comparison=pl.lit(comparison_title(changes.layout, it)),
            )
            for it in (self._comparisons[at] for at in self._shown(style))
        )  # fmt: skip

    def _regions(self) -> pl.DataFrame:
        return self.changes.table

    def _strength(self, found: Ints, shown: list[int]) -> Floats:
        columns = (self.changes.column(self._comparisons[at], "log2") for at in shown)
        return np.asarray(np.abs([it.to_numpy()[found] for it in columns]).max(axis=0))

    def _row(
        self, frame: Frame, style: Style, pane: Pane, row: Row, at: int, found: Ints
    ) -> list[Mark]:
        theme, hairline, of = frame.page.theme, frame.page.hairline, self._comparisons[at]
        (starts, ends), fill = self._edges(found), change_colors(theme, self.changes, of, found)
        top, bottom = row.top + hairline / 2, row.bottom - hairline / 2
        if self.mode(style) == "heatmap":
            return [Rects(starts, ends, top, bottom, fill, min_width=2 * hairline, ids=found)]
        shares = (self.changes.column(of, "log2").to_numpy()[found] / LIMIT).clip(-1, 1)
        tips = row.middle - np.copysign(
            np.maximum(hairline, abs(shares) * (bottom - top) / 2), shares
        )
        return [
            Lines([pane.drawn.start, pane.drawn.end], row.middle, theme.grid, hairline),
            Rects(starts, ends, tips, row.middle, fill, min_width=2 * hairline, ids=found),
        ]


def change_tracks(study: Study) -> Iterator[Track]:
    for changes in study.changes:
        if changes.table["chrom"].null_count() == len(changes.table):
            continue
        for against in ("parent", "condition"):
            if own := [it for it in direct_comparisons(changes.layout) if it.against == against]:
                kind = ChangedArcTrack if changes.unit == "loops" else ChangeTrack
                yield kind(study, changes, own)
