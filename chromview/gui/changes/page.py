"""The inspector's page for a tested region, loop or gene."""

from functools import partial
from html import escape

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QSizePolicy

from chromview.figures.changes.course import course_figure
from chromview.figures.exportable import Exportable
from chromview.gui.changes.items import Changed
from chromview.gui.inspector_page import InspectorPage
from chromview.gui.session import Item, Session
from chromview.gui.toolkit.controls import passage
from chromview.results.change_rows import changes_of
from chromview.results.change_words import numbers_of, row_in_words
from chromview.results.changes import Changes
from chromview.results.comparisons import comparison_title, distinct_comparisons
from chromview.results.study import Study
from chromview.results.wording import q_text, signed
from chromview.workflows.panel_sources import course_view


class ChangePage(InspectorPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._exportables: list[Exportable] = []
        self.numbers = passage()
        self.numbers.setTextFormat(Qt.TextFormat.RichText)
        self.numbers.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._labels = self.title, self.text, self.place, self.numbers
        self._lay_out(self.title, self.text, self.plot, self.place, self.numbers)

    def exportables(self) -> list[Exportable]:
        return self._exportables

    def _describe(self, study: Study | None, item: Item | None) -> None:
        self._exportables = []
        if study is None or not isinstance(item, Changed):
            self.plot.set_builder(None)
            return
        changes, number = changes_of(study, item.assay), item.row
        self.plot.set_builder(partial(course_figure, changes=changes, number=number))

        def show(texts: tuple[str, ...]) -> None:
            for words, text in zip(self._labels, texts, strict=True):
                words.setText(text)
            self._exportables = [course_view(changes, number, texts[0])]

        self._describing.start(lambda _: _texts(study, changes, number), show)


def _texts(study: Study, changes: Changes, number: int) -> tuple[str, ...]:
    name, place, *sentences = row_in_words(study, changes, number)
    return f"{changes.assay}: {name}", "\n".join(sentences), place, _table(changes, number)


def _table(changes: Changes, number: int) -> str:
    row, layout = changes.table.row(number, named=True), changes.layout
    lines = [["", "log2", *["95% interval", "q"] * changes.has_replicates]]
    for comparison in distinct_comparisons(layout).values():
        own = numbers_of(changes, row, comparison)
        lines.append([comparison_title(layout, comparison), signed(own.get("log2", 0), 2)])
        if own.keys() >= {"low", "high", "q"}:
            lines[-1] += [f"{signed(own['low'], 1)} to {signed(own['high'], 1)}", q_text(own["q"])]
    cells = (
        f"<td>{escape(first)}</td>"
        + "".join(f"<td align='right'><nobr>{it}</nobr></td>" for it in rest)
        for first, *rest in lines
    )
    rows = "".join(f"<tr>{it}</tr>" for it in cells)
    return f"<table width='100%' cellspacing='0' cellpadding='2'>{rows}</table>"
