"""The options of a TimelessFlex run, under its lineage and marks."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from qtpy.QtWidgets import QButtonGroup, QCheckBox, QGridLayout, QLineEdit, QWidget

from chromview.gui.clusters.lineage_editor import LineageEditor
from chromview.gui.run_dialog import RunDialog
from chromview.gui.session import Session
from chromview.gui.toolkit.fields import Field
from chromview.gui.toolkit.layouts import FLUSH, Part, holder, vbox
from chromview.gui.toolkit.style import label, literal
from chromview.results.wording import counted
from chromview.workflows.engines import ENGINES
from chromview.workflows.engines.timeless import ClustersRequest
from chromview.workflows.outline import Outline
from chromview.workflows.tables import with_table_columns
from chromview.workflows.timeless.outline import outline_of
from chromview.workflows.timeless.plan import clusterable, default_marks, plan_run
from chromview.workflows.timeless.sites import SiteFiles
from chromview_core.assays import is_control
from chromview_core.design import Design
from chromview_core.errors import InputError
from chromview_core.lineage import Lineage

_MARKS_IN_A_ROW = 4


class _LineageField:
    """The text is read only once edited, as a time point's name may hold `>` or a comma."""

    def __init__(self, usual: Lineage) -> None:
        self.usual = self._offered = usual
        self.widget = QLineEdit(placeholderText="A>B>C,B>D")
        self.changed = self.widget.textChanged

    def value(self) -> Lineage | None:
        text = self.widget.text().strip()
        if not text:
            return None
        return self._offered if text == str(self._offered) else Lineage.parse(text)

    def set_value(self, value: Lineage | str | None) -> None:
        self._offered = (Lineage.parse(value) if isinstance(value, str) else value) or self.usual
        self.widget.setText(str(self._offered))


class _MarksField:
    def __init__(self, design: Design) -> None:
        self._usual = default_marks(design)
        assays = [name for name in clusterable(design).assays if name and not is_control(name)]
        self.boxes = {name: QCheckBox(literal(name)) for name in assays}
        self.widget = QWidget()
        grid, group = QGridLayout(self.widget), QButtonGroup(self.widget, exclusive=False)
        grid.setContentsMargins(0, 0, 0, 0)
        for index, box in enumerate(self.boxes.values()):
            grid.addWidget(box, *divmod(index, _MARKS_IN_A_ROW))
            group.addButton(box)
        self.changed = group.idToggled

    def value(self) -> list[str]:
        return [name for name, box in self.boxes.items() if box.isChecked()]

    def set_value(self, value: Sequence[str] | None) -> None:
        for name, box in self.boxes.items():
            box.setChecked(name in (value or self._usual))


class TimelessDialog(RunDialog):
    engine = ENGINES["timeless"]

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(session, parent)
        self.suggest("regions", _usual_regions(self.design))
        has_loops = len(self.design.select("loops"))
        self.suggest(
            "pairs", "From the project's loops" if has_loops else "None: there are no loops"
        )

    @cached_property
    def design(self) -> Design:
        project = self.study.project
        try:
            return with_table_columns(project.design, project, [])
        except InputError:
            return project.design

    def _head(self) -> tuple[list[Part], dict[str, Field]]:
        self.lineage = _LineageField(_usual_lineage(self.design))
        self.marks, self.editor = _MarksField(self.design), LineageEditor(self.session)
        self.editor.edited.connect(self.lineage.set_value)
        hint = "Drag from a time point to one that derives from it. Right-click to leave one out."
        fields = self.lineage.widget, self.marks.widget
        head = vbox(label(hint, "muted", wrap=True), (self.editor, 1), *fields, margins=FLUSH)
        return [(holder(head), 1)], {"lineage": self.lineage, "marks": self.marks}

    def fill(self, arguments: Mapping[str, Any]) -> None:
        """Once the samples have other time points, their own lineage is the better start."""
        shown = self.study.clusters
        is_other = shown and set(shown.lineage.times) != set(self.lineage.usual.times)
        super().fill({**arguments, "lineage": None} if is_other else arguments)

    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments()
        if arguments.get("lineage") == self.lineage.usual:  # So that it follows the samples.
            del arguments["lineage"]
        return arguments

    def preview(self, arguments: dict[str, Any]) -> Outline:
        self.editor.set_lineage(self.lineage.value())
        if self.marks.boxes and not arguments["marks"]:
            raise InputError("choose at least one mark")
        plan = plan_run(self.design, arguments.get("lineage"), arguments["marks"])
        plan.normalizations(arguments.get("normalize"))
        request = ClustersRequest(self.study.project.folder, **arguments)
        return outline_of(self.design, plan, request)


def _usual_lineage(design: Design) -> Lineage:
    """The sheet's, over the time points that have marks."""
    marks = default_marks(design)
    times = [sample.time for sample in clusterable(design) if sample.assay in marks]
    try:
        return design.select().lineage().restricted_to(times)
    except InputError:  # The sheet's parents make no tree, so offer a line to start from.
        return Lineage.chain([time for time in design.times if time in times])


def _usual_regions(design: Design) -> str:
    if design.counted() and not design.libraries():
        return "The rows of the tables"
    try:
        files = SiteFiles.choose(design, None, None, default_marks(design))
    except InputError:
        return "A BED file; the project has no peaks or reads"
    if files.peaks:
        return f"The project's {counted(len(files.peaks), 'peak file')}, merged"
    return f"Peaks that ChromTime calls on {files.accessibility.assays[0]}"
