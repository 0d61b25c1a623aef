"""The lineage, drawn. Dragging an arrow from one time point to another makes it the parent."""

from functools import partial

from qtpy.QtCore import QPointF, QSize, Qt, Signal
from qtpy.QtGui import QContextMenuEvent, QMouseEvent, QResizeEvent
from qtpy.QtWidgets import QMenu

from chromview.figures.clusters.lineage import lineage_figure
from chromview.figures.description import Page
from chromview.gui.session import Session
from chromview.gui.toolkit.canvas import SCREEN_FONT_SIZE, FigureView
from chromview.gui.toolkit.style import literal
from chromview_core.lineage import Lineage

_LOWEST, _HIGHEST = 130, 300


def with_edge(lineage: Lineage, parent: int, child: int) -> Lineage:
    """The lineage in which `child` derives from `parent`.

    If `parent` descends from `child`, it first moves up into its place, so no cycle can arise.
    """
    parents = list(lineage.parents)
    ancestor = parent
    while ancestor not in (-1, child):
        ancestor = parents[ancestor]
    if ancestor == child:
        parents[parent] = parents[child]
    parents[child] = parent
    times = lineage.times
    return Lineage.from_parents(
        times, {times[i]: times[p] for i, p in enumerate(parents) if p >= 0}
    )


class LineageEditor(FigureView):
    edited = Signal(object)  # The new Lineage.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.lineage: Lineage | None = None
        self._source: int | None = None
        self._left_out: list[str] = []
        self.menu = QMenu(self)
        self.setMinimumHeight(_LOWEST)
        self.setAccessibleName("Lineage")

    def sizeHint(self) -> QSize:
        return QSize(480, 150)

    def set_lineage(self, lineage: Lineage | None) -> None:
        self.lineage, self._source = lineage, None
        natural = lineage_figure(self._page(None), lineage).height if lineage else 0
        self.setMinimumHeight(min(_HIGHEST, max(_LOWEST, round(natural))))
        self._draw()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        lineage, node = self.lineage, self._node_at(QPointF(event.pos()))
        if lineage is None or node is None:
            return
        time = lineage.times[node]
        self.menu.clear()
        leave = self.menu.addAction(literal(f"Leave out {time}"), partial(self._leave_out, time))
        leave.setEnabled(node > 0 or lineage.parents.count(0) == 1)  # A tree has one start.
        for other in self._left_out:
            if other not in lineage.times:
                grown = Lineage((*lineage.times, other), (*lineage.parents, node))
                text = literal(f"Bring back {other} after {time}")
                self.menu.addAction(text, partial(self._edit, grown))
        self.menu.popup(event.globalPos())

    def _leave_out(self, time: str) -> None:
        assert self.lineage is not None
        self._left_out = list(dict.fromkeys([*self._left_out, time]))
        self._edit(self.lineage.restricted_to(set(self.lineage.times) - {time}))

    def _edit(self, lineage: Lineage) -> None:
        self.set_lineage(lineage)
        self.edited.emit(lineage)

    def resized(self, event: QResizeEvent) -> None:
        self._draw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_left = event.button() == Qt.MouseButton.LeftButton
        self._source = self._node_at(event.position()) if is_left else None
        self._draw(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        on_node = self._node_at(event.position()) is not None
        self.setCursor(Qt.CursorShape.OpenHandCursor if on_node else Qt.CursorShape.ArrowCursor)
        if self._source is not None:
            self._draw(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        source, target = self._source, self._node_at(event.position())
        self._source = None
        if self.lineage and source is not None and target is not None and target != source:
            self._edit(with_edge(self.lineage, source, target))
        else:
            self._draw()

    def _node_at(self, position: QPointF) -> int | None:
        hit = self.pick(position)
        return hit.id if hit else None

    def _page(self, height: int | None) -> Page:
        return Page(self.width(), height, SCREEN_FONT_SIZE, self._session.colors)

    def _draw(self, pointer: QPointF | None = None) -> None:
        if self.lineage is None:
            self.set_figure(None)
            return
        page = self._page(self.height())
        if pointer is None or self._source is None:
            self.set_figure(lineage_figure(page, self.lineage))
            return
        target = self._node_at(pointer)
        marked = (self._source,) if target is None else (self._source, target)
        drag = self._source, pointer.x(), pointer.y()
        self.set_figure(lineage_figure(page, self.lineage, marked, drag))
