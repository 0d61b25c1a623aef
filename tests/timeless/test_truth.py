"""The default method on courses whose truth is known."""

from itertools import product

import numpy as np
import pytest

from benchmarks import courses
from benchmarks.courses import BLOOD, chain, claiming, clustered, labels
from chromview.results.study import Study
from chromview.workflows.timeless import timeless
from chromview_core.design import Design, Sample
from chromview_core.genome import Genome
from chromview_core.timeless.balance import balanced
from chromview_core.timeless.rand_index import adjusted_rand_index

DESIGNS = [(1, chain(3), 1), (4, BLOOD, 1), (1, chain(4), 2)]


@pytest.mark.parametrize("kind", courses.NOISES)
def test_noise_is_not_named_as_a_change(kind):
    rng = np.random.default_rng(0)
    for marks, lineage, replicates in DESIGNS:
        values = courses.NOISES[kind](rng, (2000, marks, len(lineage.times), replicates))
        assert claiming(clustered(values, lineage, clusters=3), 2000, "up", "down").mean() <= 0.05


@pytest.mark.parametrize(("marks", "lineage", "replicates"), DESIGNS)
def test_a_few_regions_that_rise_are_found(marks, lineage, replicates):
    means = np.full((2000, marks, len(lineage.times), replicates), 10.0)
    means[:100, :, -1] *= 10
    values = courses.counts(np.random.default_rng(0), means)
    up = claiming(clustered(values, lineage, clusters="2-4"), 2000, "up")
    assert up[:100].sum() >= max(90, 0.8 * up.sum())


def test_small_steps_add_up_and_one_cloud_is_not_split():
    rng = np.random.default_rng(0)
    slopes = np.resize([0, 0, 1, -1], 600)[:, None] * np.linspace(-0.5, 0.5, 10)
    values = rng.poisson(rng.lognormal(6, 0.5, (600, 1)) * 3.0**slopes)
    found = clustered(values[:, None, :, None] * 1.0, clusters="2-8")
    assert found.names == ("gradually up", "gradually down", "steady")
    assert found.sizes == (150, 150, 300)


def test_strong_regions_stay_level_while_most_weak_ones_fall():
    rng = np.random.default_rng(0)
    logs = rng.normal(-0.8, 0.8, (2000, 1)) * np.linspace(0, 1, 5) + rng.normal(0, 0.3, (2000, 5))
    logs[:400] = rng.normal(0, 0.1, (400, 5)) + 2.5
    values = rng.lognormal(4, 0.5, (2000, 1)) * np.exp(logs) * [1, 2, 1, 0.5, 1]
    strong = np.median(balanced(values[..., None], False)[1][:400], axis=0)
    assert strong / strong.mean() == pytest.approx(1, abs=0.05)


def planted(rng, shapes, truth, fold=6.0, dispersion=0.01):
    """One mark without replicates. A truth of -1 is steady."""
    logs = np.vstack([shapes, np.zeros(len(shapes[0]))])[truth]
    means = rng.lognormal(4.5, 0.6, (len(truth), 1)) * fold ** (logs - logs.mean(1, keepdims=True))
    return courses.counts(rng, means, dispersion)[:, None, :, None]


@pytest.mark.parametrize("kind", ["counts at depths 5 times apart", "counts with 10% dropouts"])
def test_noise_in_small_tables_is_not_named(kind):
    for seed, (rows, times) in enumerate(product((60, 150, 400), (3, 4, 4, 6, 6))):
        values = courses.NOISES[kind](np.random.default_rng(seed), (rows, 1, times, 1))
        assert claiming(clustered(values, clusters=3), rows, "up", "down").mean() <= 0.05


@pytest.mark.parametrize(("rows", "dispersion"), [(400, 0.05), (2000, 0.2)])
def test_an_early_rise_is_found_in_few_or_noisy_rows(rows, dispersion):
    means, risen = np.full((rows, 1, 3, 1), 10.0), np.arange(rows) < rows // 20
    means[risen, :, 1:] *= 10
    values = courses.counts(np.random.default_rng(0), means, dispersion)
    up = claiming(clustered(values, clusters="2-3"), rows, "up")
    assert up[risen].mean() >= 0.9 and risen[up].mean() >= 0.8


def test_the_luckiest_steady_region_is_not_named():
    folds = np.resize([[1, 1, 1], [1, 1, 1], [1, 3, 6], [6, 3, 1]], (600, 3))
    for rng in map(np.random.default_rng, range(8)):
        means = (rng.lognormal(4, 0.8, (600, 1)) * folds)[:, None, :, None].repeat(3, axis=3)
        assert clustered(rng.poisson(means) * 1.0, clusters=3).sizes == (150, 150, 300)


def test_peaks_of_each_time_point_are_named_though_shuffling_alters_nothing():
    values = planted(np.random.default_rng(0), np.eye(3), np.resize([0, 1, 2, -1, -1, -1], 600))
    found = clustered(values, clusters="2-6")
    assert found.names == ("up at D1, down at D2", "up at D2", "down at D1", "steady")
    assert found.sizes == pytest.approx((100, 100, 100, 300), abs=2)


@pytest.mark.parametrize("fold", [1.45, 6])
def test_a_table_of_changing_regions_gets_no_steady_cluster(fold):
    truth, rng = np.arange(500) % 5 // 3, np.random.default_rng(0)
    values = np.array([[0, 0, 1], [1, 0, 0]])[truth] * rng.uniform(0.6, 1.4, (500, 1))
    logs = values * np.log2(fold) + rng.normal(0, 0.02, (500, 3)) + rng.normal(6, 1, (500, 1))
    found = clustered(logs[:, None, :, None], clusters=2, log_scale=True)
    assert (found.names, found.sizes) == (("up at D2", "down at D1"), (300, 200))


def test_falls_are_found_as_often_as_the_rises_that_mirror_them():
    rng, truth = np.random.default_rng(0), np.resize([0, 1, -1, -1, -1, -1], 3000)
    means = rng.lognormal(3, 0.4, (3000, 1)) * np.array([[1, 3, 1], [3, 1, 3], [1] * 3])[truth]
    found = clustered(courses.counts(rng, means, 0.02)[:, None, :, None], clusters=3)
    rises, falls = (claiming(found, 3000, "up", "down")[truth == it].sum() for it in (0, 1))
    assert falls == pytest.approx(rises, rel=0.1) and falls > 350


def test_gradual_courses_that_differ_in_pace_stay_apart():
    way, truth = np.linspace(0, 1, 8), np.resize([0, 1, 2, -1, -1], 600)
    found = clustered(
        planted(np.random.default_rng(0), [way, way**4, 1 - way], truth), clusters="2-6"
    )
    assert found.k == 4 and "gradually up, faster late" in found.names


def test_a_deeper_replicate_weighs_more():
    rng = np.random.default_rng(0)
    means = rng.lognormal(3, 0.5, (1000, 1, 1)) * np.ones((3, 1))
    pooled = balanced(rng.poisson(means * [10, 0.5]) * 1.0, False)[1]
    assert np.std(pooled / means[..., 0] / 5.25) < 0.1  # Equal weights give 0.17.


def test_clusters_follow_shape_at_any_size_and_depth_and_their_names_are_true():
    rng, truth = np.random.default_rng(0), np.arange(1400) % 7
    shapes = np.vstack([courses.SHAPES, np.zeros(6)])[truth] * rng.uniform(1.5, 5, (1400, 1))
    means = rng.lognormal(4, 0.7, (1400, 1)) * 2**shapes * [1, 3, 1, 0.5, 2, 1]
    found = clustered(courses.counts(rng, means, 0.01)[:, None, :, None], clusters="2-10")
    assert set(found.names) == {
        "up at D1", "up at D1, down at D3", "up at D4",
        "down at D1", "down at D2, up at D4", "down at D4", "steady",
    }  # fmt: skip
    assert adjusted_rand_index(labels(found, 1400), truth) > 0.95


def test_shapes_that_could_be_noise_claim_no_change():
    values = courses.NOISES["Gaussian"](np.random.default_rng(0), (1000, 1, 3, 1))
    assert clustered(values, clusters="2-4").k == 1
    asked = clustered(values, clusters=4)
    assert asked.k == 4 and all(name.startswith("unsure, ") for name in asked.names[:-1])


def test_seeds_agree_on_hematopoiesis(shared):
    values = courses.hematopoiesis()
    found = [courses.reordered(values, BLOOD, it, log_scale=True, clusters="2-10") for it in (1, 2)]
    assert min(it.max() for it in found) >= 4
    assert adjusted_rand_index(*found) >= 0.8


def test_a_gain_that_the_control_shows_and_organelle_reads_are_no_change(tmp_path):
    rng, starts, samples = np.random.default_rng(0), np.arange(300) * 10_000 + 5000, []

    def reads(name, at, organelle=0):
        rows = [f"chr1\t{it}\t{it + 200}\n" for it in at] + ["chrM\t100\t300\n"] * organelle
        (tmp_path / name).write_text("".join(rows))
        return tmp_path / name

    for time in range(3):
        copies = np.where((starts < 600_000) & (time == 2), 3, 1)
        peaks = np.repeat(starts + 100, rng.poisson(80 * copies))
        even = np.repeat(starts - 5000, rng.poisson(60 * copies))
        control = reads(f"input{time}.bed", even + rng.integers(9800, size=len(even)))
        file = reads(f"mark{time}.bed", peaks, len(peaks) * (time == 1))
        samples.append(Sample(file, "reads", "H3K27ac", f"D{time}", control=control))
    genome = Genome("made up", {"chr1": 3_000_000, "chrM": 16_000})
    options = {"genome": genome, "regions": reads("regions.bed", starts), "clusters": "2-3"}

    def run(**more):
        project = timeless(tmp_path / "project", samples=Design(tuple(samples)), **options, **more)
        return Study.load(project).clusters

    assert run().main.names == ("steady",)
    assert "up at D2" in " ".join(run(as_published=True, normalize="none").main.names)
    levels = run(normalize="none").signal[0, :, 0].mean(axis=0)
    assert levels[1] == pytest.approx(levels[0], rel=0.05)
