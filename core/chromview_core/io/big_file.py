"""The container of bigWig and bigBed: a header, an index and blocks. And bigBed's records.

pyBigWig and pybigtools hand over a Python object per interval or a value per base, under the GIL,
and a damaged file can make pybigtools abort the process.
"""

import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from chromview_core import limits
from chromview_core.arrays import Ints, Numbers
from chromview_core.errors import InputError
from chromview_core.genome import Locus
from chromview_core.io.text.files import INFLATION_ERRORS

BIGWIG_MAGIC, BIGBED_MAGIC = b"\x26\xfc\x8f\x88", b"\xeb\xf2\x89\x87"

_HEADER = struct.Struct("<4s2xHQ8xQ12xQI8x")
_ZOOM = struct.Struct("<I12xQ")
_TREE_HEADER = struct.Struct("<8xI20x")
_NODE = struct.Struct("<?xH")
_SUMMARY = struct.Struct("<Q16xd8x")
_INDEX_HEADER_BYTES = 48
_SPAN = [("chrom", "<u4"), ("start", "<u4"), ("last_chrom", "<u4"), ("end", "<u4")]
_BRANCH = np.dtype([*_SPAN, ("offset", "<u8")])
_LEAF = np.dtype([*_SPAN, ("offset", "<u8"), ("size", "<u8")])
_LARGEST_BUFFER = 1 << 21
_BED_RECORD = re.compile(rb"(.{12})([^\0\n]*)\0", re.DOTALL)  # Its place, then its other columns.


class BigFile:
    """`sizes` is in the order of the file's chromosome ids; `area` is the header's, if sound."""

    format: str
    magic: bytes

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb", buffering=0) as file:
            header = _HEADER.unpack(self._read(file, 0, _HEADER.size))
            magic, zooms, tree, self._index, summary, self._block_bytes = header
            if magic != self.magic:
                cause = f"a gzipped or big-endian {self.format} cannot be read; convert it first"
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
        blocks = self._blocks(self._index, locus)
        for field in ("chrom", "last_chrom"):
            blocks[field] = self._places(blocks[field])
        return blocks

    def _blocks(self, index: int, locus: Locus | None) -> Numbers:
        def touching(items: Numbers) -> Numbers:
            if locus is None:
                return items
            own, chrom, last = self._id_of[locus.chrom], items["chrom"], items["last_chrom"]
            begun = (chrom < own) | ((chrom == own) & (items["start"] < locus.end))
            open_still = (last > own) | ((last == own) & (items["end"] > locus.start))
            return items.compress(begun & open_still)

        with self.path.open("rb", buffering=0) as file:
            return self._leaves(file, index + _INDEX_HEADER_BYTES, _LEAF, _BRANCH, touching)

    def _contents(self, blocks: Numbers) -> Iterator[bytes]:
        with self.path.open("rb", buffering=0) as file:
            for offset, size in zip(blocks["offset"], blocks["size"], strict=True):
                yield self._inflate(self._read(file, int(offset), int(size)))

    def _inflate(self, block: bytes) -> bytes:
        if not self._block_bytes:
            return block
        try:
            return isal_zlib.decompress(block, bufsize=min(self._block_bytes + 1, _LARGEST_BUFFER))
        except INFLATION_ERRORS as error:
            raise self._damage() from error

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
        if size >= 1 << 28 or offset >= 1 << 40:  # Some disks refuse to seek further.
            raise self._damage()
        file.seek(offset)
        data = file.read(size)
        if len(data) < size:
            raise self._damage()
        return data

    def _damage(self) -> InputError:
        return InputError(f"the {self.format} file is truncated or damaged", self.path)


class BigBed(BigFile):
    format, magic = "bigBed", BIGBED_MAGIC

    def lines(self) -> list[str]:
        """The BED lines that it was made from."""
        names, lines = {id: name for name, id in self._id_of.items()}, []
        for data in self._contents(self.blocks()):
            if _BED_RECORD.sub(b"", data):
                raise self._damage()
            for place, others in _BED_RECORD.findall(data):
                id, start, end = struct.unpack("<III", place)
                if id not in names:
                    raise self._damage()
                lines.append(f"{names[id]}\t{start}\t{end}\t{others.decode(errors='replace')}")
        return lines
