"""The ruler above the tracks, and the washes behind them."""

from collections.abc import Sequence

import numpy as np

from chromview.figures.axes import nice_ticks
from chromview.figures.colors import faded
from chromview.figures.description import Lines, Mark, Page, Panel, Rects, Texts
from chromview.figures.locus.bookmarks import Bookmark
from chromview.figures.locus.frame import Frame, Pane, Row
from chromview.figures.locus.track import INDENT, SMALL
from chromview.figures.text import elide, text_width
from chromview.results.wording import bases

RULER_HEIGHT = 2.9  # In font sizes.


def ruler_panels(frame: Frame, bookmarks: Sequence[Bookmark], title: str = "") -> list[Panel]:
    page, theme, size = frame.page, frame.page.theme, frame.page.font_size
    height, room = RULER_HEIGHT * size, frame.gutter.width - 2 * INDENT * size
    first = frame.panes[0].locus
    panels = [pane.panel("Ruler", 0, height, _ticks(page, pane, height)) for pane in frame.panes]
    marks: list[Mark] = [
        Texts(
            INDENT * size,
            0.85 * size,
            elide(title or first.chrom, room, size, True),
            theme.text,
            size,
            bold=True,
        )
    ]
    if len(frame.panes) == 1:
        span = f"{first.chrom}, {bases(first.span)}" if title else bases(first.span)
        marks.append(
            Texts(
                INDENT * size, 2 * size, elide(span, room, SMALL * size), theme.muted, SMALL * size
            )
        )
    for pane in frame.panes:
        marks += _bookmark_marks(page, pane, bookmarks)
        if len(frame.panes) > 1 and not in_view(bookmarks, pane):
            text = elide(f"{pane.locus.chrom}, {bases(pane.locus.span)}", pane.width, SMALL * size)
            marks.append(Texts(pane.left, 0.75 * size, text, theme.muted, SMALL * size))
    return [*panels, frame.still("Ruler", height, marks)]


def in_view(bookmarks: Sequence[Bookmark], pane: Pane) -> list[Bookmark]:
    chrom, start, end = pane.locus.chrom, pane.locus.start, pane.locus.end
    return [
        it
        for it in bookmarks
        if it.locus.chrom == chrom and it.locus.end > start and it.locus.start < end
    ]


def highlight_panels(
    frame: Frame, bookmarks: Sequence[Bookmark], top: float, bottom: float
) -> list[Panel]:
    """Highlights and, with two panes, the selected loop's anchors, across every track."""
    page, panels = frame.page, []
    anchors = frame.emphasis.loop[:2] if frame.emphasis.loop else ()
    for pane in frame.panes:
        washes = (
            ([it.locus for it in in_view(bookmarks, pane) if it.highlight], page.theme.highlight),
            (
                [it for it in anchors if it.chrom == pane.locus.chrom],
                faded(page.theme.accent, 0.07),
            ),
        )
        marks = [
            Rects(
                [it.start for it in loci],
                [it.end for it in loci],
                top,
                bottom,
                color,
                min_width=2 * page.hairline,
            )
            for loci, color in washes
            if loci
        ]
        panels += [pane.panel("Highlights", top, bottom - top, marks)] * bool(marks)
    return panels


def time_wash(frame: Frame, rows: Sequence[Row]) -> list[Mark]:
    """Behind the rows of the highlighted time point."""
    own = [row for row in rows if row.time and row.time == frame.emphasis.time]
    down = [row.top for row in own], [row.bottom for row in own]
    across = frame.gutter.titles, frame.panes[-1].right
    return [Rects(*across, *down, frame.page.theme.wash)] if own else []


def _ticks(page: Page, pane: Pane, height: float) -> list[Mark]:
    size, theme, locus = page.font_size, page.theme, pane.locus
    widest = text_width(f"{locus.end:,} bp", SMALL * size) + 1.5 * size
    ticks = np.array(
        nice_ticks(locus.start, locus.end, min(12, max(5, pane.width / widest)), integers=True)
    )
    step = float(ticks[1] - ticks[0]) if len(ticks) > 1 else 1.0
    unit, per = ("Mb", 1e6) if step >= 1e5 else ("kb", 1e3) if step >= 1e3 else ("bp", 1)
    labels = [f"{tick / per:,.{int(step < per)}f} {unit}" for tick in ticks]
    halves = np.array([text_width(label, SMALL * size) / 2 for label in labels])
    x = pane.x(ticks)
    every = int(np.ceil((2 * halves.max(initial=0) + size / 2) / (step / pane.step)))
    fits = (x - halves >= pane.left) & (x + halves <= pane.right) & (ticks / step % every == 0)
    texts = [label if shown else "" for label, shown in zip(labels, fits, strict=True)]
    small = max(1.0, step / (4 if f"{step:.0e}"[0] == "2" else 5))
    minor = np.arange(np.ceil(locus.start / small), locus.end // small + 1) * small
    floor = height - page.hairline
    # The baseline and every tick are one mark, since this is drawn anew in each frame of a pan.
    across = np.append(minor, ticks)[:, None].repeat(2, 1)
    down = floor - size * np.repeat([(0, 0), (0.2, 0), (0.45, 0)], [1, len(minor), len(ticks)], 0)
    return [
        Lines(np.vstack([[locus.start, locus.end], across]), down, theme.axis, page.hairline),
        Texts(ticks, floor - size, texts, theme.muted, SMALL * size, "center"),
    ]


def _bookmark_marks(page: Page, pane: Pane, bookmarks: Sequence[Bookmark]) -> list[Mark]:
    found = sorted(in_view(bookmarks, pane), key=lambda it: it.locus.start)
    if not found:
        return []
    size, theme = page.font_size, page.theme
    ends = pane.x([(it.locus.start, it.locus.end) for it in found]).clip(pane.left, pane.right)
    places, names, reach = [], [], pane.left
    for bookmark, left in zip(found, ends[:, 0].tolist(), strict=True):
        if bookmark.name and left >= reach:
            places.append(left)
            names.append(elide(bookmark.name, pane.right - left, 0.75 * size))
            reach = left + text_width(names[-1], 0.75 * size) + size / 2
    colors = [theme.highlight[:7] if it.highlight else theme.accent for it in found]
    bars = ends[:, 0], ends[:, 1], size, 1.25 * size
    return [
        Rects(*bars, colors, min_width=3 * page.hairline, ids=found),
        Texts(places, 0.55 * size, names, theme.text, 0.75 * size),
    ]
