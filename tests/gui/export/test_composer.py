import gc
import weakref
from dataclasses import replace

import pytest
from qtpy.QtCore import QCoreApplication, QEvent, QPointF, Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QColorDialog, QDialog, QInputDialog

from chromview import figure, saved_figures
from chromview.gui.export import export_actions, style_action
from chromview.gui.export.composer import ComposeDialog
from chromview.results.study import Study
from chromview.workflows.panels import panel_view
from tests.figures import made_up
from tests.figures.made_up import svg_texts
from tests.gui.export.test_dialogs import LEFT, choose, click, save, shown


@pytest.fixture
def composer(session, window):
    def views():
        names = "trajectories", "lineage"
        return [replace(panel_view(session.study, name), source=name) for name in names]

    actions = export_actions(session, window, views)

    def open_it():
        next(action for action in actions if "Compose" in action.text()).trigger()
        return shown(window, ComposeDialog)

    yield open_it
    for dialog in window.findChildren(QDialog):
        dialog.reject()


def pick(qtbot, menu, words):
    menu.popup(menu.parent().pos())
    action = next(it for it in menu.actions() if words in it.text())
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())


def drawn(qtbot, dialog):
    qtbot.waitUntil(
        lambda: dialog._shown == dialog.shelf.figure and not dialog._stale, timeout=60_000
    )
    return dialog.figure.parts


def drag(qtbot, widget, start, end):
    qtbot.mousePress(widget, LEFT, pos=start.toPoint())
    qtbot.mouseMove(widget, end.toPoint())
    qtbot.mouseRelease(widget, LEFT, pos=end.toPoint())


def test_a_figure_made_by_mouse_is_kept_and_drawn_again(qtbot, session, composer, tmp_path):
    dialog, folder = composer(), session.study.project.folder
    assert not dialog.save_button.isEnabled()
    pick(qtbot, dialog.menu, "Lineage")
    pick(qtbot, dialog.menu, "Trajectories")
    pick(qtbot, dialog.analyses, "Overview")
    drawn(qtbot, dialog)
    pick(qtbot, dialog.form.only, "Only Peak widths")
    qtbot.keyClicks(dialog.form.title, "<b>$x_1$</b>")
    drawn(qtbot, dialog)

    first, second, _ = dialog.sheet.frames()
    drag(qtbot, dialog.sheet, second.center(), first.center())
    assert [it.view.title for it in drawn(qtbot, dialog)[:2]] == ["Trajectories", "Lineage"]
    first = dialog.sheet.frames()[0]
    edge = QPointF(first.right(), first.center().y())
    drag(qtbot, dialog.sheet, edge, edge + QPointF(first.width() * 0.3, 0))
    assert [it.share for it in dialog.shelf.figure.panels] == [8 / 12, 4 / 12, 0.5]
    choose(qtbot, dialog.form.share, "Full width")
    click(qtbot, dialog.undo)
    assert dialog.shelf.panel.share == 8 / 12

    exported, caption = save(qtbot, dialog, tmp_path / "window.svg")
    texts = svg_texts(exported)
    assert {"<b>$x_1$</b>", "Peak widths"} <= set(texts) and "Convergence" not in texts
    assert "whiskers" in caption.read_text() and not any("whiskers" in it for it in texts)

    made = dialog.shelf.figure
    session.show(None)
    assert not dialog.isVisible() and saved_figures(folder) == {"Figure 1": made}
    again, _ = figure(folder, tmp_path / "command.svg", saved="Figure 1")
    assert again.read_bytes() == exported.read_bytes()
    session.show(Study.load(folder))
    assert composer().shelf.figure == made


def test_the_next_project_starts_without_them(qtbot, session, composer, tmp_path_factory, tmp_path):
    dialog, closed = composer(), weakref.ref(session.study)
    pick(qtbot, dialog.menu, "Trajectories")
    drawn(qtbot, dialog)
    qtbot.keyClicks(dialog.form.ranges["y"].ends[0], "-3")
    other = made_up.copy_of(made_up.handwritten(tmp_path_factory.getbasetemp()), tmp_path / "other")
    session.show(other)
    dialog.form.ranges["y"].ends[0].editingFinished.emit()
    del dialog
    assert composer().panels.count() == 0
    session.save()
    assert saved_figures(other) == {}
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    qtbot.waitUntil(lambda: gc.collect() >= 0 and closed() is None)


def test_it_follows_other_runs_only_when_asked_and_warns_past_a_page(qtbot, session, composer):
    dialog = composer()
    pick(qtbot, dialog.menu, "Lineage")
    assert not dialog.follow.isVisible()
    session.show(replace(session.study, run_ids=session.study.run_ids[-1:]))
    click(qtbot, dialog.follow)
    assert dialog.shelf.panel.basis.runs == session.study.run_ids and not dialog.follow.isVisible()

    dialog.form.height_mm.setValue(300)
    drawn(qtbot, dialog)
    assert "300 mm high" in dialog.warning.text()
    click(qtbot, dialog.fit)
    drawn(qtbot, dialog)
    assert dialog.status.text() == "183.0 × 247.0 mm" and not dialog.warning.isVisible()


def test_a_bad_range_is_explained_in_its_panel_and_can_be_mended(qtbot, composer):
    dialog = composer()
    pick(qtbot, dialog.menu, "Trajectories")
    drawn(qtbot, dialog)
    low = dialog.form.ranges["y"].ends[0]
    for typed, kept in (("99", 99), ("1,5", 99), ("0,125", 99), ("-3", -3)):
        low.selectAll()
        qtbot.keyClicks(low, typed)
        qtbot.keyClick(low, Qt.Key.Key_Return)
        assert dialog.shelf.panel.edits.y == (kept, None) and low.text() == str(kept)
        assert (drawn(qtbot, dialog)[0].about.y is None) == (kept == 99) and low.isVisible()


def test_colours_and_names_chosen_in_the_window_hold_in_exports(qtbot, session, window, tmp_path):
    style_action(session, window).trigger()
    dialog = shown(window, QDialog)

    def select(kind, name=None):
        item = next(i for i, it in dialog.rows if it.kind == kind and name in (None, it.name))
        dialog.tree.setCurrentItem(item)

    def recolour(color):
        click(qtbot, dialog.recolor)
        chooser = shown(dialog, QColorDialog)
        chooser.setCurrentColor(QColor(color))
        chooser.accept()

    select("assay", "H3K27ac")
    recolour("#123456")
    select(session.study.clusters.main.name)
    recolour("#123456")
    assert "H3K27ac" in dialog.clash.text()
    recolour("#654321")
    click(qtbot, dialog.rename)
    asker = shown(dialog, QInputDialog)
    asker.setTextValue("Early")
    asker.accept()
    dialog.reject()
    session.save()
    assert session.colors.assay("H3K27ac") == "#123456"

    folder = session.study.project.folder
    (path,) = figure(folder, tmp_path / "a.svg", panel="trajectories", form="lines")
    assert "#123456" in path.read_text() and "#654321" in path.read_text()
    (path,) = figure(folder, tmp_path / "b.svg", panel="heatmap-cluster")
    assert "#654321" in path.read_text() and "1 Early" in svg_texts(path)
