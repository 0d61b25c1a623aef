"""Choosing an analysis, running it in the background, and following its result to the loci."""

from functools import partial
from pathlib import Path

from qtpy.QtCore import QEvent
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QComboBox, QWidget

from chromview.figures.exportable import Exportable
from chromview.gui.analyses.catalogue import LISTED, Catalogue
from chromview.gui.analyses.pane import FindingPane, basis, sentence
from chromview.gui.session import Session
from chromview.gui.toolkit import prompts
from chromview.gui.toolkit.controls import new_action, refill
from chromview.gui.toolkit.jobs import Latest
from chromview.gui.toolkit.layouts import FLUSH, hbox, vbox
from chromview.gui.toolkit.style import label, tool_button
from chromview.project import Project
from chromview.results.replicate_support import load_agreement
from chromview.results.study import Study
from chromview.results.wording import counted
from chromview.workflows.analyses import ANALYSES, Finding, MissingData, lists
from chromview.workflows.analyses.batch import Batch
from chromview.workflows.analyze import Analyzed, analyze, save_batch
from chromview.workflows.report import write_report
from chromview_core.runtime import Runtime

Key = tuple[str, str]  # An analysis's name, and one of its choices.
Choices = dict[str, list[str] | MissingData]

_OPENING = ("overview", "pca")


def _survey(study: Study, runtime: Runtime) -> Choices:
    found: Choices = {}
    for name in LISTED:
        try:
            found[name] = ANALYSES[name].choices(study)
        except MissingData as lack:
            found[name] = lack
    return found


def _keep_peak_columns(study: Study, name: str, finding: Finding, runtime: Runtime) -> Project:
    """Save what a finding adds to the table of peaks, unless the project has it already."""
    own = next(it for it in study.boundaries if it.key == tuple(finding.subject.values()))
    kept = load_agreement(study.project, own)
    if (
        kept is not None
        and finding.peak_columns is not None
        and set(finding.peak_columns.columns) <= set(kept.columns)
    ):
        return study.project
    return save_batch(study, Batch({name: [finding]}), runtime)


class AnalysesTab(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._name, self._preferred = "", ""  # No name until one is chosen.
        self._basis: object = None
        self._folder: Path | None = None
        self._choices: Choices | None = None
        self._surveying = Latest(session.jobs, "Analyses")

        self.catalogue, self.pane = Catalogue(), FindingPane(session)
        self.title, self.choice = label(role="title", wrap=True), QComboBox()
        self.title.setMinimumWidth(1)
        self.choice.setAccessibleName("Assay or clustering")
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.choice.setMaximumWidth(280)
        self.report_action = new_action(self, "Write report…", self._ask_for_report, "", "report")
        self.save_action = new_action(
            self, "Run all analyses and save them", self._save_all, "", "save"
        )
        tip = "Write every analysis to one HTML page"
        self._report_button = tool_button("report", tip, "Report…", self._ask_for_report)
        header = hbox((self.title, 1), self.choice, self._report_button, spacing=6)
        right = vbox(header, (self.pane, 1), margins=(10, 6, 6, 0), spacing=6)
        hbox(self.catalogue, (right, 1), on=self, margins=FLUSH, spacing=0)

        self.catalogue.chosen.connect(self.show_analysis)
        self.choice.textActivated.connect(self._choose)
        self.pane.changed.connect(self._refresh)
        self.pane.found.connect(self._keep)
        session.study_changed.connect(self._study_changed)
        session.state_changed.connect(self._state_changed)
        session.theme_changed.connect(self._mark)
        self._study_changed()

    def show_analysis(self, name: str) -> None:
        self._name = name
        self.catalogue.choose(name)
        self._refresh()

    def exportables(self) -> list[Exportable]:
        """Every finding so far, the one in view first."""
        outcomes = self.pane.outcomes
        keys = sorted(outcomes, key=lambda key: key != self._key)
        found = ((key, it) for key in keys if isinstance(it := outcomes[key], Finding))
        return [Exportable(it.title, it.draw, source=":".join(key)) for key, it in found]

    def menu_actions(self) -> list[QAction]:
        return [self.save_action, self.report_action]

    def showEvent(self, event: QEvent) -> None:
        self._refresh()

    @property
    def _key(self) -> Key:
        return self._name, self.choice.currentText()

    def _study_changed(self) -> None:
        study = self._session.study
        for control in (self.report_action, self.save_action, self._report_button):
            control.setEnabled(study is not None)
        if (now := basis(study)) != self._basis:
            self._basis = now
            if (folder := study.project.folder if study else None) != self._folder:
                self._folder, self._name = folder, ""
            self.pane.forget()
            self._outdate()
        self._refresh()

    def _state_changed(self, name: str) -> None:
        if name == "sets":
            self.pane.forget(lambda key: key[0] in lists.NAMES)
            self._outdate()
            self._refresh()

    def _outdate(self) -> None:
        self._surveying.drop()
        self._choices = None

    def _surveyed(self, choices: Choices) -> None:
        """It opens on an analysis that can run, and a quick one."""
        self._choices = choices
        ready = (it for it in (*_OPENING, *LISTED) if isinstance(choices[it], list))
        self._name = self._name or next(ready, LISTED[0])
        self._mark()
        self._refresh()

    def _mark(self) -> None:
        choices = (self._choices or {}).items()
        lacking = {name: sentence(it) for name, it in choices if isinstance(it, MissingData)}
        self.catalogue.fill(lacking, self._session.colors)
        self.catalogue.choose(self._name)

    def _choose(self, choice: str) -> None:
        self._preferred = choice
        self._refresh()

    def _refresh(self) -> None:
        """Show the chosen analysis as it stands. Nothing is computed while the tab is hidden."""
        study = self._session.study
        self.title.setText(ANALYSES[self._name].question if self._name else "")
        choices = (self._choices or {}).get(self._name, [])
        self._offer(choices if isinstance(choices, list) else [])
        if study is None:
            self.pane.say("No project is open", "Open a project, or drop in files.")
        elif self._choices is None:
            self.pane.say("Looking at the project…")
            if self.isVisible() and not self._surveying.job:
                self._surveying.start(partial(_survey, study), self._surveyed)
        elif isinstance(choices, MissingData):
            self.pane.show_lack(choices)
        else:
            analysis = ANALYSES[self._name]
            self.pane.show_analysis(self._key, analysis, partial(analysis.run, study, self._key[1]))

    def _offer(self, choices: list[str]) -> None:
        """The assay that the user last chose stays chosen from one analysis to the next."""
        wanted = set(self._preferred.split(", "))
        alike = max(choices, key=lambda it: len(wanted & set(it.split(", "))), default="")
        refill(self.choice, {it: it for it in choices}, alike)
        self.choice.setVisible(any(choices))
        self.choice.setEnabled(len(choices) > 1)

    def _keep(self, key: Key, finding: Finding) -> None:
        if finding.peak_columns is not None and (study := self._session.study):
            keep = partial(_keep_peak_columns, study, key[0], finding)
            self._session.jobs.start("Saving the agreement", keep, self._adopt, quiet=True)

    def _adopt(self, project: Project) -> None:
        """Show a project that has gained a run of analyses."""
        study = self._session.study
        if study and study.project.folder == project.folder and project is not study.project:
            self._session.load(project, study.run_ids)

    def _save_all(self) -> None:
        def done(result: Analyzed) -> None:
            self._session.message.emit(
                f"Saved {counted(len(result.findings), 'result')} in {result.folder}"
            )
            self._adopt(result.project)

        if study := self._session.study:
            self._session.save()  # The run reads the chosen K and the clusters' names from disk.
            work = partial(analyze, study.project.folder, runs=study.run_ids)
            self._session.jobs.start("Running all analyses", lambda it: work(runtime=it), done)

    def _ask_for_report(self) -> None:
        if study := self._session.study:
            name = f"{study.project.folder.name}-report.html"
            prompts.ask_target(self, "Write report", name, self.write_report)

    def write_report(self, path: Path) -> None:
        if study := self._session.study:
            self._session.save()  # The report reads bookmarks and figures from disk.
            work = partial(write_report, study, path)
            self._session.jobs.start(
                "Writing the report", work, lambda _: self._session.message.emit(f"Wrote {path}")
            )
