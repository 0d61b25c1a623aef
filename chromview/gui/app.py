"""Starting the application."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication

from chromview.gui.splash import showing_splash
from chromview.gui.toolkit.style import icon
from chromview.gui.warmup import WarmUpStatus

if TYPE_CHECKING:
    from chromview.gui.window import MainWindow

# Painting calls into Python many times, and each call waits this long for a busy worker.
_SWITCH_SECONDS = 0.0002
_WARM_UP_DELAY_MS = 700  # The first view is drawn before anything competes with it.


def start_application() -> QApplication:
    application = QApplication(["chromview"])
    application.setWindowIcon(icon("logo"))
    application.setDesktopFileName("chromview")
    sys.setswitchinterval(_SWITCH_SECONDS)
    return application


def start_window(paths: Sequence[Path]) -> "MainWindow":
    gc.disable()  # What is made now is there to stay, and searching it takes a tenth of the launch.
    from chromview.gui.session import Session, is_project  # Only now, behind the splash.
    from chromview.project.folder import absolute

    session = Session()
    if is_project(paths := [absolute(path) for path in paths]):
        session.open(paths.pop())  # It is read while the views are imported and built.
    from chromview.gui.window import MainWindow

    session.setParent(window := MainWindow(session))
    window.workspace.open_paths(paths)
    if window.is_cramped:
        window.showMaximized()
    else:
        window.show()
    gc.freeze()  # Or every full collection would stall the window to walk through its libraries.
    gc.enable()
    status = WarmUpStatus()
    window.statusBar().insertPermanentWidget(0, status)
    QTimer.singleShot(_WARM_UP_DELAY_MS, status.start)
    return window


def run_application(paths: Sequence[Path]) -> None:
    application = start_application()
    with showing_splash():
        window = start_window(paths)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: application.exit())
    # Python handles a signal only when it next runs, which an idle window gives it no cause to.
    pulse = QTimer(application, interval=250)
    pulse.timeout.connect(lambda: None)
    pulse.start()
    with window.errors.catching_everything():
        application.exec()
    window.shut_down()
