"""The files that the original ChromTime program writes, which pipelines read."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip

from chromview.project.tables import as_bed9
from chromview_core.arrays import Bools, Ints
from chromview_core.batches import Batch
from chromview_core.chromtime.background import TimePoint, significant_bins
from chromview_core.chromtime.call import Calls
from chromview_core.chromtime.naming import side_kinds
from chromview_core.dynamics import APPEARS, UNSURE, span
from chromview_core.lineage import Lineage
from chromview_core.runtime import Runtime

# Steady, expanding, contracting, both, the first peak of its block, and the only one.
_COLOURS = ("192,192,192", "255,0,0", "0,0,255", "0,0,0", "90,90,90", "255,204,153")
_STEADY, _EXPANDING, _FIRST, _ONLY = 0, 1, 4, 5
_LETTERS = "SECx"
_ROWS_PER_CHUNK = 5000
_WIGS = ("READ_COUNTS", "EXPECTED", "RPKM")
_SIGNALS = (*(f"{it}.wig" for it in _WIGS), "significant_bins.bed", "block_boundaries.bed")
_STAGE = "Writing results"


def prediction_names(prefix: str, samples: Sequence[str]) -> list[str]:
    """One per time point, and then the full output."""
    names = [f"{prefix}.{sample}.ChromTime_timepoint_predictions.bed.gz" for sample in samples]
    return [*names, f"{prefix}.ChromTime_full_output.bed.gz"]


def signal_names(prefix: str, samples: Sequence[str]) -> list[str]:
    return [f"{prefix}_{sample}.{signal}.gz" for sample in samples for signal in _SIGNALS]


def write_predictions(
    paths: Sequence[Path],
    blocks: pl.DataFrame,
    calls: Calls,
    lineage: Lineage,
    bin_size: int,
    runtime: Runtime,
) -> None:
    """`paths` are in the order of `prediction_names`."""
    earlier, later = _relatives_with_peaks(calls.present, lineage)
    letters = _sides(calls)
    # A step has a letter if it has a peak at or before its end, and one at or after its start.
    spanned = (earlier | calls.present) & (later | calls.present[:, np.maximum(lineage.parents, 0)])
    letters[~spanned] = _LETTERS.index("x")
    named = blocks.select("block", "chrom", dynamics=_letter_strings(letters[:, 1:]))
    colours = _colours(calls, earlier)

    def write_time(time: int) -> None:
        start, end = (pl.Series(bins[:, time] * bin_size) for bins in (calls.start, calls.end))
        name = pl.format("{}#{}", "block", "dynamics")
        colour = pl.Series(_COLOURS).gather(colours[:, time])
        table = as_bed9(named.with_columns(start=start, end=end), name, pl.lit(1.0), colour)
        paths[time].write_bytes(_compressed(table.filter(calls.present[:, time])))

    def full_rows(rows: Ints) -> bytes:
        return _compressed(_full_output(named[rows], calls, rows, bin_size))

    runtime.map(write_time, range(len(lineage.times)), _STAGE)
    called = np.flatnonzero(calls.present.any(axis=1))
    chunks = np.split(called, range(_ROWS_PER_CHUNK, len(called), _ROWS_PER_CHUNK))
    _write_members(paths[-1], runtime.map(full_rows, chunks, _STAGE))


def write_signals(
    paths: Sequence[Path], series: Sequence[TimePoint], blocks: pl.DataFrame, runtime: Runtime
) -> None:
    """`paths` are in the order of `signal_names`."""
    size, waiting = series[0].options.bin_size, iter(paths)

    names = pl.Series(series[0].genome.names)

    def sections(time: TimePoint, batch: Batch, signal: str) -> bytes:
        runtime.report("Writing signal files")
        values = time.expected(batch) if signal == "EXPECTED" else time.counts(batch)
        values = values * (1e9 / size / time.total) if signal == "RPKM" else values
        titles = "fixedStep chrom=" + names[batch.numbers] + f" start=1 step={size} span={size}\n"
        lines = pl.Series(values.round(4)).cast(pl.String)
        firsts = batch.edges[:-1]
        return _compressed(lines.scatter(firsts, titles + lines[firsts]).to_frame())

    def bed(batch: Batch, bins: Ints) -> bytes:
        numbers, bins = batch.locate(bins)
        starts = pl.DataFrame({"chrom": names[numbers], "start": bins * size})
        return _compressed(starts.with_columns(end=pl.col("start") + size))

    for time in series:
        for signal in _WIGS:
            _write_members(next(waiting), (sections(time, it, signal) for it in time.batches))
        seeds = zip(time.batches, significant_bins(time), strict=True)
        _write_members(next(waiting), (bed(batch, bins) for batch, (bins, _) in seeds))
        next(waiting).write_bytes(_compressed(blocks.select("chrom", "start", "end", "block")))


def _relatives_with_peaks(present: Bools, lineage: Lineage) -> tuple[Bools, Bools]:
    """Whether an ancestor has a peak, and whether the time point or a descendant has."""
    earlier, later = np.zeros_like(present), present.copy()
    for parent, child in lineage.edges:
        earlier[:, child] = earlier[:, parent] | present[:, parent]
    for parent, child in reversed(lineage.edges):
        later[:, parent] |= later[:, child]
    return earlier, later


def _sides(calls: Calls) -> Ints:
    """Indices into `_LETTERS`, which has none for an unsure move: that one is written as steady."""
    return np.where(calls.steps.sides == UNSURE, 0, side_kinds(calls.moves))


def _colours(calls: Calls, earlier: Bools) -> Ints:
    sides, word = _sides(calls), calls.steps.word
    only = calls.present.sum(axis=1, keepdims=True) == 1
    only &= ~(word == UNSURE).any(axis=1, keepdims=True)
    return np.select(
        [only, word == UNSURE, ~earlier, word == APPEARS],
        [_ONLY, _STEADY, _FIRST, _EXPANDING],
        sides[..., 0] | sides[..., 1],
    )


def _letter_strings(letters: Ints) -> pl.Series:
    """`x-E-S/x-S-S` from (B, steps, 2) indices."""
    size, steps, _ = letters.shape
    text = np.full((size, 2, max(1, 2 * steps)), ord("-"), np.uint8)
    text[:, :, 0 : 2 * steps : 2] = np.frombuffer(_LETTERS.encode(), np.uint8)[
        letters.swapaxes(1, 2)
    ]
    text[:, :, -1] = ord("/")
    joined = np.ascontiguousarray(text.reshape(size, -1)[:, :-1])
    return pl.Series(joined.view(f"S{joined.shape[1]}").ravel()).cast(pl.String)


def _full_output(named: pl.DataFrame, calls: Calls, rows: Ints, bin_size: int) -> pl.DataFrame:
    times, present, dynamics = calls.start.shape[1], calls.present[rows], calls.dynamics[rows]

    def side(index: int) -> list[pl.Expr]:
        pieces = []
        for time in range(1, times):
            for dynamic, letter in enumerate(_LETTERS[:3]):
                opening = ", " if dynamic else "{" if time == 1 else ", {"
                posterior = pl.Series(dynamics[:, time, index, dynamic])
                pieces += [pl.lit(f"{opening}'{letter}': "), pl.lit(posterior)]
            pieces.append(pl.lit("}"))
        return pieces

    def listed(title: str, bins: Ints) -> pl.Expr:
        columns = [pl.lit(pl.Series(column * bin_size)) for column in bins.T]
        return pl.lit(title) + pl.concat_str(columns, separator=",")

    first, last = span(calls.start[rows], calls.end[rows])
    return named.select(
        "chrom",
        pl.Series("start", first * bin_size),
        pl.Series("end", last * bin_size),
        "block",
        "dynamics",
        total=pl.Series(calls.log_likelihood[rows].round(9)),
        best=pl.Series(calls.best_path[rows].round(9)),
        first=pl.Series(present.argmax(axis=1)),
        last=pl.Series(times - 1 - present[:, ::-1].argmax(axis=1)),
        posteriors=pl.concat_str(
            pl.lit("posteriors:{'left_boundary': ["),
            *side(0),
            pl.lit("], 'right_boundary': ["),
            *side(1),
            pl.lit("]}"),
        ),
        starts=listed("predicted_starts:", calls.start[rows]),
        ends=listed("predicted_ends:", calls.end[rows]),
    )


def _compressed(table: pl.DataFrame) -> bytes:
    text = io.BytesIO()
    table.write_csv(text, separator="\t", include_header=False, quote_style="never")
    return igzip.compress(text.getvalue(), compresslevel=1, mtime=0)


def _write_members(path: Path, members: Iterable[bytes]) -> None:
    """Gzip members end to end are one gzip file."""
    with path.open("wb") as file:
        file.writelines(members)
