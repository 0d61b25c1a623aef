import shutil

import pytest
from qtpy.QtWidgets import QVBoxLayout, QWidget

from chromview.gui.locus import LocusView, NavigationBar
from chromview.results.study import Study
from chromview_core.genome import Locus
from tests.gui.locus.browser import Browser
from tests.locus.studies import analysed


@pytest.fixture
def blank(qtbot, session):
    """The view under its bar, with no project."""
    window, bar, view = QWidget(), NavigationBar(session), LocusView(session)
    column = QVBoxLayout(window)
    column.addWidget(bar)
    column.addWidget(view, 1)
    qtbot.addWidget(window)
    window.resize(1000, 560)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield Browser(qtbot, session, window, bar, view)
    session.show(None)


@pytest.fixture
def browser(blank, session, tmp_path, tmp_path_factory):
    """On its own copy of an analysed study, at chr1:200,001-300,000."""
    folder = shutil.copytree(
        analysed(tmp_path_factory.getbasetemp()),
        tmp_path / "project",
        ignore=shutil.ignore_patterns("state"),
    )
    session.show(Study.load(folder))
    session.go_to(Locus("chr1", 200_000, 300_000))
    blank.canvas.setFocus()
    blank.drawn()
    return blank
