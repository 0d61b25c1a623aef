"""Where work runs, how it reports progress, and how it is cancelled."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TypeVar

from chromview_core.errors import Cancelled, InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Progress:
    """One report. `fraction` is of the stage; `likelihood` is set once per step of a fit."""

    stage: str
    fraction: float | None = None
    likelihood: float | None = None


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _ignore(progress: Progress) -> None:
    """The callback of work that nobody watches."""


@dataclass(frozen=True)
class Runtime:
    """Handed to everything that takes time. Results never depend on it.

    `progress` may be called from any thread, and cancels the work by raising `Cancelled`.
    `executor` takes the independent units of work, such as a file to bin or a K to fit.
    """

    threads: int = field(default_factory=available_cores)
    progress: Callable[[Progress], None] = _ignore
    executor: Executor | None = None

    def __post_init__(self) -> None:
        if self.threads < 1:
            raise InputError(f"the number of threads must be at least 1, not {self.threads}")

    def report(
        self, stage: str, fraction: float | None = None, likelihood: float | None = None
    ) -> None:
        """Call at least every 100 ms of work, so that Cancel is prompt."""
        self.progress(Progress(stage, fraction, likelihood))

    def titled(self, title: str) -> "Runtime":
        """The same runtime, with a title before the name of each stage."""

        def progress(report: Progress) -> None:
            self.progress(replace(report, stage=f"{title}: {report.stage}"))

        return replace(self, progress=progress) if title else self

    def map(
        self, function: Callable[[Item], Result], chunks: Iterable[Item], stage: str
    ) -> list[Result]:
        """Run short chunks on this process's threads. Results keep the chunks' order."""
        return self._on_threads(lambda chunk, _: function(chunk), list(chunks), stage)

    def distribute(
        self, function: Callable[[Item, "Runtime"], Result], units: Iterable[Item], stage: str
    ) -> list[Result]:
        """Run long, independent units on the executor, or else on threads, keeping their order.

        `function` is top-level, and units and results are picklable. Each unit gets a runtime of
        its own, whose reports add up to this stage's.
        """
        if self.executor is None:
            return self._on_threads(function, list(units), stage)
        futures = [self.executor.submit(function, unit, Runtime(threads=1)) for unit in units]
        try:
            return self._collect(futures, stage)
        finally:
            for future in futures:
                future.cancel()

    def _collect(self, futures: Sequence[Future[Result]], stage: str) -> list[Result]:
        while True:
            done, pending = wait(futures, _POLL_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            if not pending:
                return [future.result() for future in futures]
            self.report(stage, len(done) / len(futures))

    def _on_threads(
        self, function: Callable[[Item, "Runtime"], Result], items: list[Item], stage: str
    ) -> list[Result]:
        if not items:
            return []
        workers = min(self.threads, len(items))
        tally = _Tally(self, stage, len(items))

        def run(index: int) -> Result:
            def progress(report: Progress) -> None:
                tally.update(index, report.fraction, report.likelihood)

            try:
                tally.update(index, 0.0)
                result = function(items[index], replace(inner, progress=progress))
            except BaseException as error:
                tally.failures.append(error)
                raise
            tally.update(index, 1.0)
            return result

        inner = Runtime(threads=self.threads // workers)
        if workers == 1:
            return [run(index) for index in range(len(items))]
        with ThreadPoolExecutor(workers, thread_name_prefix="chromview") as pool:
            try:
                return list(pool.map(run, range(len(items))))
            except BaseException as error:
                tally.failures.append(error)
        # The first failure is the cause; the others only stopped because of it.
        raise tally.failures[0]


UNWATCHED = Runtime()  # For work whose caller gives none.


def ahead(items: Generator[Item, None, None], threads: int) -> Iterator[Item]:
    """With a thread to spare, each item is made while the one before is used. None is no item."""
    with closing(items), ThreadPoolExecutor(1, thread_name_prefix="chromview") as pool:
        if threads == 1:
            yield from items
            return
        following = pool.submit(next, items, None)
        while (item := following.result()) is not None:
            following = pool.submit(next, items, None)
            yield item


class _Tally:
    """Adds up the progress of concurrent items, and stops them all once one has failed."""

    def __init__(self, runtime: Runtime, stage: str, count: int) -> None:
        self._runtime, self._stage = runtime, stage
        self._fractions = [0.0] * count
        self._sum = 0.0
        self._lock = threading.Lock()
        self.failures: list[BaseException] = []

    def update(self, index: int, fraction: float | None, likelihood: float | None = None) -> None:
        if self.failures:
            raise Cancelled
        with self._lock:
            if fraction is not None and fraction > self._fractions[index]:
                self._sum += fraction - self._fractions[index]
                self._fractions[index] = fraction
            done = min(1.0, self._sum / len(self._fractions))
        self._runtime.report(self._stage, done, likelihood)
