import pytest
from qtpy.QtWidgets import QDialog

from chromview.gui.samples.check import CheckDialog
from chromview.gui.samples.grid import FIELDS, SamplesModel
from chromview.gui.toolkit.frames import FrameView
from chromview_core.design import Design, Sample
from tests.gui.window.acting import click, drop, open_dialog
from tests.reads.files import random_reads, write_alignments
from tests.reads.test_libraries import FLY, mostly_duplicates, on


def test_from_a_folder_to_scales_by_spike_in(window, settle, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for time, count in (("D0", 100), ("D2", 400)):
        mostly_duplicates(folder / f"H3K4me3_CUTTag_{time}.bam", count)
        write_alignments(folder / f"H3K4me3_CUTTag_{time}_dm6.bam", on("2L", count), FLY)
    write_alignments(folder / "CTCF_D0.bam", random_reads(0))
    drop(window, folder)
    settle()
    editor = window.workspace.intake.editor
    column = FIELDS.index("duplicates")
    assert [editor.model.index(row, column).data() for row in range(3)] == ["", "keep", "keep"]
    click(editor.passed_over)
    listing = open_dialog(editor, QDialog)
    reasons = dict(listing.findChild(FrameView).frames.frame.rows())
    assert reasons["H3K4me3_CUTTag_D2_dm6.bam"].endswith("spike-in of H3K4me3_CUTTag_D2.bam")
    listing.reject()
    click(editor.add_button)
    settle()

    click(window.samples.check_button)
    settle()
    dialog = open_dialog(window, CheckDialog)
    shown = dialog.files.frames.frame.select("duplicates", "spike_in").rows()
    assert shown == [(None, None), (0.8, 100), (0.8, 400)]
    click(dialog.scale_button)
    click(window.workspace.intake.editor.add_button)
    settle()
    assert [row.scale for row in window.session.study.project.design] == [None, 10_000, 2500]


@pytest.mark.parametrize("typed", ["15.000.000", "15,000,000", "1,5e7", "15 000 000"])
def test_the_grid_reads_a_total_as_a_sheet_does(typed, tmp_path):
    model = SamplesModel(Design((Sample(tmp_path / "a.bw", "signal"),)))
    model.set_cells([(0, "total_reads", typed)])
    assert model.samples[0].total_reads == 15_000_000
