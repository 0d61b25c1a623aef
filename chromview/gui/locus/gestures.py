"""Mouse, trackpad and keys on the canvas, as IGV has them. Qt's Ctrl is Cmd on macOS."""

from qtpy.QtCore import QEvent, QObject, QPointF, Qt, QTimer
from qtpy.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QNativeGestureEvent, QWheelEvent
from qtpy.QtWidgets import QApplication

from chromview.gui.locus.canvas import Canvas, Spot
from chromview.gui.locus.drags import Drag, begin_drag, slot_gripped
from chromview.gui.locus.menus import rename_track, spot_menu
from chromview.gui.locus.moves import centred, panned, zoomed
from chromview.gui.locus.readout import describe, item_at, pointer_marks
from chromview.gui.session import LoopRef
from chromview.gui.toolkit.canvas import CLICK_SLACK
from chromview.gui.toolkit.precedence import WINDOW_FIRST
from chromview.results.listings import sources

_Key, _Held = Qt.Key, Qt.KeyboardModifier
_PANS = {_Key.Key_Left: -0.1, _Key.Key_Right: 0.1, _Key.Key_Home: -1.0, _Key.Key_End: 1.0}
_ZOOMS = {_Key.Key_Plus: 0.5, _Key.Key_Equal: 0.5, _Key.Key_Minus: 2.0}
_SCROLLS = (_Key.Key_Up, _Key.Key_Down, _Key.Key_PageUp, _Key.Key_PageDown)
_STEPS = {_Key.Key_F: 1, _Key.Key_B: -1}
_NOTCH = 120  # Qt's units of angle in one click of a wheel.
_ZOOM_PER_NOTCH = 1.3
_PIXELS_PER_NOTCH = 60
_REST_MS = 220
_LONG_REST_MS = 1200  # Then the card explains its technical words too.


class Gestures(QObject):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas, self._session = canvas, canvas.session
        self._pressed: Spot | None = None
        self._drag: Drag | None = None
        self._pointer: QPointF | None = None
        self._spare_bases = 0.0  # Of a trackpad's pans, which can each be less than a base.
        self._stepped = ""  # The key of the track last clicked, whose features Shift+F visits.
        self.readout = ""
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._read_out)
        self._long_rest = QTimer(self, singleShot=True, interval=_LONG_REST_MS)
        self._long_rest.timeout.connect(lambda: self._read_out(explains=True))
        self._session.locus_changed.connect(self._forget_readout)
        canvas.scroll_bar.valueChanged.connect(self._forget_readout)
        # Queued, so that its message comes after that of the empty table.
        self._session.step_requested.connect(
            self._step_without_results, Qt.ConnectionType.QueuedConnection
        )
        canvas.installEventFilter(self)  # For keys.
        canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        with WINDOW_FIRST:
            return self._handle(event)

    def _handle(self, event: QEvent) -> bool:
        kind, kinds = event.type(), QEvent.Type
        if isinstance(event, QMouseEvent):
            if kind == kinds.MouseMove:
                self._move(event)
            elif event.button() != Qt.MouseButton.LeftButton:
                return False
            elif kind == kinds.MouseButtonPress:
                self._pressed = self._canvas.spot(event.position())
            elif kind == kinds.MouseButtonRelease:
                self._release(event)
            else:
                self._double_click(event)
        elif isinstance(event, QWheelEvent):
            self._wheel(event)
        elif isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self._zoom_at(event.position(), 1 / max(0.1, 1 + event.value()))
        elif isinstance(event, QContextMenuEvent):
            self._forget_readout()
            spot = self._canvas.spot(QPointF(event.pos()))
            spot_menu(self._canvas, spot).popup(event.globalPos())
        elif isinstance(event, QKeyEvent) and kind == kinds.KeyPress:
            return self._key(event)
        else:
            if kind == kinds.Leave:
                self._forget_readout()
            return False
        return True

    def _move(self, event: QMouseEvent) -> None:
        canvas, pressed, point = self._canvas, self._pressed, event.position()
        if pressed is None:
            self._hover(point)
            return
        if self._drag is None and (point - pressed.point).manhattanLength() > CLICK_SLACK:
            self._forget_readout()
            self._drag = begin_drag(canvas, pressed, bool(event.modifiers() & _Held.ShiftModifier))
            if self._drag:
                canvas.setCursor(self._drag.cursor)
        if self._drag:
            self._drag.move(point)

    def _release(self, event: QMouseEvent) -> None:
        pressed, drag = self._pressed, self._drag
        self._end_drag()
        if drag:
            drag.finish(event.position())
        elif pressed and event.modifiers() & _Held.AltModifier:
            self._zoom_to(pressed, 2.0)
        elif pressed and pressed.slot:
            self._stepped = pressed.slot.track.key
            if pressed.pane:
                self._session.select(item=item_at(pressed))

    def _end_drag(self) -> None:
        self._pressed = self._drag = None
        self._canvas.unsetCursor()
        self._canvas.set_overlay(())

    def _double_click(self, event: QMouseEvent) -> None:
        spot = self._canvas.spot(event.position())
        if event.modifiers() & _Held.AltModifier:
            self._zoom_to(spot, 2.0)
        elif isinstance(loop := item_at(spot), LoopRef):
            self._canvas.split(loop.first, loop.second)
        elif spot.pane:
            self._zoom_to(spot, 0.5)
        elif spot.slot:
            rename_track(self._canvas, spot.slot)

    def _zoom_to(self, spot: Spot, factor: float) -> None:
        """The place clicked comes to the middle."""
        if pane := spot.pane:
            span = zoomed(pane.locus, factor).span
            locus = centred(pane.locus.chrom, pane.position(spot.point.x()), span)
            self._canvas.show_locus(spot.place, locus, jump=True)

    def _zoom_at(self, point: QPointF, factor: float) -> None:
        """The place under the pointer stays there. In the gutter, it is the signal that grows."""
        canvas = self._canvas
        spot = canvas.spot(point, picks=False)
        if pane := spot.pane:
            share = (point.x() - pane.left) / pane.width
            canvas.show_locus(spot.place, zoomed(pane.locus, factor, share))
        elif spot.slot and (limit := spot.slot.style.y_max or canvas.limit_of(spot.slot)):
            key, y_max = spot.slot.track.key, min(max(limit * factor, 1e-9), 1e12)
            canvas.arrangement.restyle("Rescale", key, key, y_max=float(f"{y_max:.3g}"))

    def _wheel(self, event: QWheelEvent) -> None:
        canvas, held = self._canvas, event.modifiers()
        if held & _Held.ControlModifier:
            self._zoom_at(event.position(), _ZOOM_PER_NOTCH ** (-event.angleDelta().y() / _NOTCH))
            return
        travel = QPointF(event.pixelDelta())
        if travel.isNull():
            travel = QPointF(event.angleDelta()) * _PIXELS_PER_NOTCH / _NOTCH
        is_sideways = abs(travel.x()) > abs(travel.y())
        if not (is_sideways or held & _Held.ShiftModifier):
            canvas.scroll_bar.setValue(canvas.scroll_bar.value() - round(travel.y()))
        elif canvas.frame:
            place = canvas.spot(event.position(), picks=False).place
            pane = canvas.frame.panes[place]
            distance = self._spare_bases - (travel.x() if is_sideways else travel.y()) * pane.step
            self._spare_bases = distance - round(distance)
            canvas.show_locus(place, panned(pane.locus, distance))

    def _key(self, event: QKeyEvent) -> bool:
        canvas, locus = self._canvas, self._session.locus
        key, held = _Key(event.key()), event.modifiers()
        if locus is None or held & _Held.AltModifier:
            return False
        if key in _PANS:
            share = _PANS[key] * (5 if held & _Held.ShiftModifier and abs(_PANS[key]) < 1 else 1)
            for place, own in enumerate(canvas.loci):
                canvas.show_locus(place, panned(own, share * own.span))
        elif key in _ZOOMS:
            canvas.show_locus(0, zoomed(locus, _ZOOMS[key]))
        elif key in _SCROLLS:
            QApplication.sendEvent(canvas.scroll_bar, event)
        elif key in _STEPS and held & _Held.ShiftModifier:
            canvas.step_through(self._stepped, _STEPS[key])
        elif key in _STEPS:
            self._session.step_requested.emit(_STEPS[key])
        elif key == _Key.Key_Escape:
            self._escape()
        else:
            return False
        return True

    def _step_without_results(self, direction: int) -> None:
        if self._session.study and not sources(self._session.study):
            self._canvas.step_through(self._stepped, direction)

    def _escape(self) -> None:
        if self._drag:
            self._end_drag()
        elif len(self._canvas.loci) > 1:
            self._canvas.join()
        else:
            self._session.select(item=None, cluster=None)

    def _hover(self, point: QPointF) -> None:
        """A read-out waits for the pointer to rest, and then follows it."""
        canvas, shapes = self._canvas, Qt.CursorShape
        spot, self._pointer = canvas.spot(point), point
        if slot_gripped(canvas, point):
            canvas.setCursor(shapes.SizeVerCursor)
        elif spot.slot and spot.pane is None:
            canvas.setCursor(shapes.OpenHandCursor)
        else:
            canvas.setCursor(shapes.PointingHandCursor if item_at(spot) else shapes.ArrowCursor)
        self.readout = describe(canvas, spot) if self.readout and spot.hit else ""
        canvas.set_overlay(pointer_marks(canvas, spot, self.readout, explains=False))
        self._rest.start()
        self._long_rest.start()

    def _read_out(self, explains: bool = False) -> None:
        if self._pointer and self._pressed is None:
            spot = self._canvas.spot(self._pointer)
            self.readout = describe(self._canvas, spot)
            self._canvas.set_overlay(pointer_marks(self._canvas, spot, self.readout, explains))

    def _forget_readout(self) -> None:
        self.readout, self._pointer = "", None
        if self._drag is None:
            self._canvas.set_overlay(())
