"""napari needs a real X server with OpenGL, so `under_xvfb` runs in a process of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.figures.made_up import copy_of

INSTALL = "sudo apt-get install xvfb xauth libgl1-mesa-dri libglx-mesa0 libxcb-cursor0"


@pytest.mark.skipif(sys.platform != "linux", reason="Xvfb is for Linux")
def test_real_viewers_follow_the_session(study, tmp_path):
    assert shutil.which("xvfb-run"), f"Xvfb is missing: {INSTALL}"
    screen = "xvfb-run", "-a", "-s", "-screen 0 1600x1000x24"
    script = Path(__file__).with_name("under_xvfb.py")
    program = sys.executable, script, copy_of(study, tmp_path).project.folder
    own_folders = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(tmp_path))
    done = subprocess.run(
        [*screen, *program],
        env={**os.environ, **own_folders, "QT_QPA_PLATFORM": "xcb"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert "no OpenGL" not in done.stdout, f"Xvfb has no OpenGL: {INSTALL}"
    assert done.returncode == 0 and done.stdout.endswith("passed\n"), done.stdout + done.stderr
