"""Called peaks: a bar for each time point, joined to its parent's by a ribbon.

What a side gains or loses is coloured by its dynamic, and is paler the less sure that is. A peak
that appears or disappears has no sides to speak of, so it is coloured whole and has no ribbon.
An unsure change is grey.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from chromview.figures.colors import Color, Rgba, faded, mix, rgba
from chromview.figures.description import Lines, Mark, Page, Polygons, Rects
from chromview.figures.legends import Key, Legend
from chromview.figures.locus.frame import Drawing, Frame, Pane, Row
from chromview.figures.locus.layout import Style
from chromview.figures.locus.spans import Spans, thinned
from chromview.figures.locus.track import PADDING, Track, even_rows, lines, locus_of
from chromview.figures.picking import Hit
from chromview.figures.theme import Theme
from chromview.results.boundaries import Boundaries, block_locus
from chromview.results.peak_words import describe_peak
from chromview.results.wording import bases, signed
from chromview_core.analysis.calls import word_codes
from chromview_core.arrays import Bools, Floats, Ints
from chromview_core.dynamics import (
    APPEARS,
    CHANGES,
    DISAPPEARS,
    EXPANDS,
    SIDE_WORDS,
    STEADY,
    UNSURE,
    WORDS,
)
from chromview_core.genome import Locus
from chromview_core.lineage import Lineage

_SIDES = ("left", "right")
_DOWN = np.linspace(0, 1, 9)
_EASED = _DOWN**2 * (3 - 2 * _DOWN)
# In font sizes. Once most blocks are narrower, all but the broad become ticks, coloured by dynamic.
_LEAST_WIDTH, _BROAD = 0.4, 3.0
_MOST_RIBBONS = 150


@dataclass(frozen=True)
class _Calls:
    """Arrays of (blocks, time points), with sides first where there are two."""

    rows: Ints  # Of the peaks.
    ends: Floats
    dynamic: Ints
    posterior: Floats
    sides: Ints
    side_posteriors: Floats

    @property
    def present(self) -> Bools:
        return np.asarray(self.ends[1] > self.ends[0])


def descent(lineage: Lineage) -> list[tuple[int, bool]]:
    """Each row's time point, and whether it repeats a parent to start another of its branches.

    Every ribbon then joins neighbouring rows, and crosses none.
    """

    def walk(time: int) -> list[tuple[int, bool]]:
        rows = [(time, False)]
        for place, child in enumerate(c for parent, c in lineage.edges if parent == time):
            rows += [(time, True)] * (place > 0) + walk(child)
        return rows

    return walk(0)


class RibbonTrack(Track):
    def __init__(self, boundaries: Boundaries) -> None:
        key = f"boundaries/{boundaries.assay}/{boundaries.condition}"
        super().__init__(key, boundaries.label or "Peaks")
        self.boundaries, self._blocks = boundaries, Spans(boundaries.blocks)
        self.assay, self._times = boundaries.assay, boundaries.lineage.times
        self._descent = descent(boundaries.lineage)

    def name(self, style: Style) -> str:
        return style.title or f"{self.boundaries.label} boundaries".strip()

    def labels(self, style: Style) -> Sequence[str]:
        return [f"({self._times[t]})" if again else self._times[t] for t, again in self._descent]

    def height(self, style: Style) -> float:
        return max(2.8, 1.55 * len(self._descent) + 2 * PADDING)

    def method(self, style: Style) -> str:
        return f"{self.name(style)}: called peaks, joined by wedges where a boundary moves."

    def legend(self, style: Style, theme: Theme) -> Legend:
        if len(self._times) == 1:
            return ()
        colors = theme.dynamics
        return [
            Key("expands", colors["expands"]),
            Key("contracts", colors["contracts"]),
            Key(f"steady, {self.name(style)}", style.color)
            if style.color
            else Key("steady", colors["steady"]),
            Key("appears", colors["appears"]),
            Key("disappears", colors["disappears"], "dashed"),
            *([] if self.boundaries.options.as_published else [Key("unsure", colors["unsure"])]),
            Key("fainter: less sure", faded(colors["expands"], 0.35)),
        ]

    def draw(self, frame: Frame, style: Style, height: float) -> Drawing:
        page, name = frame.page, self.name(style)
        times = [self._times[time] for time, _ in self._descent]
        rows = even_rows(self.labels(style), times, height, page.font_size)
        bar = style.color or page.theme.dynamics["steady"]
        panels = []
        for pane in frame.panes:
            blocks = self._blocks.rows(pane.drawn)
            starts, ends = self._extents[:, blocks]
            em = page.font_size * pane.step
            wide = (ends - starts >= _BROAD * em) | (self._usual_width >= _LEAST_WIDTH * em)
            if wide.sum() > _MOST_RIBBONS * pane.drawn.span / pane.locus.span:
                wide[:] = False
            few = thinned(starts[~wide], ends[~wide], frame.cell(pane, len(blocks)))
            marks = self._selection(frame, pane, height)
            if len(few):
                marks += self._ticks(page, rows, self._calls(blocks[~wide][few]), bar)
            if wide.any():
                calls = self._calls(blocks[wide])
                marks += self._ribbons(page, pane, rows, calls, bar)
                marks += self._bars(page, rows, calls, bar)
            panels.append(pane.panel(name, 0, height, marks))
        captions = self.captions(frame, style, height, rows, ["boundaries"])
        return Drawing([*panels, frame.still(name, height, captions)], rows)

    def features(self, style: Style) -> Sequence[Spans]:
        return [self._blocks]

    def describe(self, hit: Hit, style: Style) -> str:
        if hit.id is None:
            return ""
        count, peaks = len(self._times), self.boundaries.peaks
        block = peaks.slice(hit.id - hit.id % count, count).to_dicts()
        peak, sides = block[hit.id % count], []
        for side in _SIDES:
            if (move := peak[f"{side}_move"]) is not None:
                amount = f" ({signed(move)} bp)" if move else ""
                sure = peak[f"{side}_{SIDE_WORDS[(move > 0) + 2 * (move < 0)]}"]
                sides.append(f"{side.capitalize()} side {peak[side]}{amount}, posterior {sure:.2f}")
        place = locus_of(peak)
        return lines(
            f"{self.boundaries.label} {peak['time']}: {peak['dynamic']}".strip(),
            f"{place}, {bases(place.span)}" if place.span else "",
            *sides or [f"Posterior {peak['posterior']:.2f}"],
            f"q = {peak['q']:.2g}" if peak["dynamic"] in CHANGES else "",
            describe_peak(block, self.boundaries.lineage),
        )

    def table(self, frame: Frame, locus: Locus, style: Style) -> pl.DataFrame:
        rows = self._peak_rows(self._blocks.rows(locus)).ravel()
        return self.boundaries.peaks[rows].select(
            "chrom", "start", "end", "time", "dynamic", "left", "right", "posterior", "q",
            name=pl.col("block").cast(pl.String),
            condition=pl.lit(self.boundaries.condition),
        )  # fmt: skip

    @cached_property
    def _extents(self) -> Ints:
        return self.boundaries.blocks.select("start", "end").to_numpy().T

    @cached_property
    def _usual_width(self) -> float:
        return float(np.median(np.diff(self._extents, axis=0))) if self._extents.size else 0.0

    def _peak_rows(self, blocks: Ints) -> Ints:
        return blocks[:, None] * len(self._times) + np.arange(len(self._times))

    def _calls(self, blocks: Ints) -> _Calls:
        rows, words = self._peak_rows(blocks), ("dynamic", *_SIDES)
        chances = [f"{side}_{word}" for side in _SIDES for word in SIDE_WORDS]
        numbers = ["start", "end", "posterior", *chances]
        # In one piece, since each call of polars costs more than these few rows do.
        own = self.boundaries.peaks[[*words, *numbers]][rows.ravel()]
        table = own.select_seq(*map(word_codes, words), *numbers).to_numpy()
        columns = np.nan_to_num(table.T).reshape(own.width, *rows.shape)
        (dynamic, *sides), ends, posterior = columns[:3].astype(int), columns[3:5], columns[5]
        sure = [
            np.select([side == WORDS.index(it) for it in SIDE_WORDS], list(by_word), 1.0)
            for side, by_word in zip(sides, np.split(columns[6:], 2), strict=True)
        ]
        return _Calls(rows, ends, dynamic, posterior, np.array(sides), np.array(sure))

    def _selection(self, frame: Frame, pane: Pane, height: float) -> list[Mark]:
        peak, page = frame.emphasis.peak, frame.page
        if peak is None or peak[:2] != self.boundaries.key:
            return []
        locus = block_locus(self.boundaries, peak[2] // len(self._times))
        if locus is None or locus.chrom != pane.locus.chrom:
            return []
        slack, accent = 0.4 * page.font_size * pane.step, page.theme.accent
        left, right = locus.start - slack, locus.end + slack
        edges = left, right, 2 * page.hairline, height - 2 * page.hairline
        return [Rects(*edges, faded(accent, 0.05), faded(accent, 0.55), page.hairline)]

    def _ticks(self, page: Page, rows: Sequence[Row], calls: _Calls, bar: Color) -> list[Mark]:
        times, middles = self._columns(rows)
        dynamic = calls.dynamic[:, times]
        block, row = np.nonzero(calls.present[:, times])
        time, half = times[row], 0.33 * rows[0].height
        is_faint = (calls.posterior[block, time] < 0.8) & (dynamic[block, row] != UNSURE)
        sure = np.where(is_faint, 0.55, 1.0)
        colors = _inks(page.theme, mix(bar, page.theme.background, 0.35), dynamic[block, row], sure)
        left, right = calls.ends[:, block, time]
        edges = left, right, middles[row] - half, middles[row] + half
        return [Rects(*edges, colors, min_width=page.hairline, ids=calls.rows[block, time])]

    def _bars(self, page: Page, rows: Sequence[Row], calls: _Calls, bar: Color) -> list[Mark]:
        theme, half = page.theme, _half_bar(page, rows)
        times, middles = self._columns(rows)
        parents = np.array(self.boundaries.lineage.parents)[times]
        repeats = np.array([again for _, again in self._descent])
        dynamic = calls.dynamic[:, times]

        block, row = np.nonzero(calls.present[:, times])
        time, y = times[row], middles[row]
        is_new = (dynamic[block, row] == APPEARS) & ~repeats[row]
        sure = np.where(is_new, _opacity(calls.posterior[block, time]), 1 - 0.5 * repeats[row])
        colors = _inks(theme, bar, np.where(is_new, APPEARS, STEADY), sure)
        left, right = calls.ends[:, block, time]
        edges = left, right, y - half, y + half
        marks: list[Mark] = [
            Rects(*edges, colors, min_width=page.hairline, ids=calls.rows[block, time])
        ]

        side, block, row = np.nonzero((calls.sides[:, :, times] == EXPANDS) & ~repeats)
        time, y = times[row], middles[row]
        own = calls.ends[:, block, time]
        gained = own[side, np.arange(len(side))], calls.ends[side, block, parents[row]].clip(*own)
        sure = _opacity(calls.side_posteriors[side, block, time])
        marks.append(Rects(*gained, y - half, y + half, theme.background))
        marks.append(Rects(*gained, y - half, y + half, rgba(theme.expand, sure)))

        block, row = np.nonzero((dynamic == DISAPPEARS) & ~repeats)
        time, y = times[row], middles[row]
        (left, right), ink = calls.ends[:, block, parents[row]], theme.dynamics["disappears"]
        sure = _opacity(calls.posterior[block, time])
        marks.append(
            Rects(
                left, right, y - half, y + half, rgba(ink, 0.2 * sure), ids=calls.rows[block, time]
            )
        )
        x = np.column_stack([left, right, right, left, left])
        outline = y[:, None] + half * np.array([-1, -1, 1, 1, -1])
        return [*marks, Lines(x, outline, rgba(ink, sure), page.hairline, dashed=True)]

    def _ribbons(
        self, page: Page, pane: Pane, rows: Sequence[Row], calls: _Calls, bar: Color
    ) -> list[Mark]:
        times, middles = self._columns(rows)
        is_step = np.array([time > 0 and not again for time, again in self._descent])
        present = calls.present[:, times]
        block, row = np.nonzero(present & np.roll(present, 1, axis=1) & is_step)
        if not len(block):
            return []
        time, half = times[row], _half_bar(page, rows)
        before, after = calls.ends[:, block, times[row - 1]], calls.ends[:, block, time]
        top, bottom = middles[row - 1] + half, middles[row] - half
        y = top[:, None] + (bottom - top)[:, None] * _DOWN
        outer = before[..., None] + (after - before)[..., None] * _EASED
        # The part that both time points share lies between two upright lines.
        shared = np.maximum(before[0], after[0]), np.minimum(before[1], after[1])
        inner = np.array([it[:, None].clip(outer[0], outer[1]) for it in shared])
        around, ids = np.hstack([y, y[:, ::-1]]), calls.rows[block, time]
        core = np.hstack([inner[0], inner[1][:, ::-1]])
        marks: list[Mark] = [Polygons(core, around, faded(bar, 0.16), ids=ids)]
        for side in range(2):
            dynamic = calls.sides[side, block, time]
            sure, moves = _opacity(calls.side_posteriors[side, block, time]), dynamic != STEADY
            wedge = np.hstack([outer[side], inner[side][:, ::-1]])[moves]
            fill = _inks(page.theme, bar, dynamic[moves], 0.6 * sure[moves])
            marks.append(Polygons(wedge, around[moves], fill, ids=ids[moves]))
            edge = outer[side] + (0.5 - side) * page.hairline * pane.step  # Flush with the bars.
            marks.append(Lines(edge, y, _inks(page.theme, bar, dynamic, sure), page.hairline))
        return marks

    def _columns(self, rows: Sequence[Row]) -> tuple[Ints, Floats]:
        """Each row's time point and middle."""
        return np.array([time for time, _ in self._descent]), np.array([it.middle for it in rows])


def _half_bar(page: Page, rows: Sequence[Row]) -> float:
    return min(0.18 * rows[0].height, 0.42 * page.font_size)


def _opacity(posterior: Floats) -> Floats:
    """In tenths, which the eye just tells apart. The likeliest of three has at least a third."""
    return np.asarray(0.2 + 0.8 * (1.5 * posterior - 0.5).clip(0, 1)).round(1)


def _inks(theme: Theme, still: Color, dynamics: Ints, opacity: Floats) -> Rgba:
    palette = rgba([still if it in ("steady", "present") else theme.dynamics[it] for it in WORDS])
    return rgba(palette[dynamics], opacity)
