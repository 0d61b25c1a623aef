"""Time points, their order, and which derives from which."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from chromview_core import limits
from chromview_core.errors import InputError

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "hpf", "hpi"), 3600),
    **dict.fromkeys(("d", "day", "days", "dpf", "dpi"), 86400),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks"), 7 * 86400),
    **dict.fromkeys(("mo", "month", "months"), 30 * 86400),
}
_COUNTERS = ("", "t", "tp", "time", "e", "p", "zt", "ct", "stage")
_TIME = re.compile(r"([a-z]*)[ _]?(-?\d+(?:[.,]\d+)?)[ _]?([a-z]*)")


def read_time(label: str) -> tuple[str, float] | None:
    """A label's scale and its value on that scale, or None if it is no time."""
    match = _TIME.fullmatch(label.strip().lower())
    if match is None:
        return None
    before, number, after = match.groups()
    value = float(number.replace(",", "."))
    unit = after or before
    if unit in _SECONDS and (not after or before in ("", "t")):
        return "seconds", value * _SECONDS[unit]
    return (before, value) if not after and before in _COUNTERS else None


def order_times(labels: Iterable[str]) -> tuple[str, ...]:
    """Distinct labels: by value if all read as times on one scale, otherwise as given."""
    distinct = tuple(dict.fromkeys(labels))
    times = {label: time for label in distinct if (time := read_time(label))}
    scales = {scale for scale, value in times.values() if value != 0}  # Zero needs no unit.
    if len(times) < len(distinct) or len(scales) > 1:
        return distinct
    return tuple(sorted(distinct, key=lambda label: times[label][1]))


@dataclass(frozen=True)
class Lineage:
    """A tree of time points. Each comes after its parent, so the root is first, with parent -1."""

    times: tuple[str, ...]
    parents: tuple[int, ...]

    def __post_init__(self) -> None:
        limits.require_at_most(len(self.times), limits.TIME_POINTS, "time points")

    @classmethod
    def chain(cls, times: Sequence[str]) -> "Lineage":
        return cls(tuple(times), tuple(range(-1, len(times) - 1)))

    @classmethod
    def from_parents(cls, times: Sequence[str], parent_of: Mapping[str, str]) -> "Lineage":
        """The tree in which exactly one of `times` has no entry in `parent_of`."""
        for time, parent in parent_of.items():
            if parent not in times:
                raise InputError(f"the parent of {time}, {parent}, is not a time point")
        roots = [time for time in times if time not in parent_of]
        if len(roots) > 1:
            raise InputError(f"the lineage has more than one start: {', '.join(roots)}")
        ordered, waiting = roots, [time for time in times if time in parent_of]
        while waiting:
            ready = next((time for time in waiting if parent_of[time] in ordered), None)
            if ready is None:
                raise InputError(f"the lineage has a cycle among {', '.join(waiting)}")
            waiting.remove(ready)
            ordered.append(ready)
        parents = [ordered.index(parent_of[time]) if time in parent_of else -1 for time in ordered]
        return cls(tuple(ordered), tuple(parents))

    @classmethod
    def parse(cls, text: str) -> "Lineage":
        """Read `A>B>C,B>D`."""
        paths = [[time.strip() for time in path.split(">")] for path in text.split(",")]
        if not all(all(path) for path in paths):
            raise InputError(f"the lineage {text!r} has an empty name; write it as A>B>C,B>D")
        parent_of: dict[str, str] = {}
        for parent, child in (edge for path in paths for edge in pairwise(path)):
            set_parent(parent_of, child, parent)
        return cls.from_parents(list(dict.fromkeys(t for path in paths for t in path)), parent_of)

    @property
    def edges(self) -> tuple[tuple[int, int], ...]:
        """(parent, child) indices. Edge `i` leads to time point `i + 1`."""
        return tuple((parent, child) for child, parent in enumerate(self.parents) if parent >= 0)

    @property
    def is_chain(self) -> bool:
        return all(parent == child - 1 for parent, child in self.edges)

    def restricted_to(self, kept: Iterable[str]) -> "Lineage":
        """The tree over some time points, each deriving from its nearest kept ancestor."""
        wanted = set(kept)
        parent_of = {}
        for time, parent in zip(self.times, self.parents, strict=True):
            while parent >= 0 and self.times[parent] not in wanted:
                parent = self.parents[parent]
            if time in wanted and parent >= 0:
                parent_of[time] = self.times[parent]
        return Lineage.from_parents([time for time in self.times if time in wanted], parent_of)

    def __str__(self) -> str:
        text = self.times[0] if self.times else ""
        for parent, child in self.edges:
            start = "" if parent == child - 1 else f",{self.times[parent]}"
            text += f"{start}>{self.times[child]}"
        return text


def set_parent(parent_of: dict[str, str], child: str, parent: str) -> None:
    if parent_of.setdefault(child, parent) != parent:
        raise InputError(f"{child} has two parents in the lineage: {parent_of[child]} and {parent}")
