"""Hi-C matrices over time around the locus, with conditions side by side."""

from collections.abc import Callable
from functools import partial

import numpy as np
from qtpy.QtWidgets import QCheckBox

from chromview.figures.axes import nice_ticks
from chromview.figures.stacks.contact_maps import GAMMA, megabases
from chromview.figures.theme import Theme
from chromview.gui.napari.viewer import Caption, Cell, StackViewer, colormap
from chromview.gui.session import Session
from chromview.gui.toolkit.controls import refill
from chromview.queries.contact_stacks import SPANS, UNIT, ContactStack, build_contact_stack
from chromview.results.study import Study
from chromview.results.wording import bases
from chromview.workflows.panels import contact_stack_view
from chromview_core.errors import InputError
from chromview_core.genome import Locus
from chromview_core.runtime import Runtime

_HINT = "Move the slider to go through time. Click a contact to see its span in the locus view."
_PITCH = 1.15  # From one condition to the next, in widths of a matrix.
_RING = 0.03
_PAN_DELAY_MS = 300


class ContactViewer(StackViewer[ContactStack]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Hi-C", _HINT)
        self._is_revealing = False
        self.span = self.add_choice("Span")
        refill(self.span, {None: "automatic", **{span: bases(span) for span in SPANS}})
        self.follow = QCheckBox("Follow the locus view")
        self.follow.setChecked(True)
        self.follow.toggled.connect(self._locus_changed)
        self.form.addRow(self.follow)
        session.study_changed.connect(self.rebuild)
        session.locus_changed.connect(self._locus_changed)
        self.rebuild()

    def _locus_changed(self, is_jump: bool) -> None:
        if self.follow.isChecked() and not self._is_revealing:
            self.rebuild(0 if is_jump else _PAN_DELAY_MS)

    def plan(self, study: Study) -> Callable[[Runtime], Callable[[], None]]:
        locus, span = self.session.locus, self.span.currentData()

        def work(runtime: Runtime) -> Callable[[], None]:
            if locus is None:
                raise InputError("go to a locus in the main window")
            return partial(self._adopt, build_contact_stack(study, locus, span, runtime))

        return work

    def _adopt(self, stack: ContactStack) -> None:
        self.stack, self.times = stack, stack.times
        self.exportable = contact_stack_view(lambda: stack)
        self.caption.setText(f"{stack.caption}.\nColours: 0 to {stack.high:g} {UNIT}.")

    def add_layers(self, stack: ContactStack, theme: Theme) -> None:
        side, rings = _side(stack), []
        for index, layer in enumerate(stack.layers):
            left = index * _PITCH * side
            self.put(
                "image",
                layer.label,
                layer.values,
                colormap=colormap(theme.contacts),
                contrast_limits=(0, stack.high),
                gamma=GAMMA,
                translate=(0, 0.5, left + 0.5),
            )
            loops = layer.loops.select("time", "first", "second").to_numpy().astype(float)
            loops[:, 1:] = (loops[:, 1:] - stack.region.start) / stack.bin_size + (0, left)
            rings.append(loops)
        if any(map(len, rings)):
            self.put(
                "points",
                "Loops",
                np.vstack(rings),
                size=_RING * side,
                face_color="transparent",
                border_color=theme.contract,
                border_width=0.15,
                projection_mode="none",
            )
        self.put_captions([_captions(stack, t) for t in range(len(stack.times))], theme.text)

    def cell_at(self, stack: ContactStack, down: float, across: float) -> Cell | None:
        side = _side(stack)
        layer, column = divmod(across, _PITCH * side)
        inside = 0 <= down < side and column < side and 0 <= layer < len(stack.layers)
        return (int(layer), int(down), int(column)) if inside else None

    def describe(self, stack: ContactStack, time: int, cell: Cell) -> str:
        first, second = _anchors(stack, *cell[1:])
        value = stack.layers[cell[0]].values[time, cell[1], cell[2]]
        return f"{first}\n{second}\n{value:.3g} {UNIT}"

    def activate(self, stack: ContactStack, time: int, cell: Cell) -> None:
        first, second = _anchors(stack, *cell[1:])
        self._is_revealing = True  # The matrix must not move away from under the pointer.
        self.session.reveal(Locus(first.chrom, first.start, second.end))
        self._is_revealing = False


def _side(stack: ContactStack) -> int:
    return stack.region.span // stack.bin_size


def _anchors(stack: ContactStack, row: int, column: int) -> list[Locus]:
    starts = (stack.region.start + index * stack.bin_size for index in sorted((row, column)))
    return [Locus(stack.region.chrom, start, start + stack.bin_size) for start in starts]


def _captions(stack: ContactStack, time: int) -> list[Caption]:
    side, region = _side(stack), stack.region
    line = side * len(stack.layers) / 28
    ticks = nice_ticks(region.start, region.end, 6)
    places = {(tick - region.start) / stack.bin_size: megabases(tick) for tick in ticks}
    captions = [(place, -1.3 * line, text) for place, text in places.items()]
    for index, layer in enumerate(stack.layers):
        left = index * _PITCH * side
        words = layer.condition, stack.times[time], "" if layer.measured[time] else "(no data)"
        captions.append((-0.8 * line, left + side / 2, " ".join(filter(None, words))))
        captions += [(side + 0.6 * line, left + place, text) for place, text in places.items()]
        captions.append((side + 1.6 * line, left + side / 2, f"{region.chrom} (Mb)"))
    # Text has no extent of its own, so blank captions keep it inside the fitted view.
    return [*captions, (-1.5 * line, -2.6 * line, ""), (side + 2.2 * line, left + side + line, "")]
