"""What an assay's name implies about its reads and peaks."""

import re
from dataclasses import dataclass
from typing import Literal

Mode = Literal["punctate", "narrow", "broad"]

# The ChromTime paper's broad marks, and others that form domains.
_BROAD = re.compile(
    r"h3k79me|h3k4me1|h3k27me[23]|h3k9me[23]|h3k36me[23]|h4k20me|h2ak119ub"
    r"|^(rna)?pol(2|ii|r2a)|^rnap(2|ii)"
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


def _plain(assay: str) -> str:
    return re.sub(r"[^a-z0-9]", "", assay.lower())


def is_accessibility(assay: str) -> bool:
    return "atac" in _plain(assay) or "dnase" in _plain(assay)


def is_control(assay: str) -> bool:
    return _plain(assay) in ("input", "control", "igg", "wce")


def is_expression(assay: str) -> bool:
    return re.fullmatch(r"(total|m|sc|sn)?rna(seq)?|expression", _plain(assay)) is not None


def is_blacklist(assay: str) -> bool:
    return _plain(assay) == "blacklist"


def default_mode(assay: str) -> Mode:
    if is_accessibility(assay):
        return "punctate"
    return "broad" if _BROAD.search(_plain(assay)) else "narrow"


def default_counting(assay: str) -> Counting:
    """The ChromTime paper's shifts: 5 bases for ATAC, none for DNase and 100 for ChIP."""
    if is_accessibility(assay):
        return Counting(shift=5 if "atac" in _plain(assay) else 0, cut_sites=True)
    return Counting()


CONTROL_COUNTING = Counting(shift=0)
