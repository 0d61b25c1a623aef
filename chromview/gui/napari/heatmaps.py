"""Time × region × position heatmaps, with the marks side by side."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from qtpy.QtWidgets import QComboBox

from chromview.figures.colors import ColorMap, faded
from chromview.figures.stacks.heatmaps import boundary_mask, group_color, layer_colors, origin
from chromview.figures.theme import Theme
from chromview.gui.napari.viewer import Caption, Cell, StackViewer, colormap
from chromview.gui.session import PeakRef, Session
from chromview.gui.toolkit.controls import refill
from chromview.results.sets import set_names
from chromview.results.stack_rows import StackOptions, blocks_of, chosen_calls, orders
from chromview.results.stacks import COLUMNS, FLANKS, Stack, build_stack
from chromview.results.study import Study
from chromview.results.wording import bases
from chromview.workflows.panels import stack_view
from chromview_core.runtime import Runtime

_HINT = "Move the slider to go through time. Click a row to see it in the locus view."
_PITCH = COLUMNS + 8  # From one mark to the next.
_STRIP = 4


def _refill(box: QComboBox, titles: Mapping[Any, str]) -> None:
    refill(box, titles, box.currentData())
    box.setEnabled(len(titles) > 1)


class HeatmapViewer(StackViewer[Stack]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Heatmaps", _HINT)
        self._options = StackOptions()
        self._boundaries: Any = None
        self.rows, self.calls = self.add_choice("Rows"), self.add_choice("Peaks of")
        self.clustering, self.order = self.add_choice("Clusters of"), self.add_choice("Sort by")
        self.centre, self.flank = self.add_choice("Centre on"), self.add_choice("Each side")
        _refill(self.flank, {None: "automatic", **{flank: bases(flank) for flank in FLANKS}})
        self.clustering.activated.connect(self._offer_choices)
        session.study_changed.connect(self._study_changed)
        session.state_changed.connect(self._state_changed)
        self._study_changed()

    def _study_changed(self) -> None:
        self._offer_choices()
        self.rebuild()

    def _state_changed(self, name: str) -> None:
        if name == "sets":
            self._offer_choices()

    def _offer_choices(self) -> None:
        if (study := self.session.study) is None:
            return
        clusterings = study.clusters.clusterings if study.clusters else {}
        _refill(self.clustering, {name: name for name in clusterings})
        _refill(self.calls, dict(enumerate(it.label for it in study.boundaries)))
        names = clusterings[self.clustering.currentData()].names if clusterings else ()
        clusters = {n: f"cluster {n}: {name}" for n, name in enumerate(names, 1)}
        sets = {name: f"set: {name}" for name in set_names(study.project)}
        _refill(self.rows, {None: "all", **clusters, **sets})
        _refill(self.order, {order: order for order in orders(study)})
        _refill(self.centre, {"peak": "peak"} | ({} if study.genes is None else {"tss": "TSS"}))
        for box in (self.calls, self.clustering):
            self.form.setRowVisible(box, box.count() > 1)

    def plan(self, study: Study) -> Callable[[Runtime], Callable[[], None]]:
        rows = self.rows.currentData()
        options = StackOptions(
            order=self.order.currentData(),
            centre=self.centre.currentData(),
            calls=study.boundaries[self.calls.currentData()].key if study.boundaries else None,
            clustering=self.clustering.currentData() or "",
            cluster=rows if isinstance(rows, int) else None,
            set_name=rows if isinstance(rows, str) else "",
            flank=self.flank.currentData(),
        )

        def work(runtime: Runtime) -> Callable[[], None]:
            stack = build_stack(study, options, runtime)
            return partial(self._adopt, options, stack, _boundaries(stack))

        return work

    def _adopt(self, options: StackOptions, stack: Stack, boundaries: Any) -> None:
        self._options, self.stack, self._boundaries = options, stack, boundaries
        self.times, self.exportable = stack.times, stack_view("Heatmaps", lambda: stack)
        self.caption.setText(f"{stack.caption}.")

    def add_layers(self, stack: Stack, theme: Theme) -> None:
        row_height = _height(stack) / len(stack.rows)
        # A pixel is centred on its coordinates, so half of one puts the corner at the origin.
        scale, corner = (1, row_height, 1), np.array([0, row_height / 2, 0.5])
        for index, layer in enumerate(stack.layers):
            self.put(
                "image",
                layer.label,
                layer.values,
                colormap=colormap(layer_colors(theme, stack, layer)),
                contrast_limits=layer.limits,
                scale=scale,
                translate=corner + np.array([0, 0, index * _PITCH]),
            )
        if self._boundaries is not None:
            self.put(
                "image",
                "Called boundaries",
                self._boundaries,
                colormap=colormap(ColorMap((faded(theme.text, 0), theme.text))),
                contrast_limits=(0, 1),
                opacity=0.85,
                scale=scale,
                translate=corner,
            )
        groups = [group for group in stack.groups if group.label]
        if groups:
            colors = ColorMap(tuple(group_color(theme, stack, group) for group in groups))
            sizes = [group.last - group.first for group in groups]
            strip = np.repeat(np.linspace(0, 1, len(groups), dtype=np.float32), sizes)[:, None]
            place = {"scale": (row_height, _STRIP), "translate": (row_height / 2, -_STRIP)}
            self.put(
                "image", "Groups", strip, colormap=colormap(colors), contrast_limits=(0, 1), **place
            )
        self.put_captions([_captions(stack, t) for t in range(len(stack.times))], theme.text)

    def cell_at(self, stack: Stack, down: float, across: float) -> Cell | None:
        layer, column = divmod(int(np.floor(across)), _PITCH)
        if not (0 <= down < _height(stack) and 0 <= layer < len(stack.layers)):
            return None
        return layer, int(down / _height(stack) * len(stack.rows)), min(column, COLUMNS - 1)

    def describe(self, stack: Stack, time: int, cell: Cell) -> str:
        index, row, column = cell
        layer, group = stack.layers[index], stack.rows["group"][row]
        value = f"{layer.values[time, row, column]:.3g} {layer.unit}"
        lines = [
            str(stack.locus(row)),
            group and f"{stack.order.capitalize()}: {group}",
            f"{layer.label} at {stack.times[time]}: {value if layer.measured[time] else 'no data'}",
        ]
        return "\n".join(filter(None, lines))

    def activate(self, stack: Stack, time: int, cell: Cell) -> None:
        self.session.reveal(stack.locus(cell[1]))
        study, label = self.session.study, stack.times[time]
        calls = study and chosen_calls(study, self._options)
        if calls and label in (times := calls.lineage.times):
            block = int(blocks_of(stack.rows[cell[1]], calls)[0])
            row = block * len(times) + times.index(label)
            self.session.select(item=PeakRef(*calls.key, row) if block >= 0 else None)


def _width(stack: Stack) -> float:
    return (len(stack.layers) - 1) * _PITCH + COLUMNS


def _height(stack: Stack) -> float:
    return max(160.0, _width(stack))


def _boundaries(stack: Stack) -> Any:
    """One overlay across all marks, each with its own calls; None if none has any."""
    if all(layer.edges is None for layer in stack.layers):
        return None
    overlay = np.zeros((len(stack.times), len(stack.rows), int(_width(stack))), np.uint8)
    for index, layer in enumerate(stack.layers):
        if layer.edges is not None:
            mask = boundary_mask(layer.edges, stack.flank, COLUMNS)
            overlay[..., index * _PITCH : index * _PITCH + COLUMNS] = mask
    return overlay


def _captions(stack: Stack, time: int) -> list[Caption]:
    height, width = _height(stack), _width(stack)
    line = height / 32
    margin = 3 * line if stack.order == "dynamic" else 0.8 * line
    span = f"{bases(stack.flank)} each side of the {origin(stack)}"
    top = -(2.9 + any(layer.condition for layer in stack.layers)) * line
    captions = [(top, width / 2, stack.times[time]), (height + 0.8 * line, width / 2, span)]
    for index, layer in enumerate(stack.layers):
        middle = index * _PITCH + COLUMNS / 2
        scale = f"{layer.limits[0]:g} to {layer.limits[1]:g}" if layer.measured[time] else "no data"
        lines = filter(None, (scale, layer.condition, layer.assay))
        captions += [(-(n + 0.6) * line, middle, text) for n, text in enumerate(lines)]
    reach = -np.inf
    for group in stack.groups:
        down = (group.first + group.last) / 2 / len(stack.rows) * height
        if down - reach >= 0.8 * line:
            captions.append((down, -1.5 * _STRIP - margin, group.label))
            reach = down
    # Text has no extent of its own, so blank captions keep it inside the fitted view.
    corners = (top - 0.6 * line, -1.5 * _STRIP - 2 * margin, ""), (height + 1.3 * line, width, "")
    return [*captions, *corners]
