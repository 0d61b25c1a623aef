"""What is said and selected of the thing under the pointer."""

from qtpy.QtCore import QPointF

from chromview.figures.changes.arcs import ChangedArcTrack
from chromview.figures.changes.tracks import ChangeTrack
from chromview.figures.colors import faded
from chromview.figures.description import Lines, Mark, Rects, Texts
from chromview.figures.locus.arcs import ArcTrack
from chromview.figures.locus.bookmarks import Bookmark
from chromview.figures.locus.regions import RegionTrack
from chromview.figures.locus.ribbons import RibbonTrack
from chromview.figures.locus.ruler import in_view
from chromview.figures.text import text_width, wrap
from chromview.figures.theme import Theme
from chromview.gui.changes.items import change_at
from chromview.gui.locus.canvas import Canvas, Spot
from chromview.gui.session import Item, LoopRef, PeakRef, RegionRef
from chromview.results.glossary import definitions, terms_in

_WIDEST = 34  # In font sizes.


def item_at(spot: Spot) -> Item | None:
    if spot.slot is None or spot.hit is None or spot.hit.id is None:
        return None
    track, row = spot.slot.track, spot.hit.id
    if isinstance(track, ChangeTrack | ChangedArcTrack):
        return change_at(track.changes, row)
    if isinstance(track, RibbonTrack):
        return PeakRef(*track.boundaries.key, row)
    if isinstance(track, RegionTrack):
        return RegionRef(track.clusters.regions["name"][row])
    return LoopRef(*track.loop(row, spot.slot.style)) if isinstance(track, ArcTrack) else None


def bookmarks_at(canvas: Canvas, spot: Spot) -> list[Bookmark]:
    if spot.pane is None:
        return []
    first, last = (spot.pane.position(spot.point.x() + reach) for reach in (-2, 2))
    found = in_view(canvas.arrangement.bookmarks, spot.pane)
    return [it for it in found if it.locus.start < last and it.locus.end > first]


def describe(canvas: Canvas, spot: Spot) -> str:
    if spot.on_ruler and spot.pane:
        texts = [f"{it.name} {it.locus}".strip() for it in bookmarks_at(canvas, spot)[:5]]
        return "\n".join([*texts, "Drag to zoom; hold Shift to highlight"])
    if spot.slot and spot.pane is None:
        name = spot.slot.track.name(spot.slot.style)
        return f"{name}\nDrag to move it, or its edge to resize it. Right-click for more."
    return spot.slot.track.describe(spot.hit, spot.slot.style) if spot.slot and spot.hit else ""


def pointer_marks(canvas: Canvas, spot: Spot, text: str, explains: bool) -> list[Mark]:
    """A line through every track with its position on the ruler, and a card with `text`."""
    stack, x, y = canvas.stack, spot.point.x(), spot.point.y()
    if stack is None or y > stack.bottom:
        return []
    theme, size, marks = stack.page.theme, 0.92 * stack.page.font_size, list[Mark]()
    if spot.pane and x <= spot.pane.right:
        position = f"{int(spot.pane.position(x)) + 1:,}"
        half = text_width(position, size) / 2 + 4
        middle = min(x, canvas.width() - half)
        marks += [
            Lines(x, [stack.top, stack.bottom], faded(theme.text, 0.22)),
            Rects(
                middle - half,
                middle + half,
                stack.top - 1.9 * size,
                stack.top - 0.5 * size,
                theme.text,
            ),
            Texts(middle, stack.top - 1.2 * size, position, theme.background, size, "center"),
        ]
    meanings = "\n".join(definitions(terms_in(text))) if explains else ""
    return marks + _card(canvas, stack.page.theme, size, spot.point, text, meanings)


def _card(
    canvas: Canvas, theme: Theme, size: float, point: QPointF, text: str, meanings: str
) -> list[Mark]:
    room, x, y = min(_WIDEST * size, canvas.width() - 3 * size), point.x(), point.y()
    if not (own := wrap(text, room, size, bold=True)):
        return []
    texts = own + wrap(meanings, room, size)
    width = max(text_width(it, size, bold=not place) for place, it in enumerate(texts)) + 1.4 * size
    height = (1.35 * len(texts) + 0.8) * size
    left = x + 14 if x + 14 + width < canvas.width() else max(0, x - 10 - width)
    top = y + 16 if y + 16 + height < canvas.height() else max(0, y - 10 - height)
    middles = [top + (1.08 + 1.35 * place) * size for place in range(len(texts))]
    inks = [theme.text if place < len(own) else theme.muted for place in range(len(texts))]
    return [
        Rects(left, left + width, top, top + height, faded(theme.surface, 0.97), theme.axis),
        Texts(left + 0.7 * size, middles[0], texts[0], theme.text, size, bold=True),
        Texts(left + 0.7 * size, middles[1:], texts[1:], inks[1:], size),
    ]
