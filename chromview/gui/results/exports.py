"""The actions that save the table's rows, or every list, to a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtGui import QAction
from qtpy.QtWidgets import QWidget

from chromview.gui.saving import ask_and_write
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import new_action
from chromview.results.sets import write_bed
from chromview.results.study import Study
from chromview.results.wording import counted
from chromview.workflows.supplement import Excerpt, whole_lists, write_excerpts
from chromview_core.runtime import Runtime
from chromview_core.safe_text import file_name

Shown = Callable[[], tuple[Study, Excerpt]]


def table_exports(parent: QWidget, session: Session, shown: Shown) -> list[QAction]:
    def own(suffix: str) -> None:
        study, excerpt = shown()
        name = file_name(excerpt.source.title) + suffix
        ask_export(parent, session, study, name, lambda: [excerpt])

    def every() -> None:
        study = shown()[0]
        name = f"{study.project.folder.name}-supplement.xlsx"
        ask_export(parent, session, study, name, partial(whole_lists, study))

    return [
        new_action(parent, "Export table for Excel…", partial(own, ".xlsx"), picture="table"),
        new_action(parent, "Export table as TSV…", partial(own, ".tsv"), picture="table"),
        new_action(parent, "Export table as BED…", partial(own, ".bed"), picture="export"),
        new_action(parent, "Export all lists as a supplement…", every, picture="layers"),
    ]


def ask_export(
    parent: QWidget, session: Session, study: Study, name: str, lists: Callable[[], list[Excerpt]]
) -> None:
    def write(path: Path, runtime: Runtime) -> str:
        excerpts = lists()
        if name.endswith(".bed"):
            write_bed(excerpts[0].rows, path)
        else:
            write_excerpts(study, excerpts, path, runtime)
        return f"Wrote {counted(sum(len(it.rows) for it in excerpts), 'row')} to {path}"

    ask_and_write(parent, session, "Export the table", "Exporting the table", name, write)
