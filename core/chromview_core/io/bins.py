"""A genome's chromosomes end to end, so that kernels take batches of any chromosomes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from chromview_core import limits
from chromview_core.arrays import Ints, Numbers
from chromview_core.genome import Genome
from chromview_core.io.placement import Placement

if TYPE_CHECKING:
    import polars as pl


class _EndToEnd:
    def __init__(self, lengths: Mapping[str, int], gap: int) -> None:
        self._spans, self.length = {}, gap
        for name, length in lengths.items():
            self._spans[name] = self.length, length
            self.length += length + gap
        self._table = np.zeros((0, 2), np.int64)

    def table(self, placement: Placement) -> Ints:
        """Per chromosome of the placement, its offset and length; zeros if it is off the genome."""
        if new := placement.names[len(self._table) :]:
            spans = [self._spans.get(name, (0, 0)) for name in new]
            self._table = np.concatenate([self._table, spans])
        return self._table


class Bins(_EndToEnd):
    """`length // bin_size` zeros per chromosome. Memory is only taken where they are written."""

    def __init__(self, genome: Genome, bin_size: int, dtype: type) -> None:
        super().__init__({name: size // bin_size for name, size in genome.sizes.items()}, 0)
        limits.require_at_most(self.length, limits.GENOME_BINS, f"bins of {bin_size} bases")
        self.values: Numbers = np.zeros(self.length, dtype)

    def by_chromosome(self, placement: Placement) -> dict[str, Numbers]:
        """The chromosomes that the file names, in the genome's order."""
        named = set(placement.names)
        spans = ((name, *span) for name, span in self._spans.items() if name in named)
        return {name: self.values[first : first + count] for name, first, count in spans}


class Line(_EndToEnd):
    """Every base on one line, with `gap` unused positions around each chromosome."""

    def __init__(self, genome: Genome, gap: int = 0) -> None:
        super().__init__(genome.sizes, gap)
        self._genome = genome

    def spans(self, regions: "pl.DataFrame") -> tuple[Ints, Ints]:
        """Where regions lie, cut to their chromosomes. Those off the genome are empty."""
        names = regions["chrom"].cast(str)
        known = names.unique()
        spans = [self._spans.get(self._genome.resolve(name) or "", (0, 0)) for name in known]
        codes = names.replace_strict(known, range(len(known))).to_numpy().astype(np.intp)
        offset, size = np.array(spans, np.int64).reshape(-1, 2)[codes].T
        start, end = (regions[side].to_numpy().astype(np.int64) for side in ("start", "end"))
        return offset + start.clip(0, size), offset + end.clip(0, size)
