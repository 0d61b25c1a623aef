"""The table and the inspector on a project with both engines' results."""

import shutil
from dataclasses import replace

import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QSlider

from chromview.figures.description import Rects
from chromview.figures.theme import LIGHT
from chromview.gui.clusters import TimelessDialog
from chromview.gui.clusters.region_facts import facts_of
from chromview.gui.session import ClusterRef, RegionRef
from chromview.gui.toolkit.frames import BACKGROUND
from chromview.queries.filters import Filter, Order, select_rows
from chromview.results import boundary_lists
from chromview.results.compare import compare_runs
from chromview.results.kind import Source
from chromview.results.listings import load_listing
from chromview.results.study import Study
from chromview.workflows.chromtime import chromtime
from chromview.workflows.timeless import timeless
from chromview_core.genome import Locus
from chromview_core.simulate import TINY, simulate
from tests.gui.window.acting import click, click_cell, drop, open_dialog, pick

PEAKS = Source("peaks", ("H3K27ac", ""))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clustered")
    made = simulate(folder / "inputs", replace(TINY, sequence=False, matrices=False))
    chromtime(folder / "project", samples=made.sheet, assay="H3K27ac")
    return Study.load(timeless(folder / "project", clusters=made.plan.k))


@pytest.fixture
def project(study, tmp_path):
    return shutil.copytree(study.project.folder, tmp_path / "project")


def test_every_panel_together_does_not_widen_the_window(opened, settle):
    click_cell(opened.results.view, 0, 0)
    settle()
    assert all(dock.isVisible() for dock in opened.docks.values())
    assert opened.width() == 1366
    assert opened.inspector.height() > 180


def test_the_selected_cluster_filters_the_table_under_its_own_number(opened, settle):
    session, results = opened.session, opened.results
    pairs = session.study.clusters.main
    session.select(cluster=ClusterRef(pairs.name, 2))
    settle()
    assert results.model.frame["name"].equals(pairs.members.filter(cluster=2)["name"])
    click_cell(results.view, 0, 0)
    item = session.selection.item
    pair = pairs.members.filter(cluster=2).row(0, named=True)
    assert item.pair == pair["name"]
    assert facts_of(session.study, item).cluster == ClusterRef(pairs.name, 2)
    assert session.locus.start <= min(pair["start"], pair["start2"])
    assert session.locus.end >= max(pair["end"], pair["end2"])
    assert opened.inspector.pages["timeless"].isVisible()

    click(results.filters.clear_button)
    results.show_source(Source("regions"))
    settle()
    assert session.selection.cluster is None
    click_cell(results.view, 1, 0)
    assert session.selection.item == RegionRef(session.study.clusters.regions["name"][1])


def test_peaks_are_filtered_by_the_cluster_that_they_overlap(opened, settle):
    pick(opened.results.filters.buttons["Cluster"], "Promoters", "1 ")
    settle()
    members = opened.session.study.clusters.clusterings["promoters"].members.filter(cluster=1)
    every = load_listing(opened.session.study, PEAKS).table
    expected = [
        peak["name"]
        for peak in every.to_dicts()
        for chrom, start, end in members["chrom", "start", "end"].rows()
        if chrom == peak["chrom"] and start < peak["end"] and peak["start"] < end
    ]
    assert expected
    assert opened.results.model.frame["name"].to_list() == list(dict.fromkeys(expected))


def test_step_filters_agree_with_the_rows_of_peaks_tsv(study, monkeypatch):
    peaks = study.boundaries[0].peaks
    peaks = peaks.with_columns(replicates_agree=peaks["start"] // 200 % 3)
    monkeypatch.setattr(
        boundary_lists, "load_agreement", lambda *_: peaks.select("replicates_agree")
    )
    words = ["appears", "expands"]
    wanted = Filter({"Neuron": words}, posterior=0.8, width_change=400, replicates_agree=1)
    expected = [
        (row["block"], row["width_change"])
        for row in peaks.filter(time="Neuron").to_dicts()
        if row["dynamic"] in words
        and row["posterior"] >= 0.8
        and abs(row["width_change"]) >= 400
        and row["replicates_agree"] >= 1
    ]
    rows = select_rows(study, load_listing(study, PEAKS), wanted, Order())
    assert expected
    assert rows["name", "width_change"].rows() == expected


def test_the_overall_change_over_one_step_is_that_steps_own(study):
    listing, peaks = load_listing(study, PEAKS), study.boundaries[0].peaks.filter(time="Glia")
    for word in set(peaks["dynamic"]) - {"absent"}:
        rows = select_rows(study, listing, Filter(overall=("D5", "Glia", word)), Order())
        expected = peaks.filter(dynamic=word)["block", "width_change", "posterior"]
        expected = expected.with_columns(width_change=None) if word == "unsure" else expected
        assert rows["name", "width_change", "posterior"].rows() == expected.rows()
    across = Filter(overall=("Neuron", "Glia", "expands"))  # Neither derives from the other.
    assert len(select_rows(study, listing, across, Order())) == len(listing.table)


def test_two_runs_of_the_same_clustering_agree_fully(project, study):
    again = timeless(project, clusters=study.clusters.main.k)
    compared = {what: last for what, _, last in compare_runs(again, again.runs[1:]).rows()}
    assert compared["promoters: their adjusted Rand index"] == "1.000"


def test_the_table_turns_to_the_results_of_a_new_run(opened, settle):
    opened.results.show_source(Source("regions"))
    opened.workspace.run("chromtime", {"assay": "H3K27ac"})
    settle()
    assert opened.results.source_box.currentText() == "H3K27ac peaks"
    assert not opened.notices.run_notes.isVisible()  # Its count of peaks is no warning.


def test_both_ends_of_a_loop_come_back_with_the_project(opened, project, settle):
    ends = [Locus("chr1", 100_000, 120_000), Locus("chr1", 500_000, 520_000)]
    opened.locus.canvas.split(*(Locus(it.chrom, it.start + 9000, it.end - 9000) for it in ends))
    for expected in (ends, ends[:1]):
        opened.workspace.close_project()
        opened.workspace.open_project(project)
        settle()
        assert opened.locus.canvas.loci == expected
        QTest.keyClick(opened.locus.canvas, Qt.Key.Key_Escape)


def test_the_time_slider_reaches_the_clusters_the_inspector_and_the_table(opened, qtbot, settle):
    promoters = opened.session.study.clusters.clusterings["promoters"].members
    opened.session.select(item=RegionRef(promoters["name"][0]))
    plots, model = (
        [opened.clusters.plots, opened.inspector.pages["timeless"].plot],
        opened.results.model,
    )

    def washed(view):
        marks = (it for panel in view.figure.panels for it in panel.marks) if view.figure else ()
        washes = (it for it in marks if isinstance(it, Rects) and str(it.fill) == LIGHT.wash)
        return {round(it.x0[0] + 0.5) for it in washes}

    slider = opened.navigation.findChild(QSlider)
    for place, time in enumerate(("D0", "D2")):
        QTest.keyClick(slider, Qt.Key.Key_Right)
        qtbot.waitUntil(lambda place=place: list(map(washed, plots)) == [{place}] * 2)
        lit = [
            it for it, cell in zip(model.columns, model.cells(0), strict=True) if BACKGROUND in cell
        ]
        assert lit == [f"dynamic_{time}"]


def test_a_dropped_table_is_clustered_without_a_genome(window, tmp_path, settle, qtbot):
    rows = (
        f"r{n}\t{9 + n % 2 * 80 + n % 7}\t{30 + n % 5}\t{90 - n % 2 * 80 + n % 11}\n"
        for n in range(80)
    )
    (tmp_path / "table.tsv").write_text(
        "".join(["name\tH3K27ac_D0\tH3K27ac_D1\tH3K27ac_D2\n", *rows])
    )
    drop(window, tmp_path / "table.tsv")
    settle()
    click(window.workspace.intake.editor.run_button)
    qtbot.waitUntil(lambda: window.findChild(TimelessDialog) is not None)
    settle()
    dialog = open_dialog(window, TimelessDialog)
    assert (dialog.lineage.widget.text(), dialog.marks.value()) == ("D0>D1>D2", ["H3K27ac"])
    dialog.fields["clusters"].set_value("2-3")
    click(dialog.run_button)
    settle()
    assert window.results.model.rowCount() == len(window.session.study.clusters.main.members) > 0
    assert window.tabs.currentWidget() is window.clusters
    assert not window.locus.isVisible()
    assert not window.navigation.isVisible()
    assert window.clusters.width() > window.width() * 0.75
    assert not window.samples.engine_buttons["chromtime"].isEnabled()
    click_cell(window.results.view, 0, 1)
    assert isinstance(window.session.selection.item, RegionRef)
