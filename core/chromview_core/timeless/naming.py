"""A stable order and a readable name for each cluster, from its mean fold changes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chromview_core.arrays import Floats, Ints
from chromview_core.lineage import Lineage

_REPRESSIVE = re.compile(r"h3k27me[23]|h3k9me[23]|h4k20me3|h2ak119ub", re.IGNORECASE)
_SMALLEST_CHANGE = 0.3  # In log2 units.
_MINOR = 0.45  # A change under this share of a cluster's largest goes unmentioned.


@dataclass(frozen=True)
class Layout:
    """Features run over sides, within those over marks, and within those over edges."""

    sides: tuple[str, ...]
    marks: tuple[str, ...]
    lineage: Lineage


@dataclass(frozen=True)
class _Reading:
    words: str
    detail: str  # The largest log2 change, which tells it from a cluster with the same words.
    place: tuple[float, ...]


def name_clusters(changes: Floats, layout: Layout, has_noise: bool) -> tuple[Ints, list[str]]:
    """The order of the rows of `changes` (K, features), and their names in that order.

    Rises come before falls and early before late; then the steady clusters, and noise last.
    """
    ordinary = changes[: len(changes) - has_noise]
    readings = [
        _read(row.reshape(len(layout.sides), len(layout.marks), -1), layout) for row in ordinary
    ]
    order = sorted(range(len(readings)), key=lambda number: readings[number].place)
    names = _distinguish([readings[number] for number in order])
    return np.array(order + [len(order)] * has_noise), names + ["noise"] * has_noise


def _read(changes: Floats, layout: Layout) -> _Reading:
    side, mark, edge = np.unravel_index(np.abs(changes).argmax(), changes.shape)
    strongest = changes[side, mark, edge]
    active = [not _REPRESSIVE.search(name) for name in layout.marks]
    course, subject = changes[:, mark], f"{layout.marks[mark]} "
    if any(active):
        together = changes[:, active].mean(axis=1)
        if np.abs(together).max() >= max(_SMALLEST_CHANGE, 0.4 * abs(strongest)):
            course, subject = together, ""
    threshold = max(_SMALLEST_CHANGE, _MINOR * np.abs(course).max())
    events = [_events(values, threshold) for values in course]
    detail = f"{layout.marks[mark]} {strongest:+.1f}".replace(" -", " −")
    if not any(events):
        return _Reading("steady", detail, (2, -abs(strongest)))
    phrases = [_phrase(moves, layout.lineage) for moves in events]
    if len(set(phrases)) == 1 or (all(events) and set(events[0]) & set(events[1])):
        words = subject + phrases[int(np.abs(course).max(axis=1).argmax())]
    else:
        sides = layout.sides if len(set(layout.sides)) > 1 else ("left", "right")
        told = zip(sides, phrases, strict=True)
        words = "; ".join(f"{name} {subject}{phrase}" for name, phrase in told if phrase)
    first_edge, rises = min(move for moves in events for move in moves)
    return _Reading(words, detail, (not rises, first_edge, -np.abs(course).max()))


def _events(values: Floats, threshold: float) -> list[tuple[int, bool]]:
    """The edges of the two largest changes, in time order, and whether each is a rise."""
    largest = np.argsort(-np.abs(values), kind="stable")[:2].tolist()
    return sorted(
        (edge, bool(values[edge] > 0)) for edge in largest if abs(values[edge]) >= threshold
    )


def _phrase(events: Sequence[tuple[int, bool]], lineage: Lineage) -> str:
    parts = [f"{'up' if rises else 'down'} at {lineage.times[edge + 1]}" for edge, rises in events]
    if len(events) == 2 and events[0][1] == events[1][1]:
        return f"{parts[0]} and {lineage.times[events[1][0] + 1]}"
    return ", ".join(parts)


def _distinguish(readings: Sequence[_Reading]) -> list[str]:
    shared = Counter(reading.words for reading in readings)
    seen: Counter[str] = Counter()
    names = []
    for reading in readings:
        name = reading.words + (f" ({reading.detail})" if shared[reading.words] > 1 else "")
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return names
