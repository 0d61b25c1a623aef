"""The samples at a glance, by assay and time, with the buttons that run the engines."""

from functools import partial

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtWidgets import (
    QGridLayout,
    QHeaderView,
    QPushButton,
    QStackedWidget,
    QTreeWidgetItem,
    QWidget,
)

from chromview.gui.engines import ENGINE_VIEWS
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import push_button
from chromview.gui.toolkit.copying import Copying
from chromview.gui.toolkit.frames import RIGHT, swatch
from chromview.gui.toolkit.layouts import hbox, vbox
from chromview.gui.toolkit.progress import JobsPanel
from chromview.gui.toolkit.style import (
    ElidedLabel,
    EmptyState,
    icon,
    list_view,
    plain,
    primary,
    tool_button,
)
from chromview.results.boundaries import Quality
from chromview.results.study import Study
from chromview.results.wording import capitalized, counted, short_count
from chromview.workflows.annotation.sources import assembly_of
from chromview.workflows.engines import ENGINES
from chromview_core.design import Sample

_OTHER_FILES = "Other files"


class SamplesPanel(QWidget):
    engine_chosen = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.genome = ElidedLabel()
        self.add_button = tool_button("add", "Add files; you can also drop them on the window")
        self.edit_button = tool_button("edit", "Edit assays, times, controls and the genome")
        self.check_button = tool_button("check", "Import check: what each file was read as")
        self.runs_button = tool_button("clock", "Runs: compare, show, delete, methods")
        self.tree = list_view("Sample", "Depth", "FRiP")
        self.tree.setRootIsDecorated(True)
        self.tree.setIndentation(10)
        self.tree.setIconSize(QSize(9, 9))
        self.tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        acts = {"Edit samples…": self.edit_button, "Import check…": self.check_button}
        for text, tool in acts.items():
            self.tree.addAction(text).triggered.connect(tool.click)
        Copying(self.tree)
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.engine_buttons = {
            name: push_button(
                f"{it.title}…", partial(self.engine_chosen.emit, name), capitalized(it.purpose)
            )
            for name, it in ENGINES.items()
        }
        tip = "Find boundaries, changes and clusters, as the samples allow"
        self.analyse_button = primary(push_button("Analyse", session.analysis_requested.emit, tip))
        self.annotation_button = QPushButton(icon("import"), "Get annotation…")
        self.annotation_button.setToolTip("Genes, the blacklist, Gene Ontology and the sequence")
        self.annotation_button.clicked.connect(lambda: session.annotation_requested.emit(()))
        self.jobs = JobsPanel(session.jobs)
        self._pages = QStackedWidget()
        self._pages.addWidget(EmptyState("import", "No samples", "Drop files on the window."))
        self._pages.addWidget(self.tree)
        buttons = self.add_button, self.edit_button, self.check_button, self.runs_button
        tools, engines = hbox((self.genome, 1), *buttons, spacing=0), QGridLayout()
        for place, button in enumerate((self.analyse_button, *self.engine_buttons.values())):
            engines.addWidget(button, *divmod(place, 2))
        below = self.annotation_button, engines, self.jobs
        vbox(tools, (self._pages, 1), *below, on=self, margins=(6, 0, 0, 0), spacing=4)
        self.tree.itemDoubleClicked.connect(self._edit)
        session.study_changed.connect(self._fill)
        session.theme_changed.connect(self._fill)

    def _edit(self, item: QTreeWidgetItem) -> None:
        if item.parent():
            self.edit_button.click()

    def _fill(self) -> None:
        study = self._session.study
        self.tree.clear()
        if study is None:
            return
        design, genome = study.project.design, study.project.genome
        self.genome.setText(f" {genome.name}" if genome else " No genome yet")
        self._pages.setCurrentIndex(bool(len(design)))
        self.analyse_button.setEnabled(bool(len(design)))
        is_bare = not (design.select("genes") and design.select("genesets"))
        self.annotation_button.setVisible(is_bare and assembly_of(genome) is not None)
        for name, button in self.engine_buttons.items():
            button.setEnabled(ENGINE_VIEWS[name].can_run(design))
        rank = {time: place for place, time in enumerate(design.times)}
        groups: dict[str, list[Sample]] = {}
        for sample in sorted(design, key=lambda it: it.kind not in ("reads", "signal")):
            groups.setdefault(_group(sample), []).append(sample)
        assays = design.libraries().assays
        for name, samples in groups.items():
            group = QTreeWidgetItem(self.tree, [name])
            group.setFirstColumnSpanned(True)
            font = group.font(0)
            font.setBold(True)
            group.setFont(0, font)
            is_marked = samples[0].kind in ("reads", "signal") and samples[0].assay in assays
            theme = self._session.colors
            has_colour = is_marked or (samples[0].kind == "table" and samples[0].assay)
            group.setIcon(
                0, swatch(theme.assay(samples[0].assay, assays) if has_colour else theme.steady)
            )
            for sample in sorted(samples, key=lambda it: rank.get(it.time, -1)):
                group.addChild(item := self._item(study, sample))
                item.setFirstColumnSpanned(name == _OTHER_FILES)
            group.setExpanded(is_marked or len(groups) <= 3)
        self.tree.setColumnHidden(1, not design.libraries())
        self.tree.setColumnHidden(2, not study.boundaries)

    def _item(self, study: Study, sample: Sample) -> QTreeWidgetItem:
        report, quality = study.project.library.report(sample), _quality(study, sample)
        name = sample.column or sample.file.name
        if sample.time and sample.assay:
            replicate = f"r{sample.replicate}" if sample.replicate.isdigit() else sample.replicate
            name = f"{sample.time} {replicate}".strip()
        item = QTreeWidgetItem([name])
        if report and sample.kind == "reads":
            item.setText(1, short_count(report.records))
        elif sample.kind == "signal":
            item.setText(1, sample.kind)
            item.setForeground(1, self.palette().placeholderText())
        item.setText(2, f"{quality.in_peaks:.0%}" if quality else "")
        facts = [str(sample.file)]
        if report:
            facts.append(f"{sample.kind}: {report.format}, {counted(report.records, 'record')}")
        if quality and (quality.organelle or quality.blacklisted):
            facts.append(
                f"{quality.organelle:.1%} from organelles, {quality.blacklisted:.1%} blacklisted"
            )
        if sample.origin:
            facts.append(f"Downloaded from {sample.origin}")
        if sample.control:
            facts.append(f"Control: {sample.control.name}")
        if not sample.include:
            facts.append("Left out of every run")
            font = item.font(0)
            font.setStrikeOut(True)
            item.setFont(0, font)
            item.setForeground(0, self.palette().placeholderText())
        item.setToolTip(0, plain("\n".join(facts)))
        for column in (1, 2):
            item.setTextAlignment(column, RIGHT)
            self.tree.headerItem().setTextAlignment(column, RIGHT)
        return item


def _group(sample: Sample) -> str:
    is_track = sample.kind in ("reads", "signal")
    if is_track and not sample.assay:
        return "Tracks"
    if not (sample.assay and (sample.time or is_track)):
        return _OTHER_FILES
    return " ".join(filter(None, (sample.assay, sample.condition, "" if is_track else sample.kind)))


def _quality(study: Study, sample: Sample) -> Quality | None:
    return next((it.libraries[sample] for it in study.boundaries if sample in it.libraries), None)
