import numpy as np
import polars as pl
import pytest

import chromview
from chromview.cli import main
from chromview.figures.browser.figure import locus_figure
from chromview.figures.description import Page
from chromview.results.sets import save_set
from chromview.workflows.panels import panel_names
from chromview_core.genome import Locus
from tests.figures.made_up import FAR, ODD_ASSAY, copy_of, pdf_pages, svg_corners, svg_texts


def run(study, *words):
    return main(["figure", str(study.project.folder), *map(str, words)])


def test_500_bases_beyond_200_million_are_drawn_exactly(far_study, tmp_path):
    path = tmp_path / "a.svg"
    assert (
        run(far_study, "--locus", "chr1:200,000,001-200,000,500", "-o", path, "--width-mm", 120)
        == 0
    )
    figure = locus_figure(far_study, Locus("chr1", FAR, FAR + 500), Page.from_mm(120))
    box = next(panel.box for panel in figure.panels if panel.x == (FAR, FAR + 500))
    outlines = [(corners[:, 0] - box.left) / box.width * 500 for corners in svg_corners(path, "")]
    for edges in ([123, 377], [0, 100, 300, 400, 500]):  # The peak, and the steps of signal.
        assert any(np.unique(it).tolist() == pytest.approx(edges, abs=0.02) for it in outlines)
    assert any(ODD_ASSAY.startswith(text.rstrip("…")) for text in svg_texts(path) if "<b>" in text)
    assert any("Forward" in text for text in svg_texts(path))


def test_a_gene_is_drawn_at_the_stated_size_with_its_numbers(far_study, tmp_path, capsys):
    size = "--width-mm", 89, "--height-mm", 50
    assert run(far_study, "--locus", "forward", "-o", tmp_path / "new/a.pdf", *size, "--tsv") == 0
    assert pdf_pages(tmp_path / "new/a.pdf") == [pytest.approx((89, 50), abs=1e-3)]
    numbers = pl.read_csv(tmp_path / "new/a.numbers.tsv", separator="\t", infer_schema=False)
    assert (str(FAR + 123), str(FAR + 377)) in numbers.select("start", "end").rows()
    assert "a.numbers.tsv" in capsys.readouterr().err


def test_a_whole_chromosome_is_a_small_file(study, tmp_path):
    assert run(study, "--locus", "chr1", "-o", tmp_path / "a.svg", "--theme", "dark") == 0
    assert 20_000 < (tmp_path / "a.svg").stat().st_size < 2_000_000


def test_loci_give_pages_or_files_and_none_is_lost_in_silence(far_study, tmp_path, capsys):
    bed = tmp_path / "loci.bed"
    bed.write_text(f"1\t{FAR}\t{FAR + 900}\ta/b\nchr9\t1\t2\tlost\nchr1\t0\t100\ta/b\n")
    assert run(far_study, "--loci", bed, "-o", tmp_path / "a.pdf", "--flank", 500) == 0
    assert len(pdf_pages(tmp_path / "a.pdf")) == 2
    assert "Left out 1" in capsys.readouterr().err
    assert run(far_study, "--loci", bed, "-o", tmp_path / "b.png", "--dpi", 50) == 0
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["b-1-a_b.png", "b-2-a_b.png"]


def test_the_api_takes_loci_and_sets(far_study, tmp_path):
    study = copy_of(far_study, tmp_path)
    save_set(study.project, "one", pl.DataFrame({"chrom": ["chr1"], "start": [5], "end": [50]}))
    for subject, pages in (({"set_name": "one"}, 1), ({"loci": [Locus("chr1", 0, 9)] * 2}, 2)):
        (path,) = chromview.figure(study.project.folder, tmp_path / "a.pdf", **subject)
        assert len(pdf_pages(path)) == pages


def test_named_panels_of_every_kind_compose(study, tmp_path):
    assert len(set(panel_names())) == len(panel_names()) and "locus" in panel_names()
    names = "trajectories", "heatmap-cluster-tss", "contacts:chr1:1-500,000", "overview"
    panels = (word for name in names for word in ("--panel", name))
    assert run(study, *panels, "--columns", 2, "-o", tmp_path / "f.svg", "--tsv", "--run", 2) == 0
    assert {*"abcd", "kb from TSS", "chr1 (Mb)"} <= set(svg_texts(tmp_path / "f.svg"))
    assert len(list(tmp_path.glob("f.?.numbers.tsv"))) == 4


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--locus Forwrd", "did you mean Forward"),
        ("--locus chr1:900,000,000-900,000,100", "past the end"),
        ("--loci absent.bed", "absent.bed"),
        ("--set none", "no set named none"),
        ("--panel nothing", "the panels are: trajectories"),
        ("--panel trajectories", "chromview timeless"),
        ("--panel contacts", "say where"),
        ("--locus chr1 --run 7", "no run 7"),
        ("--locus chr1 --width-mm nan", "width must be"),
        ("--locus chr1 --dpi 0", "resolution must be"),
        ("--locus chr1 --flank -1", "flank must be"),
        ("--locus chr1 -o a.gif", "must end in"),
    ],
)
def test_bad_input_is_explained(far_study, tmp_path, capsys, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    assert run(far_study, "-o", "a.pdf", *words.split()) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
