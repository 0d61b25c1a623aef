"""Whether napari can draw here."""

import subprocess
import sys
from functools import cache

_PROBE = """
import sys
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QApplication
application = QApplication(["chromview", "-platform", sys.argv[1]])
widget = QOpenGLWidget()
widget.grabFramebuffer()
sys.exit(not (widget.isValid() and widget.context().format().version() >= (2, 1)))
"""
_PATIENCE_SECONDS = 30


@cache
def has_opengl(platform: str) -> bool:
    """Tried in a process of its own, since a broken driver takes down whatever calls it."""
    command = [sys.executable, "-P", "-c", _PROBE, platform]
    try:
        probe = subprocess.run(command, capture_output=True, timeout=_PATIENCE_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return False
    return probe.returncode == 0
