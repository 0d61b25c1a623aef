"""The AIC and BIC curve under the clusters, with the button that folds it away."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QSizePolicy

from chromview.figures.clusters.selection import selection_figure
from chromview.gui.charts import ChartView
from chromview.gui.clusters.plots import FONT_SIZE
from chromview.gui.session import Session
from chromview.gui.toolkit.style import tool_button
from chromview.results.clusters import Clustering


class KCurve(ChartView):
    def __init__(self, session: Session) -> None:
        super().__init__(session, font_size=FONT_SIZE - 1)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._is_wanted: bool | None = None  # Until the user says, the room decides.
        self._has_curve = False
        self.fold = tool_button("chart", "Show or hide the AIC/BIC curve", act=self._fold_clicked)
        self.fold.setCheckable(True)

    def show_clustering(self, clustering: Clustering | None, has_room: bool) -> None:
        self._has_curve = clustering is not None and len(clustering.ks) > 1
        self.set_builder(
            partial(selection_figure, clustering=clustering, headed=False) if clustering else None
        )
        self.set_room(has_room)

    def set_room(self, has_room: bool) -> None:
        self.fold.setVisible(self._has_curve)
        self.fold.setChecked(has_room if self._is_wanted is None else self._is_wanted)
        self.setVisible(self._has_curve and self.fold.isChecked())

    def _fold_clicked(self) -> None:
        self._is_wanted = self.fold.isChecked()
        self.setVisible(self._is_wanted)
