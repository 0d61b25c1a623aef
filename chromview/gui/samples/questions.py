"""Asking what a sheet or a folder leaves open."""

from collections.abc import Callable, Sequence
from functools import partial

from qtpy.QtWidgets import QButtonGroup, QRadioButton, QWidget

from chromview.gui.toolkit.layouts import FLUSH, vbox
from chromview.gui.toolkit.style import label, literal
from chromview_core.sheets.questions import Question, Reading


class QuestionList(QWidget):
    """No answer is given beforehand, so that none is accepted unread."""

    def __init__(self, chosen: Callable[[Reading], object]) -> None:
        super().__init__()
        self._chosen = chosen
        self.answers: dict[Question, QButtonGroup] = {}
        self._layout = vbox(on=self, margins=FLUSH, spacing=4)
        self.hide()

    @property
    def unanswered(self) -> list[Question]:
        return [it for it, group in self.answers.items() if group.checkedButton() is None]

    def add(self, questions: Sequence[Question]) -> None:
        for question in (it for it in questions if it not in self.answers):
            self._layout.addWidget(label(question.text, "heading", wrap=True))
            group = self.answers[question] = QButtonGroup(self)
            for reading in question.readings:
                button = QRadioButton(literal(reading.text))
                button.clicked.connect(partial(self._choose, reading))
                group.addButton(button)
                self._layout.addWidget(button)
            self.show()

    def _choose(self, reading: Reading, *_: object) -> None:
        self._chosen(reading)
