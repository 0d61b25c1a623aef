"""The stored counts or signal that serve both the engines and the display."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from itertools import compress, repeat
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from chromview_core.arrays import Floats, Ints, Numbers, ragged_range
from chromview_core.genome import Genome
from chromview_core.track_archive import Reading, TrackArchive
from chromview_core.track_file import CHUNK, FACTOR, SHORT, SHORT_ROW

Statistic = Literal["mean", "max"]


class _Place(NamedTuple):
    """Some bins in a run of the file."""

    run: int | str
    run_size: int
    offset: int
    size: int
    levels: int = 0


class Track:
    """A stored track. Safe to share between threads; pickled by its path."""

    def __init__(self, path: Path, reading: Reading | None = None) -> None:
        self.path, self._reading = path, reading
        archive = TrackArchive(path, reading)
        header, self._entries, self._entry = archive.header, archive.entries, archive.read
        self.bin_size: int = header["bin_size"]
        self.is_counts: bool = header["counts"]
        self._long: dict[str, tuple[int, int, int, float]] = header["chromosomes"]
        has_short = f"{SHORT}/rows" in self._entries
        self._short = np.frombuffer(self._entry(f"{SHORT}/rows") if has_short else b"", SHORT_ROW)
        self._short_names = _names(self._entry(f"{SHORT}/names") if has_short else b"")
        self._short_edges = np.append(0, np.cumsum(self._short["bins"], dtype=np.int64))
        self._short_run = _Place(SHORT, size := int(self._short_edges[-1]), 0, size)
        self.total = sum(it[3] for it in self._long.values()) + float(self._short["total"].sum())
        self._cached_chunk = lru_cache(maxsize=24)(self._chunk)
        self._end_totals = lru_cache(maxsize=2)(self._short_ends)

    def __reduce__(self) -> tuple[Any, ...]:
        return Track, (self.path, self._reading)

    @cached_property
    def chromosomes(self) -> tuple[str, ...]:
        """Only those with data."""
        return *self._long, *compress(self._short_names.all, self._short["filled"].tolist())

    @cached_property
    def listed(self) -> tuple[str, ...]:
        """These and some without data. A genome's tracks mostly list the same."""
        return *self._long, *self._short_names.all

    def bins(self, chrom: str, first: int = 0, last: int | None = None) -> Numbers:
        """Bins `first` to `last` (by default all with data), with zeros beyond the chromosome."""
        place = self._place(chrom)
        if last is None:
            last = place.size if place else first
        return self._read(place, first, last)

    def counts(self, chrom: str, bin_size: int, bin_count: int) -> Ints:
        """A chromosome's first `bin_count` bins of `bin_size`, a multiple of the stored size."""
        factor = bin_size // self.bin_size
        fine = self.bins(chrom, 0, bin_count * factor)
        if factor > FACTOR:
            return np.asarray(fine.reshape(-1, factor).sum(axis=1, dtype=np.int32))
        coarse = fine[::factor].copy()
        for offset in range(1, factor):  # Much quicker than a sum over a short axis.
            coarse += fine[offset::factor]
        return coarse

    def counts_on(self, genome: Genome, numbers: Ints, bin_size: int) -> Ints:
        """All the whole bins of some of the genome's chromosomes, end to end."""
        factor, sizes = bin_size // self.bin_size, genome.lengths[numbers] // bin_size
        if len(numbers) == 1:
            return self.counts(genome.names[numbers[0]], bin_size, int(sizes[0]))
        edges, rows = np.append(0, np.cumsum(sizes)), self._short_names.rows_of(genome)[numbers]
        counts: Numbers = np.zeros(edges[-1], np.int32 if self.is_counts else np.float32)
        is_short = (rows >= 0) & (sizes > 0)
        if is_short.any():
            starts, own = self._short_edges[rows[is_short]], sizes[is_short]
            first = int(starts.min())
            fine = self._read(self._short_run, first, int((starts + own * factor).max()))
            at = ragged_range(starts - first, own, factor)
            coarse = sum(fine[offset:].take(at) for offset in range(factor))
            counts[np.repeat(is_short, sizes)] = coarse
        for index in np.flatnonzero(rows < 0):
            chrom, size = genome.names[numbers[index]], int(sizes[index])
            counts[edges[index] : edges[index + 1]] = self.counts(chrom, bin_size, size)
        return counts

    def length(self, chrom: str) -> int:
        """In bins; 0 for a chromosome without data."""
        return place.size if (place := self._place(chrom)) else 0

    def total_on(self, chrom: str) -> float:
        if (row := self._short_names.rows.get(chrom)) is not None:
            return float(self._short["total"][row])
        return self._long[chrom][3] if chrom in self._long else 0.0

    def totals_on(self, genome: Genome, bin_size: int = 0) -> Floats:
        """By the genome's chromosomes. With `bin_size`, without ends that fill no whole bin."""
        factor = max(1, bin_size // self.bin_size)
        short = self._short["total"] - (self._end_totals(factor) if factor > 1 else 0)
        totals: Floats = np.append(short, 0)[self._short_names.rows_of(genome)]
        for chrom, (_, size, _, total) in self._long.items():
            if (number := genome.numbers.get(chrom)) is not None:
                totals[number] = total - float(self.bins(chrom, size - size % factor).sum())
        return totals

    def sum_of(self, chrom: str, bins: Ints) -> float:
        """Of some of a chromosome's bins, in order. Reads only the chunks that they lie in."""
        place = self._place(chrom)
        return float(self._pick(place, bins).sum()) if place else 0.0

    def summarize(
        self, chrom: str, start: int, end: int, points: int, statistic: Statistic = "mean"
    ) -> tuple[Ints, Floats]:
        """About `points` values that cover start..end, and their edges in bases (one more).

        Values are per stored bin at every zoom. Edges lie on a grid that depends on the span
        alone, so that a track does not shimmer while it is panned.
        """
        step = max(1, (end - start) // self.bin_size // max(1, points))
        place, level = self._place(chrom), 0
        while level < (place.levels if place else 8) and step >= 2 * FACTOR ** (level + 1):
            level += 1
        group = step // FACTOR**level
        step = group * FACTOR**level
        width = step * self.bin_size
        first, last = max(0, start) // width, max(1, -(-end // width))
        name = f"{'max' if statistic == 'max' else 'sum'}{level}" if level else "0"
        if place and level:
            size = -(-place.size // FACTOR**level)
            place = _Place(place.run, size, 0, size)
        values = self._read(place, first * group, last * group, name).astype(np.float64)
        grouped = values.reshape(-1, group)
        summary = grouped.max(axis=1) if statistic == "max" else grouped.sum(axis=1) / step
        return np.arange(first, last + 1) * width, summary

    def _place(self, chrom: str) -> _Place | None:
        if chrom in self._long:
            run, size, levels, _ = self._long[chrom]
            return _Place(run, size, 0, size, levels)
        row = self._short_names.rows.get(chrom)
        if row is None or not self._short["filled"][row]:
            return None
        first, last = self._short_edges[row : row + 2].tolist()
        return _Place(SHORT, self._short_run.size, first, last - first)

    def _short_ends(self, factor: int) -> Floats:
        """Each short chromosome's total in the bins after its last whole `factor` of them."""
        left = self._short["bins"].astype(np.int64) % factor
        values = self._pick(self._short_run, ragged_range(self._short_edges[1:] - left, left))
        rows = np.repeat(np.arange(len(left)), left)
        return np.asarray(np.bincount(rows, values, len(left)), np.float64)

    def _pick(self, place: _Place, bins: Ints) -> Floats:
        numbers, within = np.divmod(bins + place.offset, CHUNK)
        values, firsts = np.zeros(len(bins)), np.flatnonzero(np.diff(numbers, prepend=-1))
        for first, last in zip(firsts, [*firsts[1:], len(bins)], strict=False):
            if (key := f"{place.run}/0/{numbers[first]}") in self._entries:
                chunk = self._chunk(key, min(CHUNK, place.run_size - numbers[first] * CHUNK))
                values[first:last] = chunk[within[first:last]]
        return values

    def _read(self, place: _Place | None, first: int, last: int, level: str = "0") -> Numbers:
        dtype = np.float64 if level != "0" else np.int32 if self.is_counts else np.float32
        values: Numbers = np.zeros(max(0, last - first), dtype)
        if place is None:
            return values
        origin = place.offset + first
        begin, end = place.offset + max(0, first), place.offset + min(last, place.size)
        numbers = range(begin // CHUNK, -(-end // CHUNK))
        # A pass over a whole chromosome would only push the display's chunks out of the cache.
        fetch = self._cached_chunk if len(numbers) <= 3 else self._chunk
        for number in numbers:
            key, offset = f"{place.run}/{level}/{number}", number * CHUNK
            low, high = max(begin, offset), min(end, offset + CHUNK)
            if key in self._entries and low < high:
                chunk = fetch(key, min(CHUNK, place.run_size - offset))
                values[low - origin : high - origin] = chunk[low - offset : high - offset]
        return values

    def _chunk(self, key: str, length: int) -> Numbers:
        data = self._entry(key)
        return np.frombuffer(data, f"<u{len(data) // length}" if self.is_counts else "<f4")


class _Names:
    """The short chromosomes' names, which a genome's tracks share."""

    def __init__(self, text: bytes) -> None:
        self.all = tuple(text.decode().split("\0")) if text else ()
        self._last: tuple[Genome, Ints] | None = None

    @cached_property
    def rows(self) -> Mapping[str, int]:
        return dict(zip(self.all, range(len(self.all)), strict=True))

    def rows_of(self, genome: Genome) -> Ints:
        """For each of its chromosomes; -1 for one that is not short."""
        if (last := self._last) is None or last[0] is not genome:
            rows = np.fromiter(map(self.rows.get, genome.names, repeat(-1)), np.int64)
            last = self._last = genome, rows
        return last[1]


_names = lru_cache(maxsize=4)(_Names)
