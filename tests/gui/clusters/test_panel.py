import polars as pl
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QFileDialog, QInputDialog, QLineEdit

from chromview.figures.description import Page
from chromview.figures.export import save_figure
from chromview.gui.clusters import ClustersPanel
from chromview.gui.session import ClusterRef
from chromview.results.study import Study
from tests.gui.clusters.pointing import LEFT, chart_point, click, item_point, words

PAIRS = "promoter-enhancer"


@pytest.fixture
def panel(clustered, shown):
    return shown(ClustersPanel(clustered))


def choose(box, data):
    box.showPopup()
    view = box.view()
    view.setCurrentIndex(view.model().index(box.findData(data), 0))
    QTest.keyClick(view, Qt.Key.Key_Return)


def test_without_a_run_there_is_nothing_to_export_or_do(imported, shown):
    panel = shown(ClustersPanel(imported))
    assert not panel.plots.isVisible()
    assert panel.exportables() == []
    assert not any(action.isEnabled() for action in panel.menu_actions())


def test_it_fits_a_narrow_dock_and_shows_every_size(panel):
    assert panel.minimumSizeHint().width() <= 380
    assert all(f"{size} pair" in words(panel.plots.figure) for size in panel.clustering.sizes)


def test_a_click_selects_a_cluster_and_another_clears_it(panel, session, drawn):
    click(panel.plots, chart_point(panel.plots, 2))
    assert session.selection.cluster == ClusterRef(PAIRS, 2)
    drawn()
    click(panel.plots, chart_point(panel.plots, 2))
    assert session.selection.cluster is None and not panel.bar.status.toolTip()


def test_a_click_on_the_curve_switches_k_without_a_refit_and_is_kept(panel, session, drawn):
    click(panel.plots, chart_point(panel.plots, 1))
    click(panel.curve, item_point(panel.curve, 6))
    assert session.study.clusters.main.k == panel.k.value() == 6
    assert session.selection.cluster is None
    drawn()
    assert {it.tag for it in panel.plots.figure.panels} == {None, *range(1, 7)}
    session.save()
    reopened = Study.load(session.study.project.folder)
    assert (reopened.clusters.main.k, len(reopened.project.runs)) == (6, 1)


def test_stepping_visits_every_member_once_and_brings_it_into_view(panel, session):
    click(panel.plots, chart_point(panel.plots, 1))
    members = panel.clustering.members.filter(cluster=1)
    visited = []
    for _ in range(len(members)):
        click(panel.bar.buttons[panel.bar.next])
        item, locus = session.selection.item, session.locus
        assert locus.start <= item.first.start < item.second.end <= locus.end
        visited.append(item.pair)
    assert sorted(visited) == sorted(members["name"])
    assert f"{len(members)} of {len(members)}" in panel.bar.status.text()
    click(panel.bar.buttons[panel.bar.previous])
    assert session.selection.item.pair == visited[-2]


def test_the_panel_follows_a_cluster_selected_elsewhere(panel, session, drawn):
    session.select(cluster=ClusterRef("enhancers", 2))
    drawn()
    assert "enhancers" in words(panel.plots.figure)
    click(panel.bar.buttons[panel.bar.next])
    assert session.selection.item.name in panel.clustering.members.filter(cluster=2)["name"]
    choose(panel.which, "promoters")
    assert (panel.clustering.name, session.selection.cluster) == ("promoters", None)


def test_a_double_click_renames_and_a_blank_restores(panel, session, drawn):
    automatic = panel.clustering.names[1]
    for typed, expected in (("<b>$x_1$", "<b>$x_1$"), ("", automatic)):
        QTest.mouseDClick(panel.plots.viewport(), LEFT, pos=chart_point(panel.plots, 2))
        dialog = next(it for it in panel.findChildren(QInputDialog) if it.isVisible())
        dialog.findChild(QLineEdit).setText(typed)
        QTest.keyClick(dialog, Qt.Key.Key_Return)
        drawn()
        assert expected in words(panel.plots.figure)
        assert session.selection.cluster == ClusterRef(PAIRS, 2)
        session.save()
        assert Study.load(session.study.project.folder).clusters.main.names[1] == expected


def test_init_and_multi_stand_side_by_side(panel, drawn):
    choose(panel.view, "set")
    drawn()
    counts = panel.clustering.members.filter(cluster=1)["set"].value_counts()
    assert len(counts) == 2
    assert all(f"{n} {name} pair" in words(panel.plots.figure) for name, n in counts.rows())


def test_a_click_in_the_funnel_lists_what_that_step_dropped(panel, session, drawn, qtbot):
    choose(panel.view, "funnel")
    drawn()
    funnel = session.study.clusters.funnel
    row = funnel["step"].index_of("on the blacklist")
    with qtbot.waitSignal(session.loci_requested) as request:
        click(panel.plots, item_point(panel.plots, row))
    assert len(request.args[1]) == funnel["dropped"][row] > 0


def test_the_selected_clusters_members_export(panel, drawn, tmp_path):
    click(panel.plots, chart_point(panel.plots, 3))
    panel.bar.export_menu.aboutToShow.emit()
    actions = {action.text(): action for action in panel.bar.export_menu.actions() if action.text()}
    assert len(actions) == 10
    actions["Cluster 3: Table (TSV)…"].trigger()
    dialog = panel.findChild(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "members.tsv"))
    dialog.accept()
    drawn()
    saved = pl.read_csv(tmp_path / "members.tsv", separator="\t")
    assert saved["name"].equals(panel.clustering.members.filter(cluster=3)["name"])


def test_every_panel_exports_with_its_numbers(panel, tmp_path):
    exportables = panel.exportables()
    assert len(exportables) == 5
    for exportable in exportables:
        figure = exportable.build(Page())
        save_figure(figure, tmp_path / "panel.svg")
        assert "<text" in (tmp_path / "panel.svg").read_text()
        assert len(exportable.numbers(figure))


def test_in_a_low_dock_the_curve_starts_folded_and_unfolds_on_a_click(clustered, shown):
    panel = shown(ClustersPanel(clustered), 330, 380)
    assert not panel.curve.isVisible()
    click(panel.curve.fold)
    assert panel.curve.isVisible()
