"""What the figure dialogs share: settings beside a live preview, and saving in the background."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from qtpy.QtCore import QPointF, QRectF, QSize, Qt, QTimer, Signal
from qtpy.QtGui import QImage, QPainter, QPaintEvent, QPalette, QResizeEvent, QShowEvent
from qtpy.QtWidgets import QDialog, QVBoxLayout, QWidget

from chromview.figures.description import POINTS_PER_MM, Figure, Page
from chromview.figures.export import Output, build_to_fit, format_of
from chromview.figures.exportable import Exportable
from chromview.gui.export.settings import PageSettings
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import CLOSE, dialog_buttons, push_button, show_text
from chromview.gui.toolkit.errors import as_sentence
from chromview.gui.toolkit.jobs import Job
from chromview.gui.toolkit.layouts import FLUSH, STRETCH, hbox, holder, vbox
from chromview.gui.toolkit.painting import load_fonts, render
from chromview.gui.toolkit.prompts import ask_target
from chromview.gui.toolkit.style import label, primary
from chromview.results.wording import capitalized
from chromview_core.runtime import Progress, Runtime
from chromview_core.safe_text import file_name

Save = Callable[[Path, Output, Runtime], list[Path]]

_DRAWING, _SAVING = "Drawing the preview", "Saving the figure"
_MARGIN = 14
_LARGEST_ZOOM = 2.5
_TYPING_MS = 120


@dataclass(frozen=True)
class Plan:
    """A snapshot of what a dialog would preview and save."""

    preview: Exportable
    save: Save


class Preview(QWidget):
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        self.message = ""
        self.setMinimumSize(360, 300)

    def show_outcome(self, image: QImage | None, message: str = "") -> None:
        self.image, self.message = image, message
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().color(QPalette.ColorRole.Mid))
            if self.image is None:
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(40, 0, -40, 0), flags, self.message)
                return
            painter.drawImage(self.sheet().topLeft().toPoint(), self.image)

    def sheet(self) -> QRectF:
        """Where the picture is."""
        sheet = QRectF(QPointF(), self.image.deviceIndependentSize()) if self.image else QRectF()
        sheet.moveCenter(QRectF(self.rect()).center())
        return sheet


class FigureDialog(QDialog):
    previewed = Signal()
    saved = Signal(object)  # The paths written.

    closes_when_saved = True

    def __init__(
        self, session: Session, parent: QWidget, title: str, preview: Preview | None = None
    ) -> None:
        super().__init__(parent)
        load_fonts()
        self.setWindowTitle(title)
        self.session = session
        self.figure: Figure | None = None
        self._drawing: Job | None = None
        self._saving: Job | None = None
        self._stale = False
        self._timer = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._timer.timeout.connect(self._draw)

        self.settings = PageSettings(session.recall("export", {}), session.styled)
        self.preview = preview or Preview()
        self.status, self.problem = label(role="muted", wrap=True), label(role="error", wrap=True)
        self.problem.hide()
        self.save_button = primary(push_button("Save…", self._ask_where))
        buttons = dialog_buttons(self, CLOSE, self.save_button)
        self.save_button.setEnabled(False)
        self.save_button.setDefault(True)

        self.choices = QVBoxLayout()  # For what each dialog draws.
        below = self.problem, self.status, buttons
        self.column = vbox(self.choices, self.settings, STRETCH, *below, margins=FLUSH, spacing=10)
        side = holder(self.column)
        side.setFixedWidth(310)
        hbox((self.preview, 1), side, on=self, spacing=14)
        self.resize(QSize(1180, 700).boundedTo(self.screen().availableSize() * 0.92))
        self.settings.changed.connect(self.refresh)
        self.preview.resized.connect(self.refresh)
        session.theme_changed.connect(self.refresh)

    def plan(self) -> Plan | str:
        """What is chosen now, or else what the user has yet to choose."""
        raise NotImplementedError

    def refresh(self) -> None:
        self._stale = True
        self._timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def done(self, result: int) -> None:
        self._timer.stop()
        self._stale = False
        for job in (self._drawing, self._saving):
            if job:
                job.abandon()
        self.session.save()
        super().done(result)

    def _draw(self) -> None:
        """One drawing at a time; the latest request waits its turn."""
        if not self._stale or self._drawing:
            return
        self._stale = False
        plan = self.plan()
        if isinstance(plan, str):
            self._show_nothing(plan)
            return
        page, ratio = self.settings.output().page, self.devicePixelRatioF()
        work = partial(_preview, plan.preview, page, self.preview.size(), ratio)
        self.status.setText("Drawing…")
        self._drawing = self.session.jobs.start(
            _DRAWING, lambda _: work(), self._show, self._failed, quiet=True
        )
        self._drawing.finished.connect(self._drawn)

    def _drawn(self) -> None:
        self._drawing = None
        self._draw()

    def _show(self, drawn: tuple[Figure, QImage]) -> None:
        figure, output = drawn[0], self.settings.output()
        self.figure = figure
        self.preview.show_outcome(drawn[1])
        self.settings.show_height(figure.height)
        text = f"{figure.width / POINTS_PER_MM:.1f} × {figure.height / POINTS_PER_MM:.1f} mm"
        if self.settings.format.currentText() == "PNG":
            width, height = (
                round(side / 72 * output.dpi) for side in (figure.width, figure.height)
            )
            text += f", {width:,} × {height:,} pixels"
        self.status.setText(text)
        self.save_button.setEnabled(self._saving is None)
        self.previewed.emit()

    def _show_nothing(self, why: str) -> None:
        self.figure = None
        self.preview.show_outcome(None, capitalized(why))
        self.status.clear()
        self.save_button.setEnabled(False)
        self.previewed.emit()

    def _failed(self, error: BaseException) -> None:
        self._show_nothing(as_sentence(self.session.jobs.explained(_DRAWING, error)))

    def _ask_where(self) -> None:
        plan, output = self.plan(), self.settings.output()
        if isinstance(plan, Plan):
            name = f"{file_name(plan.preview.title)}.{self.settings.format.currentText().lower()}"
            ask_target(self, self.windowTitle(), name, lambda path: self._save(plan, output, path))

    def _save(self, plan: Plan, output: Output, path: Path) -> None:
        def work(runtime: Runtime) -> list[Path]:
            format_of(path)
            return plan.save(path, output, runtime)

        self.session.remember("export", self.settings.state())
        self.problem.hide()
        self.save_button.setEnabled(False)
        self._saving = self.session.jobs.start(_SAVING, work, self._saved, self._unsaved)
        self._saving.progressed.connect(self._progressed)
        self._saving.finished.connect(self._saving_ended)

    def _progressed(self, progress: Progress) -> None:
        share = "" if progress.fraction is None else f" {progress.fraction:.0%}"
        self.status.setText(f"{progress.stage}…{share}")

    def _saving_ended(self) -> None:
        self._saving = None
        self.save_button.setEnabled(self.figure is not None)

    def _saved(self, paths: list[Path]) -> None:
        others = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
        self.session.message.emit(f"Saved {paths[0]}{others}")
        self.status.setText(f"Saved {paths[0].name}{others}")
        self.saved.emit(paths)
        if self.closes_when_saved:
            self.accept()

    def _unsaved(self, error: BaseException) -> None:
        """The dialog stays open with its settings, so that the user can try again."""
        self.status.clear()
        show_text(self.problem, as_sentence(self.session.jobs.explained(_SAVING, error)))


def _preview(view: Exportable, page: Page, size: QSize, ratio: float) -> tuple[Figure, QImage]:
    figure = build_to_fit(view, page)
    across, down = size.width() - 2 * _MARGIN, size.height() - 2 * _MARGIN
    zoom = min(across / figure.width, down / figure.height, _LARGEST_ZOOM)
    # Drawn larger and then shrunk, thin lines and bars weigh what they will in print.
    large = render(figure, ratio, 2 * zoom)
    smooth = Qt.TransformationMode.SmoothTransformation
    return figure, large.scaledToWidth(max(1, large.width() // 2), smooth)
