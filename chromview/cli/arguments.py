"""The arguments that several commands take."""

import argparse

from chromview_core.runtime import available_cores


def add_output_project(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "-o", "--output-dir", "--output", dest="output", required=required, metavar="PROJECT",
        help="the project's folder, which is made if need be",
    )  # fmt: skip


def add_chosen_runs(parser: argparse.ArgumentParser, verb: str) -> None:
    parser.add_argument(
        "--run", dest="runs", action="append", default=[], metavar="ID",
        help=f"{verb} this run in place of the latest; may be repeated",
    )  # fmt: skip


def add_runtime_arguments(parser: argparse.ArgumentParser, cluster: bool = False) -> None:
    parser.add_argument(
        "-t", "--threads", type=int, default=available_cores(), help="default: all available cores"
    )
    if cluster:
        parser.add_argument(
            "--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address"
        )
