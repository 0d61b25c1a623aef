"""Compiling the kernels in another process, so that the window's own threads only load them."""

import os
import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryDirectory

from chromview_core.runtime import Runtime

_PROGRAM = "from chromview.workflows.warmup import warm_up; warm_up()"


class _WarmUp:
    """If it fails, kernels compile where they are first used, and the error shows there."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._scratch: TemporaryDirectory[str] | None = None

    def start(self) -> None:
        # Its temporary files go here, where they can be cleared if it is stopped midway.
        self._scratch = TemporaryDirectory(prefix="chromview-", ignore_cleanup_errors=True)
        # -P keeps the current folder, which may be someone else's project, off the import path.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            env={**os.environ, "TMPDIR": self._scratch.name},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, 5)

    def wait(self, runtime: Runtime) -> None:
        """For a worker thread that is about to need the kernels."""
        while self._process and self._process.poll() is None:
            runtime.report("Preparing the engines. This is slow only once, after installing.")
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.1)

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()
        if self._scratch:
            self._scratch.cleanup()


WARM_UP = _WarmUp()
