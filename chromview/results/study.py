"""Everything that views, figures and analyses draw on, loaded once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from chromview.project import Project, Run
from chromview.project.folder import PathLike
from chromview.results.boundaries import Boundaries
from chromview.results.boundary_lists import BOUNDARIES
from chromview.results.change_lists import CHANGES
from chromview.results.changes import Changes
from chromview.results.cluster_lists import CLUSTERS
from chromview.results.clusters import Clusters
from chromview.results.kind import Result, ResultKind
from chromview.results.showing import Part, Showing, choose_parts, parts_of
from chromview.results.staleness import named
from chromview.results.wording import capitalized
from chromview_core.design import Kind, Sample
from chromview_core.errors import Damaged, InputError
from chromview_core.messages import mention_run
from chromview_core.runtime import Runtime

RESULT_KINDS: dict[str, ResultKind[Any]] = {
    "chromtime": BOUNDARIES,
    "timeless": CLUSTERS,
    "changes": CHANGES,
}


@dataclass(frozen=True, eq=False)
class Study:
    project: Project
    boundaries: tuple[Boundaries, ...]  # One for each assay and condition that has been called.
    clusters: Clusters | None
    genes: pl.DataFrame | None  # A row per transcript, as `io.annotation.genes` gives them.
    run_ids: tuple[str, ...] = ()  # Of the results, in an order that loads the same ones again.
    showing: Showing = field(default_factory=Showing)
    changes: tuple[Changes, ...] = ()  # One for each assay; regions with replicates come first.

    @classmethod
    def load(
        cls, project: Project | PathLike, runs: Sequence[str] = (), preferred: Sequence[str] = ()
    ) -> "Study":
        """The latest results, except where one of `runs` (ids or numbers) has its own.

        Results that the project's samples contradict are left out, unless they are among `runs`.
        `preferred` runs come before the latest too, but only while the samples agree with them.
        """
        if not isinstance(project, Project):
            project = Project.open(project)
        asked = [project.run(name) for name in runs]
        ordered = [*project.runs, *map(project.run, preferred), *asked]
        parts = parts_of(project, ordered, RESULT_KINDS)
        showing = choose_parts(project, parts, [run.id for run in asked])
        loaded: dict[str, list[Any]] = {engine: [] for engine in RESULT_KINDS}
        for part, result in showing.shown:
            loaded[part.run.engine].append(result)
        shown = {part.run.id for part, _ in showing.shown}
        latest_first = dict.fromkeys(run.id for run in reversed(ordered) if run.id in shown)
        try:
            genes = [table for _, table in _tables(project, "genes")]
        except Damaged as error:  # The project must open, or the file could not be located.
            cause = f"the stored gene annotation is damaged ({error})"
            genes, showing = [], replace(showing, damaged={**showing.damaged, "genes": cause})
        return cls(
            project,
            tuple(loaded["chromtime"]),
            next(iter(loaded["timeless"]), None),
            pl.concat(genes) if genes else None,
            tuple(reversed(latest_first)),
            showing,
            tuple(
                sorted(
                    loaded["changes"], key=lambda it: (it.unit != "regions", not it.has_replicates)
                )
            ),
        )

    def lacking(self, results: str, engine: str) -> InputError:
        cause = f"this project has no {results}; run " + mention_run(engine) + " first"
        return InputError(cause, self.project.folder)

    def methods(self, run: Run) -> str:
        """A run's paragraph, with what the user has chosen since."""
        shown = self.clusters
        return shown.methods if shown and shown.run.id == run.id else run.methods

    def stale(self, runtime: Runtime | None = None) -> dict[str, str]:
        """Why each run that is shown, or is left out for it, is stale. Reads touched inputs."""
        parts = [*(part for part, _ in self.showing.shown), *self.showing.left_out]
        return _reasons(parts, self.project.changed_inputs(runtime))

    def warnings(self, runtime: Runtime | None = None) -> list[str]:
        """A sentence for each run that is stale or damaged."""
        left_out = {part.run.id for part in self.showing.left_out}
        effects = {True: "Its results are left out until it is run again", False: "Run it again"}
        stale = [
            f"Run {run} is stale: {why}. {effects[run in left_out]}."
            for run, why in self.stale(runtime).items()
        ]
        return stale + [
            f"{capitalized(it)}, and is left out." for it in self.showing.damaged.values()
        ]

    def of(self, engine: str) -> list[Result]:
        """The parts of that engine's runs that are shown."""
        every: list[Result | None] = [*self.boundaries, self.clusters, *self.changes]
        return [it for it in every if it is not None and it.run.engine == engine]

    def tables(self, kind: Kind) -> list[tuple[Sample, pl.DataFrame]]:
        """The project's copy of each included peaks, genes, loops or expression file."""
        return _tables(self.project, kind)


def as_study(project: Study | Project | PathLike, runs: Sequence[str] = ()) -> Study:
    """A study is taken as it is, unless other `runs` are asked for."""
    if isinstance(project, Study):
        return Study.load(project.project, runs) if runs else project
    return Study.load(project, runs)


def stale_runs(project: Project, runtime: Runtime | None = None) -> dict[str, str]:
    """Why each stale run of the project is. Analyses are stale with the runs that they analysed."""
    stale = _reasons(parts_of(project, project.runs, RESULT_KINDS), project.changed_inputs(runtime))
    for run in project.runs:
        if sources := [it for it in run.parameters.get("runs", ()) if it in stale]:
            stale[run.id] = f"it analysed {' and '.join(sources)}"
    return stale


def _reasons(parts: Sequence[Part], changed: Mapping[str, Sequence[Path]]) -> dict[str, str]:
    reasons: dict[str, list[str]] = {}
    for part in parts:
        files = changed.get(part.run.id, ())
        edited = [f"the content of {named(files)} has changed"] if files else []
        reasons.setdefault(part.run.id, []).extend([*part.difference.reasons, *edited])
    return {run: "; ".join(dict.fromkeys(own)) for run, own in reasons.items() if own}


def _tables(project: Project, kind: Kind) -> list[tuple[Sample, pl.DataFrame]]:
    found = ((sample, project.library.table(sample)) for sample in project.design.select(kind))
    return [(sample, table) for sample, table in found if table is not None]
