"""How alike replicates are: the correlation of their coverage along the genome."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from chromview.project import Project
from chromview_core.arrays import Floats, Numbers
from chromview_core.design import Design, Sample
from chromview_core.runtime import Runtime

WINDOW = 5000
METHOD = f"Pearson correlation of coverage in {WINDOW // 1000} kb windows"

_IDENTICAL, _GOOD, _FAIR = 1 - 1e-9, 0.9, 0.7
_CEILING = 0.999  # The quantile at which windows are capped, so that a few pile-ups cannot decide.

Windows = Mapping[str, Floats]


@dataclass(frozen=True)
class Agreement:
    first: Sample
    second: Sample
    correlation: float | None  # None if a file has not been read, or has the same value throughout.

    @property
    def is_doubtful(self) -> bool:
        return self.correlation is None or not _FAIR <= self.correlation <= _IDENTICAL

    @property
    def verdict(self) -> str:
        if self.correlation is None:
            return "not known"
        if self.correlation > _IDENTICAL:
            return "identical: one library twice?"
        return (
            "good" if self.correlation >= _GOOD else "fair" if self.correlation >= _FAIR else "poor"
        )


def replicate_agreement(project: Project, runtime: Runtime | None = None) -> list[Agreement]:
    """Every pair of the project's replicates, from its stored tracks; excluded ones too."""

    def windows_of(sample: Sample) -> Windows | None:
        track = project.library.track(sample)
        if track is None:
            return None
        return in_windows(
            ((chrom, track.bins(chrom)) for chrom in track.chromosomes), track.bin_size
        )

    return compare_replicates(project.design, windows_of, runtime or Runtime())


def replicate_groups(design: Design) -> list[list[Sample]]:
    """The libraries that share an assay, time and condition, where there are several.

    An excluded replicate stays in its group, to show why it was left out. The merged files and
    signal tracks that repeat included libraries do not.
    """
    groups: dict[tuple[str, ...], list[Sample]] = defaultdict(list)
    for sample in (*design.libraries(), *(row for row in design if not row.include)):
        group = groups[sample.kind, sample.assay, sample.time, sample.condition]
        is_new = sample.replicate not in ("", *(row.replicate for row in group))
        is_unnumbered = not any(row.replicate for row in (sample, *group))
        if sample.include or (group and (is_new or is_unnumbered)):
            group.append(sample)
    return [group for group in groups.values() if len(group) > 1]


def compare_replicates(
    design: Design, windows_of: Callable[[Sample], Windows | None], runtime: Runtime
) -> list[Agreement]:
    def compare(group: list[Sample]) -> list[Agreement]:
        @cache
        def read(sample: Sample) -> Windows | None:
            runtime.report("Comparing replicates")
            return windows_of(sample)

        return [Agreement(a, b, correlate(read(a), read(b))) for a, b in combinations(group, 2)]

    groups = runtime.map(compare, replicate_groups(design), "Comparing replicates")
    return [pair for group in groups for pair in group]


def in_windows(chromosomes: Iterable[tuple[str, Numbers]], bin_size: int) -> Windows:
    """Each chromosome's bins, summed into windows."""
    windows = {}
    for chrom, bins in chromosomes:
        if len(bins):
            firsts = np.arange(0, len(bins) * bin_size, WINDOW) // bin_size
            windows[chrom] = np.add.reduceat(bins, firsts, dtype=np.float64)
    return windows


def correlate(first: Windows | None, second: Windows | None) -> float | None:
    """Over the windows where either has anything; gaps in the assembly would only flatter it."""
    if not first or not second:
        return None
    blocks = []
    for chrom in sorted({*first, *second}):
        sides = [side.get(chrom, np.zeros(0)) for side in (first, second)]
        length = max(map(len, sides))
        blocks.append([np.pad(side, (0, length - len(side))) for side in sides])
    values = np.concatenate(blocks, axis=1)
    values = values[:, values.any(axis=0)]
    if values.shape[1] < 3:
        return None
    values = np.minimum(values, np.quantile(values, _CEILING, axis=1, keepdims=True))
    return float(np.corrcoef(values)[0, 1]) if np.ptp(values, axis=1).all() else None
