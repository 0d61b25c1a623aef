"""The kernels against enumeration, and against the full recursion with nothing left out."""

from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import nbinom

from chromview_core.chromtime.inference import CALLING, TRAINING, Inference
from chromview_core.chromtime.model import Model
from chromview_core.runtime import Runtime
from tests.chromtime.made_up import draw_counts, evidence_of, random_model

LINEAGES = [(-1,), (-1, 0), (-1, 0, 1), (-1, 0, 0), (-1, 0, 1, 1), (-1, 0, 0, 2)]


def log_nb(count, mean, delta):
    return nbinom.logpmf(count, delta, delta / (delta + mean))


def log_move(model, time, size):
    edge, kind = time - 1, (size < 0).astype(int)
    length = log_nb(np.abs(size) - 1, model.move_mean[edge, kind], model.move_delta[edge, kind])
    moving = np.log(model.prior[edge, 1 + kind]) + length
    return np.where(size == 0, np.log(model.prior[edge, 0]), moving)


def log_emissions(model, counts, expected):
    """(T, N + 1, N + 1) by left and right boundary."""
    scale, delta = expected ** model.gamma[:, None], model.delta[:, None]
    inside = log_nb(counts, np.exp(model.alpha)[:, None] * scale, delta)
    outside = log_nb(counts, np.exp(model.beta)[:, None] * scale, delta)
    below = np.pad((inside - outside).cumsum(axis=1), ((0, 0), (1, 0)))
    table = below[:, None, :] - below[:, :, None] + outside.sum(axis=1)[:, None, None]
    return np.where(np.tri(below.shape[1], k=-1, dtype=bool), -np.inf, table)


def path_scores(model, parents, emissions, paths):
    """`paths` is (paths, T, 2)."""
    total = sum(emissions[t, paths[:, t, 0], paths[:, t, 1]] for t in range(len(parents)))
    for time, parent in list(enumerate(parents))[1:]:
        total = total + log_move(model, time, paths[:, parent, 0] - paths[:, time, 0])
        total = total + log_move(model, time, paths[:, time, 1] - paths[:, parent, 1])
    return total


def infer(model, parents, counts, expected, empty=None, precision=CALLING):
    inference = Inference(evidence_of([counts], [expected]), np.arange(1), parents, precision)
    empty = np.zeros((1, len(parents)), bool) if empty is None else empty[None]
    peaks, best = inference.best_paths(model, empty, Runtime(1), "")
    return inference.sum_paths(model, empty, Runtime(1), ""), peaks[0], best[0]


@pytest.mark.parametrize("parents", LINEAGES)
@pytest.mark.parametrize("seed", range(6))
def test_kernels_agree_with_enumeration(parents, seed):
    generator = np.random.default_rng([seed, len(parents)])
    times, size = len(parents), int(generator.integers(1, 5))
    model = random_model(times, generator)
    if seed >= 4:  # Moves so rare, and peaks so strong, that only sums of logs can hold them.
        prior = np.tile([1, 1e-90, 1e-120], (times - 1, 1))
        strong = {"alpha": model.alpha + 6, "delta": model.delta * 50, "prior": prior}
        model = Model(**{**vars(model), **strong})
    expected = generator.choice([1.0, 2.5, 4.0], (times, size))
    truth = np.sort(generator.integers(0, size + 1, (times, 2)), axis=1)
    counts = draw_counts(model, truth, expected, generator)
    empty = generator.random(times) < (0.3 if seed % 2 else 0)

    states = [(left, right) for right in range(size + 1) for left in range(right + 1)]
    paths = np.array(list(product(states, repeat=times)))
    paths = paths[((paths[..., 0] == paths[..., 1]) | ~empty).all(axis=1)]
    emissions = log_emissions(model, counts, expected)
    scores = path_scores(model, parents, emissions, paths)
    weights = np.exp(scores - logsumexp(scores))
    posteriors, peaks, best = infer(model, parents, counts, expected, empty)

    assert posteriors.log_sum[0] == pytest.approx(logsumexp(scores), abs=1e-8)
    assert best == pytest.approx(scores.max(), abs=1e-8)
    assert path_scores(model, parents, emissions, peaks[None])[0] == pytest.approx(best, abs=1e-8)
    assert (peaks[empty, 0] == peaks[empty, 1]).all()
    is_empty = paths[..., 0] == paths[..., 1]
    np.testing.assert_allclose(posteriors.no_peak[0], weights @ is_empty, atol=1e-9)
    inside = (np.arange(size) >= paths[..., :1]) & (np.arange(size) < paths[..., 1:])
    in_peak = np.tensordot(weights, inside, 1)
    sums = [in_peak.sum(), (in_peak * counts).sum()]
    np.testing.assert_allclose(posteriors.level_sums.sum(axis=0), sums, rtol=1e-8, atol=1e-8)
    for time, parent in list(enumerate(parents))[1:]:
        moves = (paths[:, time] - paths[:, parent]) * [-1, 1]
        kinds = np.stack([moves == 0, moves > 0, moves < 0], axis=2)
        wanted = np.tensordot(weights, kinds, 1)
        np.testing.assert_allclose(posteriors.dynamics[0, time], wanted, atol=1e-9)
        histogram = np.bincount(moves.ravel() + size, np.repeat(weights, 2), 2 * size + 1)
        np.testing.assert_allclose(posteriors.moves[time], histogram, atol=1e-9)


def full_chain(model, emissions, reduce):
    """The forward recursion over every position."""
    positions = np.arange(emissions.shape[1])
    outwards, message = positions - positions[:, None], emissions[0]
    for time in range(1, len(emissions)):
        left, right = log_move(model, time, -outwards), log_move(model, time, outwards)
        half = np.stack([reduce(message + column[:, None], axis=0) for column in left.T])
        message = np.stack([reduce(row[:, None] + right, axis=0) for row in half]) + emissions[time]
    return reduce(message)


def domain_model(times, move_mean, move_delta):
    each, steps = np.ones(times), np.ones((times - 1, 2))
    prior = np.tile([0.8, 0.1, 0.1], (times - 1, 1))
    return Model(2 * each, 0 * each, each, 4 * each, prior, move_mean * steps, move_delta * steps)


@pytest.mark.parametrize(
    ("truth", "move_mean"),
    [([(80, 120), (50, 120), (20, 190)], 5), ([(90, 90), (60, 150), (60, 150)], 20)],
)
def test_thinning_a_long_block_keeps_its_likelihood_and_best_path(truth, move_mean):
    model, expected = domain_model(3, move_mean, 1), np.ones((3, 210))
    counts = draw_counts(model, np.array(truth), expected, np.random.default_rng(1))
    emissions = log_emissions(model, counts, expected)
    total, top = full_chain(model, emissions, logsumexp), full_chain(model, emissions, np.max)
    exact, _, exact_best = infer(model, (-1, 0, 1), counts, expected)
    thinned, _, thinned_best = infer(model, (-1, 0, 1), counts, expected, precision=TRAINING)
    assert exact.log_sum[0] == pytest.approx(total, abs=1e-7)
    assert exact_best == pytest.approx(top, abs=1e-7)
    # With no peak, positions are equally likely, so the sum lacks the share that was thinned.
    is_absent = truth[0][0] == truth[0][1]
    assert thinned.log_sum[0] == pytest.approx(total, abs=1.0 if is_absent else 1e-3)
    assert thinned_best == pytest.approx(top, abs=1e-7)


def test_a_long_time_course_is_rescaled_without_loss():
    times, generator = 70, np.random.default_rng(3)
    model, expected = domain_model(times, 2, 1), np.full((times, 14), 3.0)
    truth = np.column_stack([generator.integers(0, 6, times), generator.integers(8, 15, times)])
    counts = draw_counts(model, truth, expected, generator)
    emissions = log_emissions(model, counts, expected)
    total, top = full_chain(model, emissions, logsumexp), full_chain(model, emissions, np.max)
    assert total - emissions.max(axis=(1, 2)).sum() < np.log(1e-100)
    posteriors, _, best = infer(model, tuple(range(-1, times - 1)), counts, expected)
    assert (posteriors.log_sum[0], best) == pytest.approx((total, top), abs=1e-7)
    np.testing.assert_allclose(posteriors.dynamics[0, 1:].sum(axis=2), 1)


def test_a_jump_of_a_thousand_bins_does_not_underflow():
    model, expected = domain_model(2, 1.0, 5.0), np.full((2, 1200), 8.0)
    truth = np.array([(50, 150), (50, 1150)])
    counts = draw_counts(model, truth, expected, np.random.default_rng(2))
    assert np.exp(log_move(model, 1, np.array(1000))) == 0
    posteriors, peaks, best = infer(model, (-1, 0), counts, expected)
    assert np.abs(peaks - truth).max() <= 3
    assert best < posteriors.log_sum[0] < best + 5
    assert posteriors.dynamics[0, 1, 1, 1] == pytest.approx(1)
