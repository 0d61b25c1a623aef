import os
from pathlib import Path

import pytest

from chromview.cli.window import display_problem

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

if problem := display_problem():  # Otherwise pytest-qt fails without saying what to install.
    raise pytest.UsageError(problem)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and the original programs' results, beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real data in ../shared is absent")
    return folder
