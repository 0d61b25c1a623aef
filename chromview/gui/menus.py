"""The menu bar: the window's own actions, and those that its views offer."""

from collections.abc import Iterable
from functools import partial
from typing import Protocol

from qtpy.QtGui import QAction
from qtpy.QtWidgets import QDockWidget, QMenu, QMenuBar, QMessageBox

from chromview.gui.analyses import AnalysesTab
from chromview.gui.clusters import ClustersPanel
from chromview.gui.engines import ENGINE_VIEWS
from chromview.gui.export import Exportable, export_actions, style_action
from chromview.gui.locus import LocusView, NavigationBar
from chromview.gui.napari import napari_actions
from chromview.gui.results import ResultsPanel
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import add_tick, new_action
from chromview.gui.toolkit.prompts import present, settings
from chromview.gui.toolkit.style import ThemeName, icon, literal
from chromview.gui.workspace import Workspace, recent_projects
from chromview.version import __version__
from chromview.workflows.engines import ENGINES

_KEYS = {
    "Drag, ← →": "Pan",
    "Home, End": "Pan by a screen",
    "Ctrl+wheel, pinch, + −": "Zoom",
    "Double-click, Alt-click": "Zoom in, zoom out",
    "Drag on the ruler": "Zoom to that span",
    "f, b": "Next and previous row of the results",
    "Shift+F, Shift+B": "Next and previous feature of the clicked track",
    "[, ]": "Previous and next member of the selected cluster",
    "Alt+←, Alt+→": "Back, forward",
    "Ctrl+L": "Type a gene or position",
    "Ctrl+R": "Bookmark the view",
    "Shift-drag": "Highlight a stretch",
    "S, double-click an arc": "Show both ends of a loop",
    "Ctrl+Z": "Undo a change to the tracks",
    "Ctrl+F": "Search the results",
    "Ctrl+E": "Export a figure",
    "Drag on a chart": "List what is inside, or else zoom to it",
    "Ctrl-drag, Shift-drag on a chart": "Zoom to a box, pan",
    "Right-click": "A track's menu",
}
_ABOUT = (
    f"<h3>chromview {__version__}</h3><p>Chromatin over a time course.</p>"
    "<p>It implements ChromTime (Fiziev and Ernst, Genome Biology 2018) and TimelessFlex "
    "(Miko et al., BMC Genomics 2021). Please cite the method that you use.</p>"
)


class Window(Protocol):
    """The views and commands that the menus are made of."""

    session: Session
    workspace: Workspace
    docks: dict[str, QDockWidget]
    navigation: NavigationBar
    locus: LocusView
    analyses: AnalysesTab
    clusters: ClustersPanel
    results: ResultsPanel

    def menuBar(self) -> QMenuBar: ...
    def exportables(self) -> list[Exportable]: ...
    def open_project(self) -> None: ...
    def add_files(self) -> None: ...
    def add_folder(self) -> None: ...
    def get_annotation(self) -> None: ...
    def locate_inputs(self) -> None: ...
    def show_check(self) -> None: ...
    def show_engine(self, name: str) -> None: ...
    def show_runs(self) -> None: ...
    def reset_layout(self) -> None: ...
    def set_theme(self, theme: ThemeName) -> None: ...


class Menus:
    def __init__(self, window: Window) -> None:
        self._window, self._parent = window, window.menuBar().window()
        self._needing_project: list[QAction] = []
        bar = window.menuBar()
        self._fill_file(bar.addMenu("&File"))
        self._fill_view(bar.addMenu("&View"))
        self._fill_locus(self._project_menu("&Locus"))
        self._fill_run(bar.addMenu("&Run"))
        self._offer(self._project_menu("&Clusters"), window.clusters.menu_actions())
        help_menu = bar.addMenu("&Help")
        rows = "".join(
            f"<tr><td><b>{keys}</b></td><td>{it}</td></tr>" for keys, it in _KEYS.items()
        )
        keys = f"<table cellpadding='4'>{rows}</table>"
        new_action(help_menu, "Mouse and keys", partial(self._tell, "Mouse and keys", keys), "F1")
        new_action(help_menu, "About chromview", partial(self._tell, "About chromview", _ABOUT))

    def set_project_open(self, is_open: bool) -> None:
        for action in self._needing_project:
            action.setEnabled(is_open)

    def _project_menu(self, title: str) -> QMenu:
        menu = self._window.menuBar().addMenu(title)
        self._needing_project.append(menu.menuAction())
        return menu

    def _fill_file(self, menu: QMenu) -> None:
        window, workspace = self._window, self._window.workspace
        new_action(menu, "New project", workspace.close_project, "Ctrl+N", "new")
        new_action(menu, "Open project…", window.open_project, "Ctrl+O", "folder")
        recent = menu.addMenu(icon("clock"), "Open recent")
        recent.aboutToShow.connect(partial(self._fill_recent, recent))
        new_action(menu, "Make the demo", workspace.run_demo, picture="demo")
        menu.addSeparator()
        new_action(menu, "Add files or a sheet…", window.add_files, "Ctrl+I", "add")
        new_action(menu, "Add a folder…", window.add_folder, picture="import")
        self._needing_project += [
            new_action(menu, "Get annotation…", window.get_annotation, picture="gene"),
            new_action(menu, "Edit samples…", workspace.intake.edit, picture="edit"),
            new_action(menu, "Import check…", window.show_check, picture="check"),
            locate := new_action(
                menu, "Locate missing files…", window.locate_inputs, picture="link"
            ),
        ]
        menu.aboutToShow.connect(lambda: locate.setEnabled(bool(workspace.inputs.status.missing)))
        export = self.export = menu.addMenu(icon("export"), "Export")
        export.addActions(export_actions(window.session, self._parent, window.exportables))
        self._needing_project.append(export.menuAction())
        self._offer(export, [*window.results.menu_actions(), window.analyses.report_action])
        menu.addSeparator()
        new_action(menu, "Quit", self._parent.close, "Ctrl+Q").setMenuRole(
            QAction.MenuRole.QuitRole
        )

    def _fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for folder in recent_projects():
            new_action(
                menu, literal(str(folder)), partial(self._window.workspace.open_project, folder)
            )
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)

    def _fill_view(self, menu: QMenu) -> None:
        window = self._window
        panels = [dock.toggleViewAction() for dock in window.docks.values()]
        self._needing_project += panels
        self.napari = QMenu(self._parent)
        self.napari.addActions(napari_actions(window.session, self._parent))
        self._offer(menu, self.napari.actions())
        self._offer(menu, panels)
        self._needing_project.append(new_action(menu, "Reset the layout", window.reset_layout))
        menu.addSeparator()
        menu.addAction(colours := style_action(window.session, self._parent))
        self._needing_project.append(colours)
        self.dark = add_tick(menu, "Dark theme", self._switch_theme, window.session.theme == "dark")
        self.dark.setShortcut("Ctrl+D")

    def _fill_locus(self, menu: QMenu) -> None:
        window, step = self._window, self._window.session.step_requested.emit
        menu.addActions(window.navigation.menu_actions())
        menu.addSeparator()
        new_action(menu, "Next result", partial(step, 1), "F", "next")
        new_action(menu, "Previous result", partial(step, -1), "B", "previous")
        new_action(menu, "Search the results", self._search, "Ctrl+F", "filter")
        self._offer(menu, window.locus.menu_actions())

    def _fill_run(self, menu: QMenu) -> None:
        window = self._window
        self._needing_project += [
            new_action(menu, "Analyse", window.session.analysis_requested.emit, "F9", "play"),
            *(self._add_engine(menu, name) for name in ENGINE_VIEWS),
            new_action(menu, "Runs…", window.show_runs, picture="clock"),
        ]
        self._offer(menu, window.analyses.menu_actions())

    def _add_engine(self, menu: QMenu, name: str) -> QAction:
        views, show = ENGINE_VIEWS[name], partial(self._window.show_engine, name)
        return new_action(menu, f"{ENGINES[name].title}…", show, views.shortcut, views.icon)

    def _offer(self, menu: QMenu, actions: Iterable[QAction]) -> None:
        menu.addSeparator()
        menu.addActions(list(actions))

    def _search(self) -> None:
        self._window.docks["Results"].show()
        self._window.results.filters.search.setFocus()

    def _switch_theme(self) -> None:
        theme: ThemeName = "dark" if self.dark.isChecked() else "light"
        settings().setValue("theme", theme)
        self._window.set_theme(theme)

    def _tell(self, title: str, html: str) -> None:
        present(QMessageBox(QMessageBox.Icon.NoIcon, title, html, parent=self._parent))
