"""The files of a dropped folder that did not become samples, each with the reason."""

import os
from collections.abc import Sequence

import polars as pl
from qtpy.QtWidgets import QDialog, QPushButton

from chromview.gui.toolkit.controls import CLOSE, dialog_buttons, show_text
from chromview.gui.toolkit.frames import FrameModel, FrameView
from chromview.gui.toolkit.layouts import vbox
from chromview.gui.toolkit.prompts import present
from chromview_core.io.survey import PassedOver


class PassedOverButton(QPushButton):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[PassedOver] = []
        self.setAutoDefault(False)
        self.setToolTip("The files and folders that were not used, and why")
        self.clicked.connect(self._list)

    def add(self, entries: Sequence[PassedOver]) -> None:
        self._entries = list(dict.fromkeys([*self._entries, *entries]))
        show_text(self, f"{len(self._entries):,} passed over…" if self._entries else "")

    def _list(self) -> None:
        top = os.path.commonpath([it.path.parent for it in self._entries])
        entries = sorted(self._entries, key=lambda it: not it.is_notable)
        rows = [(str(it.path.relative_to(top)), it.reason) for it in entries]
        view = FrameView(FrameModel())
        view.frames.set_frame(pl.DataFrame(rows, ["file", "reason"], orient="row"))
        view.horizontalHeader().setStretchLastSection(True)
        view.fit_columns()
        dialog = QDialog(self.window())
        dialog.setWindowTitle("Passed over")
        dialog.resize(860, 420)
        vbox(view, dialog_buttons(dialog, CLOSE), on=dialog)
        present(dialog)
