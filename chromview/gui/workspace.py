"""What the window does to projects: opening, running and closing them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from qtpy.QtCore import QObject, Signal
from qtpy.QtWidgets import QWidget

from chromview.gui.boundaries.items import peak_of
from chromview.gui.follower import Follower
from chromview.gui.inputs import InputWatch
from chromview.gui.samples.editor import unused_folder
from chromview.gui.samples.intake import Intake, projects_folder
from chromview.gui.session import PeakRef, Session, is_project, still_there
from chromview.gui.toolkit.jobs import Job
from chromview.gui.toolkit.prompts import confirm, settings
from chromview.gui.warmup import WARM_UP
from chromview.project import Project, Run
from chromview.project.folder import absolute
from chromview.queries.opening import opening_locus
from chromview.results.boundaries import block_spans
from chromview.results.study import Study
from chromview.workflows.engines import ENGINES
from chromview.workflows.inputs import delete_run
from chromview.workflows.outline import Outline
from chromview.workflows.running import earlier_arguments
from chromview_core.genome import Locus
from chromview_core.messages import Note
from chromview_core.runtime import Runtime

_RECENT_KEPT = 10
_ANALYSING = "Analysing"


def recent_projects() -> list[Path]:
    folders = settings().value("recent", [], list)
    assert isinstance(folders, list)
    return [Path(folder) for folder in folders if Project.exists(Path(folder))]


class Workspace(QObject):
    run_wanted = Signal()  # The user has confirmed samples with Run, and they are on screen.
    run_finished = Signal(list)  # The new runs, now on screen.
    analysed = Signal(list, list)  # What Analyse found, now on screen, and its runs' designs.

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self.intake = Intake(session, window)
        self.inputs = InputWatch(session)
        self.busy: list[Job] = []  # The jobs that the user sees, and would be sorry to lose.
        self._last: Study | None = None
        self._wants_run = ""
        self._summary: list[str] = []  # Until its results are on screen.
        self._designs: list[Outline] = []
        self._asked: list[str] = []
        self.follower = Follower(session, lambda: bool(self.busy))
        self.follower.project_changed.connect(self.reload)
        self.intake.imported.connect(self._imported)
        self.inputs.project_changed.connect(self.reload)
        session.jobs.started.connect(self._track)
        session.run_requested.connect(self.run)
        session.analysis_requested.connect(self.analyse)
        session.files_requested.connect(self.open_paths)
        session.study_changed.connect(self._study_changed)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A project is opened; anything else is offered as samples."""
        paths = [absolute(path) for path in paths]
        if is_project(paths):
            self.open_project(paths[0])
        elif paths:
            self.intake.add(paths)

    def open_project(self, path: Path) -> None:
        self.leave(lambda: self._session.open(path))

    def close_project(self) -> None:
        self.leave(lambda: self._session.show(None))

    def leave(self, then: Callable[[], object]) -> None:
        """Stop what belongs to the open project, with the user's consent."""

        def stop() -> None:
            self.intake.forget()
            self._asked = []
            self._wants_run, self._summary = "", []
            self._session.opening.drop()
            for job in self.busy:
                job.abandon()
            self.busy.clear()
            then()

        if self.busy:
            question = f"“{self.busy[0].title}” has not finished. Stop it?"
            confirm(self._window, question, "The project stays as it was before.", "Stop it", stop)
        else:
            stop()

    def reload(self, project: Project, asked: Sequence[str] = ()) -> None:
        """After a change. The runs on screen stay, unless newer or `asked` ones replace them."""
        study = self._session.study
        if study is None or study.project.folder != project.folder:
            self._session.load(project)
            return
        newer = [run.id for run in project.runs if not _is_in(run, study.project.runs)]
        if project.design != study.project.design or newer:
            self._asked = []
        self._asked = still_there(project, [*self._asked, *asked])
        self._session.load(project, self._asked, still_there(project, [*study.run_ids, *newer]))

    def show_runs(self, runs: Sequence[str]) -> None:
        """Even if they are stale."""
        self.reload(self._project, runs)

    def delete_runs(self, runs: Sequence[str]) -> None:
        folder = self._project.folder
        self._session.jobs.start(
            "Deleting runs", lambda _: [delete_run(folder, run) for run in runs][-1], self.reload
        )

    def run(self, name: str, arguments: Mapping[str, Any]) -> None:
        folder, engine = self._project.folder, ENGINES[name]
        self._compute(
            f"Finding {engine.title.lower()}",
            lambda runtime: engine.run(folder, runtime=runtime, **arguments),
            self.reload,
        )

    def analyse(self) -> None:
        folder, notes, designs = self._project.folder, list[Note](), list[Outline]()
        if any(job.title == _ANALYSING for job in self.busy):
            return

        def work(runtime: Runtime) -> Project:
            from chromview.workflows.run import run

            return run(folder, runtime=runtime, tell=notes.append, show_design=designs.append)

        def done(project: Project) -> None:
            self._summary = [it for it in notes if it.level == "result"]
            self._designs = designs
            self.reload(project)

        self._compute(_ANALYSING, work, done)

    def run_again(self, runs: Sequence[Run]) -> None:
        """On today's samples, one after the other, with the options that each was given."""
        folder = self._project.folder

        def work(runtime: Runtime) -> Project:
            for run in runs:
                arguments = earlier_arguments(run.arguments or {})
                ENGINES[run.engine].run(folder, runtime=runtime, **arguments)
            return Project.open(folder)

        self._compute("Running again", work, self.reload)

    def run_demo(self) -> None:
        folder = unused_folder(projects_folder(), "demo")

        def work(runtime: Runtime) -> Project:
            from chromview.workflows.demo import demo

            return demo(folder, runtime=runtime)

        self.leave(lambda: self._compute("Making the demo", work, self._session.load))

    def _compute(
        self, title: str, work: Callable[[Runtime], Project], done: Callable[[Project], None]
    ) -> None:
        def when_warm(runtime: Runtime) -> Project:
            WARM_UP.wait(runtime)
            return work(runtime)

        self._session.jobs.start(title, when_warm, done)

    @property
    def _project(self) -> Project:
        assert self._session.study is not None
        return self._session.study.project

    def _track(self, job: Job) -> None:
        def finished() -> None:
            self.busy = [other for other in self.busy if other is not job]

        self.busy.append(job)
        job.finished.connect(finished)

    def _imported(self, project: Project, then_run: str) -> None:
        self._wants_run = then_run
        self.reload(project)

    def _study_changed(self) -> None:
        before, study = self._last, self._session.study
        self._last = study
        if study is None:
            return
        project = study.project
        if before is None or before.project.folder != project.folder:
            folders = dict.fromkeys([project.folder, *recent_projects()])
            settings().setValue("recent", list(map(str, folders))[:_RECENT_KEPT])
        else:
            if before.run_ids != (shown := study.run_ids):
                chosen = {"shown": shown, "runs_made": project.manifest.runs_made}
                self._session.remember("runs", chosen)
            if new := [run for run in project.runs if not _is_in(run, before.project.runs)]:
                self.run_finished.emit(new)
            if study.boundaries and not before.boundaries and not before.clusters:
                self._show_a_striking_peak(study)
        self._go_on()

    def _go_on(self) -> None:
        """With what was waiting for the study to be on screen."""
        wanted, summary = self._wants_run, self._summary
        self._wants_run, self._summary = "", []
        if summary:
            self.analysed.emit(summary, self._designs)
        if wanted == "analyse":
            self.analyse()
        elif wanted:
            self.run_wanted.emit()

    def _show_a_striking_peak(self, study: Study) -> None:
        def go(found: tuple[Locus | None, PeakRef | None]) -> None:
            locus, peak = found
            if locus and self._session.study is study:
                self._session.go_to(locus)
                self._session.select(item=peak)

        self._session.jobs.start("Finding a peak", lambda _: _showcase(study), go, quiet=True)


def _showcase(study: Study) -> tuple[Locus | None, PeakRef | None]:
    locus, boundaries = opening_locus(study), study.boundaries[0]
    if locus is None:
        return None, None
    middle = (locus.start + locus.end) // 2
    spans = block_spans(boundaries).with_row_index().filter(chrom=locus.chrom)
    there = spans.filter(pl.col("start") <= middle, pl.col("end") > middle)["index"]
    return locus, peak_of(boundaries, there[0]) if len(there) else None


def _is_in(run: Run, runs: Sequence[Run]) -> bool:
    return any(run.id == other.id for other in runs)
