"""Peak files and other intervals, a row for each file."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl

from chromview.figures.description import Rects
from chromview.figures.locus.frame import Drawing, Frame
from chromview.figures.locus.layout import Style
from chromview.figures.locus.spans import Spans, thinned
from chromview.figures.locus.track import PADDING, Track, even_rows, lines, locus_of
from chromview.figures.picking import Hit
from chromview.project import Library
from chromview.results.wording import bases, cell_text
from chromview_core.design import Sample
from chromview_core.genome import Locus


class PeakTrack(Track):
    stretches = False

    def __init__(
        self,
        key: str,
        title: str,
        samples: Sequence[Sample],
        library: Library,
        assays: Sequence[str],
    ) -> None:
        super().__init__(key, title)
        self._samples, self._library, self._assays = samples, library, assays

    def name(self, style: Style) -> str:
        return style.title or f"{self.title} peaks"

    def all_rows(self) -> Sequence[str]:
        return list(dict.fromkeys(map(_label, self._samples)))

    def labels(self, style: Style) -> Sequence[str]:
        if len(self._samples) == 1:
            return [self._samples[0].time]
        return [_label(self._samples[index]) for index in self._shown(style)]

    def height(self, style: Style) -> float:
        return len(self._shown(style)) + 2 * PADDING

    def draw(self, frame: Frame, style: Style, height: float) -> Drawing:
        page, name, shown = frame.page, self.name(style), self._shown(style)
        times = [self._samples[index].time for index in shown]
        rows = even_rows(self.labels(style), times, height, page.font_size)
        color = style.color or page.theme.assay(self.title, self._assays)
        panels = []
        for pane in frame.panes:
            marks = []
            for index, row in zip(shown, rows, strict=True):
                spans, half = self._spans[index], min(0.3 * row.height, 0.5 * page.font_size)
                found = spans.rows(pane.drawn)
                starts, ends = (spans.table[it].gather(found).to_numpy() for it in ("start", "end"))
                few = thinned(starts, ends, frame.cell(pane, len(found)))
                edges = starts[few], ends[few], row.middle - half, row.middle + half
                marks.append(
                    Rects(*edges, color, min_width=page.hairline, ids=found[few], tag=index)
                )
            panels.append(pane.panel(name, 0, height, marks))
        captions = self.captions(frame, style, height, rows, ["peaks"])
        return Drawing([*panels, frame.still(name, height, captions)], rows)

    def features(self, style: Style) -> Sequence[Spans]:
        return [self._spans[index] for index in self._shown(style)]

    def describe(self, hit: Hit, style: Style) -> str:
        if hit.id is None:
            return ""
        peak = self._spans[hit.tag].table.row(hit.id, named=True)
        place, score = locus_of(peak), cell_text(peak["score"])
        return lines(
            peak["name"],
            f"{place}, {bases(place.span)}",
            score and f"Score {score}",
            self._samples[hit.tag].file.name,
        )

    def table(self, frame: Frame, locus: Locus, style: Style) -> pl.DataFrame:
        parts = [
            self._spans[index]
            .within(locus)
            .select(
                "chrom", "start", "end", "name", "score", time=pl.lit(_label(self._samples[index]))
            )
            for index in self._shown(style)
        ]
        return pl.concat(parts, how="vertical_relaxed")

    @cached_property
    def _spans(self) -> list[Spans]:
        tables = (self._library.table(sample) for sample in self._samples)
        return [Spans(table) for table in tables if table is not None]

    def _shown(self, style: Style) -> list[int]:
        shown = [i for i, it in enumerate(self._samples) if _label(it) not in style.hidden_rows]
        return shown or list(range(len(self._samples)))


def _label(sample: Sample) -> str:
    if not sample.time:
        return sample.file.name
    return " ".join(filter(None, (sample.condition, sample.time, sample.replicate)))
