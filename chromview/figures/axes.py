"""An axis of a chart: its range, its ticks, and the marks that draw them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from chromview.figures.description import (
    Image,
    Lines,
    Mark,
    Page,
    Panel,
    Range,
    Rects,
    Steps,
    Texts,
)
from chromview.figures.text import LINE_HEIGHT, elide, longest_word, text_width, wrap, wrap_to
from chromview.results import wording
from chromview_core.arrays import Bools, Floats

Side = Literal["x", "y"]

_TICK = 0.35  # These two are in font sizes.
_GAP = 0.3
_SLANT = 45
PITCH = 1.05  # Between the lines of one label, in font sizes.
_PITCH = {"x": 4.0, "y": 2.6}  # The least font sizes between ticks.


@dataclass(frozen=True, eq=False)
class Axis:
    """`categories` stand at 0, 1, 2..., from the left or from the top."""

    label: str = ""
    limits: Range | None = None  # By default, those of the marks with a margin.
    categories: Sequence[str] = ()
    ticks: Sequence[float] | None = None  # By default round numbers; () for none.
    format: Callable[[float], str] | None = None
    zero: bool = False  # Whether the default limits take in zero.
    integers: bool = False
    log: bool = False  # Coordinates, limits and ticks are log10; the labels are not.
    grid: bool = False
    line: bool = True
    labelled: bool = True  # False keeps the ticks but drops their text.
    zooms: bool = True  # Whether a view lets the user zoom and pan along it.


NO_AXIS = Axis(ticks=(), line=False)


def nice_ticks(low: float, high: float, count: float = 5, integers: bool = False) -> list[float]:
    """Up to about `count` multiples of 1, 2 or 5 times a power of ten, from `low` to `high`."""
    low, high = sorted((low, high))
    if not high > low:
        return [low]
    rough = (high - low) / max(1.0, count)
    power = 10.0 ** math.floor(math.log10(rough))
    steps = [factor * power for factor in (10, 5, 2, 1, 0.5, 0.2)]
    enough = [step for step in steps if step >= rough * (1 - 1e-9)]
    ticks: list[float] = []
    for step in steps[len(enough) - 1 :]:  # A lone tick gives no scale, so go finer if need be.
        step = max(1.0, step) if integers else step
        first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
        ticks = [float(f"{index * step:.14g}") for index in range(first, last + 1)]
        if len(ticks) > 1:
            break
    return ticks


def _round_ticks(axis: Axis, low: float, high: float, count: float) -> list[float]:
    if not axis.log or abs(high - low) >= 2:
        return nice_ticks(low, high, count, axis.integers or axis.log)
    if abs(high - low) < 0.8:
        return [math.log10(tick) for tick in nice_ticks(10**low, 10**high, count)]
    first = math.floor(min(low, high))
    return [first + power + math.log10(factor) for power in range(3) for factor in (1, 2, 5)]


def number(value: float) -> str:
    """A tick's text, with thousands separators and a true minus sign."""
    text = f"{value:,.0f}" if 1e5 <= abs(value) < 1e10 else f"{value + 0.0:,.6g}"
    return "−" + text[1:] if text.startswith("-") else text


def percent(fraction: float) -> str:
    return number(100 * fraction) + "%"


def bases(count: float) -> str:
    return wording.bases(round(count)).replace("-", "−") if round(count) else "0"


def _coordinates(mark: Mark, side: Side) -> list[object]:
    if isinstance(mark, Steps):
        return [mark.edges] if side == "x" else [mark.values, mark.base]
    if isinstance(mark, Rects | Image):
        return [mark.x0, mark.x1] if side == "x" else [mark.y0, mark.y1]
    return [mark.x if side == "x" else mark.y]


def with_limits(axis: Axis, marks: Sequence[Mark], side: Side) -> Axis:
    """The axis with limits: its own, or else those that hold these marks."""
    if axis.limits is not None:
        return axis
    if axis.categories:
        ends = -0.5, len(axis.categories) - 0.5
        return replace(axis, limits=ends if side == "x" else ends[::-1])
    parts = [np.asarray(part, float).ravel() for mark in marks for part in _coordinates(mark, side)]
    values = np.concatenate([*parts, [0.0] if axis.zero else []])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    is_image = any(isinstance(mark, Image) for mark in marks)
    margin = (0 if is_image else 0.05 * (high - low)) if high > low else 0.1 * abs(low) or 1.0
    return replace(axis, limits=(low and low - margin, 0.0 if high == 0 > low else high + margin))


def narrowed(axis: Axis, limits: Range) -> Axis:
    """The axis of a zoomed plot. Given ticks give way to round ones, unless they are names."""
    if limits == axis.limits:
        return axis
    return replace(axis, limits=limits, ticks=None if is_scale(axis) else axis.ticks)


def is_scale(axis: Axis) -> bool:
    """Whether it is labelled with numbers, of which others could take the place."""
    if axis.ticks is None:
        return not axis.categories
    return len(axis.ticks) > 0 and axis.format in (None, number, percent, bases)


@dataclass(frozen=True)
class Ticks:
    """An axis fitted to a length. A label, and the `title`, may have several lines."""

    axis: Axis
    values: Sequence[float]
    labels: Sequence[str]
    slanted: bool
    label_depth: float
    title: str
    size: float

    @property
    def depth(self) -> float:
        """The room that it takes beside the plot."""
        lines = len(self.title.splitlines())
        return self.label_depth + (lines and LINE_HEIGHT + _GAP + PITCH * (lines - 1)) * self.size


def fit_ticks(axis: Axis, side: Side, length: float, room: float, size: float) -> Ticks:
    """Ticks whose labels do not touch along `length`, and reach no further out than `room`."""
    low, high = axis.limits or (0.0, 1.0)
    values, labels = _in_range(axis, min(7.0, length / (size * _PITCH[side])))
    widths = np.array([text_width(label, size) for label in labels])
    places = np.array(values) * length / ((high - low) or 1.0)
    needs, slanted = widths + 0.4 * size, False
    if side == "y":
        if not is_scale(axis):  # A category is cut short before it is left out.
            labels = _broken(labels, places if axis.categories else places[:0], room, size)
        needs = np.array([PITCH * size * (1 + label.count("\n")) for label in labels])
    elif axis.categories and widths.max(initial=0) > 1.2 * size and not _are_apart(places, needs):
        needs, slanted = np.full(len(values), 1.25 * size), True
        labels = [elide(label, room, size) for label in labels]
    kept = _thinned(places, needs, is_even=axis.ticks is None) & axis.labelled
    labels = [label if keep else "" for label, keep in zip(labels, kept, strict=True)]
    title = axis.label if side == "y" else wrapped_title(axis.label, length, size)
    return Ticks(
        axis, values, labels, slanted, _label_depth(labels, side, slanted, size), title, size
    )


def wrapped_title(label: str, length: float, size: float) -> str:
    """An axis's title may pass each end of the axis a little."""
    return "\n".join(wrap(label, max(length + 1.2 * size, longest_word(label, size)), size))


def _broken(labels: Sequence[str], places: Floats, room: float, size: float) -> list[str]:
    """Names in as many lines as fit between them, and cut short only beyond that."""
    most = max(1, int(abs(np.diff(places)).min(initial=99 * size) / (PITCH * size) + 1e-6))
    return ["\n".join(wrap_to(label, room, size, most)) for label in labels]


def names_on(axis: Axis) -> Sequence[str]:
    """Its labels, unless they are numbers."""
    return () if is_scale(axis) else axis.categories or _in_range(axis, 0)[1]


def names_length(axis: Axis, room: float, size: float) -> float:
    """The height that a y axis needs to show each of its categories whole."""
    lines = max((len(wrap(name, room, size)) for name in axis.categories), default=0)
    return (PITCH * lines + 0.2) * size * len(axis.categories)


def _in_range(axis: Axis, count: float) -> tuple[list[float], list[str]]:
    """The ticks within the limits, and their labels."""
    low, high = sorted(axis.limits or (0.0, 1.0))
    if axis.categories:
        shown = range(max(0, math.ceil(low)), min(len(axis.categories), math.floor(high) + 1))
        return [float(index) for index in shown], [axis.categories[index] for index in shown]
    given = _round_ticks(axis, low, high, count) if axis.ticks is None else axis.ticks
    slack = 1e-9 * (high - low)
    values = [value for value in given if low - slack <= value <= high + slack]
    plain = [10**value if axis.log else value for value in values]
    labels = list(map(axis.format or number, plain))
    if axis.ticks is None and len(set(labels)) < len(labels):  # Too coarse a format for a zoom.
        labels = list(map(number, plain))
    return values, labels


def _are_apart(places: Floats, needs: Floats) -> bool:
    return bool(np.all(abs(np.diff(places)) >= (needs[1:] + needs[:-1]) / 2))


def _thinned(places: Floats, needs: Floats, is_even: bool) -> Bools:
    """Which labels stay: every so many of evenly spaced ones, and of others all that fit."""
    count = len(places)
    every = next(n for n in range(1, count + 2) if _are_apart(places[::n], needs[::n]))
    kept: Bools = np.arange(count) % every == 0
    if every > 1 and not is_even:
        reach = -np.inf
        for index, (place, need) in enumerate(zip(abs(places - places[0]), needs, strict=True)):
            kept[index] = place - need / 2 >= reach
            reach = place + need / 2 if kept[index] else reach
    return kept


def _label_depth(labels: Sequence[str], side: Side, slanted: bool, size: float) -> float:
    widest = max(
        (text_width(it, size) for label in labels for it in label.split("\n")), default=0.0
    )
    text = widest if side == "y" else (0.71 * widest + 0.6 * size) if slanted else size
    return (_TICK * size if labels else 0.0) + (_GAP * size + text if widest else 0.0)


def grid_marks(x: Ticks, y: Ticks, plot: Panel, page: Page) -> list[Mark]:
    box, style = plot.box, (page.theme.grid, page.hairline)
    marks: list[Mark] = []
    if x.axis.grid:
        marks.append(Lines(plot.page_x(x.values)[:, None], [box.top, box.bottom], *style))
    if y.axis.grid:
        marks.append(Lines([box.left, box.right], plot.page_y(y.values)[:, None], *style))
    return marks


def x_axis_marks(ticks: Ticks, plot: Panel, page: Page, reach: float = 0.0) -> list[Mark]:
    """In the page's coordinates, below `plot`. The title also spans `reach` more to the right."""
    box, size, theme = plot.box, page.font_size, page.theme
    places, top = plot.page_x(ticks.values), box.bottom + (_TICK + _GAP) * size
    marks: list[Mark] = []
    if ticks.axis.line:
        ends = [box.bottom, box.bottom + _TICK * size]
        marks.append(Lines([box.left, box.right], box.bottom, theme.axis, page.hairline))
        gaps = [at for at, name in enumerate(ticks.axis.categories) if not name]
        ticked = places[~np.isin(ticks.values, gaps)]
        marks.append(Lines(ticked[:, None], ends, theme.axis, page.hairline))
    if ticks.slanted:
        labels = Texts(places, top, ticks.labels, theme.text, size, "right", angle=_SLANT)
        marks.append(replace(labels, dy=0.2 * size))
    else:
        marks.append(Texts(places, top, ticks.labels, theme.text, size, "center", "top"))
    title, middle = ticks.title.splitlines(), box.left + (box.width + reach) / 2
    below = box.bottom + ticks.label_depth + (0.4 + PITCH * np.arange(len(title))) * size
    return [*marks, Texts(middle, below, title, theme.text, size, "center", "top")]


def y_axis_marks(ticks: Ticks, plot: Panel, page: Page) -> list[Mark]:
    """In the page's coordinates, left of `plot`."""
    box, size, theme = plot.box, page.font_size, page.theme
    places, right = plot.page_y(ticks.values), box.left - (_TICK + _GAP) * size
    marks: list[Mark] = []
    if ticks.axis.line:
        ends = [box.left - _TICK * size, box.left]
        marks.append(Lines(box.left, [box.top, box.bottom], theme.axis, page.hairline))
        marks.append(Lines(ends, places[:, None], theme.axis, page.hairline))
    title, middle = ticks.title.splitlines()[::-1], box.top + box.height / 2
    beside = box.left - ticks.label_depth - (0.4 + PITCH * np.arange(len(title))) * size
    lines, middles = [], []
    for place, label in zip(places, ticks.labels, strict=True):
        lines += (own := label.split("\n"))
        middles += [place + (at - (len(own) - 1) / 2) * PITCH * size for at in range(len(own))]
    return [
        *marks,
        Texts(right, middles, lines, theme.text, size, "right"),
        Texts(beside, middle, title, theme.text, size, "center", "bottom", angle=90),
    ]
