import shutil

import numpy as np
import polars as pl
import pytest
from qtpy.QtCore import QPoint, QPointF, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QDialog, QTextBrowser

import chromview
from chromview.figures.description import Image
from chromview.gui.toolkit.frames import DECORATION
from tests.changes.tested import RISING, ROWS, write_study
from tests.gui.clusters import pointing
from tests.gui.window.acting import click, click_cell, drop, pick


@pytest.fixture(scope="module")
def _analysed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysed")
    return chromview.run(folder / "project", write_study(folder)).folder


@pytest.fixture
def drawn(window, qtbot, settle):
    def wait():
        settle()
        view = window.changes.view
        qtbot.waitUntil(lambda: bool(view.figure) and view.is_current, timeout=60_000)
        QTest.qWait(60)  # The layout may still give it another size.
        settle()
        return view

    return wait


@pytest.fixture
def view(window, _analysed, tmp_path, drawn):
    window.workspace.open_paths([shutil.copytree(_analysed, tmp_path / "project")])
    return drawn()


def plot_of(view):
    return next(it for it in view.figure.panels if it.zoom)


def image_of(view, assay="H3K27ac"):
    return next(it for it in plot_of(view).marks if isinstance(it, Image) and it.tag == assay)


def point(view, x, y):
    plot = plot_of(view)
    return QPoint(round(float(plot.page_x(x))), round(float(plot.page_y(y))))


def test_from_a_dropped_table_one_click_shows_the_heatmap(window, tmp_path, settle, drawn):
    drop(window, write_study(tmp_path)[0])
    settle()
    click(window.workspace.intake.editor.analyse_button)
    view = drawn()
    study = window.session.study
    assert [run.engine for run in study.project.runs] == ["changes", "timeless"]
    changing = study.changes[0].changing()
    assert view.isVisible() and len(image_of(view).pixels) == len(changing) >= 2 * RISING - 5
    assert study.clusters.main.names[0] in pointing.words(view.figure)
    assert f"{len(changing)} of {ROWS} H3K27ac regions" in window.notices.summary.text.text()
    assert window.results.source_box.currentText() == "H3K27ac changes"
    click(window.notices.summary.design_button)
    (dialog,) = (it for it in window.findChildren(QDialog) if it.isVisible())
    designs = dialog.findChild(QTextBrowser).toPlainText()
    assert "Design of the changes" in designs and "Design of the clusters" in designs
    dialog.reject()
    click(window.samples.analyse_button)
    settle()
    assert len(window.session.study.project.runs) == 2


def test_a_table_project_opens_on_the_heatmap_and_a_click_goes_to_the_locus(window, view, settle):
    image = image_of(view)
    at = point(view, image.x0 + 5, 20.5)
    hit = view.pick(QPointF(at))
    assert abs(hit.index - 20) <= 1 and f"Gene{hit.id}" in view.describe(hit)
    pointing.click(view, at)
    settle()
    assert window.tabs.currentWidget() is window.locus
    assert window.session.locus.start < hit.id * 5000 + 400 < window.session.locus.end
    page = window.inspector.currentWidget()
    assert f"Gene{hit.id}" in page.title.text() and "times" in page.text.text()
    assert (
        window.results.model.frame["gene"][window.results.view.currentIndex().row()]
        == f"Gene{hit.id}"
    )


def test_a_drag_lists_the_heatmaps_rows_and_a_zoom_names_them(window, view, settle, qtbot):
    image, beside = image_of(view), image_of(view, "RNA")
    pointing.drag(view, point(view, beside.x0 + 3, 10), point(view, beside.x1 - 3, 30))
    settle()
    listed = (window.results.model.frame["start"] // 5000).to_list()
    assert set(image.ids[11:29]) <= set(listed) <= set(image.ids[9:31])
    assert "trajectory" in window.results.model.columns
    held = Qt.KeyboardModifier.ControlModifier
    pointing.drag(view, point(view, image.x0 + 3, 10), point(view, image.x1, 20), held)
    (plot,) = view.plots.values()
    texts = [it.text for it in plot.zoom.guides(plot.shown)[1].marks if getattr(it, "italic", 0)]
    assert {f"Gene{row}" for row in image.ids[11:19]} <= set(texts[0])


def test_typed_genes_are_labelled_and_kept(window, view, drawn):
    QTest.keyClicks(window.changes.genes, "gene7, Gene590")
    words = pointing.words(drawn().figure)
    assert "Gene7 " in words and "Not among them: Gene590" in words
    pick(window.changes.beside_button, "RNA")
    assert "RNA" not in pointing.words(drawn().figure)
    window.session.save()
    assert window.session.study.project.read_state("heatmap")["genes"] == ["gene7", "Gene590"]


def test_a_drag_on_the_volcano_lists_what_goes_up(window, view, drawn, settle):
    click(window.changes.plot_buttons["volcano"])
    box = plot_of(drawn()).box
    assert window.changes.comparison_box.currentText() == "D2 to D4"
    pointing.drag(view, point(view, 1.5, 1.3), QPoint(round(box.right) - 1, round(box.top) + 1))
    settle()
    rows = window.results.model.frame
    assert len(rows) >= RISING - 3 and rows["start"].max() < RISING * 5000
    click_cell(window.results.view, 0, 0)
    assert window.session.selection.item.name == rows["name"][0]


def test_the_table_filters_by_comparison_size_and_level(window, view, settle):
    results, buttons = window.results, window.results.filters.buttons
    cells = dict(zip(results.model.columns, results.model.cells(0), strict=True))
    assert not cells["trajectory"][DECORATION].isNull()
    pick(buttons["Change"], "D0 to D2", "Down")
    pick(buttons["log2"], "At least 1")
    settle()
    rows = results.model.frame
    assert len(rows) >= RISING - 3 and np.all(rows["start"].to_numpy() // 5000 // RISING == 1)
    assert rows["log2"].median() == pytest.approx(-np.log2(6), abs=0.3)
    pick(buttons["Level"], "At D2", "At least 10")
    settle()
    assert results.model.frame.equals(rows.filter(pl.col("level_D2") >= 10))
    assert "down, D0 to D2, q ≤ 0.05" in results.summary.text()
