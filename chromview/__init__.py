"""Peak boundary dynamics and chromatin state trajectories over a time course.

Each command is a function of the same name; docs/api.md has examples.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chromview.version import __version__

if TYPE_CHECKING:
    from chromview.project import Project
    from chromview.results.study import Study
    from chromview.workflows.analyze import analyze
    from chromview.workflows.check import check
    from chromview.workflows.chromtime import chromtime
    from chromview.workflows.demo import demo
    from chromview.workflows.figure import figure
    from chromview.workflows.igv import export_tracks
    from chromview.workflows.report import write_report
    from chromview.workflows.timeless import timeless
    from chromview.workflows.timeless.export import export_members
    from chromview_core.errors import Cancelled, InputError
    from chromview_core.runtime import Progress, Runtime

__all__ = [
    "Cancelled", "InputError", "Progress", "Project", "Runtime", "Study", "__version__",
    "analyze", "check", "chromtime", "demo", "export_members", "export_tracks", "figure",
    "timeless", "write_report",
]  # fmt: skip

# Imported on first use, so that `chromview --help` loads nothing heavy.
_HOMES = {
    "Cancelled": "chromview_core.errors",
    "InputError": "chromview_core.errors",
    "Progress": "chromview_core.runtime",
    "Project": "chromview.project",
    "Runtime": "chromview_core.runtime",
    "Study": "chromview.results.study",
    "export_members": "chromview.workflows.timeless.export",
    "export_tracks": "chromview.workflows.igv",
    "write_report": "chromview.workflows.report",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'chromview' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, f"chromview.workflows.{name}")), name)
