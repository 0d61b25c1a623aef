"""Whether a peak's sides gain or lose more reads than its height explains.

A peak that only grows keeps the share of its signal that lies in each flank. Its background does
not grow with it, so that is taken off first. The share is compared by a quasi-binomial score test.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from chromview_core.analysis.significance import q_values, simes
from chromview_core.arrays import Floats, Ints
from chromview_core.changes.layout import Comparison, Layout
from chromview_core.changes.moderation import Trend, moderate_variances, strata, typical
from chromview_core.changes.pieces import CORE, LEFT, RIGHT, Pieces
from chromview_core.changes.signal import Test
from chromview_core.runtime import Runtime

# The background under a peak is known only roughly: a change must show at both these multiples.
_BACKGROUNDS = (0.6, 1.6)
_FLANKS = [LEFT, RIGHT]
_CONTRARY_FOLD = 1.5
_FEWEST_TO_CENTRE, _CENTRED_TOGETHER = 50, 400  # Regions.


@dataclass(frozen=True, eq=False)
class Extent:
    """Sides are (2, regions), left first. A positive move is outwards."""

    moves: Floats  # The bases that the side's added signal would fill at the core's height.
    sides: Test
    either: Test


@dataclass(frozen=True, eq=False)
class _Flank:
    """One side against the core, all as (regions, libraries)."""

    reads: Floats  # In the flank and the core together.
    signal: Floats  # Those above the background.
    outer: Floats  # The flank's part of `signal`.
    noise: Floats  # The flank's background.

    @classmethod
    def of(cls, pieces: Pieces, flank: int, multiple: float) -> "_Flank":
        outer = pieces.counts[:, :, flank].astype(float)
        reads = outer + pieces.counts[:, :, CORE]
        width = pieces.widths[:, [flank]] + pieces.widths[:, [CORE]]
        background = np.minimum(multiple * pieces.rates * width, reads)
        noise = background * pieces.widths[:, [flank]] / np.maximum(width, 1)
        return cls(reads, reads - background, outer - noise, noise)

    def residuals(self, libraries: Ints) -> tuple[Floats, Floats]:
        """The flank's excess over one share for all these libraries, and its binomial variance."""
        signal, outer, reads = (it[:, libraries] for it in (self.signal, self.outer, self.reads))
        expected = signal * _ratio(outer.sum(axis=1), signal.sum(axis=1))[:, None]
        chance = np.clip((expected + self.noise[:, libraries] + 0.25) / (reads + 0.5), 1e-3, 0.999)
        return outer - expected, reads * chance * (1 - chance)

    def centred(self, widths: Floats) -> "_Flank":
        """Without what all peaks of a width share in a library, as longer fragments blur them."""
        if len(widths) < _FEWEST_TO_CENTRE:
            return self
        excess, variance = self.residuals(np.arange(self.reads.shape[1]))
        log_odds, rows = _ratio(excess, variance), strata(widths, _CENTRED_TOGETHER)
        usual = np.array([typical(log_odds[own].T) for own in rows])
        shift = np.column_stack([Trend.through(widths, rows, it)(widths) for it in usual.T])
        return _Flank(self.reads, self.signal, self.outer - shift * variance, self.noise)

    def z(self, before: Ints, after: Ints) -> Floats:
        excess, variance = self.residuals(np.r_[before, after])
        count = len(before)
        signal = self.signal[:, before].sum(axis=1), self.signal[:, after].sum(axis=1)
        share = _ratio(signal[1], signal[0] + signal[1])
        total = variance[:, :count].sum(axis=1) * share**2
        total += variance[:, count:].sum(axis=1) * (1 - share) ** 2
        return _ratio(excess[:, count:].sum(axis=1), np.sqrt(total))

    def overdispersion(self, layout: Layout) -> tuple[Floats, Floats]:
        """How much more than binomially replicates vary, and the degrees of freedom of that."""
        count = len(self.reads)
        if not layout.residual_df:
            return np.ones(count), np.full(count, np.nan)
        squares, df = np.zeros((2, count))
        for cell in range(len(layout.cells)):
            excess, variance = self.residuals(np.flatnonzero(layout.cell_of == cell))
            squares += _ratio(excess**2, variance).sum(axis=1)
            df += np.maximum((variance > 0).sum(axis=1) - 1, 0)
        variances, worth = moderate_variances(squares, df, np.log1p(self.reads.sum(axis=1)))
        return np.maximum(variances, 1), worth


def compare_extents(
    pieces: Pieces, factors: Floats, layout: Layout, runtime: Runtime
) -> dict[Comparison, Extent]:
    """For each step and each pair of conditions. `factors` are those of the libraries' signal."""
    comparisons = [it for it in layout.comparisons if it.against != "first"]
    pairs = [
        (np.flatnonzero(layout.cell_of == it.before), np.flatnonzero(layout.cell_of == it.after))
        for it in comparisons
    ]
    widths = np.log1p(pieces.widths[:, CORE])

    def test_side(flank: int) -> tuple[Floats, Floats]:
        low, high = (_Flank.of(pieces, flank, it).centred(widths) for it in _BACKGROUNDS)
        variances, worth = low.overdispersion(layout)
        scores = []
        for pair in pairs:
            runtime.report("Testing extents")
            scores.append(np.median([low.z(*pair), high.z(*pair), np.zeros(len(widths))], axis=0))
        return np.array(scores) / np.sqrt(variances), worth

    tested = runtime.map(test_side, _FLANKS, "Testing extents")
    scores, worth = (np.stack(it, axis=-2) for it in zip(*tested, strict=True))

    def extent(index: int) -> Extent:
        earlier, later = (_sides(pieces, factors, it) for it in pairs[index])
        # The core may lie in ground that a peak has just won. The old peak is then a flank, which
        # must not be said to retreat while it gains reads; nor the reverse.
        loss = np.log(earlier.signal / later.signal)
        is_contrary = np.sign(scores[index]) * loss > np.log(_CONTRARY_FOLD)
        z = np.where(is_contrary, 0, scores[index])
        p = 2 * special.stdtr(worth, -np.abs(z))
        either = simes(p)
        moves = np.where(z == 0, 0, np.copysign(later.reach - earlier.reach, z))
        return Extent(
            moves, Test(z**2, p, q_values(p)), Test((z**2).max(axis=0), either, q_values(either))
        )

    found = runtime.map(extent, range(len(pairs)), "Testing extents")
    return dict(zip(comparisons, found, strict=True))


class _Sides(NamedTuple):
    """Of some libraries together, as (2, regions)."""

    signal: Floats  # Normalised, and no less than its noise.
    reach: Floats  # In bases at the core's height.


def _sides(pieces: Pieces, factors: Floats, libraries: Ints) -> _Sides:
    noise = pieces.rates[libraries].sum() * pieces.widths
    signal = pieces.counts[:, libraries].sum(axis=1) - noise
    height = np.maximum(signal[:, CORE], 1) / np.maximum(pieces.widths[:, CORE], 1)
    outer, least = signal[:, _FLANKS].T, 2 * np.sqrt(noise[:, _FLANKS].T + 1)
    return _Sides(
        np.maximum(outer, least) / factors[libraries].sum(),
        np.clip(outer / height, 0, pieces.widths[:, _FLANKS].T),
    )


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    return np.divide(numerator, denominator, np.zeros(numerator.shape), where=denominator > 0)
