"""The design that a run will use, in its dialog."""

import math
from html import escape

from qtpy.QtCore import Qt
from qtpy.QtGui import QResizeEvent
from qtpy.QtWidgets import QTextBrowser

from chromview.workflows.outline import Outline

_MOST_LINES = 8


def outline_html(outline: Outline) -> str:
    rows = "".join(
        f'<tr><td style="padding-right: 12px"><b>{escape(heading)}</b></td>'
        f"<td>{escape(text)}</td></tr>"
        for heading, text in outline.rows()
    )
    return f'<table cellspacing="0" cellpadding="1">{rows}</table>'


class OutlineView(QTextBrowser):
    """As tall as its text, up to a limit."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The design of this run")
        self.document().setDocumentMargin(6)
        self.hide()

    def show_outline(self, outline: Outline | None) -> None:
        self.setHtml(outline_html(outline) if outline else "")
        self.setVisible(outline is not None)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        most = _MOST_LINES * self.fontMetrics().lineSpacing() + 12
        text, policy = math.ceil(self.document().size().height()), Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAsNeeded if text > most else policy.ScrollBarAlwaysOff
        )
        self.setFixedHeight(min(most, text) + 2 * self.frameWidth())
