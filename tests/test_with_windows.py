"""Linux and Windows on the same inputs and projects. `make test-windows` runs these."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import chromview
from tests.chromtime.made_up import write_study
from tests.project.test_faults import strays
from tests.systems import linux_only

pytestmark = [
    linux_only,
    pytest.mark.skipif("CHROMVIEW_WINE" not in os.environ, reason="it needs Wine"),
]


def on_windows(*words):
    wine = Path(__file__).parents[1] / ".ci" / "wine"
    words = [f"Z:{it}".replace("/", "\\") if isinstance(it, Path) else it for it in words]
    done = subprocess.run([wine, "-m", "chromview", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def peaks(folder, run):
    (calls,) = chromview.Study.load(folder, [run]).boundaries
    return calls.peaks


def assert_same_calls(one, other):
    """The systems round exp and log differently, so a fit stops at a slightly different point.

    A q follows from a posterior's rank, and two posteriors that are equal to that precision may
    change places. So q is compared rank by rank, and row by row wherever no other is so close.
    """
    numbers, q = pl.selectors.float(), pl.selectors.by_name("q", "net_q")
    exact, close = (~numbers, (q <= 0.05).name.suffix(" passes")), (numbers - q, q.sort())
    assert len(one) > 10
    assert_frame_equal(one.select(exact), other.select(exact))
    assert_frame_equal(one.select(close), other.select(close), rel_tol=0, abs_tol=1e-5)
    for prefix in ("", "net_"):
        own, posterior = pl.col(f"{prefix}q"), pl.col(f"{prefix}posterior")
        ranked = (
            one.with_columns(other=other[f"{prefix}q"]).filter(own.is_not_null()).sort(posterior)
        )
        gap = pl.min_horizontal(posterior.diff(), -posterior.diff(-1))
        assert ranked.filter(gap > 1e-6, (own - pl.col("other")).abs() > 1e-5).is_empty()


@pytest.mark.parametrize("flags", [[], ["--as-published"]])
def test_the_t_cell_calls_are_the_same(shared, tmp_path, flags):
    order, here, there = shared / "data/tcell/order.tsv", tmp_path / "linux", tmp_path / "windows"
    chromview.chromtime(here, samples=order, genome="mm9", as_published=bool(flags))
    on_windows("chromtime", "-i", order, "-g", "mm9", *flags, "-o", there)
    assert_same_calls(peaks(here, "1"), peaks(there, "1"))


def test_a_project_from_linux_is_refitted_on_windows_and_comes_back(tmp_path):
    sheet = write_study(tmp_path / "inputs")
    made = chromview.chromtime(
        tmp_path / "made", samples=sheet, genome=sheet.with_name("genome.sizes")
    )
    shutil.rmtree(sheet.parent)
    moved = made.folder.rename(tmp_path / "Zoë 研究")
    on_windows("chromtime", "-o", moved)
    on_windows("figure", moved, "--locus", "chr2:10000-40000", "-o", tmp_path / "locus.pdf")
    study = chromview.Study.load(moved)
    assert study.project.design == made.design
    assert not study.stale()
    assert_same_calls(peaks(moved, "1"), peaks(moved, "2"))
    assert strays(moved) == set()


def test_a_project_from_windows_is_refitted_on_linux_and_goes_back(tmp_path):
    made = tmp_path / "made"
    sheet = write_study(tmp_path / "inputs")
    genes = made / "annotation" / "gènes.bed"
    genes.parent.mkdir(parents=True)
    genes.write_text("chr2\t19000\t25000\tΔGene\t0\t+\n", "utf-8")
    on_windows("chromtime", "-i", sheet, "-g", sheet.with_name("genome.sizes"), "-o", made)
    on_windows("add", genes.with_name("g*.bed"), "-o", made)
    written = json.loads((made / "project.json").read_bytes())["samples"]
    shutil.rmtree(sheet.parent)
    moved = made.rename(tmp_path / "moved")
    project = chromview.chromtime(moved)
    assert [it for it in project.design.files if it.exists()] == [moved / "annotation/gènes.bed"]
    assert json.loads((moved / "project.json").read_bytes())["samples"] == written
    assert_same_calls(peaks(moved, "1"), peaks(moved, "2"))
    on_windows("chromtime", "-o", moved)
    assert_same_calls(peaks(moved, "1"), peaks(moved, "3"))
