"""Other Pythons, on any system."""

import operator
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import Any, TypeVar, cast

Result = TypeVar("Result")

_NICENESS = 5


def start_python(
    arguments: Sequence[str], *, yields: bool = False, **options: Any
) -> "subprocess.Popen[bytes]":
    """With `yields`, at a lower priority. `options` are those of `Popen`."""
    # -P keeps the current folder, which may be someone else's project, off the import path.
    command = [sys.executable, "-P", *arguments]
    if sys.platform == "win32":
        priority = subprocess.BELOW_NORMAL_PRIORITY_CLASS if yields else 0
        flags = subprocess.CREATE_NO_WINDOW | priority
        return subprocess.Popen(command, creationflags=flags, **options)
    else:
        process = subprocess.Popen(command, **options)
        if yields:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, _NICENESS)
        return process


def serve() -> None:
    """A `Worker`'s own loop."""
    with suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                answer = function(*arguments)
            except Exception as error:
                answer = error
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()


class WorkerStopped(RuntimeError):
    """The process crashed, or was killed. The next call starts another."""


class Worker:
    """A Python that runs top-level functions for this one, so that they hold another GIL.

    It starts at the first call, and ends when this process does, which closes its input. Unlike
    those of `multiprocessing`, it does not run the user's script again.
    """

    def __init__(self, main: Callable[[], None] = serve) -> None:
        self._program = f"from {main.__module__} import {main.__name__} as main; main()"
        self._lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        question, pipe = pickle.dumps((function, arguments)), subprocess.PIPE
        with self._lock:
            process = self.process = self.process or start_python(
                ["-c", self._program], stdin=pipe, stdout=pipe, start_new_session=True
            )
            assert process.stdin and process.stdout
            try:
                process.stdin.write(question)
                process.stdin.flush()
                answer = pickle.load(process.stdout)
            except BaseException as error:  # An answer left unread would go to the next question.
                self.stop()
                if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                    raise WorkerStopped(f"the process for {function.__module__} stopped") from error
                raise
        if isinstance(answer, Exception):
            raise answer
        return cast(Result, answer)

    def stop(self) -> None:
        process, self.process = self.process, None
        if process:
            process.kill()
            with suppress(OSError), process:  # Closes the pipes, and waits.
                pass


@contextmanager
def worker_pool(count: int) -> Iterator[Callable[..., Any]]:
    """Gives a `Worker.call` for any thread, which goes to the next worker that is free.

    Without workers, the function runs in the thread that asks.
    """
    workers, idle = [Worker() for _ in range(count)], SimpleQueue[Worker]()

    def call(function: Callable[..., Result], *arguments: Any) -> Result:
        worker = idle.get()
        try:
            return worker.call(function, *arguments)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for worker in workers:
            stack.callback(worker.stop)
            idle.put(worker)
        yield call if workers else operator.call
