"""Exporting tracks for IGV and other browsers."""

from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QCheckBox, QDialog, QWidget

from chromview.gui.session import Session
from chromview.gui.toolkit.controls import CANCEL, dialog_buttons, push_button
from chromview.gui.toolkit.layouts import vbox
from chromview.gui.toolkit.prompts import ask_folder
from chromview.gui.toolkit.style import label, primary
from chromview.workflows.igv import SESSION_NAME, Content, available_contents, export_tracks

_WORDS: dict[Content, str] = {
    "signal": "Signal, pooled and scaled as in the locus view (bigWig)",
    "peaks": "Called peaks, coloured by dynamic (BED9)",
    "clusters": "Regions and pairs, by cluster (BED9 and BEDPE)",
    "loops": "Loops (BEDPE)",
}
_SUBFOLDER = "chromview_tracks"
_NOTE = (
    f"They go into a folder {_SUBFOLDER} inside the one that you choose, and replace an earlier "
    f"export there. In IGV, choose File › Open Session, and then {SESSION_NAME}."
)


class TracksDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export tracks for IGV")
        self._session = session
        available = available_contents(session.study) if session.study else []
        self.boxes = {content: QCheckBox(words) for content, words in _WORDS.items()}
        ask = partial(ask_folder, self, self.windowTitle(), self._export)
        self.save_button = primary(push_button("Choose a folder…", ask))
        buttons = dialog_buttons(self, CANCEL, self.save_button)
        self.save_button.setDefault(True)
        for content, box in self.boxes.items():
            box.setEnabled(content in available)
            box.setChecked(content in available)
            box.toggled.connect(self._refresh)
        vbox(*self.boxes.values(), label(_NOTE, "muted", wrap=True), buttons, on=self, spacing=10)
        self._refresh()

    def _chosen(self) -> list[Content]:
        return [content for content, box in self.boxes.items() if box.isChecked()]

    def _refresh(self) -> None:
        self.save_button.setEnabled(bool(self._chosen()))

    def _export(self, folder: Path) -> None:
        session, contents = self._session, self._chosen()
        study, locus = session.study, session.locus
        if study:
            session.jobs.start(
                "Exporting tracks",
                lambda runtime: export_tracks(
                    study, folder / _SUBFOLDER, contents=contents, locus=locus, runtime=runtime
                ),
                lambda path: session.message.emit(f"Saved the tracks. In IGV, open {path}"),
            )
        self.accept()
