"""The Clusters dock: every cluster's trajectory, the choice of K, and the selected cluster."""

from functools import partial

import polars as pl
from qtpy.QtCore import QPoint, QSignalBlocker, QSize, Qt
from qtpy.QtGui import QAction, QResizeEvent
from qtpy.QtWidgets import QComboBox, QHBoxLayout, QMenu, QSpinBox, QStackedLayout, QWidget

from chromview.figures.clusters import PANELS, SPLIT_PANELS
from chromview.figures.clusters.funnel import funnel_figure
from chromview.figures.clusters.lineage import lineage_figure
from chromview.figures.clusters.profiles import side_names
from chromview.figures.clusters.selection import selection_note
from chromview.figures.clusters.trajectories import splits, trajectories_figure
from chromview.figures.exportable import Exportable
from chromview.figures.picking import Hit
from chromview.gui.clusters.k_curve import KCurve
from chromview.gui.clusters.member_bar import MemberBar
from chromview.gui.clusters.plots import Plots, looks_menu
from chromview.gui.session import ClusterRef, Session
from chromview.gui.toolkit.controls import refill
from chromview.gui.toolkit.frames import TOOLTIP
from chromview.gui.toolkit.layouts import FLUSH, hbox, holder, vbox
from chromview.gui.toolkit.style import EmptyState, plain, tool_button
from chromview.results.clusters import SIDES, Clustering, Clusters
from chromview.results.glossary import explained

_SPLIT_TITLES = {"": "Trajectories", "set": "Init, multi", "condition": "Conditions"}
_FUNNEL, _LINEAGE = "funnel", "lineage"
_OTHER_VIEWS = {_FUNNEL: "Funnel", _LINEAGE: "Lineage"}
_HEIGHT_FOR_CURVE = 440  # In a lower dock, the curve starts folded away.
_STATE = "clusters-panel"


class ClustersPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._clusters: Clusters | None = None
        self._time: str | None = None
        self._frame, self.bar, self.curve = Plots(session), MemberBar(session), KCurve(session)
        self.plots = self._frame.view
        tip = "The scale and form of the trajectories"
        self.looks = tool_button("more", tip, act=looks_menu(session, self))
        tools = hbox((self.bar, 1), self.looks, self.curve.fold, margins=(8, 1, 4, 1), spacing=0)
        content = vbox(
            self._choices(), (self._frame, 1), tools, self.curve, margins=FLUSH, spacing=0
        )
        self._pages = QStackedLayout(self)
        hint = "Press Clusters… to group regions by how their marks change over time."
        self._pages.addWidget(EmptyState("clusters", "No clusters yet", hint))
        self._pages.addWidget(holder(content))

        self.plots.clicked.connect(self._plot_clicked)
        self.plots.double_clicked.connect(self._plot_double_clicked)
        self.plots.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.plots.customContextMenuRequested.connect(self._open_menu)
        self.curve.clicked.connect(self._curve_clicked)
        session.study_changed.connect(self._study_changed)
        session.selection_changed.connect(self._selection_changed)
        self._study_changed()

    def sizeHint(self) -> QSize:
        return QSize(380, 620)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.curve.set_room(self.height() >= _HEIGHT_FOR_CURVE)

    @property
    def clustering(self) -> Clustering | None:
        """The one shown."""
        return self._clusters.clusterings[self.which.currentData()] if self._clusters else None

    def exportables(self) -> list[Exportable]:
        study, clustering = self._session.study, self.clustering
        if study is None or study.clusters is None or clustering is None:
            return []
        titles = {
            f"{SPLIT_PANELS[split]}-{clustering.name}": (
                f"Clusters: {_SPLIT_TITLES[split].lower()}" if split else "Cluster trajectories"
            )
            for split in ("", *splits(study.clusters, clustering))
        }
        titles |= {f"model-selection-{clustering.name}": "AIC and BIC"} | _OTHER_VIEWS
        return [
            Exportable(title, partial(PANELS[name], study), source=name)
            for name, title in titles.items()
        ]

    def menu_actions(self) -> list[QAction]:
        return self.bar.menu_actions()

    def _choices(self) -> QHBoxLayout:
        self.which, self.view = QComboBox(), QComboBox()
        for box, name in ((self.which, "What was clustered"), (self.view, "What to show")):
            box.setToolTip(name)
            box.setAccessibleName(name)
            box.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
        self.k = QSpinBox(prefix="K = ")
        self.k.setKeyboardTracking(False)
        self.k.setFixedWidth(self.k.fontMetrics().horizontalAdvance("K = 000") + 30)
        self.k.setAccessibleName("Number of clusters")
        self.which.activated.connect(self._clustering_chosen)
        self.view.activated.connect(self._draw_plots)
        self.k.valueChanged.connect(self._switch_k)
        return hbox((self.which, 1), (self.view, 1), self.k, margins=(6, 4, 6, 4), spacing=4)

    def _study_changed(self) -> None:
        study = self._session.study
        self._clusters = clusters = study.clusters if study else None
        self._pages.setCurrentIndex(clusters is not None)
        self.which.clear()
        for name in clusters.clusterings if clusters else ():
            sides = SIDES[name]
            short = f"{sides[0][0]}–{sides[-1][0]}".upper() + " pairs"
            self.which.addItem(short if len(sides) == 2 else name.capitalize(), name)
            self.which.setItemData(self.which.count() - 1, name.capitalize(), TOOLTIP)
        self.which.setCurrentIndex(max(0, self.which.findData(self._session.recall(_STATE))))
        self._show_clustering()

    def _clustering_chosen(self) -> None:
        self._session.remember(_STATE, self.which.currentData())
        if self._selected() is None:
            self._session.select(cluster=None)
        self._show_clustering()

    def _show_clustering(self) -> None:
        clusters, clustering, view = self._clusters, self.clustering, self.view.currentData()
        self.view.clear()
        self.curve.show_clustering(clustering, self.height() >= _HEIGHT_FOR_CURVE)
        if clusters and clustering:
            titles: dict[str, str] = {
                it: _SPLIT_TITLES[it] for it in ("", *splits(clusters, clustering))
            }
            titles |= _OTHER_VIEWS
            refill(self.view, titles, "condition" if view is None else view)
            with QSignalBlocker(self.k):
                self.k.setRange(clustering.ks[0], clustering.ks[-1])
                self.k.setValue(clustering.k)
            self.k.setToolTip(plain(explained(selection_note(clustering), "K")))
        self._show_cluster()

    def _selected(self) -> int | None:
        chosen, clustering = self._session.selection.cluster, self.clustering
        if chosen and clustering and chosen.clustering == clustering.name:
            return chosen.number if chosen.number <= clustering.k else None
        return None

    def _selection_changed(self) -> None:
        chosen = self._session.selection.cluster
        index = self.which.findData(chosen.clustering) if chosen else -1
        if index not in (-1, self.which.currentIndex()):
            self.which.setCurrentIndex(index)
            self._clustering_chosen()
        elif self._selected() != self.bar.number:
            self._show_cluster()
        elif self._session.selection.time != self._time:
            self._draw_plots()

    def _show_cluster(self) -> None:
        self.bar.show_cluster(self._clusters, self.clustering, self._selected())
        self._frame.scroll_to(self.bar.number)
        self._draw_plots()

    def _draw_plots(self) -> None:
        clusters, clustering, view = self._clusters, self.clustering, self.view.currentData()
        self._frame.times, self._time = (), self._session.selection.time
        if clusters is None or clustering is None:
            self._frame.set_builder(None)
        elif view == _FUNNEL:
            self._frame.set_builder(partial(funnel_figure, clusters=clusters, headed=False))
        elif view == _LINEAGE:
            self._frame.set_builder(partial(lineage_figure, lineage=clusters.lineage))
        else:
            number, time = self.bar.number, self._time
            self._frame.times, self._frame.sides = clusters.lineage.times, side_names(clustering)
            self._frame.set_builder(
                lambda page: trajectories_figure(
                    page, clusters, clustering, view, number, headed=False, time=time
                )
            )

    def _cluster_at(self, hit: Hit | None) -> ClusterRef | None:
        clustering = self.clustering
        # The plots may still be those of another K.
        if hit and clustering and hit.panel.tag in range(1, clustering.k + 1):
            return ClusterRef(clustering.name, hit.panel.tag)
        return None

    def _plot_clicked(self, hit: Hit) -> None:
        if self._clusters and self.view.currentData() == _FUNNEL and hit.id is not None:
            self._list_dropped(self._clusters, hit.id)
        elif chosen := self._cluster_at(hit):
            self._session.select(cluster=None if chosen.number == self.bar.number else chosen)

    def _plot_double_clicked(self, hit: Hit) -> None:
        if chosen := self._cluster_at(hit):
            self._session.select(cluster=chosen)
            self.bar.rename.trigger()

    def _open_menu(self, position: QPoint) -> None:
        if chosen := self._cluster_at(self.plots.pick(position.toPointF())):
            self._session.select(cluster=chosen)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self.menu_actions())
        menu.popup(self.plots.mapToGlobal(position))

    def _list_dropped(self, clusters: Clusters, row: int) -> None:
        step = clusters.funnel.row(row, named=True)
        table = clusters.regions if step["unit"] == "regions" else clusters.loops.drop("times")
        dropped = table.filter(pl.col("dropped") == step["step"], pl.col("chrom").is_not_null())
        if len(dropped):
            self._session.loci_requested.emit(f"Dropped {step['unit']}: {step['step']}", dropped)

    def _curve_clicked(self, hit: Hit) -> None:
        if hit.id is not None:
            self.k.setValue(hit.id)

    def _switch_k(self, k: int) -> None:
        clusters, clustering = self._clusters, self.clustering
        if clusters and clustering and k in clustering.ks and k != clustering.k:
            self._session.select(cluster=None)  # Its number means another cluster at another K.
            self._session.set_clusters(clusters.with_k(clustering.name, k))
