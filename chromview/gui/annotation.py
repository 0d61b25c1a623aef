"""The offer to download a built-in assembly's annotation, and the job that does it."""

from collections.abc import Callable, Sequence

from qtpy.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QVBoxLayout, QWidget

from chromview.gui.session import Session
from chromview.gui.toolkit.controls import CANCEL, dialog_buttons
from chromview.gui.toolkit.prompts import present
from chromview.gui.toolkit.style import label, plain, primary, short_path
from chromview.project import Project
from chromview.workflows.annotation.cache import cache_folder, cached
from chromview.workflows.annotation.sources import TITLES, USUAL, Source, assembly_of
from chromview.workflows.fetch import effect_on_runs, fetch, held, lacks, sources_for
from chromview_core.errors import InputError
from chromview_core.runtime import Runtime

_JOB = "Getting annotation"


class AnnotationDialog(QDialog):
    def __init__(self, project: Project, wanted: Sequence[str], parent: QWidget) -> None:
        sources = sources_for(project.genome)
        super().__init__(parent)
        self.setWindowTitle("Get annotation")
        self.setMinimumWidth(520)
        layout = QVBoxLayout(self)
        layout.setSpacing(2)
        layout.addWidget(label(f"Public annotation for {assembly_of(project.genome)}", "title"))
        self.boxes: dict[str, QCheckBox] = {}
        for name, title in TITLES.items():
            source = sources.get(name)
            box = self.boxes[name] = QCheckBox(title)
            box.setEnabled(source is not None)
            is_due = name in wanted if wanted else name in USUAL and lacks(project, name)
            box.setChecked(source is not None and is_due)
            box.setToolTip(plain("\n".join(it.shown_url for it in source.files) if source else ""))
            box.toggled.connect(self._ticked)
            about = label(_about(project, name, source), "muted", wrap=True)
            about.setContentsMargins(22, 0, 0, 0)
            layout.addSpacing(8)
            layout.addWidget(box)
            layout.addWidget(about)
        self.refresh = QCheckBox("Get the newest, even of what is on this computer")
        place = f"Downloads are kept for all your projects, in {short_path(cache_folder())}."
        buttons = dialog_buttons(self, CANCEL)
        self.get_button = primary(buttons.addButton("Get", QDialogButtonBox.ButtonRole.AcceptRole))
        layout.addStretch()
        for widget in (self.refresh, label(place, "muted", wrap=True), buttons):
            layout.addSpacing(10)
            layout.addWidget(widget)
        self.refresh.setVisible(any(cached(it) for own in sources.values() for it in own.files))
        self._ticked()

    @property
    def names(self) -> list[str]:
        return [name for name, box in self.boxes.items() if box.isChecked()]

    def _ticked(self) -> None:
        self.get_button.setEnabled(bool(self.names))


def _about(project: Project, name: str, source: Source | None) -> str:
    if source is None:
        return "ENCODE has none for this assembly."
    files = list(filter(None, map(cached, source.files)))
    parts = [source.description, f"From {source.provider}"]
    if len(files) == len(source.files):
        parts.append(f"On this computer since {files[0].parent.name}")
    if own := held(project, name):
        effect = "adds to" if name == "blacklist" else "takes the place of"
        is_same = {it.file for it in own} <= set(files)
        names = ", ".join(it.file.name for it in own)
        parts.append("The project has it" if is_same else f"It {effect} the project's {names}")
    return " ".join(f"{part}." for part in parts)


def offer_annotation(
    session: Session, window: QWidget, reload: Callable[[Project], None], wanted: Sequence[str] = ()
) -> None:
    """Ask, with `wanted` ticked, or else what the project lacks."""
    assert session.study is not None
    folder = session.study.project.folder
    try:
        dialog = AnnotationDialog(session.study.project, wanted, window)
    except InputError as error:
        session.jobs.failed.emit(_JOB, error)
        return

    def start() -> None:
        names, refresh = dialog.names, dialog.refresh.isChecked()

        def work(runtime: Runtime) -> Project:
            return fetch(folder, names, refresh=refresh, runtime=runtime)

        def done(project: Project) -> None:
            reload(project)
            added = f"Added: {', '.join(TITLES[it] for it in names)}."
            session.message.emit(" ".join([added, *effect_on_runs(project, names)]))

        session.jobs.start(_JOB, work, done)

    dialog.accepted.connect(start)
    present(dialog)
