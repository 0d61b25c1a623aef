"""The window's panels, each of which takes room only while it has something to show."""

from collections.abc import Mapping

from qtpy.QtCore import QByteArray, QSize, Qt
from qtpy.QtWidgets import QDockWidget, QMainWindow, QWidget

from chromview.gui.toolkit.layouts import hbox, holder
from chromview.gui.toolkit.prompts import settings
from chromview.gui.toolkit.style import label, tool_button

_AREA = Qt.DockWidgetArea
_PLACES = {
    "Samples": _AREA.LeftDockWidgetArea,
    "Clusters": _AREA.RightDockWidgetArea,
    "Inspector": _AREA.RightDockWidgetArea,
    "Results": _AREA.BottomDockWidgetArea,
}


class Room:
    """The user's arrangement is kept for each kind of project: of `tracks`, or of a `table`."""

    def __init__(self, window: QMainWindow, panels: Mapping[str, QWidget]) -> None:
        self._window, self._kind = window, ""
        self._filled: set[str] = set()
        self._sized: set[str] = set()  # From then on, the size is the user's.
        self._closed: set[str] = set()  # By the user, as of the last save.
        self.docks = {name: _dock(window, name, panels[name]) for name in _PLACES}
        window.setCorner(Qt.Corner.BottomRightCorner, _AREA.RightDockWidgetArea)
        self.reset()

    def arrange(self, kind: str) -> None:
        """Blank puts every panel away."""
        if kind == self._kind:
            return
        self.save()
        self._kind = kind
        saved = settings().value(f"layout-{kind}")
        state = saved.get("state") if isinstance(saved, dict) else None
        if kind and isinstance(state, QByteArray) and self._window.restoreState(state):
            self._sized, self._closed = set(saved["sized"].split()), set(saved["closed"].split())
            self._show()
        else:
            self.reset()

    def fill(self, name: str, has_content: bool) -> None:
        if has_content != (name in self._filled):
            self._note_closed()
            self._filled ^= {name}
            self._show(name)

    def reset(self) -> None:
        self._sized, self._closed = set(), set()
        for name, place in _PLACES.items():
            self._window.addDockWidget(place, self.docks[name])
        self._show()

    def save(self) -> None:
        if self._kind and self._window.isVisible():
            self._note_closed()
            names = {"sized": " ".join(self._sized), "closed": " ".join(self._closed)}
            state = {"state": self._window.saveState(), **names}
            settings().setValue(f"layout-{self._kind}", state)

    def _note_closed(self) -> None:
        if self._kind:
            closed = {name for name in self._filled if self.docks[name].isHidden()}
            self._closed = closed | (self._closed - self._filled)

    def _show(self, *names: str) -> None:
        shown = self._filled - self._closed if self._kind else set()
        for name in names or self.docks:
            self.docks[name].setVisible(name in shown)
        if new := shown - self._sized:
            self._sized |= new
            self._share(new, shown)

    def _share(self, new: set[str], shown: set[str]) -> None:
        width, height = self._window.width(), self._window.height()
        if "Inspector" in new:  # It takes its height from the clusters.
            new = new | ({"Clusters"} & shown)
        is_wide = self._kind == "table" and "Clusters" in shown
        side = width * 2 // 5 if is_wide else max(330, width * 2 // 9)
        widths = {"Samples": 224, "Clusters": side, "Inspector": side}
        heights = {"Clusters": 0.55 * height, "Inspector": 0.31 * height, "Results": 0.32 * height}
        for sizes, way in ((widths, Qt.Orientation.Horizontal), (heights, Qt.Orientation.Vertical)):
            if names := [name for name in sizes if name in new]:
                docks = [self.docks[name] for name in names]
                self._window.resizeDocks(docks, [round(sizes[name]) for name in names], way)


def _dock(window: QMainWindow, name: str, panel: QWidget) -> QDockWidget:
    dock, features = QDockWidget(name, window), QDockWidget.DockWidgetFeature
    dock.setObjectName(name)
    dock.setFeatures(features.DockWidgetClosable | features.DockWidgetMovable)
    dock.setWidget(panel)
    # The table's own bar says what it is, and height is scarce on a laptop.
    dock.setTitleBarWidget(QWidget() if name == "Results" else _title_bar(dock))
    return dock


def _title_bar(dock: QDockWidget) -> QWidget:
    close = tool_button("close", "Hide this panel; the View menu brings it back", act=dock.close)
    close.setIconSize(QSize(12, 12))
    return holder(hbox((label(dock.windowTitle(), "dock"), 1), close, margins=(8, 2, 2, 1)))
