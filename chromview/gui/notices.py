"""Bars above the views, for what needs attention without stopping the user."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDialog, QFrame, QTextBrowser, QWidget

from chromview.gui.inputs import InputStatus
from chromview.gui.outline_view import outline_html
from chromview.gui.toolkit.controls import CLOSE, dialog_buttons, passage, push_button, show_text
from chromview.gui.toolkit.errors import as_sentence
from chromview.gui.toolkit.layouts import FLUSH, hbox, vbox
from chromview.gui.toolkit.prompts import present
from chromview.gui.toolkit.style import plain, tool_button
from chromview.project import Run
from chromview.results.staleness import named
from chromview.results.study import Study
from chromview.workflows.engines import ENGINES
from chromview.workflows.outline import Outline
from chromview_core.messages import Mention, parts_of

_MARGINS = 10, 4, 4, 4


class Remedies(Protocol):
    def locate_inputs(self) -> None: ...
    def show_runs(self) -> None: ...
    def run_again(self) -> None: ...
    def show_anyway(self, run: str) -> None: ...
    def show_engine(self, name: str, advice: Sequence[Mention] = ()) -> None: ...


@dataclass(frozen=True)
class Matter:
    text: str
    acts: Mapping[str, Callable[[], object]] = field(compare=False)  # By their buttons' words.
    details: str = ""


class Notice(QFrame):
    """One whole matter at a time, with a button to turn to the next."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.text = passage()
        self.button = push_button("", partial(self._act, 0))
        self.second_button = push_button("", partial(self._act, 1))
        self.next_button = tool_button(
            "next", "Show the next notice", "1 of 1", lambda: self._turn_to(self._at + 1)
        )
        self.next_button.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        self.dismiss_button = tool_button("close", "Dismiss", act=self._dismiss)
        buttons = self.button, self.second_button, self.next_button, self.dismiss_button
        hbox((self.text, 1), *buttons, on=self, margins=_MARGINS)
        self._said: list[Matter] = []
        self._open: list[Matter] = []
        self._at: int = 0
        self.hide()

    def say(self, matters: Sequence[Matter]) -> None:
        """What was dismissed stays so for as long as it is said."""
        dismissed = [it for it in self._said if it not in self._open]
        self._at *= self._said == list(matters)
        self._said, self._open = list(matters), [it for it in matters if it not in dismissed]
        self._turn_to(self._at)

    def _turn_to(self, place: int) -> None:
        self.setVisible(bool(self._open))
        if not self._open:
            return
        self._at = place % len(self._open)
        matter = self._open[self._at]
        self.text.setText(matter.text)
        self.text.setToolTip(plain(matter.details))
        verbs = [*matter.acts, "", ""]
        for button, verb in zip((self.button, self.second_button), verbs, strict=False):
            show_text(button, verb)
        self.next_button.setText(f"{self._at + 1} of {len(self._open)}")
        self.next_button.setVisible(len(self._open) > 1)

    def _act(self, place: int) -> None:
        list(self._open[self._at].acts.values())[place]()

    def _dismiss(self) -> None:
        del self._open[self._at]
        self._turn_to(self._at)


class Summary(QFrame):
    """What Analyse found. It stays until it is dismissed."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.text = passage()
        dismiss = tool_button("close", "Dismiss", act=self.hide)
        self._designs: Sequence[Outline] = ()
        tip = "The samples, time points and controls that each run used"
        self.design_button = push_button("Design…", self._show_designs, tip)
        layout = hbox((self.text, 1), self.design_button, on=self, margins=_MARGINS)
        layout.addWidget(dismiss, 0, Qt.AlignmentFlag.AlignTop)
        self.hide()

    def say(self, sentences: Sequence[str], designs: Sequence[Outline] = ()) -> None:
        self._designs = designs
        self.design_button.setVisible(bool(designs))
        self.text.setText(" ".join(map(as_sentence, sentences)))
        self.setVisible(bool(sentences))

    def _show_designs(self) -> None:
        dialog = QDialog(self.window())
        dialog.setWindowTitle("Design")
        dialog.resize(760, 480)
        page = QTextBrowser()
        page.setHtml("".join(f"<h3>{it.heading}</h3>{outline_html(it)}" for it in self._designs))
        vbox(page, dialog_buttons(dialog, CLOSE), on=dialog)
        present(dialog)


class Notices(QWidget):
    def __init__(self, remedies: Remedies) -> None:
        super().__init__()
        self._remedies = remedies
        self.missing, self.stale, self.damaged, self.run_notes = (Notice() for _ in range(4))
        self.summary = Summary()
        bars = self.missing, self.stale, self.damaged, self.run_notes, self.summary
        vbox(*bars, on=self, margins=FLUSH, spacing=2)

    def show_warnings(self, runs: Sequence[Run]) -> None:
        by_note = {note: run for run in runs for note in run.notes if note.level == "warning"}
        self.run_notes.say([self._warning(run, note) for note, run in by_note.items()])

    def _warning(self, run: Run, note: str) -> Matter:
        """One that mentions an option opens the engine's dialog at it."""
        engine = ENGINES[run.engine]
        mentions = (it for it in parts_of(note) if isinstance(it, Mention))
        if advice := [it for it in mentions if it.option in engine.options]:
            adjust = partial(self._remedies.show_engine, run.engine, advice)
            return Matter(as_sentence(note), {f"{engine.title}…": adjust})
        return Matter(as_sentence(note), {"Details…": self._remedies.show_runs})

    def show_status(self, status: InputStatus, study: Study | None) -> None:
        missing, remedies = status.missing, self._remedies
        text = f"Cannot find {named(missing)}. What the project has read already still works."
        lost = Matter(text, {"Locate…": remedies.locate_inputs}, "\n".join(map(str, missing[:40])))
        self.missing.say([lost] if missing else [])
        self.stale.say(list(self._stale(status, study)) if study else [])
        damage = study.showing.damaged.values() if study else ()
        self.damaged.say([Matter(as_sentence(it), {"Runs…": remedies.show_runs}) for it in damage])

    def _stale(self, status: InputStatus, study: Study) -> Iterator[Matter]:
        hidden = {part.run.id for part in study.showing.left_out}
        for run in (it for it in study.project.runs if it.id in status.warnings):
            what = f"The {ENGINES[run.engine].title.lower()} of run {run.id}"
            acts: dict[str, Callable[[], object]] = {"Run again": self._remedies.run_again}
            if run.id in hidden:
                acts["Show anyway"] = partial(self._remedies.show_anyway, run.id)
            state = "hidden" if run.id in hidden else "out of date"
            yield Matter(f"{what} are {state}, because {status.warnings[run.id]}.", acts)
