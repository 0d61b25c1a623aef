"""Exporting a figure of each of many loci."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import polars as pl
from qtpy.QtWidgets import QComboBox, QFormLayout, QSpinBox, QWidget

from chromview.figures.export import Output, save_views
from chromview.figures.exportable import Exportable
from chromview.figures.locus import bookmarks, layout
from chromview.gui.export.dialog import FigureDialog, Plan
from chromview.gui.session import Session
from chromview.gui.toolkit.layouts import hbox, vbox
from chromview.gui.toolkit.prompts import ask_file
from chromview.gui.toolkit.style import label, tool_button
from chromview.results.sets import load_set, set_names
from chromview.results.wording import counted
from chromview.workflows.figure_loci import locus_views, read_loci
from chromview_core.runtime import Runtime

_Loader = Callable[[], tuple[pl.DataFrame, str]]  # The loci, and a note on any left out.

_EMPTY = (
    "Choose a BED file of loci. Named sets and bookmarks are offered here too, once you have some."
)
_SET_FLANK = 5000


class BatchDialog(FigureDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session, parent, "Export many loci")
        assert session.study is not None
        self._layout = layout.TrackArrangement.from_json(session.recall(layout.STATE))
        self._bookmarks = bookmarks.bookmarks_from_json(session.recall(bookmarks.STATE))
        self._study = session.study
        self._sources: list[tuple[_Loader, int]] = []
        self.source = QComboBox()
        self.source.setPlaceholderText("Choose a BED file")
        ask = partial(ask_file, self, "A BED file of loci", self._add_file)
        self.browse = tool_button("folder", "Choose a BED file of loci", act=ask)
        self.flank = QSpinBox(maximum=100_000_000, singleStep=1000, suffix=" bp")
        self.flank.setGroupSeparatorShown(True)
        self.number = QSpinBox()
        self.number.setRange(1, 1)
        self.count = label(role="muted", wrap=True)

        form = QFormLayout()
        form.addRow("Add each side", self.flank)
        form.addRow("Preview locus", self.number)
        self.choices.addLayout(vbox(hbox((self.source, 1), self.browse), form, self.count))
        self.source.currentIndexChanged.connect(self._chosen)
        self.flank.valueChanged.connect(self.refresh)
        self.number.valueChanged.connect(self.refresh)

        if len(marked := bookmarks.bookmark_table(self._bookmarks)):
            self._add("Bookmarks", "Bookmarks", lambda: (marked, ""), 0)
        for name in set_names(self._study.project):
            self._add(f"Set: {name}", name, partial(self._load_set, name), _SET_FLANK)
        listed = session.recall("table", {}).get("key", [])
        self.source.setCurrentIndex(max(0, self.source.findData("".join(listed))))

    def plan(self) -> Plan | str:
        if self.source.currentIndex() < 0:
            return _EMPTY
        study, (load, _) = self._study, self._sources[self.source.currentIndex()]
        flank, index = self.flank.value(), self.number.value() - 1
        looks = self._layout, self._bookmarks
        views = cache(lambda: locus_views(study, load()[0], flank, *looks))

        def save(path: Path, output: Output, runtime: Runtime) -> list[Path]:
            return save_views(views(), path, output, runtime)

        title = self.source.currentData()
        return Plan(Exportable(title, lambda page: views()[index].build(page)), save)

    def _load_set(self, name: str) -> tuple[pl.DataFrame, str]:
        return load_set(self._study.project, name), ""

    def _add(self, text: str, title: str, load: _Loader, flank: int) -> None:
        """`title` names the files."""
        self._sources.append((cache(load), flank))
        self.source.addItem(text, title)

    def _add_file(self, path: Path) -> None:
        self._add(
            path.name, path.name.removesuffix(".bed"), partial(read_loci, self._study, path), 0
        )
        self.source.setCurrentIndex(self.source.count() - 1)

    def _chosen(self, index: int) -> None:
        load, flank = self._sources[index]
        self.flank.setValue(flank)
        self.number.setRange(1, 1)
        self.count.clear()
        self.refresh()
        # The preview reads the same loci, and reports whatever is wrong with them.
        done = partial(self._counted, index)
        job = self.session.jobs.start("Reading loci", lambda _: load(), done, lambda _: None, True)
        self.finished.connect(job.abandon)

    def _counted(self, index: int, loaded: tuple[pl.DataFrame, str]) -> None:
        if index == self.source.currentIndex():
            count = len(loaded[0].drop_nulls("chrom"))
            self.number.setRange(1, max(1, count))
            pages = f"{counted(count, 'PDF page')} or numbered files."
            self.count.setText(f"{pages} {loaded[1]}".strip())
