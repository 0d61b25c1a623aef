"""Which list the tab is about, and what it is compared with."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import polars as pl
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox, QComboBox, QInputDialog, QMenu, QWidget

from chromview.gui.session import Session
from chromview.gui.toolkit.controls import refill
from chromview.gui.toolkit.jobs import Latest
from chromview.gui.toolkit.layouts import FLUSH, hbox
from chromview.gui.toolkit.prompts import present
from chromview.gui.toolkit.style import ElidedLabel, label, literal, menu_button, plain
from chromview.queries.search import split_names
from chromview.results.sets import load_set, set_names
from chromview.results.study import Study
from chromview.results.wording import capitalized, counted
from chromview.workflows.analyses import MissingData
from chromview.workflows.analyses.lists import offers
from chromview.workflows.analyses.lists.backgrounds import all_backgrounds
from chromview.workflows.analyses.lists.matching import of_genes, of_loci
from chromview.workflows.analyses.lists.subject import Lists, Offer
from chromview_core.runtime import Runtime

_OWN = "its own background"


@dataclass(frozen=True, eq=False)
class Chosen:
    """Rows, or gene names, or else the saved set of that title."""

    title: str
    rows: pl.DataFrame | None = None
    genes: Sequence[str] = ()
    among: str = ""  # Its own background, if that is known.

    @property
    def is_saved(self) -> bool:
        return self.rows is None and not self.genes

    def match(self, study: Study, among: str) -> Lists:
        if self.genes:
            return of_genes(study, self.title, self.genes, among)
        rows = load_set(study.project, self.title) if self.rows is None else self.rows
        return of_loci(study, self.title, rows, among or self.among)


@dataclass(frozen=True, eq=False)
class _Survey:
    backgrounds: list[str]
    standing: list[Lists]
    sets: list[str]


def _survey(study: Study, runtime: Runtime) -> _Survey:
    standing = []
    for offer in (*offers.of_clusters(study), *offers.of_kinds_of_change(study)):
        with suppress(MissingData):  # It has no rows.
            standing.append(offer.lists)
    names = [it.name for it in all_backgrounds(study)]
    return _Survey(names, standing, set_names(study.project))


class ChoiceBar(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.chosen: Chosen | None = None
        self._surveying = Latest(session.jobs, "Lists")
        self.lists_menu = QMenu(self)
        self.title, self.among = ElidedLabel(), QComboBox()
        self.title.setProperty("role", "heading")
        self.among.setAccessibleName("Background")
        self.among.setFixedWidth(170)
        self.among.addItem(_OWN, "")
        self.stratified = QCheckBox("Like with like")
        self.stratified.setChecked(True)
        self.stratified.setToolTip(
            plain(
                "Compare each region with those of its width and signal, and each gene with those "
                "that have as many regions. Without this, long lists seem enriched by chance."
            )
        )
        tip = "A cluster, a kind of change, a saved set, or genes that you paste"
        against = label("against", "muted"), self.among, self.stratified
        lists = menu_button("List", tip, self.lists_menu)
        hbox(lists, (self.title, 1), *against, on=self, margins=FLUSH)
        self.lists_menu.addAction("Paste genes…", self.ask_genes)
        self.among.activated.connect(self.changed)
        self.stratified.clicked.connect(self.changed)

    @property
    def is_usual(self) -> bool:
        """Whether `analyze` would make the same comparison."""
        return self.stratified.isChecked() and not self.among.currentData()

    def offer(self, study: Study) -> Offer:
        assert self.chosen is not None
        match = partial(self.chosen.match, study, self.among.currentData())
        offer = Offer({"list": self.chosen.title}, match)
        return offer if self.stratified.isChecked() else offer.unstratified()

    def choose(self, chosen: Chosen | None) -> None:
        self.chosen = chosen
        self.title.setText(chosen.title if chosen else "")
        self.among.setCurrentIndex(0)
        self.changed.emit()

    def ask_genes(self) -> None:
        dialog = QInputDialog(self)
        dialog.setOption(QInputDialog.InputDialogOption.UsePlainTextEditForTextInput)
        dialog.setWindowTitle("Paste genes")
        dialog.setLabelText("Names or ids, apart by lines, spaces or commas:")
        dialog.textValueSelected.connect(self._pasted)
        present(dialog)

    def outdate(self) -> None:
        self._surveying.drop()
        for action in self.lists_menu.actions()[1:]:
            self.lists_menu.removeAction(action)
        for menu in self.lists_menu.findChildren(QMenu):
            menu.deleteLater()

    def look(self, study: Study) -> None:
        """Fill the menus in the background, unless that has been done."""
        if not self._surveying.job:
            self._surveying.start(partial(_survey, study), self._fill)

    def _pasted(self, text: str) -> None:
        if names := [word for it in split_names(text) if (word := it.strip("\"'"))]:
            self.choose(Chosen(counted(len(names), "pasted gene"), genes=names))

    def _fill(self, survey: _Survey) -> None:
        backgrounds = {"": _OWN} | {it: it for it in survey.backgrounds}
        refill(self.among, backgrounds, self.among.currentData())
        self._add_menu("Saved sets", {it: partial(Chosen, it) for it in survey.sets})
        for lists in survey.standing:
            makers = {
                capitalized(lists.phrase(it).strip("“”")): partial(_one_of, lists, it)
                for it, mask in enumerate(lists.masks)
                if mask.any()
            }
            self._add_menu(capitalized(lists.background.name), makers)

    def _add_menu(self, title: str, makers: Mapping[str, Callable[[], Chosen]]) -> None:
        if makers:
            menu = self.lists_menu.addMenu(literal(title))
            for text, make in makers.items():
                menu.addAction(literal(text), partial(self._choose_made, make))

    def _choose_made(self, make: Callable[[], Chosen]) -> None:
        self.choose(make())


def _one_of(lists: Lists, number: int) -> Chosen:
    own = lists.background
    title = f"{capitalized(own.name)}: {lists.phrase(number)}"
    return Chosen(title, own.rows.filter(lists.masks[number]), among=own.name)
