from dataclasses import replace

import numpy as np
import pytest

from chromview.figures.clusters import PANELS
from chromview.figures.clusters.selection import selection_figure
from chromview.figures.description import Lines, Page
from chromview.figures.edits import Edits
from chromview_core.errors import InputError
from tests.gui.clusters.pointing import words


def test_a_line_is_the_mean_of_its_members_on_the_marks_scale(clustered):
    clusters = clustered.study.clusters
    table = PANELS["trajectories"](clustered.study, Page()).table
    drawn = table.filter(cluster=2, side="enhancer", mark=clusters.marks[1])
    signal = clusters.signal[0, :, 1]
    ends = np.percentile(signal[clusters.regions["measured"].to_numpy()], [1, 99])
    members = signal[clusters.main.members.filter(cluster=2)["region2"].to_numpy()]
    expected = np.interp(members, ends, [0, 100]).mean(axis=0)
    assert drawn["mean"].to_numpy() == pytest.approx(expected, abs=1e-3)


def test_a_branch_starts_at_its_parent(clustered):
    page = Page(edits=Edits(looks=(("form", "lines"),)))
    figure = PANELS["trajectories-enhancers"](clustered.study, page)
    plot = next(panel for panel in figure.panels if panel.x)
    _baseline, *lines = (mark for mark in plot.marks if isinstance(mark, Lines))
    edges = {(*ends, line.dashed) for line in lines for ends in line.x.tolist()}
    assert edges == {(0, 1, False), (1, 2, False), (2, 3, False), (2, 4, True)}


def test_a_minimum_at_the_edge_of_the_range_is_pointed_out(clustered):
    clustering = clustered.study.clusters.main
    for best_k, is_edge in ((4, False), (6, True)):
        figure = selection_figure(
            Page(), replace(clustering, best_k=best_k, by_bic=True), headed=False
        )
        assert ("edge of the range" in words(figure)) == is_edge


@pytest.mark.parametrize(
    ("panel", "cause"),
    [("trajectories-regions", "did not cluster"), ("trajectories-by-condition", "condition")],
)
def test_a_panel_without_its_data_says_so(clustered, panel, cause):
    with pytest.raises(InputError, match=cause):
        PANELS[panel](clustered.study, Page())
