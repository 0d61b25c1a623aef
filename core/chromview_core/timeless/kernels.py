"""The inner loops of EM.

A cluster's log-density is linear in a row's terms z = [1, x, x², x·u], where u is the parent of
feature x. So the E-step is the product `coefficients @ z`, and all that the M-step needs is the
product `posteriors @ z.T`, the moments. Rows lie in `blocks` of shape (blocks, features, BLOCK).
Both products are written out: BLAS took three times as long at these narrow shapes.
"""

from math import factorial
from typing import Any

import numpy as np

from chromview_core.arrays import Floats, Ints
from chromview_core.jit import kernel, vector_kernel

BLOCK = 256  # Its terms and posteriors fit the cache.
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
    # The products take two clusters and eight terms at a time.
    height, width = (clusters + 1) // 2 * 2, (terms + 7) // 8 * 8
    padded, sums = np.zeros((height, width), coefficients.dtype), np.zeros((height, width))
    for k in range(clusters):
        for term in range(terms):
            padded[k, term] = coefficients[k, term]
    memory = np.ones((width + height + 3) * BLOCK, coefficients.dtype)
    skip = -np.int64(memory.ctypes.data) % 64 // memory.itemsize  # To the start of a cache line.
    lines = memory[skip : skip + (width + height + 2) * BLOCK].reshape(-1, BLOCK)
    z, shares, top, total = lines[:width], lines[width:-2], lines[-2], lines[-1]
    likelihood = 0.0
    for block in range(len(blocks)):
        _expand(blocks[block], parents, z)
        _weigh(padded, z, shares)
        likelihood += _soften(
            shares[:clusters], min(BLOCK, rows - block * BLOCK), series, top, total
        )
        _accumulate(shares, z, sums)
        if len(posteriors):
            for k in range(clusters):
                for i in range(BLOCK):
                    posteriors[block, k, i] = shares[k, i]
    for k in range(clusters):
        for term in range(terms):
            moments[k, term] += sums[k, term]
    return likelihood


@vector_kernel
def _expand(x: Floats, parents: Ints, z: Floats) -> None:
    features = len(parents)
    term = 1 + 2 * features
    for f in range(features):
        given, own, square = x[f], z[1 + f], z[1 + features + f]
        for i in range(BLOCK):
            own[i] = given[i]
            square[i] = own[i] * own[i]
        if parents[f] >= 0:
            parent, product = z[1 + parents[f]], z[term]
            for i in range(BLOCK):
                product[i] = own[i] * parent[i]
            term += 1


@vector_kernel
def _weigh(coefficients: Floats, z: Floats, densities: Floats) -> None:
    """densities = coefficients @ z. Flat views with fixed offsets let the compiler vectorise."""
    densities.fill(0)
    for t in range(0, len(z), 8):
        eight = z[t : t + 8].reshape(8 * BLOCK)
        for k in range(0, len(densities), 2):
            two = densities[k : k + 2].reshape(2 * BLOCK)
            a, b = coefficients[k, t : t + 8], coefficients[k + 1, t : t + 8]
            upper = a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]
            lower = b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7]
            for i in range(BLOCK):
                one, other = two[i], two[BLOCK + i]
                for j in range(8):
                    one += upper[j] * eight[j * BLOCK + i]
                    other += lower[j] * eight[j * BLOCK + i]
                two[i], two[BLOCK + i] = one, other


@vector_kernel
def _soften(
    shares: Floats, filled: int, series: tuple[Any, ...], top: Floats, total: Floats
) -> float:
    """Turn log-densities into posteriors, 0 past `filled` rows, and return the log-likelihood."""
    real = shares.dtype.type
    top.fill(-np.inf)
    total.fill(0)
    for k in range(len(shares)):
        for i in range(BLOCK):
            top[i] = max(top[i], shares[k, i])
    for k in range(len(shares)):
        for i in range(BLOCK):
            x = max(shares[k, i] - top[i], real(-32))
            share = real(0)
            for n in range(len(series)):
                share = share * x + series[n]
            for _ in range(5):
                share *= share
            shares[k, i] = share
            total[i] += share
    likelihood = 0.0
    for first in range(0, filled, 128):
        tops, totals = top[first:filled][:128], total[first:filled][:128]
        product = 1.0  # Totals are at most K, so that one logarithm serves this many.
        for i in range(len(tops)):
            likelihood += tops[i]
            product *= totals[i]
        likelihood += np.log(product)
    for i in range(BLOCK):
        total[i] = real(1) / total[i] if i < filled else real(0)
    for k in range(len(shares)):
        for i in range(BLOCK):
            shares[k, i] *= total[i]
    return likelihood


@vector_kernel
def _accumulate(shares: Floats, z: Floats, sums: Floats) -> None:
    """sums += shares @ z.T, in tiles of two by four that stay in registers."""
    for t in range(0, len(z), 4):
        z0, z1, z2, z3 = z[t], z[t + 1], z[t + 2], z[t + 3]
        for k in range(0, len(shares), 2):
            a, b = shares[k], shares[k + 1]
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = z.dtype.type(0)
            for i in range(BLOCK):
                a0, b0 = a0 + a[i] * z0[i], b0 + b[i] * z0[i]
                a1, b1 = a1 + a[i] * z1[i], b1 + b[i] * z1[i]
                a2, b2 = a2 + a[i] * z2[i], b2 + b[i] * z2[i]
                a3, b3 = a3 + a[i] * z3[i], b3 + b[i] * z3[i]
            upper, lower = (a0, a1, a2, a3), (b0, b1, b2, b3)
            for j in range(4):
                sums[k, t + j] += upper[j]
                sums[k + 1, t + j] += lower[j]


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


@kernel
def agglomerate(moments: Floats, parents: Ints, spread: Floats, floors: Floats, k: int) -> None:
    """Merge the two clusters that lose least likelihood until `k` are left, in the first rows."""
    count, terms = moments.shape
    both, parameters = np.empty((1, terms)), np.empty((3, 1, len(parents)))
    scores = np.empty((count, count))  # Of each two together; on the diagonal, of each alone.
    first = second = -1
    while count > k:
        for i in range(count):
            for j in range(i + 1):
                if first < 0 or i in (first, second) or j in (first, second):
                    for term in range(terms):
                        both[0, term] = moments[i, term] + (moments[j, term] if j < i else 0.0)
                    maximise(both, parents, spread, floors, parameters)
                    score = np.log(both[0, 0])
                    for f in range(len(parents)):
                        score -= np.log(parameters[2, 0, f]) / 2
                    scores[i, j] = both[0, 0] * score
        least = np.inf
        for i in range(count):
            for j in range(i):
                loss = scores[i, i] + scores[j, j] - scores[i, j]
                if loss < least:
                    least, first, second = loss, j, i
        count -= 1
        for term in range(terms):
            moments[first, term] += moments[second, term]
            moments[second, term] = moments[count, term]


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
