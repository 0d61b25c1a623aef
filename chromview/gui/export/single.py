"""Exporting one view."""

from collections.abc import Sequence
from functools import partial

from qtpy.QtWidgets import QComboBox, QWidget

from chromview.figures.export import save_view
from chromview.figures.exportable import Exportable
from chromview.gui.export.dialog import FigureDialog, Plan
from chromview.gui.session import Session


class ExportDialog(FigureDialog):
    def __init__(self, session: Session, parent: QWidget, views: Sequence[Exportable]) -> None:
        super().__init__(session, parent, "Export figure")
        self._views = views
        self.view = QComboBox()
        self.view.addItems([view.title for view in views])
        self.view.setAccessibleName("View to export")
        self.view.currentIndexChanged.connect(self.refresh)
        self.choices.addWidget(self.view)

    def plan(self) -> Plan | str:
        if not self._views:
            return "There is nothing to draw yet. Add files to the project, or run an analysis."
        view = self._views[self.view.currentIndex()]
        return Plan(view, partial(save_view, view))
