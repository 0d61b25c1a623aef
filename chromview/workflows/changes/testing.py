"""From a part's values to the results of every test that they allow."""

from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from chromview.workflows.changes.measured import Measured
from chromview.workflows.changes.plan import Part
from chromview.workflows.changes.scaling import FEWEST_ROWS, Scaling, choose_scaling
from chromview_core.arrays import Floats, Numbers
from chromview_core.changes.exposures import Normalization, core_shares
from chromview_core.changes.extent import Extent, compare_extents
from chromview_core.changes.layout import Comparison
from chromview_core.changes.pieces import CORE
from chromview_core.changes.signal import SignalChanges, compare_counts, compare_logarithms
from chromview_core.errors import InputError
from chromview_core.runtime import Runtime

_FLOOR_QUANTILE = 0.05  # Of the positive values, added to normalised ones before their logarithm.


@dataclass(frozen=True, eq=False)
class Tested:
    signal: SignalChanges
    scaling: Scaling
    heights: SignalChanges | None = None
    extents: dict[Comparison, Extent] = field(default_factory=dict)


def run_tests(part: Part, measured: Measured, runtime: Runtime, trend: bool = False) -> Tested:
    _refuse_copies(part, measured.values)
    if measured.holds != "counts":
        return _of_logarithms(part, measured, choose_scaling(part, measured, trend), runtime)
    for lanes, total in zip(part.libraries, measured.values.sum(axis=0), strict=True):
        if not total:
            cause = f"{lanes[0].column or 'this sample'} has no reads in any of the {measured.unit}"
            raise InputError(f"{cause}; leave it out", lanes[0].file)
    scaling, layout = choose_scaling(part, measured, trend), part.layout
    signal = compare_counts(measured.values, scaling.normalization, layout, runtime, scaling.rival)
    if (pieces := measured.pieces) is None:
        return Tested(signal, scaling)
    of_cores = replace(scaling.normalization, shares=core_shares(pieces))
    heights = compare_counts(pieces.counts[:, :, CORE], of_cores, layout, runtime)
    extents = compare_extents(pieces, scaling.normalization.signal, layout, runtime)
    return Tested(signal, scaling, heights, extents)


def _refuse_copies(part: Part, values: Numbers) -> None:
    """A library that stands as its own replicate would make every difference look certain."""
    keys = list(zip(part.layout.cell_of, values.sum(axis=0), strict=True))
    for one, other in combinations(range(len(keys)), 2):
        is_alike = keys[one] == keys[other] and keys[one][1] and len(values) >= FEWEST_ROWS
        if is_alike and np.array_equal(values[:, one], values[:, other]):
            rows = [part.libraries[it][0] for it in (one, other)]
            names = " and ".join(it.column or it.file.name for it in rows)
            raise InputError(f"{names} are identical, and so no replicates; leave one out")


def _of_logarithms(part: Part, measured: Measured, scaling: Scaling, runtime: Runtime) -> Tested:
    values, floor = measured.values, 0.0
    if measured.holds != "log":
        if not values.all():
            scaled = (values / scaling.normalization.signal)[values > 0]
            floor = float(np.quantile(scaled, _FLOOR_QUANTILE)) if len(scaled) else 1.0
        taken = f"log2(value + {floor:.3g})" if floor else "log2"
        scaling = replace(scaling, words=f"{scaling.words}, and taken as {taken}")

    def logs(normalization: Normalization) -> Floats:
        exposures = normalization.exposures(slice(None))
        is_log = measured.holds == "log"
        return values - np.log2(exposures) if is_log else np.log2(values / exposures + floor)

    rival = logs(scaling.rival) if scaling.rival else None
    signal = compare_logarithms(logs(scaling.normalization), part.layout, runtime, rival)
    return Tested(signal, scaling)
