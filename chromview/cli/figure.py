"""`chromview figure`."""

import argparse

from chromview.cli.arguments import add_chosen_runs, add_runtime_arguments
from chromview.cli.terminal import say, terminal_runtime
from chromview.figures.edits import LOOKS


class _ListPanels(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from chromview.workflows.panels import panel_names

        print("\n".join(panel_names()))
        parser.exit()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT", help="a project folder")
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--locus", metavar="L", help="a gene, or chr19:5,000,001-5,300,000")
    subject.add_argument("--loci", metavar="BED", help="a PDF page or an image file for each locus")
    subject.add_argument("--set", dest="set_name", metavar="NAME", help="the same, for a named set")
    subject.add_argument(
        "--panel", action="append", metavar="NAME",
        help="a named panel; repeat it for a figure with lettered panels",
    )  # fmt: skip
    subject.add_argument("--saved", metavar="NAME", help="a figure composed in the window")
    subject.add_argument("--list-saved", action="store_true", help="name those figures")
    parser.add_argument("-o", "--output", metavar="FILE", help=".pdf, .svg or .png")
    parser.add_argument("--list-panels", action=_ListPanels, nargs=0, help="name the panels")
    add_chosen_runs(parser, "draw")
    parser.add_argument(
        "--latest", action="store_true", help="draw a saved figure from the latest results"
    )
    for name, metavar, purpose in (
        ("--width-mm", "MM", "default: 183, two columns; one column is 89"),
        ("--height-mm", "MM", "default: as high as the figure needs"),
        ("--font-size", "PT", "default: 7"),
        ("--dpi", "N", "for PNG; default: 300"),
    ):
        parser.add_argument(
            name, metavar=metavar, help=purpose, type=float, default=argparse.SUPPRESS
        )
    parser.add_argument("--theme", choices=("light", "dark"))
    for name, (label, values) in LOOKS.items():
        parser.add_argument(
            f"--{name}", choices=list(values), help=f"{label.lower()} of trajectories"
        )
    parser.add_argument(
        "--flank", type=int, default=0, metavar="BP", help="to add on each side of a locus"
    )
    parser.add_argument("--columns", type=int, default=1, metavar="N", help="of lettered panels")
    parser.add_argument("--tsv", action="store_true", help="also write FILE.numbers.tsv")
    parser.add_argument(
        "--caption", action="store_true", help="put footnotes and methods in FILE.caption.txt"
    )
    add_runtime_arguments(parser)
    parser.set_defaults(refuse=parser.error)


def run(options: argparse.Namespace) -> None:
    from chromview.workflows.figure import figure
    from chromview.workflows.saved_figures import saved_figures

    if options.list_saved:
        print(*saved_figures(options.project), sep="\n")
        return
    if options.output is None:
        options.refuse("the following arguments are required: -o/--output")
    given = {
        name: value
        for name, value in vars(options).items()
        if name not in ("threads", "list_panels", "list_saved", "refuse")
    }
    with terminal_runtime(options) as runtime:
        written = figure(**given, warn=say, runtime=runtime)
    others = f" and {len(written) - 1:,} more" if len(written) > 2 else ""
    say(f"Wrote {written[0] if others else ' and '.join(map(str, written))}{others}")
