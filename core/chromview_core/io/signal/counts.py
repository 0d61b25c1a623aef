"""Read counts recovered from a coverage track, for users who have no reads."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from chromview_core.arrays import Floats, Ints
from chromview_core.assays import Counting
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.io.placement import Placement
from chromview_core.io.report import FileReport
from chromview_core.io.signal.batch import Signal
from chromview_core.io.signal.tracks import bin_areas, stream_signal
from chromview_core.io.signal.unit import OFF_SHARE, ROUNDING, Unit, find_unit
from chromview_core.runtime import UNWATCHED, Runtime

_NEEDED = "ChromTime needs reads, or a coverage track of them (raw, CPM, RPKM or RPGC)"
_NOT_COVERAGE = (
    f"its values are not multiples of one read's, as in a fold-change or p-value track. {_NEEDED}"
)
_DERIVED = {
    "p-value": r"p[-_.]?val(ue)?s?|q[-_.]?val(ue)?s?|[pq]pois",
    "log-ratio": r"log(2|10)?(ratio|fc|fe|lr)?|lfc|subtract(ed)?",
    "fold-change": r"fc|fe|fold[-_.]?(change|enrichment)|ratio",
}
_SAMPLED_INTERVALS = 1_000_000
_ONE_CELL = 1.35  # Reads that seem to span fewer bins than this were each counted in one.
_ESTIMATE_ERROR = 1.3  # The factor within which lone reads give the span of a read.
_TOTAL_ERROR = 3.0  # A stated total that is further than this from theirs is a mistake.
_LOST_SHARE = 0.02  # Of a CPM track's reads, which may lie outside the bins.
_SMALLEST_MEAN_BIN = 5
_LEAST_ISLAND = 0.6  # Of a mean read. In coverage, a stretch between gaps holds one read or more.


def recover_counts(
    path: Path,
    genome: Genome,
    counting: Counting,
    total_reads: int | None = None,
    runtime: Runtime = UNWATCHED,
) -> tuple[dict[str, Ints], FileReport]:
    """Counts as from `count_reads`: each bin's area over the area of one read.

    The track has fixed where its reads lie, so only `counting.bin_size` applies.
    """
    unit = find_unit(_sample(path, genome, runtime))
    if unit.height is None:
        _require_mean_coverage(path, unit, total_reads)
    placement = Placement(path, genome)
    depths = _depths(stream_signal(placement, runtime), unit.height, path)
    areas = bin_areas(depths, placement, genome, counting.bin_size)
    cells = sum(float(values.sum()) for values in areas.values()) / unit.grid
    if not cells:
        placement.report("signal")
        raise InputError("it has no signal above zero", path)
    per_read, how = _cells_per_read(unit, cells, total_reads, path)
    counts = {name: _whole(values, per_read * unit.grid) for name, values in areas.items()}
    total = sum(int(values.sum()) for values in counts.values())
    placement.notes.append(f"{total:,} reads were recovered from the track: {how}.")
    if unit.grid > counting.bin_size:
        placement.notes.append(f"The track's own bins are {unit.grid:,} bases wide.")
    return counts, placement.report("signal")


def _sample(path: Path, genome: Genome, runtime: Runtime) -> Signal:
    """The first intervals above zero, or all of an unsorted file, so that gaps are true gaps."""
    placement, parts, size, in_order = Placement(path, genome), [], 0, True
    for signal in _depths(stream_signal(placement, runtime), None, path):
        parts.append(signal.take((signal.value > 0) & (signal.end > signal.start)))
        size += len(parts[-1].value)
        in_order = in_order and bool((np.diff(signal.order()) >= 0).all())
        if in_order and size >= _SAMPLED_INTERVALS:
            break
    else:
        placement.report("signal")
    if not size:
        raise InputError("it has no signal above zero", path)
    # The same intervals, however the file's format batches them.
    sample = Signal(*(np.concatenate(part) for part in zip(*parts, strict=True)))
    return sample.take(slice(_SAMPLED_INTERVALS if in_order else None))


def _depths(batches: Iterator[Signal], height: float | None, path: Path) -> Iterator[Signal]:
    """The values as whole numbers of reads or, without a height, as they are."""
    seen = off = 0
    for signal in batches:
        if (signal.value < 0).any():
            cause = f"it has negative values, as a log-ratio or difference track has. {_NEEDED}"
            raise InputError(cause, path)
        if height is None:
            yield signal
            continue
        exact = signal.value / np.float32(height)
        depth = np.rint(exact)
        seen += int(np.count_nonzero(exact))
        off += int(np.count_nonzero(np.abs(exact - depth) > ROUNDING))
        yield signal._replace(value=depth)
    if off > 2 * OFF_SHARE * seen:
        raise InputError(f"its scale changes along the genome. {_NEEDED}", path)


def _require_mean_coverage(path: Path, unit: Unit, total_reads: int | None) -> None:
    """Values that are not whole reads are coverage only if they are its mean over bins."""
    for kind, words in _DERIVED.items():
        if re.search(rf"(?<![a-z0-9])({words})(?![a-z])", path.name.lower()):
            raise InputError(f"this is a {kind} track, which holds no counts. {_NEEDED}", path)
    if unit.cells:
        return
    # Ratios to a control and p-values are not binned, have no gaps, or treat each bin alone.
    if unit.grid < _SMALLEST_MEAN_BIN or not unit.is_spread:
        raise InputError(_NOT_COVERAGE, path)
    if not total_reads:
        raise InputError(
            f"{_NOT_COVERAGE}. If this is averaged or smoothed coverage, give its number of reads "
            "in the sheet's total_reads column",
            path,
        )


def _cells_per_read(
    unit: Unit, cells: float, total_reads: int | None, path: Path
) -> tuple[float, str]:
    """What one read adds to the track's `cells`, the sum over its own bins, and how it is known."""
    if unit.height is None:
        return _mean_cells_per_read(unit, cells, total_reads, path)
    worth = f"one read has the value {unit.height:.6g}"
    once = 1.0, f"{worth}, and was counted in one {unit.grid:,}-base bin"
    seems_once = unit.cells is not None and unit.cells < _ONE_CELL

    def spread(per_read: float, source: str) -> tuple[float, str]:
        if per_read < 1.001:
            return once
        return per_read, f"{worth} over {per_read * unit.grid:,.0f} bases, {source}"

    if total_reads:
        per_read = cells / total_reads
        # A total may include reads that the track leaves out, or count fragments for cut sites.
        if seems_once and not 1 < per_read < _ONE_CELL * _ESTIMATE_ERROR:
            return once
        if unit.cells:
            _require_fitting_total(total_reads, cells / unit.cells, path)
        return spread(per_read, "as follows from the stated total")
    totals = {"CPM": 1e6 / unit.height, "RPKM": 1e9 / unit.height / unit.grid}
    for name, reads in totals.items() if unit.height != 1 else ():
        per_read = cells / reads
        if abs(per_read - 1) < _LOST_SHARE and (unit.cells or 1) < _ONE_CELL * _ESTIMATE_ERROR:
            return once
        if unit.cells and 1 / _ESTIMATE_ERROR < per_read / unit.cells < _ESTIMATE_ERROR:
            return spread(per_read, f"as fits a track in {name}")
    if unit.cells is None:
        raise InputError(
            "it is too deep or too smooth to show what one read adds to it. Give its number of "
            "reads in the sheet's total_reads column",
            path,
        )
    return once if seems_once else spread(unit.cells, "as estimated from reads that lie alone")


def _mean_cells_per_read(
    unit: Unit, cells: float, total_reads: int | None, path: Path
) -> tuple[float, str]:
    kind = f"it is taken for mean coverage in {unit.grid:,}-base bins"
    if not total_reads:
        assert unit.cells
        return unit.cells, f"{kind}, to which a read that lies alone adds {unit.cells:.4g} in all"
    if unit.cells:
        _require_fitting_total(total_reads, cells / unit.cells, path)
    elif unit.island < _LEAST_ISLAND * cells / total_reads:
        raise InputError(f"{_NOT_COVERAGE}. If it is coverage, its total_reads is too low", path)
    return cells / total_reads, f"{kind}, and scaled to the stated total"


def _require_fitting_total(total_reads: int, estimate: float, path: Path) -> None:
    if not 1 / _TOTAL_ERROR < total_reads / estimate < _TOTAL_ERROR:
        raise InputError(
            f"its total_reads is {total_reads:,}, but on this genome the track holds about "
            f"{float(f'{estimate:.2g}'):,.0f} reads. Correct the total, or leave it blank",
            path,
        )


def _whole(areas: Floats, per_read: float) -> Ints:
    """Rounding the running sum keeps every read, and gives exact counts in any wider bins."""
    running = np.floor(np.cumsum(areas) / per_read + 0.5)
    return np.diff(running, prepend=0).astype(np.int32)
