"""The Changes… dialog."""

from typing import Any

from chromview.gui.run_dialog import RunDialog
from chromview.gui.toolkit.fields import Choice, Field
from chromview.workflows.changes.plan import outline_of, plan_parts, testable_assays
from chromview.workflows.engines import ENGINES
from chromview.workflows.engines.changes import ChangesRequest
from chromview.workflows.outline import Outline
from chromview_core.options import Option


class ChangesDialog(RunDialog):
    engine = ENGINES["changes"]

    def preview(self, arguments: dict[str, Any]) -> Outline:
        request = ChangesRequest(self.study.project.folder, **arguments)
        return outline_of(self.design, plan_parts(self.design, request, []))

    def _field(self, option: Option) -> Field:
        if option.name == "assay":
            assays = testable_assays(self.design, has_regions=True)
            return Choice(option, {name: name or "(none)" for name in assays})
        return super()._field(option)
