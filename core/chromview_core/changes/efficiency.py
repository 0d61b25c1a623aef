"""ChIP efficiency in a table, which shows no background but in its weak regions.

The weaker a region, the more of its reads are background. So a library's ratio to the others is a
line in the inverse of the regions' mean, between the same two factors that reads give.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from chromview_core.arrays import Floats, Numbers
from chromview_core.changes.exposures import Normalization, centred
from chromview_core.changes.layout import Layout
from chromview_core.changes.normalization import Readable
from chromview_core.changes.steady import Courses, product

_MOST_ROWS, _FEWEST_ROWS = 5000, 50
_ROUNDS = 8
_WEAKEST = 0.005  # The quantile of the means at which the background's factor holds.
_REACH = 8  # Where a row's weight ends, in squared multiples of the noise's edge.
_FEWEST_STILL = 0.25  # Of the rows, along the line.
_CHANCE = 1e-4
_SLIGHT = 0.05  # Of the noise's variance.


def with_efficiency(
    values: Numbers, plain: Normalization, layout: Layout, are_counts: bool, always: bool = False
) -> Normalization | None:
    """Factors at which steady regions do not change, be they weak or strong.

    Unless `always`, None where `plain` does as well, or few regions hold still even so.
    """
    sample = Readable.of(values, are_counts).thinned(_MOST_ROWS)
    if len(sample.rows) < _FEWEST_ROWS:
        return None
    totals = values.sum(axis=1)
    weakest = np.quantile(totals[sample.rows], _WEAKEST)
    found = Normalization(plain.signal, plain.signal, weakest / np.maximum(totals, weakest))
    mixture = np.array([1 - found.shares[sample.rows], found.shares[sample.rows]])
    for _ in range(_ROUNDS):
        exposures = found.exposures(sample.rows)
        courses = sample.courses(exposures, layout)
        weights = np.maximum(1 - courses.distances_from_still / _REACH, 0) ** 2
        # Ratios, since the logarithms of few reads have a trend of their own.
        ratios = (sample.values / exposures).T
        left, weighted = ratios / ratios.mean(axis=0) - 1, mixture * weights
        steps = np.linalg.lstsq(product(weighted, mixture), product(weighted, left))[0]
        ends = np.array([found.signal, found.background]) * np.exp(steps.clip(-1, 1))
        found = replace(found, signal=centred(ends[0]), background=centred(ends[1]))
    tilts = np.log(exposures) - np.average(np.log(exposures), 0, weights + 1e-9)
    # Regions that rise from one level lie on a line too, but none of them is strong throughout.
    is_spread = sample.courses(plain.signal, layout).logs.min(axis=1).var() > tilts.var()
    return found if always or (is_spread and _matter(tilts, courses, weights, layout)) else None


def _matter(tilts: Floats, courses: Courses, weights: Floats, layout: Layout) -> bool:
    """Whether these log corrections level enough rows, and are more than noise or a trifle."""
    df = len(layout.cells) - 1
    least = max(special.chdtri(df, _CHANCE), _SLIGHT * df * weights.sum())
    evidence = (courses.squares_of(tilts, layout) * weights).sum()
    return bool(courses.still.mean() >= _FEWEST_STILL and evidence > least)
