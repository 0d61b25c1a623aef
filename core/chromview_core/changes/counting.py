"""From stored tracks to the reads in each region's pieces, and each library's background."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from chromview_core.arrays import Floats, Ints, Numbers, ragged_range
from chromview_core.batches import Batch, BatchRegions, in_batches
from chromview_core.changes.pieces import PIECES, Pieces, cut_regions
from chromview_core.genome import Genome
from chromview_core.mask import Mask
from chromview_core.runtime import Runtime
from chromview_core.tracks import Track

_WINDOW_BASES = 5000
_USUAL_WINDOWS = (0.2, 0.8)  # Quantiles. Below lie gaps in the genome, and above other peaks.
# Chromatin under peaks yields more unspecific reads. This is assumed as far as no control tells.
_USUAL_EXCESS, _PRIOR_READS = 1.5, 3


@dataclass(frozen=True, eq=False)
class _Cut:
    regions: BatchRegions
    edges: Ints  # Of their pieces.
    windows: Numbers  # All libraries' reads in each window; 0 where it is no background.


def count_pieces(
    libraries: Sequence[Sequence[Track]],
    controls: Sequence[Track],
    regions: pl.DataFrame,
    genome: Genome,
    mask: Mask,
    runtime: Runtime,
) -> Pieces:
    """Each library is the sum of its tracks. Regions are rounded to the nearest bin edges.

    The controls, pooled, tell how much background each piece has.
    """
    counted = [*libraries, controls]
    size = int(np.lcm.reduce([track.bin_size for tracks in counted for track in tracks]))
    window = max(1, _WINDOW_BASES // size)
    masked = mask.bins_on(genome, size)

    def reads(tracks: Sequence[Track], batch: Batch) -> Ints:
        """In whole windows, which run on from one scaffold to the next."""
        total = np.zeros(-(-batch.edges[-1] // window) * window, np.int32)
        for track in tracks:
            runtime.report("Counting reads")
            total[: batch.edges[-1]] += track.counts_on(genome, batch.numbers, size)
        total[batch.placed(masked)] = 0
        return total

    def cut(own: BatchRegions) -> _Cut:
        pooled = reads([track for tracks in libraries for track in tracks], own.batch)
        starts = own.bins(np.minimum(own.starts + size // 2, (own.sizes - 1) * size))
        ends = np.maximum(own.bins(own.ends + size // 2), starts + (own.sizes > 0))
        windows = pooled.reshape(-1, window).sum(axis=1)
        first, last = starts // window, (ends - 1) // window
        windows[ragged_range(first, last - first + 1)] = 0
        usual = np.median(windows[windows > 0]) / window if windows.any() else 0.0
        return _Cut(own, cut_regions(pooled, float(usual), starts, ends), windows)

    cuts = runtime.map(cut, in_batches(regions, genome, size), "Finding the peaks' cores")
    filled = np.concatenate([it.windows[it.windows > 0] for it in cuts])
    low, high = np.quantile(filled, _USUAL_WINDOWS) if len(filled) else (1, 0)
    counts = np.zeros((len(regions), len(counted), len(PIECES)), np.int32)

    def count(unit: tuple[int, _Cut]) -> tuple[int, int]:
        library, own = unit
        below = np.zeros(len(own.windows) * window + 1, np.int64)
        np.cumsum(reads(counted[library], own.regions.batch), out=below[1:])
        counts[own.regions.rows, library] = np.diff(below[own.edges])
        usual = (own.windows >= low) & (own.windows <= high)
        return int(np.diff(below[::window])[usual].sum()), int(usual.sum())

    units = [(library, own) for library in range(len(counted)) for own in cuts]
    found = np.array(runtime.map(count, units, "Counting reads"))
    background, windows = found.reshape(len(counted), -1, 2).sum(axis=1).T
    widths = np.zeros((len(regions), len(PIECES)), np.int32)
    for own in cuts:
        widths[own.regions.rows] = np.diff(own.edges) * size
    rates: Floats = background / np.maximum(windows * window * size, 1)
    expected = rates[-1] * widths + _PRIOR_READS / _USUAL_EXCESS
    excess = (counts[:, -1] * bool(rates[-1]) + _PRIOR_READS) / expected
    return Pieces(counts[:, :-1], widths, rates[:-1], excess * widths)
