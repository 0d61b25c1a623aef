"""`chromview run`."""

import argparse

from chromview.cli.arguments import add_output_project, add_runtime_arguments
from chromview.cli.terminal import say, terminal_runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH",
        help="files, folders, tables or a sample sheet to add first; by default none",
    )  # fmt: skip
    parser.add_argument(
        "-i", "--table", dest="more", nargs="+", action="extend", default=[], metavar="PATH",
        help="the same, as the engines' commands take them",
    )  # fmt: skip
    add_output_project(parser)
    parser.add_argument("-g", "--genome", help="an assembly such as mm10, or a file of sizes")
    add_runtime_arguments(parser, cluster=True)


def run(options: argparse.Namespace) -> None:
    from chromview.workflows import run as workflow

    notes: list[str] = []
    with terminal_runtime(options) as runtime:
        paths = [*options.paths, *options.more]
        project = workflow.run(
            options.output, paths, options.genome, runtime, notes.append, lambda it: say(str(it))
        )
    for note in notes:
        say(note)
    say(f"Results: {project.folder}")
