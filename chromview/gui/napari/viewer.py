"""A napari viewer that follows the session, and the panel of controls docked in it."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Generic, Literal, TypeVar

import napari
import numpy as np
from napari.utils import Colormap
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication, QComboBox, QFormLayout, QWidget

from chromview.figures.browser.figure import locus_figure
from chromview.figures.colors import Color, ColorMap
from chromview.figures.exportable import Exportable
from chromview.figures.text import text_width
from chromview.figures.theme import Theme
from chromview.gui.charts import ChartView
from chromview.gui.export.single import ExportDialog
from chromview.gui.session import Session
from chromview.gui.toolkit.canvas import CLICK_SLACK
from chromview.gui.toolkit.controls import push_button
from chromview.gui.toolkit.errors import in_window
from chromview.gui.toolkit.jobs import Latest
from chromview.gui.toolkit.layouts import scrolling, vbox
from chromview.gui.toolkit.prompts import present
from chromview.gui.toolkit.style import label
from chromview.results.study import Study
from chromview_core.runtime import Runtime

Caption = tuple[float, float, str]  # Down, across, and the text.
Cell = tuple[int, int, int]  # A layer, a row and a column.
Shown = TypeVar("Shown")

_BUILDING = "Building the stack"
_TEXT_SIZE = 9
_LOCUS_FONT_SIZE = 9.0
_REST_MS = 150  # Before a pan in the main window is followed.
_OURS = "chromview"  # In the metadata of our layers; those that the user adds are left alone.


def colormap(colors: ColorMap) -> Any:
    return Colormap(colors.table / 255, name=f"chromview {zlib.crc32(colors.table.tobytes()):08x}")


class StackViewer(QWidget, Generic[Shown]):
    """napari owns this panel, so closing its window ends everything that the panel listens to.

    napari gets indices of rows and bins only: its float32 cannot hold a genomic position.
    """

    def __init__(self, session: Session, title: str, hint: str) -> None:
        super().__init__()
        self.session = session
        self.stack: Shown | None = None
        self.times: tuple[str, ...] = ()
        self.exportable: Exportable | None = None
        self._building = Latest(session.jobs, _BUILDING)
        self._title = title
        self._drawn: list[str] = []
        self._captions: set[Caption] = set()
        self._redrawing = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._start)

        self.form = QFormLayout()
        self.caption, self.readout = label(wrap=True), label(hint, wrap=True)
        self.export_button = push_button("Export figure…", self._export)
        # On one screen napari covers the main window, so where a click leads is shown here too.
        self.locus = ChartView(session, font_size=_LOCUS_FONT_SIZE)
        above = self.form, self.export_button, self.caption, self.readout
        vbox(*above, (scrolling(self.locus), 1), on=self, spacing=10)
        self.setFixedWidth(420)

        own_icon = QApplication.windowIcon()
        self.napari = napari.Viewer(title=f"{title} - chromview", show=False)
        self.napari.dims.events.current_step.connect(self._slid)
        self.napari.mouse_drag_callbacks.append(self._dragged)
        self.napari.mouse_move_callbacks.append(self._moved)
        session.selection_changed.connect(self._follow_time)
        session.theme_changed.connect(self.redraw)
        for signal in (session.locus_changed, session.study_changed, session.state_changed):
            signal.connect(self._follow_locus)
        self._follow_locus()
        self._set_theme()
        self.raise_viewer()
        self.window().destroyed.connect(self.deleteLater)
        QApplication.setWindowIcon(own_icon)  # napari puts its own on every window.
        self._place()

    def _place(self) -> None:
        """On a screen that has no other window of ours, if there is one."""
        others = (it for it in QApplication.topLevelWidgets() if it is not self.window())
        taken = {it.screen() for it in others if it.isVisible()}
        free = [it for it in QApplication.screens() if it not in taken]
        room = (free[0] if free else self.screen()).availableGeometry()
        width, height = min(1500, room.width()), min(860, room.height() - 40)
        self.window().resize(width, height)
        self.window().move(room.right() + 1 - width, room.top())

    def _follow_locus(self) -> None:
        study, locus = self.session.study, self.session.locus
        if study is None or locus is None:
            self.locus.set_builder(None)
            return
        self.locus.set_builder(partial(locus_figure, study, locus, bookmarks=()))
        self.locus.rebuild(_REST_MS)

    def plan(self, study: Study) -> Callable[[Runtime], Callable[[], None]]:
        """Work for a background thread, whose result is then called in the window's."""
        raise NotImplementedError

    def add_layers(self, stack: Shown, theme: Theme) -> None:
        raise NotImplementedError

    def cell_at(self, stack: Shown, down: float, across: float) -> Cell | None:
        """At a place of the canvas."""
        raise NotImplementedError

    def describe(self, stack: Shown, time: int, cell: Cell) -> str:
        raise NotImplementedError

    def activate(self, stack: Shown, time: int, cell: Cell) -> None:
        raise NotImplementedError

    def add_choice(self, name: str) -> QComboBox:
        box = QComboBox()
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.activated.connect(lambda _: self.rebuild())
        self.form.addRow(name, box)
        return box

    def rebuild(self, delay_ms: int = 0) -> None:
        self._timer.start(delay_ms)

    def redraw(self) -> None:
        viewer = self.napari
        was_empty, self._drawn = not self._drawn, []
        self._redrawing = True
        try:
            self._set_theme()
            if self.stack:
                self.add_layers(self.stack, self.session.colors)
            for layer in [it for it in viewer.layers if it.metadata.get(_OURS)]:
                if layer.name not in self._drawn:
                    viewer.layers.remove(layer)
            for place, name in enumerate(self._drawn):
                viewer.layers.move(viewer.layers.index(name), place)
            if self.exportable:
                viewer.layers.selection.active = viewer.layers[0]
                viewer.dims.axis_labels = ("t", "down", "across")  # napari cuts a longer one.
                if was_empty:  # napari would start in the middle.
                    viewer.dims.set_current_step(0, 0)
                self._fit()
        finally:
            self._redrawing = False
        self._follow_time()
        self.export_button.setEnabled(self.exportable is not None)

    def _fit(self) -> None:
        """napari fits the layers alone, while text keeps its size on screen at any zoom."""
        self.napari.fit_to_view(margin=0.03)
        camera, (height, width) = self.napari.scene.camera, self.napari.canvas.size
        size = _TEXT_SIZE * self.logicalDpiY() / 72
        for down, across, text in self._captions:
            reaches = abs(np.subtract((down, across), camera.center[-2:]))
            rooms = height / 2 - size, (width - 1.15 * text_width(text, size) - size) / 2
            for reach, room in zip(reaches, rooms, strict=True):
                if 0 < room < reach * camera.zoom:
                    camera.zoom = room / reach

    def put(self, kind: Literal["image", "points"], name: str, data: Any, **looks: Any) -> None:
        """Add a layer, or refill the one of this name: that is several times quicker."""
        viewer = self.napari
        self._drawn.append(name)
        if name not in viewer.layers:
            add = viewer.add_points if kind == "points" else viewer.add_image
            layer = add(data, name=name, metadata={_OURS: True}, **looks)
        else:
            layer = viewer.layers[name]
            layer.data = data
            for setting, value in looks.items():
                setattr(layer, setting, value)
        if kind == "points":
            layer.editable = False

    def put_captions(self, captions: Sequence[Sequence[Caption]], color: Color) -> None:
        """A layer of text, with a list of captions for each time point."""
        self._captions = {caption for own in captions for caption in own}
        rows = [(time, *caption) for time, own in enumerate(captions) for caption in own]
        self.put(
            "points",
            "Labels",
            np.array([row[:3] for row in rows], float),
            features={"text": [row[3] for row in rows]},
            text={"string": "{text}", "color": color, "size": _TEXT_SIZE, "anchor": "center"},
            size=0,
            face_color="transparent",
            border_color="transparent",
        )

    def raise_viewer(self) -> None:
        if self.parent() is None:  # Not docked yet, or the user has closed the panel.
            self.napari.window.add_dock_widget(self, name=self._title, add_vertical_stretch=False)
        self.napari.show()
        self.napari.window.activate()

    def close_viewer(self) -> None:
        self._redrawing = True
        self._timer.stop()
        self._building.drop()
        self.napari.close()

    def _set_theme(self) -> None:
        if self.napari.theme != self.session.theme:
            self.napari.theme = self.session.theme
        self.napari.canvas.background_color_override = self.session.colors.background

    def _start(self) -> None:
        self._building.drop()
        if self.session.study is None:
            self._empty("No project is open.")
            return
        self.caption.setText("Reading…")
        job = self._building.start(self.plan(self.session.study), self._show, self._failed)
        self.destroyed.connect(job.abandon)

    def _show(self, adopt: Callable[[], None]) -> None:
        adopt()
        self.redraw()

    def _failed(self, error: BaseException) -> None:
        message = getattr(error, "cause", None) or self.session.jobs.explained(_BUILDING, error)
        self._empty(f"Nothing to show: {in_window(message)}." if message else "")

    def _empty(self, why: str) -> None:
        self.stack, self.times, self.exportable = None, (), None
        self.caption.setText(why)
        self.redraw()

    def _time(self) -> int | None:
        dims = self.napari.dims
        usable = self.times and dims.ndim == 3 and not self._redrawing
        return min(max(0, round(dims.point[0])), len(self.times) - 1) if usable else None

    def _slid(self) -> None:
        if (time := self._time()) is not None:
            self.session.select(time=self.times[time])

    def _follow_time(self) -> None:
        time = self.session.selection.time
        if time in self.times and self._time() is not None:
            self.napari.dims.set_point(0, self.times.index(time))

    def _under(self, place: Sequence[float]) -> tuple[Shown, int, Cell] | None:
        stack, time = self.stack, self._time()
        if stack is None or time is None or (cell := self.cell_at(stack, *place)) is None:
            return None
        return stack, time, cell

    def _moved(self, _: Any, event: Any) -> None:
        if under := self._under(event.position[-2:]):
            self.readout.setText(self.describe(*under))

    def _dragged(self, _: Any, event: Any) -> Iterator[None]:
        pressed, place, button = np.array(event.pos), event.position[-2:], event.button
        yield
        while event.type == "mouse_move":
            yield
        is_click = button == 1 and abs(event.pos - pressed).sum() <= CLICK_SLACK
        if is_click and (under := self._under(place)):
            self.activate(*under)

    def _export(self) -> None:
        if self.exportable:
            present(ExportDialog(self.session, self, [self.exportable]))
