"""Several analyses of a study at once, each on all of its assays or clusterings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from chromview.results.study import Study
from chromview.workflows.analyses import ANALYSES, Finding, MissingData
from chromview_core.analysis.significance import ALPHA
from chromview_core.errors import InputError
from chromview_core.runtime import Progress, Runtime

CORRECTION = (
    "Within each table, p-values were corrected by the method of Benjamini and Hochberg, and "
    f"q ≤ {ALPHA} was taken as significant."
)


@dataclass(frozen=True, eq=False)
class Batch:
    findings: Mapping[str, Sequence[Finding]]  # By the analysis's name; one for each choice.
    skipped: Mapping[str, str] = field(default_factory=dict)  # What each of the others needs.

    @property
    def methods(self) -> str:
        return " ".join([*(ANALYSES[name].method for name in self.findings), CORRECTION])


def run_batch(study: Study, names: Sequence[str], runtime: Runtime) -> Batch:
    """Without `names`, all that the data allow. A named analysis that lacks data is an error."""
    if unknown := [name for name in names if name not in ANALYSES]:
        raise InputError(f"there is no analysis {unknown[0]}; choose from {', '.join(ANALYSES)}")
    chosen = list(dict.fromkeys(names or ANALYSES))
    findings: dict[str, list[Finding]] = {}
    skipped: dict[str, str] = {}
    for number, name in enumerate(chosen):
        analysis = ANALYSES[name]
        inner = _as_one_stage(runtime, Progress(analysis.title, number / len(chosen)))
        try:
            choices = analysis.choices(study)
        except MissingData as lack:
            choices, skipped[name] = [], str(lack)
        for choice in choices:
            try:
                finding = analysis.run(study, choice, inner)
            except MissingData as lack:
                skipped[f"{name} ({choice})" if len(choices) > 1 else name] = str(lack)
            else:
                findings.setdefault(name, []).append(finding)
        if names and name not in findings:
            raise MissingData(f"{name} cannot run yet: {list(skipped.values())[-1]}")
    return Batch(findings, skipped)


def _as_one_stage(runtime: Runtime, progress: Progress) -> Runtime:
    return replace(runtime, progress=lambda _: runtime.progress(progress))
