"""How the samples that a run came from differ from the project's."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from chromview.project import Run
from chromview.project.renaming import LABELS, Renaming, is_measurement
from chromview.results.kind import Key, ResultKind
from chromview_core.assays import is_blacklist
from chromview_core.design import Design, Kind, Sample
from chromview_core.errors import InputError

_Rows = dict[tuple[Path, str, int], Sample]

_NAMED = 3


@dataclass(frozen=True)
class Difference:
    """Results that the samples contradict are left out of a study. Other stale ones are flagged."""

    reasons: tuple[str, ...] = ()
    contradicts: bool = False
    renaming: Renaming = Renaming()  # noqa: RUF009 (it is frozen)


def compare_designs(run: Run, now: Design, kind: ResultKind[Any], key: Key) -> Difference:
    """For one part of a run."""
    covers = partial(kind.covers, key)
    used = {(it.file, it.column) for it in run.design}
    then, current = _rows(run.basis), _rows(now)
    before = {row: it for row, it in then.items() if row[:2] in used and covers(it)}
    pairs = [(it, current[row]) for row, it in before.items() if row in current]
    gone = [it for row, it in before.items() if row not in current]
    if lost := [it for it in gone if is_measurement(it)]:
        return Difference((f"{named(lost)} left the samples",), True)
    renaming = Renaming.between([pair for pair in pairs if is_measurement(pair[0])])
    if reason := _contradiction(run.basis, now, pairs, renaming, kind.ignores):
        return Difference((reason,), True)
    groups = {(new.kind, new.assay) for _, new in pairs} | {(it.kind, it.assay) for it in gone}
    groups |= _annotation_for({old.kind for old, _ in pairs}, now, kind.takes)
    added = [
        it
        for row, it in current.items()
        if row not in before
        and (it.kind, it.assay) in groups
        and covers(renaming.inverse().sample(it))
        and not (row in then and _same_place(renaming.sample(then[row]), it))
    ]
    reasons = [f"{named(gone)} left the samples"] if gone else []
    reasons += [f"{named(added)} joined the samples"] if added else []
    if kind.pools_lanes and _pools([old for old, _ in pairs]) != _pools([new for _, new in pairs]):
        reasons.append("other samples are now lanes of one replicate")
    return Difference(tuple(reasons), False, renaming)


def _pools(samples: Sequence[Sample]) -> set[frozenset[tuple[Path, str]]]:
    libraries = Design(tuple(filter(is_measurement, samples))).lanes()
    return {frozenset((it.file, it.column) for it in lanes) for lanes in libraries}


def _annotation_for(used: set[Kind], now: Design, takes: Collection[Kind]) -> set[tuple[Kind, str]]:
    """The kinds and assays that a run on these kinds would take today, had it any or not."""
    is_masked = bool(used & {"reads", "signal", "table"})
    kinds = {*takes, "genes"} if "expression" in used else takes  # They place its rows.
    return {
        (it.kind, it.assay)
        for it in now
        if it.kind in kinds or (is_masked and it.kind == "peaks" and is_blacklist(it.assay))
    }


def named(things: Sequence[Sample] | Sequence[Path]) -> str:
    names = [it.name if isinstance(it, Path) else it.column or it.file.name for it in things]
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def _rows(design: Design) -> _Rows:
    """A file may stand on several rows, as a start that two conditions share does."""
    seen, rows = Counter[tuple[Path, str]](), {}
    for sample in design.select():
        seen[sample.file, sample.column] += 1
        rows[sample.file, sample.column, seen[sample.file, sample.column]] = sample
    return rows


def _same_place(one: Sample, other: Sample) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in ("kind", *LABELS))


def _contradiction(
    then: Design,
    now: Design,
    pairs: Sequence[tuple[Sample, Sample]],
    renaming: Renaming,
    ignored: Collection[str],
) -> str:
    compared = [
        it.name for it in fields(Sample) if it.compare and it.name not in ("parent", *ignored)
    ]
    for old, new in pairs:
        expected = renaming.sample(old) if is_measurement(old) else old
        for name in compared:
            if getattr(expected, name) != getattr(new, name):
                return f"the {name.replace('_', ' ')} of {named([new])} has changed"
    course = [pair for pair in pairs if pair[0].time and pair[0].kind != "peaks"]
    old_steps = _steps(then, [old for old, _ in course], renaming.labels["time"])
    if old_steps != _steps(now, [new for _, new in course], {}):
        return "the order of its samples in time has changed"
    return ""


def _steps(
    design: Design, samples: Sequence[Sample], names: Mapping[str, str]
) -> set[tuple[str, str]]:
    try:
        lineage = design.lineage_of(Design(tuple(samples)))
    except InputError:  # The parents make no tree, so the run was given a lineage of its own.
        return set()
    times = [names.get(time, time) for time in lineage.times]
    return {(times[parent], times[child]) for parent, child in lineage.edges}


def with_current_rows(run: Run, now: Design, renaming: Renaming) -> Run:
    """The run as it would have been recorded under today's names and replicates."""
    current = _rows(now)

    def row(key: tuple[Path, str, int], sample: Sample) -> Sample:
        today = current.get(key, sample)
        return replace(renaming.sample(sample), replicate=today.replicate, batch=today.batch)

    design = Design(tuple(row(key, it) for key, it in _rows(run.design).items()))
    return replace(
        run, design=design, arguments=run.arguments and renaming.arguments(run.arguments)
    )
