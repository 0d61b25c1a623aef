"""Several analyses of a study at once, each on all of its assays or clusterings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from polars.exceptions import PanicException

from chromview.results.caching import Value
from chromview.results.sets import load_set
from chromview.results.study import Study
from chromview.workflows.analyses import ANALYSES, Analysis, Finding, MissingData, lists
from chromview.workflows.analyses.lists import offers
from chromview.workflows.analyses.subjects import LONE, lone_assays
from chromview_core.analysis.significance import ALPHA
from chromview_core.errors import Cancelled, InputError, explain
from chromview_core.runtime import Runtime

CORRECTION = (
    "In tests of overlap, p-values were widened by the likeness of neighbouring regions. "
    "Within each table, p-values were corrected by the method of Benjamini and Hochberg, and "
    f"q ≤ {ALPHA} was taken as significant."
)


@dataclass(frozen=True, eq=False)
class Batch:
    findings: Mapping[str, Sequence[Finding]]  # By the analysis's name; one for each choice.
    skipped: Mapping[str, str] = field(default_factory=dict)  # What each of the others needs.
    sets: Sequence[str] = ()  # The saved sets that were asked for.
    stratified: bool = True

    @property
    def methods(self) -> str:
        each = dict.fromkeys(ANALYSES[name].method for name in self.findings)
        return " ".join([*each, self.common_methods])

    @property
    def common_methods(self) -> str:
        sources = (it.sources for findings in self.findings.values() for it in findings)
        parts = [*dict.fromkeys(sources), CORRECTION, lists.UNSTRATIFIED * (not self.stratified)]
        return " ".join(filter(None, parts))


def run_batch(
    study: Study,
    names: Sequence[str],
    runtime: Runtime,
    sets: Sequence[str] = (),
    stratified: bool = True,
) -> Batch:
    """Without `names`, all that the data allow. A named analysis that lacks data is an error.

    One that fails is listed as skipped, with the cause, and the others go on.
    """
    chosen = _chosen(study, names, sets, stratified)
    findings: dict[str, list[Finding]] = {}
    skipped = dict.fromkeys(lone_assays(study), f"it {LONE}")
    for name, outcomes in _outcomes(study, chosen, runtime).items():
        errors = {label: it for label, it in outcomes.items() if isinstance(it, Exception)}
        skipped |= {label: _cause(error) for label, error in errors.items()}
        if found := [it for it in outcomes.values() if isinstance(it, Finding)]:
            findings[name] = found
        elif names and all(isinstance(it, MissingData) for it in errors.values()):
            raise MissingData(f"{name} cannot run yet: {list(errors.values())[-1]}")
    return Batch(findings, skipped, sets, stratified)


def _chosen(
    study: Study, names: Sequence[str], sets: Sequence[str], stratified: bool
) -> dict[str, Analysis[Any]]:
    if unknown := [name for name in names if name not in ANALYSES]:
        raise InputError(f"there is no analysis {unknown[0]}; choose from {', '.join(ANALYSES)}")
    if sets and (others := [name for name in names if name not in lists.NAMES]):
        raise InputError(f"{others[0]} takes no set; these do: {', '.join(lists.NAMES)}")
    for name in sets:
        load_set(study.project, name)  # A misspelt one is refused before any work.
    offered = [offers.of_set(study, name) for name in dict.fromkeys(sets)]
    of_sets = [name for name in lists.NAMES if name != "enrichment"]
    chosen = {name: ANALYSES[name] for name in names or (of_sets if sets else ANALYSES)}
    for name in set(chosen).intersection(lists.NAMES):
        analysis = lists.taking(chosen[name], offered) if sets else chosen[name]
        chosen[name] = analysis if stratified else lists.unstratified(analysis)
    return chosen


def _outcomes(
    study: Study, chosen: Mapping[str, Analysis[Any]], runtime: Runtime
) -> dict[str, dict[str, Finding | Exception]]:
    """By the analysis's name, and then by a label for each of its choices."""
    outcomes: dict[str, dict[str, Finding | Exception]] = {name: {} for name in chosen}
    units, ahead = [], []
    for name, analysis in chosen.items():
        choices = _attempt(partial(analysis.choices, study))
        if isinstance(choices, Exception):
            outcomes[name][name] = choices
            continue
        units += [(name, it, name + f" ({it})" * (len(choices) > 1)) for it in choices]
        if analysis.prepare:  # If that fails, each choice meets the cause on its own.
            ahead.append(partial(analysis.prepare, study, analysis.subjects(study)))

    def find(name: str, choice: str, inner: Runtime) -> Finding:
        finding = chosen[name].run(study, choice, inner)
        finding.draw()  # Kept for later, where a failure would take the whole report with it.
        return finding

    jobs: list[Callable[[Runtime], Any]] = [*ahead, *(partial(find, *it[:2]) for it in units)]
    found = replace(runtime, executor=None).distribute(
        lambda job, inner: _attempt(partial(job, inner)), jobs, "Analysing"
    )
    for (name, _, label), outcome in zip(units, found[len(ahead) :], strict=True):
        outcomes[name][label] = outcome
    return outcomes


def _attempt(work: Callable[[], Value]) -> Value | Exception:
    try:
        return work()
    except Cancelled:
        raise
    except Exception as error:
        return error
    except PanicException as panic:  # Which polars does not derive from Exception.
        return RuntimeError(str(panic))


def _cause(error: Exception) -> str:
    bug = f"it failed through a fault in chromview ({type(error).__name__}: {error})"
    return explain(error) or bug
