"""`chromview chromtime`, with the original program's options."""

import argparse

from chromview.cli.terminal import add_runtime_arguments, say, terminal_runtime

# Flags, type and help. Defaults are left unset, so that an explicit value can beat the mode.
_OPTIONS = (
    (("-b", "--bin-size"), int, "in bases (200; broad 500)"),
    (("-s", "--shift"), int, "of reads in their direction, in bases (100)"),
    (("-q", "--q-value"), float, "FDR for calling a peak at a time point (0.05)"),
    (("--q-value-seed",), float, "FDR for the bins that seed a block (0.05)"),
    (("--p-value-extend",), float, "p-value up to which seeds are extended (0.15)"),
    (("--min-expected-reads",), float, "smallest expected count of a bin (1)"),
    (("--min-gap",), int, "gaps up to this many bases are joined (600; broad 1500)"),
    (("--min-dynamic-prior",), float, "smallest prior of a dynamic (0; punctate 0.05)"),
    (("-n", "--n-training-examples"), int, "blocks to train on; -1 for all (10000)"),
    (("--seed",), int, "for choosing the training blocks (0)"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs = parser.add_argument_group("input (by default, the project's samples)").add_argument
    inputs("-i", "--input-order-file", dest="samples", metavar="FILE", help="a sheet or a list")
    inputs("-a", "--aligned-reads", dest="reads", nargs="+", metavar="FILE", help="in time order")
    inputs(
        "-c", "--control-reads", dest="controls", nargs="+", metavar="FILE", help="one, or one each"
    )
    inputs("-g", "--genome", help="an assembly such as mm10, or a file of chromosome sizes")
    inputs("--assay", help="call only this assay of a sheet; or the assay of -a or a list")
    inputs("--condition", help="likewise for a condition")
    inputs("--data-file", metavar="FILE", help="a run's data.npz, in place of the reads")

    outputs = parser.add_argument_group("output").add_argument
    outputs("-o", "--output-dir", dest="output", required=True, metavar="PROJECT", help="a folder")
    outputs("-p", "--prefix", help="of the BED files (the first sample's name)")
    outputs("--output-signal-files", action="store_true", help="write observed and expected counts")

    model = parser.add_argument_group("model (defaults in brackets)").add_argument
    model("-m", "--mode", choices=("punctate", "narrow", "broad"), help="by assay, or else narrow")
    for flags, kind, purpose in _OPTIONS:
        model(*flags, type=kind, metavar="N" if kind is int else "X", help=purpose)
    model("--merge-peaks", action=argparse.BooleanOptionalAction, help="never split (broad)")
    model("--model-file", metavar="FILE", help="start from a run's model.json")
    model("--skip-training", action="store_true", help="use the model file as it is")
    add_runtime_arguments(parser, cluster=True)


def run(options: argparse.Namespace) -> None:
    from chromview.workflows.chromtime import chromtime

    given = {
        name: value
        for name, value in vars(options).items()
        if value is not None and name not in ("threads", "scheduler")
    }
    with terminal_runtime(options) as runtime:
        project = chromtime(**given, runtime=runtime)
    for note in project.runs[-1].notes:
        say(note)
    say(f"Results: {project.run_folder(project.runs[-1])}")
