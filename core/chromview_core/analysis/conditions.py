"""Differences between two conditions, judged against those between replicates."""

from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np
import polars as pl

from chromview_core.analysis.calls import Calls
from chromview_core.analysis.enrichment import stratify
from chromview_core.analysis.significance import ALPHA, q_values, sign_flip_test
from chromview_core.arrays import Bools, Floats, Ints

_MOST_RELABELLINGS = 30


def differing_bases(one: Calls, other: Calls) -> Ints:
    """(blocks, times): the bases that lie in one's peak and not in the other's, or the reverse."""
    shared = np.minimum(one.ends, other.ends) - np.maximum(one.starts, other.starts)
    return np.asarray(one.widths + other.widths - 2 * np.maximum(0, shared))


def _relabellings(first: int, total: int) -> list[Bools]:
    """The other ways to split the libraries into groups of the same sizes, or a fixed sample."""
    if comb(total, first) <= 100 * _MOST_RELABELLINGS:
        masks = np.array([np.isin(range(total), it) for it in combinations(range(total), first)])
        masks = np.random.default_rng(0).permutation(masks)
    else:
        rows = np.tile(np.arange(total) < first, (10 * _MOST_RELABELLINGS, 1))
        masks = np.random.default_rng(0).permuted(rows, axis=1)
    # Swapping the groups' names is the same split.
    splits = {tuple(mask == mask[0]): None for mask in masks}
    splits.pop(tuple(np.arange(total) < first), None)
    return [np.array(split) for split in splits][:_MOST_RELABELLINGS]


def rank_differences(
    first: Sequence[Calls], second: Sequence[Calls], bin_size: int
) -> tuple[pl.DataFrame, Floats]:
    """Per block, `between`, `within`, `score`, `p` and `q`; and the scores of relabelled samples.

    `between` and `within` are the mean differing bases of two libraries of different conditions,
    and of one. The score is their difference, over `within` plus what is usual for blocks of that
    width and signal. Its null distribution comes from swapping libraries between the conditions,
    pooled over blocks. Without replicates there is none, and so no p-value.
    """
    libraries = [*first, *second]
    pairs = np.array(list(combinations(range(len(libraries)), 2)))
    distances = np.array([differing_bases(libraries[a], libraries[b]).sum(1) for a, b in pairs])
    strata = stratify(np.mean([calls.size for calls in libraries], axis=0))
    usual = (np.bincount(strata, distances.mean(axis=0)) / np.bincount(strata))[strata] + bin_size

    def score(labels: Bools) -> tuple[Floats, Floats, Floats]:
        crosses = labels[pairs[:, 0]] != labels[pairs[:, 1]]
        between = distances[crosses].mean(axis=0)
        within = distances[~crosses].sum(axis=0) / max(1, (~crosses).sum())
        return between, within, (between - within) / (within + usual)

    between, within, scores = score(np.arange(len(libraries)) < len(first))
    others = [score(labels)[2] for labels in _relabellings(len(first), len(libraries))]
    null = np.sort(np.ravel(others))
    if others:
        p = (1 + len(null) - np.searchsorted(null, scores - 1e-12)) / (1 + len(null))
    else:
        within = p = np.full(len(scores), np.nan)
    columns = {"between": between, "within": within, "score": scores, "p": p, "q": q_values(p)}
    return pl.DataFrame(columns).fill_nan(None), null


def is_sure_change(clusters: Ints, posteriors: Floats) -> Bools:
    """Both are (2, regions). Sure means at most a 5% chance that either cluster is wrong."""
    return np.asarray((clusters[0] != clusters[1]) & ((1 - posteriors).sum(axis=0) <= ALPHA))


def count_changes(clusters: Ints, posteriors: Floats, k: int) -> pl.DataFrame:
    """`cluster, cluster2, regions, sure`, and a test of each change against the opposite one.

    Noise moves as many regions one way as the other (McNemar's exact test).
    """
    cells = (clusters[0] - 1) * k + clusters[1] - 1
    counts = np.bincount(cells, minlength=k * k).reshape(k, k)
    p = np.full((k, k), np.nan)
    for a, b in combinations(range(k), 2):
        if counts[a, b] or counts[b, a]:
            p[a, b] = sign_flip_test(np.repeat([1, -1], [counts[a, b], counts[b, a]]))
    q = q_values(p)
    table = pl.DataFrame(
        {
            "cluster": np.repeat(np.arange(1, k + 1), k),
            "cluster2": np.tile(np.arange(1, k + 1), k),
            "regions": counts.ravel(),
            "sure": np.bincount(cells[is_sure_change(clusters, posteriors)], minlength=k * k),
            "reverse": counts.T.ravel(),
            "p": np.fmin(p, p.T).ravel(),
            "q": np.fmin(q, q.T).ravel(),
        }
    )
    return table.fill_nan(None)
