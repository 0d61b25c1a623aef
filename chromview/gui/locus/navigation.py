"""The bar above the views: history, the locus box, zoom, the chromosome and the time point."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtCore import QStringListModel, Qt
from qtpy.QtGui import QAction, QKeySequence
from qtpy.QtWidgets import QComboBox, QSizePolicy, QToolButton, QWidget

from chromview.gui.locus.canvas import Canvas
from chromview.gui.locus.locus_box import LocusBox
from chromview.gui.locus.moves import History, zoomed
from chromview.gui.locus.strip import Strip
from chromview.gui.locus.timeline import Timeline
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import new_action
from chromview.gui.toolkit.layouts import hbox
from chromview_core.genome import Locus


class NavigationBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._history = History()
        self._folder: Path | None = None
        self.box = LocusBox(session)
        self.strip = Strip(session)
        self.timeline = Timeline(session)
        self._names = QStringListModel(self)
        self.chromosomes = QComboBox(minimumContentsLength=6, maxVisibleItems=26)
        policy = QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        self.chromosomes.setSizeAdjustPolicy(policy)
        self.chromosomes.setModel(self._names)
        self.chromosomes.setToolTip("Show a whole chromosome")
        self.chromosomes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.back = self._button("Back", "back", partial(self._step, -1), "Alt+Left")
        self.forward = self._button("Forward", "forward", partial(self._step, 1), "Alt+Right")
        self._action("Go to a gene or position", "search", self._focus_box, "Ctrl+L")
        self.zoom_out = self._button("Zoom out", "zoom-out", partial(self._zoom, 2), "-", "Ctrl+-")
        self.zoom_in = self._button(
            "Zoom in", "zoom-in", partial(self._zoom, 0.5), "+", "=", "Ctrl++", "Ctrl+="
        )
        moves = self.back, self.forward, self.box, self.zoom_out, self.zoom_in, self.chromosomes
        hbox(*moves, (self.strip, 1), self.timeline, on=self, margins=(2, 2, 4, 2), spacing=4)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.box.left.connect(self._focus_tracks)
        self.chromosomes.textActivated.connect(self._show_chromosome)
        session.study_changed.connect(self._study_changed)
        session.locus_changed.connect(self._locus_changed)
        self._study_changed()

    def menu_actions(self) -> list[QAction]:
        return self.actions()

    def _action(self, text: str, picture: str, act: Callable[[], None], *keys: str) -> QAction:
        action = new_action(self, text, act, picture=picture)
        action.setShortcuts([QKeySequence(key) for key in keys])
        native = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{text} ({native})")
        self.addAction(action)
        return action

    def _button(self, text: str, picture: str, act: Callable[[], None], *keys: str) -> QToolButton:
        button = QToolButton()
        button.setDefaultAction(self._action(text, picture, act, *keys))
        return button

    def _study_changed(self) -> None:
        study = self._session.study
        genome = study.project.genome if study else None
        folder = study.project.folder if study else None
        if folder != self._folder:
            self._folder, self._history = folder, History()
        self._names.setStringList(list(genome.sizes) if genome else [])
        self.chromosomes.setEnabled(genome is not None)
        self.box.setEnabled(study is not None)
        self._locus_changed(jump=False)

    def _locus_changed(self, jump: bool) -> None:
        locus = self._session.locus
        if locus:
            self._history.visit(locus, jump)
            if self.chromosomes.currentText() != locus.chrom:
                self.chromosomes.setCurrentText(locus.chrom)
        self.back.defaultAction().setEnabled(self._history.can_step(-1))
        self.forward.defaultAction().setEnabled(self._history.can_step(1))
        for button in (self.zoom_in, self.zoom_out):
            button.defaultAction().setEnabled(locus is not None)

    def _step(self, direction: int) -> None:
        self._session.go_to(self._history.step(direction))

    def _zoom(self, factor: float) -> None:
        if self._session.locus:
            self._session.go_to(zoomed(self._session.locus, factor), jump=False)

    def _show_chromosome(self, chrom: str) -> None:
        study = self._session.study
        if study and study.project.genome:
            self._session.go_to(Locus(chrom, 0, study.project.genome.sizes[chrom]))

    def _focus_box(self) -> None:
        self.box.setFocus()
        self.box.selectAll()

    def _focus_tracks(self) -> None:
        """So that the arrow keys pan at once, and f and b are not typed into the box."""
        self.box.clearFocus()
        canvas = self.window().findChild(Canvas)
        if canvas and canvas.isVisible():
            canvas.setFocus()
