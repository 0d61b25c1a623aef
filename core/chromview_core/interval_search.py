"""Overlaps and clusters of spans on one line: by pyranges, or by sorting where they are few.

pyranges is imported on first use, to keep start-up short. It is release 0.1 on Python 3.11, and
pyranges1 from 3.12 on, whose compiled part has no wheel for Windows. So Windows always sorts.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from chromview_core.arrays import Ints, ragged_range

Spans = tuple[Ints, Ints]

_IS_FIRST_RELEASE = sys.version_info < (3, 12)
PYRANGES = "pyranges" if _IS_FIRST_RELEASE else "pyranges1"
HAS_PYRANGES = find_spec(PYRANGES) is not None
# A call costs pyranges 4 ms and its import 0.4 s. Sorting this many spans takes less than the call.
FEW = 20_000


def overlapping_pairs(spans: Spans, others: Spans) -> tuple[Ints, Ints]:
    """The numbers of every two that share a base, sorted by the first, then the second."""
    if _is_for_pyranges(spans, others):
        rows, other_rows = _call(("join", "join_overlaps"), ["row", "row_b"], spans, others)
    else:
        # Of two that overlap, one starts within the other.
        outer, inner = _starting_within(spans, others[0])
        other_outer, other_inner = _starting_within((others[0] + 1, others[1]), spans[0])
        rows, other_rows = np.append(outer, other_inner), np.append(inner, other_outer)
    order = np.lexsort((other_rows, rows))
    return rows[order], other_rows[order]


def overlapping_rows(spans: Spans, others: Spans) -> Ints:
    """The numbers of those that share a base with any of `others`."""
    if _is_for_pyranges(spans, others):
        return np.asarray(_call(("overlap", "overlap"), ["row"], spans, others)[0])
    begun = np.searchsorted(np.sort(others[0]), spans[1])
    ended = np.searchsorted(np.sort(others[1]), spans[0], "right")
    return np.flatnonzero(begun > ended)


def cluster_numbers(spans: Spans) -> Ints:
    """A rising number for each run of overlapping spans. They are sorted, and no two only touch."""
    if _is_for_pyranges(spans):
        return np.asarray(_call(("cluster", "cluster_overlaps"), ["Cluster"], spans)[0])
    starts, ends = spans
    return np.cumsum(starts > np.append(-1, np.maximum.accumulate(ends))[:-1])


def _is_for_pyranges(*spans: Spans) -> bool:
    return HAS_PYRANGES and sum(len(starts) for starts, _ in spans) > FEW


def _starting_within(spans: Spans, points: Ints) -> tuple[Ints, Ints]:
    order = np.argsort(points)
    first, last = (np.searchsorted(points[order], side) for side in spans)
    counts = np.maximum(0, last - first)
    return np.repeat(np.arange(len(first)), counts), order[ragged_range(first, counts)]


def _ranges(starts: Ints, ends: Ints) -> Any:
    import pandas as pd

    columns = {"Start": starts, "End": ends, "row": np.arange(len(starts))}
    if _IS_FIRST_RELEASE:
        line = pd.Categorical.from_codes(np.zeros(len(starts), np.int8), ["line"])
        frame = pd.DataFrame({"Chromosome": line, **columns})
        return import_module(PYRANGES).PyRanges({"line": frame})
    return import_module(PYRANGES).RangeFrame(columns)


def _call(methods: tuple[str, str], columns: list[str], *spans: Spans) -> Ints:
    """Some columns of a method's result. `methods` are its names in the two releases."""
    if all(len(starts) for starts, _ in spans):
        own, *others = (_ranges(*it) for it in spans)
        found = getattr(own, methods[not _IS_FIRST_RELEASE])(*others)
        if len(found):
            return np.array([getattr(found, column) for column in columns], np.int64)
    return np.zeros((len(columns), 0), np.int64)
