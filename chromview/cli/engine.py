"""The command of any engine, made from the options that it declares."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chromview.cli.arguments import add_output_project, add_runtime_arguments
from chromview.cli.terminal import say, terminal_runtime
from chromview.workflows.engines import Engine
from chromview_core.options import Option

_METAVARS = {int: "N", float: "X", Path: "FILE", str: "NAME"}


@dataclass(frozen=True)
class EngineCommand:
    engine: Engine

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_output_project(parser)
        inputs = parser.add_argument_group("inputs and files")
        settings = parser.add_argument_group("settings (defaults in brackets)")
        for option in self.engine.options.values():
            group = inputs if option.group == "Files" else settings
            group.add_argument(*dict.fromkeys((*option.flags, option.flag)), **_keywords(option))
            for choice in option.shorthands:
                group.add_argument(
                    f"--{choice}", dest=option.name, action="store_const", const=choice,
                    help=f"short for {option.flag} {choice}",
                )  # fmt: skip
        add_runtime_arguments(parser, cluster=True)

    def run(self, options: argparse.Namespace) -> None:
        given = {name: getattr(options, name) for name in self.engine.options}
        with terminal_runtime(options) as runtime:
            project = self.engine.run(
                options.output,
                **given,
                runtime=runtime,
                show_design=lambda outline: say(str(outline)),
            )
        from chromview.results.study import RESULT_KINDS

        run = project.runs[-1]
        for line in (*RESULT_KINDS[run.engine].summary(project, run), *run.notes):
            say(line)
        say(f"Results: {project.run_folder(run)}")


def _keywords(option: Option) -> dict[str, Any]:
    """Defaults are left unset, so that an engine can tell what the user stated."""
    purpose = f"{option.help} ({option.usual})" if option.usual else option.help
    keywords = {"dest": option.name, "default": None, "help": purpose.replace("%", "%%")}
    if option.kind is bool:
        return keywords | {
            "action": argparse.BooleanOptionalAction if option.unset else "store_true"
        }
    if option.choices:
        return keywords | {"choices": tuple(option.choices)}
    return keywords | {
        "type": option.kind,
        "metavar": option.metavar or _METAVARS[option.kind],
        "nargs": "+" if option.many else None,
    }
