"""Reading bigWig: its header, its index, and the blocks that the index lists.

pyBigWig and pybigtools hand over a Python object per interval or a value per base, under the GIL,
and a damaged file can make pybigtools abort the process.
"""

import os
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from chromview_core import limits
from chromview_core.arrays import Floats, Ints, Numbers
from chromview_core.errors import InputError
from chromview_core.genome import Locus
from chromview_core.io.signal_batch import Signal
from chromview_core.jit import kernel
from chromview_core.tracks import Statistic

_HEADER = struct.Struct("<4s2xHQ8xQ12xQI8x")
_ZOOM = struct.Struct("<I12xQ")
_TREE_HEADER = struct.Struct("<8xI20x")
_NODE = struct.Struct("<?xH")
_SUMMARY = struct.Struct("<Q16xd8x")
_INDEX_HEADER_BYTES = 48
_SPAN = [("chrom", "<u4"), ("start", "<u4"), ("last_chrom", "<u4"), ("end", "<u4")]
_BRANCH = np.dtype([*_SPAN, ("offset", "<u8")])
_LEAF = np.dtype([*_SPAN, ("offset", "<u8"), ("size", "<u8")])
_ZOOM_RECORD = np.dtype(
    [(name, "<i4") for name in ("chrom", "start", "end", "covered")]
    + [(name, "<f4") for name in ("min", "max", "sum", "squares")]
)
_BATCH_BYTES = 1 << 21
_BEDGRAPH, _FIXED_STEP = 1, 3  # Between them is variable step.
_DAMAGED = -1


class BigWig:
    """`sizes` is in the order of the file's chromosome ids; `area` is the header's, if sound."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb", buffering=0) as file:
            header = _HEADER.unpack(self._read(file, 0, _HEADER.size))
            magic, zooms, tree, self._index, summary, self._block_bytes = header
            if magic != b"\x26\xfc\x8f\x88":
                cause = "a bigWig that is gzipped or big-endian cannot be read; convert it first"
                raise InputError(cause, path)
            self._zooms = [*_ZOOM.iter_unpack(self._read(file, _HEADER.size, zooms * _ZOOM.size))]
            for _, index in self._zooms:
                self._read(file, index, _INDEX_HEADER_BYTES)  # The file's last parts are there.
            (key_size,) = _TREE_HEADER.unpack(self._read(file, tree, _TREE_HEADER.size))
            key = ("name", f"S{min(max(1, key_size), 1 << 16)}")
            leaf = np.dtype([key, ("id", "<u4"), ("size", "<u4")])
            branch = np.dtype([key, ("offset", "<u8")])
            found = np.sort(self._leaves(file, tree + _TREE_HEADER.size, leaf, branch), order="id")
            covered, area = 0, 0.0
            if summary:
                covered, area = _SUMMARY.unpack(self._read(file, summary, _SUMMARY.size))
        self.sizes = {name.decode(errors="replace"): size for name, _, size in found.tolist()}
        self._ids = found["id"]
        self._id_of = dict(zip(self.sizes, self._ids.tolist(), strict=False))
        self.area: float | None = area if covered and np.isfinite(area) else None
        if len(self.sizes) < len(found):
            raise self._damage()
        limits.require_at_most(len(found), limits.CONTIGS, f"contigs in {path.name}")

    def blocks(self, locus: Locus | None = None) -> Numbers:
        """Each block's `chrom`, `start`, `last_chrom` and `end`, by place in `sizes`."""
        with self.path.open("rb", buffering=0) as file:
            blocks = self._blocks(file, self._index, locus)
        for field in ("chrom", "last_chrom"):
            blocks[field] = self._places(blocks[field])
        return blocks

    def zoomed(self, locus: Locus, widest: int, statistic: Statistic) -> Signal | None:
        """From the coarsest zoom level whose records are at most `widest` bases, if any is."""
        levels = [level for level in self._zooms if level[0] <= widest]
        if not levels:
            return None
        with self.path.open("rb", buffering=0) as file:
            blocks = self._blocks(file, max(levels)[1], locus)[["offset", "size"]].tolist()
            data = b"".join(self._inflate(self._read(file, *block)) for block in blocks)
        records = np.frombuffer(data, _ZOOM_RECORD, len(data) // _ZOOM_RECORD.itemsize)
        records = records[records["chrom"] == self._id_of[locus.chrom]]
        chrom, start, end = (records[field].copy() for field in ("chrom", "start", "end"))
        value = records["max"] if statistic == "max" else records["sum"] / (end - start).clip(1)
        return Signal(chrom, start, end, value.astype(np.float32))

    def _blocks(self, file: BinaryIO, index: int, locus: Locus | None) -> Numbers:
        def touching(items: Numbers) -> Numbers:
            if locus is None:
                return items
            own, chrom, last = self._id_of[locus.chrom], items["chrom"], items["last_chrom"]
            begun = (chrom < own) | ((chrom == own) & (items["start"] < locus.end))
            return items[begun & ((last > own) | ((last == own) & (items["end"] > locus.start)))]

        return self._leaves(file, index + _INDEX_HEADER_BYTES, _LEAF, _BRANCH, touching)

    def read(self, blocks: Numbers, indices: Ints) -> Iterator[tuple[Signal, float]]:
        """The blocks' intervals, with chromosomes numbered by `indices`, and the share done."""
        pieces, held = [], 0
        with self.path.open("rb", buffering=0) as file:
            places = zip(map(int, blocks["offset"]), map(int, blocks["size"]), strict=True)
            for done, place in enumerate(places, 1):
                pieces.append(self._inflate(self._read(file, *place)))
                held += len(pieces[-1])
                if held > _BATCH_BYTES or done == len(blocks):
                    yield self._unpack(pieces, indices), done / len(blocks)
                    pieces, held = [], 0

    def _inflate(self, block: bytes) -> bytes:
        if not self._block_bytes:
            return block
        try:
            return isal_zlib.decompress(block, bufsize=min(self._block_bytes + 1, _BATCH_BYTES))
        except isal_zlib.error as error:
            raise self._damage() from error

    def _unpack(self, pieces: list[bytes], indices: Ints) -> Signal:
        data = b"".join(pieces)
        words = np.frombuffer(data, "<i4", len(data) // 4)
        ends = np.cumsum([len(piece) for piece in pieces]) // 4
        intervals, values = np.empty((2, len(words)), np.int32), np.empty(len(words), np.float32)
        sections = np.empty((2, len(pieces)), np.int64)
        count = _unpack(words, words.view(np.float32), ends, sections, intervals, values)
        if count == _DAMAGED:
            raise self._damage()
        chrom = np.repeat(indices[self._places(sections[0])], sections[1])
        return Signal(chrom, intervals[0, :count], intervals[1, :count], values[:count])

    def _places(self, ids: Ints) -> Ints:
        if not np.isin(ids, self._ids).all():
            raise self._damage()
        return np.searchsorted(self._ids, ids)

    def _leaves(
        self,
        file: BinaryIO,
        root: int,
        leaf: np.dtype,
        branch: np.dtype,
        select: Callable[[Numbers], Numbers] = np.asarray,
    ) -> Numbers:
        """The items of a tree's leaves, in order. `select` prunes every node."""
        found, waiting, visited = [np.zeros(0, leaf)], [root], set()
        while waiting:
            offset = waiting.pop()
            if offset in visited:
                raise self._damage()
            visited.add(offset)
            is_leaf, count = _NODE.unpack(self._read(file, offset, _NODE.size))
            item = leaf if is_leaf else branch
            data = self._read(file, offset + _NODE.size, count * item.itemsize)
            items = select(np.frombuffer(data, item))
            if is_leaf:
                found.append(items)
            else:
                waiting += items["offset"][::-1].tolist()
        return np.concatenate(found)

    def _read(self, file: BinaryIO, offset: int, size: int) -> bytes:
        data = os.pread(file.fileno(), size, offset) if size < 1 << 28 and offset < 1 << 62 else b""
        if len(data) < size:
            raise self._damage()
        return data

    def _damage(self) -> InputError:
        return InputError("the bigWig file is truncated or damaged", self.path)


@kernel
def _unpack(
    words: Ints, floats: Floats, ends: Ints, sections: Ints, intervals: Ints, values: Floats
) -> int:
    """Unpack each block, note its chromosome and size in `sections`, and return the total."""
    at = count = 0
    for block in range(len(ends)):
        if at + 6 > ends[block]:
            return _DAMAGED
        first, step, span = words[at + 1], words[at + 3], words[at + 4]
        kind, items = words[at + 5] & 0xFF, words[at + 5] >> 16 & 0xFFFF
        width = 4 - kind
        if not _BEDGRAPH <= kind <= _FIXED_STEP or at + 6 + items * width > ends[block]:
            return _DAMAGED
        sections[0, block], sections[1, block] = words[at], items
        for item in range(items):
            word = at + 6 + item * width
            start = first + item * step if kind == _FIXED_STEP else words[word]
            end = words[word + 1] if kind == _BEDGRAPH else start + span
            if not 0 <= start <= end < 1 << 31:
                return _DAMAGED
            intervals[0, count], intervals[1, count] = start, end
            values[count] = floats[word + width - 1]
            count += 1
        at = ends[block]
    return count
