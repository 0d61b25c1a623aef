import polars as pl
import pytest
from qtpy.QtCore import QPoint
from qtpy.QtGui import QColor
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QColorDialog

from chromview.figures.description import Page
from chromview.figures.locus import Bookmark, TrackArrangement, load_bookmarks, load_layout
from chromview.gui.clusters.members import pair_reference
from chromview.gui.session import PeakRef, RegionRef
from chromview.results.study import Study
from chromview_core.genome import Locus
from tests.gui.locus.browser import Held, Key
from tests.gui.window.acting import (
    LEFT,
    PLAIN,
    choose_path,
    click,
    click_cell,
    open_dialog,
    type_in_cell,
)
from tests.locus.studies import texts_of

SIGNAL, RIBBONS = "signal/H3K4me3", "boundaries/H3K4me3/"


def visit(browser, row):
    browser.session.reveal(Locus(row["chrom"], row["start"], row["end"]))
    return (row["start"] + row["end"]) / 2


def test_a_peak_is_explained_and_selected(browser):
    peaks = browser.session.study.boundaries[0].peaks.with_row_index()
    peak = peaks.filter(left="expands").row(0, named=True)
    at = browser.in_row(RIBBONS, peak["time"], visit(browser, peak))
    assert f"Left side expands (+{peak['left_move']:,} bp)" in browser.hover(at)

    def is_explained():
        return any("posterior: The model's" in str(it.text) for it in browser.canvas.overlay[-1:])

    assert not is_explained()  # It would hide the tracks from a moving pointer.
    browser.qtbot.waitUntil(is_explained)
    browser.click(at)
    assert browser.session.selection.item == PeakRef("H3K4me3", "", peak["index"])
    browser.press(Key.Key_Escape)
    assert browser.session.selection.item is None


def test_signal_genes_and_contacts_have_read_outs(browser):
    gene = browser.session.study.genes.row(3, named=True)
    middle = visit(browser, gene)
    assert browser.hover(browser.in_row(SIGNAL, "D2", middle)).startswith("H3K4me3 D2: ")
    assert browser.hover(browser.point("genes", middle, 0.2)).startswith(gene["name"])
    assert "contacts per million" in browser.hover(browser.point("contacts", middle))


def test_a_dropped_region_gives_its_reason_and_is_selected(browser):
    regions = browser.session.study.clusters.regions
    region = regions.filter(pl.col("dropped").is_not_null()).row(0, named=True)
    at = browser.in_row("regions", "left out", visit(browser, region))
    assert f"Left out: {region['dropped']}" in browser.hover(at)
    browser.click(at)
    assert browser.session.selection.item == RegionRef(region["name"])


def test_an_arc_is_selected_and_its_ends_are_shown_side_by_side(browser):
    clusters, canvas = browser.session.study.clusters, browser.canvas
    pair = clusters.pairs.filter(set="init").row(0, named=True)
    at = browser.point("loops", visit(browser, pair), 0.9)
    browser.click(at)
    loop = pair_reference(clusters, pair)
    assert browser.session.selection.item == loop
    browser.choose(at, "Show both ends")
    for pane, anchor in zip(canvas.loci, (loop.first, loop.second), strict=True):
        assert pane.start < anchor.start < anchor.end < pane.end
    first, second = canvas.loci
    start = QPoint(canvas.frame.panes[1].left + 150, 100)
    browser.drag(start, start - QPoint(100, 0))
    assert canvas.loci[0] == first
    assert canvas.loci[1].start > second.start
    assert " and " in browser.view.exportables()[0].title
    browser.press(Key.Key_Escape)
    assert canvas.loci == [first]


def test_tracks_are_reordered_and_resized_by_dragging_with_undo(browser):
    usual, height = browser.keys, browser.slot(SIGNAL).height
    browser.drag(browser.point("genes"), browser.point(SIGNAL, down=0.1))
    assert browser.keys == ["genes", *usual[:-1]]
    edge = browser.point(SIGNAL, down=1)
    browser.drag(edge, edge + QPoint(0, 40))
    assert browser.slot(SIGNAL).height == height + 40
    browser.press(Key.Key_Z, Held.ControlModifier)
    assert (browser.keys[0], browser.slot(SIGNAL).height) == ("genes", height)
    browser.press(Key.Key_Z, Held.ControlModifier)
    assert browser.keys == usual
    browser.press(Key.Key_Z, Held.ControlModifier | Held.ShiftModifier)
    assert browser.keys[0] == "genes"


def test_the_menu_restyles_a_track_and_the_project_and_export_keep_that(browser, qtbot):
    session, at = browser.session, browser.point(SIGNAL)
    QTest.mouseDClick(browser.canvas.viewport(), LEFT, PLAIN, at)
    browser.answer("<b>Mine")
    browser.choose(at, "Mean in each pixel")
    browser.choose(at, "Fixed maximum")
    with qtbot.waitSignal(session.message):
        browser.answer("nan")
    browser.choose(at, "Fixed maximum")
    browser.answer("260")
    browser.wheel(at, angle=(0, 120), held=Held.ControlModifier)
    browser.choose(at, "Colour")
    dialog = open_dialog(browser.window, QColorDialog)
    dialog.setCurrentColor(QColor("#123456"))
    dialog.accept()
    browser.choose(at, "Rows", "D2")
    browser.choose(browser.point("loops"), "Lowest score")
    browser.answer("3")
    browser.choose(browser.point("genes"), "Hide")
    mine = {"statistic": "mean", "y_max": 200, "color": "#123456", "hidden_rows": ("D2",)}
    expected = (
        TrackArrangement().restyled(SIGNAL, title="<b>Mine", **mine).restyled("loops", min_score=3)
    )
    project = session.study.project
    session.show(None)
    assert load_layout(project) == expected.restyled("genes", hidden=True)

    session.show(Study.load(project))
    browser.drawn()
    texts = texts_of(browser.view.exportables()[0].build(Page()))
    assert {"<b>Mine", "0–200", "mean"} <= set(texts)
    assert "Genes" not in texts
    browser.choose(at, "Tracks", "Genes")
    assert "genes" in browser.keys


def test_bookmarks_and_highlights_go_out_and_come_in_as_bed(browser, tmp_path):
    arrangement, dialog, path = browser.view.arrangement, browser.view.bookmarks, tmp_path / "a.bed"
    browser.press(Key.Key_R, Held.ControlModifier)
    ends = [browser.point(SIGNAL, at) for at in (220_000, 240_000)]
    browser.drag(*ends, Held.ShiftModifier)
    view, highlight = arrangement.bookmarks
    assert view == Bookmark(Locus("chr1", 200_000, 300_000))
    assert highlight.highlight
    assert (highlight.locus.start, highlight.locus.end) == pytest.approx(
        (220_000, 240_000), abs=150
    )

    browser.press(Key.Key_R, Held.ControlModifier | Held.ShiftModifier)
    browser.session.go_to(Locus("chr2", 0, 1000))
    click_cell(dialog.table, 0, 1)
    assert browser.session.locus == view.locus
    type_in_cell(dialog.table, "Nice one")
    click(dialog.buttons["Export BED…"])
    choose_path(dialog, path)
    browser.drawn()
    assert path.read_text().splitlines()[0] == "chr1\t200000\t300000\tNice one"
    dialog.table.selectAll()
    click(dialog.buttons["Remove"])
    assert not arrangement.bookmarks
    click(dialog.buttons["Import BED…"])
    choose_path(dialog, path)
    browser.drawn()
    click(dialog.buttons["Close"])
    browser.session.save()
    saved = load_bookmarks(browser.session.study.project)
    assert [it.locus for it in saved] == [view.locus, highlight.locus]
    assert saved[0].name == "Nice one"
    browser.choose(browser.point(SIGNAL, 230_000), "Remove this highlight")
    assert arrangement.bookmarks == saved[:1]
