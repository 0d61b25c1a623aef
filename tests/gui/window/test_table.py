from functools import partial

import polars as pl
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QInputDialog

from chromview.gui.results.items import peak_of
from chromview.queries.filters import Filter, Order, select_rows
from chromview.results.kind import Listing, Source
from chromview.results.sets import load_set, set_names
from chromview_core.genome import Locus
from tests.gui.window.acting import (
    LEFT,
    PLAIN,
    answer,
    choose_path,
    click,
    click_cell,
    open_dialog,
    pick,
)
from tests.gui.window.made_up import PEAKS, SPACING, centre


def listed(window):
    """The planted peak of each row."""
    rows = window.results.model.frame
    return [round((start + end) / 2 / SPACING) - 1 for start, end in rows["start", "end"].rows()]


def test_a_few_clicks_make_a_set_that_is_browsed_and_exported(opened, settle, tmp_path):
    results, project = opened.results, opened.session.study.project
    pick(results.filters.buttons["Dynamic"], "From D2 to D10", "Expands")
    pick(results.filters.buttons["TSS"], "Within 1 kb")
    settle()
    expected = list(range(0, PEAKS, 8))
    assert listed(opened) == expected
    assert results.filters.buttons["Dynamic"].isChecked()

    click(results.row_actions.save_button)
    QTest.keyClick(open_dialog(opened, QInputDialog), Qt.Key.Key_Return)
    settle()
    name = "H3K4me3 expands from D2 to D10, within 1 kb of a TSS"
    assert set_names(project) == [name]
    assert load_set(project, name)["gene"].to_list() == [f"Gene{peak}" for peak in expected]
    assert results.source_box.currentText() == f"Set: {name}"
    click_cell(results.view, 1, 0)
    settle()
    assert "expands on both sides at D10" in opened.inspector.pages["chromtime"].toPlainText()
    assert "< 0.001" in opened.inspector.pages["chromtime"].toPlainText()

    for action, file in zip(results.menu_actions()[1:3], ("set.tsv", "set.bed"), strict=True):
        action.trigger()
        choose_path(opened, tmp_path / file)
        settle()
    table = pl.read_csv(tmp_path / "set.tsv", separator="\t")
    assert table["H3K4me3 call D2 to D10"].to_list() == ["expands"] * len(expected)
    bed = [line.split("\t") for line in (tmp_path / "set.bed").read_text().splitlines()]
    assert [int(row[1]) for row in bed] == table["start"].to_list()

    results.row_actions.delete_action.trigger()
    answer(opened, "Delete")
    settle()
    assert set_names(project) == []
    assert listed(opened) == list(range(PEAKS))


def test_a_click_on_a_heading_sorts_and_typing_finds_genes(opened, settle):
    results = opened.results
    header = results.view.horizontalHeader()
    column = results.model.columns.index("width_change")
    results.view.scrollTo(results.model.index(0, column))
    place = QPoint(header.sectionViewportPosition(column) + 12, 8)
    QTest.mouseClick(header.viewport(), LEFT, PLAIN, place)
    settle()
    assert sorted(listed(opened)[: PEAKS // 4]) == list(range(3, PEAKS, 4))  # Those that shrink.
    QTest.keyClicks(results.filters.search, "gene17 GENE2")
    settle()
    assert sorted(listed(opened)) == [2, 17]
    click(results.filters.clear_button)
    settle()
    assert len(listed(opened)) == PEAKS


def test_names_are_searched_as_text_and_sorted_whatever_their_case(opened):
    genes = ["b.1", None, "C", "Bx1", "a"]
    table = pl.DataFrame({"name": list("12345"), "gene": genes})
    select = partial(select_rows, opened.session.study, Listing(Source("set", ()), table))
    assert select(Filter(text="B."), Order())["gene"].to_list() == ["b.1"]
    assert select(Filter(), Order("gene"))["gene"].to_list() == ["a", "b.1", "Bx1", "C", None]
    assert select(Filter(text="z"), Order("gene")).is_empty()
    assert len(select(Filter(text="2"), Order("gene"))) == 1


def test_f_and_b_step_on_from_the_locus_in_view(opened, qtbot):
    session = opened.session
    opened.activateWindow()
    qtbot.waitUntil(opened.isActiveWindow)
    session.go_to(Locus("chr1", centre(9) + 5000, centre(9) + 9000))
    visited = []
    for key in "ffb":
        QTest.keyClicks(opened.results.view, key)
        visited.append(round((session.locus.start + session.locus.end) / 2 / SPACING) - 1)
    assert visited == [10, 11, 10]


def test_the_table_follows_a_peak_picked_elsewhere_without_moving_the_view(opened):
    session, locus = opened.session, opened.session.locus
    session.select(item=peak_of(session.study.boundaries[0], 30))
    assert opened.results.view.currentIndex().row() == 30
    assert session.locus == locus


def test_an_analysis_lists_its_loci_whatever_the_filters(opened, settle):
    QTest.keyClicks(opened.results.filters.search, "nothing")
    opened.tabs.setCurrentWidget(opened.analyses)
    loci = pl.DataFrame({"chrom": "chr1", "start": [centre(1)], "end": [centre(1) + 5]})
    opened.session.loci_requested.emit("<i>Near", loci)
    settle()
    assert opened.results.source_box.currentText() == "<i>Near"
    assert opened.results.model.frame["gene"].to_list() == ["Gene1"]
    click_cell(opened.results.view, 0, 0)
    assert opened.tabs.currentIndex() == 0


def test_filters_come_back_with_the_project(opened, project, settle):
    pick(opened.results.filters.buttons["Dynamic"], "From D0 to D2", "Appears")
    settle()
    opened.workspace.close_project()
    opened.workspace.open_project(project)
    settle()
    assert listed(opened) == list(range(2, PEAKS, 4))
    pick(opened.results.filters.buttons["Dynamic"], "From D0 to D2: appears", "Any")
    assert opened.results.filters.clear_button.isHidden()


def test_a_change_over_several_steps_is_found_whichever_step_makes_it(opened, project, settle):
    dynamic = opened.results.filters.buttons["Dynamic"]
    for word, kind in (("Expands", 0), ("Appears", 2), ("Contracts", 3)):
        pick(dynamic, "Over several steps", "From D0 to D10", word)
        settle()
        assert listed(opened) == list(range(kind, PEAKS, 4))
    assert opened.results.model.frame["width_change"].is_between(-3200, -2400).all()
    opened.workspace.close_project()
    opened.workspace.open_project(project)
    settle()
    assert listed(opened) == list(range(3, PEAKS, 4))
    assert dynamic.isChecked()


def test_a_list_of_genes_names_those_without_a_row(opened, settle):
    opened.results.filters.search.setText("Gene1, Gata1; gene8, Gene")
    settle()
    assert set(opened.results.model.frame["gene"]) == {"Gene1", "Gene8"}
    assert opened.statusBar().currentMessage().startswith("No row for Gata1, Gene.")

    opened.navigation.box.setText("Gene2, Klf1, Gene9")
    QTest.keyClick(opened.navigation.box, Qt.Key.Key_Return)
    settle()
    assert listed(opened) == [2, 9]
    assert opened.statusBar().currentMessage().endswith("none named Klf1")
