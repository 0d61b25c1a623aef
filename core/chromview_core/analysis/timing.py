"""Which of two things moves first: promoter or enhancer, or one boundary of a peak or the other."""

import numpy as np
import polars as pl

from chromview_core.analysis.calls import steps_before
from chromview_core.analysis.significance import sign_flip_test
from chromview_core.arrays import Ints, Numbers
from chromview_core.lineage import Lineage


def leaders(one: Numbers, other: Numbers, lineage: Lineage) -> pl.Series:
    """Per row of two (rows, steps) arrays of gains: 1 if `one` leads, -1 if `other` does, else 0.

    Null unless both gain, on one path of the lineage. Each is timed by its largest gain: timed by
    the earliest, the one that moves more often would seem to lead.
    """
    tie_breaks = np.random.default_rng(0).random((2, *one.shape)) / 2
    first, second = (np.argmax(it, axis=1) for it in np.stack([one, other]) + tie_breaks)
    before = steps_before(lineage)
    lead = before[first, second].astype(int) - before[second, first]
    known = (one > 0).any(axis=1) & (other > 0).any(axis=1) & ((lead != 0) | (first == second))
    return pl.Series("lead", lead).scatter(np.flatnonzero(~known), None)


def count_leaders(lead: Ints, first: Ints, second: Ints) -> tuple[int, int, int, float]:
    """How often the first leads, neither does, and the second does; and the p-value of a bias.

    `first` and `second` number the blocks. Rows linked by a shared block vote together.
    """
    from scipy.sparse.csgraph import connected_components

    from chromview_core.analysis.enrichment import membership

    blocks, ends = np.unique(np.stack([first, second]), return_inverse=True)
    links = membership(ends[0], ends[1], (len(blocks), len(blocks)))
    votes = np.bincount(connected_components(links, directed=False)[1][ends[0]], lead)
    return (
        int((lead > 0).sum()),
        int((lead == 0).sum()),
        int((lead < 0).sum()),
        sign_flip_test(votes),
    )
