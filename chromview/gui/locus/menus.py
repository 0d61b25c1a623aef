"""The menu of a track, and the list of all tracks."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtGui import QActionGroup, QGuiApplication
from qtpy.QtWidgets import QColorDialog, QMenu

from chromview.figures.browser.catalogue import arranged
from chromview.figures.locus.arcs import ArcTrack
from chromview.figures.locus.bookmarks import Bookmark
from chromview.figures.locus.layout import Style, TrackArrangement
from chromview.figures.locus.signal import SignalTrack
from chromview.gui.locus.canvas import Canvas, Spot
from chromview.gui.locus.readout import bookmarks_at, describe, item_at
from chromview.gui.locus.stack import Slot
from chromview.gui.session import LoopRef
from chromview.gui.toolkit.controls import add_tick, new_action
from chromview.gui.toolkit.painting import to_qcolor
from chromview.gui.toolkit.prompts import ask_text, present
from chromview.gui.toolkit.style import icon, literal

_STATISTICS = {"max": "Maximum in each pixel", "mean": "Mean in each pixel"}
_ANCHORS = {
    "both": "Loops with both anchors in view",
    "one": "Loops with an anchor in view",
    "any": "All loops that cross the view",
}


def spot_menu(canvas: Canvas, spot: Spot) -> QMenu:
    menu, arrangement = QMenu(canvas), canvas.arrangement
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if isinstance(loop := item_at(spot), LoopRef):

        def show_ends() -> None:
            canvas.session.select(item=loop)
            canvas.split(loop.first, loop.second)

        new_action(menu, "Show both ends", show_ends, picture="split")
    if len(canvas.loci) > 1:
        new_action(menu, "Back to one view", canvas.join, picture="fit")
    if spot.hit and (text := describe(canvas, spot)):
        act = partial(QGuiApplication.clipboard().setText, text)
        new_action(menu, "Copy the read-out", act, picture="copy")
    if spot.pane and spot.on_ruler:
        whole = Bookmark(spot.pane.locus)
        act = partial(arrangement.add_bookmarks, "Bookmark", [whole])
        new_action(menu, "Bookmark this view", act, picture="bookmark")
    if here := [it for it in bookmarks_at(canvas, spot) if it.highlight or spot.on_ruler]:
        noun = "highlight" if here[-1].highlight else "bookmark"
        others = [it for it in arrangement.bookmarks if it != here[-1]]
        act = partial(arrangement.set_bookmarks, f"Remove {noun}", others)
        new_action(menu, f"Remove this {noun}", act, picture="delete")
    menu.addSeparator()
    if spot.slot:
        _TrackMenu(canvas, spot.slot, menu).fill()
    menu.addSeparator()
    fill_track_list(canvas, menu.addMenu(icon("tracks"), "Tracks"))
    return menu


def fill_track_list(canvas: Canvas, menu: QMenu) -> None:
    arrangement = canvas.arrangement
    menu.clear()
    for track in arranged(canvas.tracks, arrangement.layout):
        style = arrangement.layout.style(track.key)
        hidden = track.is_hidden(style)
        toggle = partial(
            arrangement.restyle, "Show" if hidden else "Hide", track.key, hidden=not hidden
        )
        add_tick(menu, literal(track.name(style)), toggle, not hidden)
    menu.addSeparator()
    new_action(menu, "Show all", partial(show_all, canvas), picture="show")
    act = partial(arrangement.set_layout, "Reset", TrackArrangement())
    new_action(menu, "Reset all tracks", act, picture="refresh")


def show_all(canvas: Canvas) -> None:
    layout = canvas.arrangement.layout
    for track in canvas.tracks:
        if track.is_hidden(layout.style(track.key)):
            layout = layout.restyled(track.key, hidden=False)
    canvas.arrangement.set_layout("Show all", layout)


def rename_track(canvas: Canvas, slot: Slot) -> None:
    def rename(title: str) -> None:
        canvas.arrangement.restyle("Rename", slot.track.key, title=title)

    ask_text(canvas, "Rename the track", "Name", slot.style.title or slot.track.title, rename)


class _TrackMenu:
    def __init__(self, canvas: Canvas, slot: Slot, menu: QMenu) -> None:
        self._canvas, self._slot, self._menu = canvas, slot, menu
        self._track, self._style = slot.track, slot.style

    def fill(self) -> None:
        canvas, track, style, menu = self._canvas, self._track, self._style, self._menu
        if not isinstance(track, ArcTrack) or track.has_pairs:
            self._choice("mode", track.modes, track.mode(style))
        if isinstance(track, SignalTrack):
            self._signal(track)
        elif isinstance(track, ArcTrack):
            self._arcs(track)
        elif canvas.limit_of(self._slot):
            self._maximum()
        if len(rows := track.all_rows()) > 1:
            self._rows(menu.addMenu("Rows"), list(rows))
        if track.features(style):
            act = partial(canvas.step_through, track.key, 1)
            new_action(menu, "Next feature\tShift+F", act, picture="next")
            act = partial(canvas.step_through, track.key, -1)
            new_action(menu, "Previous feature\tShift+B", act, picture="previous")
        menu.addSeparator()
        new_action(menu, "Rename…", partial(rename_track, canvas, self._slot), picture="edit")
        if track.takes_color:
            new_action(menu, "Colour…", self._ask_color, picture="colour")
        new_action(menu, "Hide", partial(self._set, "Hide", hidden=True), picture="hide")
        act = partial(self._set, "Reset", **vars(Style()))
        new_action(menu, "Reset this track", act, picture="refresh")

    def _set(self, text: str, **changes: Any) -> None:
        self._canvas.arrangement.restyle(text, self._track.key, **changes)

    def _choice(self, field: str, options: Mapping[str, str], current: str) -> None:
        group = QActionGroup(self._menu)
        for value, text in options.items():
            choose = partial(self._set, "Restyle", **{field: value})
            group.addAction(add_tick(self._menu, literal(text), choose, value == current))
        self._menu.addSeparator()

    def _switch(self, text: str, field: str) -> None:
        is_on = getattr(self._style, field)
        add_tick(self._menu, text, partial(self._set, "Restyle", **{field: not is_on}), is_on)

    def _signal(self, track: SignalTrack) -> None:
        style = self._style
        self._choice("statistic", _STATISTICS, style.statistic)
        for scale, text in (("shared", "One scale for all rows"), ("own", "A scale for each row")):
            rescale = partial(self._set, "Rescale", scale=scale, y_max=None)
            add_tick(self._menu, text, rescale, style.scale == scale and style.y_max is None)
        self._maximum()
        self._switch("Logarithmic scale", "log")
        self._switch("Normalise for depth", "normalize")
        if track.has_replicates:
            self._switch("Range of replicates", "band")
        if len(track.conditions) > 1 and track.mode(style) == "stacked":
            self._switch("Overlay the conditions", "overlay_conditions")
        self._menu.addSeparator()

    def _maximum(self) -> None:
        fixed = self._style.y_max
        top = fixed or self._canvas.limit_of(self._slot)
        ask = partial(self._ask_number, "Top of the scale", "y_max", top)
        add_tick(self._menu, "Fixed maximum…", ask, fixed is not None)

    def _arcs(self, track: ArcTrack) -> None:
        style = self._style
        if len(track.conditions) > 1 and track.mode(style) == "cluster":
            options = {it: f"Clusters in {it or 'no condition'}" for it in track.conditions}
            self._choice("condition", options, track.condition(style))
        self._choice("anchors", _ANCHORS, style.anchors)
        ask = partial(self._ask_number, "Lowest score shown", "min_score", style.min_score)
        add_tick(self._menu, "Lowest score…", ask, style.min_score is not None)
        if style.min_score is not None:
            new_action(self._menu, "Any score", partial(self._set, "Filter", min_score=None))

    def _rows(self, menu: QMenu, rows: list[str]) -> None:
        hidden = set(self._style.hidden_rows) & set(rows)
        for row in rows:
            others = tuple(sorted(hidden ^ {row}))
            toggle = partial(self._set, "Show or hide a row", hidden_rows=others)
            add_tick(menu, literal(row), toggle, row not in hidden).setEnabled(
                len(others) < len(rows)
            )

    def _ask_number(self, prompt: str, field: str, value: float | None) -> None:
        least = 0.0 if field == "y_max" else -1e300

        def take(text: str) -> None:
            try:
                number = float(text)
            except ValueError:
                number = float("nan")
            if least < number < 1e300:
                self._set("Rescale" if field == "y_max" else "Filter", **{field: number})
            else:
                kind = "a number above 0" if field == "y_max" else "a number"
                self._canvas.session.message.emit(f"{prompt}: {text} is not {kind}, such as 2.5")

        text = "" if value is None else f"{value:g}"
        ask_text(self._canvas, "Track", prompt, text, take)

    def _ask_color(self) -> None:
        dialog = QColorDialog(self._canvas)
        if self._style.color:
            dialog.setCurrentColor(to_qcolor(self._style.color))
        dialog.colorSelected.connect(lambda color: self._set("Recolour", color=color.name()))
        present(dialog)
