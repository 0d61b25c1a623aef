"""The regions that hold still together over the whole course, where they are not the most.

Library by library, the typical region is then one that changes. Steady regions show only in all
libraries at once: as a group whose courses differ by no more than the noise.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from chromview_core.arrays import Bools, Floats, Ints
from chromview_core.changes.layout import Layout
from chromview_core.changes.moderation import spread_sample
from chromview_core.strongest import strongest_together

_LEAST_VARIANCE = 0.002  # Of a logarithm, beyond counting.
_USUAL_VARIANCE = 0.02  # Assumed without replicates.
_STILL = 0.9  # The share of steady regions that lie within the noise.
_STARTS, _ROUNDS = 100, 5
_FEWEST, _SMALLEST_SHARE = 10, 0.05  # Of regions in a steady group.
NEAR = 4  # The reach of a group's neighbourhood: twice the noise, squared.
_CENTRAL = 0.45  # The most that the other regions may lean one way from a central group.
# Sharpness is about 0.9 for one course, and 0.45 for courses that differ in their size alone.
_SHARP, _EXACT, _DOUBT = 0.5, 0.75, 0.1


@dataclass(frozen=True, eq=False)
class Courses:
    """Each region's log level by cell, and the precision of those."""

    logs: Floats
    weights: Floats
    limit: float  # The chi-square within which a course is like another.

    @classmethod
    def of(cls, logs: Floats, counting: Floats, layout: Layout) -> "Courses":
        """`logs` and the variance that `counting` gives them are (regions, libraries)."""
        matrix, cells = layout.full.matrix, len(layout.cells)
        inverse = np.linalg.pinv(matrix)
        fitted = product(logs, inverse)
        excess = _USUAL_VARIANCE
        if df := layout.residual_df:
            squares = ((logs - product(fitted, matrix)) ** 2).sum(axis=1)
            variances = squares / special.chdtri(df, 0.5) - counting.mean(axis=1)
            excess = max(float(np.median(variances)), _LEAST_VARIANCE)
        return cls(
            fitted[:, :cells],
            1 / product(counting + excess, inverse[:cells] ** 2),
            float(special.chdtri(cells - 1, 1 - _STILL)),
        )

    @cached_property
    def levels(self) -> Floats:
        """Around each region's own mean."""
        return np.asarray(self.logs - self.logs.mean(axis=1, keepdims=True))

    @property
    def strongest(self) -> Bools | None:
        return strongest_together(self.logs, float(np.median((1 / self.weights).mean(axis=1))))

    def distances(self, centres: Floats) -> Floats:
        """(regions, centres): 1 is the edge of the noise. A constant difference is none."""
        weights, weighted = self.weights, self.weights * self.levels
        squares = product(np.c_[weights, -2 * weighted], np.c_[centres**2, centres])
        squares += (weighted * self.levels).sum(axis=1, keepdims=True)
        offsets = weighted.sum(axis=1, keepdims=True) - product(weights, centres)
        return np.asarray((squares - offsets**2 / weights.sum(axis=1, keepdims=True)) / self.limit)

    @property
    def distances_from_still(self) -> Floats:
        return self.distances(np.zeros((1, self.levels.shape[1])))[:, 0]

    @property
    def still(self) -> Bools:
        """The regions that do not change, as the logarithms stand."""
        return self.distances_from_still < 1

    @property
    def are_mostly_still(self) -> bool:
        return bool(self.still.mean() >= 0.5)

    def squares_of(self, shifts: Floats, layout: Layout) -> Floats:
        """The chi-square that these logarithms, as (regions, libraries), would give each region."""
        levels = product(shifts, np.linalg.pinv(layout.full.matrix)[: len(layout.cells)])
        return replace(self, logs=levels).distances_from_still * self.limit


@dataclass(frozen=True, eq=False)
class Groups:
    """Regions that share a course. Any such group could be the steady one."""

    courses: Courses
    centres: Floats
    distances: Floats  # (regions, groups)
    members: Bools

    @classmethod
    def of(cls, courses: Courses, eligible: Bools) -> "Groups":
        centres = _modes(courses, eligible)
        distances = courses.distances(centres)
        return cls(courses, centres, distances, (distances < 1) & eligible[:, None])

    @cached_property
    def sizes(self) -> Ints:
        return np.asarray(self.members.sum(axis=0))

    @property
    def are_large(self) -> Bools:
        return self.sizes >= max(_FEWEST, _SMALLEST_SHARE * len(self.members))

    @property
    def sharpness(self) -> Floats:
        """The share of each group's neighbourhood that lies within the noise."""
        return np.asarray(self.sizes / np.maximum((self.distances < NEAR).sum(axis=0), 1))

    def _apart_from(self, group: int) -> Ints:
        """Of each group's members, how many are well outside this one."""
        return np.asarray((self.members & (self.distances[:, [group]] > 2)).sum(axis=0))

    def only_exact(self) -> Bools | None:
        """The one group that noise alone spreads, if there is one. Real changes vary in size."""
        exact = np.flatnonzero(self.are_large & (self.sharpness >= _EXACT))
        if not len(exact):
            return None
        best = int(exact[self.sizes[exact].argmax()])
        rivals = (self.sharpness >= _EXACT - _DOUBT) & (self._apart_from(best) > self.sizes / 2)
        return None if (rivals & self.are_large).any() else self.members[:, best]

    def likeliest(self, has_replicates: bool) -> Bools | None:
        """One that the others leave in all directions, or a sharp one twice any other's size."""
        sizes, still, is_sharp = self.sizes, self.courses.still, self.sharpness >= _SHARP
        # A group that fades into its neighbours may only refine what the typical region says.
        refines = has_replicates & (self.members[still].sum(axis=0) >= sizes / 2)
        likely = np.flatnonzero(self.are_large & (is_sharp | refines))
        if not len(likely):
            return None
        leans = np.array([self._lean(it) for it in likely.tolist()])
        central = likely[leans.argmin()]
        # Between two cells there are only two directions, and any group has others on both sides.
        is_central = self.centres.shape[1] > 2 and leans.min() <= _CENTRAL
        if is_central and sizes[central] >= max(sizes.max(), still.sum()) / 2:
            return self.members[:, central]
        largest = int(sizes.argmax())
        rival = max(self._apart_from(largest).max(), still.sum())
        return (
            self.members[:, largest] if is_sharp[largest] and sizes[largest] >= 2 * rival else None
        )

    def _lean(self, group: int) -> float:
        """0 if the other regions leave the group evenly in all directions, and 1 if in one."""
        steps = self.courses.levels[self.distances[:, group] > NEAR] - self.centres[group]
        directions = steps / (np.linalg.norm(steps, axis=1, keepdims=True) + 1e-9)
        return float(np.linalg.norm(directions.sum(axis=0))) / max(len(steps), 1)


def _modes(courses: Courses, eligible: Bools) -> Floats:
    """The courses around which regions gather, by mean shift."""
    starts = np.flatnonzero(eligible)
    centres = courses.levels[starts[spread_sample(len(starts), _STARTS)]]
    precision = courses.weights.sum(axis=1, keepdims=True) * eligible[:, None]
    for _ in range(_ROUNDS):
        near = np.exp(-2 * np.minimum(courses.distances(centres), 20)) * precision
        centres = product(near.T, courses.levels.T) / near.sum(axis=0)[:, None]
    return centres


def product(rows: Floats, others: Floats) -> Floats:
    """Unlike BLAS, einsum starts no threads of its own."""
    return np.asarray(np.einsum("ik,jk->ij", rows, others))
