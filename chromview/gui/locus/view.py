"""The locus browser as the main window holds it: the canvas, its commands and its exports."""

from collections.abc import Callable, Sequence
from functools import partial

from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QAction, QKeySequence
from qtpy.QtWidgets import QMenu, QStackedLayout, QWidget

from chromview.figures.browser.catalogue import shown_tracks, study_tracks
from chromview.figures.exportable import Exportable
from chromview.figures.locus import Bookmark
from chromview.figures.locus.track import Track
from chromview.gui.locus.arrangement import Arrangement
from chromview.gui.locus.bookmarks import BookmarksDialog
from chromview.gui.locus.canvas import Canvas, emphasis_of
from chromview.gui.locus.gestures import Gestures
from chromview.gui.locus.menus import fill_track_list, show_all
from chromview.gui.session import LoopRef, PeakRef, Session
from chromview.gui.toolkit.controls import new_action, push_button
from chromview.gui.toolkit.jobs import Latest
from chromview.gui.toolkit.layouts import FLUSH, hbox, holder
from chromview.gui.toolkit.prompts import ask_files
from chromview.gui.toolkit.style import EmptyState, icon
from chromview.queries.opening import opening_locus
from chromview.results.study import Study
from chromview.workflows.panel_sources import arranged_locus_view
from chromview_core.genome import Locus

_NO_TRACKS = (
    "Drop in reads, signal, peaks, genes, loops or a Hi-C matrix. They show here at once, "
    "before any analysis."
)


class LocusView(QWidget):
    tracks_listed = Signal(bool)  # Whether the study has any.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._study: Study | None = None
        self._loading = Latest(session.jobs, "Listing the tracks")
        self._item = session.selection.item
        self.arrangement = Arrangement(session, self)
        self.canvas = Canvas(session, self.arrangement)
        self.gestures = Gestures(self.canvas)
        self.bookmarks = BookmarksDialog(session, self.arrangement, self)
        add = push_button(
            "Add files…", lambda: ask_files(self, "Add files", session.files_requested.emit)
        )
        show = push_button("Show all tracks", partial(show_all, self.canvas))
        self.empty = EmptyState("tracks", "No tracks yet", _NO_TRACKS, add)
        self.all_hidden = EmptyState("hide", "Every track is hidden", button=show)
        bar = self.canvas.scroll_bar
        self._browser = holder(hbox((self.canvas, 1), bar, margins=FLUSH, spacing=0))
        bar.hide()
        bar.rangeChanged.connect(self._fit_scroll_bar, Qt.ConnectionType.QueuedConnection)
        self._pages = QStackedLayout(self)
        for page in (self._browser, self.empty, self.all_hidden):
            self._pages.addWidget(page)
        self.setFocusProxy(self.canvas)
        self.tracks_menu = QMenu("Tracks", self)
        self._make_actions()
        session.study_changed.connect(self._load)
        session.selection_changed.connect(self._follow_selection)
        self.arrangement.changed.connect(self._choose_page)
        self.canvas.split_changed.connect(self._update_ends_action)
        self._load()

    def menu_actions(self) -> list[QAction]:
        return self.actions()

    def exportables(self) -> list[Exportable]:
        study, loci, layout = self._session.study, self.canvas.loci, self.arrangement.layout
        if study is None or not loci or self.canvas.stack is None:
            return []
        # The frame around a clicked item and the highlighted time are pointers, not the figure.
        cluster = emphasis_of(self._session.selection).cluster
        return [arranged_locus_view(study, loci, layout, self.arrangement.bookmarks, cluster)]

    def _make_actions(self) -> None:
        def add(text: str, picture: str, act: Callable[[], object], keys: str = "") -> QAction:
            self.addAction(action := new_action(self, text, act, keys, picture))
            return action

        tracks, undo = self.tracks_menu, self.arrangement.undo
        tracks.setIcon(icon("tracks"))
        tracks.aboutToShow.connect(partial(fill_track_list, self.canvas, tracks))
        self.addAction(tracks.menuAction())
        self.ends_action = add("Both ends of the loop", "split", self._toggle_ends, "S")
        self.ends_action.setCheckable(True)
        add("Bookmark this view", "bookmark", self._bookmark, "Ctrl+R")
        add("Bookmarks and highlights…", "highlight", self.bookmarks.show, "Ctrl+Shift+R")
        for action, picture, keys in (
            (undo.createUndoAction(self, "Undo"), "undo", QKeySequence.StandardKey.Undo),
            (undo.createRedoAction(self, "Redo"), "redo", QKeySequence.StandardKey.Redo),
        ):
            action.setIcon(icon(picture))
            action.setShortcuts(keys)
            self.addAction(action)
        self._update_ends_action()

    def _fit_scroll_bar(self) -> None:
        self.canvas.scroll_bar.setVisible(self.canvas.scroll_bar.maximum() > 0)

    def _bookmark(self) -> None:
        if locus := self._session.locus:
            self.arrangement.add_bookmarks("Bookmark", [Bookmark(locus)])
            self._session.message.emit(f"Bookmarked {locus}")

    def _toggle_ends(self) -> None:
        if len(self.canvas.loci) > 1:
            self.canvas.join()
        elif isinstance(loop := self._session.selection.item, LoopRef):
            self.canvas.split(loop.first, loop.second)

    def _update_ends_action(self) -> None:
        is_split = len(self.canvas.loci) > 1
        self.ends_action.setChecked(is_split)
        self.ends_action.setEnabled(is_split or isinstance(self._session.selection.item, LoopRef))

    def _follow_selection(self) -> None:
        before, item = self._item, self._session.selection.item
        self._item = item
        if item != before and isinstance(item, PeakRef):
            self.canvas.bring_into_view(f"boundaries/{item.assay}/{item.condition}")
        self._update_ends_action()

    def _load(self) -> None:
        before, study = self._study, self._session.study
        self._study = study
        self._loading.drop()
        if not (before and study and before.project.folder == study.project.folder):
            self.canvas.set_tracks(())
            study_tracks.cache_clear()  # Or it would hold on to a closed project.
        if study:
            locus, genome = self._session.locus, study.project.genome
            is_lost = locus is None or (genome is not None and locus.chrom not in genome.sizes)
            job = self._loading.start(
                lambda _: (study_tracks(study), opening_locus(study) if is_lost else None),
                partial(self._show, locus),
            )
            self.destroyed.connect(job.abandon)
        self._choose_page()

    def _show(self, before: Locus | None, loaded: tuple[Sequence[Track], Locus | None]) -> None:
        tracks, opening = loaded
        self._loading.drop()
        if opening and self._session.locus == before:
            self._session.go_to(opening)
        self.canvas.set_tracks(tracks)
        self._choose_page()
        self.tracks_listed.emit(bool(tracks))

    def _choose_page(self) -> None:
        tracks = self.canvas.tracks
        if shown_tracks(tracks, self.arrangement.layout) or (self._loading.job and not tracks):
            self._pages.setCurrentWidget(self._browser)
        else:
            self._pages.setCurrentWidget(self.all_hidden if tracks else self.empty)
