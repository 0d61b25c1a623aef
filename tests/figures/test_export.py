import re
import shutil
import subprocess
from xml.etree import ElementTree

import matplotlib
import numpy as np
import polars as pl
import psutil
import pytest
from PIL import Image as Picture

from chromview.figures.charts import Chart, chart_grid
from chromview.figures.colors import rgba
from chromview.figures.compose import Part, compose, letter
from chromview.figures.description import (
    Box,
    Figure,
    Image,
    Lines,
    Page,
    Panel,
    Points,
    Rects,
    Steps,
    Texts,
)
from chromview.figures.export import Output, save_composition, save_figure, save_view, save_views
from chromview.figures.exportable import Exportable
from chromview_core.errors import Cancelled, InputError
from chromview_core.runtime import Runtime
from tests.figures.made_up import FAR, SVG, pdf_pages, svg_corners, svg_texts

RED, GREEN, BLUE = "#ff0000", "#00ff00", "#0000ff"


def far_figure(*marks):
    """500 bases in 500 points."""
    return Figure(
        520, 100, [Panel("track", Box(10, 0, 500, 100), marks, (FAR, FAR + 500), (0, 10))]
    )


def chart(page, title="Title"):
    marks = [Lines([0, 1, 2], [1, 3, 2], RED), Points([0, 1], [1, 2], BLUE)]
    return chart_grid(page, [Chart(marks, title=title)], table=pl.DataFrame({"x": ["=1+1"]}))


def test_single_bases_keep_their_place_beyond_200_million(tmp_path):
    edges = FAR + np.array([-1000, 7, 8, 9000])
    marks = Rects(FAR + 123, FAR + 124, 2, 4, RED), Steps(edges, [1, 9, 3], BLUE)
    save_figure(far_figure(*marks), tmp_path / "a.svg")
    block, steps = svg_corners(tmp_path / "a.svg", "track")
    assert block.tolist() == [[133, 60], [134, 60], [134, 80], [133, 80]]
    assert steps[:6].tolist() == [[10, 90], [17, 90], [17, 10], [18, 10], [18, 70], [510, 70]]
    assert "clip" not in (tmp_path / "a.svg").read_text()

    save_figure(far_figure(marks[0]), tmp_path / "a.png", dpi=144)
    rows, columns = np.nonzero(np.array(Picture.open(tmp_path / "a.png"))[..., 1] < 128)
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (266, 267, 120, 159)


def test_files_have_the_stated_size_whatever_matplotlib_is_set_to(tmp_path):
    figure = chart(Page.from_mm(89, 60))
    with matplotlib.rc_context({"savefig.bbox": "tight", "svg.fonttype": "path", "figure.dpi": 10}):
        for suffix in ("pdf", "svg", "png"):
            save_figure(figure, tmp_path / f"a.{suffix}", dpi=300)
    assert pdf_pages(tmp_path / "a.pdf") == [pytest.approx((89, 60), abs=1e-3)]
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    sides = [float(root.get(side).removesuffix("pt")) * 25.4 / 72 for side in ("width", "height")]
    assert sides == pytest.approx([89, 60], abs=1e-3)
    assert "Title" in svg_texts(tmp_path / "a.svg")
    picture = Picture.open(tmp_path / "a.png")
    assert picture.size == (1051, 709)
    assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert picture.getchannel("A").getextrema() == (255, 255)


def test_text_is_live_and_stays_as_it_was_typed(tmp_path):
    title = r"<b>$x_1$</b> $\nonsense{$ & γδ 細胞"
    for suffix in ("pdf", "svg", "png"):
        save_figure(chart(Page(), title), tmp_path / f"a.{suffix}", dpi=50)
    assert title in svg_texts(tmp_path / "a.svg")
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/ToUnicode" in pdf and b"/Type3" not in pdf
    save_figure(far_figure(Texts(FAR, 5, "a\x00b\nc", RED, 7)), tmp_path / "b.svg")
    assert svg_texts(tmp_path / "b.svg") == ["a b c"]


@pytest.mark.parametrize("suffix", ["pdf", "svg", "png"])
def test_the_same_figure_gives_the_same_bytes(tmp_path, suffix):
    for name in "ab":
        save_figure(chart(Page()), tmp_path / f"{name}.{suffix}", dpi=50)
    assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()


def test_groups_are_named_after_their_panels_and_distinct(tmp_path):
    box, names = Box(0, 0, 10, 10), ["H3K4me3 D0", "H3K4me3 D0", "5' <end>", "H3K4me3 D0"]
    save_figure(Figure(10, 10, [Panel(name, box) for name in names]), tmp_path / "a.svg")
    ids = [group.get("id") for group in ElementTree.parse(tmp_path / "a.svg").iter(f"{SVG}g")]
    assert ids[1:] == ["H3K4me3_D0", "_5_end", "H3K4me3_D0.2"]


def test_more_blocks_than_can_be_seen_make_a_small_file(tmp_path):
    starts = FAR + np.random.default_rng(0).random(50_000) * 200
    rows = np.arange(len(starts)) % 2 * 5
    blocks = Rects(starts, starts + 0.01, rows, rows + 1, RED, min_width=0.5)
    save_figure(far_figure(blocks), tmp_path / "a.svg")
    (corners,) = svg_corners(tmp_path / "a.svg", "track")
    assert len(corners) == 8
    assert (corners[:, 0].min(), corners[:, 0].max()) == pytest.approx((9.9, 210.2), abs=0.15)


def test_an_image_is_the_right_way_up_and_cut_to_its_panel(tmp_path):
    pixels = rgba([RED, GREEN, BLUE, "#000000"]).reshape(2, 2, 4)
    figure = far_figure(Image(pixels, FAR - 10**7, FAR + 10**7 + 200, 0, 10))
    save_figure(figure, tmp_path / "a.png", dpi=72)
    picture = Picture.open(tmp_path / "a.png").convert("RGB")
    seen = [picture.getpixel(at) for at in ((105, 75), (115, 75), (105, 25), (115, 25), (5, 25))]
    assert seen == [(255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0), (255, 255, 255)]


def test_a_batch_has_a_page_or_a_file_for_each_view(tmp_path):
    views = [Exportable(title, chart) for title in ("../up", "chr1:1,001-2,000")]
    written = save_views(views, tmp_path / "a.pdf", Output(numbers=True), Runtime())
    assert len(pdf_pages(written[0])) == 2
    assert written[1].read_text().splitlines()[1] == "1\t../up\t'=1+1"
    names = [path.name for path in save_views(views, tmp_path / "b.svg", Output(), Runtime())]
    assert names == ["b-1-up.svg", "b-2-chr1_1001-2000.svg"]


def test_a_cancelled_batch_leaves_the_old_file(tmp_path):
    def cancel(progress):
        if progress.fraction:
            raise Cancelled

    (tmp_path / "a.pdf").write_text("old")
    with pytest.raises(Cancelled):
        save_views([Exportable("a", chart)] * 2, tmp_path / "a.pdf", Output(), Runtime(1, cancel))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_composed_panels_are_lettered_and_do_not_overlap(tmp_path):
    parts = [Part(Exportable("", chart), share) for share in (0.5, 0.5, 1.0)]
    for page in (Page(), Page.from_mm(183, 120)):
        figure = compose(page, parts)
        a, b, c = (panel.box for panel in figure.panels if panel.name.endswith("Title and legend"))
        assert a.right <= b.left and a.top == b.top and a.bottom <= c.top
        assert (c.right, c.bottom) == pytest.approx((page.width, page.height or figure.height))
    whole = compose(Page(), parts, capitals=True)
    written = save_composition(whole, tmp_path / "f.svg", Output(numbers=True), Runtime())
    assert [path.name for path in written][:2] == ["f.svg", "f.A.numbers.tsv"]
    assert [text for text in svg_texts(written[0]) if re.fullmatch("[A-Z]", text)] == list("ABC")
    assert [letter(index) for index in (0, 25, 26, 52)] == ["a", "z", "aa", "ba"]


def test_impossible_requests_are_refused(tmp_path):
    for page in (Page.from_mm(0), Page.from_mm(float("nan")), Page(font_size=500), Page(height=1)):
        with pytest.raises(InputError, match="must be from"):
            Output(page)
    with pytest.raises(InputError, match="pixels"):
        output = Output(Page.from_mm(2000, 2000), dpi=2400)
        save_view(Exportable("", chart), tmp_path / "a.png", output, Runtime())
    with pytest.raises(InputError, match=r"needs a height of at least \d+ mm"):
        output = Output(Page.from_mm(183, 30))
        whole = compose(output.page, [Part(Exportable("", chart))] * 3)
        save_composition(whole, tmp_path / "a.pdf", output, Runtime())
    with pytest.raises(InputError, match="must end in"):
        save_figure(chart(Page()), tmp_path / "a.jpg")
    assert not list(tmp_path.iterdir())


def test_other_processes_draw_a_long_batch_as_this_one_would(tmp_path):
    def tagged(page):  # With things that no other process could be sent.
        return chart_grid(page, [Chart([Points([0, 1], [1, 2], BLUE, tag=lambda: 1)], title="∈")])

    output = Output(dpi=40)
    written = save_views([Exportable("a", tagged)] * 40, tmp_path / "a.png", output, Runtime(2))
    save_view(Exportable("a", tagged), tmp_path / "here.png", output, Runtime(1))
    assert {path.read_bytes() for path in written} == {(tmp_path / "here.png").read_bytes()}
    assert len(written) == 40
    assert not [it for it in psutil.Process().children() if it.cmdline()[-1].endswith("serve()")]


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler")
def test_a_pdf_shows_what_a_png_does_and_embeds_every_font(tmp_path):
    x = FAR + np.array([-8, 100, 250, 400])
    figure = far_figure(
        Image(rgba([RED, GREEN, BLUE, "#00000040"]).reshape(2, 2, 4), FAR + 420, FAR + 600, 0, 10),
        Lines(x, [1, 9, 2, 8], BLUE, 4, dashed=True),
        Lines(x, [5, 5, np.nan, 5], "#ff000080", 6),
        Points(x, 2, GREEN, 14, "triangle"),
        Points(x, 7, RED, 16, "ring"),
        Texts(FAR + 200, 7, "Fγ ∈ A", "#000000", 24, "center", angle=30, bold=True),
    )
    for suffix in ("pdf", "png"):
        save_figure(figure, tmp_path / f"a.{suffix}", dpi=288)
    command = "pdftoppm", "-r", "288", "-png", "-singlefile", tmp_path / "a.pdf", tmp_path / "b"
    subprocess.run(command, check=True)
    a, b = (np.array(Picture.open(tmp_path / f"{it}.png").convert("RGB"), int) for it in "ab")
    assert (a < 255).any(axis=2).mean() > 0.2
    assert (abs(a - b).max(axis=2) > 100).mean() < 0.003
    fonts = re.findall(rb"/BaseFont /\w+\+?([\w-]*)", (tmp_path / "a.pdf").read_bytes())
    assert sorted(fonts) == [b"DejaVuSans-Bold", b"LiberationSans-Bold"]
