"""Messages and progress on standard error."""

import argparse
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from chromview_core.compilation import watching_compilation
from chromview_core.runtime import Progress, Runtime

_LOCK = threading.RLock()
_shown = ""  # The progress that the cursor stands after.


def say(message: str) -> None:
    with _LOCK:
        _show("")
        print(message, file=sys.stderr)


def _show(text: str) -> None:
    global _shown
    if text != _shown:
        # Spaces erase the last line: Windows' older console knows no escape codes.
        print(f"\r{' ' * len(_shown)}\r{text}", end="", file=sys.stderr, flush=True)
        _shown = text


class _ProgressLine:
    """A line per stage, or one line with a percentage where a person is watching."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._stages: set[str] = set()
        self._compiled = 0

    def __call__(self, progress: Progress) -> None:
        with _LOCK:
            if self._live:
                percent = "" if progress.fraction is None else f" {progress.fraction:.0%}"
                _show(progress.stage + percent)
            elif progress.stage not in self._stages:
                self._stages.add(progress.stage)
                say(progress.stage)

    def compiling(self) -> None:
        with _LOCK:
            self._compiled += 1
            if self._live:
                _show(f"Preparing the engines for a first run, step {self._compiled}")


@contextmanager
def terminal_runtime(options: argparse.Namespace) -> Iterator[Runtime]:
    line = _ProgressLine()
    with ExitStack() as stack:
        stack.callback(_show, "")
        stack.enter_context(watching_compilation(line.compiling))
        if threading.current_thread() is threading.main_thread():
            # A job scheduler stops a run with SIGTERM, which should clear up as Ctrl+C does.
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, before)
        runtime = Runtime(options.threads, line)
        if address := getattr(options, "scheduler", None):
            from chromview.workflows.dask_executor import on_dask

            runtime = stack.enter_context(on_dask(address, runtime))
        yield runtime
