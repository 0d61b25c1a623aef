"""`chromview demo`."""

import argparse

from chromview.cli.arguments import add_runtime_arguments
from chromview.cli.terminal import say, terminal_runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", default="chromview-demo", metavar="PROJECT", help="default: %(default)s"
    )
    parser.add_argument("--no-window", action="store_true", help="write the figures instead")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the simulation")
    add_runtime_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from chromview.cli.window import display_problem, open_window
    from chromview.workflows.demo import demo, write_demo_figures

    with terminal_runtime(options) as runtime:
        project = demo(options.output, seed=options.seed, runtime=runtime)
        problem = None if options.no_window else display_problem()
        figures = write_demo_figures(project, runtime) if options.no_window or problem else None
    print(f"The simulated study and its results are in {project.folder}")
    if figures is None:
        open_window([project.folder])
        return
    if problem:
        say(f"chromview: {problem}")
    print(f"The figures are in {figures}")
