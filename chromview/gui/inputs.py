"""Keeping an eye on the project's input files: which are missing, changed or not yet read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from qtpy.QtCore import QObject, Signal

from chromview.gui.session import Session
from chromview.gui.toolkit.errors import as_sentence
from chromview.gui.toolkit.jobs import Latest
from chromview.gui.warmup import WARM_UP
from chromview.project import Import, Project, change_project
from chromview.results.study import Study, stale_runs
from chromview.results.wording import counted
from chromview.workflows.inputs import find_moved, relink
from chromview_core.design import Design
from chromview_core.errors import InputError
from chromview_core.runtime import Runtime

_LOOKING = "Checking the inputs"


@dataclass(frozen=True)
class InputStatus:
    missing: Sequence[Path] = ()
    stale: Mapping[str, str] = field(default_factory=dict)  # Why, by run.
    warnings: Mapping[str, str] = field(default_factory=dict)  # Of those that matter to the study.
    unread: Sequence[Import] = ()  # A run on the command line reads only what it uses.
    seen: object = None  # While this stays the same, no file has to be read again.


def _status(study: Study, last: InputStatus, runtime: Runtime) -> InputStatus:
    project = study.project
    present = [path.stat() for path in project.manifest.inputs if path.is_file()]
    seen = project.manifest, [(it.st_size, it.st_mtime_ns) for it in present]
    missing = project.missing_inputs()
    unread = Design(
        tuple(
            sample
            for sample in project.design.select()
            if sample.file not in missing and project.library.report(sample) is None
        )
    )
    stale = last.stale if seen == last.seen else stale_runs(project, runtime)
    warnings = study.stale(runtime) if stale else {}
    return InputStatus(
        missing, stale, warnings, Import.all_of(unread) if project.genome else (), seen
    )


class InputWatch(QObject):
    status_changed = Signal()
    project_changed = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.status = InputStatus()
        self._looking = Latest(session.jobs, _LOOKING)
        self._tried: set[tuple[Path, Import]] = set()
        session.study_changed.connect(self.look)

    def look(self) -> None:
        if study := self._session.study:
            self._looking.start(partial(_status, study, self.status), self._show, self._mention)
        else:
            self._looking.drop()
            self._show(InputStatus())

    def relink(self, folder: Path) -> None:
        """Find the missing files anywhere under a folder."""
        assert self._session.study is not None
        project = self._session.study.project

        def work(_: Runtime) -> tuple[Project, int]:
            moved = find_moved(project, folder)
            if not moved:
                raise InputError("none of the missing files is in this folder or below it", folder)
            return relink(project.folder, moved), len(moved)

        def done(outcome: tuple[Project, int]) -> None:
            self._session.message.emit(f"Relinked {counted(outcome[1], 'file')}")
            self.project_changed.emit(outcome[0])

        self._session.jobs.start("Looking for the missing files", work, done)

    def _show(self, status: InputStatus) -> None:
        self.status = status
        self.status_changed.emit()
        if self._session.study is None:
            return
        folder = self._session.study.project.folder
        wanted = [it for it in status.unread if (folder, it) not in self._tried]
        self._tried.update((folder, it) for it in wanted)

        def read(runtime: Runtime) -> Project:
            WARM_UP.wait(runtime)
            with change_project(folder, runtime) as change:
                change.load(wanted)
                return change.commit()

        if wanted:
            title = "Reading the other tracks"
            self._session.jobs.start(title, read, self.project_changed.emit, self._mention)

    def _mention(self, error: BaseException) -> None:
        """The user asked for none of this, and a read-only project is still worth browsing."""
        if message := self._session.jobs.explained(_LOOKING, error):
            self._session.message.emit(as_sentence(message))
