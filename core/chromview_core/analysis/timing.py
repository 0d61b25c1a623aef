"""Which of two things moves first: promoter or enhancer, or one boundary of a peak or the other."""

import numpy as np
import polars as pl

from chromview_core.analysis.calls import steps_before
from chromview_core.analysis.enrichment import membership
from chromview_core.analysis.significance import sign_flip_test
from chromview_core.arrays import Bools, Floats, Numbers
from chromview_core.lineage import Lineage

_SURE = 0.8


def leaders(one: Numbers, other: Numbers, lineage: Lineage) -> pl.DataFrame:
    """Per row of two (rows, steps) arrays of gains: 1 if `one` leads, -1 if `other` does, else 0.

    `lead` goes by each one's earliest gain or, if those coincide, by when it has gained half of
    all that it will. It is null unless both gain on one path of the lineage. `lead_by_size` goes
    by their largest gains.
    """
    gains, before = np.stack([one, other]), steps_before(lineage)
    order = before.astype(int) - before.T
    first, second = np.argmax(gains > 0, axis=2)
    known = (gains > 0).any(axis=2).all(axis=0) & ((order[first, second] != 0) | (first == second))
    tie_breaks = np.random.default_rng(0).random(gains.shape) / 2
    largest = np.argmax(gains + tie_breaks, axis=2)
    gained = np.maximum(0, gains) @ (before | np.eye(len(before), dtype=bool))
    halfway = np.argmax(2 * gained >= gained.max(axis=2, keepdims=True), axis=2)
    leads = np.where(first == second, order[halfway[0], halfway[1]], order[first, second])
    lead = pl.Series(leads).scatter(np.flatnonzero(~known), None)
    return pl.DataFrame({"lead": lead, "lead_by_size": order[largest[0], largest[1]]})


def surely_timed(gains: Numbers, posteriors: Floats, lineage: Lineage) -> Bools:
    """Whether the calls up to each row's earliest gain are sure: a weak peak's moves come late."""
    way = (steps_before(lineage) | np.eye(gains.shape[1], dtype=bool)).T[
        np.argmax(gains > 0, axis=1)
    ]
    return np.asarray(((posteriors >= _SURE) | ~way).all(axis=1))


def count_leaders(rows: pl.DataFrame) -> tuple[int, int, int, float]:
    """How often the first leads, neither does, and the second does; and the p-value of a bias.

    `rows` are from `leaders`, with `block` and `block2`. Those linked by a block vote together.
    By the earliest gain, whichever moves more often seems to lead; by the largest, whichever is
    weak enough to appear from nothing. So both have to agree, and the larger p-value counts.
    """
    from scipy.sparse.csgraph import connected_components

    blocks, ends = np.unique(rows.select("block", "block2").to_numpy().T, return_inverse=True)
    links = membership(ends[0], ends[1], (len(blocks), len(blocks)))
    units = connected_components(links, directed=False)[1][ends[0]]
    lead, by_size = rows.select("lead", "lead_by_size").to_numpy().T
    tests = (sign_flip_test(np.bincount(units, votes)) for votes in (lead, by_size))
    p = max(tests) if lead.sum() * by_size.sum() > 0 else 1.0
    return int((lead > 0).sum()), int((lead == 0).sum()), int((lead < 0).sum()), p
