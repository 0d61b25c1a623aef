"""The selected cluster: stepping through its members, renaming it and exporting it."""

from functools import partial

import polars as pl
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QInputDialog, QMenu, QSizePolicy, QToolButton, QWidget

from chromview.gui.clusters.members import FORMATS, ask_export, formats_of, members_of, show_member
from chromview.gui.session import LoopRef, RegionRef, Session
from chromview.gui.toolkit.controls import new_action
from chromview.gui.toolkit.layouts import FLUSH, hbox
from chromview.gui.toolkit.prompts import present
from chromview.gui.toolkit.style import label, plain, tool_button
from chromview.results.clusters import Clustering, Clusters


class MemberBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._clusters: Clusters | None = None
        self._clustering: Clustering | None = None
        self.number: int | None = None
        self._members = pl.DataFrame()
        self.next = new_action(self, "Next member of the cluster", partial(self._step, 1), "]")
        self.previous = new_action(
            self, "Previous member of the cluster", partial(self._step, -1), "["
        )
        self.rename = new_action(self, "Rename the cluster…", self._ask_name)
        self.clear = new_action(self, "Show all clusters", partial(session.select, cluster=None))
        self.export_menu = QMenu("Export cluster members", self)
        self.export_menu.aboutToShow.connect(self._fill_export_menu)
        self.status = label(role="muted")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        icons = {"previous": self.previous, "next": self.next, "edit": self.rename}
        self.buttons: dict[QAction, QToolButton] = {}
        for name, action in {**icons, "close": self.clear}.items():
            tip = f"{action.text()}   {action.shortcut().toString()}".strip()
            self.buttons[action] = tool_button(name, tip, act=action.trigger)
        export = tool_button("export", self.export_menu.title(), act=self.export_menu)
        hbox((self.status, 1), *self.buttons.values(), export, on=self, margins=FLUSH, spacing=0)
        session.selection_changed.connect(self._show_status)

    def menu_actions(self) -> list[QAction]:
        return [self.next, self.previous, self.rename, self.clear, self.export_menu.menuAction()]

    def show_cluster(
        self, clusters: Clusters | None, clustering: Clustering | None, number: int | None
    ) -> None:
        self._clusters, self._clustering, self.number = clusters, clustering, number
        self._members = members_of(clustering, number) if clustering and number else pl.DataFrame()
        self.export_menu.menuAction().setEnabled(clusters is not None)
        for action, button in self.buttons.items():
            is_step = action in (self.next, self.previous)
            action.setEnabled(bool(len(self._members) if is_step else number))
            button.setEnabled(action.isEnabled())
        self._show_status()

    def _show_status(self) -> None:
        text, tip, clustering = "Click a cluster", "", self._clustering
        if clustering and self.number:
            count, place = len(self._members), self._place()
            where = f"{count:,} members" if place is None else f"{place + 1:,} of {count:,}"
            text = f"Cluster {self.number}: {where}"
            tip = f"{clustering.names[self.number - 1]} ({clustering.noun})"
        self.status.setText(text)
        self.status.setToolTip(plain(tip))

    def _ask_name(self) -> None:
        clusters, clustering, number = self._clusters, self._clustering, self.number
        if not (clusters and clustering and number):
            return

        def rename(name: str) -> None:
            if self._clusters is clusters:  # A run may have finished meanwhile.
                self._session.set_clusters(clusters.with_name(clustering.name, number, name))

        dialog = QInputDialog(self)
        dialog.setWindowTitle(f"Rename cluster {number}")
        dialog.setLabelText("Name (leave it blank for the automatic one):")
        dialog.setTextValue(clustering.names[number - 1])
        dialog.textValueSelected.connect(rename)
        present(dialog)

    def _place(self) -> int | None:
        """Which of the selected cluster's members is the selected item."""
        item = self._session.selection.item
        if self._members.is_empty() or not isinstance(item, RegionRef | LoopRef):
            return None
        return self._members["name"].index_of(item.pair if isinstance(item, LoopRef) else item.name)

    def _step(self, direction: int) -> None:
        if self._clusters and len(self._members):
            place = self._place()
            place = min(0, direction) if place is None else place + direction
            member = self._members.row(place % len(self._members), named=True)
            show_member(self._session, self._clusters, member)

    def _fill_export_menu(self) -> None:
        clusters, clustering = self._clusters, self._clustering
        self.export_menu.clear()
        if clusters is None or clustering is None:
            return
        for number in dict.fromkeys((self.number, None)):
            self.export_menu.addSeparator()
            for format in formats_of(clusters, clustering):
                which = f"Cluster {number}" if number else "All clusters"
                ask = partial(ask_export, self, self._session, clusters, clustering, number, format)
                self.export_menu.addAction(f"{which}: {FORMATS[format][0]}…", ask)
