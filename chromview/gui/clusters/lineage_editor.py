"""The lineage, drawn. Dragging an arrow from one time point to another makes it the parent."""

from qtpy.QtCore import QPointF, QSize, Qt, Signal
from qtpy.QtGui import QMouseEvent, QResizeEvent

from chromview.figures.clusters import lineage_figure
from chromview.figures.description import Page
from chromview.figures.theme import THEMES
from chromview.gui.canvas import SCREEN_FONT_SIZE, FigureView
from chromview.gui.session import Session
from chromview_core.lineage import Lineage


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
        self.setMinimumHeight(130)
        self.setAccessibleName("Lineage")

    def sizeHint(self) -> QSize:
        return QSize(480, 150)

    def set_lineage(self, lineage: Lineage | None) -> None:
        self.lineage, self._source = lineage, None
        leaves = len(lineage.times) - len(set(lineage.parents[1:])) if lineage else 0
        self.setMinimumHeight(min(400, max(130, 30 * leaves)))
        self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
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
            self.set_lineage(with_edge(self.lineage, source, target))
            self.edited.emit(self.lineage)
        else:
            self._draw()

    def _node_at(self, position: QPointF) -> int | None:
        hit = self.pick(position)
        return hit.id if hit else None

    def _draw(self, pointer: QPointF | None = None) -> None:
        if self.lineage is None:
            self.set_figure(None)
            return
        page = Page(self.width(), self.height(), SCREEN_FONT_SIZE, THEMES[self._session.theme])
        if pointer is None or self._source is None:
            self.set_figure(lineage_figure(page, self.lineage))
            return
        target = self._node_at(pointer)
        marked = (self._source,) if target is None else (self._source, target)
        drag = self._source, pointer.x(), pointer.y()
        self.set_figure(lineage_figure(page, self.lineage, marked, drag))
