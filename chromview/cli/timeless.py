"""`chromview timeless`: cluster histone mark trajectories."""

import argparse

from chromview.cli.terminal import add_runtime_arguments, say, terminal_runtime

_NOT_OPTIONS = ("threads", "scheduler")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", "--output-dir", required=True, metavar="PROJECT", help="project folder")
    source = parser.add_mutually_exclusive_group().add_argument
    source("-i", "--samples", metavar="SHEET", help="sample sheet; default: the project's samples")
    source("--table", metavar="FILE", help="chrom,start,end and/or name, then MARK_TIME columns")
    add("-g", "--genome", help="an assembly's name or a sizes file, unless a file's header has it")
    add("--lineage", metavar='"A>B>C,B>D"', help="default: the sheet's, or the times in order")
    add("--marks", nargs="+", default=(), metavar="MARK", help="default: all but ATAC and RNA")
    add("--clusters", default="2-30", metavar="K", help="10, or a range for BIC (default: 2-30)")
    add("--regions", metavar="BED", help="regions to take in place of ATAC peaks")
    add("--pairs", metavar="BEDPE", help="pairs of regions to take in place of loops")
    add(
        "--normalize",
        choices=("quantile", "scale", "none"),
        help="default: scale for marks with scale factors in the sheet, else quantile",
    )
    add("--keep-all", action="store_true", help="also cluster regions with low signal")
    add("--log-scale", action="store_true", help="the table's values are log2 already")
    add("--extend", type=int, default=500, metavar="BP", help="of each region's sides (500)")
    add("--keep-overlapping", action="store_true", help="keep regions that overlap when extended")
    add("--seed", type=int, default=0, help="of the random starts (0)")
    add_runtime_arguments(parser, cluster=True)


def run(options: argparse.Namespace) -> None:
    from chromview.results.clusters import load_clusters
    from chromview.workflows.timeless import timeless

    arguments = {name: value for name, value in vars(options).items() if name not in _NOT_OPTIONS}
    with terminal_runtime(options) as runtime:
        project = timeless(**arguments, runtime=runtime)
    clusters = load_clusters(project, project.runs[-1])
    for unit, step, dropped, left in clusters.funnel.rows():
        if dropped:
            say(f"  {dropped:,} dropped ({step}), leaving {left:,}")
        elif step.endswith(unit):
            say(f"{left:,} {step}")
    for name, clustering in clusters.clusterings.items():
        conditions = len(clusters.conditions)
        each = f" × {conditions} conditions" * (conditions > 1)
        say(f"{name}: {len(clustering.rows) // conditions:,}{each} in {clustering.k} clusters")
        for number, label in enumerate(clustering.names, 1):
            say(f"{number:>5} {clustering.sizes[number - 1]:>8,}  {label}")
    for note in clusters.run.notes:
        say(f"Note: {note}")
    say(f"Results are in {clusters.folder}")
