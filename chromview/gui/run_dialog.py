"""The dialog of any engine, made from the options that it declares."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from qtpy.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QHBoxLayout, QTabWidget, QWidget

from chromview.gui.outline_view import OutlineView
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import CANCEL, dialog_buttons, show_text
from chromview.gui.toolkit.errors import in_window
from chromview.gui.toolkit.fields import Choice, Field, Line, Tick, field_for
from chromview.gui.toolkit.layouts import Part, hbox, holder, vbox
from chromview.gui.toolkit.style import label, primary
from chromview.results.wording import capitalized
from chromview.workflows.engines.record import Engine
from chromview.workflows.outline import Outline
from chromview.workflows.running import earlier_arguments
from chromview_core.design import Design
from chromview_core.errors import InputError, explain
from chromview_core.messages import Mention
from chromview_core.options import Option

_ROWS_IN_A_COLUMN = 5


class RunDialog(QDialog):
    """It starts from the options of the run on screen, and says beforehand what would stop a run.

    An engine's own class names its `engine`, and brings its checks in `preview`.
    """

    engine: ClassVar[Engine]

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        assert session.study is not None
        self.session, self.study = session, session.study
        head, own = self._head()
        usual = [it for it in self.engine.options.values() if not (it.is_source or it.name in own)]
        self.fields = {it.name: self._field(it) for it in usual} | own
        self.outline = OutlineView()
        self.problem = label(role="error", wrap=True)
        defaults = QDialogButtonBox.StandardButton.RestoreDefaults
        buttons = dialog_buttons(self, CANCEL | defaults)
        self.run_button = primary(buttons.addButton("Run", QDialogButtonBox.ButtonRole.AcceptRole))
        self.accepted.connect(self._run)
        buttons.button(defaults).clicked.connect(lambda: self.fill({}))
        self.setWindowTitle(self.engine.title)
        self.setMinimumWidth(680)
        tabs = self._tabs = QTabWidget()
        for group in sorted({it.group for it in usual if it.group}, key="Options".__ne__):
            tabs.addTab(self._page([it for it in usual if it.group == group]), group)
        title = label(capitalized(self.engine.purpose), "title")
        choices = self._row([it for it in usual if not it.group])
        hint = label("Grey values are the defaults.", "muted")
        below = self.outline, tabs, hint, self.problem, buttons
        vbox(title, choices, *head, *below, on=self, spacing=10)
        self.run_button.setDefault(True)
        self.run_button.setFocus()

        shown = self.study.of(self.engine.name)
        last = max((it.run for it in shown), key=lambda run: run.id, default=None)
        self.fill(earlier_arguments(last.arguments or {}) if last else {})
        for field in self.fields.values():
            field.changed.connect(self.check)

    @cached_property
    def design(self) -> Design:
        return self.study.project.design

    def fill(self, arguments: Mapping[str, Any]) -> None:
        for name, field in self.fields.items():
            field.set_value(arguments.get(name))
        self.check()

    def point_at(self, mention: Mention) -> None:
        """Bring an option forward, with the value that a note advises."""
        if field := self.fields.get(mention.option):
            if mention.value:
                field.set_value(mention.value)
            for page in map(self._tabs.widget, range(self._tabs.count())):
                if page and page.isAncestorOf(field.widget):
                    self._tabs.setCurrentWidget(page)
            field.widget.setFocus()

    def arguments(self) -> dict[str, Any]:
        values = {name: field.value() for name, field in self.fields.items()}
        return {name: value for name, value in values.items() if value is not None}

    def preview(self, arguments: dict[str, Any]) -> Outline | None:
        """The design that the run would use, or an `InputError`."""
        return None

    def suggest(self, name: str, default: str) -> None:
        """The grey text of a blank box."""
        if isinstance(field := self.fields[name], Line):
            field.widget.setPlaceholderText(default)

    def check(self) -> None:
        try:
            arguments, project = self.arguments(), self.study.project
            self.engine.request(project.folder, **arguments)
            for path in (it for it in arguments.values() if isinstance(it, Path)):
                if not path.is_file() and path not in project.manifest.inputs:
                    raise InputError(f"there is no file {path}")
            self.outline.show_outline(self.preview(arguments))
            self.show_problem(None)
        except InputError as error:
            self.outline.show_outline(None)
            self.show_problem(error)

    def show_problem(self, error: BaseException | None) -> None:
        problem = "" if error is None else in_window(explain(error) or repr(error))
        show_text(self.problem, capitalized(problem))
        self.run_button.setEnabled(not problem)

    def _head(self) -> tuple[list[Part], dict[str, Field]]:
        """What goes above the options, and the fields that it holds in place of the usual ones."""
        return [], {}

    def _field(self, option: Option) -> Field:
        libraries = self.design.libraries()
        known = {"assay": libraries.assays, "condition": libraries.conditions}
        if option.name in known:
            return Choice(option, {name: name or "(none)" for name in known[option.name]})
        return field_for(option)

    def _row(self, options: Sequence[Option]) -> QHBoxLayout:
        """Without the choices that have one answer."""
        row = QHBoxLayout()
        for option in options:
            field = self.fields[option.name]
            if isinstance(field, Tick):
                row.addWidget(field.widget)
            elif not (isinstance(field, Choice) and field.widget.count() <= 2):
                row.addWidget(label(option.label))
                row.addWidget(field.widget, 1)
        return row

    def _page(self, options: Sequence[Option]) -> QWidget:
        columns = hbox(spacing=24)
        is_wide = any(it.kind is Path for it in options) or len(options) < _ROWS_IN_A_COLUMN
        split = len(options) if is_wide else -(-len(options) // 2)
        for column in filter(None, (options[:split], options[split:])):
            columns.addLayout(form := QFormLayout(), 1)
            form.setSpacing(6)
            for option in column:
                field = self.fields[option.name]
                form.addRow("" if isinstance(field, Tick) else option.label, field.widget)
        return holder(columns)

    def _run(self) -> None:
        self.session.run_requested.emit(self.engine.name, self.arguments())
