"""The strongest regions, as the steady ones where the typical region changes."""

import numpy as np

from chromview_core.arrays import Bools, Floats

_SHARES, _FEWEST = (0.1, 0.2), 30  # Of the regions.
_TIGHTER = 3  # In variance.


def strongest_together(logs: Floats, noise: float) -> Bools | None:
    """Of (regions, samples), those strongest in all, if they keep together while others scatter.

    So do the promoters of housekeeping genes, among enhancers that mostly come or go. `noise` is
    the variance of a typical region's logarithm.
    """
    for share in _SHARES:
        strong = np.asarray((logs > np.quantile(logs, 1 - share, axis=0)).all(axis=1))
        # With fewer, the top of each sample is set by what changes.
        if strong.sum() >= max(_FEWEST, share * len(strong) / 2):
            return (
                strong
                if _scatter(logs[~strong]) - noise > _TIGHTER * _scatter(logs[strong])
                else None
            )
    return None


def _scatter(logs: Floats) -> float:
    """The typical variance of these regions around their typical course."""
    courses = logs - logs.mean(axis=1, keepdims=True)
    return float(np.median((courses - np.median(courses, axis=0)).var(axis=1, ddof=1)))
