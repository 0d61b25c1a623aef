"""The inspector's page for a peak: its course in words and numbers."""

from collections.abc import Sequence
from html import escape

import polars as pl
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QTextBrowser

from chromview.figures.theme import Theme
from chromview.gui.boundaries.items import calls_of
from chromview.gui.session import PeakRef, Session
from chromview.gui.toolkit.jobs import Latest
from chromview.gui.toolkit.style import COLOURS
from chromview.results.boundaries import Boundaries, block_locus
from chromview.results.change_words import describe_block
from chromview.results.listings import with_nearest_gene
from chromview.results.peak_words import describe_peak
from chromview.results.study import Study
from chromview.results.wording import Row, bases, peak_q_text, signed
from chromview_core.dynamics import CHANGES
from chromview_core.genome import Locus

_SIDE_WORDS = ("expands", "steady", "contracts")


class PeakPage(QTextBrowser):
    def __init__(self, session: Session) -> None:
        super().__init__(openLinks=False)
        self._session = session
        # Finding the nearest gene would queue behind whatever else polars is doing.
        self._describing = Latest(session.jobs, "Describing the peak")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        session.selection_changed.connect(self._describe)
        session.theme_changed.connect(self._describe)

    def _describe(self) -> None:
        study, selection = self._session.study, self._session.selection
        item = selection.item
        if study and isinstance(item, PeakRef) and (boundaries := calls_of(study, item)):
            block = item.row // len(boundaries.lineage.times)
            text = _PeakText(self._session.colors, selection.time)
            self._describing.start(lambda _: text.html(study, boundaries, block), self._show)
        else:
            self._describing.drop()
            self.clear()

    def _show(self, html: str) -> None:
        scrolled = self.verticalScrollBar().value()
        self.setHtml(html)
        self.verticalScrollBar().setValue(scrolled)


class _PeakText:
    def __init__(self, theme: Theme, time: str | None) -> None:
        self._theme, self._time = theme, time

    def html(self, study: Study, boundaries: Boundaries, block: int) -> str:
        count = len(boundaries.lineage.times)
        rows = boundaries.peaks.slice(block * count, count).to_dicts()
        facts = [f"{boundaries.label} block {rows[0]['block']}".strip()]
        changes = []
        if locus := block_locus(boundaries, block):
            changes = [
                f"<div>{escape(it)}</div>" for it in describe_block(study, boundaries, locus)
            ]
            facts += [str(locus), *_nearest_gene(study, locus)]
        course = escape(describe_peak(rows, boundaries.lineage))
        calls = self._table(("Time", "Call", "Width", "Posterior", "q"), rows, [
            [self._word(row["dynamic"]), _width(row), f"{row['posterior']:.2f}", _q(row)]
            for row in rows
        ])  # fmt: skip
        return (
            f"<div><b>{course}</b></div>{''.join(changes)}"
            f"<div style='margin: 3px 0 4px 0'>{'<br>'.join(map(self._muted, facts))}</div>"
            f"{calls}{self._side(rows, 'left')}{self._side(rows, 'right')}"
        )

    def _side(self, rows: Sequence[Row], side: str) -> str:
        """Its move at each step that has a peak at both ends, with all three posteriors."""
        steps = [row for row in rows if row[f"{side}_move"] is not None]

        def posterior(row: Row, word: str) -> str:
            text = f"{row[f'{side}_{word}']:.2f}"
            return f"<b>{text}</b>" if word == row[side] else self._muted(text)

        cells = [
            [signed(row[f"{side}_move"]), *(posterior(row, word) for word in _SIDE_WORDS)]
            for row in steps
        ]
        title = f"<div style='margin-top: 8px'><b>{side.capitalize()} side</b> "
        title += f"{self._muted('bases outwards, and posteriors')}</div>"
        table = self._table(("Time", "Move", "Expand", "Steady", "Contr."), steps, cells)
        return title + table if steps else ""

    def _table(self, headings: Sequence[str], rows: Sequence[Row], cells: list[list[str]]) -> str:
        def line(texts: Sequence[str], colour: str = "") -> str:
            sides = ("left" if heading in ("Time", "Call") else "right" for heading in headings)
            parts = (
                f"<td align='{side}'><nobr>{text}</nobr></td>"
                for side, text in zip(sides, texts, strict=True)
            )
            return f"<tr{f' bgcolor={colour}' if colour else ''}>{''.join(parts)}</tr>"

        lit = COLOURS["dark" if self._theme.name == "dark" else "light"].selected
        body = (
            line([escape(row["time"]), *texts], lit if row["time"] == self._time else "")
            for row, texts in zip(rows, cells, strict=True)
        )
        head = line([self._muted(heading) for heading in headings], self._theme.surface)
        layout = "width='100%' cellspacing='0' cellpadding='2' style='margin-top: 3px'"
        return f"<table {layout}>{head}{''.join(body)}</table>"

    def _word(self, dynamic: str) -> str:
        return f"<span style='color: {self._theme.dynamics[dynamic]}'>■</span> {dynamic}"

    def _muted(self, text: str) -> str:
        return f"<span style='color: {self._theme.muted}'>{escape(text)}</span>"


def _width(row: Row) -> str:
    return bases(row["end"] - row["start"]) if row["end"] > row["start"] else ""


def _q(row: Row) -> str:
    return escape(peak_q_text(row["q"])) if row["dynamic"] in CHANGES else ""


def _nearest_gene(study: Study, locus: Locus) -> list[str]:
    if study.genes is None:
        return []
    nearby = study.genes.select("chrom", "start", "end", "strand", "name").filter(chrom=locus.chrom)
    found = with_nearest_gene(pl.DataFrame([{**vars(locus), "name": ""}]), nearby).row(
        0, named=True
    )
    if not found.get("gene"):
        return []
    where = f"{bases(found['tss_distance'])} from" if found["tss_distance"] else "Over"
    return [f"{where} the TSS of {found['gene']}"]
