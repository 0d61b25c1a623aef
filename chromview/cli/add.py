"""`chromview add`: what dropping files on the window does, without a screen."""

import argparse

from chromview.cli.arguments import add_output_project, add_runtime_arguments
from chromview.cli.terminal import say, terminal_runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="data files, sheets or folders")
    add_output_project(parser)
    parser.add_argument("-g", "--genome", help="an assembly or a sizes file (from a file's header)")
    add_runtime_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from chromview.workflows.add import add
    from chromview.workflows.outline import outline_of_samples

    with terminal_runtime(options) as runtime:
        project = add(options.output, options.paths, options.genome, runtime, tell=say)
    say(str(outline_of_samples(project.design)))
    say(f"Project: {project.folder}")
