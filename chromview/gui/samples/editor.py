"""Confirming or changing samples, with the genome and the project's folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from chromview.gui.samples.grid import SamplesGrid, SamplesModel
from chromview.gui.samples.passed_over import PassedOverButton
from chromview.gui.samples.questions import QuestionList
from chromview.gui.toolkit.controls import push_button, show_text
from chromview.gui.toolkit.drops import accept_drops
from chromview.gui.toolkit.errors import as_sentence, in_window
from chromview.gui.toolkit.layouts import STRETCH, hbox, vbox
from chromview.gui.toolkit.prompts import ask_file, ask_files, ask_folder, ask_target, confirm
from chromview.gui.toolkit.style import label, primary, short_path, tool_button
from chromview.project import Project
from chromview.project.disk import replacing
from chromview.project.folder import absolute
from chromview.results.wording import capitalized, counted, time_order
from chromview_core.assays import is_control
from chromview_core.design import Design
from chromview_core.errors import InputError
from chromview_core.genome import Genome, assembly_names
from chromview_core.io.survey import PassedOver
from chromview_core.sheets.questions import Question, Reading

Next = Literal["", "options", "analyse"]  # What follows the reading of the files.


@dataclass(frozen=True)
class Draft:
    """Samples on their way into a project."""

    folder: Path
    design: Design
    genome: Genome | str | None = None  # Text is an assembly's name or a sizes file.
    notes: tuple[str, ...] = ()
    then_run: Next = ""
    questions: tuple[Question, ...] = ()
    passed_over: tuple[PassedOver, ...] = ()


def unused_folder(parent: Path, name: str) -> Path:
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(parent / it for it in names if not (parent / it).exists())


class SamplesEditor(QDialog):
    """Closing it hides it, so that it can come back as it was if reading the files fails."""

    files_requested = Signal(object)
    confirmed = Signal(object)  # A Draft.

    def __init__(self, draft: Draft, project: Project | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Samples" if project else "New project")
        self.resize(1120, 640)
        self._draft, self._is_new = draft, project is None
        self.model = SamplesModel(draft.design)
        self.grid = SamplesGrid(self.model)
        self.summary = label(wrap=True)
        self.problem = label(role="error", wrap=True)
        self.notes = QPlainTextEdit(readOnly=True)
        self.questions = QuestionList(self._answer)
        self.passed_over = PassedOverButton()
        self.genome_box = QComboBox()
        self.genome_box.addItems(assembly_names())
        self.genome_box.setCurrentIndex(-1)
        self.genome_box.setMinimumWidth(220)
        self._genomes: dict[int, Genome | str] = {}
        self.folder_box = QLineEdit(short_path(draft.folder))
        view, run = ("View tracks", "Run…") if self._is_new else ("Apply", "Apply and run…")
        self.add_button = push_button(view, partial(self._confirm, ""))
        tip = "Read the files, then choose the options of a run"
        self.run_button = push_button(run, partial(self._confirm, "options"), tip)
        tip = "Read the files, then find boundaries, changes and clusters"
        self.analyse_button = push_button("Analyse", partial(self._confirm, "analyse"), tip)
        self._lay_out(is_genome_fixed=bool(project and project.runs and project.genome))
        self._offer_genome(draft.genome)
        self._add_notes(draft.notes)
        self.questions.add(draft.questions)
        self.passed_over.add(draft.passed_over)
        self.model.edited.connect(self._summarize)
        self.model.refused.connect(self.show_problem)
        accept_drops(self, self.files_requested.emit)
        self._summarize()

    def _lay_out(self, is_genome_fixed: bool) -> None:
        self.tools = {}
        for name, tip, text, act in (
            ("add", "Add files; you can also drop them here", "Add files", self._ask_files),
            ("remove", "Take the selected rows out of the project", "Remove", self._remove),
            ("check", "Use the selected rows, or leave them out", "Include", self._toggle),
            ("up", "Move the selected row's time point earlier", "Earlier", lambda: self._move(-1)),
            ("down", "Move the selected row's time point later", "Later", lambda: self._move(1)),
            ("undo", "Undo the last edit", "Undo", self.model.undo),
            ("save", "Save these rows for the command line", "Save as sheet", self._ask_sheet),
        ):
            self.tools[text] = tool_button(name, tip, text, act)
        hint = label("Select several rows and type to change them all.", "muted")
        sizes = push_button(
            "Sizes file…", partial(ask_file, self, "Chromosome sizes", self._offer_sizes)
        )
        browse = push_button(
            "Browse…", partial(ask_folder, self, "Where to keep the project", self._place)
        )
        form = QFormLayout()
        form.addRow("Genome", genome_row := hbox(self.genome_box, sizes))
        if is_genome_fixed:
            self.genome_box.setEnabled(False)
            sizes.hide()
            genome_row.addWidget(label("Fixed, since the project has runs on it.", "muted"))
        genome_row.addStretch()
        if self._is_new:
            form.addRow("Project folder", hbox(self.folder_box, browse))
        ways = (
            push_button("Cancel", self.reject),
            self.add_button,
            self.run_button,
            self.analyse_button,
        )
        can_run = self._draft.design.libraries().times or len(self._draft.design.select("table"))
        primary(self.analyse_button if self._is_new and can_run else self.add_button)
        for button in (sizes, browse, *ways):
            button.setAutoDefault(False)  # Enter belongs to the grid.
        title = label("Check each file's assay and time", "title")
        tools, buttons = (
            hbox(*self.tools.values(), STRETCH, hint),
            hbox(self.passed_over, STRETCH, *ways),
        )
        below = self.summary, self.notes, self.questions, form, self.problem, buttons
        vbox(title, tools, (self.grid, 1), *below, on=self, spacing=8)

    def extend(self, more: Draft) -> None:
        self.model.set_samples(self.model.design.joined(more.design))
        self._add_notes(more.notes)
        self.questions.add(more.questions)
        self.passed_over.add(more.passed_over)
        if self.genome_box.currentIndex() < 0:
            self._offer_genome(more.genome)

    def show_problem(self, message: str) -> None:
        show_text(self.problem, capitalized(in_window(message)))

    def reject(self) -> None:
        if self.model.design == self._draft.design:
            super().reject()
        else:
            effect = "The samples stay as they were."
            confirm(self, "Discard your edits?", effect, "Discard", super().reject)

    def _answer(self, reading: Reading) -> None:
        self.model.set_samples(reading.apply(self.model.design))

    def _add_notes(self, notes: Sequence[str]) -> None:
        for note in notes:
            self.notes.appendPlainText(as_sentence(note))
        lines = self.notes.document().blockCount()
        self.notes.setFixedHeight(min(4, lines) * self.fontMetrics().lineSpacing() + 20)
        self.notes.verticalScrollBar().setValue(0)
        self.notes.setVisible(bool(self.notes.toPlainText()))

    def _offer_genome(self, genome: Genome | str | None) -> None:
        if genome is None:
            return
        name = genome.name if isinstance(genome, Genome) else Path(genome).name
        if name in assembly_names():
            index = self.genome_box.findText(name)
        else:
            index = self.genome_box.count()
            self.genome_box.addItem(name)
        self._genomes[index] = genome
        self.genome_box.setCurrentIndex(index)

    def _offer_sizes(self, path: Path) -> None:
        self._offer_genome(str(path))

    def _place(self, parent: Path) -> None:
        is_empty = not any(parent.iterdir())
        name = Path(self.folder_box.text()).name
        self.folder_box.setText(str(parent if is_empty else unused_folder(parent, name)))

    def _summarize(self) -> None:
        design = self.model.design
        self.show_problem("")
        try:
            lineage = design.select().lineage()
        except InputError as error:
            self.show_problem(error.message)
            return
        libraries = Design((*design.libraries(), *design.counted()))
        assays = [assay for assay in libraries.assays if not is_control(assay)]
        order = time_order(lineage)
        measured = {*assays, *design.select("contacts").assays}
        parts = [counted(len(design.select().files), "file"), counted(len(measured), "assay")]
        if conditions := [name for name in libraries.conditions if name]:
            parts.append(f"conditions {', '.join(conditions)}")
        parts.append(f"time order:  {order}" if order else "no time points yet")
        self.summary.setText("  ·  ".join(parts))
        self.run_button.setEnabled(bool(assays or design.select("table")))
        self.analyse_button.setEnabled(bool(assays or design.select("table", "expression")))
        wish = "Choose the genome" if design.needs_genome else "None is needed"
        self.genome_box.setPlaceholderText(wish)

    def _ask_files(self) -> None:
        ask_files(self, "Add files", self.files_requested.emit)

    def _remove(self) -> None:
        rows, samples = self.grid.selected_rows(), self.model.samples
        kept = [sample for row, sample in enumerate(samples) if row not in rows]
        gone = {samples[row].file for row in rows} - {sample.file for sample in kept}
        self.model.set_samples(
            replace(it, control=None) if it.control in gone else it for it in kept
        )

    def _toggle(self) -> None:
        rows = self.grid.selected_rows()
        include = not all(self.model.samples[row].include for row in rows)
        self.model.set_cells((row, "include", include) for row in rows)

    def _move(self, direction: int) -> None:
        """Labels that are no times keep the order of their rows, so the rows move."""
        rows, times = self.grid.selected_rows(), list(self.model.design.times)
        if not rows or (moved := self.model.samples[rows[0]]).time not in times:
            return
        place = times.index(moved.time)
        times.insert(max(0, place + direction), times.pop(place))
        design = self.model.design.in_time_order(times)
        if design.times != tuple(times):
            self.show_problem("These labels read as times, so they are sorted by their values.")
            return
        self.model.set_samples(design)
        self.grid.selectRow(design.samples.index(moved))

    def _ask_sheet(self) -> None:
        def save(path: Path) -> None:
            from chromview_core.sheets.sheet import write_sheet

            with replacing(path) as scratch:
                write_sheet(self.model.design, scratch)

        ask_target(self, "Save the sample sheet", "samples.csv", save)

    def _confirm(self, then_run: Next) -> None:
        self.grid.setCurrentIndex(self.model.index(-1, -1))  # Ends an edit under way.
        index, design = self.genome_box.currentIndex(), self.model.design
        folder = absolute(self.folder_box.text().strip() or self._draft.folder)
        try:
            if self.questions.unanswered:
                raise InputError("these files can be read in two ways; choose an answer above")
            design.select().lineage()
            if index < 0 and design.needs_genome:
                self.genome_box.setFocus()
                raise InputError("choose the genome that these files were aligned to")
            if self._is_new and Project.exists(folder):
                raise InputError("a project is there already; choose another folder", folder)
            if then_run and (untimed := _untimed_file(design)):
                raise InputError(f"give {untimed.name} a time, or untick it")
            if then_run and (columns := design.counted().select(time="").samples):
                raise InputError(f"give the column {columns[0].column} a time, or untick it")
        except InputError as error:
            self.show_problem(error.message)
            return
        genome = self._genomes.get(index, self.genome_box.currentText() or None)
        self.hide()
        self.confirmed.emit(Draft(folder, design, genome, then_run=then_run))


def _untimed_file(design: Design) -> Path | None:
    reads = (it for it in design.libraries() if it.kind == "reads" and not is_control(it.assay))
    return next((sample.file for sample in reads if not sample.time), None)
