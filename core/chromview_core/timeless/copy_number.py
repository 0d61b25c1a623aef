"""Gains and losses of DNA around regions, as the controls of the time points show them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from chromview_core.arrays import Floats
from chromview_core.batches import in_batches
from chromview_core.genome import Genome
from chromview_core.runtime import Runtime
from chromview_core.tracks import Track

_MARGINS = (2_500, 10_000, 40_000, 160_000, 640_000)  # In bases.
_AGREES, _DIFFERS = 2.5, 3.5  # In standard deviations.
_MOST_FOLD = 32


def copy_factors(
    controls: Sequence[Track], regions: pl.DataFrame, genome: Genome, runtime: Runtime
) -> Floats:
    """(regions, controls): each one's DNA over the mean of all, or 1 where they do not differ.

    A control is shallow, so each region takes the widest window that agrees with all narrower ones.
    """
    each = runtime.map(lambda it: _sums(it, regions, genome), controls, "Reading controls")
    sums = np.stack(each, -1)
    is_counts = np.array([track.is_counts for track in controls])
    sums += 0.5 * is_counts + 0.01 * np.median(sums, axis=1, keepdims=True) + 1e-30
    ratios = np.log(sums) - np.log(sums).mean(axis=2, keepdims=True)
    ratios -= np.median(ratios, axis=1, keepdims=True)
    seen = 1.48 * np.median(np.abs(ratios), axis=1, keepdims=True)
    errors = np.maximum(seen, np.sqrt(is_counts / sums))
    lowest = np.maximum.accumulate(ratios - _AGREES * errors)
    highest = np.minimum.accumulate(ratios + _AGREES * errors)
    agrees = np.logical_and.accumulate(((lowest <= ratios) & (ratios <= highest)).all(axis=2))
    widest = agrees.sum(axis=0) - 1, np.arange(len(regions))
    differs = (np.abs(ratios[widest]) > _DIFFERS * errors[widest]).any(axis=1, keepdims=True)
    return np.asarray(np.exp(ratios[widest] * differs).clip(1 / _MOST_FOLD, _MOST_FOLD))


def _sums(track: Track, regions: pl.DataFrame, genome: Genome) -> Floats:
    """(margins, regions)."""
    sums, margins = np.zeros((len(_MARGINS), len(regions))), np.array(_MARGINS)[:, None]
    for own in in_batches(regions, genome, track.bin_size):
        running = np.append(0, np.cumsum(own.batch.pooled([track]), dtype=np.float64))
        first, last = own.bins(own.starts - margins), own.bins(own.ends + margins)
        sums[:, own.rows] = np.maximum(running[last] - running[first], 0)
    return sums
