"""The state that every view shares. Views change it and listen to it, and never to each other."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from qtpy.QtCore import QObject, QTimer, Signal

from chromview.figures import style
from chromview.figures.theme import THEMES, Theme
from chromview.gui.toolkit.jobs import Jobs, Latest
from chromview.project import Project, renamed_state
from chromview.project.manifest import FILE_NAME
from chromview.project.renaming import Renaming
from chromview.results.clusters import Clusters
from chromview.results.study import Study
from chromview_core.errors import InputError
from chromview_core.genome import Locus

_SAVE_DELAY_MS = 500


@dataclass(frozen=True)
class PeakRef:
    assay: str
    condition: str
    row: int  # Of `Boundaries.peaks`.


@dataclass(frozen=True)
class RegionRef:
    name: str  # In `Clusters.regions`.


@dataclass(frozen=True)
class LoopRef:
    """A loop's anchors and, if it stands for a clustered pair, that pair's name."""

    first: Locus
    second: Locus
    pair: str = ""


@dataclass(frozen=True)
class ChangeRef:
    name: str
    assay: str
    row: int  # Of `Changes.table`.


@dataclass(frozen=True)
class ChangedLoopRef(LoopRef):
    """A tested loop, whose name stands in `pair`."""

    assay: str = ""
    row: int = 0


Item = PeakRef | RegionRef | LoopRef | ChangeRef


@dataclass(frozen=True)
class ClusterRef:
    clustering: str  # A key of `Clusters.clusterings`.
    number: int  # From 1.


@dataclass(frozen=True)
class Selection:
    item: Item | None = None
    cluster: ClusterRef | None = None
    time: str | None = None  # The highlighted time point.


class Session(QObject):
    renamed = Signal()  # What the user has arranged now has the new names of the samples.
    study_changed = Signal()
    locus_changed = Signal(bool)  # True for a jump, which belongs in the history; False for a pan.
    selection_changed = Signal()
    theme_changed = Signal()  # Light or dark, or the project's style.
    state_changed = Signal(str)  # The name given to `remember`.
    step_requested = Signal(int)  # Go to the next (1) or previous (-1) row of the results table.
    loci_requested = Signal(str, object)  # List these in the table: a title and a DataFrame.
    meaning_requested = Signal(str, object)  # Say what these rows mean: a title and a DataFrame.
    files_requested = Signal(object)  # Add these paths to the project, as if dropped.
    annotation_requested = Signal(object)  # Offer to download annotation, with these names ticked.
    run_requested = Signal(str, object)  # An engine's name, and keyword arguments for it.
    analysis_requested = Signal()  # Run every engine that the samples allow.
    message = Signal(str)  # For the status bar.

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.study: Study | None = None
        self.locus: Locus | None = None
        self.selection = Selection()
        self.theme: Literal["light", "dark"] = "light"
        self.style: style.Choices = {}
        self.colors = THEMES[self.theme]  # What every view draws with.
        self._state: dict[str, Any] = {}
        self._unsaved: set[str] = set()
        self._bases: dict[str, Any] = {}  # What unsaved work was before its edits.
        self.opening, self._loading = (Latest(self.jobs, "Opening the project") for _ in range(2))
        self._save_timer = QTimer(self, singleShot=True, interval=_SAVE_DELAY_MS)
        self._save_timer.timeout.connect(self.save)

    def open(self, path: Path) -> None:
        """In the background, with the runs last shown unless one has been made since."""

        def work(_: object) -> Study:
            project = Project.open(path)
            chosen = project.read_state("runs", {})
            is_current = chosen.get("runs_made") == project.manifest.runs_made
            return Study.load(
                project, (), still_there(project, chosen["shown"] if is_current else ())
            )

        self.save()
        self.opening.start(work, self.show)

    def load(
        self, project: Project, runs: Sequence[str] = (), preferred: Sequence[str] = ()
    ) -> None:
        """Load a project's results in the background, as `Study.load` does, and then show them."""
        self.save()
        self._loading.start(lambda _: Study.load(project, runs, preferred), self.show)

    @property
    def is_loading(self) -> bool:
        return self._loading.job in self.jobs.running

    def show(self, study: Study | None) -> None:
        before, self.study = self.study, study
        if not (before and study and before.project.folder == study.project.folder):
            self._write_state(before)
            self._state, self._bases, self.selection = {}, {}, Selection()
            self.locus = None
            if study and (saved := self.recall("locus")):
                self.locus = Locus(**saved)
            self._read_style()
        else:
            if Renaming.of(before.project.design, study.project.design):
                self._read_renamed_state()
            if before.run_ids != study.run_ids or _assays(before) != _assays(study):
                self.selection = Selection(time=self.selection.time)
        self.colors = self.styled(THEMES[self.theme])
        self.study_changed.emit()
        self.selection_changed.emit()

    def held(self, locus: Locus) -> Locus:
        """Moved, and if need be narrowed, to lie inside its chromosome."""
        genome = self.study.project.genome if self.study else None
        size = genome.sizes.get(locus.chrom, sys.maxsize) if genome else sys.maxsize
        span = min(max(1, locus.span), size)
        start = min(max(0, locus.start), size - span)
        return Locus(locus.chrom, start, start + span)

    def go_to(self, locus: Locus, jump: bool = True) -> None:
        locus = self.locus = self.held(locus)
        self.remember("locus", vars(locus))
        self.locus_changed.emit(jump)

    def reveal(self, feature: Locus) -> None:
        """Jump to a feature, with some of its surroundings."""
        margin = max(3000, feature.span // 2)
        self.go_to(Locus(feature.chrom, feature.start - margin, feature.end + margin))

    def select(self, **changes: Any) -> None:
        """Change some fields of the selection."""
        selection = replace(self.selection, **changes)
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def set_theme(self, theme: Literal["light", "dark"]) -> None:
        self.theme, self.colors = theme, self.styled(THEMES[theme])
        self.theme_changed.emit()

    def styled(self, theme: Theme) -> Theme:
        return style.styled(theme, self.study.project, self.style) if self.study else theme

    def set_style(self, choices: style.Choices) -> None:
        before, self.style = self.style, choices
        self.keep(style.STATE, choices, before)
        self.save()  # Reports and IGV's files read it from the project.
        self.set_theme(self.theme)

    def set_clusters(self, clusters: Clusters) -> None:
        """Show and keep another K, name or colour."""
        if (study := self.study) and study.clusters:
            self.keep(clusters.state_name, clusters.state, study.clusters.state)
            self.show(replace(study, clusters=clusters))

    def recall(self, name: str, default: Any = None) -> Any:
        if name not in self._state and self.study:
            self._state[name] = self.study.project.read_state(name)
        return default if self._state.get(name) is None else self._state[name]

    def remember(self, name: str, value: Any) -> None:
        """Keep plain JSON with the project. It is saved shortly afterwards, and on closing."""
        self._state[name] = value
        self._unsaved.add(name)
        self._save_timer.start()
        self.state_changed.emit(name)

    def keep(self, name: str, value: Any, before: Any) -> None:
        """Like `remember`, for work that must not erase another window's. It was `before`."""
        self._bases.setdefault(name, json.loads(json.dumps(before)))
        self.remember(name, value)

    def save(self) -> None:
        self._write_state(self.study)

    def close(self) -> None:
        self._save_timer.stop()
        self.jobs.shut_down()
        self.save()

    def _read_renamed_state(self) -> None:
        self.save()
        for name in set(renamed_state.STATES) - self._unsaved:
            self._state.pop(name, None)
        self._read_style()
        self.renamed.emit()

    def _read_style(self) -> None:
        self.style = {}
        try:
            self.style = style.checked(self.recall(style.STATE))
        except InputError as error:
            self.jobs.failed.emit("Reading the style", error)

    def _write_state(self, study: Study | None) -> None:
        names, self._unsaved = self._unsaved, set()
        if study is None:
            return
        for name in names:
            try:
                if name in self._bases:
                    study.project.merge_state(name, self._bases[name], self._state[name])
                    del self._bases[name]
                else:
                    study.project.write_state(name, self._state[name])
            except OSError as error:  # A read-only project is still worth browsing.
                self._unsaved.add(name)
                self.message.emit(f"Could not save the {name}: {error.strerror}")


def is_project(paths: Sequence[Path]) -> bool:
    return len(paths) == 1 and (paths[0].name == FILE_NAME or Project.exists(paths[0]))


def still_there(project: Project, runs: Sequence[str]) -> list[str]:
    return [run for run in runs if any(run == it.id for it in project.runs)]


def _assays(study: Study) -> list[str]:
    """A selected change names its assay, which can be renamed without a new run."""
    return [it.assay for it in study.changes]
