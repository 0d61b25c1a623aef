"""Running the downstream analyses of a project, and keeping their tables and figures as a run."""

import errno
import operator
import shlex
import shutil
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from chromview.figures.export import WORTH_A_WORKER, save_pages
from chromview.project import Project, change_project
from chromview.project.disk import replacing
from chromview.project.folder import PathLike, absolute
from chromview.project.tables import save_table, write_tsv
from chromview.results.study import Study
from chromview.workflows.analyses import Finding, MissingData, lists
from chromview.workflows.analyses.batch import Batch, run_batch
from chromview.workflows.report import write_report
from chromview_core.design import Design, Kind
from chromview_core.processes import worker_pool
from chromview_core.runtime import Runtime

REPORT_FILE = "report.html"
_NAMES_OF_LISTS = ("cluster", "cluster_name", "dynamic", "change")


@dataclass(frozen=True, eq=False)
class Analyzed:
    project: Project
    folder: Path | None  # Of the new run; None if the project is read-only.
    findings: Mapping[str, Sequence[Finding]]  # By name; one for each assay or clustering.
    skipped: Mapping[str, str]  # What each analysis that could not run needs.


def analyze(
    project: Project | PathLike,
    names: Sequence[str] = (),
    *,
    runs: Sequence[str] = (),
    sets: Sequence[str] = (),
    stratified: bool = True,
    report: PathLike | None = None,
    warn: Callable[[str], object] = warnings.warn,
    runtime: Runtime | None = None,
) -> Analyzed:
    """Run the named analyses, by default all that the data allow, on the latest results or `runs`.

    The new run holds `NAME.tsv` and `NAME.pdf` for each, and a report. That also goes to `report`,
    even if the project is read-only. `warn` hears of stale runs.

    With `sets`, the analyses of lists are run on those saved sets alone. Without `stratified`,
    their tests are Fisher's ordinary one.
    """
    runtime = runtime or Runtime()
    study = Study.load(project, [runs] if isinstance(runs, str) else runs)
    for warning in study.warnings(runtime):
        warn(warning)
    names, sets = ([it] if isinstance(it, str) else it for it in (names, sets))
    batch = run_batch(study, names, runtime, sets, stratified)
    if not batch.findings:
        cause = "there is nothing to analyse yet; run `chromview chromtime` or `chromview timeless`"
        if study.run_ids or sets:
            needs = (f"\n  {names}: {need}" for need, names in names_by_need(batch.skipped).items())
            cause = "no analysis could be run." + "".join(needs)
        raise MissingData(cause, study.project.folder)
    try:
        saved = save_batch(study, batch, runtime, with_report=True)
    except OSError as error:
        if report is None or error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        write_report(study, report, runtime, batch)
        warn("The project is read-only, so the tables and figures were not saved in it.")
        return Analyzed(study.project, None, batch.findings, batch.skipped)
    folder = saved.run_folder(saved.runs[-1])
    if report is not None:
        with replacing(absolute(report)) as scratch:
            shutil.copyfile(folder / REPORT_FILE, scratch)
    return Analyzed(saved, folder, batch.findings, batch.skipped)


def names_by_need(skipped: Mapping[str, str]) -> dict[str, str]:
    """Analyses that lack the same thing are listed together."""
    return {
        need: ", ".join(name for name, own in skipped.items() if own == need)
        for need in skipped.values()
    }


def save_batch(study: Study, batch: Batch, runtime: Runtime, with_report: bool = False) -> Project:
    sources, folder = study.run_ids, study.project.folder
    words = ["chromview", "analyze", str(folder), *batch.findings]
    words += [word for run in sources for word in ("--run", run)]
    words += [f"--set={name}" for name in batch.sets] + ["--unstratified"] * (not batch.stratified)
    with change_project(folder, runtime) as change:
        report = partial(write_report, study, change.run_folder / REPORT_FILE, batch=batch)
        jobs: list[Callable[[Runtime], None]] = [
            partial(_write_figures, batch, change.run_folder, runtime.threads > 1)
        ]
        jobs += [partial(_write_tables, batch, change.run_folder), *[report] * with_report]
        stage = "Writing the report" if with_report else "Writing the results"
        replace(runtime, executor=None).distribute(operator.call, jobs, stage)
        clusterings = study.clusters.clusterings if study.clusters else {}
        parameters = {
            "analyses": list(batch.findings),
            "runs": sources,
            "sets": list(batch.sets),
            "stratified": batch.stratified,
            "clusters": {name: clustering.k for name, clustering in clusterings.items()},
            "peak_columns": _write_peak_columns(study, batch, change.run_folder),
        }
        change.add_run(
            "analyze",
            _annotation_used(study, batch),
            parameters,
            command=shlex.join(words),
            methods=batch.methods,
            notes=[f"Skipped {name}: {need}" for name, need in batch.skipped.items()],
        )
        return change.commit()


def _about(finding: Finding) -> list[pl.Expr]:
    subject = finding.subject.items()
    return [pl.lit(value).alias(key) for key, value in subject if value or key == "assay"]


def _write_figures(batch: Batch, folder: Path, has_spare_core: bool, runtime: Runtime) -> None:
    """A PDF for each analysis, with a page for each assay or clustering."""
    pages = sum(map(len, batch.findings.values()))
    with worker_pool(has_spare_core and pages >= WORTH_A_WORKER) as call:
        for done, (name, findings) in enumerate(batch.findings.items()):
            runtime.report("Drawing", done / len(batch.findings))
            save_pages([it.draw() for it in findings], folder / f"{name}.pdf", call)


def _write_tables(batch: Batch, folder: Path, runtime: Runtime) -> None:
    """One file holds the rows of all assays or clusterings, which its first columns name."""
    for name, findings in batch.findings.items():
        runtime.report("Writing the tables")
        files: dict[str, list[pl.DataFrame]] = {}
        for finding in findings:
            extras = {f"{name}-{extra}": table for extra, table in finding.extras.items()}
            for stem, table in ({name: finding.table} | extras).items():
                files.setdefault(stem, []).append(table.select(*_about(finding), pl.all()))
        for stem, tables in files.items():
            whole = pl.concat(tables, how="diagonal_relaxed")
            naming = (*(key for it in findings for key in it.subject), *_NAMES_OF_LISTS)
            first = [it for it in dict.fromkeys(naming) if it in whole and name in lists.NAMES]
            whole = whole.select(*first, pl.exclude(first))
            write_tsv(
                whole.with_columns(pl.col(pl.Float64).round_sig_figs(6)), folder / f"{stem}.tsv"
            )


def _write_peak_columns(study: Study, batch: Batch, folder: Path) -> list[dict[str, Any]]:
    """What `results.agreement` needs to find the columns again."""
    entries = []
    for name, findings in batch.findings.items():
        for number, finding in enumerate(findings, 1):
            if finding.peak_columns is not None:
                key = finding.subject["assay"], finding.subject["condition"]
                own = next(it for it in study.boundaries if it.key == key)
                stem, columns = f"{name}-peaks-{number}", finding.peak_columns
                labels = own.peaks.select("block", "time", "chrom", "start", "end", "dynamic")
                save_table(labels.select(*_about(finding), pl.all(), *columns), folder, stem)
                entries.append(
                    {"calls": [own.run.id, *key], "table": stem, "columns": columns.columns}
                )
    return entries


def _annotation_used(study: Study, batch: Batch) -> Design:
    """The inputs that the run adds to those of the runs that it analyses."""
    kinds: list[Kind] = ["genes", "peaks", "expression"]
    if "gene-sets" in batch.findings:
        kinds.append("genesets")
    if "motifs" in batch.findings:
        kinds += ["motifs", "sequence"]
    known = study.project.manifest.inputs
    samples = study.project.design.select(*kinds)
    return Design(tuple(it for it in samples if it.file in known or it.file.exists()))
