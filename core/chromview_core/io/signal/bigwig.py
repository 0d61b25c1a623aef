"""A bigWig's intervals and zoom records."""

from collections.abc import Iterator

import numpy as np

from chromview_core.arrays import Floats, Ints, Numbers
from chromview_core.genome import Locus
from chromview_core.io.big_file import BIGWIG_MAGIC, BigFile
from chromview_core.io.signal.batch import Signal
from chromview_core.jit import kernel
from chromview_core.tracks import Statistic

_ZOOM_RECORD = np.dtype(
    [(name, "<i4") for name in ("chrom", "start", "end", "covered")]
    + [(name, "<f4") for name in ("min", "max", "sum", "squares")]
)
_BATCH_BYTES = 1 << 21
_BEDGRAPH, _FIXED_STEP = 1, 3  # Between them is variable step.
_DAMAGED = -1


class BigWig(BigFile):
    format, magic = "bigWig", BIGWIG_MAGIC

    def zoomed(self, locus: Locus, widest: int, statistic: Statistic) -> Signal | None:
        """From the coarsest zoom level whose records are at most `widest` bases, if any is."""
        levels = [level for level in self._zooms if level[0] <= widest]
        if not levels:
            return None
        data = b"".join(self._contents(self._blocks(max(levels)[1], locus)))
        records = np.frombuffer(data, _ZOOM_RECORD, len(data) // _ZOOM_RECORD.itemsize)
        records = records[records["chrom"] == self._id_of[locus.chrom]]
        chrom, start, end = (records[field].copy() for field in ("chrom", "start", "end"))
        value = records["max"] if statistic == "max" else records["sum"] / (end - start).clip(1)
        return Signal(chrom, start, end, value.astype(np.float32))

    def read(self, blocks: Numbers, indices: Ints) -> Iterator[tuple[Signal, float]]:
        """The blocks' intervals, with chromosomes numbered by `indices`, and the share done."""
        pieces, held = [], 0
        for done, piece in enumerate(self._contents(blocks), 1):
            pieces.append(piece)
            held += len(piece)
            if held > _BATCH_BYTES or done == len(blocks):
                yield self._unpack(pieces, indices), done / len(blocks)
                pieces, held = [], 0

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
