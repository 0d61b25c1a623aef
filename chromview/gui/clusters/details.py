"""The inspector's page for a region or a loop."""

from collections.abc import Callable
from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QListWidget

from chromview.figures.clusters.trajectories import member_figure
from chromview.figures.description import Figure, Page
from chromview.figures.exportable import Exportable
from chromview.gui.clusters.members import pair_reference
from chromview.gui.clusters.region_facts import RegionFacts, facts_of
from chromview.gui.inspector_page import InspectorPage
from chromview.gui.session import Item, LoopRef, RegionRef, Session
from chromview.gui.toolkit.layouts import hbox
from chromview.gui.toolkit.style import label, tool_button
from chromview.results.clusters import Clusters
from chromview.results.study import Study
from chromview.workflows.panel_sources import member_view


class ClusterDetails(InspectorPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._time: str | None = None
        self._clusters: Clusters | None = None
        self._facts: RegionFacts | None = None
        self.select_cluster = tool_button(
            "clusters", "Select its cluster", act=self._select_cluster
        )
        self._related_title, self.related = label(role="muted"), QListWidget()
        self.related.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.related.clicked.connect(lambda index: self._select_pair(index.row()))
        self.related.activated.connect(lambda index: self._select_pair(index.row()))
        heading = hbox((self.title, 1), self.select_cluster)
        self._lay_out(heading, self.plot, self.text, self.place, self._related_title, self.related)
        self._show(None, None)
        self._refresh()

    def exportables(self) -> list[Exportable]:
        study, facts = self._session.study, self._facts
        if not (study and study.clusters and facts) or facts.members is None:
            return []
        ends = facts.members.select("^region2?$").row(0)
        names = study.clusters.regions["name"].gather(list(ends)).to_list()
        title = f"{facts.title}, {facts.place}"
        return [member_view(study, {"regions": names, "sides": facts.sides, "title": title})]

    def _builder(self) -> Callable[[Page], Figure] | None:
        clusters, facts = self._clusters, self._facts
        if clusters is None or facts is None or facts.members is None:
            return None
        members, time = facts.members, self._time
        return lambda page: member_figure(page, clusters, members, facts.sides, "", time)

    def _refresh(self) -> None:
        if self._session.selection.time != self._time:
            self._time = self._session.selection.time
            self.plot.set_builder(self._builder())
        super()._refresh()

    def _describe(self, study: Study | None, item: Item | None) -> None:
        if study and isinstance(item, RegionRef | LoopRef):
            show = partial(self._show, study.clusters)
            self._describing.start(lambda _: facts_of(study, item), show)
        else:
            self._show(None, None)

    def _show(self, clusters: Clusters | None, facts: RegionFacts | None) -> None:
        self._clusters, self._facts = clusters, facts
        facts = facts or RegionFacts("", "", [])
        self.title.setText(facts.title)
        self.place.setText(facts.place)
        self.text.setText("\n".join(facts.sentences))
        self.select_cluster.setVisible(facts.cluster is not None)
        self.plot.set_builder(self._builder())
        self.plot.setVisible(facts.members is not None)
        self._related_title.setText(facts.related_title)
        self.related.clear()
        self.related.addItems([text for text, _ in facts.related])
        if facts.members is not None and "name" in facts.members:
            names = [pair["name"] for _, pair in facts.related]
            shown = facts.members["name"][0]
            self.related.setCurrentRow(names.index(shown) if shown in names else -1)
        height = len(facts.related) * self.related.sizeHintForRow(0)
        self.related.setFixedHeight(height + 2 * self.related.frameWidth())
        for widget in (self._related_title, self.related):
            widget.setVisible(bool(facts.related))

    def _select_cluster(self) -> None:
        if self._facts:
            self._session.select(cluster=self._facts.cluster)

    def _select_pair(self, row: int) -> None:
        if self._clusters and self._facts:
            self._session.select(item=pair_reference(self._clusters, self._facts.related[row][1]))
