"""Saying what each file is read as, without analysing or writing anything."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from chromview.project.controls import control_samples
from chromview.project.folder import PathLike, absolute_paths
from chromview.project.imports import SIGNAL_BIN_SIZE, Import
from chromview.workflows import library_checks
from chromview.workflows.inputs import load_genome
from chromview.workflows.replicate_correlation import (
    Agreement,
    Windows,
    compare_replicates,
    in_windows,
    replicate_groups,
)
from chromview_core.assays import Counting
from chromview_core.design import Design, Sample
from chromview_core.errors import InputError, explain
from chromview_core.genome import Genome
from chromview_core.io.annotation.expression import expression_by_gene
from chromview_core.io.annotation.tables import read_annotation
from chromview_core.io.detect import ORDER_LIST, SIZES, detect
from chromview_core.io.formats import whole_matrix
from chromview_core.io.headers import genome_from_headers
from chromview_core.io.report import FileReport
from chromview_core.io.survey import PassedOver
from chromview_core.io.text.table_dialects import SAMPLE_TABLE
from chromview_core.messages import mention
from chromview_core.runtime import Runtime
from chromview_core.sheets.proposal import propose
from chromview_core.sheets.sample_table import read_sample_table
from chromview_core.sheets.sheet import Sheet, read_sheet

_GOES_WITH_COUNTS = "give it together with the count table whose columns it describes"


@dataclass(frozen=True)
class FileCheck:
    """Either a `report`, or the `error` that kept the file from being read."""

    file: Path
    report: FileReport | None
    error: str | None = None
    design: Design | None = None  # This and what follows are set for a sheet or a folder.
    files: tuple["FileCheck", ...] = ()
    replicates: tuple[Agreement, ...] = ()
    scales: Mapping[Path, float] = field(default_factory=dict)  # As their spike-ins offer.
    passed_over: tuple[PassedOver, ...] = ()

    @property
    def errors(self) -> list[str]:
        """Its own, and those of a sheet's files."""
        return [entry.error for entry in (self, *self.files) if entry.error]

    def as_json(self) -> dict[str, Any]:
        if self.report is None:
            return {"file": str(self.file), "error": self.error}
        entry = {"file": str(self.file), **asdict(self.report)}
        del entry["extents"]
        if self.error:
            entry["error"] = self.error
        if self.report.kind == "reads":
            entry["depth"] = self.report.records
        if self.design is not None:
            entry["times"] = list(self.design.select().times)
            entry["samples"] = [_plain(asdict(sample)) for sample in self.design]
            entry["files"] = [
                file.as_json() | {"scale": self.scales.get(file.file)} for file in self.files
            ]
            entry["passed_over"] = [
                {"file": str(it.path), "reason": it.reason} for it in self.passed_over
            ]
            entry["replicates"] = [
                {
                    "files": [str(pair.first.file), str(pair.second.file)],
                    "correlation": pair.correlation,
                }
                for pair in self.replicates
            ]
        return entry


def _plain(cells: dict[str, Any]) -> dict[str, Any]:
    return {name: str(cell) if isinstance(cell, Path) else cell for name, cell in cells.items()}


def check(
    files: Iterable[PathLike] | PathLike,
    genome: Genome | PathLike | None = None,
    runtime: Runtime | None = None,
) -> list[FileCheck]:
    """Read each file whole. A folder is checked as the sheet that its file names suggest.

    A bad file does not stop the others from being checked; see `FileCheck.errors`.
    """
    runtime = runtime or Runtime()
    paths = [whole_matrix(path) for path in absolute_paths(files)]
    known = load_genome(genome) if genome else None
    done: dict[Path, FileCheck] = {}
    jobs = []
    for path in dict.fromkeys(paths):
        try:
            found = None if path.is_dir() else detect(path)
            if found is None or found.kind == "sheet":
                sheet = read_sheet(path) if found else propose([path]).settled(path)
                done[path] = _check_sheet(path, sheet, known, runtime)
            else:
                jobs.append(_Job(Sample(path, found.kind), known, notes=(found.note,)))
        except (InputError, OSError) as error:
            done[path] = FileCheck(path, None, explain(error))
    done |= {outcome.check.file: outcome.check for outcome in _run(jobs, runtime)}
    return [done[path] for path in paths]


@dataclass(frozen=True)
class _Job:
    sample: Sample
    genome: Genome | None
    is_replicate: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Outcome:
    check: FileCheck
    table: pl.DataFrame | None = None
    windows: Windows | None = None


def _check_sheet(path: Path, sheet: Sheet, genome: Genome | None, runtime: Runtime) -> FileCheck:
    design, notes = sheet.design, list(sheet.notes)
    if not len(design):
        reasons = map(str, sheet.passed_over[:20])
        raise InputError(
            "\n".join(["the folder holds no file that chromview reads", *reasons]), path
        )
    try:
        lineage = design.select().lineage()
    except InputError as error:
        raise InputError(error.cause, path) from None
    if not lineage.is_chain:
        notes.append(f"the lineage is {lineage}")
    genome = genome or (load_genome(sheet.genome) if sheet.genome else None)
    genome = genome or genome_from_headers(file for file in design.select().files if file.is_file())
    replicates = {row.file: row for group in replicate_groups(design) for row in group}
    if genome:
        notes.append(f"the genome is {genome.name}")
    elif replicates:
        notes.append("give a " + mention("genome") + " to have the replicates compared")
    samples = _each_file(design) | replicates
    jobs = [_Job(row, genome, row.file in replicates) for row in samples.values()]
    outcomes = dict(zip(samples, _run(jobs, runtime), strict=True))
    agreements = compare_replicates(design, lambda row: outcomes[row.file].windows, runtime)
    format = "folder" if path.is_dir() else ORDER_LIST if sheet.is_list else "sample sheet"
    report = FileReport("sheet", format, len(design), notes=tuple(notes))
    files = tuple(outcome.check for outcome in outcomes.values())
    checked = FileCheck(path, report, None, design, files, tuple(agreements))
    return _side_by_side(replace(checked, passed_over=sheet.passed_over), runtime)


def _each_file(design: Design) -> dict[Path, Sample]:
    # A file of loops is checked as loops, and not as the table of their counts.
    rows = (*design.select(), *design.select("loops"))
    samples = {row.file: row for row in rows}
    controls = control_samples(design.select())
    return samples | {row.file: row for row in controls if row.file not in samples}


def _side_by_side(sheet: FileCheck, runtime: Runtime) -> FileCheck:
    """With what only a comparison of its libraries shows."""
    assert sheet.design is not None and sheet.report is not None
    reports = {it.file: it.report for it in sheet.files if it.report}
    try:
        library_checks.require_same_chromosomes(sheet.design, reports)
        counts = library_checks.count_spike_ins(sheet.design, reports, runtime)
    except (InputError, OSError) as error:
        return replace(sheet, error=explain(error))
    files = tuple(
        replace(it, report=it.report and replace(it.report, spike_in=counts[it.file]))
        if it.file in counts
        else it
        for it in sheet.files
    )
    notes = (*sheet.report.notes, *library_checks.early_ends(sheet.design, reports))
    scales = library_checks.spike_in_scales(sheet.design, counts)
    return replace(sheet, report=replace(sheet.report, notes=notes), files=files, scales=scales)


def _run(jobs: Sequence[_Job], runtime: Runtime) -> list[_Outcome]:
    """Expression is matched to the first gene annotation among the files."""
    outcomes = runtime.distribute(_attempt, jobs, "Reading files")
    tables = {
        job.sample.kind: done.table for job, done in zip(jobs[::-1], outcomes[::-1], strict=True)
    }
    genes = tables.get("genes")
    for at, done in enumerate(outcomes):
        report = done.check.report
        if genes is not None and done.table is not None and report and report.kind == "expression":
            report = replace(
                report, notes=(*report.notes, str(expression_by_gene(done.table, genes)[1]))
            )
            outcomes[at] = replace(done, check=replace(done.check, report=report))
    return outcomes


def _attempt(job: _Job, runtime: Runtime) -> _Outcome:
    path, kind = job.sample.file, job.sample.kind
    table = windows = None
    try:
        if kind in ("peaks", "genes", "loops", "expression", "genesets", "motifs"):
            table, report = read_annotation(path, kind, job.genome, runtime)
        elif kind in ("reads", "signal"):
            windows, report = _read_track(job, runtime)
        else:
            report = _read_other(job, runtime)
    except (InputError, OSError) as error:
        return _Outcome(FileCheck(path, None, explain(error)))
    release = report.release and f"release {report.release}"
    report = replace(report, notes=tuple(filter(None, (*job.notes, release, *report.notes))))
    return _Outcome(FileCheck(path, report), table, windows)


def _read_track(job: _Job, runtime: Runtime) -> tuple[Windows | None, FileReport]:
    path, genome = job.sample.file, job.genome
    if job.sample.kind == "signal":
        from chromview_core.io.signal.tracks import bin_signal, check_signal

        if not (genome and job.is_replicate):
            return None, check_signal(path, genome, runtime)
        means, report = bin_signal(path, genome, SIGNAL_BIN_SIZE, runtime)
        return in_windows(means.items(), SIGNAL_BIN_SIZE), report
    from chromview_core.io.reads.counting import check_reads, count_reads

    if not (genome and job.is_replicate):
        return None, check_reads(path, genome, runtime, job.sample.keeps_duplicates)
    counting = Import.of(job.sample).counting or Counting()
    counts, report = count_reads(path, genome, counting, runtime)
    return in_windows(counts.items(), counting.bin_size), report


def _read_other(job: _Job, runtime: Runtime) -> FileReport:
    from chromview_core.io.annotation import count_table, sequence, sizes
    from chromview_core.io.signal import contacts

    path, kind, genome = job.sample.file, job.sample.kind, job.genome
    format = detect(path).format
    if kind == "contacts":
        return contacts.Contacts(path, genome).report()
    if kind == "sequence":
        return sequence.check_sequence(path, genome, runtime)
    if format == SIZES:
        return FileReport(kind, format, len(sizes.read_sizes(path).sizes))
    if format == SAMPLE_TABLE:
        return FileReport(kind, format, len(read_sample_table(path)[1]), notes=(_GOES_WITH_COUNTS,))
    if kind == "sheet":
        raise InputError("a sample sheet cannot be a row of another", path)
    return count_table.read_table(path, genome, runtime)[1]
