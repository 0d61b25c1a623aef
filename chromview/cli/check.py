"""`chromview check`: what each file is read as."""

import argparse
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

from chromview.cli.arguments import add_runtime_arguments
from chromview.cli.terminal import terminal_runtime
from chromview_core.design import SAMPLE_LABELS, Design
from chromview_core.errors import InputError
from chromview_core.genome import Locus

if TYPE_CHECKING:
    from chromview.workflows.check import FileCheck
    from chromview_core.io.report import FileReport

_RECORDS = {
    "reads": "reads or fragments",
    "signal": "intervals",
    "genes": "transcripts",
    "contacts": "pixels",
    "expression": "genes or transcripts",
    "sequence": "sequences",
    "table": "rows",
    "sheet": "rows",
    "genesets": "gene sets",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="data files, sheets or folders")
    parser.add_argument("--json", action="store_true", help="print a list with an object per file")
    parser.add_argument("-g", "--genome", help="an assembly or a sizes file to check them against")
    parser.add_argument(
        "--scaled-sheet", metavar="FILE", help="write the samples with their spike-ins' `scale`"
    )
    add_runtime_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from chromview.workflows.check import check

    with terminal_runtime(options) as runtime:
        checks = check(options.files, options.genome, runtime)
    named = list(zip(options.files, checks, strict=True))
    if options.json:
        print(json.dumps([entry.as_json() | {"file": name} for name, entry in named], indent=1))
    elif blocks := [_describe(name, entry) for name, entry in named if entry.report]:
        print("\n\n".join(blocks))
    if errors := [error for entry in checks for error in entry.errors]:
        raise InputError("\n".join(dict.fromkeys(errors)))
    if options.scaled_sheet:
        _write_scaled(checks, options.scaled_sheet)


def _write_scaled(checks: Sequence["FileCheck"], target: str) -> None:
    from chromview.project.disk import replacing
    from chromview.project.folder import absolute
    from chromview.workflows.library_checks import with_scales
    from chromview_core.sheets.sheet import write_sheet

    sheet, path = checks[0], absolute(target)
    if len(checks) > 1 or sheet.design is None or not sheet.scales:
        raise InputError("--scaled-sheet needs one sheet or folder, whose samples have spike-ins")
    if path.exists():
        raise InputError("this file exists; choose a new name", path)
    with replacing(path) as scratch:
        write_sheet(with_scales(sheet.design, sheet.scales), scratch)


def _describe(name: str, entry: "FileCheck") -> str:
    facts = list(_facts(entry.report)) if entry.report else [("error", entry.error or "")]
    if entry.design is not None:
        facts.insert(2, ("times", ", ".join(entry.design.select().times) or "none"))
    for pair in entry.replicates:
        value = "" if pair.correlation is None else f"r = {pair.correlation:.3f}, "
        files = f"{pair.first.file.name} and {pair.second.file.name}"
        facts.append(("replicates", f"{files}: {value}{pair.verdict}"))
    parts = [_columns(facts)]
    if entry.design is not None:
        parts.append(_samples(entry.design, entry.scales))
    if entry.passed_over:
        rows = [(f"  {it.path.relative_to(entry.file)}", it.reason) for it in entry.passed_over]
        parts.append("passed over\n" + _columns(rows))
    parts += [_describe(file.file.name, file) for file in entry.files]
    return f"{name}\n" + indent("\n\n".join(parts), "  ")


def _facts(report: "FileReport") -> Iterator[tuple[str, str]]:
    yield "read as", f"{report.kind} ({report.format})"
    label = "depth" if report.kind == "reads" else "kept"
    yield label, f"{report.records:,} {_RECORDS.get(report.kind, report.kind)}"
    yield from (("dropped", f"{count:,} {why}") for why, count in report.dropped.items())
    if report.duplicates:
        yield "duplicates", f"{report.duplicates:.1%} of the alignments are marked so"
    if report.spike_in:
        yield "spike-in", f"{report.spike_in:,} reads or fragments of a second genome"
    if report.matched is not None:
        share = min(report.matched, 0.999) if report.matched < 1 else 1
        yield "matched", f"{share:.1%} on the genome's chromosomes"
    if first := report.first:
        anchors = (
            Locus(str(first[f"chrom{side}"]), int(first[f"start{side}"]), int(first[f"end{side}"]))
            for side in ("", "2")
            if f"chrom{side}" in first
        )
        yield "first", " with ".join(map(str, anchors))
    yield from (("note", note) for note in report.notes)


def _samples(design: Design, scales: Mapping[Path, float]) -> str:
    """The rows as understood, without the columns that are blank throughout."""
    rows = [
        {
            "file": row.file.name,
            **{it: getattr(row, it) for it in ("column", *SAMPLE_LABELS)},
            "control": row.control.name if row.control else "",
            "included": "" if row.include else "no",
            "spike-in scale": str(scales.get(row.file, "")),
        }
        for row in design
    ]
    used = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    return _columns([used, *([row[heading] for heading in used] for row in rows)])


def _columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
