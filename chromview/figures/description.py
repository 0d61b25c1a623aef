"""A figure as frozen data: builders make every decision, and renderers only draw.

The page is measured in points from its top left corner, with y downwards. A mark's coordinates
are float64 in its panel's data ranges; sizes and offsets are in points. Every coordinate takes
a number or an array, and they broadcast. Marks and panels are drawn in order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chromview.figures.colors import Color, Colors
from chromview.figures.edits import LOOKS, About, Edits
from chromview.figures.theme import LIGHT, Theme

if TYPE_CHECKING:
    import polars as pl

POINTS_PER_MM = 72 / 25.4
ONE_COLUMN_MM = 89.0
TWO_COLUMNS_MM = 183.0

Range = tuple[float, float]


@dataclass(frozen=True)
class Page:
    """What a builder is asked for. Without a height it chooses one; with one, it fits it.

    On screen a point is one logical pixel, and the font is larger to match.
    """

    width: float = TWO_COLUMNS_MM * POINTS_PER_MM
    height: float | None = None
    font_size: float = 7.0
    theme: Theme = LIGHT
    edits: Edits = field(default_factory=Edits)
    is_print: bool = False  # The figure grows rather than drop a label, as nobody can zoom in.

    @classmethod
    def from_mm(
        cls, width: float, height: float | None = None, font_size: float = 7.0, theme: Theme = LIGHT
    ) -> "Page":
        points = None if height is None else height * POINTS_PER_MM
        return cls(width * POINTS_PER_MM, points, font_size, theme, is_print=True)

    def look(self, name: str) -> str:
        """One of the values in `LOOKS`: the panel's, or else the project's."""
        values = LOOKS[name][1]
        chosen = dict(self.edits.looks).get(name) or self.theme.choice("look", name)
        return chosen if chosen in values else next(iter(values))

    @property
    def hairline(self) -> float:
        """The width of axes and rules. Lay out in multiples of this and of the font size."""
        return self.font_size / 12


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def inset(self, left: float, top: float, right: float, bottom: float) -> "Box":
        width, height = self.width - left - right, self.height - top - bottom
        return Box(self.left + left, self.top + top, max(1.0, width), max(1.0, height))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Mark:
    """With `ids` or `tips`, one per item, a mark can be picked. `tag` says what the ids are."""

    ids: Sequence[Any] | NDArray[Any] | None = None
    tips: Sequence[str] | None = None  # Plain text, shown on hover.
    tag: Any = None


@dataclass(frozen=True, eq=False)
class Steps(_Mark):
    """Binned signal, filled between `base` and `values`; `edges` has one more entry than they."""

    edges: ArrayLike
    values: ArrayLike
    fill: Color | None = None
    base: ArrayLike = 0.0
    stroke: Color | None = None  # Along `values` only.
    width: float = 1.0


@dataclass(frozen=True, eq=False)
class Rects(_Mark):
    x0: ArrayLike
    x1: ArrayLike
    y0: ArrayLike
    y1: ArrayLike
    fill: Colors | None = None
    stroke: Colors | None = None
    width: float = 1.0
    min_width: float = 0.0  # Narrower ones are widened to this, so that they stay visible.


@dataclass(frozen=True, eq=False)
class Polygons(_Mark):
    """`x` and `y` broadcast to (polygons, corners), or are one polygon."""

    x: ArrayLike
    y: ArrayLike
    fill: Colors | None = None
    stroke: Colors | None = None
    width: float = 1.0


@dataclass(frozen=True, eq=False)
class Lines(_Mark):
    """`x` and `y` broadcast to (lines, vertices), or are one line. NaN leaves a gap."""

    x: ArrayLike
    y: ArrayLike
    color: Colors
    width: ArrayLike = 1.0
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Points(_Mark):
    """Symbols `size` points across. "<" and ">" are open chevrons, for strand."""

    x: ArrayLike
    y: ArrayLike
    color: Colors
    size: ArrayLike = 4.0
    shape: Literal["circle", "ring", "square", "diamond", "triangle", "<", ">"] = "circle"


@dataclass(frozen=True, eq=False)
class Texts(_Mark):
    """Single lines of plain text, aligned in their own frame, turned, then moved by dx and dy."""

    x: ArrayLike
    y: ArrayLike
    text: str | Sequence[str]
    color: Colors
    size: float
    align: Literal["left", "center", "right"] = "left"
    anchor: Literal["top", "middle", "baseline", "bottom"] = "middle"
    dx: float = 0.0
    dy: float = 0.0  # Downwards.
    angle: float = 0.0  # Degrees anticlockwise.
    bold: bool = False
    italic: bool = False
    optional: bool = False  # A chart leaves the mark out where it has no room.


@dataclass(frozen=True, eq=False)
class Image(_Mark):
    """`pixels` is (rows, columns, 4) uint8 RGBA, with row 0 at `y0` and column 0 at `x0`.

    Its items, for picking, are its rows.
    """

    pixels: NDArray[np.uint8]
    x0: float
    x1: float
    y0: float
    y1: float


Mark = Steps | Rects | Polygons | Lines | Points | Texts | Image


@dataclass(frozen=True, eq=False)
class Zoom:
    """How a view shows part of a plot. The pairs are for x and y."""

    # For the plot with other ranges: what goes behind it, and its axes and heading.
    guides: Callable[["Panel"], tuple["Panel", "Panel"]]
    sides: tuple[bool, bool] = (True, True)
    groups: tuple[object, object] = (None, None)  # Plots of one group move together.

    def shares(self, other: "Zoom", side: int) -> bool:
        return self.groups[side] is not None and self.groups[side] is other.groups[side]


@dataclass(frozen=True, eq=False)
class Panel:
    """A box of the page with its data ranges: `x` from left to right, `y` from bottom to top.

    Without a range, that coordinate is the page's own. `name` becomes a group in an SVG, shared
    by neighbouring panels of one name. `pans` marks the panels that a view moves when panned.
    """

    name: str
    box: Box
    marks: Sequence[Mark] = ()
    x: Range | None = None
    y: Range | None = None
    clip: bool = True
    pans: bool = False
    tag: Any = None
    zoom: Zoom | None = None

    @property
    def x_range(self) -> Range:
        return self.x or (self.box.left, self.box.right)

    @property
    def y_range(self) -> Range:
        return self.y or (self.box.bottom, self.box.top)

    def page_x(self, x: ArrayLike) -> NDArray[np.float64]:
        left, right = self.x_range
        scale = self.box.width / ((right - left) or 1.0)
        return (np.asarray(x, np.float64) - left) * scale + self.box.left

    def page_y(self, y: ArrayLike) -> NDArray[np.float64]:
        bottom, top = self.y_range
        scale = self.box.height / ((bottom - top) or 1.0)
        return (np.asarray(y, np.float64) - top) * scale + self.box.top

    def data_at(self, x: float, y: float) -> tuple[float, float]:
        """The data coordinates of a point of the page."""
        (left, right), (bottom, top), box = self.x_range, self.y_range, self.box
        return (
            left + (x - box.left) / (box.width or 1.0) * (right - left),
            top + (y - box.top) / (box.height or 1.0) * (bottom - top),
        )

    def moved(self, dx: float, dy: float) -> "Panel":
        box = replace(self.box, left=self.box.left + dx, top=self.box.top + dy)
        return replace(self, box=box, x=self.x_range, y=self.y_range, zoom=None)

    def reframed(self, box: Box) -> "Panel":
        """With everything where it was on the page, seen through another box."""
        left, top = self.data_at(box.left, box.top)
        right, bottom = self.data_at(box.right, box.bottom)
        return replace(self, box=box, x=(left, right), y=(bottom, top))


@dataclass(frozen=True, eq=False)
class Figure:
    width: float
    height: float
    panels: Sequence[Panel]
    background: Color = LIGHT.background
    table: "pl.DataFrame | None" = field(default=None, repr=False)  # The numbers behind it.
    about: About | None = None

    def bare(self) -> "Figure":
        """Only what is drawn, which can be sent to another process."""
        panels = []
        for panel in self.panels:
            marks = [replace(it, ids=None, tips=None, tag=None) for it in panel.marks]
            panels.append(replace(panel, marks=marks, tag=None, zoom=None))
        return Figure(self.width, self.height, panels, self.background)
