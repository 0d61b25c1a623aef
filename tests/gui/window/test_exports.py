"""From the views on screen to files."""

import polars as pl
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QInputDialog

from chromview.gui.export.dialog import FigureDialog
from chromview.gui.results.items import peak_of
from chromview.results.kind import Source
from chromview.results.listings import load_listing
from chromview.results.sets import save_set
from chromview_core.genome import Locus
from tests.figures.made_up import svg_texts
from tests.gui.window.acting import choose_path, click, open_dialog, pick
from tests.gui.window.made_up import centre


def export(window, qtbot, title, path):
    pick(window.export_button, title)
    dialog = open_dialog(window, FigureDialog)
    qtbot.waitUntil(dialog.save_button.isEnabled, timeout=60_000)
    click(dialog.save_button)
    with qtbot.waitSignal(dialog.saved, timeout=60_000) as saved:
        choose_path(dialog, path)
    return saved.args[0]


def around(peak):
    return Locus("chr1", centre(peak) - 5000, centre(peak) + 5000)


def test_the_locus_is_exported_as_it_is_arranged_on_screen(opened, qtbot, tmp_path):
    opened.session.go_to(around(8))
    (first,) = export(opened, qtbot, "Export figure", tmp_path / "first.svg")
    assert "Gene8" in " ".join(svg_texts(first))
    pick(opened.tracks_button, "Genes")
    (second,) = export(opened, qtbot, "Export figure", tmp_path / "second.svg")
    assert "Gene8" not in " ".join(svg_texts(second))
    assert {"H3K4me3", "D10", "expands"} <= set(svg_texts(second))


def test_a_clicked_peak_leaves_no_frame_in_the_figure(opened, qtbot, tmp_path):
    opened.session.go_to(around(8))
    (before,) = export(opened, qtbot, "Export figure", tmp_path / "before.svg")
    opened.session.select(item=peak_of(opened.session.study.boundaries[0], 8))
    (after,) = export(opened, qtbot, "Export figure", tmp_path / "after.svg")
    assert after.read_bytes() == before.read_bytes()


def test_bookmarks_are_exported_as_a_batch(opened, qtbot, tmp_path):
    opened.activateWindow()
    qtbot.waitUntil(opened.isActiveWindow)
    for peak in (1, 9):
        opened.session.go_to(around(peak))
        QTest.keyClick(opened.locus.canvas, Qt.Key.Key_R, Qt.KeyboardModifier.ControlModifier)
    files = export(opened, qtbot, "Export many loci", tmp_path / "marked.svg")
    for file, gene in zip(files, ("Gene1", "Gene9"), strict=True):
        assert gene in " ".join(svg_texts(file)).split()


def test_a_batch_starts_from_the_listed_set_and_is_named_by_gene(opened, qtbot, settle, tmp_path):
    study = opened.session.study
    peaks = load_listing(study, Source("peaks", ("H3K4me3", ""))).table
    save_set(study.project, "another", peaks.head(1))
    QTest.keyClicks(opened.results.filters.search, "Gene8 Gene9")
    settle()
    distal = opened.results.model.frame.filter(pl.col("tss_distance") > 0)["name"]
    click(opened.results.row_actions.save_button)
    QTest.keyClick(open_dialog(opened, QInputDialog), Qt.Key.Key_Return)
    settle()
    files = export(opened, qtbot, "Export many loci", tmp_path / "set.svg")
    names = [file.stem.split("-", 2)[2] for file in files]
    assert set(names) == {"Gene8", "Gene9", *distal}
