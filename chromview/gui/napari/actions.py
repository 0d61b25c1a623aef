"""The menu items that open napari."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from qtpy.QtCore import QEvent, QObject, Qt
from qtpy.QtGui import QAction, QGuiApplication
from qtpy.QtWidgets import QMessageBox, QWidget

from chromview.gui.napari.opengl import has_opengl
from chromview.gui.session import Session
from chromview.gui.toolkit.jobs import Job
from chromview.gui.toolkit.prompts import present
from chromview.gui.toolkit.style import icon
from chromview_core.runtime import Runtime

if TYPE_CHECKING:
    from chromview.gui.napari.viewer import StackViewer

Kind = Literal["heatmaps", "contacts"]

# They make no widget, so they need not hold up the window. napari imports the others on first use.
_SLOW_IMPORTS = ("napari.viewer", "vispy.scene", "scipy.ndimage", "pandas")
_NO_OPENGL = (
    "napari needs OpenGL 2.1, which this display does not offer. That is usual on a remote "
    "desktop and with X forwarding.\n\nEverything else works without it, and the same view can "
    "be drawn as a figure."
)


def napari_actions(session: Session, parent: QWidget) -> list[QAction]:
    return [ViewerAction(session, parent, "heatmaps"), ViewerAction(session, parent, "contacts")]


class ViewerAction(QAction):
    """Opens one kind of viewer, or raises it if it is open. It closes with the main window."""

    def __init__(self, session: Session, parent: QWidget, kind: Kind) -> None:
        subject = "Heatmaps" if kind == "heatmaps" else "Hi-C"
        picture = icon("heatmap" if kind == "heatmaps" else "layers")
        super().__init__(picture, f"{subject} over time in napari…", parent)
        self._session, self._window, self._kind = session, parent, kind
        self._job: Job | None = None
        self.viewer: StackViewer[Any] | None = None
        self.triggered.connect(self._start)
        session.study_changed.connect(self._refresh)
        parent.installEventFilter(self)
        self._refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Hide and not event.spontaneous() and self.viewer:
            viewer, self.viewer = self.viewer, None  # Closing it sends more events here.
            viewer.close_viewer()
        return False

    def _refresh(self) -> None:
        study = self._session.study
        design = study.project.design if study else None
        if self._kind == "heatmaps":
            usable = bool(design and design.libraries().times)
            tip = "Signal around thousands of peaks", "Needs reads or signal with time points"
        else:
            usable = bool(design and design.select("contacts"))
            tip = "Contact matrices around the locus", "Needs a .cool, .mcool or .hic file"
        self.setEnabled(usable)
        self.setToolTip(tip[not usable])
        self.setStatusTip(tip[not usable])

    def _start(self) -> None:
        if self.viewer:
            self.viewer.raise_viewer()
        elif self._job not in self._session.jobs.running:
            platform = QGuiApplication.platformName()
            self._job = self._session.jobs.start(
                "Starting napari", lambda runtime: _prepare(platform, runtime), self._open
            )

    def _open(self, can_draw: bool) -> None:
        if not can_draw:
            self._explain()
            return
        from chromview.gui.napari.contacts import ContactViewer
        from chromview.gui.napari.heatmaps import HeatmapViewer

        self.viewer = (HeatmapViewer if self._kind == "heatmaps" else ContactViewer)(self._session)
        self.viewer.destroyed.connect(self._forget)

    def _forget(self) -> None:
        self.viewer = None

    def _explain(self) -> None:
        box = QMessageBox(
            QMessageBox.Icon.Information, "chromview", _NO_OPENGL, parent=self._window
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.addButton(QMessageBox.StandardButton.Close)
        draw = box.addButton("Draw as a figure…", QMessageBox.ButtonRole.AcceptRole)
        draw.clicked.connect(self._draw)
        present(box)

    def _draw(self) -> None:
        from chromview.gui.export.single import ExportDialog
        from chromview.workflows.panels import contact_view, heatmap_views

        study, locus = self._session.study, self._session.locus
        if study and self._kind == "heatmaps":
            present(ExportDialog(self._session, self._window, heatmap_views(study)))
        elif study and locus:
            present(ExportDialog(self._session, self._window, [contact_view(study, locus)]))


def _prepare(platform: str, runtime: Runtime) -> bool:
    runtime.report("Looking for OpenGL")
    if not has_opengl(platform):
        return False
    for module in _SLOW_IMPORTS:
        runtime.report("Loading napari")
        import_module(module)
    runtime.report("Opening napari")
    return True
