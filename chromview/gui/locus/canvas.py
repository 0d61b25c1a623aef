"""The surface on which the tracks are shown, and what lies where on it."""

from collections.abc import Sequence
from dataclasses import dataclass

from qtpy.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, QTimer, Signal
from qtpy.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from qtpy.QtWidgets import QScrollBar

from chromview.figures.browser.catalogue import shown_tracks
from chromview.figures.description import Box, Mark, Page, Panel
from chromview.figures.locus.frame import Emphasis, Frame, Pane, side_by_side
from chromview.figures.locus.ruler import highlight_panels, ruler_panels, time_wash
from chromview.figures.locus.track import Track
from chromview.figures.picking import Hit, text_at
from chromview.gui.locus.arrangement import Arrangement
from chromview.gui.locus.moves import centred
from chromview.gui.locus.stack import Slot, Stack, lay_out
from chromview.gui.locus.tiles import Order, Tiles
from chromview.gui.session import LoopRef, PeakRef, RegionRef, Selection, Session
from chromview.gui.toolkit.canvas import SCREEN_FONT_SIZE, Scene
from chromview.gui.toolkit.painting import paint_panel, render, to_qcolor
from chromview_core.genome import Locus

_MARGIN = 0.2  # Drawn beyond each side, as a share of the view, so that a pan uncovers no blank.
_LEAST_END_SPAN = 20_000
_OTHER_END = "other-end"


@dataclass(frozen=True, eq=False)
class Spot:
    """What is under the pointer. `pane` is None in the gutter, and `slot` off every track."""

    point: QPointF
    place: int
    pane: Pane | None
    slot: Slot | None
    hit: Hit | None
    on_ruler: bool


class Canvas(Scene):
    painted = Signal()
    split_changed = Signal()

    def __init__(self, session: Session, arrangement: Arrangement) -> None:
        super().__init__()
        self.session, self.arrangement = session, arrangement
        self.tracks: Sequence[Track] = ()
        self.tiles = Tiles(session.jobs, self)
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        self.scroll_bar.setSingleStep(40)
        self.scroll_bar.setMaximum(0)
        self.stack: Stack | None = None
        self.frame: Frame | None = None
        self.overlay: Sequence[Mark] = ()  # What a gesture shows of itself, on the page.
        self._other_end: tuple[str, float] | None = None  # The middle of the second pane.
        self._legend: QImage | None = None
        self._resizing = QTimer(self, singleShot=True)  # Docks resize it several times in one go.
        self._resizing.timeout.connect(self._lay_out)
        self.setFocusPolicy(Qt.FocusPolicy.WheelFocus)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Tracks")
        self.setMinimumSize(320, 140)
        self.tiles.arrived.connect(self.redraw)
        self.scroll_bar.valueChanged.connect(lambda: self._refresh())
        arrangement.changed.connect(self._lay_out)
        session.theme_changed.connect(self._lay_out)
        session.locus_changed.connect(self._moved)
        session.selection_changed.connect(self._refresh)

    @property
    def loci(self) -> list[Locus]:
        """One, or both ends of a loop at one scale."""
        locus, other = self.session.locus, self._other_end
        if locus is None:
            return []
        if other is None:
            return [locus]
        end = self.session.held(centred(*other, locus.span))  # Its chromosome may be shorter.
        return [locus, Locus(end.chrom, end.start, end.start + locus.span)]

    def set_tracks(self, tracks: Sequence[Track]) -> None:
        self.tracks = tracks
        if not tracks:
            self.tiles.clear()
            self.scroll_bar.setValue(0)
            saved = self.session.recall(_OTHER_END)
            self._other_end = (saved[0], saved[1]) if saved else None
            self.split_changed.emit()
        self._lay_out()

    def show_locus(self, place: int, locus: Locus, jump: bool = False) -> None:
        """Move one pane. The other takes the same span."""
        if len(self.loci) == 1:
            self.session.go_to(locus, jump)
            return
        first = self.loci[0]
        if place:
            self._set_other_end(self.session.held(locus))
            locus = centred(first.chrom, (first.start + first.end) / 2, locus.span)
        self.session.go_to(locus, jump=False)

    def split(self, first: Locus, second: Locus) -> None:
        span = max(_LEAST_END_SPAN, 2 * first.span, 2 * second.span)
        self.session.go_to(centred(first.chrom, (first.start + first.end) / 2, span))
        self._set_other_end(second)
        self._refresh()

    def join(self) -> None:
        if self._other_end:
            self._set_other_end(None)
            self._refresh()

    def _set_other_end(self, end: Locus | None) -> None:
        self._other_end = (end.chrom, (end.start + end.end) / 2) if end else None
        self.session.remember(_OTHER_END, self._other_end)
        self.split_changed.emit()

    def set_overlay(self, marks: Sequence[Mark]) -> None:
        if marks or self.overlay:
            self.overlay = marks
            self.redraw()

    def top_of(self, slot: Slot) -> int:
        return self.stack.top_of(slot, self.scroll_bar.value()) if self.stack else 0

    def bring_into_view(self, key: str) -> None:
        """Scroll no further than it takes to show a track."""
        stack, bar = self.stack, self.scroll_bar
        for slot in stack.slots if stack else ():
            if stack and slot.track.key == key and not slot.is_pinned:
                least = slot.top + slot.height - stack.fold
                bar.setValue(min(max(bar.value(), least), slot.top - stack.top))

    def limit_of(self, slot: Slot) -> float | None:
        tile = self.tiles.by_key.get(slot.track.key)
        return tile.drawing.limit if tile else None

    def step_through(self, key: str, direction: int) -> None:
        """Centre the next feature of a track or, if that has none, of the first track with any."""
        locus, slots = self.session.locus, self.stack.slots if self.stack else ()
        ranked = sorted(slots, key=lambda slot: slot.track.key != key)
        slot = next((it for it in ranked if it.track.features(it.style)), None)
        if locus is None or slot is None:
            return
        found = [
            it for own in slot.track.features(slot.style) for it in own.neighbours(locus, direction)
        ]
        targets = [centred(it.chrom, (it.start + it.end) / 2, locus.span) for it in found]
        # Near a chromosome's end, a feature cannot come to the middle.
        name = slot.track.name(slot.style)
        if targets := [it for it in targets if self.session.held(it) != locus]:
            self.session.go_to(min(targets, key=lambda it: direction * it.start))
            self.session.message.emit(f"Stepping through {name}; click a track to choose another")
        else:
            self.session.message.emit(f"{name}: nothing further that way on {locus.chrom}")

    def spot(self, point: QPointF, picks: bool = True) -> Spot:
        x, y, stack = point.x(), point.y(), self.stack
        if stack is None or self.frame is None:
            return Spot(point, 0, None, None, None, False)
        panes = self.frame.panes
        place = max(0, sum(x >= pane.left for pane in panes) - 1)
        pane = panes[place] if x >= panes[0].left else None
        slot, hit = stack.slot_at(y, self.scroll_bar.value()), None
        tile = self.tiles.by_key.get(slot.track.key) if slot and picks else None
        # Ids in a picture of another run's results, or of another style, would name other things.
        if (
            pane
            and slot
            and tile
            and (tile.order.track, tile.order.style) == (slot.track, slot.style)
        ):
            hit = tile.pick(pane, place, x, y - self.top_of(slot))
        return Spot(point, place, pane, slot, hit, y < stack.top)

    def text_at(self, point: QPoint) -> str:
        """The legend's. Above it, the view has a readout of its own."""
        stack = self.stack
        return text_at(stack.legend, point.x(), point.y() - stack.bottom) if stack else ""

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.DevicePixelRatioChange):
            self._lay_out()
        return bool(super().event(event))

    def resized(self, event: QResizeEvent) -> None:
        self._resizing.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.stack and self.frame:
            self.painted.emit()

    def draw(self, painter: QPainter) -> None:
        stack, frame = self.stack, self.frame
        painter.fillRect(self.rect(), to_qcolor(self.session.colors.background))
        if stack is None or frame is None:
            return
        bookmarks, theme = self.arrangement.bookmarks, frame.page.theme
        for panel in highlight_panels(frame, bookmarks, stack.top, stack.bottom):
            self._paint_in_pane(painter, panel)
        for slot in stack.visible(self.scroll_bar.value()):
            self._paint_slot(painter, stack, frame, slot)
        painter.setClipping(False)
        if stack.overflow:
            painter.fillRect(0, stack.fold - 1, self.width(), 1, to_qcolor(theme.axis))
        for panel in ruler_panels(frame, bookmarks):
            paint_panel(painter, panel)
        if stack.legend.height:
            self._legend = self._legend or render(stack.legend, self.devicePixelRatioF())
            painter.drawImage(0, stack.bottom, self._legend)
        if self.overlay:
            whole = Box(0, 0, self.width(), self.height())
            paint_panel(painter, Panel("Overlay", whole, self.overlay))

    def _paint_in_pane(self, painter: QPainter, panel: Panel) -> None:
        painter.setClipRect(QRectF(panel.tag.left, 0, panel.tag.width, self.height()))
        paint_panel(painter, panel)

    def _paint_slot(self, painter: QPainter, stack: Stack, frame: Frame, slot: Slot) -> None:
        (upper, lower), top = stack.zone(slot), self.top_of(slot)
        bottom = top + slot.height
        painter.setClipRect(0, max(upper, top), self.width(), min(lower, bottom) - max(upper, top))
        if tile := self.tiles.by_key.get(slot.track.key):
            if wash := time_wash(frame, tile.drawing.rows):
                paint_panel(painter, frame.still("Time", slot.height, wash).moved(0, top))
            tile.paint(painter, frame.panes, top, slot.height, self.tiles.generation)
        painter.fillRect(0, bottom - 1, self.width(), 1, to_qcolor(frame.page.theme.grid))

    def _moved(self, jump: bool) -> None:
        if jump and self._other_end:
            self._set_other_end(None)
        self._refresh(jump)

    def _lay_out(self) -> None:
        self._resizing.stop()
        self.stack = self._legend = None
        if shown := shown_tracks(self.tracks, self.arrangement.layout):
            page = Page(self.width(), None, SCREEN_FONT_SIZE, self.session.colors)
            stack = self.stack = lay_out(shown, page, self.height())
            self.scroll_bar.setPageStep(max(1, stack.fold - stack.top))
            self.scroll_bar.setMaximum(stack.overflow)
        self._refresh()

    def _refresh(self, jump: bool = False) -> None:
        stack, loci, self.frame = self.stack, self.loci, None
        visible: list[Order] = []
        hidden: list[Order] = []
        if stack and loci:
            panes = side_by_side(loci, stack.page, stack.gutter, _MARGIN)
            ratio = self.devicePixelRatioF()
            self.frame = Frame(stack.page, stack.gutter, panes, emphasis_of(self.session.selection))
            in_sight = {slot.track for slot in stack.visible(self.scroll_bar.value())}
            for slot in stack.slots if self.isVisible() else ():
                order = Order(slot.track, slot.style, slot.height, self.frame, ratio)
                (visible if slot.track in in_sight else hidden).append(order)
        self.tiles.want(visible, hidden, jump)
        self.redraw()


def emphasis_of(selection: Selection) -> Emphasis:
    item, cluster = selection.item, selection.cluster
    return Emphasis(
        time=selection.time,
        cluster=(cluster.clustering, cluster.number) if cluster else None,
        peak=(item.assay, item.condition, item.row) if isinstance(item, PeakRef) else None,
        region=item.name if isinstance(item, RegionRef) else None,
        loop=(item.first, item.second, item.pair) if isinstance(item, LoopRef) else None,
    )
