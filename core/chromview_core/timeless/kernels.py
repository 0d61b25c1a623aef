"""The inner loops of EM.

A cluster's log-density is linear in a row's terms z = [1, x, x², x·u], where u is the parent of
feature x. So the E-step is the product `coefficients @ z`, and all that the M-step needs is the
product `posteriors @ z.T`, the moments. Rows lie in `blocks` of shape (blocks, features, BLOCK).
"""

from math import factorial
from typing import Any

import numpy as np

from chromview_core.arrays import Floats, Ints
from chromview_core.jit import kernel, vector_kernel

# A block's products fit the cache, and are too small for BLAS to start threads of its own.
BLOCK = 128
ADDED_VARIANCE = 1e-6

# numba's exp is not vectorised. Ours is the series of exp(x / 32), squared five times.
SINGLE = tuple(np.float32(1 / factorial(n) / 32**n) for n in range(5, -1, -1))
DOUBLE = tuple(np.float64(1 / factorial(n) / 32**n) for n in range(11, -1, -1))


@vector_kernel
def expect(
    blocks: Floats,
    rows: int,
    parents: Ints,
    coefficients: Floats,
    series: tuple[Any, ...],
    moments: Floats,
    posteriors: Floats,
) -> float:
    """The log-likelihood of the first `rows` rows, in the precision of `coefficients`.

    Adds to `moments` (K, terms), and fills `posteriors` (blocks, K, BLOCK) unless that is empty.
    """
    clusters, terms = coefficients.shape
    features = len(parents)
    real = coefficients.dtype.type
    z = np.ones((terms, BLOCK), coefficients.dtype)
    shares = np.empty((clusters, BLOCK), coefficients.dtype)
    sums = np.empty((clusters, terms), coefficients.dtype)
    top = np.empty(BLOCK, coefficients.dtype)
    total = np.empty(BLOCK, coefficients.dtype)
    likelihood = 0.0
    for block in range(len(blocks)):
        term = 1 + 2 * features
        for f in range(features):
            for i in range(BLOCK):
                z[1 + f, i] = blocks[block, f, i]
            for i in range(BLOCK):
                z[1 + features + f, i] = z[1 + f, i] * z[1 + f, i]
            parent = parents[f]
            if parent >= 0:
                for i in range(BLOCK):
                    z[term, i] = z[1 + f, i] * z[1 + parent, i]
                term += 1
        np.dot(coefficients, z, shares)
        for i in range(BLOCK):
            top[i] = shares[0, i]
            total[i] = 0
        for k in range(1, clusters):
            for i in range(BLOCK):
                top[i] = max(top[i], shares[k, i])
        for k in range(clusters):
            for i in range(BLOCK):
                x = max(shares[k, i] - top[i], real(-32))
                share = real(0)
                for n in range(len(series)):
                    share = share * x + series[n]
                for _ in range(5):
                    share *= share
                shares[k, i] = share
                total[i] += share
        filled = min(BLOCK, rows - block * BLOCK)
        product = 1.0  # Totals are at most K, so that one logarithm serves a block.
        for i in range(filled):
            likelihood += top[i]
            product *= total[i]
        likelihood += np.log(product)
        for i in range(BLOCK):
            total[i] = real(1) / total[i] if i < filled else real(0)
        for k in range(clusters):
            for i in range(BLOCK):
                shares[k, i] *= total[i]
        np.dot(shares, z.T, sums)
        for k in range(clusters):
            for term in range(terms):
                moments[k, term] += sums[k, term]
        if len(posteriors):
            for k in range(clusters):
                for i in range(BLOCK):
                    posteriors[block, k, i] = shares[k, i]
    return likelihood


@kernel
def maximise(
    moments: Floats, parents: Ints, spread: Floats, floors: Floats, parameters: Floats
) -> None:
    """Weighted least squares: fill `parameters` (3, K, features) with intercept, slope, variance.

    Unlike in the original, a variance stays above its floor and above the feature's `spread`
    divided by the cluster's size, since a cluster could otherwise collapse onto identical rows.
    """
    features = len(parents)
    for k in range(len(moments)):
        size = moments[k, 0]
        term = 1 + 2 * features
        for f in range(features):
            mean = moments[k, 1 + f] / size
            variance = moments[k, 1 + features + f] / size - mean * mean
            slope = 0.0
            u = parents[f]
            if u >= 0:
                mean_u = moments[k, 1 + u] / size
                variance_u = moments[k, 1 + features + u] / size - mean_u * mean_u
                covariance = moments[k, term] / size - mean * mean_u
                slope = covariance / max(variance_u, floors[u], ADDED_VARIANCE)
                variance += slope * (slope * variance_u - 2 * covariance)
                mean -= slope * mean_u
                term += 1
            parameters[0, k, f] = mean
            parameters[1, k, f] = slope
            parameters[2, k, f] = max(variance, floors[f], spread[f] / (size + 1)) + ADDED_VARIANCE


@kernel
def linearise(weights: Floats, parameters: Floats, parents: Ints, coefficients: Floats) -> None:
    """Add log w + Σ log N(x | a + b·u, v) to `coefficients` (K, terms), as a function of z."""
    features = len(parents)
    for k in range(len(weights)):
        coefficients[k, 0] += np.log(weights[k])
        term = 1 + 2 * features
        for f in range(features):
            a, b, v = parameters[0, k, f], parameters[1, k, f], parameters[2, k, f]
            coefficients[k, 0] -= (np.log(2 * np.pi * v) + a * a / v) / 2
            coefficients[k, 1 + f] += a / v
            coefficients[k, 1 + features + f] -= 1 / v / 2
            u = parents[f]
            if u >= 0:
                coefficients[k, 1 + u] -= a * b / v
                coefficients[k, 1 + features + u] -= b * b / v / 2
                coefficients[k, term] = b / v
                term += 1


@vector_kernel
def spread_centres(points: Floats, draws: Floats, chosen: Ints) -> None:
    """Greedy k-means++ on `points` (features, rows): fill `chosen` (K) with row numbers.

    `draws` (K, trials) are uniform. Of each centre's trials, the one that helps most is kept.
    """
    features, rows = points.shape
    nearest = np.empty(rows, points.dtype)
    best = np.empty(rows, points.dtype)
    trial = np.empty(rows, points.dtype)
    running = np.empty(rows)
    for i in range(rows):
        nearest[i] = 1e30
    for k in range(len(chosen)):
        total = 0.0
        for i in range(rows):
            total += nearest[i]
            running[i] = total
        lowest = np.inf
        for draw in draws[k]:
            row = 0
            for i in range(rows - 1):
                row += running[i] < draw * total
                trial[i] = 0
            trial[rows - 1] = 0
            for f in range(features):
                centre = points[f, row]
                for i in range(rows):
                    trial[i] += (points[f, i] - centre) * (points[f, i] - centre)
            cost = 0.0
            for i in range(rows):
                trial[i] = min(trial[i], nearest[i])
                cost += trial[i]
            if cost < lowest:
                lowest, chosen[k] = cost, row
                best, trial = trial, best
        nearest, best = best, nearest
