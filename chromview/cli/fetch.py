"""`chromview fetch`: public annotation for a built-in assembly."""

import argparse

from chromview.cli.arguments import add_output_project, add_runtime_arguments
from chromview.cli.terminal import say, terminal_runtime
from chromview_core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="WHAT",
        help="genes, blacklist, go or sequence; default: those of the first three that are lacking",
    )  # fmt: skip
    add_output_project(parser, required=False)
    parser.add_argument("-g", "--genome", help="an assembly; default: the project's")
    parser.add_argument("--refresh", action="store_true", help="download even what the cache has")
    parser.add_argument("--list", action="store_true", help="only print the addresses")
    add_runtime_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from chromview.workflows.fetch import fetch

    if options.list:
        _list(options)
        return
    if not options.output:
        raise InputError("give the project (-o), or use --list to see the addresses")
    with terminal_runtime(options) as runtime:
        project = fetch(
            options.output, options.names, options.genome, refresh=options.refresh,
            runtime=runtime, tell=say,
        )  # fmt: skip
    say(f"Project: {project.folder}")


def _list(options: argparse.Namespace) -> None:
    from chromview.project import Project
    from chromview.workflows.annotation.cache import cached
    from chromview.workflows.fetch import sources_for
    from chromview.workflows.inputs import load_genome

    genome = load_genome(options.genome) if options.genome else None
    if genome is None and options.output:
        genome = Project.open(options.output).genome
    for name, source in sources_for(genome).items():
        for remote in source.files if name in (options.names or [name]) else ():
            print(name, remote.shown_url, cached(remote) or "not in the cache", sep="\t")
