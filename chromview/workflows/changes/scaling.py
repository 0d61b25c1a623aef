"""Which normalisation a part's values get."""

from dataclasses import dataclass, replace

import numpy as np

from chromview.workflows.changes.measured import Measured
from chromview.workflows.changes.plan import Part
from chromview_core.arrays import Numbers
from chromview_core.changes.efficiency import with_efficiency
from chromview_core.changes.exposures import Background, Normalization
from chromview_core.changes.normalization import Readable, normalize_course
from chromview_core.errors import InputError

FEWEST_ROWS = 20  # From which to tell the libraries' depths.
_LIKE_TOTALS = 1.1  # Rows that the annotation lacks are left out, so that totals differ a little.
_LEVEL = 1.3  # The most that typical values may differ, for a table to show no global change.
_LOG_ABUNDANCES = (1, 40)  # Of a table's median. Log ratios and z-scores lie below.
_AMONG = {
    "steady": " among the rows that held still together over the whole course",
    "strongest": " among the strongest rows, which kept together while the others scattered",
}
_SCALED = "by the given scale factors"
_EFFICIENCY = ", with separate factors for {} to allow for enrichment efficiency"


@dataclass(frozen=True, eq=False)
class Scaling:
    normalization: Normalization
    words: str  # For the methods.
    rival: Normalization | None = None  # Under which a change has to show too.


def choose_scaling(part: Part, measured: Measured, trend: bool) -> Scaling:
    if measured.holds != "counts":
        return _of_normalized(part, measured, trend)
    counts, pieces = measured.values, measured.pieces
    depths = part.scaled_depths if measured.depths is None else measured.depths
    if depths is not None:
        return Scaling(Normalization.fixed(depths, len(counts)), _SCALED)
    if measured.surroundings is not None:
        words = "by the contacts at the same distance on either side of each loop"
        return Scaling(Normalization.by_surroundings(measured.surroundings), words)
    if counts.any(axis=1).sum() < FEWEST_ROWS:
        if pieces is not None and pieces.rates.all():
            found = Normalization.fixed(pieces.rates, len(counts))
            return Scaling(found, "by their background reads")
        raise InputError(
            f"{part.assay}: fewer than {FEWEST_ROWS} {measured.unit} have reads, too few "
            "to tell the libraries' depths; give the whole table, or `scale` factors"
        )
    if pieces is None:
        plain = _robust(normalize_course(counts, part.layout))
        return _evened(plain, counts, part, measured, trend)
    background = Background(pieces.rates, pieces.unspecific.sum(axis=1))
    plain = _robust(normalize_course(counts, part.layout, background))
    return replace(plain, words=plain.words + _EFFICIENCY.format("signal and background"))


def _of_normalized(part: Part, measured: Measured, trend: bool) -> Scaling:
    """A change that all rows share is kept, unless they were scaled to one total, as TPM are."""
    values, is_log = measured.values, measured.holds == "log"
    depths = 1 / np.array([lanes[0].scale or 1.0 for lanes in part.libraries])
    given = Normalization(depths, depths, np.zeros(len(values)))
    if part.scaled_depths is not None:
        return Scaling(given, _SCALED)
    plain = Scaling(given, "as given")
    if is_log and not _LOG_ABUNDANCES[0] < np.median(values) < _LOG_ABUNDANCES[1]:
        return plain
    values = np.exp2(values.clip(max=100), dtype=float) * (values != 0) if is_log else values
    if values.all(axis=1).sum() < FEWEST_ROWS:
        return plain
    totals = values.sum(axis=0)
    if not is_log and totals.max() < _LIKE_TOTALS * totals.min():
        plain = _robust(normalize_course(values, part.layout, are_counts=False))
    elif np.ptp(np.log(Readable.of(values, False).typical_ratios())) > np.log(_LEVEL):
        return plain
    return _evened(plain, values, part, measured, trend)


def _robust(found: Normalization) -> Scaling:
    words = "by a robust mean (Tukey's biweight) of their log ratios"
    return Scaling(found, words + _AMONG.get(found.basis, ""))


def _evened(
    plain: Scaling, values: Numbers, part: Part, measured: Measured, trend: bool
) -> Scaling:
    """A table cannot tell efficiency from biology, so a change must show either way.

    With `trend`, the user says that it is efficiency.
    """
    if measured.unit != "regions" and not trend:
        return plain
    are_counts = measured.holds == "counts"
    even = with_efficiency(values, plain.normalization, part.layout, are_counts, always=trend)
    if even is None:
        return plain
    words = plain.words + _EFFICIENCY.format("strong and weak rows")
    if trend:
        return Scaling(even, words)
    words += "; a change had to be as significant without that allowance"
    return Scaling(even, words, plain.normalization)
