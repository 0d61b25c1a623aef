"""The command line that repeats a run."""

import shlex
from collections.abc import Mapping
from typing import Any


def command_line(command: str, arguments: Mapping[str, Any]) -> str:
    """From long option names, with underscores, and their values. Unset ones are left out."""
    words = ["chromview", command]
    for name, value in arguments.items():
        option = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            words += [option] if value else []
        elif isinstance(value, list | tuple):
            words += [option, *map(str, value)] if value else []
        elif value is not None:
            words += [f"{option}={value}"] if str(value).startswith("-") else [option, str(value)]
    return shlex.join(words)
