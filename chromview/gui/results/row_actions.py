"""What can be done with the table's rows: export them, keep them as a set, ask what they mean."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl
from qtpy.QtCore import QObject, Signal
from qtpy.QtGui import QGuiApplication
from qtpy.QtWidgets import QMenu

from chromview.gui.results.fetching import Answer
from chromview.gui.saving import ask_and_write
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import new_action
from chromview.gui.toolkit.frames import FrameView
from chromview.gui.toolkit.prompts import ask_text, confirm
from chromview.gui.toolkit.style import tool_button
from chromview.project.tables import tsv_text
from chromview.queries.filters import ROW
from chromview.results import sets
from chromview.results.kind import Source
from chromview.results.wording import counted
from chromview.workflows.supplement import Excerpt, whole_lists, write_excerpts
from chromview_core.runtime import Runtime
from chromview_core.safe_text import file_name


class RowActions(QObject):
    saved = Signal(object)  # The new set's Source.

    def __init__(self, session: Session, view: FrameView) -> None:
        super().__init__(view)
        self._session, self._view = session, view
        self._answer: Answer | None = None
        tip = "Genes, GO terms and motifs of these rows"
        self.meaning_button = tool_button("gene", tip, "Meaning", self._ask_meaning)
        tip = "Keep these rows as a named set"
        self.save_button = tool_button("set", tip, "Save set", self._ask_set_name)
        menu = QMenu(view)
        self.more_button = tool_button("more", "Export these rows, or delete this set", act=menu)
        self.exports = [
            new_action(menu, text, act, picture=picture)
            for text, act, picture in (
                ("Export table for Excel…", partial(self._export_shown, ".xlsx"), "table"),
                ("Export table as TSV…", partial(self._export_shown, ".tsv"), "table"),
                ("Export table as BED…", partial(self._export_shown, ".bed"), "export"),
                ("Export all lists as a supplement…", self._export_all, "layers"),
            )
        ]
        self.delete_action = new_action(menu, "Delete this set…", self._delete, picture="delete")
        view.addAction("Copy the genes", self._copy_genes)
        view.addAction("Meaning of the selected rows", partial(self._ask_meaning, True))
        view.addAction("Save the selected rows as a set…", partial(self._ask_set_name, True))
        view.addActions(self.exports[:-1])

    def follow(self, answer: Answer | None) -> None:
        self._answer = answer
        for action in self.exports:
            action.setEnabled(answer is not None)
        for button in (self.meaning_button, self.save_button):
            button.setEnabled(answer is not None and not answer.rows.is_empty())
        self.delete_action.setVisible(answer is not None and answer.listing.source.kind == "set")

    @property
    def _shown(self) -> Answer:
        assert self._answer is not None
        return self._answer

    def _rows(self, of_selection: bool) -> pl.DataFrame:
        """All, if none is selected."""
        chosen = self._view.selected_rows() if of_selection else pl.DataFrame()
        return (self._shown.rows if chosen.is_empty() else chosen).drop(ROW)

    def _ask_meaning(self, of_selection: bool = False) -> None:
        parts = self._shown.listing.source.title, self._shown.words, "selected" * of_selection
        self._session.meaning_requested.emit(
            ", ".join(filter(None, parts)), self._rows(of_selection)
        )

    def _ask_set_name(self, of_selection: bool = False) -> None:
        shown, rows, session = self._shown, self._rows(of_selection), self._session
        project = shown.request.study.project

        def save(name: str) -> None:
            def done(_: None) -> None:
                self.saved.emit(Source("set", (name,)))
                session.state_changed.emit("sets")
                session.message.emit(f"Saved {counted(len(rows), 'row')} as the set {name}")

            session.jobs.start(
                "Saving the set", lambda _: sets.save_set(project, name, rows), done, quiet=True
            )

        def named(name: str) -> None:
            if Source("set", (name,)) in shown.sources:
                question, effect = f"Replace the set {name}?", "Its rows will be lost."
                confirm(self._view, question, effect, "Replace", partial(save, name))
            else:
                save(name)

        suggestion = " ".join(filter(None, (*shown.listing.source.key, shown.words)))
        ask_text(self._view, "Save as a set", "Name of the set:", suggestion, named)

    def _delete(self) -> None:
        project, name = self._shown.request.study.project, self._shown.listing.source.key[0]

        def delete() -> None:
            sets.delete_set(project, name)
            self._session.state_changed.emit("sets")

        confirm(self._view, f"Delete the set {name}?", "This cannot be undone.", "Delete", delete)

    def _copy_genes(self) -> None:
        genes = self._rows(True).get_column("gene", default=pl.Series([], dtype=pl.String))
        names = genes.drop_nulls().unique(maintain_order=True)
        if len(names):
            QGuiApplication.clipboard().setText(tsv_text(names.to_frame(), header=False))
        self._session.message.emit(f"Copied {counted(len(names), 'gene')}")

    def _export_shown(self, suffix: str) -> None:
        excerpt = Excerpt(self._shown.listing.source, self._rows(False), self._shown.words)
        self._export(file_name(excerpt.source.title) + suffix, lambda: [excerpt])

    def _export_all(self) -> None:
        study = self._shown.request.study
        self._export(f"{study.project.folder.name}-supplement.xlsx", partial(whole_lists, study))

    def _export(self, name: str, lists: Callable[[], list[Excerpt]]) -> None:
        study = self._shown.request.study

        def write(path: Path, runtime: Runtime) -> str:
            excerpts = lists()
            if name.endswith(".bed"):
                sets.write_bed(excerpts[0].rows, path)
            else:
                write_excerpts(study, excerpts, path, runtime)
            return f"Wrote {counted(sum(len(it.rows) for it in excerpts), 'row')} to {path}"

        words = "Export the table", "Exporting the table"
        ask_and_write(self._view, self._session, *words, name, write)
