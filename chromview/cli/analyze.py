"""`chromview analyze`."""

import argparse
from pathlib import Path

from chromview.cli.arguments import add_chosen_runs, add_runtime_arguments
from chromview.cli.terminal import say, terminal_runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT", help="a folder with results")
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all that the data allow")
    parser.add_argument("--list", action="store_true", help="name the analyses and what each needs")
    add_chosen_runs(parser, "analyse")
    parser.add_argument(
        "--set", dest="sets", action="append", default=[], metavar="NAME",
        help="analyse this saved set, not every cluster and kind of change; may be repeated",
    )  # fmt: skip
    parser.add_argument(
        "--unstratified", action="store_true",
        help="test lists by Fisher's ordinary test, without matching width and signal",
    )  # fmt: skip
    parser.add_argument("--report", metavar="FILE", help="also put the HTML report here")
    add_runtime_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from chromview.workflows.analyze import REPORT_FILE, analyze, names_by_need

    if options.list:
        _list(options)
        return
    with terminal_runtime(options) as runtime:
        result = analyze(
            options.project,
            options.names,
            runs=options.runs,
            sets=options.sets,
            stratified=not options.unstratified,
            report=options.report,
            warn=say,
            runtime=runtime,
        )
    for findings in result.findings.values():
        for finding in findings:
            print(finding.title, *filter(None, (finding.context, finding.reading)), sep="\n  ")
    for need, names in names_by_need(result.skipped).items():
        say(f"Skipped {names}: {need}")
    if result.folder:
        say(f"Results: {result.folder}")
    say(f"Report: {options.report or Path(result.folder or '', REPORT_FILE)}")


def _list(options: argparse.Namespace) -> None:
    from chromview.results.study import Study
    from chromview.workflows.analyses import ANALYSES, MissingData

    study = Study.load(options.project, options.runs)
    width = max(map(len, ANALYSES))
    for name, analysis in ANALYSES.items():
        try:
            state = "; ".join(analysis.choices(study)) or "ready"
        except MissingData as lack:
            state = f"not yet: {lack}"
        print(f"{name:<{width}}  {analysis.question} ({state})")
