"""The import check: what each file was read as, what was dropped, and how replicates agree."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from qtpy.QtCore import Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QDialog, QPlainTextEdit, QWidget

from chromview.gui.session import Session
from chromview.gui.toolkit.controls import CLOSE, dialog_buttons, push_button, show_text
from chromview.gui.toolkit.frames import DISPLAY, FOREGROUND, FrameModel, FrameView, Roles
from chromview.gui.toolkit.layouts import vbox
from chromview.gui.toolkit.style import COLOURS, label
from chromview.project import Project
from chromview.project.controls import control_samples
from chromview.results.listings import row_locus
from chromview.results.wording import capitalized
from chromview.workflows.check import FileCheck, check
from chromview.workflows.library_checks import (
    Reports,
    count_spike_ins,
    early_ends,
    require_same_chromosomes,
    spike_in_scales,
    stored_reports,
)
from chromview.workflows.replicate_correlation import METHOD, Agreement, replicate_agreement
from chromview_core.design import Sample
from chromview_core.errors import InputError
from chromview_core.io.report import FileReport

_LOW_MATCH = 0.9
_FILE_COLUMNS = {
    "file": pl.String, "sample": pl.String, "read_as": pl.String, "kept": pl.Int64,
    "dropped": pl.Int64, "on_known_chromosomes": pl.Float64, "duplicates": pl.Float64,
    "spike_in": pl.Int64, "dropped_because": pl.String,
    "details": pl.String, "failed": pl.Boolean, "keeps": pl.Boolean,
}  # fmt: skip


class _CheckModel(FrameModel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._colours = COLOURS[session.theme]

    def heading(self, column: str) -> Roles:
        short = {
            "kept": "Kept (depth)",
            "on_known_chromosomes": "In genome",
            "spike_in": "Spike-in",
        }
        return super().heading(column) | ({DISPLAY: short[column]} if column in short else {})

    def cell(self, row: dict[str, Any], column: str) -> Roles:
        roles, value = super().cell(row, column), row[column]
        is_doubtful = column == "agreement" and row["is_doubtful"]
        if column == "on_known_chromosomes" and value is not None:
            roles[DISPLAY], is_doubtful = f"{value:.1%}", value < _LOW_MATCH
        if column == "duplicates" and value is not None:
            roles[DISPLAY] = f"{value:.0%}, {'kept' if row['keeps'] else 'dropped'}"
        if row.get("failed") or (column == "kept" and value == 0):
            roles[FOREGROUND] = QColor(self._colours.error)
        elif is_doubtful:
            roles[FOREGROUND] = QColor(self._colours.warning)
        return roles


class CheckDialog(QDialog):
    """Shows the reports that the project keeps, and reads those files that it has none of."""

    scales_chosen = Signal(object)  # By file.

    def __init__(self, session: Session, project: Project, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import check")
        self.resize(1120, 640)
        self.files = FrameView(_CheckModel(session))
        self.files.horizontalHeader().setStretchLastSection(True)
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setFixedHeight(6 * self.fontMetrics().lineSpacing() + 12)
        self.replicates = FrameView(_CheckModel(session))
        self.replicates.hide()
        self._replicate_note = label("Comparing replicates…", "muted", wrap=True)
        self.edit_button = push_button("Edit samples…", self.accept)
        tip = "Fill in each sample's scale: one per million spike-in reads"
        self.scale_button = push_button("Scale by spike-ins…", self._offer_scales, tip)
        self.problem = label(role="error", wrap=True)
        self._design, self._spike_ins = project.design, dict[Path, int]()
        files = label("What each file was read as", "title"), (self.files, 2), self.details
        pairs = label("Replicate agreement", "heading"), self._replicate_note, (self.replicates, 1)
        buttons = dialog_buttons(self, CLOSE, self.edit_button, self.scale_button)
        vbox(*files, self.problem, *pairs, buttons, on=self)
        self.files.selectionModel().currentRowChanged.connect(self._show_details)

        rows = (*control_samples(project.design), *reversed(project.design.samples))
        by_file = {sample.file: sample for sample in rows}
        self._samples = {path: by_file[path] for path in project.design.files}
        self._checks = {
            path: FileCheck(path, report)
            for path, sample in self._samples.items()
            if (report := project.library.report(sample))
        }
        self._show_files([])
        reports = stored_reports(project.design, project.library)
        self._show_problem(reports)
        unread = [path for path in self._samples if path not in self._checks]
        for job in (
            session.jobs.start(
                "Checking files", lambda runtime: check(unread, project.genome, runtime),
                self._show_files, quiet=True,
            ),
            session.jobs.start(
                "Comparing replicates", lambda runtime: replicate_agreement(project, runtime),
                self._show_replicates, quiet=True,
            ),
            session.jobs.start(
                "Counting spike-ins", partial(count_spike_ins, project.design, reports),
                self._show_spike_ins, quiet=True,
            ),
        ):  # fmt: skip
            self.finished.connect(lambda _, job=job: job.abandon())

    def _show_files(self, more: list[FileCheck]) -> None:
        self._checks.update((it.file, it) for it in more)
        rows = [
            {**_file_row(sample, self._checks), "spike_in": self._spike_ins.get(path)}
            for path, sample in self._samples.items()
        ]
        frame = pl.DataFrame(rows, _FILE_COLUMNS)
        unused = [name for name in ("duplicates", "spike_in") if frame[name].is_null().all()]
        current = max(0, self.files.currentIndex().row())
        self.files.frames.set_frame(frame, [it for it in frame.columns[:-3] if it not in unused])
        self.files.fit_columns()
        self.files.selectRow(current)
        self.scale_button.setVisible(bool(spike_in_scales(self._design, self._spike_ins)))

    def _show_problem(self, reports: Reports) -> None:
        try:
            require_same_chromosomes(self._design, reports)
            show_text(self.problem, "\n".join(map(capitalized, early_ends(self._design, reports))))
        except InputError as error:
            show_text(self.problem, str(error))

    def _show_spike_ins(self, counts: dict[Path, int]) -> None:
        self._spike_ins = counts
        self._show_files([])

    def _offer_scales(self) -> None:
        self.reject()
        self.scales_chosen.emit(spike_in_scales(self._design, self._spike_ins))

    def _show_details(self) -> None:
        if (index := self.files.currentIndex()).isValid():
            self.details.setPlainText(self.files.frames.frame["details"][index.row()])

    def _show_replicates(self, pairs: list[Agreement]) -> None:
        advice = f"{METHOD}. To leave a replicate out, untick it in the samples."
        self._replicate_note.setText(advice if pairs else "No time point has replicates.")
        rows = [
            {
                "sample": _sample_name(pair.first),
                "first_file": pair.first.file.name,
                "second_file": pair.second.file.name,
                "correlation": pair.correlation,
                "agreement": pair.verdict,
                "is_doubtful": pair.is_doubtful,
            }
            for pair in pairs
        ]
        frame = pl.DataFrame(rows, infer_schema_length=None)
        self.replicates.frames.set_frame(frame, frame.columns[:-1])
        self.replicates.fit_columns()
        self.replicates.setVisible(bool(pairs))


def _sample_name(sample: Sample) -> str:
    time = "" if sample.column else sample.time
    return " ".join(filter(None, (sample.assay, sample.condition, time)))


def _file_row(sample: Sample, checks: Mapping[Path, FileCheck]) -> dict[str, Any]:
    row = {"file": sample.file.name, "sample": _sample_name(sample)}
    checked = checks.get(sample.file)
    if checked is None:
        return {**row, "read_as": "reading…", "details": str(sample.file)}
    if (report := checked.report) is None:
        return {**row, "read_as": "cannot be read", "details": checked.error, "failed": True}
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in report.dropped.items() if count)
    details = [str(sample.file), *report.notes, reasons and f"Dropped: {reasons}", _first(report)]
    return {
        **row,
        "read_as": f"{report.kind}: {report.format}",
        "kept": report.records,
        "dropped": sum(report.dropped.values()),
        "on_known_chromosomes": report.matched,
        "duplicates": report.duplicates or None,
        "keeps": sample.keeps_duplicates,
        "dropped_because": reasons,
        "details": "\n".join(filter(None, details)),
    }


def _first(report: FileReport) -> str:
    ends = [str(it) for end in ("", "2") if (it := row_locus(report.first or {}, end))]
    return f"First record: {' and '.join(ends)}" if ends else ""
