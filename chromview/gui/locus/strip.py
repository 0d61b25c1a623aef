"""The chromosome strip: where peaks move, and where the view is. Click or drag to go there."""

from functools import partial

from qtpy.QtCore import QRect, Qt
from qtpy.QtGui import QMouseEvent, QPainter

from chromview.figures.colors import faded
from chromview.figures.locus.strip import strip_figure
from chromview.gui.charts import ChartView
from chromview.gui.locus.moves import centred
from chromview.gui.session import Session
from chromview.gui.toolkit.painting import to_qcolor
from chromview.gui.toolkit.style import plain

_LEAST_BOX = 4
_CALLS = "Peaks that expand (above) and contract (below) along the chromosome"


class Strip(ChartView):
    def __init__(self, session: Session) -> None:
        super().__init__(session, fit_height=True)
        self._shown: object = None
        self._size = 0
        self._box = QRect()  # Where the view is.
        self.setFixedHeight(28)
        self.setMinimumWidth(90)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Chromosome")
        for signal in (session.study_changed, session.locus_changed, session.selection_changed):
            signal.connect(self._follow)
        self._follow()

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        theme, self._box = self._session.colors, self._view_box()
        if not self._box.isNull():
            painter.setPen(to_qcolor(theme.grid))
            painter.drawRect(0, 0, self.width() - 1, self.height() - 1)
            painter.setPen(to_qcolor(theme.accent))
            painter.setBrush(to_qcolor(faded(theme.accent, 0.22)))
            painter.drawRect(self._box)

    def _view_box(self) -> QRect:
        locus, room = self._session.locus, self.width() - 1
        if locus is None or not self._size:
            return QRect()
        width = max(_LEAST_BOX, round(locus.span * room / self._size))
        left = round((locus.start + locus.end) / 2 * room / self._size - width / 2)
        return QRect(min(max(0, left), room - width), 0, width, self.height() - 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._go(event, jump=True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._go(event, jump=False)

    def _go(self, event: QMouseEvent, jump: bool) -> None:
        locus = self._session.locus
        if locus and self._size and event.buttons() & Qt.MouseButton.LeftButton:
            middle = event.position().x() / self.width() * self._size
            self._session.go_to(centred(locus.chrom, middle, locus.span), jump)

    def _follow(self) -> None:
        study, locus, time = self._session.study, self._session.locus, self._session.selection.time
        wanted = study, locus and locus.chrom, time
        if wanted != self._shown:
            self._shown, genome = wanted, study and study.project.genome
            self._size = genome.sizes.get(locus.chrom, 0) if genome and locus else 0
            if study and locus and self._size:
                self.set_builder(partial(strip_figure, study, locus.chrom, self._size, time))
                what = "Genes along the chromosome" if study.genes is not None else locus.chrom
                what = (
                    _CALLS + (f", on the way to {time}" if time else "")
                    if study.boundaries
                    else what
                )
                self.setToolTip(plain(f"{what}. Click or drag to go there."))
            else:
                self.set_builder(None)
        if self._view_box() != self._box:
            self.redraw()
