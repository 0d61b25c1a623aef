import numpy as np
import pytest
from scipy import optimize, stats

from chromview_core.analysis.significance import q_values
from chromview_core.changes import negative_binomial
from chromview_core.changes.exposures import Background, Normalization, core_shares
from chromview_core.changes.families import dispersion_trend
from chromview_core.changes.layout import Cell, Layout
from chromview_core.changes.moderation import f_tail, moderate_variances
from chromview_core.changes.normalization import normalize, normalize_course
from chromview_core.changes.pieces import Pieces
from chromview_core.changes.signal import compare_counts, compare_logarithms
from chromview_core.lineage import Lineage
from chromview_core.runtime import Runtime

ONE = Runtime(threads=1)


def layout_of(text="A A B B C C", batches=""):
    return Layout.of([Cell(*it.split(":")) for it in text.split()], Lineage.parse("A>B>C"), batches)


def draw(rng, means, dispersion=0.05):
    return rng.poisson(rng.gamma(1 / dispersion, means * dispersion))


def levels(rng, libraries=6, regions=4000, typical=60):
    return rng.lognormal(np.log(typical), 1, (regions, 1)) * np.ones(libraries)


def run(counts, layout, runtime=ONE):
    return compare_counts(counts, normalize(counts), layout, runtime)


@pytest.mark.parametrize("batches", ["", "xyzxyzxyy"])
def test_the_fit_reaches_the_likelihood_of_a_general_optimiser(batches):
    rng, model = np.random.default_rng(0), layout_of("A A A B B B C C C", batches).full
    counts = rng.poisson(rng.lognormal(2, 2, (20, 9))).astype(float)
    counts[0, :3] = counts[1, 1::3] = 0
    exposures, dispersions = rng.uniform(0.3, 3, (20, 9)), np.geomspace(1e-3, 3, 20)
    _, means, deviances = negative_binomial.fit(counts, exposures, dispersions, model)
    for y, exposure, size, mean, deviance in zip(
        counts, exposures, 1 / dispersions, means, deviances, strict=True
    ):

        def loss(mu, y=y, size=size):
            return -2 * stats.nbinom.logpmf(y, size, size / (size + mu)).sum()

        best = optimize.minimize(
            lambda beta, s=exposure, loss=loss: loss(s * np.exp(model.matrix @ beta)),
            np.linalg.lstsq(model.matrix, np.log((y + 0.5) / exposure))[0],
        )
        assert loss(mean) == pytest.approx(best.fun, abs=2e-3)
        assert deviance.sum() == pytest.approx(loss(mean) - loss(y), abs=1e-4)


def test_the_trend_recovers_the_dispersion():
    rng = np.random.default_rng(1)
    means = levels(rng, regions=10_000)
    counts = draw(rng, means, 0.03 + 2 / means)
    trend = dispersion_trend(counts, normalize(counts), layout_of())
    at = np.array([20, 60, 200])
    assert np.exp(trend(np.log(at))) == pytest.approx(0.03 + 2 / at, rel=0.15)


def test_the_prior_of_the_variances_is_recovered():
    rng = np.random.default_rng(2)
    squares = 0.3 * 8 / rng.chisquare(8, 40_000) * rng.chisquare(4, 40_000)
    variances, df = moderate_variances(squares, np.full(40_000, 4.0), rng.random(40_000))
    assert df[0] == pytest.approx(12, abs=1)
    assert np.median(np.abs(variances / ((0.3 * 8 + squares) / 12) - 1)) < 0.03


@pytest.mark.parametrize("typical", [1, 5, 200])
@pytest.mark.parametrize("spread", [0, 0.7])
def test_null_counts_give_no_excess_of_small_p_values(typical, spread):
    rng = np.random.default_rng(3)
    means = levels(rng, regions=20_000, typical=typical) * [1, 2, 0.4, 0.5, 1.5, 1]
    found = run(draw(rng, means, 0.08 * rng.lognormal(0, spread, (20_000, 1))), layout_of())
    for test in (found.main, next(iter(found.changes.values())).test):
        assert np.mean(test.p < 0.05) < 0.06
        assert typical == 1 or np.mean(test.p < 0.05) > 0.025  # A read or two show little.
        assert np.mean(test.p < 0.001) < 0.002
        assert np.sum(test.q <= 0.05) <= 2


def test_changes_are_found_at_their_step_with_intervals_that_cover():
    rng = np.random.default_rng(4)
    means, truth = levels(rng), np.r_[rng.normal(0, 2, 800), np.zeros(3200)]
    means[:, 4:] *= 2 ** truth[:, None]
    layout = layout_of()
    found = run(draw(rng, means), layout)
    quiet, step = (found.changes[it] for it in layout.comparisons if it.against == "parent")
    assert np.sum(quiet.test.q <= 0.05) <= 1
    assert np.mean(step.test.q[np.abs(truth) > 2] <= 0.05) > 0.9
    assert np.mean(truth[step.test.q <= 0.05] == 0) < 0.08
    assert 0.92 < np.mean(((step.low < truth) & (truth < step.high))[:800]) < 0.98
    raw = np.log2((found.levels[:, 2] + 0.25) / (found.levels[:, 1] + 0.25))
    assert np.mean((step.log2 - truth) ** 2) < 0.9 * np.mean((raw - truth) ** 2)


def test_a_change_from_nothing_is_significant_and_finite():
    rng = np.random.default_rng(5)
    counts = draw(rng, levels(rng))
    counts[0], counts[1] = [0, 0, 80, 90, 70, 85], 0
    found = run(counts, layout_of())
    change = next(iter(found.changes.values()))
    assert change.test.q[0] < 0.01 and 4 < change.low[0] < change.log2[0] < 10
    assert (found.main.q[1], change.log2[1], found.levels[1].sum()) == (1, 0, 0)


def test_a_batch_is_neither_a_change_nor_noise():
    rng, text = np.random.default_rng(6), "A A A A B B B B"
    means = levels(rng, 8)
    means[:, 3:7] *= rng.lognormal(0, 0.7, (4000, 1))
    means[:400, 4:] *= 3
    counts = draw(rng, means, 0.02)
    found = run(counts, layout_of(text, "xxxyyyyx")).main.q <= 0.05
    assert found[:400].mean() > 0.9 and found[400:].sum() < 0.1 * found.sum()
    assert np.mean(run(counts, layout_of(text)).main.q[:400] <= 0.05) < found[:400].mean() - 0.15


def test_a_constant_difference_is_no_interaction():
    rng = np.random.default_rng(7)
    means = levels(rng, 8)
    means[:200, 4:] *= 5
    means[200:400, 6:] /= 5
    tests = run(draw(rng, means, 0.02), layout_of("A:w A:w B:w B:w A:k A:k B:k B:k")).tests
    shares = {name: (it.q <= 0.05).reshape(20, -1).mean(axis=1)[:2] for name, it in tests.items()}
    assert shares["condition"].min() > 0.85
    for name in ("time", "interaction"):
        assert shares[name][0] < 0.03 and shares[name][1] > 0.7


def test_without_replicates_regions_are_ranked_against_counting_noise():
    counts = np.array([[1000, 2000], [10, 20], [1, 4], [500, 500]])
    found = compare_counts(counts, Normalization.fixed(np.ones(2), 4), layout_of("A B"), ONE)
    expected = stats.power_divergence(counts.T, lambda_="log-likelihood").statistic
    assert found.main.score == pytest.approx(expected, rel=0.01, abs=1e-4)
    change = next(iter(found.changes.values()))
    assert np.isnan([found.main.p, found.main.q, change.low]).all()


@pytest.mark.parametrize(("typical", "fold", "error"), [(4, 1, 0.1), (100, 10, 0.02)])
def test_size_factors_withstand_low_counts_and_a_one_sided_change(typical, fold, error):
    rng, depths = np.random.default_rng(8), np.array([1, 2, 0.5, 1, 4, 0.25])
    means = levels(rng, typical=typical) * depths
    means[:400, 4:] *= fold
    assert normalize(draw(rng, means, 0.02)).signal == pytest.approx(depths, rel=error)


def test_a_poor_chip_makes_no_changes():
    rng, rates = np.random.default_rng(9), np.array([1, 1, 2.5, 2.5, 1, 1]) * 0.02
    counts = draw(rng, levels(rng) * [1, 1, 0.4, 0.4, 1, 1] + 1000 * rates, 0.01)
    aware = normalize(counts, Background(rates, np.full(4000, 1000)))
    assert np.sum(compare_counts(counts, aware, layout_of(), ONE).main.q <= 0.05) <= 2
    assert np.sum(run(counts, layout_of()).main.q <= 0.05) > 200


def test_logarithms_get_the_analysis_of_variance_with_a_pooled_prior():
    rng = np.random.default_rng(10)
    values = rng.normal(8, 0.3, (5000, 6))
    values[:100, 2:4] += 2
    found = compare_logarithms(values, layout_of(), ONE)
    means = values.reshape(-1, 3, 2).mean(axis=2)
    assert found.levels == pytest.approx(means, abs=1e-5)
    assert np.median(found.main.score / (2 * means.var(axis=1, ddof=1) / 0.09)) == pytest.approx(
        1, abs=0.05
    )
    assert stats.kstest(found.main.p[100:], "uniform").pvalue > 0.01
    assert (found.main.q[:100] <= 0.05).all()


def test_logarithms_without_replicates_keep_their_changes():
    values = np.random.default_rng(0).normal(5, 1, (100, 2))
    change = next(iter(compare_logarithms(values, layout_of("A B"), ONE).changes.values()))
    assert change.log2 == pytest.approx(values[:, 1] - values[:, 0], abs=1e-5)


@pytest.mark.parametrize("lost", [1, 2, 11])
def test_tabled_p_values_equal_scipys(lost):
    rng = np.random.default_rng(0)
    scores, worth = rng.lognormal(0, 2, 9000), rng.choice([4.5, 203.0], 9000, p=[0.2, 0.8])
    expected = stats.f.sf(scores, lost, worth)
    assert f_tail(scores, lost, worth) == pytest.approx(expected, rel=1e-5, abs=0)


def test_q_values_equal_scipys():
    p = np.random.default_rng(0).beta(0.3, 1, (30, 4)).round(2).T
    p[1, 3] = np.nan
    q, known = q_values(p), ~np.isnan(p)
    assert q[known] == pytest.approx(stats.false_discovery_control(p[known])) and np.isnan(q[1, 3])


def test_threads_do_not_alter_results():
    rng = np.random.default_rng(11)
    counts = draw(rng, levels(rng, regions=50_000))
    one, three = (run(counts, layout_of(), Runtime(threads=it)) for it in (1, 3))
    assert np.array_equal(one.main.p, three.main.p) and np.array_equal(one.levels, three.levels)


@pytest.mark.parametrize("regions", [1, 2, 5, 40])
def test_a_handful_of_regions_is_still_tested(regions):
    rng = np.random.default_rng(12)
    counts = draw(rng, levels(rng, regions=regions))
    found = compare_counts(counts, Normalization.fixed(np.ones(6), regions), layout_of(), ONE)
    assert (found.main.q > 0.05).all()


def mostly_changing(rng, courses, steady=300):
    """Counts, and the true depths. Steady rows come first, and the others differ in their fold."""
    depths = rng.lognormal(0, 0.3, 6)
    folds = np.repeat(courses, 450, axis=0) * rng.uniform(1.5, 3, (450 * len(courses), 1))
    folds = np.exp(np.r_[np.zeros((steady, 3)), folds]).repeat(2, axis=1)
    counts = draw(rng, levels(rng, regions=len(folds)) * folds * depths, 0.02)
    return counts, depths / stats.gmean(depths)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("courses", "steady"),
    [
        ([(1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0.5, 1), (1, 1, 0)], 300),
        ([(0, 1, 1), (0, 0.5, 1), (0, 0, 1)], 700),  # All go up.
        ([(0, 1, 1), (0, 0.5, 1), (0, 0, 1)], 300),
        ([(0, 0.5, 1)], 200),
    ],
)
def test_size_factors_follow_a_steady_minority(seed, courses, steady):
    counts, depths = mostly_changing(np.random.default_rng(seed), courses, steady)
    found = normalize_course(counts, layout_of())
    assert found.basis == "steady" and found.signal == pytest.approx(depths, rel=0.06)
    assert normalize(counts).signal != pytest.approx(depths, rel=0.15)
    called = compare_counts(counts, found, layout_of(), ONE).main.q <= 0.05
    assert called[:steady].mean() < 0.08 and called[steady:].mean() > 0.95


@pytest.mark.parametrize("courses", [[(0, 0, 1), (0, 0, -1)], [(1, 0, 0), (0, 1, 0), (0, 0, 1)]])
def test_no_group_is_taken_for_steady_in_a_table_of_changing_rows(courses):
    counts, _ = mostly_changing(np.random.default_rng(0), courses, steady=0)
    found = normalize_course(counts, layout_of())
    assert found.basis == "doubtful" and np.array_equal(found.signal, normalize(counts).signal)


@pytest.mark.parametrize("steady", [300, 345, 390])
def test_changes_that_pass_through_the_middle_do_not_pull_its_factor(steady):
    rng = np.random.default_rng(steady)
    folds = np.r_[np.ones((steady, 3)), np.resize([[1, 3, 6], [6, 3, 1]], (600 - steady, 3))]
    counts = rng.poisson(rng.lognormal(4, 0.8, (600, 1)) * folds.repeat(3, axis=1))
    found = normalize_course(counts, layout_of("A A A B B B C C C"))
    assert found.signal.reshape(3, 3).mean(axis=1) == pytest.approx(1, abs=0.015)


@pytest.mark.parametrize("seed", range(3))
def test_strong_peaks_do_not_rise_because_most_weak_ones_fall(seed):
    rng, rates = np.random.default_rng(seed), np.full(6, 0.005)
    means = np.r_[levels(rng, regions=500, typical=20) + 600, levels(rng, regions=1500, typical=50)]
    means[:500] *= rng.lognormal(0, 0.2, (500, 3)).repeat(2, axis=1)
    means[500:] *= np.exp(rng.normal(-0.7, 0.9, (1500, 3)) * [0, 0.6, 1]).repeat(2, axis=1)
    counts, background = draw(rng, means + 5, 0.005), Background(rates, np.full(2000, 1000))
    assert normalize_course(counts, layout_of(), background).signal == pytest.approx(1, abs=0.06)
    assert normalize(counts, background).signal != pytest.approx(1, abs=0.15)


def test_strong_peaks_may_change_together_among_steady_weak_ones():
    rng = np.random.default_rng(0)
    means = np.r_[np.tile([900, 900, 900, 900, 450, 450], (400, 1)), levels(rng, 6, 1600, 30)]
    background = Background(np.full(6, 0.005), np.full(2000, 1000))
    found = normalize_course(draw(rng, means + 5, 0.02), layout_of(), background)
    assert found.signal == pytest.approx(1, abs=0.05)


def test_a_core_of_piled_up_background_counts_as_background():
    widths = np.array([[1000, 100, 1000]] * 2)
    counts = np.array([[[8, 8, 8]] * 2, [[160, 200, 160]] * 2])
    faint, strong = core_shares(Pieces(counts, widths, np.full(2, 0.01), widths))
    assert faint > 0.75 and strong == pytest.approx(1 / 200)
