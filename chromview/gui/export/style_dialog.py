"""The project's colours and clusters' names, which every view and export follows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from qtpy.QtGui import QColor
from qtpy.QtWidgets import QColorDialog, QDialog, QTreeWidgetItem, QWidget

from chromview.figures.colors import Color
from chromview.figures.style import with_choice
from chromview.figures.theme import Theme
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import CLOSE, dialog_buttons, push_button, show_text
from chromview.gui.toolkit.frames import swatch
from chromview.gui.toolkit.layouts import vbox
from chromview.gui.toolkit.prompts import ask_text, present
from chromview.gui.toolkit.style import label, list_view
from chromview.results.study import Study
from chromview_core.dynamics import DYNAMICS

_HINT = (
    "These hold in every view, legend and export of this project. Assays, time points and "
    "conditions are renamed in File › Edit samples."
)


@dataclass(frozen=True)
class Entry:
    group: str
    kind: str  # As in `figures.style`, or a clustering's name.
    name: str
    color: Color
    number: int = 0  # Of a cluster.


def entries(study: Study, theme: Theme) -> Iterator[Entry]:
    measured = study.project.design.select("reads", "signal", "table", "peaks").assays
    for group, kind, names, color in (
        ("Assays", "assay", filter(None, measured), theme.assay),
        ("Time points", "time", theme.known_times, theme.time_point),
        ("Conditions", "condition", theme.known_conditions, theme.condition),
        ("Dynamics", "dynamic", (it for it in DYNAMICS if it != "absent"), theme.dynamics.get),
    ):
        yield from (Entry(group, kind, name, color(name) or "") for name in names)
    for kind, clustering in study.clusters.clusterings.items() if study.clusters else ():
        colors = theme.cluster_colors(clustering)
        for number, name in enumerate(clustering.names, 1):
            yield Entry(f"Clusters: {kind}", kind, name, colors[number], number)


class StyleDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Colours and names")
        self._session = session
        self.rows: list[tuple[QTreeWidgetItem, Entry]] = []
        self.tree, self.clash = list_view("Name"), label(role="error", wrap=True)
        self.tree.setHeaderHidden(True)
        self.recolor = push_button("Colour…", self._ask_color)
        self.rename = push_button("Rename…", self._ask_name)
        self.reset = push_button("Default", self._reset, "Go back to the usual colour and name")
        buttons = dialog_buttons(self, CLOSE, self.recolor, self.rename, self.reset)
        vbox(label(_HINT, "muted", wrap=True), self.tree, self.clash, buttons, on=self)
        self.resize(440, 580)

        self.tree.itemDoubleClicked.connect(self._ask_color)
        self.tree.currentItemChanged.connect(self._selected)
        session.study_changed.connect(self._fill)
        session.theme_changed.connect(self._fill)
        self._fill()

    def _entry(self) -> Entry | None:
        return next((entry for item, entry in self.rows if item is self.tree.currentItem()), None)

    def _fill(self) -> None:
        study, before = self._session.study, self._entry()
        place = next((at for at, (_, it) in enumerate(self.rows) if it is before), 0)
        listed, self.rows = list(entries(study, self._session.colors)) if study else [], []
        self.tree.clear()
        for group, own in groupby(listed, lambda it: it.group):
            heading = QTreeWidgetItem(self.tree, [group])
            for entry in own:
                item = QTreeWidgetItem(heading, [f"{entry.number or ''}  {entry.name}".strip()])
                item.setIcon(0, swatch(entry.color))
                self.rows.append((item, entry))
        self.tree.expandAll()
        if place < len(self.rows):
            self.tree.setCurrentItem(self.rows[place][0])
        self._selected()

    def _selected(self) -> None:
        entry = self._entry()
        self.recolor.setEnabled(entry is not None)
        self.reset.setEnabled(entry is not None)
        self.rename.setEnabled(bool(entry and entry.number))
        grey = self._session.colors.steady  # It is meant to be shared.
        own = entry and entry.color != grey and entry.color
        twins = [it.name for _, it in self.rows if it is not entry and it.color == own]
        show_text(self.clash, f"This is also the colour of {', '.join(twins)}." if twins else "")

    def _ask_color(self) -> None:
        if entry := self._entry():
            dialog = QColorDialog(QColor(entry.color), self)
            dialog.colorSelected.connect(lambda color: self._set_color(entry, color.name()))
            present(dialog)

    def _ask_name(self) -> None:
        if entry := self._entry():
            title = f"Rename cluster {entry.number}"
            ask_text(self, title, "Name:", entry.name, lambda name: self._set_name(entry, name))

    def _reset(self) -> None:
        if entry := self._entry():
            self._set_color(entry, "")
            self._set_name(entry, "")

    def _set_color(self, entry: Entry, color: str) -> None:
        session = self._session
        if not entry.number:
            session.set_style(with_choice(session.style, entry.kind, entry.name, color))
        elif session.study and (clusters := session.study.clusters):
            session.set_clusters(clusters.with_color(entry.kind, entry.number, color))

    def _set_name(self, entry: Entry, name: str) -> None:
        if entry.number and self._session.study and (clusters := self._session.study.clusters):
            self._session.set_clusters(clusters.with_name(entry.kind, entry.number, name))
