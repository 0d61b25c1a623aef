"""Makes every picture in docs/images, by using the real window as the manual says to.

Run it with `make screenshots`. The pictures of real studies need the folder `shared` beside the
checkout, and stay as they are without it.
"""

import argparse
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from qtpy.QtCore import QEventLoop, QStandardPaths, QTimer
from qtpy.QtWidgets import QWidget

import chromview
from chromview.gui.app import start_application
from chromview.gui.boundaries.items import peak_of
from chromview.gui.export.composer import ComposeDialog
from chromview.gui.napari.actions import ViewerAction
from chromview.gui.session import ClusterRef
from chromview.gui.window import MainWindow
from chromview.queries.filters import Filter
from chromview.results.boundaries import block_spans
from chromview.results.kind import Source
from chromview.workflows.panels import analysis_views
from chromview.workflows.saved_figures import SavedPanel
from chromview_core.genome import Locus

IMAGES = Path(__file__).parent / "images"
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
_PATIENCE_SECONDS = 900
_QUIET_TICKS = 25  # Longer than the views wait before they start to draw.


class Camera:
    """A window, and the means to wait for it."""

    def __init__(self) -> None:
        self.window = MainWindow()
        self.session = self.window.session
        self.window.resize(1600, 1000)
        self.window.show()

    def settle(self, is_ready: Callable[[], object] = object) -> None:
        deadline, quiet = time.monotonic() + _PATIENCE_SECONDS, 0
        while quiet < _QUIET_TICKS:
            if self.window.errors.isVisible() or time.monotonic() > deadline:
                raise RuntimeError(f"the window is stuck: {self.window.errors.message.text()}")
            loop = QEventLoop()
            QTimer.singleShot(20, loop.quit)
            loop.exec()
            quiet = quiet + 1 if is_ready() and not self.session.jobs.running else 0

    def shoot(self, name: str, widget: QWidget | None = None) -> None:
        self.settle()
        self.window.statusBar().clearMessage()
        if not (widget or self.window).grab().save(str(IMAGES / f"{name}.png")):
            raise OSError(f"{name}.png could not be written")
        print(f"{name}.png", flush=True)

    def analyse(self, name: str, files: list[Path], genome: str, grid: str = "") -> None:
        """Drop the files and press Analyse. `grid` names a picture of the proposed samples."""
        if (project := Path.home() / "chromview-projects" / name).exists():
            self.window.workspace.open_project(project)
            self.settle()
            self.window.workspace.analyse()
        else:
            (folder := Path.home() / name).mkdir(exist_ok=True)
            copies = [Path(shutil.copy(it, folder)) for it in files]
            self.window.workspace.open_paths(copies)
            self.settle()
            editor = self.window.workspace.intake.editor
            editor.genome_box.setCurrentText(genome)
            if grid:
                self.shoot(grid, editor)
            editor.analyse_button.click()
        self.settle()

    def select_peak(self, assay: str, chrom: str, position: int) -> None:
        calls = next(it for it in self.session.study.boundaries if it.assay == assay)
        spans = block_spans(calls).with_row_index().filter(chrom=chrom)
        nearest = spans.sort(
            ((pl.col("start") + pl.col("end")) // 2 - position).abs(), nulls_last=True
        )
        self.session.select(item=peak_of(calls, nearest["index"][0]))

    def filter(self, wanted: Filter) -> None:
        self.window.results.filters.set_filter(wanted)
        self.window.results.filters.edited.emit()
        self.settle()

    def press(self, text: str) -> None:
        """An item of the Export menu."""
        next(it for it in self.window.menus.export.actions() if it.text() == text).trigger()
        self.settle()


def demo(camera: Camera) -> None:
    window, session = camera.window, camera.session
    project = chromview.demo(Path.home() / "chromview-demo")
    opening = project.read_state("locus")
    window.workspace.open_project(project.folder)
    camera.settle()
    locus = session.locus
    camera.select_peak("H3K4me3", locus.chrom, locus.start + locus.span // 3)
    camera.shoot("window-demo")

    session.select(item=None, cluster=ClusterRef(session.study.clusters.main.name, 1))
    camera.settle()
    session.go_to(Locus("chr1", 0, 1000))
    window.results.step(1)
    camera.settle()
    window.locus.ends_action.trigger()
    camera.shoot("loop")
    session.go_to(Locus(**opening))

    launcher = next(it for it in window.menus.napari.actions() if isinstance(it, ViewerAction))
    session.select(item=None, cluster=None, time="D5")
    launcher.trigger()
    camera.settle(lambda: launcher.viewer and launcher.viewer.exportable)
    camera.shoot("napari", launcher.viewer.window())


def tcell(camera: Camera) -> None:
    """The steps of first-study.md."""
    window, session = camera.window, camera.session
    files = sorted((DATA / "tcell").glob("*.bed.gz"))
    files += [DATA / "mm9" / it for it in ("genes_RefSeq_mm9.bed.gz", "mm9-blacklist.bed.gz")]
    camera.analyse("t-cells", files, "mm9", grid="samples")
    window.notices.summary.say(())
    window.notices.show_warnings(())
    window.results.show_source(Source("peaks", session.study.boundaries[0].key))
    camera.filter(Filter())

    window.tabs.setCurrentWidget(window.analyses)
    window.analyses.show_analysis("overview")
    camera.shoot("overview")

    window.tabs.setCurrentWidget(window.locus)
    camera.filter(Filter(dynamics={"ThyDP": ["expands"]}, within_tss=1000))
    session.go_to(Locus("chr19", 10_893_600, 10_913_600))
    camera.select_peak("H3K4me2", "chr19", 10_904_000)
    camera.shoot("window-tcell")

    camera.press("Compose figures…")
    dialog, study = window.findChild(ComposeDialog), session.study
    views = [view.exportables()[0] for view in (window.locus, window.changes, window.clusters)]
    views += analysis_views(study)[chromview.ANALYSES["direction"].title]
    dialog.shelf.edit(panels=tuple(SavedPanel.of(view, study) for view in views))
    camera.shoot("composer", dialog)
    dialog.close()


def mcf10(camera: Camera) -> None:
    window = camera.window
    names = "K27acCounts.tsv.gz", "ATACcounts.tsv.gz", "genes_biomart.tsv.gz"
    camera.analyse("mcf10", [DATA / "mcf10" / it for it in names], "hg38")
    window.notices.show_warnings(())
    camera.filter(Filter(within_tss=5000))
    window.changes.genes.setText("COL12A1 KRT5 TP63 FN1 CDH2 SNAI2")
    camera.shoot("window-mcf10")


STUDIES = {"demo": demo, "tcell": tcell, "mcf10": mcf10}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=f"some of {', '.join(STUDIES)}; by default all")
    parser.add_argument("--home", type=Path, help="keep the projects here, for the next time")
    options = parser.parse_args()
    cache = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericCacheLocation)
    with TemporaryDirectory() as scratch:
        # The window writes paths from the home folder as ~, so no picture shows one of yours.
        (home := options.home or Path(scratch)).mkdir(exist_ok=True)
        os.environ.update(HOME=str(home.resolve()), XDG_CONFIG_HOME=scratch, XDG_CACHE_HOME=cache)
        application = start_application()
        for name in options.studies or STUDIES:
            if name != "demo" and not (DATA / name).is_dir():
                print(f"{name} is skipped: its data are not in ../shared")
                continue
            shutil.rmtree(Path(scratch, "chromview"), ignore_errors=True)  # The panels' layout.
            camera = Camera()
            try:
                STUDIES[name](camera)
            finally:
                camera.window.shut_down()
        application.quit()


if __name__ == "__main__":
    main()
