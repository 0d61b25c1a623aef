"""Hi-C matrices from .cool, .mcool and .hic files.

Coolers are read as the HDF5 that they are, since hictkpy refuses those from before 2017.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from chromview_core import hictk
from chromview_core.arrays import Floats, Ints, Numbers
from chromview_core.errors import InputError
from chromview_core.genome import Genome, Locus
from chromview_core.io.detect import detect
from chromview_core.io.formats import COOLER
from chromview_core.io.placement import require_same_assembly
from chromview_core.io.report import FileReport

_BALANCINGS = ("weight", "SCALE", "KR", "ICE", "VC_SQRT", "VC")  # The best first.
_PIXELS_AT_ONCE = 1 << 19

Pixels = tuple[Ints, Ints, Numbers]  # Rows and columns from the window's corner, and values.


@dataclass(frozen=True, eq=False)
class ContactMatrix:
    values: Floats  # (rows, columns); 0 where there are no contacts or a bin is masked.
    rows: Locus  # Bin `i` starts at `rows.start + i * bin_size`.
    columns: Locus
    bin_size: int
    normalization: str  # "raw counts", or the balancing that was applied.


class Contacts:
    """A matrix file. It holds no handle, so it is safe to keep and to share between threads."""

    def __init__(self, path: Path, genome: Genome | None = None) -> None:
        found = detect(path)
        if found.kind != "contacts":
            raise InputError(f"this is {found.format}, not a .cool, .mcool or .hic matrix", path)
        self.path, self.format = path, found.format
        with self._reading():
            self._file = _Cooler(path) if found.format == COOLER.name else _Hic(path)
        self.sizes: dict[str, int] = self._file.sizes
        self.resolutions: tuple[int, ...] = tuple(sorted(self._file.resolutions))
        self._names = Genome(path.name, self.sizes)
        if genome:
            require_same_assembly(self.sizes, genome, path)

    def matrix(
        self, locus: Locus, other: Locus | None = None, max_bins: int = 500, balance: bool = True
    ) -> ContactMatrix:
        """At the finest resolution that needs about `max_bins` a side at most.

        Where the file has none that coarse, its bins are summed. A chromosome that the file lacks
        has no contacts.
        """
        other = other or locus
        needed = -(-max(locus.span, other.span, 1) // max(1, max_bins))
        stored = next((size for size in self.resolutions if size >= needed), self.resolutions[-1])
        factor = -(-needed // stored)
        size = stored * factor
        rows, columns = (
            Locus(
                side.chrom, max(0, side.start) // size * size, max(1, -(-side.end // size)) * size
            )
            for side in (locus, other)
        )
        values = np.zeros((max(0, rows.span) // size, max(0, columns.span) // size))
        first, second = self._in_file(rows), self._in_file(columns)
        balancing = None
        if first and second:
            with self._reading():
                offered = self._file.normalizations(stored) if balance else ()
                # A balancing that did not converge masks every bin, so the next is tried.
                for balancing in (*(name for name in _BALANCINGS if name in offered), None):
                    for pixels in self._file.pixels(stored, first, second, balancing):
                        _add(values, pixels, factor)
                    if values.any():
                        break
        words = {None: "raw counts", "weight": "balanced"}
        normalization = words.get(balancing, f"{balancing} balanced")
        return ContactMatrix(values.astype(np.float32), rows, columns, size, normalization)

    def report(self) -> FileReport:
        """Its records are the pixels with contacts, at one resolution."""
        with self._reading():
            size, pixels = self._file.pixel_count()
        sizes = ", ".join(map(str, self.resolutions))
        notes = f"bins of {sizes} bases", f"the pixels are counted in bins of {size}"
        return FileReport("contacts", self.format, pixels, notes=notes[: len(self.resolutions)])

    def _in_file(self, locus: Locus) -> Locus | None:
        chrom = self._names.resolve(locus.chrom)
        end = min(locus.end, self.sizes[chrom]) if chrom else 0
        return Locus(chrom, locus.start, end) if chrom and locus.start < end else None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, KeyError, ValueError, IndexError) as error:
            cause = f"the matrix is truncated, damaged or gzipped ({error})"
            raise InputError(cause, self.path) from error


def _add(values: Floats, pixels: Pixels, factor: int) -> None:
    row, column, counts = pixels
    cells = row // factor * values.shape[1] + column // factor
    weights = np.nan_to_num(counts, nan=0, posinf=0, neginf=0)
    values += np.bincount(cells, weights, values.size).reshape(values.shape)


class _Cooler:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as file:
            # A .mcool keeps its coolers under `resolutions`; the first ones had them at the top.
            within = file.get("resolutions", file)
            groups = [file] if "pixels" in file else [g for g in within.values() if "pixels" in g]
            if not groups:
                raise InputError("this HDF5 file is not a .cool or .mcool matrix", path)
            # A level with one bin per chromosome counts as varying too.
            groups = [group for group in groups if str(group.attrs.get("bin-size")).isdecimal()]
            if not groups:
                raise InputError("its bins vary in size; bin it evenly with `cooler`", path)
            self.resolutions = {int(group.attrs["bin-size"]): group.name for group in groups}
            names, lengths = groups[0]["chroms/name"].asstr()[:], groups[0]["chroms/length"][:]
            self.sizes = dict(zip(names, map(int, lengths), strict=True))

    def _open(self) -> Any:
        import h5py

        return h5py.File(self._path, "r", locking=False)

    def pixel_count(self) -> tuple[int, int]:
        size = min(self.resolutions)
        with self._open() as file:
            return size, len(file[self.resolutions[size]]["pixels/count"])

    def normalizations(self, size: int) -> list[str]:
        with self._open() as file:
            return list(file[self.resolutions[size]]["bins"])

    def pixels(
        self, size: int, rows: Locus, columns: Locus, balancing: str | None
    ) -> Iterator[Pixels]:
        with self._open() as file:
            cooler = file[self.resolutions[size]]
            down, across = (self._bins(cooler, side, size) for side in (rows, columns))
            row_weights, column_weights = (
                _weights(cooler, balancing, side) for side in (down, across)
            )
            is_upper_half = cooler.attrs.get("storage-mode") != "square"

            def weighted(row: Ints, column: Ints, counts: Numbers) -> Pixels:
                return row, column, counts * row_weights[row] * column_weights[column]

            def mirrored(column: Ints, row: Ints, counts: Numbers) -> Pixels:
                return weighted(row, column, counts * (row + down.start != column + across.start))

            for pixels in _stored_pixels(cooler, down, across):
                yield weighted(*pixels)
                if is_upper_half and down == across:
                    yield mirrored(*pixels)
            if is_upper_half and down != across:
                yield from starmap(mirrored, _stored_pixels(cooler, across, down))

    def _bins(self, cooler: Any, locus: Locus, size: int) -> range:
        first = int(cooler["indexes/chrom_offset"][list(self.sizes).index(locus.chrom)])
        return range(first + locus.start // size, first - (-locus.end // size))


def _weights(cooler: Any, balancing: str | None, bins: range) -> Floats:
    if balancing is None:
        return np.ones(len(bins))
    stored = cooler["bins"][balancing]
    weights = np.asarray(stored[bins.start : bins.stop], float)
    # Juicer's vectors divide, and cooler's own multiply.
    if stored.attrs.get("divisive_weights", balancing not in ("weight", "ICE")):
        np.divide(1, weights, out=weights, where=weights > 0)
    return weights


def _stored_pixels(cooler: Any, down: range, across: range) -> Iterator[Pixels]:
    offsets = cooler["indexes/bin1_offset"][down.start : down.stop + 1].astype(np.int64)
    for first in range(offsets[0], offsets[-1], _PIXELS_AT_ONCE):
        last = min(first + _PIXELS_AT_ONCE, offsets[-1])
        columns = cooler["pixels/bin2_id"][first:last].astype(np.int64) - across.start
        inside = np.flatnonzero((columns >= 0) & (columns < len(across)))
        if len(inside):
            rows = np.searchsorted(offsets, first + inside, side="right") - 1
            yield rows, columns[inside], cooler["pixels/count"][first:last][inside]


class _Hic:
    def __init__(self, path: Path) -> None:
        self._path = str(path.absolute())
        self.resolutions, self.sizes = hictk.describe(self._path)

    def pixel_count(self) -> tuple[int, int]:
        """The file does not say, and only its coarsest matrix is quick to count."""
        size = max(self.resolutions)
        return size, hictk.count_pixels(self._path, size)

    def normalizations(self, size: int) -> list[str]:
        return hictk.normalizations(self._path, size)

    def pixels(
        self, size: int, rows: Locus, columns: Locus, balancing: str | None
    ) -> Iterator[Pixels]:
        # Only the upper triangle can be asked for.
        first, second = ((list(self.sizes).index(it.chrom), it.start) for it in (rows, columns))
        flipped = first > second
        sides = (columns, rows) if flipped else (rows, columns)
        down, across = (f"{side.chrom}\t{side.start}\t{side.end}" for side in sides)
        found = hictk.fetch(self._path, size, down, across, balancing)
        values = found.T if flipped else found
        row, column = np.nonzero(values)
        yield row, column, values[row, column]
