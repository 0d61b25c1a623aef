"""Compiling the kernels in another process, so that the window's own threads only load them."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QProgressBar, QWidget

from chromview.gui.toolkit.layouts import hbox
from chromview.gui.toolkit.style import label
from chromview_core.processes import start_python
from chromview_core.runtime import Runtime

# It writes one byte for each kernel that it compiles.
_PROGRAM = """
import os
from chromview.workflows.warmup import warm_up
from chromview_core.compilation import watching_compilation
with watching_compilation(lambda: os.write(1, b".")):
    warm_up()
"""
_REFRESH_MS = 300


class _WarmUp:
    """If it fails, kernels compile where they are first used, and the error shows there."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._scratch: TemporaryDirectory[str] | None = None
        self._tally = Path()

    def start(self) -> None:
        # Its temporary files go here, where they can be cleared if it is stopped midway.
        self._scratch = TemporaryDirectory(prefix="chromview-", ignore_cleanup_errors=True)
        self._tally = Path(self._scratch.name, "compiled")
        with self._tally.open("wb") as tally:
            self._process = start_python(
                ["-c", _PROGRAM],
                yields=True,
                env={**os.environ, "TMPDIR": self._scratch.name},
                stdin=subprocess.DEVNULL,
                stdout=tally,
                stderr=subprocess.DEVNULL,
            )

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def progress(self) -> str:
        """Empty unless it has had something to compile."""
        with suppress(FileNotFoundError):
            if self.is_running and (steps := self._tally.stat().st_size):
                return (
                    f"Preparing the engines, step {steps}. This is needed once, after installing."
                )
        return ""

    def wait(self, runtime: Runtime) -> None:
        """For a worker thread that is about to need the kernels."""
        while self._process and self.is_running:
            runtime.report(self.progress() or "Loading the engines")
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.1)

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()
        if self._scratch:
            self._scratch.cleanup()


WARM_UP = _WarmUp()


class WarmUpStatus(QWidget):
    """For the status bar. It shows only on a first start."""

    def __init__(self) -> None:
        super().__init__()
        self.text = label(role="muted")
        bar = QProgressBar(textVisible=False, maximum=0)
        bar.setFixedWidth(90)
        hbox(self.text, bar, on=self, margins=(0, 0, 8, 0))
        self.hide()
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh)

    def start(self) -> None:
        WARM_UP.start()
        self._timer.start()

    def _refresh(self) -> None:
        if not WARM_UP.is_running:
            self._timer.stop()
        self.text.setText(WARM_UP.progress())
        self.setVisible(bool(self.text.text()))
