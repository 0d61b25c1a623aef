"""One self-contained HTML page of a project: the user's work, findings, inputs and methods."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, groupby

import polars as pl

from chromview.figures.engines import DRAWINGS
from chromview.figures.exportable import Picture
from chromview.project import Project
from chromview.project.disk import replacing
from chromview.project.folder import PathLike, absolute
from chromview.results.glossary import GLOSSARY
from chromview.results.study import Study
from chromview.version import __version__
from chromview.workflows.analyses import ANALYSES
from chromview.workflows.analyses.batch import Batch, run_batch
from chromview.workflows.methods import Methods, shown_methods
from chromview.workflows.replicate_correlation import METHOD, replicate_agreement
from chromview.workflows.report import markup, own_work
from chromview.workflows.report.markup import Html, element, folded, picture, table
from chromview_core.messages import with_quotes
from chromview_core.runtime import Runtime


def write_report(
    study: Study | Project | PathLike,
    path: PathLike,
    runtime: Runtime | None = None,
    batch: Batch | None = None,
) -> None:
    """Without a `batch` of findings, it runs every analysis that the data allow."""
    study, runtime = study if isinstance(study, Study) else Study.load(study), runtime or Runtime()
    project = study.project
    with replacing(absolute(path)) as scratch:
        scratch.touch()  # A place that cannot be written should fail now, not after the work.
        batch = batch or run_batch(study, (), runtime)
        figures, other_methods = own_work.figures(study, runtime)
        sections = {
            "Figures": figures,
            "Sets": own_work.sets(study, runtime),
            "Bookmarks": own_work.bookmarks(study, runtime),
            "Summary": _summary(batch),
            "Inputs": _inputs(project),
            "Checks": _checks(study, runtime),
        }
        sections |= {it.section: _pictures(it.pictures(study)) for it in DRAWINGS.values()}
        done = 0
        for group, names in groupby(batch.findings, lambda name: ANALYSES[name].group):
            for name in names:
                runtime.report("Writing the report", done / len(batch.findings))
                sections.setdefault(group, []).extend(_analysis(name, batch))
                done += 1
        sections["Methods"] = _methods([*shown_methods([study]), *other_methods], batch)
        sections["Glossary"] = [_glossary()]
        genome = f"Genome {project.genome.name} · " if project.genome else ""
        byline = f"{genome}chromview {__version__} · {datetime.now(UTC):%Y-%m-%d}"
        alerts, has_search = study.warnings(runtime), bool(sections["Sets"])
        page = markup.page(project.folder.name, byline, sections, alerts, has_search)
        scratch.write_text(page, "utf-8")


def _summary(batch: Batch) -> list[Html]:
    items = [
        element("li", element("a", findings[0].title, href=f"#{name}"), ". ", findings[0].reading)
        for name, findings in batch.findings.items()
    ]
    skipped = pl.DataFrame(
        {
            "analysis": list(batch.skipped),
            "needs": [with_quotes(it) for it in batch.skipped.values()],
        }
    )
    return [
        *([element("ul", *items)] if items else []),
        *([folded(f"Not run ({len(skipped)})", table(skipped, None))] if len(skipped) else []),
    ]


def _inputs(project: Project) -> list[Html]:
    rows = []
    for sample in project.design:
        report, known = project.library.report(sample), project.manifest.inputs.get(sample.file)
        dropped = [f"{count:,} {why}" for why, count in report.dropped.items()] if report else []
        rows.append(
            {
                "file": sample.file.name + ("" if sample.include else " (excluded)"),
                "read_as": report.format if report else sample.kind,
                **{
                    key: getattr(sample, key) for key in ("assay", "time", "condition", "replicate")
                },
                "control": sample.control.name if sample.control else "",
                "kept": report and report.records,
                "dropped": "; ".join(dropped),
                "on_genome": f"{report.matched:.1%}"
                if report and report.matched is not None
                else "",
                "SHA-256": known.sha256[:12] if known else "",
            }
        )
    frame = pl.DataFrame(rows, infer_schema_length=None)
    return [table(frame.select(it for it in frame if any(it)), None)] if rows else []


def _warnings(study: Study) -> Iterator[str]:
    project = study.project
    yield from (f"{path.name} is no longer at {path.parent}." for path in project.missing_inputs())
    for run in map(study.project.run, study.run_ids):
        yield from (f"Run {run.id}: {note}" for note in run.notes)
    files: dict[str, list[str]] = {}
    for sample in project.design:
        for note in report.notes if (report := project.library.report(sample)) else ():
            files.setdefault(note, []).append(sample.file.name)
    for note, names in files.items():
        yield f"{names[0]}{f' and {len(names) - 1} more' if len(names) > 1 else ''}: {note}"


def _checks(study: Study, runtime: Runtime) -> list[Html]:
    notes = [element("li", with_quotes(note)) for note in _warnings(study)]
    parts = [element("ul", *notes) if notes else element("p", "There is nothing to note.")]
    in_peaks = [
        (
            it.label,
            sample.file.name,
            sample.time,
            *("" if s is None else f"{s:.1%}" for s in own[1:]),
        )
        for it in study.boundaries
        for sample, own in it.libraries.items()
    ]
    if in_peaks:
        names = ["assay", "file", "time", "reads_in_peaks", "organelle", "blacklisted"]
        frame = pl.DataFrame(in_peaks, names, orient="row")
        parts.append(folded("Reads in peaks", table(frame, None)))
    pairs = [
        (it.first.file.name, it.second.file.name, it.correlation, it.verdict)
        for it in replicate_agreement(study.project, runtime)
    ]
    if pairs:
        frame = pl.DataFrame(
            pairs,
            ["replicate", "other", "correlation", "verdict"],
            orient="row",
            infer_schema_length=None,
        )
        parts.append(folded(f"Replicates: {METHOD}", table(frame, None)))
    return parts


def _pictures(pictures: Iterable[Picture]) -> list[Html]:
    drawn = ((it, picture(it.figure, it.caption)) for it in pictures)
    return [folded(it.caption, image) if it.is_folded else image for it, image in drawn]


def _analysis(name: str, batch: Batch) -> list[Html]:
    """The first assay or clustering is shown, and the others unfold."""
    parts = [element("h3", ANALYSES[name].title, id=name)]
    for number, finding in enumerate(batch.findings[name]):
        body = (
            element("p", f"{finding.context} {finding.reading}".strip(), role="note"),
            picture(finding.draw(), finding.title),
            folded("Table", table(finding.table)),
        )
        parts += [folded(finding.title, *body)] if number else body
    return parts


def _methods(runs: Sequence[Methods], batch: Batch) -> list[Html]:
    parts = []
    for run in runs:
        parts += [
            element("p", element("b", f"{run.title}. "), run.text),
            element("pre", run.command),
        ]
    for analysis in (ANALYSES[name] for name in batch.findings):
        parts.append(element("p", element("b", f"{analysis.title}. "), analysis.method))
    return [*parts, element("p", batch.common_methods)] if batch.findings else parts


def _glossary() -> Html:
    entries = ((element("dt", term), element("dd", it)) for term, it in GLOSSARY.items())
    return folded("What the technical words mean", element("dl", *chain(*entries)))
