"""The menu items that export. Their dialogs are imported when first opened."""

from collections.abc import Callable, Sequence

from qtpy.QtCore import Qt
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QWidget

from chromview.figures.exportable import Exportable
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import new_action
from chromview.gui.toolkit.prompts import present
from chromview_core.errors import InputError

Views = Callable[[], Sequence[Exportable]]


def export_actions(session: Session, parent: QWidget, exportables: Views) -> list[QAction]:
    """`exportables` gives the window's views as they are now, the one in front first."""
    exports = _Exports(session, parent, exportables)
    single = new_action(parent, "Export figure…", exports.single, "Ctrl+E", "export")
    compose = new_action(parent, "Compose figures…", exports.compose, picture="compose")
    batch = new_action(parent, "Export many loci…", exports.batch, picture="layers")
    tracks = new_action(parent, "Export tracks for IGV…", exports.tracks, picture="tracks")
    tips = {
        single: "Save a view as PDF, SVG or PNG",
        compose: "Put views together as lettered panels, and keep them in the project",
        batch: "Draw each locus of a set or BED file",
        tracks: "Save bigWig, BED and BEDPE files",
    }
    for action, tip in tips.items():
        action.setToolTip(tip)
        action.setStatusTip(tip)

    def refresh() -> None:
        study = session.study
        for action in tips:
            needs_genome = action in (batch, tracks)
            action.setEnabled(bool(study and (study.project.genome or not needs_genome)))

    session.study_changed.connect(refresh)
    refresh()
    return list(tips)


def style_action(session: Session, parent: QWidget) -> QAction:
    def open_dialog() -> None:
        from chromview.gui.export.style_dialog import StyleDialog

        present(StyleDialog(session, parent))

    return new_action(parent, "Colours and names…", open_dialog, picture="colour")


class _Exports:
    def __init__(self, session: Session, parent: QWidget, exportables: Views) -> None:
        self._session, self._parent, self._exportables = session, parent, exportables

    def views(self) -> list[Exportable]:
        """The window's, and those that otherwise need napari."""
        from chromview.workflows.panels import contact_view, heatmap_views

        views, study, locus = list(self._exportables()), self._session.study, self._session.locus
        if study:
            views += heatmap_views(study)
        if study and locus and study.project.design.select("contacts"):
            views.append(contact_view(study, locus))
        return views

    def single(self) -> None:
        from chromview.gui.export.single import ExportDialog

        present(ExportDialog(self._session, self._parent, self.views()))

    def compose(self) -> None:
        """It is not modal, so that panels can be collected from place to place."""
        from chromview.gui.export.composer import ComposeDialog
        from chromview.gui.export.shelf import Shelf

        dialog = next(
            (it for it in self._parent.findChildren(ComposeDialog) if it.isVisible()), None
        )
        if dialog is None:
            try:
                shelf = Shelf(self._session)
            except InputError as error:
                self._session.jobs.failed.emit("Reading the figures", error)
                return
            dialog = ComposeDialog(self._session, self._parent, self.views, shelf)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.show()
        dialog.raise_()

    def batch(self) -> None:
        from chromview.gui.export.batch import BatchDialog

        present(BatchDialog(self._session, self._parent))

    def tracks(self) -> None:
        from chromview.gui.export.tracks import TracksDialog

        present(TracksDialog(self._session, self._parent))
