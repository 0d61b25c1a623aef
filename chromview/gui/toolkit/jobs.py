"""Work in background threads, with its progress and outcome delivered in the window's thread."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from qtpy.QtCore import QObject, Qt, Signal

from chromview.gui.toolkit.precedence import WINDOW_FIRST, give_way
from chromview_core.errors import Cancelled, explain
from chromview_core.runtime import Progress, Runtime

Result = TypeVar("Result")

_SECONDS_BETWEEN_REPORTS = 0.05


def _nothing(_: object) -> None:
    pass


class Job(QObject):
    progressed = Signal(object)  # Progress
    finished = Signal()  # After success, failure or cancellation.
    _ended = Signal(object, object)

    def __init__(
        self,
        title: str,
        work: Callable[[Runtime], Any],
        done: Callable[[Any], None],
        failed: Callable[[BaseException], None],
        parent: QObject | None = None,
    ) -> None:
        super().__init__(parent)
        self.title = title
        self._work, self._done, self._failed = work, done, failed
        self._cancelled = threading.Event()
        self._last_report = ("", 0.0)
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self.worker = threading.Thread(target=self._run, name=f"chromview: {title}")

    def cancel(self) -> None:
        self._cancelled.set()

    def abandon(self) -> None:
        """Cancel, and drop the outcome even if the work has got too far to stop."""
        self.cancel()
        self._done = self._failed = _nothing

    def _report(self, progress: Progress) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        give_way()
        stage, when = self._last_report
        now = time.monotonic()
        is_news = progress.stage != stage or progress.likelihood is not None
        if is_news or now - when > _SECONDS_BETWEEN_REPORTS:
            self._last_report = progress.stage, now
            self.progressed.emit(progress)

    def _run(self) -> None:
        give_way()
        try:
            self._ended.emit(self._work(Runtime(progress=self._report)), None)
        except BaseException as error:  # Whatever it is, the window has to hear of it.
            self._ended.emit(None, error)

    def _deliver(self, result: Any, error: BaseException | None) -> None:
        self.worker.join()
        try:
            with WINDOW_FIRST:
                if error is None:
                    self._done(result)
                elif not isinstance(error, Cancelled):
                    self._failed(error)
        finally:
            self.finished.emit()
            # Its work and whatever is connected to it may hold a whole study.
            self._work = self._done = self._failed = _nothing
            self.deleteLater()


class Jobs(QObject):
    started = Signal(object)  # A Job that the user should see, with its progress and Cancel.
    failed = Signal(str, object)  # The title and the exception of a job with no handler of its own.

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._is_shut = False

    def start(
        self,
        title: str,
        work: Callable[[Runtime], Result],
        done: Callable[[Result], None] = lambda _: None,
        failed: Callable[[BaseException], None] | None = None,
        quiet: bool = False,
    ) -> Job:
        """Run `work` in a thread; it touches no widget. A `quiet` job shows no progress."""
        job = Job(title, work, done, failed or partial(self.failed.emit, title), self)
        if self._is_shut:  # A timer that was still pending; nobody would wait for its thread.
            return job
        self.running.append(job)
        job.finished.connect(lambda: self.running.remove(job))
        if not quiet:
            self.started.emit(job)
        job.worker.start()
        return job

    def explained(self, title: str, error: BaseException) -> str:
        """The message of an error that the user can mend. A fault of ours goes to `failed`."""
        if (message := explain(error)) is None:
            self.failed.emit(title, error)
        return message or ""

    def abandon_all(self) -> None:
        for job in self.running:
            job.abandon()

    def shut_down(self) -> None:
        """Stop every job and wait for its thread, so that its staging folder is cleared."""
        self._is_shut = True
        self.abandon_all()
        for job in self.running:
            job.worker.join()


class Latest:
    """Quiet jobs, each of which takes the place of the one before."""

    def __init__(self, jobs: Jobs, title: str) -> None:
        self._jobs, self._title = jobs, title
        self.job: Job | None = None  # It stays once it has finished.

    def start(
        self,
        work: Callable[[Runtime], Result],
        done: Callable[[Result], None],
        failed: Callable[[BaseException], None] | None = None,
    ) -> Job:
        self.drop()
        self.job = self._jobs.start(self._title, work, done, failed, quiet=True)
        return self.job

    def drop(self) -> None:
        if self.job:
            self.job.abandon()
        self.job = None
