"""The slider that highlights one time point in every view, and plays through them."""

from qtpy.QtCore import QSignalBlocker, Qt, QTimer
from qtpy.QtWidgets import QSlider, QWidget

from chromview.gui.session import Session
from chromview.gui.toolkit.layouts import hbox
from chromview.gui.toolkit.style import icon, label, plain, tool_button

_NONE = "All times"
_MS_PER_TIME = 700
_WIDEST_LABEL = 120


class Timeline(QWidget):
    """The slider's first position highlights none."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._times: tuple[str, ...] = ()
        self.play = tool_button("play", "Play through the time points")
        self.play.setCheckable(True)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.slider.setFixedWidth(110)
        self.slider.setToolTip(plain("Highlight a time point in every view"))
        self.slider.setAccessibleName("Time point")
        self.caption = label()
        self.timer = QTimer(self, interval=_MS_PER_TIME)
        hbox(self.play, self.slider, self.caption, on=self, margins=(6, 0, 0, 0))
        self.play.toggled.connect(self._set_playing)
        self.timer.timeout.connect(self._advance)
        self.slider.sliderPressed.connect(lambda: self.play.setChecked(False))
        self.slider.valueChanged.connect(self._choose)
        session.study_changed.connect(self._list_times)
        session.selection_changed.connect(self._follow)
        self._list_times()

    def _list_times(self) -> None:
        study, times = self._session.study, list[str]()
        if study:
            times += study.project.design.times
            times += [time for it in study.boundaries for time in it.lineage.times]
            times += study.clusters.lineage.times if study.clusters else ()
        self._times = tuple(dict.fromkeys(times))
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(self._times))
        widest = max(map(self.fontMetrics().horizontalAdvance, (_NONE, *self._times)))
        self.caption.setFixedWidth(min(widest + 4, _WIDEST_LABEL))
        self.setEnabled(len(self._times) > 1)
        if not self.isEnabled():
            self.play.setChecked(False)
        self._follow()

    def _choose(self, position: int) -> None:
        self._session.select(time=self._times[position - 1] if position else None)

    def _follow(self) -> None:
        time = self._session.selection.time
        position = self._times.index(time) + 1 if time in self._times else 0
        with QSignalBlocker(self.slider):
            self.slider.setValue(position)
        text, mode = (_NONE, *self._times)[position], Qt.TextElideMode.ElideRight
        self.caption.setText(self.fontMetrics().elidedText(text, mode, self.caption.width()))

    def _set_playing(self, is_playing: bool) -> None:
        self.play.setIcon(icon("pause" if is_playing else "play"))
        if is_playing:
            self._advance()
            self.timer.start()
        else:
            self.timer.stop()

    def _advance(self) -> None:
        self.slider.setValue(self.slider.value() % len(self._times) + 1)
