"""Hi-C: the loops called at each time point, and the contact matrix behind them."""

from pathlib import Path

import numpy as np
import polars as pl

from chromview_core import hictk
from chromview_core.arrays import Floats
from chromview_core.simulate.landscape import PIXEL, Landscape
from chromview_core.simulate.plan import Plan

_BAND = 60  # Pixels from the diagonal within which there are contacts.
_DOMAIN_PIXELS = 35
_ANCHORS = ["chrom", "start", "end", "chrom2", "start2", "end2"]


def _strengths(plan: Plan, landscape: Landscape, condition: str) -> Floats:
    """(loops, times): enrichment over the background, or 0 where a loop is not called."""
    activity = plan.activity(landscape.loops[plan.cluster_column(condition)], "contacts")
    rng = plan.random("loops", condition)
    margin = 0.25 + 0.65 * activity - rng.random(activity.shape)
    # Each loop is called at least once, so that the pooled loops are the planted ones.
    called = (margin > 0) | (margin == margin.max(axis=1, keepdims=True))
    return np.asarray(called * (2 + 3 * activity) * rng.lognormal(0, 0.2, activity.shape))


def called_loops(plan: Plan, landscape: Landscape, condition: str, time: int) -> pl.DataFrame:
    """As BEDPE."""
    score = pl.Series(10 * _strengths(plan, landscape, condition)[:, time]).round(1)
    loops = landscape.loops.select(*_ANCHORS, name=pl.lit("."), score=score)
    return loops.filter(pl.col("score") > 0).sort("chrom", "start", "start2")


def write_matrix(plan: Plan, landscape: Landscape, condition: str, time: int, path: Path) -> None:
    """A cooler of counts that decay with distance, with domains and a dot at each loop."""
    rng = plan.random("matrix", condition, time)
    loops = landscape.loops.with_columns(strength=_strengths(plan, landscape, condition)[:, time])
    sizes = dict(landscape.genome.sizes)
    offset, pixels = 0, []
    for chrom, size in sizes.items():
        count = -(-size // PIXEL)
        rows, distances = np.ogrid[:count, :_BAND]
        columns = rows + distances
        borders = plan.random("domains", chrom).random(count + _BAND) < 1 / _DOMAIN_PIXELS
        domain = np.cumsum(borders)
        rate = 150 / (1 + distances) * np.where(domain[rows] == domain[columns], 1.0, 0.45)
        here = loops.filter(pl.col("chrom") == chrom, pl.col("strength") > 0)
        for _, start, end, _, start2, end2, strength in here[[*_ANCHORS, "strength"]].iter_rows():
            for row in range(start // PIXEL, end // PIXEL):
                rate[row, start2 // PIXEL - row : end2 // PIXEL - row] *= strength
        counts = rng.poisson(rate * rng.gamma(25, 1 / 25, rate.shape)) * (columns < count)
        first, apart = np.nonzero(counts)
        pixels.append((offset + first, offset + first + apart, counts[first, apart]))
        offset += count
    values = (np.concatenate(part).tolist() for part in zip(*pixels, strict=True))
    table = dict(zip(("bin1_id", "bin2_id", "count"), values, strict=True))
    hictk.write(str(path.absolute()), sizes, PIXEL, table)
