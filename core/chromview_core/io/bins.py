"""A genome's bins in one array, which kernels fill from batches of any chromosomes."""

import numpy as np

from chromview_core import limits
from chromview_core.arrays import Ints, Numbers
from chromview_core.genome import Genome
from chromview_core.io.placement import Placement


class Bins:
    """`length // bin_size` zeros per chromosome. Memory is only taken where they are written."""

    def __init__(self, genome: Genome, bin_size: int, dtype: type) -> None:
        self._spans, total = {}, 0
        for name, size in genome.sizes.items():
            self._spans[name] = total, size // bin_size
            total += size // bin_size
        limits.require_at_most(total, limits.GENOME_BINS, f"bins of {bin_size} bases")
        self.values: Numbers = np.zeros(total, dtype)
        self._table = np.zeros((0, 2), np.int64)

    def table(self, placement: Placement) -> Ints:
        """Per chromosome of the placement: its first bin in `values`, and its number of bins."""
        if new := placement.names[len(self._table) :]:
            spans = [self._spans.get(name, (0, 0)) for name in new]
            self._table = np.concatenate([self._table, spans])
        return self._table

    def by_chromosome(self, placement: Placement) -> dict[str, Numbers]:
        """The chromosomes that the file names, in the genome's order."""
        named = set(placement.names)
        spans = ((name, *span) for name, span in self._spans.items() if name in named)
        return {name: self.values[first : first + count] for name, first, count in spans}
