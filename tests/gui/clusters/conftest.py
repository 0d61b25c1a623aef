import shutil
from dataclasses import replace

import pytest
from qtpy.QtCore import QCoreApplication

from chromview.results.study import Study
from chromview.workflows.inputs import import_samples
from chromview.workflows.timeless import timeless
from chromview_core.simulate import TINY, simulate


@pytest.fixture(scope="package")
def simulation(tmp_path_factory):
    plan = replace(TINY, marks=("H3K27ac", "H3K27me3"), sequence=False, matrices=False)
    return simulate(tmp_path_factory.mktemp("files"), plan)


@pytest.fixture(scope="package")
def _projects(simulation, tmp_path_factory):
    folder = tmp_path_factory.mktemp("projects")
    import_samples(folder / "imported", simulation.design, simulation.sizes)
    shutil.copytree(folder / "imported", folder / "clustered")
    timeless(folder / "clustered", clusters=(2, 6))
    return folder


@pytest.fixture
def imported(session, _projects, tmp_path):
    """The session, showing its own copy of a project with samples and no run."""
    session.show(Study.load(shutil.copytree(_projects / "imported", tmp_path / "project")))
    return session


@pytest.fixture
def clustered(session, _projects, tmp_path):
    session.show(Study.load(shutil.copytree(_projects / "clustered", tmp_path / "project")))
    return session


@pytest.fixture
def drawn(qtbot, settle):
    """Call it to wait until the charts have caught up."""

    def wait():
        for _ in range(2):  # A job's outcome may ask for a chart, which starts on the next turn.
            QCoreApplication.processEvents()
            settle()

    return wait


@pytest.fixture
def shown(qtbot, drawn):
    def show(widget, width=380, height=700):
        qtbot.addWidget(widget)
        widget.resize(width, height)
        widget.show()
        drawn()
        return widget

    return show
