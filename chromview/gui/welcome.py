"""The first view: a place to drop files, and the ways to a project."""

from pathlib import Path

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QPushButton,
    QScrollArea,
    QTreeWidgetItem,
    QVBoxLayout,
)

from chromview.gui.toolkit.jobs import Jobs
from chromview.gui.toolkit.layouts import hbox, holder, vbox
from chromview.gui.toolkit.progress import JobsPanel
from chromview.gui.toolkit.style import (
    EmptyState,
    icon,
    label,
    list_view,
    plain,
    primary,
    short_path,
)

_WIDTH = 640
_RECENT_SHOWN = 5


class Welcome(QScrollArea):
    """It scrolls, so that it never sets the least size of the window."""

    recent_chosen = Signal(object)  # A Path.

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.new_button = primary(QPushButton("Choose files…"))
        self.folder_button = QPushButton(icon("import"), " New from a folder…")
        self.open_button = QPushButton(icon("folder"), " Open a project…")
        self.demo_button = QPushButton(icon("demo"), " Try the demo")
        self.demo_button.setToolTip("Simulate a time course, analyse it and open it")
        buttons = self.folder_button, self.open_button, self.demo_button
        for button in buttons:
            button.setMinimumHeight(34)
        self._recent_heading = label("Recent projects", "heading")
        self.recent = list_view("Project", "Folder")
        self.recent.setHeaderHidden(True)
        self.recent.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setCursor(Qt.CursorShape.PointingHandCursor)
        self.recent.itemClicked.connect(self._choose)
        self.recent.itemActivated.connect(self._choose)
        self.jobs = JobsPanel(jobs)
        below = hbox(*buttons), self.jobs, self._recent_heading, self.recent
        column = holder(vbox(self._banner(), self._drop_zone(), *below, spacing=12))
        column.setFixedWidth(_WIDTH)
        layout = vbox((None, 2), column, (None, 3))
        layout.setAlignment(column, Qt.AlignmentFlag.AlignHCenter)
        self.setWidget(holder(layout))
        self.setWidgetResizable(True)

    def set_recent(self, folders: list[Path]) -> None:
        shown = folders[:_RECENT_SHOWN]
        self.recent.clear()
        for folder in shown:
            item = QTreeWidgetItem(self.recent, [f"{folder.name}   ", short_path(folder.parent)])
            item.setIcon(0, icon("folder"))
            item.setData(0, Qt.ItemDataRole.UserRole, str(folder))
            item.setToolTip(1, plain(str(folder)))
            item.setSizeHint(1, QSize(0, 26))
        self.recent.setFixedHeight(26 * len(shown) + 4)
        self.recent.setVisible(bool(shown))
        self._recent_heading.setVisible(bool(shown))

    def _choose(self, item: QTreeWidgetItem) -> None:
        self.recent_chosen.emit(Path(item.data(0, Qt.ItemDataRole.UserRole)))

    def _banner(self) -> QHBoxLayout:
        logo = QLabel()
        logo.setPixmap(icon("logo").pixmap(QSize(60, 60), self.devicePixelRatioF()))
        purpose = label("See how chromatin changes over a time course.", "muted")
        words = vbox(label("chromview", "display"), purpose, spacing=0)
        return hbox(logo, (words, 1), margins=(0, 0, 0, 10), spacing=14)

    def _drop_zone(self) -> QFrame:
        zone = QFrame()
        zone.setProperty("role", "drop")
        zone.setMinimumHeight(210)
        hint = (
            "Reads (BAM, BED, fragments), bigWigs, peaks, genes, loops or expression tables.\n"
            "Assays and times are read from the file names, for you to confirm."
        )
        title = "Drop files, a folder or a sample sheet to start a project"
        QVBoxLayout(zone).addWidget(EmptyState("import", title, hint, self.new_button))
        return zone
