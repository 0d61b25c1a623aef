"""Asking where a file goes, and writing it in the background."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QWidget

from chromview.gui.session import Session
from chromview.gui.toolkit.prompts import ask_target
from chromview_core.runtime import Runtime


def ask_and_write(
    parent: QWidget,
    session: Session,
    question: str,
    doing: str,
    name: str,
    write: Callable[[Path, Runtime], str],
) -> None:
    """The file is by default called `name`. What `write` returns goes to the status bar."""

    def start(path: Path) -> None:
        session.jobs.start(doing, partial(write, path), session.message.emit)

    ask_target(parent, question, name, start)
