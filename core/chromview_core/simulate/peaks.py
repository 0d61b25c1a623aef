"""Each assay's true peak at each region and time point: its boundaries and its height."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from chromview_core.arrays import Floats, Ints
from chromview_core.simulate.landscape import reach
from chromview_core.simulate.plan import QUIET, TIMES, Plan

_GENE_BODY_SHARE = 0.8
_MOVING, _TWO_SIDED = 0.85, 0.35


@dataclass(frozen=True)
class _Response:
    """How an assay answers to activity. Heights are in reads per 200 bp."""

    low: float
    high: float
    half_width: int  # When lowest.
    gain: int  # The mean distance between a moving boundary's two extremes.
    vanishes: bool = False  # There is no peak at all when lowest.
    represses: bool = False


_RESPONSES = {  # At promoters, and at enhancers.
    "H3K4me3": (_Response(14, 48, 700, 1700), _Response(3, 14, 500, 0)),
    "H3K27ac": (_Response(11, 40, 600, 1500, True), _Response(11, 46, 500, 1200, True)),
    "H3K4me1": (_Response(7, 16, 1100, 1200), _Response(7, 26, 700, 1200)),
    "H3K27me3": (_Response(7, 20, 900, 1800, True, True), _Response(5, 14, 700, 900, True, True)),
    "ATAC": (_Response(22, 44, 0, 0), _Response(12, 44, 0, 0, True)),
}
_QUIET_ACCESSIBILITY = 16


@dataclass(frozen=True, eq=False)
class Peaks:
    """All but `centres` are (regions, times). Where the height is 0, there is no peak."""

    centres: Ints
    starts: Ints
    ends: Ints
    heights: Floats


def true_peaks(plan: Plan, regions: pl.DataFrame, assay: str, condition: str) -> Peaks:
    rng = plan.random("peaks", assay)
    is_promoter = (regions["type"] == "promoter").to_numpy()
    promoter, enhancer = _RESPONSES[assay]

    def each(field: str) -> Floats:
        values = np.where(is_promoter, getattr(promoter, field), getattr(enhancer, field))
        return np.asarray(values[:, None], float)

    clusters = regions[plan.cluster_column(condition)]
    level = plan.activity(clusters, "accessibility" if assay == "ATAC" else "concert", assay)
    spread = plan.activity(clusters, "widths", assay)
    if plan.has("lead") and plan.has("widths") and plan.has("trajectories"):
        staggered = (clusters == "neuron").to_numpy()
        spread[staggered, TIMES.index("D5")] = ~is_promoter[staggered]
    if promoter.represses:
        level, spread = 1 - level, 1 - spread
    confounder = plan.confounder(regions["cluster"])[:, None]
    strength = rng.lognormal(0, 0.2, (len(regions), 1)) * 1.4**confounder
    heights = strength * each("low") * (each("high") / each("low")) ** level
    heights[(each("vanishes") > 0) & (level == 0)] = 0
    is_quiet = (clusters == QUIET).to_numpy()
    heights[is_quiet] = strength[is_quiet] * _QUIET_ACCESSIBILITY * (assay == "ATAC")

    starts, ends = regions["start"].to_numpy(), regions["end"].to_numpy()
    centres = (starts + ends) // 2
    half = each("half_width") * rng.uniform(0.85, 1.15, (len(regions), 2)) * 1.3**confounder
    if assay == "ATAC":
        half = np.column_stack([centres - starts, ends - centres])
    gains = each("gain") * rng.uniform(0.7, 1.3, (len(regions), 2))
    gains *= moving_sides(plan, regions, assay) * reach(regions)[:, None]
    left, right = (half[:, [side]] + gains[:, [side]] * spread for side in (0, 1))
    middle = centres[:, None]
    return Peaks(centres, middle - left.astype(int), middle + right.astype(int), heights)


def moving_sides(plan: Plan, regions: pl.DataFrame, assay: str) -> Floats:
    """(regions, 2): how freely the left and the right boundary move. Marks share this."""
    rng = plan.random("sides", "" if plan.has("widths") else assay)
    moves, both, side = rng.random((3, len(regions)))
    bias = _GENE_BODY_SHARE - 0.5 if plan.has("direction") else 0
    strands = regions["strand"].replace_strict({"+": 1, "-": -1, ".": 0}).to_numpy()
    right = side < 0.5 + bias * strands
    sides = (np.column_stack([~right, right]) | (both < _TWO_SIDED)[:, None]).astype(float)
    sides[moves > _MOVING] = 0
    shown = regions["showcase"].to_numpy()
    sides[shown] = np.column_stack([0.8 - 0.3 * strands, 0.8 + 0.3 * strands])[shown]
    return np.asarray(sides)


def boundary_table(plan: Plan, regions: pl.DataFrame, peaks: Peaks) -> pl.DataFrame:
    """A row per region and time point, with `dynamic` in the words of `peaks.tsv`."""
    parents = np.maximum(plan.lineage.parents, 0)
    present = peaks.heights > 0
    before = present[:, parents]
    left, right = peaks.starts[:, parents] - peaks.starts, peaks.ends - peaks.ends[:, parents]
    words = {
        "absent": ~present & ~before,
        "present": np.arange(len(TIMES)) == 0,
        "appears": ~before,
        "disappears": ~present,
        "expands": left + right > 0,
        "contracts": left + right < 0,
    }
    dynamic = np.select(list(words.values()), range(len(words)), len(words))
    rows = np.repeat(np.arange(len(regions)), len(TIMES))
    return pl.DataFrame(
        {
            "region": regions["name"].gather(rows),
            "time": list(TIMES) * len(regions),
            "chrom": regions["chrom"].gather(rows),
            "start": np.where(present, peaks.starts, peaks.centres[:, None]).ravel(),
            "end": np.where(present, peaks.ends, peaks.centres[:, None]).ravel(),
            "dynamic": pl.Series([*words, "steady"]).gather(dynamic.ravel()),
            "left_move": (left * (present & before)).ravel(),
            "right_move": (right * (present & before)).ravel(),
        }
    )


def called_peaks(plan: Plan, regions: pl.DataFrame, condition: str, time: int) -> pl.DataFrame:
    """What a peak caller would report for ATAC, as narrowPeak: each edge is a little off."""
    rng = plan.random("called peaks", condition, time)
    heights = true_peaks(plan, regions, "ATAC", condition).heights
    # A region that never opens would be unknown to every analysis.
    heights = np.where(heights.any(axis=1), heights[:, time], 1.0)
    start = pl.col("start") + rng.integers(-20, 50, len(regions))
    end = pl.col("end") - rng.integers(-20, 50, len(regions))
    height = pl.lit(pl.Series(heights))
    return regions.select(
        "chrom",
        start,
        end,
        name=pl.format("peak{}", (height > 0).cum_sum()),
        score=(height * 10).cast(pl.Int64),
        strand=pl.lit("."),
        signal=(height / 2).round(2),
        p=height.round(2),
        q=(height * 0.9).round(2),
        summit=(end - start) // 2,
    ).filter(height > 0)
