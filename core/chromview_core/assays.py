"""What an assay's name implies about its reads and peaks."""

import re
from dataclasses import dataclass
from typing import Literal

Mode = Literal["punctate", "narrow", "broad"]

# The ChromTime paper's broad marks, and others that form domains.
_BROAD = re.compile(
    r"k79me|k4me1|k(27|9|36)(me?[23]|(di|tri)me)|k20me|h2[ab](k1[12]\d)?ub|ub?h2a(?!z)"
    r"|rna?pol(2|ii)|rnap(2|ii)"
)
_POLYMERASE = re.compile(r"(?i)(?<![a-z])pol[-_ .]?(2|ii(?!i)|r2a)")
_BLACKLIST = re.compile(r"(?i)b(lack|lock)[-_]?list|exclu(de|sion)")
_CLEARED = re.compile(
    r"(?i)((?<![a-z])(non?|wo|rm|sans)|without|minus|remove|exclude|filter(ed)?)d?"
    r"[-_.]?b(lack|lock)|list(ed)?[-_.]?(filt|remov|excluded|subtr|free|clean|rm)"
)


@dataclass(frozen=True)
class Counting:
    """Where a read is counted.

    A single read counts `shift` bases downstream of its 5' end. A fragment counts at its midpoint
    or, with `cut_sites`, once at each end, as two reads would.
    """

    bin_size: int = 100
    shift: int = 100
    cut_sites: bool = False
    keeps_duplicates: bool = False


def _plain(assay: str) -> str:
    return re.sub(r"[^a-z0-9]", "", assay.lower())


def is_accessibility(assay: str) -> bool:
    return re.search("(?i)(?<!g)atac|dnase", assay) is not None  # GATA ChIP is none.


def is_cut_and_tag(text: str) -> bool:
    """Tn5 inserts at the same few sites again and again, so its duplicates are real fragments."""
    pattern = r"(?i)cut[-_. ]*(&|and|n|\+)?[-_. ]*tag|(?<![a-z])(c&t|(?-i:CnT))(?![a-z])"
    return re.search(pattern, text) is not None


def is_control(assay: str) -> bool:
    return _plain(assay) in ("input", "control", "igg", "wce")


def is_expression(assay: str) -> bool:
    return re.fullmatch(r"(total|m|sc|sn)?rna(seq)?|expression", _plain(assay)) is not None


def is_contacts(assay: str) -> bool:
    return _plain(assay) in ("loops", "hic", "microc", "hichip", "chiapet", "placseq", "capturec")


def is_blacklist(assay: str) -> bool:
    return _plain(assay) == "blacklist"


def names_blacklist(file_name: str) -> bool:
    """Not that of peaks or reads from which a blacklist has been taken away."""
    return bool(_BLACKLIST.search(file_name)) and not _CLEARED.search(file_name)


def default_mode(assay: str) -> Mode:
    if is_accessibility(assay):
        return "punctate"
    return "broad" if _BROAD.search(_plain(assay)) or _POLYMERASE.search(assay) else "narrow"


def default_counting(assay: str) -> Counting:
    """The ChromTime paper's shifts: 5 bases for ATAC, none for DNase and 100 for ChIP."""
    if is_accessibility(assay):
        return Counting(shift=5 if "atac" in _plain(assay) else 0, cut_sites=True)
    return Counting()


CONTROL_COUNTING = Counting(shift=0)
