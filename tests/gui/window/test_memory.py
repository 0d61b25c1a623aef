"""Nothing outlives its project: no job, study or widget."""

import gc
import random
import shutil
from collections import Counter

import pytest
from qtpy.compat import isalive
from qtpy.QtCore import QCoreApplication, QEvent, QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QDialog, QMenu

from chromview.gui.charts.plot import Plot
from chromview.gui.locus.menus import spot_menu
from chromview.gui.session import ClusterRef
from chromview.gui.toolkit.jobs import Job
from chromview.results.boundaries import Boundaries
from chromview.results.clusters import Clusters
from chromview.results.study import Study
from tests.gui.clusters.pointing import click, drag
from tests.gui.window.acting import click_cell
from tests.locus.studies import analysed

Key = Qt.Key
REOPENINGS, ACTIONS = 20, 3000


@pytest.fixture
def project(tmp_path, tmp_path_factory):
    return shutil.copytree(analysed(tmp_path_factory.getbasetemp()), tmp_path / "project")


def alive():
    """Python's objects, and Qt's widgets, by class."""
    for _ in range(2):
        QApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
    kinds = Job, Study, Clusters, Boundaries, Plot
    found = [it for it in gc.get_objects() if issubclass(type(it), kinds)]
    # A view may remember its last job, as a shell that Qt has deleted and that holds nothing.
    found = [it for it in found if not isinstance(it, Job) or isalive(it)]
    return Counter(type(it).__name__ for it in (*found, *QApplication.allWidgets()))


def actions(window, chance):
    """Each with its weight: those that redraw a chart or open a dialog are rarer."""
    session, canvas, table = window.session, window.locus.canvas, window.results.view
    plots = window.clusters.plots

    def point(widget):
        return QPoint(chance.randrange(widget.width()), chance.randrange(widget.height()))

    def pick_a_row():
        if rows := table.model().rowCount():
            click_cell(table, chance.randrange(rows), 0)

    def pick_a_cluster():
        name = chance.choice(list(session.study.clusters.clusterings))
        session.select(cluster=chance.choice([None, ClusterRef(name, 1)]))

    def analyse():
        window.tabs.setCurrentIndex(chance.randrange(3))
        window.analyses.show_analysis(chance.choice(["overview", "patterns", "direction"]))

    def open_a_menu():
        spot_menu(canvas, canvas.spot(point(canvas).toPointF())).popup(QPoint())

    export = window.menus.export.actions()[0].trigger
    dialogs = [window.show_runs, window.show_check, export, lambda: window.show_engine("timeless")]
    keys = [Key.Key_Left, Key.Key_Right, Key.Key_Plus, Key.Key_Minus, Key.Key_F, Key.Key_Escape]
    return {
        lambda: QTest.keyClick(canvas, chance.choice(keys)): 40,
        lambda: click(canvas, point(canvas)): 20,
        lambda: drag(canvas, point(canvas), point(canvas)): 10,
        lambda: session.select(time=chance.choice(session.study.project.design.times)): 5,
        lambda: window.results.filters.search.setText(chance.choice(["", "g", "a, b"])): 4,
        lambda: drag(plots, point(plots), point(plots)): 3,
        window.navigation.back.click: 5,
        pick_a_row: 6,
        pick_a_cluster: 3,
        analyse: 1.5,
        open_a_menu: 1.5,
        lambda: chance.choice(dialogs)(): 1,
    }


def test_reopening_and_random_use_leave_nothing_alive(window, project, settle):
    chance = random.Random(0)

    def visit(count):
        window.workspace.open_paths([project])
        settle()
        choices = actions(window, chance)
        for number, act in enumerate(chance.choices(list(choices), choices.values(), k=count)):
            act()
            for kind in (QMenu, QDialog):
                for it in QApplication.topLevelWidgets():
                    if isinstance(it, kind) and it.isVisible():
                        it.close()
            if number % 40 == 0:
                QApplication.processEvents()
        settle()
        window.workspace.close_project()
        settle()

    others = alive()  # What other tests keep.
    visit(ACTIONS // REOPENINGS)  # The window makes some of its parts when first asked for them.
    window.runs_dialog.close()  # Which chance may not have opened yet.
    before = alive()
    for _ in range(REOPENINGS):
        visit(ACTIONS // REOPENINGS)
    after = alive()
    assert not after - before
    assert not {"Job", "Study", "Clusters", "Boundaries", "Plot"} & set(after - others)
