"""A menu for each way to filter the table. Its button stays lit while it is in use."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from qtpy.QtCore import Signal
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QInputDialog, QLineEdit, QMenu, QToolButton, QWidget

from chromview.gui.session import Session
from chromview.gui.toolkit.controls import add_tick
from chromview.gui.toolkit.frames import swatch
from chromview.gui.toolkit.layouts import FLUSH, hbox
from chromview.gui.toolkit.prompts import present
from chromview.gui.toolkit.style import icon, literal, menu_button, tool_button
from chromview.queries.change_filters import offered_ways
from chromview.queries.filters import Filter, chosen_steps, overall_way, way_to
from chromview.results.boundary_lists import AGREEMENT_COLUMNS
from chromview.results.changes import cell_label
from chromview.results.comparisons import comparison_title, distinct_comparisons
from chromview.results.kind import Listing
from chromview.results.wording import bases, capitalized, step_name
from chromview_core.dynamics import DYNAMICS
from chromview_core.lineage import Lineage

_FIRST_WORDS = ("present", "absent")


class FilterBar(QWidget):
    edited = Signal()  # By the user.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._listing: Listing | None = None
        self.filter = Filter()
        self.search = QLineEdit(placeholderText="Gene or name", clearButtonEnabled=True)
        self.search.setToolTip("The beginning of a name, or a list of whole names")
        self.search.setFixedWidth(128)
        self.search.textChanged.connect(self._type)
        clear = partial(self._edit, **vars(Filter()))
        self.clear_button = tool_button("close", "Clear all filters", act=clear)
        self.buttons: dict[str, QToolButton] = {}
        for name, tip, fill in (
            ("Dynamic", "What happens at each step", self._fill_dynamic),
            ("Change", "What is compared, and which way it goes", self._fill_change),
            ("q", "How sure the change is", self._fill_q),
            ("log2", "How large the change is", self._fill_log2),
            ("Level", "How strong the signal is", self._fill_level),
            ("TSS", "Distance to a transcription start", self._fill_tss),
            ("Posterior", "How sure the call is", self._fill_posterior),
            ("Width", "How much the width changes", self._fill_width),
            ("Cluster", "Members of a cluster, or what overlaps them", self._fill_cluster),
            ("Replicates", "How many replicates make the same call", self._fill_replicates),
        ):
            menu = QMenu(self)
            menu.aboutToShow.connect(partial(_refill, menu, fill))
            button = self.buttons[name] = menu_button(name, tip, menu)
            button.setCheckable(True)
        parts = self.search, *self.buttons.values(), self.clear_button
        hbox(*parts, on=self, margins=FLUSH, spacing=2)

    def set_listing(self, listing: Listing) -> None:
        self._listing = listing
        self.set_filter(self.filter)

    def set_filter(self, wanted: Filter) -> None:
        self.filter = wanted
        if self.search.text() != wanted.text:
            self.search.setText(wanted.text)
        self.clear_button.setVisible(wanted != Filter())
        listing, study = self._listing, self._session.study
        if listing is None or study is None:
            return
        near = wanted.within_tss is not None or wanted.beyond_tss is not None
        agreeing = wanted.replicates_agree or wanted.replicates_agree_equal_depth
        moving = chosen_steps(listing, wanted) or overall_way(listing, wanted)
        is_tested = listing.layout is not None
        for name, is_offered, in_use in (
            ("Dynamic", listing.lineage is not None, moving),
            ("Change", is_tested, wanted.comparison or wanted.way),
            ("q", is_tested and listing.offers("q"), wanted.q),
            ("log2", is_tested, wanted.log2),
            ("Level", is_tested, wanted.level),
            ("TSS", listing.offers("tss_distance") or listing.lineage is not None, near),
            ("Posterior", listing.offers("posterior"), wanted.posterior),
            ("Width", listing.offers("width_change"), wanted.width_change),
            ("Cluster", study.clusters is not None, wanted.cluster),
            ("Replicates", any(map(listing.offers, AGREEMENT_COLUMNS)), agreeing),
        ):
            self.buttons[name].setVisible(is_offered)
            self.buttons[name].setChecked(bool(in_use))

    def _type(self, text: str) -> None:
        if text != self.filter.text:
            self._edit(text=text)

    def _edit(self, **changes: Any) -> None:
        self.set_filter(replace(self.filter, **changes))
        self.edited.emit()

    def _offer(self, menu: QMenu, text: str, **changes: Any) -> QAction:
        is_on = replace(self.filter, **changes) == self.filter
        return add_tick(menu, literal(text), partial(self._edit, **changes), is_on)

    def _offer_numbers(
        self, menu: QMenu, field: str, words: str, values: Sequence[float], **others: str | None
    ) -> None:
        """Whole numbers are bases, and values that are all below 1 probabilities."""
        is_bases = isinstance(values[0], int)
        for value in values:
            text = f"{words} {bases(int(value)) if is_bases else format(value, 'g')}"
            self._offer(menu, text, **{field: value}, **others)

        def ask() -> None:
            dialog = QInputDialog(self)
            dialog.setWindowTitle("Filter")
            dialog.setLabelText(f"{words} (bases):" if is_bases else f"{words}:")
            dialog.setDoubleDecimals(0 if is_bases else 4)
            dialog.setDoubleRange(0, 1 if max(values) < 1 else 1e9)
            dialog.setDoubleStep(100 if is_bases else 0.01)
            dialog.setDoubleValue(getattr(self.filter, field) or values[0])
            dialog.doubleValueSelected.connect(
                lambda value: self._edit(**{field: int(value) if is_bases else value}, **others)
            )
            present(dialog)

        menu.addAction(f"{words}…", ask)

    def _fill_dynamic(self, menu: QMenu) -> None:
        assert self._listing is not None and self._listing.lineage is not None
        lineage, chosen = self._listing.lineage, self.filter.dynamics
        self._offer(menu, "Any", dynamics={}, overall=())
        for index, time in enumerate(lineage.times):
            words = list(chosen.get(time, ()))
            name = step_name(lineage, index)
            title = capitalized(name) + (f": {', '.join(words)}" if words else "")
            step = menu.addMenu(literal(title))
            rest = {other: it for other, it in chosen.items() if other != time}
            self._offer(step, "Any", dynamics=rest)
            for word in DYNAMICS if index else _FIRST_WORDS:
                toggled = [it for it in words if it != word] if word in words else [*words, word]
                dynamics = {**rest, time: toggled} if toggled else rest
                self._offer_word(step, word, word in words, dynamics=dynamics)
        if len(lineage.times) > 2:
            menu.addSeparator()
            _add_menu(menu, "Over several steps", partial(self._fill_stretches, lineage))

    def _fill_stretches(self, lineage: Lineage, menu: QMenu) -> None:
        self._offer(menu, "Any", overall=())
        ways = (way_to(lineage, time) for time in range(len(lineage.times)))
        for ends in sorted((first, way[-1]) for way in ways for first in way[:-2]):
            first, last = (lineage.times[time] for time in ends)
            *chosen, word = self.filter.overall or [""]
            title = f"From {first} to {last}" + (f": {word}" if chosen == [first, last] else "")
            _add_menu(menu, title, partial(self._fill_overall, first, last))

    def _fill_overall(self, first: str, last: str, menu: QMenu) -> None:
        for word in DYNAMICS:
            is_on = tuple(self.filter.overall) == (first, last, word)
            self._offer_word(menu, word, is_on, overall=() if is_on else (first, last, word))

    def _offer_word(self, menu: QMenu, word: str, is_on: bool, **changes: Any) -> None:
        colour = self._session.colors.dynamics[word]
        action = self._offer(menu, word.capitalize(), **changes)
        action.setIcon(icon("check") if is_on else swatch(colour))

    def _fill_change(self, menu: QMenu) -> None:
        assert self._listing is not None and self._listing.layout is not None
        layout = self._listing.layout
        self._offer(menu, "Any", way="", comparison="")
        self._fill_ways("", menu)
        menu.addSeparator()
        for key, comparison in distinct_comparisons(layout).items():
            title = comparison_title(layout, comparison)
            chosen = f": {self.filter.way or 'all'}" if self.filter.comparison == key else ""
            _add_menu(menu, title + chosen, partial(self._fill_ways, key))

    def _fill_ways(self, key: str, menu: QMenu) -> None:
        assert self._listing is not None
        if key:
            self._offer(menu, "All, with these numbers", way="", comparison=key)
        for way in offered_ways(self._listing, Filter(comparison=key)):
            self._offer(menu, way.capitalize(), way=way, comparison=key)

    def _fill_q(self, menu: QMenu) -> None:
        self._offer(menu, "Any", q=None)
        self._offer_numbers(menu, "q", "At most", (0.05, 0.01, 0.001))

    def _fill_log2(self, menu: QMenu) -> None:
        self._offer(menu, "Any", log2=None)
        self._offer_numbers(menu, "log2", "At least", (0.5, 1.0, 2.0, 3.0))

    def _fill_level(self, menu: QMenu) -> None:
        assert self._listing is not None and self._listing.layout is not None
        self._offer(menu, "Any", level=None, level_at="")
        self._fill_levels("", menu)
        menu.addSeparator()
        for cell in self._listing.layout.cells:
            _add_menu(menu, f"At {cell}", partial(self._fill_levels, cell_label(cell)))

    def _fill_levels(self, cell: str, menu: QMenu) -> None:
        self._offer_numbers(menu, "level", "At least", (5.0, 10.0, 50.0, 100.0), level_at=cell)

    def _fill_tss(self, menu: QMenu) -> None:
        if self._listing and not self._listing.offers("tss_distance"):
            menu.addAction("Drop in a gene annotation (GTF, BED12) first").setEnabled(False)
            return
        self._offer(menu, "Any distance", within_tss=None, beyond_tss=None)
        self._offer(menu, "Over a TSS", within_tss=0, beyond_tss=None)
        self._offer_numbers(menu, "within_tss", "Within", (1000, 5000, 50_000), beyond_tss=None)
        menu.addSeparator()
        self._offer_numbers(menu, "beyond_tss", "Farther than", (1000, 5000), within_tss=None)

    def _fill_posterior(self, menu: QMenu) -> None:
        self._offer(menu, "Any", posterior=None)
        self._offer_numbers(menu, "posterior", "At least", (0.8, 0.9, 0.95, 0.99))

    def _fill_width(self, menu: QMenu) -> None:
        self._offer(menu, "Any", width_change=None)
        self._offer_numbers(menu, "width_change", "Changes by at least", (500, 1000, 2000, 5000))

    def _fill_cluster(self, menu: QMenu) -> None:
        study, theme = self._session.study, self._session.colors
        assert study is not None and study.clusters is not None
        self._offer(menu, "Any", cluster=None)
        for name, clustering in study.clusters.clusterings.items():
            alone = len(study.clusters.clusterings) == 1
            place = menu if alone else menu.addMenu(name.capitalize())
            colors = theme.cluster_colors(clustering)
            for number, title in enumerate(clustering.names, 1):
                action = self._offer(place, f"{number}  {title}", cluster=(name, number))
                action.setIcon(icon("check") if action.isChecked() else swatch(colors[number]))

    def _fill_replicates(self, menu: QMenu) -> None:
        listing = self._listing
        assert listing is not None
        nothing = dict.fromkeys(AGREEMENT_COLUMNS)
        self._offer(menu, "Any", **nothing)
        for column, suffix in zip(AGREEMENT_COLUMNS, ("", " at equal depth"), strict=True):
            if listing.offers(column):
                for count in range(1, listing.largest(column) + 1):
                    self._offer(menu, f"At least {count}{suffix}", **{**nothing, column: count})


def _add_menu(menu: QMenu, title: str, fill: Callable[[QMenu], None]) -> None:
    """It is filled when opened, since a long course has many pairs of time points."""
    submenu = menu.addMenu(literal(title))
    submenu.aboutToShow.connect(partial(_refill, submenu, fill))


def _refill(menu: QMenu, fill: Callable[[QMenu], None]) -> None:
    for submenu in menu.findChildren(QMenu):
        submenu.deleteLater()
    menu.clear()
    fill(menu)
