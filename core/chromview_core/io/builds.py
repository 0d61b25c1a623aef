"""Which assembly a text file says that it is from."""

import re

from chromview_core.genome import (
    OTHER_ASSEMBLY_NAMES,
    Genome,
    assembly,
    assembly_names,
    is_circular,
)
from chromview_core.io.text.layout import TextLayout

_CHROMOSOME_1 = {
    "NC_000001.11": "hg38", "NC_000001.10": "hg19", "NC_000067.7": "mm39", "NC_000067.6": "mm10",
}  # fmt: skip
# A title is no statement: it may name the build that the file was lifted from.
_STATEMENT = re.compile(
    r"^#[#!]?(?:genome|assembly|description).*|(?:\bdb|genome|assembly|reference_path)\s*[=:]\s*\S+"
)


def named_builds(text: str) -> list[Genome]:
    """The built-in assemblies that the text mentions, in its order."""
    names = "|".join((*OTHER_ASSEMBLY_NAMES, *assembly_names()))
    words = re.findall(rf"(?<![a-z0-9])({names})(?!\d)", text, re.IGNORECASE)
    builds = (assembly(OTHER_ASSEMBLY_NAMES.get(word.lower(), word)) for word in words)
    return list(filter(None, builds))


def declared_build(layout: TextLayout) -> Genome | None:
    """The build that the file's head names; the last, as in "mapped to GRCh37"."""
    statements = [_CHROMOSOME_1.get(chrom, "") for chrom in layout.cells(0)[:1]]
    statements += [found for line in layout.comments for found in _STATEMENT.findall(line)]
    return next(reversed(named_builds(" ".join(statements))), None) or _by_regions(layout)


def _by_regions(layout: TextLayout) -> Genome | None:
    """GFF3's first region is a whole chromosome if an assembly has one of just that length."""
    region = re.search(r"##sequence-region\s+(\S+)\s+1\s+(\d{1,10})", " ".join(layout.comments))
    if region is None or is_circular(region[1]):
        return None
    builds = filter(None, map(assembly, assembly_names()))
    chrom, length = region[1], int(region[2])
    return next((it for it in builds if it.sizes.get(it.resolve(chrom) or "") == length), None)
