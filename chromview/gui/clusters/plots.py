"""A scrolling figure whose time axis stays in view."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from qtpy.QtGui import QResizeEvent
from qtpy.QtWidgets import QMenu, QWidget

from chromview.figures.clusters.trajectories import time_axis_figure
from chromview.figures.description import Figure, Page
from chromview.figures.edits import LOOKS
from chromview.figures.style import with_choice
from chromview.gui.charts import ChartView
from chromview.gui.session import Session
from chromview.gui.toolkit.canvas import FigureView
from chromview.gui.toolkit.controls import add_tick
from chromview.gui.toolkit.layouts import FLUSH, STRETCH, scrolling, vbox
from chromview.gui.toolkit.style import plain

FONT_SIZE = 11.0
_AXIS_ROOM, _MOST_STRETCH = 70, 2.2

Build = Callable[[Page], Figure]


def looks_menu(session: Session, parent: QWidget) -> QMenu:
    """The choices are the project's, so they hold in the inspector and in exports too."""
    menu = QMenu(parent)

    def choose(name: str, value: str) -> None:
        session.set_style(with_choice(session.style, "look", name, value))

    def fill() -> None:
        menu.clear()
        for name, (_, values) in LOOKS.items():
            menu.addSeparator()
            for value, words in values.items():
                is_chosen = value == Page(theme=session.colors).look(name)
                add_tick(menu, words, partial(choose, name, value), is_chosen)

    menu.aboutToShow.connect(fill)
    return menu


def _stretched(build: Build, room: int, page: Page) -> Figure:
    figure = build(page)
    height = min(room, _MOST_STRETCH * figure.height)
    return build(replace(page, height=height)) if height > 1.1 * figure.height else figure


class Plots(QWidget):
    """With `times`, the figure's charts get these labels, and those of `sides`, below the view."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.times: tuple[str, ...] = ()
        self.sides: tuple[str, ...] = ()
        self._wanted: int | None = None
        self._build: Build | None = None
        self.view, self.axis = ChartView(session, font_size=FONT_SIZE), FigureView()
        self._area = scrolling(self.view)
        vbox((self._area, 1), self.axis, STRETCH, on=self, margins=FLUSH, spacing=0)
        self.view.built.connect(self._built)

    def set_builder(self, build: Build | None) -> None:
        """Charts over time grow into the room that there is."""
        self._build = build
        if build and self.times:
            build = partial(_stretched, build, self.height() - _AXIS_ROOM)
        self.view.set_builder(build)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.times and event.size().height() != event.oldSize().height():
            self.set_builder(self._build)

    def scroll_to(self, tag: int | None) -> None:
        """Bring a chart into view, once the next figure is drawn."""
        self._wanted = tag

    def _built(self) -> None:
        figure = self.view.figure
        self.axis.setVisible(bool(self.times))
        if figure is None:
            return
        self._area.setMaximumHeight(round(figure.height))  # So that the axis follows directly.
        if not self.times:
            return
        page = Page(self.width(), None, FONT_SIZE - 1, self._session.colors)
        axis = time_axis_figure(page, figure, self.times, self.sides)
        self.axis.set_figure(axis)
        self.axis.setToolTip(plain(figure.about.note) if figure.about else "")
        self.axis.setFixedHeight(round(axis.height))
        wanted, self._wanted = self._wanted, None
        if box := next((p.box for p in figure.panels if wanted and p.tag == wanted), None):
            self._area.ensureVisible(0, round(box.top + box.height / 2), 0, round(box.height / 2))
