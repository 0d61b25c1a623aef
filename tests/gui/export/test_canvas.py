import numpy as np
import pytest
from qtpy.QtCore import QEvent, QPoint, Qt
from qtpy.QtGui import QHelpEvent, QTextDocument
from qtpy.QtWidgets import QApplication, QToolTip

from chromview.figures.charts import Chart, chart_grid
from chromview.figures.description import Box, Figure, Lines, Panel, Rects, Steps, Texts
from chromview.figures.theme import DARK
from chromview.gui.charts import ChartView
from chromview.gui.toolkit.canvas import FigureView
from chromview.gui.toolkit.painting import render
from chromview_core.errors import InputError
from tests.figures.made_up import FAR

RED = "#ff0000"


def far_figure(*marks, span=500):
    panel = Panel("track", Box(10, 0, 500, 100), marks, (FAR, FAR + span), (0, 10), pans=True)
    return Figure(520, 100, [panel])


def inked(image):
    """The rows and columns of the pixels that are not white."""
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
    return np.nonzero(pixels[..., 1] < 200)


@pytest.fixture
def view(qtbot):
    view = FigureView()
    view.resize(520, 100)
    view.set_figure(far_figure(Rects(FAR + 123, FAR + 124, 2, 4, RED, ids=[9], tips=["<b>x</b>"])))
    view.show()
    yield view
    QToolTip.hideText()
    qtbot.waitUntil(lambda: not QToolTip.isVisible())
    view.close()


@pytest.mark.parametrize("ratio", [1, 2])
def test_a_base_beyond_200_million_lands_on_its_own_pixels(view, ratio):
    rows, columns = inked(render(view.figure, ratio))
    edges = columns.min(), columns.max() + 1, rows.min(), rows.max() + 1
    assert edges == tuple(ratio * edge for edge in (133, 134, 60, 80))


def test_a_spike_narrower_than_a_pixel_is_drawn_at_full_height():
    values = np.zeros(25_000)
    values[12_345] = 10
    spike = Steps(FAR + 200 * np.arange(25_001), values, RED)
    rows, columns = inked(render(far_figure(spike, span=5_000_000)))
    assert set(columns) == {257} and len(rows) == 100


def test_many_rectangles_cover_their_union_once():
    x, y = np.random.default_rng(0).integers((-20, -5), (500, 100), (200, 2)).T
    marks = [Rects(x, x + 30, y, y + 7, "#00000080")]
    image = render(Figure(520, 100, [Panel("rects", Box(0, 0, 520, 100), marks, clip=False)]))
    expected = np.zeros((100, 520), bool)
    for left, top in zip(x, y, strict=True):
        expected[max(0, top) : top + 7, max(0, left) : left + 30] = True
    green = np.frombuffer(image.constBits(), np.uint8).reshape(100, 520, 4)[..., 1]
    assert np.array_equal(green, np.where(expected, 127, 255))


def test_lines_stop_at_gaps_and_at_the_panel():
    x = FAR + np.array([-1e8, 100, np.nan, 400, 1e8])
    for y in (5, [5, 5.01, 0, 5.01, 5]):
        _, columns = inked(render(far_figure(Lines(x, y, RED, 2))))
        assert (columns.min(), columns.max()) == (10, 509)
        assert not ((columns > 112) & (columns < 408)).any()


def test_markup_is_drawn_as_text():
    widths = [
        np.ptp(inked(render(far_figure(Texts(FAR, 5, it, RED, 20))))[1]) for it in ("x", "<b>x</b>")
    ]
    assert widths[1] > 5 * widths[0]


def test_a_click_picks_what_is_drawn_and_a_drag_does_not(qtbot, view):
    assert set(inked(view.grab().toImage())[1]) == {133}
    with qtbot.waitSignal(view.clicked) as click:
        qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(133, 70))
    assert (click.args[0].id, click.args[0].x) == (9, FAR + 123)
    with qtbot.assertNotEmitted(view.clicked):
        qtbot.mousePress(view.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(100, 70))
        qtbot.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(133, 70))


def test_hovering_gives_the_item_and_a_plain_tip(qtbot, view):
    at = QPoint(133, 70)
    with qtbot.waitSignal(view.hovered, check_params_cb=lambda hit: hit and hit.id == 9):
        qtbot.mouseMove(view.viewport(), at)
    QApplication.sendEvent(
        view.viewport(), QHelpEvent(QEvent.Type.ToolTip, at, view.mapToGlobal(at))
    )
    tip = QTextDocument()
    tip.setHtml(QToolTip.text())
    assert tip.toPlainText() == "<b>x</b>"


def test_a_chart_follows_its_size_and_the_theme(qtbot, session, settle):
    def refuse(page):
        raise InputError("add a file")

    view = ChartView(session)
    view.set_builder(lambda page: chart_grid(page, [Chart([])]))
    view.show()
    view.resize(430, 50)
    qtbot.waitUntil(lambda: view.figure is not None and view.figure.width == 430)
    assert view.height() == round(view.figure.height)
    session.set_theme("dark")
    qtbot.waitUntil(lambda: view.figure.background == DARK.background)
    with qtbot.waitSignal(view.built):
        view.set_builder(refuse)
    assert view.figure.panels[0].marks[0].text == ["Add a file."]
    settle()
    view.close()
