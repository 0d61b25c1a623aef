"""A bigWig's values at one locus, for drawing."""

from pathlib import Path

import numpy as np

from chromview_core.arrays import Floats, Ints
from chromview_core.errors import InputError
from chromview_core.genome import Genome, Locus
from chromview_core.io.headers import header_name, is_bigwig
from chromview_core.tracks import Statistic

# Up to this span every base is read, since a zoom level holding one NaN is NaN throughout.
_EXACT_SPAN = 200_000


def signal_summary(
    path: Path, genome: Genome, locus: Locus, points: int, statistic: Statistic = "mean"
) -> tuple[Ints, Floats] | None:
    """Edges and values as from `Track.summarize`, but down to single bases. None if no bigWig."""
    import pybigtools

    if not is_bigwig(path):
        return None
    edges = grid(locus, points)
    name = header_name(path, genome, locus.chrom)
    first, last, count = int(edges[0]), int(edges[-1]), len(edges) - 1
    if name is None or first >= genome.sizes[locus.chrom]:
        return edges, np.zeros(count)
    bins = None if last - first <= _EXACT_SPAN else count
    try:
        # Given a path, pybigtools would go by its suffix.
        with path.open("rb") as raw, pybigtools.open(raw) as file:
            values = file.values(name, first, last, bins, statistic, uncovered=0, oob=0, fillna=0)
    except Exception as error:
        raise InputError(f"the bigWig file is damaged ({error})", path) from error
    values[~np.isfinite(values)] = 0
    return edges, summarize(values, count, statistic)


def grid(locus: Locus, points: int) -> Ints:
    """Edges that cover the locus. They depend on its span alone, so panning does not shimmer."""
    step = max(1, locus.span // max(1, points))
    first = max(0, locus.start) // step
    return np.arange(first, max(first + 1, -(-locus.end // step)) + 1) * step


def summarize(values: Floats, count: int, statistic: Statistic) -> Floats:
    grouped = values.reshape(count, -1)
    return np.asarray(grouped.max(axis=1) if statistic == "max" else grouped.mean(axis=1))
