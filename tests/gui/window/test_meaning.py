import shutil

import polars as pl
import pytest
from qtpy.QtCore import Qt
from qtpy.QtGui import QGuiApplication
from qtpy.QtWidgets import QInputDialog

from chromview.figures.description import Page
from chromview.gui.lists.tab import VIEWS
from chromview.queries.filters import Filter
from chromview.results.kind import Source
from chromview.results.sets import save_set
from chromview.workflows.panels import panel_view
from tests.analysis.studies import simulated

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def tab(window, settle, tmp_path, tmp_path_factory):
    folder = simulated("planted", tmp_path_factory.getbasetemp())[0].project.folder
    window.workspace.open_paths([shutil.copytree(folder, tmp_path / "planted")])
    settle()
    return window.meaning


def paste(tab, settle, text):
    tab.bar.ask_genes()
    dialog = tab.findChild(QInputDialog)
    dialog.setTextValue(text)
    dialog.accept()
    settle()


def test_a_filtered_table_is_one_click_from_its_terms(qtbot, window, tab, settle):
    results = window.results
    results.filters.set_filter(Filter(within_tss=1000))
    results.show_source(Source("peaks", ("H3K27ac", "")))
    settle()
    rows = results.model.frame
    qtbot.mouseClick(results.row_actions.meaning_button, LEFT)
    settle()
    finding = tab.pane.finding
    assert window.tabs.currentWidget() is tab and finding.title.startswith("GO terms")
    assert (
        finding.context.startswith(f"{len(rows)} of the") and "as far from a TSS" in finding.context
    )
    qtbot.mouseClick(tab.bar.stratified, LEFT)
    settle()
    assert "as far from a TSS" not in tab.pane.finding.context
    tab.views.setCurrentRow(list(VIEWS).index("list-genes"))
    settle()
    qtbot.mouseClick(tab.copy_button, LEFT)
    assert set(QGuiApplication.clipboard().text().split()) == set(rows["gene"])
    for view in ("motifs", "region-sets", "location", "list-profile", "list-heatmap"):
        tab.views.setCurrentRow(list(VIEWS).index(view))
        settle()
        assert tab.pane.finding.draw().panels


def test_pasted_genes_and_a_cluster_make_a_new_list(window, tab, session, settle):
    window.tabs.setCurrentWidget(tab)
    members = session.study.clusters.clusterings["promoters"].members
    genes = members["gene"].unique(maintain_order=True).head(40)
    tab.views.setCurrentRow(list(VIEWS).index("list-overlap"))
    paste(tab, settle, "\n".join([*genes, "Nope1"]))
    assert "not found: Nope1" in tab.pane.result.context.text()
    both = tab.pane.finding.table["both"][0]
    tab.ways.actions()[0].trigger()
    settle()
    assert len(window.results.model.frame) == both > 0
    assert tab.pane.finding.context.startswith(f"{both} of the")


def test_a_saved_sets_figure_can_be_drawn_again(window, tab, session, settle):
    window.tabs.setCurrentWidget(tab)
    rows = session.study.clusters.clusterings["enhancers"].members.filter(pl.col("cluster") == 1)
    save_set(session.study.project, "mine: 1", rows)
    session.state_changed.emit("sets")
    tab.views.setCurrentRow(list(VIEWS).index("location"))
    settle()
    sets = next(it for it in tab.bar.lists_menu.actions() if it.text() == "Saved sets")
    sets.menu().actions()[0].trigger()
    settle()
    again = panel_view(session.study, tab.exportables()[0].source).build(Page())
    assert again.table.equals(tab.pane.finding.table) and again.table["size"][0] == len(rows)


def test_without_gene_sets_it_offers_the_ontology(qtbot, opened, session, settle, monkeypatch):
    monkeypatch.setattr("chromview.gui.analyses.pane.offered", lambda genome: {"go": object()})
    session.annotation_requested.disconnect()
    qtbot.mouseClick(opened.results.row_actions.meaning_button, LEFT)
    settle()
    button = opened.meaning.pane.download_button
    assert button.text() == "Get Gene Ontology…"
    with qtbot.waitSignal(session.annotation_requested) as asked:
        qtbot.mouseClick(button, LEFT)
    assert asked.args == [("go",)]
