"""The main window: it lays out the views, which talk to each other only through the session."""

from collections.abc import Sequence
from pathlib import Path

from qtpy.QtCore import QByteArray, QEvent, QSize, Qt
from qtpy.QtGui import QCloseEvent, QGuiApplication
from qtpy.QtWidgets import QMainWindow, QStackedWidget, QTabWidget, QToolBar

from chromview.figures.exportable import Exporting
from chromview.gui.analyses import AnalysesTab
from chromview.gui.changes.tab import ChangesTab
from chromview.gui.clusters import ClustersPanel
from chromview.gui.engines import ENGINE_VIEWS
from chromview.gui.export import Exportable
from chromview.gui.lists import MeaningTab
from chromview.gui.locus import LocusView, NavigationBar
from chromview.gui.menus import Menus
from chromview.gui.notices import Notices
from chromview.gui.results import Inspector, ResultsPanel
from chromview.gui.room import Room
from chromview.gui.runs import RunsDialog
from chromview.gui.samples.check import CheckDialog
from chromview.gui.samples.panel import SamplesPanel
from chromview.gui.session import Session
from chromview.gui.toolkit.drops import accept_drops
from chromview.gui.toolkit.errors import ErrorDialog, as_sentence
from chromview.gui.toolkit.layouts import FLUSH, hbox, holder, vbox
from chromview.gui.toolkit.precedence import WINDOW_FIRST
from chromview.gui.toolkit.prompts import ask_files, ask_folder, present, settings
from chromview.gui.toolkit.style import ThemeName, apply_theme, label, menu_button, short_path
from chromview.gui.toolkit.terms import Terms
from chromview.gui.warmup import WARM_UP
from chromview.gui.welcome import Welcome
from chromview.gui.workspace import Workspace, recent_projects
from chromview.project import Run
from chromview.results.change_rows import changes_of
from chromview.results.kind import Source
from chromview.workflows.outline import Outline
from chromview_core.messages import Mention

_MESSAGE_MS = 12_000
_LARGEST, _FRAME = QSize(1680, 1000), QSize(16, 48)


class MainWindow(QMainWindow):
    def __init__(self, session: Session | None = None) -> None:
        super().__init__()
        session = self.session = session or Session(self)
        self.set_theme(_saved_theme())
        self.errors = ErrorDialog(self)
        self.welcome = Welcome(session.jobs)
        self.samples = SamplesPanel(session)
        self.clusters = ClustersPanel(session)
        self.navigation = NavigationBar(session)
        self.locus = LocusView(session)
        self.changes = ChangesTab(session)
        self.meaning = MeaningTab(session)
        self.analyses = AnalysesTab(session)
        self.inspector = Inspector(session)
        self.results = ResultsPanel(session)
        self.workspace = Workspace(session, self)
        self.notices = Notices(self)
        self._runs: RunsDialog | None = None
        self.tabs = QTabWidget()
        panels = {"Samples": self.samples, "Clusters": self.clusters}
        self._room = Room(self, panels | {"Inspector": self.inspector, "Results": self.results})
        self.docks = self._room.docks
        self._pages = QStackedWidget()
        self._toolbar = QToolBar("Navigation", movable=False)
        self._toolbar.setObjectName("Navigation")
        self._place = label(role="muted")
        self._is_bare = False  # Whether the project has data, but none with a place in a genome.
        self._folder: Path | None = None
        self._lay_out()
        self.menus = Menus(self)
        self._add_menu_buttons()
        self._connect()
        accept_drops(self, self.workspace.open_paths)
        geometry = settings().value("geometry")
        self.is_cramped = False  # Whether this is a first launch on a small screen.
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(_LARGEST.boundedTo(self.screen().availableSize() - _FRAME))
            self.is_cramped = self.size() != _LARGEST
        Terms(self)
        self._study_changed()

    def _lay_out(self) -> None:
        self._toolbar.addWidget(self.navigation)
        self.tabs.addTab(self.locus, "Locus")
        self.tabs.addTab(self.changes, "Changes")
        self.tabs.addTab(self.meaning, "Meaning")
        self.tabs.addTab(self.analyses, "Analyses")
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(holder(vbox(self.notices, (self.tabs, 1), margins=FLUSH, spacing=0)))
        self.setCentralWidget(self._pages)
        self.addToolBar(self._toolbar)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.statusBar().addPermanentWidget(self._place)
        self.statusBar().setSizeGripEnabled(False)

    def _add_menu_buttons(self) -> None:
        """Beside the tabs, for what a newcomer would not think to look for in the menu bar."""
        self.export_button = menu_button("Export", "Figures, tables and tracks", self.menus.export)
        self.tracks_button = menu_button("Tracks", "Show or hide tracks", self.locus.tracks_menu)
        napari = menu_button("napari", "Heatmaps and Hi-C over time", self.menus.napari)
        row = hbox(self.tracks_button, napari, self.export_button, margins=(0, 0, 2, 0), spacing=2)
        self.tabs.setCornerWidget(holder(row))

    def _connect(self) -> None:
        session, workspace = self.session, self.workspace
        for button, act in (
            (self.welcome.new_button, self.add_files),
            (self.welcome.folder_button, self.add_folder),
            (self.welcome.open_button, self.open_project),
            (self.welcome.demo_button, workspace.run_demo),
            (self.samples.add_button, self.add_files),
            (self.samples.edit_button, workspace.intake.edit),
            (self.samples.check_button, self.show_check),
            (self.samples.runs_button, self.show_runs),
        ):
            button.clicked.connect(act)
        self.welcome.recent_chosen.connect(workspace.open_project)
        self.samples.engine_chosen.connect(self.show_engine)
        workspace.run_wanted.connect(self._offer_a_run, Qt.ConnectionType.QueuedConnection)
        workspace.run_finished.connect(self._run_finished)
        workspace.analysed.connect(self._analysed)
        workspace.inputs.status_changed.connect(self._inputs_changed)
        session.study_changed.connect(self._study_changed)
        session.message.connect(lambda text: self.statusBar().showMessage(text, _MESSAGE_MS))
        session.jobs.failed.connect(self.errors.report)
        session.jobs.started.connect(lambda: self.docks["Samples"].setVisible(bool(session.study)))
        session.selection_changed.connect(self._selection_changed)
        self.results.filled.connect(lambda has_rows: self._room.fill("Results", has_rows))
        self.locus.tracks_listed.connect(self._tracks_listed)
        session.annotation_requested.connect(self.get_annotation)
        session.loci_requested.connect(self.docks["Results"].show)
        session.meaning_requested.connect(lambda: self.tabs.setCurrentWidget(self.meaning))
        for view in (self.results, self.changes):
            view.row_visited.connect(self._show_locus)

    def set_theme(self, theme: ThemeName) -> None:
        apply_theme(theme)
        self.session.set_theme(theme)

    def reset_layout(self) -> None:
        self._room.reset()

    def exportables(self) -> list[Exportable]:
        """The view in front comes first."""
        views = self.locus, self.changes, self.meaning, self.analyses, self.clusters, self.inspector
        ranked = sorted(views, key=lambda view: view is not self.tabs.currentWidget())
        return [it for view in ranked if isinstance(view, Exporting) for it in view.exportables()]

    def add_files(self) -> None:
        ask_files(self, "Choose files or a sample sheet", self.workspace.open_paths)

    def add_folder(self) -> None:
        ask_folder(self, "Choose a folder of files", lambda it: self.workspace.open_paths([it]))

    def get_annotation(self, wanted: Sequence[str] = ()) -> None:
        from chromview.gui.annotation import offer_annotation

        offer_annotation(self.session, self, self.workspace.reload, wanted)

    def open_project(self) -> None:
        ask_folder(self, "Open a project's folder", self.workspace.open_project)

    def locate_inputs(self) -> None:
        ask_folder(
            self, "Choose a folder that holds the missing files", self.workspace.inputs.relink
        )

    def show_engine(self, name: str, advice: Sequence[Mention] = ()) -> None:
        present(dialog := ENGINE_VIEWS[name].dialog(self.session, self))
        for mention in advice:
            dialog.point_at(mention)

    def show_anyway(self, run: str) -> None:
        self.workspace.show_runs([run])

    def run_again(self) -> None:
        """The stale runs. One from before options were recorded gets its dialog."""
        assert self.session.study is not None
        study, stale = self.session.study, self.workspace.inputs.status.warnings
        shown = {it.run.id: it.run for _, it in study.showing.shown}  # Under today's names.
        runs = [shown.get(run.id, run) for run in study.project.runs if run.id in stale]
        if unknown := [run for run in runs if run.arguments is None]:
            self.show_engine(unknown[0].engine)
        else:
            self.workspace.run_again(runs)

    def show_check(self) -> None:
        assert self.session.study is not None
        dialog = CheckDialog(self.session, self.session.study.project, self)
        dialog.accepted.connect(self.workspace.intake.edit)
        dialog.scales_chosen.connect(self.workspace.intake.offer_scales)
        present(dialog)

    @property
    def runs_dialog(self) -> RunsDialog:
        """Made when first wanted, since it fills itself anew at every change."""
        if self._runs is None:
            self._runs = RunsDialog(self.session, self)
            self._runs.show_requested.connect(self.workspace.show_runs)
            self._runs.delete_requested.connect(self.workspace.delete_runs)
            self._runs.set_stale(self.workspace.inputs.status.stale)
            Terms(self._runs)
        return self._runs

    def show_runs(self) -> None:
        self.runs_dialog.show()
        self.runs_dialog.raise_()

    def shut_down(self) -> None:
        """Stop every thread and process. A run under way leaves nothing behind."""
        self._room.save()
        settings().setValue("geometry", self.saveGeometry())
        self.hide()
        if self._runs:
            self._runs.close()
        self.workspace.intake.forget()
        self.workspace.follower.stop()
        self.session.close()
        WARM_UP.stop()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace.busy:
            event.ignore()
            self.workspace.leave(self.close)
        else:
            self.shut_down()

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return super().event(event)
        with WINDOW_FIRST:  # Every view is painted from here.
            return super().event(event)

    def changeEvent(self, event: QEvent) -> None:
        """Coming back from another program is when inputs are likely to have changed."""
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.workspace.inputs.look()
            self.workspace.follower.look()
        super().changeEvent(event)

    def _study_changed(self) -> None:
        study = self.session.study
        if is_another := not (study and study.project.folder == self._folder):
            self.notices.show_warnings(())
            self.notices.summary.say(())
            self._room.fill("Inspector", False)
            self._is_bare = False
        self._folder = study.project.folder if study else None
        self.setWindowTitle(f"{study.project.folder.name} – chromview" if study else "chromview")
        place = short_path(study.project.folder) if study else ""
        self._place.setText(self.fontMetrics().elidedText(place, Qt.TextElideMode.ElideMiddle, 420))
        self.menus.set_project_open(study is not None)
        self._pages.setCurrentIndex(study is not None)
        self._give_room()
        if study is None:
            self.welcome.set_recent(recent_projects())
            if self._runs:
                self._runs.hide()
        elif is_another:
            is_table = study.changes and not study.project.design.libraries()
            self.tabs.setCurrentWidget(self.changes if is_table else self.locus)
            self.locus.setFocus()

    def _tracks_listed(self, has_tracks: bool) -> None:
        study = self.session.study
        has_tables = study and (study.clusters or study.changes or study.project.design.counted())
        self._is_bare = bool(has_tables) and not has_tracks
        self._give_room()

    def _give_room(self) -> None:
        """Without a locus to show, the clusters take its place."""
        study, tabs, room = self.session.study, self.tabs, self._room
        has_clusters = bool(study and study.clusters)
        is_table = (
            study and has_clusters and not (study.changes or study.project.design.libraries())
        )
        room.arrange("" if study is None else "table" if is_table else "tracks")
        room.fill("Samples", study is not None)
        room.fill("Clusters", has_clusters and not self._is_bare)
        is_tab = has_clusters and self._is_bare
        if is_tab and tabs.indexOf(self.clusters) < 0:
            tabs.setCurrentIndex(tabs.insertTab(1, self.clusters, "Clusters"))
        elif not is_tab and tabs.indexOf(self.clusters) >= 0:
            self.docks["Clusters"].setWidget(self.clusters)
            self.clusters.show()
        self.docks["Clusters"].toggleViewAction().setVisible(not is_tab)
        tabs.setTabVisible(tabs.indexOf(self.locus), not self._is_bare)
        self.tracks_button.setVisible(not self._is_bare)
        self._toolbar.setVisible(study is not None and not self._is_bare)

    def _selection_changed(self) -> None:
        if self.session.selection.item is not None:
            self._room.fill("Inspector", True)

    def _show_locus(self) -> None:
        if not self._is_bare:
            self.tabs.setCurrentWidget(self.locus)

    def _offer_a_run(self) -> None:
        """Of the first engine that the samples allow."""
        if study := self.session.study:
            design = study.project.design
            self.show_engine(next(name for name, it in ENGINE_VIEWS.items() if it.can_run(design)))

    def _analysed(self, summary: list[str], designs: list[Outline]) -> None:
        self.notices.summary.say(summary, designs)
        if (study := self.session.study) and study.changes:
            self.results.show_source(Source("changes", changes_of(study).key))
            self.tabs.setCurrentWidget(self.changes)

    def _run_finished(self, runs: list[Run]) -> None:
        if runs := [it for it in runs if it.engine in ENGINE_VIEWS]:  # Analyses have their own say.
            run = runs[-1]
            self.results.show_results_of(run)
            self.notices.summary.say(())
            self.notices.show_warnings(runs)
            if run.engine == "changes":
                self.tabs.setCurrentWidget(self.changes)
            found = next((note for note in run.notes if note.level == "result"), "")
            self.session.message.emit(f"Finished {run.id}. {as_sentence(found)}")

    def _inputs_changed(self) -> None:
        status = self.workspace.inputs.status
        self.notices.show_status(status, self.session.study)
        if self._runs:
            self._runs.set_stale(status.stale)


def _saved_theme() -> ThemeName:
    """At first, the desktop's."""
    is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    return (
        "dark" if settings().value("theme", "dark" if is_dark else "light") == "dark" else "light"
    )
