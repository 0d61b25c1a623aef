"""New names, carried into what the user has arranged: colours, tracks and saved figures."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from chromview.project.folder import Project
from chromview.project.renaming import LABELS, Renaming, renamed_words
from chromview_core.design import Design
from chromview_core.errors import InputError


@dataclass(frozen=True)
class _Names:
    renaming: Renaming
    old: Design

    def text(self, text: str) -> str:
        """Joined labels, as in `WT D2` or `versus_D2_KO`."""
        new = {getattr(row, label): getattr(row, label) for row in self.old for label in LABELS}
        new |= {old: it for names in self.renaming.labels.values() for old, it in names.items()}
        return renamed_words(text, new, before=r"\s/:_(", after=r"\s/:_,)")

    def key(self, key: str) -> str:
        """Of a track or a panel, which starts with its kind."""
        kind, *rest = re.split("([/:])", key, maxsplit=1)
        return kind + self.text("".join(rest))

    def style(self, style: Any) -> Any:
        def colors(label: str, own: Any) -> Any:
            names = self.renaming.labels.get(label, {})
            kept = {name: it for name, it in own.items() if name not in names}
            return kept | {names[name]: it for name, it in own.items() if name in names}

        return {label: colors(label, own) for label, own in style.items()}

    def tracks(self, layout: Any) -> Any:
        styles = {self.key(key): self.choices(it) for key, it in layout["styles"].items()}
        return layout | {"order": list(map(self.key, layout["order"])), "styles": styles}

    def figures(self, figures: Any) -> Any:
        for figure in figures.values():
            for panel in figure["panels"].values():
                panel["source"] = self.key(panel["source"])
                panel["details"], panel["edits"] = map(
                    self.choices, (panel["details"], panel["edits"])
                )
        return figures

    def choices(self, choices: Any) -> Any:
        def each(texts: Any) -> Any:
            return list(map(self.text, texts))

        ways: dict[str, Callable[[Any], Any]] = {
            "tracks": self.tracks,
            **dict.fromkeys(("assay", "condition", "group_by"), self.text),
            **dict.fromkeys(("hidden_rows", "charts", "beside"), each),
        }
        return {name: ways[name](it) if it and name in ways else it for name, it in choices.items()}


STATES = {
    "style": _Names.style,
    "tracks": _Names.tracks,
    "figures": _Names.figures,
    "heatmap": _Names.choices,
}


def rename_in_state(project: Project, before: Design) -> None:
    """The project's samples have just taken the place of `before`, and it is still locked."""
    labels = Renaming.of(before, project.design).labels
    # Labels that only change places correct a mix-up, and each keeps its look.
    new = {label: {} if {*it} == {*it.values()} else it for label, it in labels.items()}
    names = _Names(Renaming(new), before)
    for name, renamed in STATES.items() if names.renaming else ():
        # A damaged file is reported by its reader, and must not fail the saved change.
        with suppress(InputError, OSError, AttributeError, KeyError, TypeError):
            if state := project.read_state(name):
                project.write_state(name, renamed(names, state))
