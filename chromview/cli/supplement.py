"""`chromview supplement`."""

import argparse

from chromview.cli.arguments import add_chosen_runs, add_runtime_arguments
from chromview.cli.terminal import say, terminal_runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT", help="a folder with results")
    parser.add_argument("lists", nargs="*", metavar="LIST", help="a list or set; default: all")
    wanted = parser.add_mutually_exclusive_group(required=True)
    wanted.add_argument("-o", "--output", metavar="FILE", help="an .xlsx, or a .tsv of one list")
    wanted.add_argument("--list", action="store_true", help="name the lists")
    add_chosen_runs(parser, "export")
    add_runtime_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from chromview.results.listings import sources
    from chromview.results.study import Study
    from chromview.workflows.supplement import supplement

    study = Study.load(options.project, options.runs)
    if options.list:
        for source in sources(study):
            print(source.title)
        return
    with terminal_runtime(options) as runtime:
        path = supplement(study, options.output, options.lists, warn=say, runtime=runtime)
    say(f"Wrote {path}")
