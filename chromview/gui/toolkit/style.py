"""How the window looks: its two themes, its icons, and a few pieces that every view uses."""

import html
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Literal

from qtpy.QtCore import QPoint, QRect, QRectF, QSize, Qt
from qtpy.QtGui import QColor, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from qtpy.QtSvg import QSvgRenderer
from qtpy.QtWidgets import (
    QApplication,
    QHeaderView,
    QLabel,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

from chromview.results.glossary import explained

ThemeName = Literal["light", "dark"]
Role = Literal["", "display", "title", "heading", "dock", "muted", "warning", "error"]

_PACKAGE = Path(str(files("chromview")))
# A wheel holds the icons inside the package, and a checkout beside it.
_ICONS = _PACKAGE / "icons" if (_PACKAGE / "icons").is_dir() else _PACKAGE.parent / "assets/icons"
_STROKE = "#808896"  # In every icon's file: a grey that a style sheet can use in either theme.


@dataclass(frozen=True)
class Colours:
    """Those of the window itself. The colours of data are in `figures.theme`."""

    window: str
    base: str
    stripe: str
    hover: str
    border: str
    text: str
    muted: str
    disabled: str
    accent: str
    selected: str
    link: str
    warning: str
    notice: str
    error: str


COLOURS: dict[ThemeName, Colours] = {
    "light": Colours(
        window="#f3f4f7", base="#ffffff", stripe="#f8f9fb", hover="#e6e9ef", border="#d5d9e0",
        text="#1d2330", muted="#636c7c", disabled="#a6adb9", accent="#2563c9", selected="#d9e6fb",
        link="#2563c9", warning="#8f5a00", notice="#fdf2d9", error="#b93224",
    ),
    "dark": Colours(
        window="#22262e", base="#181b21", stripe="#1c2027", hover="#313742", border="#3a414d",
        text="#e3e6ec", muted="#9aa3b2", disabled="#5f6775", accent="#3673d9", selected="#27406b",
        link="#7fb0ff", warning="#eab75a", notice="#3b321d", error="#f58a7e",
    ),
}  # fmt: skip


def apply_theme(theme: ThemeName) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    colours = COLOURS[theme]
    sheet = Template((_PACKAGE / "gui" / "toolkit" / "style.qss").read_text("utf-8"))
    if not application.styleSheet():
        application.setStyle("Fusion")
    elif application.palette().window().color() == QColor(colours.window):
        return  # Restyling visits every widget.
    application.setPalette(_palette(colours))
    size = application.font().pointSizeF()
    sizes = {"title": f"{size * 1.35:.1f}pt", "display": f"{size * 2.4:.1f}pt"}
    application.setStyleSheet(sheet.substitute(asdict(colours), icons=_ICONS.as_posix(), **sizes))


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.window), QColor(colours.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)
    for name, colour in {
        **dict.fromkeys(texts, colours.text),
        role.Base: colours.base,
        role.ToolTipBase: colours.base,
        role.AlternateBase: colours.stripe,
        role.Mid: colours.border,
        role.PlaceholderText: colours.muted,
        role.Highlight: colours.selected,
        role.Accent: colours.accent,
        role.Link: colours.link,
    }.items():
        palette.setColor(name, QColor(colour))
    for name in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, name, QColor(colours.disabled))
    return palette


def icon_file(name: str) -> Path:
    return _ICONS / f"{name}.svg"


@cache
def _drawing(name: str, colour: str) -> QSvgRenderer:
    return QSvgRenderer(icon_file(name).read_text("utf-8").replace(_STROKE, colour).encode())


class _TintedIcon(QIconEngine):
    """Takes its colour from the palette as it is painted, so that it follows the theme."""

    def __init__(self, name: str, role: QPalette.ColorRole) -> None:
        super().__init__()
        self._name, self._role = name, role

    def clone(self) -> QIconEngine:
        return _TintedIcon(self._name, self._role)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        groups = QPalette.ColorGroup
        group = groups.Disabled if mode == QIcon.Mode.Disabled else groups.Active
        colour = QApplication.palette().color(group, self._role).name()
        side = min(rect.width(), rect.height())
        square = QRectF(0, 0, side, side)
        square.moveCenter(QRectF(rect).center())
        _drawing(self._name, colour).render(painter, square)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap


def icon(name: str, role: QPalette.ColorRole = QPalette.ColorRole.ButtonText) -> QIcon:
    """One of assets/icons, sharp at any size."""
    if not icon_file(name).is_file():
        raise ValueError(f"there is no icon named {name}")
    return QIcon(_TintedIcon(name, role))


def plain(text: str) -> str:
    """Rich text that shows `text` as it is, for a tooltip or wherever Qt would guess at markup."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def short_path(path: Path) -> str:
    return str("~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path)


def literal(text: str) -> str:
    """For a menu item, tab or button, where `&` would mark a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", role: Role = "", wrap: bool = False) -> QLabel:
    """A label that never takes its text for markup."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    return widget


class ElidedLabel(QLabel):
    """One line that never widens its window. Its tooltip has the whole text."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", "muted")

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(plain(explained(text)))

    def paintEvent(self, event: object) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def primary(button: QPushButton) -> QPushButton:
    """Mark the one button that a view expects to be pressed next."""
    button.setProperty("primary", True)
    return button


def tool_button(
    icon_name: str, tip: str, text: str = "", act: Callable[[], object] | QMenu | None = None
) -> QToolButton:
    """A click calls `act`, or opens it."""
    button = QToolButton()
    button.setIcon(icon(icon_name))
    button.setToolTip(plain(explained(tip)))
    button.setAccessibleName(text or tip)
    if text:
        button.setText(text)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if isinstance(act, QMenu):
        button.setMenu(act)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    elif act:
        button.clicked.connect(lambda: act())
    return button


def menu_button(text: str, tip: str, menu: QMenu) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(plain(explained(tip, text)))
    button.setProperty("role", "menu")
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setMenu(menu)
    return button


def list_view(*headings: str) -> QTreeWidget:
    """A short list in columns that fit their text."""
    view = QTreeWidget()
    view.setHeaderLabels(headings)
    view.setRootIsDecorated(False)
    view.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    return view


class EmptyState(QWidget):
    """Stands in for a view with nothing to show: why, and with a `button`, the way to fill it."""

    def __init__(
        self, icon_name: str, title: str, hint: str = "", button: QPushButton | None = None
    ) -> None:
        super().__init__()
        self._icon = icon(icon_name, QPalette.ColorRole.PlaceholderText)
        self._picture = QWidget()
        self._picture.setFixedHeight(34)
        self.title, self.hint = label(title, "heading", wrap=True), label(hint, "muted", wrap=True)
        self.button = button
        layout = QVBoxLayout(self)
        layout.setContentsMargins(16, 8, 16, 8)
        layout.addStretch()
        layout.addWidget(self._picture)
        for text in (self.title, self.hint):
            text.setAlignment(Qt.AlignmentFlag.AlignHCenter)
            layout.addWidget(text)
        if button:
            layout.addSpacing(4)
            layout.addWidget(button, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch()

    def set_text(self, title: str, hint: str = "") -> None:
        self.title.setText(title)
        self.hint.setText(hint)

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self._picture.geometry())
