"""Putting libraries on one scale without touching the regions that truly change.

Quantile normalisation gives every time point the same number of strong regions, so it hides a rise
in a few regions and invents a fall in others.
"""

import numpy as np
from scipy import special

from chromview_core.arrays import Floats
from chromview_core.strongest import strongest_together
from chromview_core.timeless.features import logarithms
from chromview_core.timeless.noise import lacks_steady_rows

_MOST_ROWS = 25_000
_ROUNDS = 20
_NEAR = 0.2  # The variance of a shift, as a share of that of the rows' changes.
_CALM = 2.0  # How much wider than noise the rows may spread.
_FEWEST_STEADY = 75
_ROWS_FOR_A_TREND = 200
_LEVELS_OVER_CHANGES = 2.0  # Below this ratio of their spreads, a level reflects the change itself.


def balanced(values: Floats, log_scale: bool) -> tuple[Floats, Floats]:
    """One mark's (regions, samples, replicates), padded with NaN, and the replicates pooled.

    They are pooled as they came, so that a deeper one, which is less noisy, weighs more.
    """
    values, pooled = values.copy(), np.nanmean(values, axis=2)
    for own in values.transpose(1, 0, 2):
        if (present := ~np.isnan(own[0])).sum() > 1:
            offsets = _offsets(own[:, present], log_scale)
            if not log_scale:  # Each is brought to the level of the pool.
                offsets = offsets - np.log2((2**offsets).mean(axis=-1, keepdims=True))
            own[:, present] = _without(own[:, present], offsets, log_scale)
    offsets = _offsets(pooled, log_scale)
    return _without(values, offsets[..., None], log_scale), _without(pooled, offsets, log_scale)


def _without(values: Floats, offsets: Floats, log_scale: bool) -> Floats:
    return np.asarray(values - offsets if log_scale else values * 2.0**-offsets)


def _offsets(values: Floats, log_scale: bool) -> Floats:
    """The log2 factors of (regions, libraries) without which the steadiest regions are level.

    The median of ratios is the start. A poor antibody lowers strong peaks more than weak ones, so
    the factor may depend on a region's level.
    """

    def logs(rows: Floats, offsets: Floats) -> Floats:
        return logarithms(_without(rows, offsets, log_scale), log_scale)

    filled = values if log_scale else values[values.any(axis=1)]
    some, none = filled[:: 1 + len(filled) // _MOST_ROWS], np.zeros(values.shape[1])
    if not log_scale and not some.any(axis=0).all():
        return none
    offsets = none if log_scale else _centred(np.log2(values.mean(axis=0)))
    for _ in range(2):  # The 1 in a logarithm holds back part of each correction.
        offsets = _centred(offsets + np.median(_centred(logs(some, offsets)), axis=0))
    given = logs(some, none)
    if _came_normalised(given):
        return none
    share = offsets.var() / (np.median(given.var(axis=1)) + 1e-12)
    median = offsets
    for _ in range(_ROUNDS):
        changes = _centred(logs(some, offsets))
        offsets = _centred(offsets + np.average(changes, axis=0, weights=_steadiness(changes)))
    # A tight group that lies far from the median is one that changes.
    is_near = (offsets - median).var() < _NEAR * changes.var(axis=1).mean()
    if not (is_near and _has_steady_core(changes)):
        strong = strongest_together(given, _noise(changes))
        if strong is not None:
            return _centred(np.median(_centred(given[strong]), axis=0))
        return none if share < _NEAR else median
    # Where next to nothing changes, a narrow core would only make the factors noisy.
    variances, degrees = changes.var(axis=1), len(none) - 1
    noise = np.quantile(variances, 0.1) / special.chdtri(degrees, 0.9)
    is_calm = np.quantile(variances, 0.8) < _CALM * noise * special.chdtri(degrees, 0.2)
    offsets, levels = median if is_calm else offsets, logs(values, offsets).mean(axis=1)
    return offsets + _trend(logs(some, offsets), levels, 0.4 if is_calm else 0.1)


def _came_normalised(logs: Floats) -> bool:
    """Whether these rows were picked for changing, and their changes about cancel.

    There are then no steady ones to go by, and the median would level the largest group.
    """
    drift = _centred(logs).mean(axis=0)
    if drift.var() >= 0.5 * np.median(logs.var(axis=1)):
        return False
    return all(lacks_steady_rows(it[:, None]) for it in (logs, logs - drift))


def _centred(logs: Floats) -> Floats:
    return np.asarray(logs - logs.mean(axis=-1, keepdims=True))


def _spreads(changes: Floats) -> Floats:
    """The variance in each direction of change, rising."""
    return np.linalg.eigvalsh(changes.T @ changes / len(changes))[1:]


def _noise(changes: Floats) -> float:
    """As the directions of least change show it."""
    return float(np.quantile(_spreads(changes), 0.25, method="lower"))


def _has_steady_core(changes: Floats) -> bool:
    """Whether some rows are within the noise."""
    spreads, noise = _spreads(changes), _noise(changes)
    within = (changes**2).sum(axis=1) <= noise * len(spreads)
    return bool(spreads[-1] < 4 * noise or within.mean() > 0.1)


def _steadiness(changes: Floats, share: float = 0.1) -> Floats:
    """Weights that fall off beyond the noise, as the steadiest `share` of the rows shows it."""
    squares = (changes**2).sum(axis=1)
    reach = np.quantile(squares, np.clip(_FEWEST_STEADY / len(squares), share, 0.5))
    return np.asarray(np.exp(-squares / (reach + 1e-9)))


def _trend(logs: Floats, levels: Floats, share: float) -> Floats | float:
    """What each library adds at these levels, by a line through the steady rows of `logs`."""
    own, changes = logs.mean(axis=1), _centred(logs)
    weights = _steadiness(changes)
    middle = np.average(own, weights=weights)
    spread = np.average((own - middle) ** 2, weights=weights)
    scatter = np.average((changes**2).mean(axis=1), weights=weights)
    if len(logs) < _ROWS_FOR_A_TREND or spread <= _LEVELS_OVER_CHANGES**2 * scatter:
        return 0.0
    slopes = np.zeros(logs.shape[1])
    for _ in range(_ROUNDS):
        left = changes - np.outer(own - middle, slopes)
        slopes += (
            np.average(left * (own - middle)[:, None], 0, _steadiness(left, share)) / spread / 2
        )
    ends = np.quantile(own, [0.01, 0.99], weights=weights, method="inverted_cdf")
    return np.outer(levels.clip(*ends) - middle, slopes)
