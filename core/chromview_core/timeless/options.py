"""The options of a TimelessFlex run."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from chromview_core import limits
from chromview_core.errors import InputError

Normalization = Literal["quantile", "scale", "none"]
ClusterRange = int | tuple[int, int] | str

ROWS_PER_CLUSTER = 5  # The fewest, on average, with which a K is tried.


@dataclass(frozen=True)
class Options:
    clusters: tuple[int, int] = (2, 30)  # The lowest and the highest K.
    normalize: Normalization | None = None  # None: by scale for marks that have it, else quantile.
    keep_all: bool = False
    log_scale: bool = False
    extend: int = 500
    keep_overlapping: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        low, high = self.clusters
        if not 2 <= low <= high <= limits.CLUSTERS:
            rule = f"a number or a rising range from 2 to {limits.CLUSTERS}"
            raise InputError(f"--clusters must be {rule}, not {self.cluster_text}")
        if self.normalize not in (None, *get_args(Normalization)):
            raise InputError(f"--normalize must be quantile, scale or none, not {self.normalize}")
        if not 0 <= self.extend <= 100_000:
            raise InputError(f"--extend must be from 0 to 100,000, not {self.extend}")
        if self.seed < 0:
            raise InputError(f"--seed must be at least 0, not {self.seed}")

    @property
    def cluster_text(self) -> str:
        return "-".join(map(str, dict.fromkeys(self.clusters)))


def cluster_range(clusters: ClusterRange) -> tuple[int, int]:
    """Read `10`, `"10"`, `"2-30"` or `(2, 30)`."""
    if isinstance(clusters, tuple | list):
        low, high = clusters
        return low, high
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–:]\s*(\d{1,9})\s*)?", str(clusters))
    if match is None:
        raise InputError(f"--clusters takes a number or a range such as 2-30, not {clusters}")
    return int(match[1]), int(match[2] or match[1])
