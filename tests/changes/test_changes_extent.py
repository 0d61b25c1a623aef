import numpy as np
import polars as pl
import pytest

from chromview_core.changes.counting import count_pieces
from chromview_core.changes.extent import compare_extents
from chromview_core.changes.layout import Cell, Layout
from chromview_core.genome import Genome
from chromview_core.lineage import Lineage
from chromview_core.mask import Mask
from chromview_core.runtime import Runtime
from chromview_core.track_file import write_track
from chromview_core.tracks import Track

PEAKS, PERIOD, NOISE = 400, 200, 0.5
GENOME = Genome("made up", {"chr1": PEAKS * PERIOD * 100})
STARTS = np.arange(PEAKS) * PERIOD * 100
REGIONS = pl.DataFrame({"chrom": "chr1", "start": STARTS + 500, "end": STARTS + 5000})


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """At B, 40 peaks each grow, shrink, spread 1 kb to the right, and lose 500 bases at left."""
    before = np.zeros((PEAKS, PERIOD))
    before[:, 12:34] = 8
    before[:, 18:28] = 12
    after = before.copy()
    after[:40] *= 4
    after[40:80] /= 4
    after[80:120, 34:44] = 12
    after[120:160, 12:17] = 0
    return counted(tmp_path_factory.mktemp("tracks"), before, after)


def counted(folder, before, after):
    rng = np.random.default_rng(0)
    bins = [rng.poisson(it + NOISE) for it in (before, before, after, after)]
    for index, own in enumerate(bins):
        write_track(folder / f"{index}.zip", {"chr1": own.ravel()}, 100)
    tracks = [[Track(folder / f"{index}.zip")] for index in range(4)]
    return bins, count_pieces(tracks, [], REGIONS, GENOME, Mask(), Runtime(threads=2))


def extent_of(pieces, times):
    layout = Layout.of([Cell(it) for it in times], Lineage.chain(sorted(set(times))))
    return compare_extents(pieces, np.ones(len(times)), layout, Runtime(threads=1))


def test_pieces_add_up_to_the_region(course):
    bins, pieces = course
    assert np.array_equal(pieces.counts.sum(axis=2).T, [it[:, 5:50].sum(axis=1) for it in bins])
    assert (pieces.widths.sum(axis=1) == 4500).all()
    assert pieces.rates == pytest.approx(NOISE / 100, rel=0.03)


def test_a_control_tells_each_regions_background(tmp_path):
    rate = np.full((PEAKS, PERIOD), 2.0)
    rate[:200, 5:50] *= 3
    write_track(tmp_path / "c.zip", {"chr1": np.random.default_rng(1).poisson(rate).ravel()}, 100)
    tracks = [Track(tmp_path / "c.zip")]
    pieces = count_pieces([tracks], tracks, REGIONS, GENOME, Mask(), Runtime(threads=1))
    excess = pieces.unspecific.sum(axis=1).reshape(2, -1).mean(axis=1) / 4500
    assert excess == pytest.approx([3, 1], rel=0.06)


def test_a_taller_peak_is_not_wider_and_a_move_has_its_side_and_size(course):
    (extent,) = extent_of(course[1], "AABB").values()
    left, right = (extent.sides.q <= 0.05).reshape(2, -1, 40).mean(axis=2)
    assert right[2] > 0.95 and left[3] > 0.5
    assert np.delete(right, 2).max() <= 0.05 and np.delete(left, 3).max() <= 0.05
    assert np.median(extent.moves[1, 80:120]) == pytest.approx(1000, rel=0.15)
    assert np.median(extent.moves[0, 120:160]) == pytest.approx(-500 * 8 / 12, rel=0.2)
    assert 0.01 < np.mean(extent.sides.p[:, 160:] < 0.05) < 0.07


@pytest.mark.parametrize("times", ["AABB", "BBAA"])
def test_a_side_that_gains_reads_does_not_retreat(tmp_path, times):
    """As at Dntt in T cells: the peak spreads to the left, where it then stands highest."""
    before = np.zeros((PEAKS, PERIOD))
    before[:, 32:44] = 12
    after = before.copy()
    after[:40, 32:44] = 24
    after[:40, 10:32] = 40
    (extent,) = extent_of(counted(tmp_path, before, after)[1], times).values()
    outwards = extent.moves[:, :40] * (1 if times == "AABB" else -1)
    assert not (outwards[extent.sides.q[:, :40] <= 0.05] < 0).any()


def test_without_replicates_extents_are_only_ranked(course):
    extent = list(extent_of(course[1], "ABCD").values())[1]
    assert np.isnan(extent.either.q).all()
    assert np.median(extent.either.score[80:120]) > 5 * np.median(extent.either.score[160:])
