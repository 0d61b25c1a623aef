import numpy as np
import polars as pl
import pytest
from scipy import stats

from chromview_core.analysis import expression, jackknife
from chromview_core.analysis.expression import Response
from tests.analysis.made_up import assert_at_most_nominal, calls_of, wandering

BLOCKS = 600


@pytest.fixture(scope="module")
def calls():
    """Both sides of a block have alike posteriors, and signal follows the moves."""
    rng = np.random.default_rng(0)
    starts, ends = wandering(rng, BLOCKS, chance=0.5)
    growth = np.diff(ends - starts, prepend=(ends - starts)[:, :1]) / 200
    chances = {
        f"{side}_{move}": stats.norm.cdf(sign * growth - 1 + rng.normal(0, 0.1, growth.shape))
        for side in ("left", "right")
        for move, sign in (("expands", 1), ("contracts", -1))
    }
    signal = 2 ** (0.4 * growth + rng.normal(0, 0.5, growth.shape)).cumsum(axis=1)
    return calls_of(starts, ends, signal=signal, **chances)


def respond(calls, changes, blocks_per_gene=1):
    levels = np.pad(changes, ((0, 0), (1, 0))).cumsum(axis=1)
    blocks = np.arange(BLOCKS)
    return Response.of(calls, blocks, blocks // blocks_per_gene, levels)


def test_a_mean_of_independent_values_has_students_interval():
    values = np.random.default_rng(1).normal(0.3, 1, 40)
    found, test = jackknife.mean(values), stats.ttest_1samp(values, 0)
    assert (found.low, found.high) == pytest.approx(test.confidence_interval())
    assert found.p == pytest.approx(test.pvalue)


def test_a_block_counted_twice_is_no_surer():
    values = np.random.default_rng(1).normal(0.3, 1, 40)
    twice = jackknife.mean(np.tile(values, 2), np.tile(np.arange(40), 2))
    assert vars(twice) == pytest.approx(vars(jackknife.mean(values)))
    assert np.isnan(jackknife.mean(values[:3]).low)


def test_coefficients_are_those_of_least_squares():
    rng = np.random.default_rng(2)
    design = np.column_stack([rng.random((200, 2)) < 0.3, np.ones(200), rng.normal(size=200)])
    y = design @ [1, -2, 3, 4] + rng.normal(size=200)
    found = jackknife.coefficients(y, design[:, :2], design[:, 2:], np.arange(200))
    assert [it.value for it in found] == pytest.approx(np.linalg.lstsq(design, y)[0][:2])


def test_a_local_line_is_weighted_least_squares():
    rng = np.random.default_rng(3)
    x, y = rng.normal(size=(2, 100))
    distance = np.abs(x - 0.8)
    weights = np.maximum(0, 1 - (distance / np.sort(distance)[60]) ** 3) ** 3
    expected = np.polyval(np.polyfit(x, y, 1, w=np.sqrt(weights)), 0.8)
    assert expression.local_line(x, y, np.arange(100), 0.8).value == pytest.approx(expected)


def test_a_block_takes_the_mean_of_its_genes_and_shares_their_unit(calls):
    levels = np.array([[0, 1, np.nan], [0, 3, np.nan], [5, 1, np.nan]])
    response = Response.of(calls, np.array([4, 4, 7, 9]), np.array([0, 1, 1, 2]), levels)
    assert response.blocks.tolist() == [4, 7, 9]
    assert response.changes[:, 0].tolist() == [2, 3, -4]
    assert response.units.tolist() == [0, 0, 1]
    assert response.steps == [0]


def test_ranks_hold_the_running_mean_and_find_a_planted_response(calls):
    noise = np.random.default_rng(4).normal(size=(BLOCKS, 2))
    response = respond(calls, calls.moves.sum(axis=0) / 400 + noise)
    table = expression.by_rank(calls, response).filter(step=1, dynamic="contracts")
    scores = np.r_[calls.by_step("left_contracts")[:, 1], calls.by_step("right_contracts")[:, 1]]
    running = np.tile(response.changes[:, 1], 2)[np.argsort(-scores)].cumsum()
    ranks = table["rank"].to_numpy()
    assert table["change"].to_numpy() == pytest.approx(running[ranks - 1] / ranks)
    assert table.filter(pl.col("rank") < 300)["high"].max() < 0.2
    effects = expression.move_effects(calls, response)
    assert effects["expands"].low > 0 > effects["contracts"].high


def test_joint_calls_beat_noisy_ones_only_where_expression_responds(calls):
    rng = np.random.default_rng(5)
    alone = calls_of(*wandering(rng, BLOCKS))
    response = respond(calls, calls.moves.sum(axis=0) / 200 + rng.normal(size=(BLOCKS, 2)))
    table = expression.joint_against_alone(calls, alone, response)
    assert table["gain"].to_numpy() == pytest.approx((table["joint"] - table["alone"]).to_numpy())
    assert table.filter(pl.col("rank").is_between(100, 400))["low"].min() > 0
    assert table.filter(rank=2 * BLOCKS)["joint"].to_list() == pytest.approx([50] * 4)


def test_bands_and_tests_hold_their_level_with_no_response(calls):
    rng = np.random.default_rng(6)
    alone = calls_of(*wandering(rng, BLOCKS))
    misses, p_values = [], []
    for round_ in range(100):
        response = respond(calls, rng.standard_t(4, (BLOCKS, 2)), blocks_per_gene=3)
        p_values += [it.p for it in expression.move_effects(calls, response).values()]
        if round_ < 25:
            for table in (
                expression.by_rank(calls, response),
                expression.joint_against_alone(calls, alone, response),
            ):
                misses.append(((table["low"] > 0) | (table["high"] < 0)).mean())
    assert_at_most_nominal(p_values)
    assert np.mean(misses) <= 0.05 + 3 * stats.sem(misses)


def test_an_effect_of_signal_alone_is_not_put_down_to_the_moves(calls):
    rng = np.random.default_rng(7)
    pairs = expression.signal_pairs(calls, respond(calls, np.zeros((BLOCKS, 2))))
    trend = 2 * np.tanh(pairs["signal"].to_numpy())

    def effects(planted):
        change = trend + planted * pairs["kind"].to_numpy() + rng.normal(size=len(pairs))
        return expression.effects_beyond_signal(pairs.with_columns(change=change))

    assert_at_most_nominal([effects(0)["p"] for _ in range(100)])
    assert effects(0.5)["effect"].to_list() == pytest.approx([1, 0.5, -0.5, -1], abs=0.35)
    curves = expression.by_signal(pairs.with_columns(change=3 * pl.col("signal") + pl.col("kind")))
    above = curves.filter(dynamic="expands on both sides")
    assert above["change"].to_numpy() == pytest.approx(3 * above["signal_change"].to_numpy() + 2)
