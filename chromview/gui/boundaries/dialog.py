"""The options of a ChromTime run, under the mode and files that each assay will get."""

from typing import Any

from chromview.gui.run_dialog import RunDialog
from chromview.workflows.chromtime.plan import outline_of, plan_parts
from chromview.workflows.engines import ENGINES
from chromview.workflows.outline import Outline
from chromview_core.chromtime.options import Options
from chromview_core.options import declared


class ChromTimeDialog(RunDialog):
    engine = ENGINES["chromtime"]

    def preview(self, arguments: dict[str, Any]) -> Outline:
        chosen = {name: arguments.pop(name, None) for name in ("assay", "condition", "mode")}
        options = declared(Options)
        stated = {name: value for name, value in arguments.items() if name in options}
        parts = plan_parts(self.design, **chosen, options=stated)
        for name in (name for name, it in options.items() if it.kind in (int, float)):
            values = sorted({getattr(part.options, name) for part in parts})
            self.suggest(name, " or ".join(f"{value:g}" for value in values))
        return outline_of(self.design, parts, is_mode_stated=chosen["mode"] is not None)
