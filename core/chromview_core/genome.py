"""Chromosome names and lengths, and positions on them."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import TYPE_CHECKING

from chromview_core import limits
from chromview_core.errors import InputError

if TYPE_CHECKING:
    from chromview_core.arrays import Ints

_ASSEMBLIES = files("chromview_core") / "assemblies"
OTHER_ASSEMBLY_NAMES = {
    "ncbi36": "hg18", "grch37": "hg19", "grch38": "hg38", "ncbim37": "mm9", "grcm38": "mm10",
    "grcm39": "mm39", "danrer7": "zv9", "grcz11": "danRer11", "bdgp5": "dm3", "bdgp6": "dm6",
    "wbcel235": "ce11",
}  # fmt: skip

# NCBI's accessions, without their versions, and Ensembl's longer names for mitochondria.
_OTHER_NAMES = {
    **{
        f"nc_{first + offset:06}": str(name)
        for first, names in (
            (1, [*range(1, 23), "x", "y"]),  # Human
            (67, [*range(1, 20), "x", "y"]),  # Mouse
            (7112, range(1, 26)),  # Zebrafish
            (3279, ["i", "ii", "iii", "iv", "v", "x"]),  # Worm
            (4353, [4, "x"]),  # Fly, as is the next line
        )
        for offset, name in enumerate(names)
    },
    "nt_033779": "2l", "nt_033778": "2r", "nt_037436": "3l", "nt_033777": "3r", "nc_024512": "y",
    **dict.fromkeys(("nc_012920", "nc_005089", "nc_002333", "nc_001328", "nc_024511"), "m"),
    **dict.fromkeys(("mtdna", "mitochondrion_genome", "dmel_mitochondrion_genome"), "m"),
}  # fmt: skip
# Then the accessions of yeast's mitochondrion, and of Arabidopsis's, rice's and maize's organelles.
_ORGANELLES = ["m", "mt", "mito", "pt", "pltd", "cp"]
_ORGANELLES += [name for name, key in _OTHER_NAMES.items() if key == "m"]
_ORGANELLES += [f"nc_{number:06}" for number in (1224, 1284, 37304, 932, 11033, 1320, 7982, 1666)]
# Arabidopsis's chloroplast is `ChrC`, but yeasts and cats have a nuclear `chrC` or `C`.
ORGANELLE = (
    rf"^ChrC$|(?i:^(chr)?({'|'.join(_ORGANELLES)})(\.|$)|_chrm$"
    r"|mitochondri|chloroplast|plastid|apicoplast)"
)


@dataclass(frozen=True)
class Locus:
    """A 0-based, half-open stretch of a chromosome. It prints 1-based, as users type it."""

    chrom: str
    start: int
    end: int

    @property
    def span(self) -> int:
        return self.end - self.start

    def __str__(self) -> str:
        return f"{self.chrom}:{self.start + 1:,}-{self.end:,}"


@dataclass(frozen=True)
class Genome:
    name: str
    sizes: Mapping[str, int]

    def __post_init__(self) -> None:
        if not self.sizes:
            raise InputError(f"the genome {self.name} has no chromosomes")
        limits.require_at_most(len(self.sizes), limits.CONTIGS, f"contigs in {self.name}")
        longest = max(self.sizes.values())
        limits.require_at_most(longest, limits.CHROMOSOME_LENGTH, "bases in one chromosome")

    def resolve(self, name: str) -> str | None:
        """This genome's name for a file's chromosome: the exact name first, then an alias."""
        return name if name in self.sizes else self._aliases.get(_alias_key(name))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.sizes)

    @cached_property
    def lengths(self) -> "Ints":
        import numpy as np  # `--help` imports this module.

        return np.fromiter(self.sizes.values(), np.int64, len(self.sizes))

    @cached_property
    def numbers(self) -> Mapping[str, int]:
        """Each chromosome's place in `names` and `lengths`."""
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def key(self) -> str:
        """The same for the same sizes in any order. Stored imports are named by it."""
        listed = ", ".join([f"({name!r}, {self.sizes[name]!r})" for name in sorted(self.sizes)])
        return hashlib.sha256(f"[{listed}]".encode()).hexdigest()[:8]

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {_alias_key(name): name for name in reversed(list(self.sizes))}


def _alias_key(name: str) -> str:
    """`chr1` and `1` share a key, as do `chrM` and `MT`; `ChromosomeX` keeps its own."""
    key = name.lower()
    if known := _OTHER_NAMES.get(key.partition(".")[0]):
        return known
    if not key.startswith("chrom"):
        key = key.removeprefix("chr")
    return "m" if key == "mt" else key


def is_circular(name: str) -> bool:
    return _alias_key(name) == "m"


def is_organelle(name: str) -> bool:
    """A mitochondrion's or a chloroplast's genome: circular, in many copies, and no chromatin."""
    return re.search(ORGANELLE, name) is not None


def assembly_names() -> list[str]:
    names = (entry.name for entry in _ASSEMBLIES.iterdir())
    return sorted(name.removesuffix(".sizes") for name in names if name.endswith(".sizes"))


def assembly(name: str) -> Genome | None:
    """The built-in assembly of that name, in any letter case."""
    for known in assembly_names():
        if known.lower() == name.lower():
            lines = (_ASSEMBLIES / f"{known}.sizes").read_text("utf-8").splitlines()
            return Genome(known, {chrom: int(size) for chrom, size in map(str.split, lines)})
    return None


def assembly_in_names(names: Iterable[str]) -> str | None:
    """The built-in assembly that file names mention, unless they mention several."""
    spellings = {name.lower(): name for name in assembly_names()} | OTHER_ASSEMBLY_NAMES
    words = (word for name in names for word in re.split(r"[^a-z0-9]+", name.lower()))
    found = {spellings[word] for word in words if word in spellings}
    return found.pop() if len(found) == 1 else None
