"""The form in which every format's signal is handed on."""

from typing import NamedTuple

import numpy as np

from chromview_core.arrays import Bools, Floats, Ints


class Signal(NamedTuple):
    """Intervals in int32, with `chrom` as a `Placement` index, and their float32 values."""

    chrom: Ints
    start: Ints
    end: Ints
    value: Floats

    def order(self) -> Ints:
        """Keys that sort the intervals along the genome."""
        return self.chrom.astype(np.int64) << 32 | self.start

    def take(self, index: Bools | Ints | slice) -> "Signal":
        return Signal(self.chrom[index], self.start[index], self.end[index], self.value[index])
