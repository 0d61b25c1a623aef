"""Buttons, actions, choices and texts, each set up in one call."""

from collections.abc import Callable, Mapping
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QLabel, QMenu, QPushButton, QWidget

from chromview.gui.toolkit.style import Role, icon, label

CANCEL = QDialogButtonBox.StandardButton.Cancel
CLOSE = QDialogButtonBox.StandardButton.Close


def new_action(
    parent: QWidget, text: str, act: Callable[[], object], keys: str = "", picture: str = ""
) -> QAction:
    """If `parent` is a menu, the action becomes its last item."""
    action = parent.addAction(text) if isinstance(parent, QMenu) else QAction(text, parent)
    action.triggered.connect(lambda: act())
    action.setShortcut(keys)
    if picture:
        action.setIcon(icon(picture))
    return action


def add_tick(menu: QMenu, text: str, act: Callable[[], object], is_ticked: bool) -> QAction:
    action = new_action(menu, text, act)
    action.setCheckable(True)
    action.setChecked(is_ticked)
    return action


def push_button(text: str, act: Callable[[], object], tip: str = "") -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(tip)
    button.clicked.connect(lambda: act())
    return button


def dialog_buttons(
    dialog: QDialog, standard: QDialogButtonBox.StandardButton, *own: QPushButton
) -> QDialogButtonBox:
    buttons = QDialogButtonBox(standard)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    for button in own:
        buttons.addButton(button, QDialogButtonBox.ButtonRole.ActionRole)
    return buttons


def refill(box: QComboBox, titles: Mapping[Any, str], *wanted: object) -> None:
    """Offer these values, and choose the first of `wanted` that is among them."""
    box.clear()
    for value, title in titles.items():
        box.addItem(title, value)
    box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 24)  # The box may be narrower.
    box.setCurrentIndex(next((list(titles).index(it) for it in wanted if it in titles), 0))


def passage(role: Role = "") -> QLabel:
    """Text that wraps, and that can be selected and copied."""
    text = label(role=role, wrap=True)
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return text


def show_text(widget: QLabel | QPushButton, text: str) -> None:
    """Without text, it takes no room."""
    widget.setText(text)
    widget.setVisible(bool(text))
