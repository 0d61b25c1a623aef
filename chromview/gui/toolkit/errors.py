"""Telling the user what went wrong, whether the input is at fault or chromview."""

import platform
import re
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QFontDatabase, QGuiApplication
from qtpy.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from chromview.gui.toolkit.style import label
from chromview.results.wording import capitalized
from chromview.version import __version__
from chromview.workflows.engines import ENGINES
from chromview_core.errors import explain
from chromview_core.messages import Mention, with_quotes, worded

_MOST_MESSAGES = 5


def in_window(text: str) -> str:
    """A message or note, with options under the names that the dialogs give them."""
    options = {name: it for engine in ENGINES.values() for name, it in engine.options.items()}
    titles = {name: it.title for name, it in ENGINES.items()} | {"fetch": "Get annotation"}

    def word(mention: Mention) -> str:
        if not mention.option:
            return f"“{titles[mention.value]}…”"
        if (option := options.get(mention.option)) is None:
            return str(mention)
        value = option.choices.get(mention.value, mention.value)
        return f"“{option.label}: {value}”" if value else f"“{option.label}”"

    return with_quotes(worded(text, word))


def as_sentence(text: str) -> str:
    """`in_window`, with a capital and a full stop. A name such as p300 keeps its spelling."""
    text = in_window(text).strip()
    if re.match(r"[a-z-]+[:,]? ", text):
        text = capitalized(text)
    return text if text.endswith((".", "?")) or not text else f"{text}."


class ErrorDialog(QDialog):
    """One for the whole window, so that a fault that repeats cannot bury it in dialogs."""

    _raised = Signal(str, object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("chromview")
        self.heading = label(role="title", wrap=True)
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.details.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy_button = buttons.addButton("Copy details", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy_button.clicked.connect(self._copy)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        for widget in (self.heading, self.message, self.details, buttons):
            layout.addWidget(widget)
        self._messages: list[str] = []
        self._raised.connect(self.report, Qt.ConnectionType.QueuedConnection)

    def report(self, doing: str, error: BaseException) -> None:
        """`doing` is what failed, such as "Opening the project"."""
        if not self.isVisible():
            self._messages = []
            self.details.clear()
        message = explain(error)
        shown = in_window(message or "") or (
            f"{type(error).__name__}: {error}"[:300]
            + "\nThis is a fault in chromview. You can carry on; please report the details."
        )
        if shown in self._messages or len(self._messages) == _MOST_MESSAGES:
            return
        self._messages.append(shown)
        if message is None:
            versions = (
                f"chromview {__version__}, Python {platform.python_version()}, {sys.platform}"
            )
            self.details.appendPlainText(
                "".join([versions, "\n", *traceback.format_exception(error)])
            )
        self.heading.setText(f"{doing} failed" if doing else "Something went wrong")
        self.message.setText("\n\n".join(self._messages))
        has_details = bool(self.details.toPlainText())
        self.details.setVisible(has_details)
        self.copy_button.setVisible(has_details)
        self.resize(720 if has_details else 560, 420 if has_details else self.heightForWidth(560))
        self.open()

    @contextmanager
    def catching_everything(self) -> Iterator[None]:
        """Report the exceptions that nothing else handles, from any thread."""

        def report(
            kind: type[BaseException], error: BaseException, trace: TracebackType | None
        ) -> None:
            if explain(error) is None:
                sys.__excepthook__(kind, error, trace)
            self._raised.emit("", error)

        def report_from_thread(hook: threading.ExceptHookArgs) -> None:
            report(hook.exc_type, hook.exc_value or hook.exc_type(), hook.exc_traceback)

        before = sys.excepthook, threading.excepthook
        sys.excepthook, threading.excepthook = report, report_from_thread
        try:
            yield
        finally:
            sys.excepthook, threading.excepthook = before

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.details.toPlainText())
