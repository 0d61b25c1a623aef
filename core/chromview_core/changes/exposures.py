"""How many reads each library would have in a region if nothing changed."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from chromview_core.arrays import Floats, Ints, Numbers
from chromview_core.changes.pieces import CORE, Pieces

# What is taken for unchanged: the typical row, a steady few, the strongest rows, or the typical
# one though most change.
Basis = Literal["typical", "steady", "strongest", "doubtful"]

_PRIOR_READS = 5  # Around a loop, per library.
_SIGNAL_IN_CORE = 0.5  # Whole bins hold somewhat more than the 40% that a core needs.
_MOST_BACKGROUND = 0.9  # Of a region's reads.


@dataclass(frozen=True, eq=False)
class Background:
    """Unspecific reads: `rates` per base by library, over regions of `widths` bases."""

    rates: Floats
    widths: Numbers

    def shares(self, counts: Numbers) -> Floats:
        """Of each region's reads."""
        noise = self.rates.sum() * self.widths
        return np.asarray(np.minimum(noise / np.maximum(counts.sum(axis=1), 1), _MOST_BACKGROUND))


@dataclass(frozen=True, eq=False)
class Normalization:
    """A region's exposure in a library lies between that library's two factors.

    A poor ChIP has less signal and more background for its depth, so no single factor suits both
    strong and weak regions. Each region mixes the two by its share of background reads.
    """

    signal: Floats  # By library, with a geometric mean of 1.
    background: Floats
    shares: Floats  # By region.
    local: Floats | None = None  # (regions, libraries), where each region has its own measure.
    basis: Basis = "typical"

    def exposures(self, rows: Ints | slice) -> Floats:
        if self.local is not None:
            return self.local[rows]
        return np.asarray(self.signal + self.shares[rows, None] * (self.background - self.signal))

    @classmethod
    def fixed(cls, factors: Floats, regions: int) -> "Normalization":
        return cls(centred(factors), centred(factors), np.zeros(regions))

    @classmethod
    def by_surroundings(cls, around: Floats) -> "Normalization":
        """Against the reads around each region, which lean on the depth where they are few."""
        depth = centred(around.sum(axis=0) + 0.5)
        local = around + _PRIOR_READS * depth
        local /= np.exp(np.log(local).mean(axis=1, keepdims=True))
        return cls(depth, depth, np.zeros(len(around)), local)


def core_shares(pieces: Pieces) -> Floats:
    """The share of background in each region's core.

    A core is put where reads lie thickest, which in a faint region is where background piled up by
    chance. So its signal counts only as far as the whole region's bears it out, or chance cannot.
    """
    reads = pieces.counts.sum(axis=1)
    noise = pieces.rates.sum() * pieces.unspecific
    whole = Background(pieces.rates, pieces.unspecific.sum(axis=1))
    signal = reads.sum(axis=1) * (1 - whole.shares(reads))
    surplus = reads[:, CORE] - noise[:, CORE] - _SIGNAL_IN_CORE * signal
    piled = np.clip(surplus, 0, 3 * np.sqrt(noise.sum(axis=1)))
    shares = (noise[:, CORE] + piled) / np.maximum(reads[:, CORE], 1)
    return np.asarray(np.minimum(shares, _MOST_BACKGROUND))


def centred(factors: Floats) -> Floats:
    return np.asarray(factors / np.exp(np.log(factors).mean()))
