"""Fisher's exact test within strata: the overlap is then a sum of hypergeometric counts."""

import numpy as np

from chromview_core.arrays import Floats, Ints
from chromview_core.jit import kernel, vector_kernel

_SMALLEST = 1e-300


@kernel
def _hypergeometric(size: int, hits: int, drawn: int, floor: float, chances: Floats) -> int:
    """Put the probabilities above `floor` times the largest at the start of `chances`, followed
    by -1. Returns the count to which the first belongs."""
    misses = size - hits - drawn
    count, chance = (hits + 1) * (drawn + 1) // (size + 2), 1.0  # The mode.
    while count > max(0, -misses) and chance > floor:
        chance *= count * (misses + count) / ((hits - count + 1) * (drawn - count + 1))
        count -= 1
    first, total = count, 0.0
    while count <= min(hits, drawn) and (chance > floor or total < 1):
        chances[count - first] = chance
        total += chance
        chance *= (hits - count) * (drawn - count) / ((count + 1) * (misses + count + 1))
        count += 1
    for index in range(count - first):
        chances[index] /= total
    chances[count - first] = -1
    return first


@vector_kernel
def _add_scaled(target: Floats, source: Floats, factor: float) -> None:
    for index in range(len(source)):
        target[index] += factor * source[index]


@kernel
def _tails(
    sizes: Ints, hits: Ints, drawn: Ints, observed: int, floor: float, work: Floats
) -> tuple[float, float]:
    sums, scratch, chances = work[0], work[1], work[2]
    sums[0], length, first = 1.0, 1, 0
    for stratum in range(len(sizes)):
        if hits[stratum] == 0 or drawn[stratum] == 0:
            continue
        first += _hypergeometric(sizes[stratum], hits[stratum], drawn[stratum], floor, chances)
        scratch[: length - 1] = 0.0
        shift = 0
        while chances[shift] >= 0:
            scratch[length - 1 + shift] = 0.0
            _add_scaled(scratch[shift : shift + length], sums[:length], chances[shift])
            shift += 1
        low, high = 0, length - 1 + shift
        while scratch[low] < floor * 1e-3:
            low += 1
        while scratch[high - 1] < floor * 1e-3:
            high -= 1
        first, length = first + low, high - low
        for index in range(length):
            sums[index] = scratch[low + index]
    own = sums[observed - first] if 0 <= observed - first < length else 0.0
    upper = both = 0.0
    for index in range(length):
        upper += sums[index] if first + index >= observed else 0.0
        both += sums[index] if sums[index] <= own * (1 + 1e-9) else 0.0
    return min(1.0, max(upper, _SMALLEST)), min(1.0, max(both, _SMALLEST))


@kernel
def _test_all(
    sizes: Ints, hits: Ints, drawn: Ints, observed: Ints, floors: Floats, work: Floats, p: Floats
) -> None:
    for feature in range(len(hits)):
        for group in range(len(drawn)):
            count, floor = observed[feature, group], floors[feature, group]
            upper, both = _tails(sizes, hits[feature], drawn[group], count, floor, work)
            p[0, feature, group], p[1, feature, group] = upper, both


def stratified_fisher(
    sizes: Ints, hits: Ints, drawn: Ints, observed: Ints
) -> tuple[Floats, Floats, Floats]:
    """The expected overlaps, and the p-values of the upper tail and of both, as in `observed`.

    `sizes` is (strata,), `hits` (features, strata), `drawn` (groups, strata) and `observed`
    (features, groups). P-values under 1e-300 are given as that.
    """
    shares = hits / sizes
    expected = shares @ drawn.T
    variance = (shares * (1 - shares)) @ (drawn * (sizes - drawn) / np.maximum(1, sizes - 1)).T
    # Terms far less likely than what was observed, which is rarely below exp(-z²), are left out.
    z_squared = (observed - expected) ** 2 / np.maximum(variance, 1e-9)
    floors = np.maximum(np.exp(-np.minimum(z_squared + 25, 700)), _SMALLEST)
    p = np.empty((2, *observed.shape))
    counts = [np.ascontiguousarray(array, np.int64) for array in (sizes, hits, drawn, observed)]
    work = np.empty((3, int(sizes.sum()) + 2))
    _test_all(counts[0], counts[1], counts[2], counts[3], np.ascontiguousarray(floors), work, p)
    return expected, p[0], p[1]
