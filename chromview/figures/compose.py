"""Several figures on one page, as lettered panels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase

import numpy as np

from chromview.figures.description import Box, Figure, Page, Panel, Texts
from chromview.figures.exportable import Exportable
from chromview_core.errors import InputError

_LETTER = 1.3  # These four are in font sizes.
_GUTTER = 1.3
_GAP = 0.6
_LOWEST = 8


@dataclass(frozen=True)
class Part:
    """`share` is of the page's width. Parts fill a row for as long as they fit."""

    view: Exportable
    share: float = 1.0


def letter(index: int, capitals: bool = False) -> str:
    """a to z, and then aa, ab..."""
    turn, place = divmod(index, len(ascii_lowercase))
    text = (letter(turn - 1) if turn else "") + ascii_lowercase[place]
    return text.upper() if capitals else text


def part_page(page: Page, part: Part, height: float | None = None) -> Page:
    return replace(page, width=page.width * part.share - _GUTTER * page.font_size, height=height)


def compose(page: Page, parts: Sequence[Part], capitals: bool = False) -> Figure:
    """Each part is built at its own width, so that text has one size throughout."""
    if not parts:
        raise InputError("add a panel to the figure")
    size, rows = page.font_size, _rows(parts)
    figures = [part.view.build(part_page(page, part)) for part in parts]
    heights = np.array([max(figures[index].height for index in row) for row in rows])
    gaps = _GAP * size * (len(rows) - 1)
    if page.height is not None:
        # Labels do not shrink, so each row keeps what it needs and shares in what is left.
        lowest = [part.view.build(part_page(page, part, _LOWEST * size)).height for part in parts]
        least = np.array([max(lowest[index] for index in row) for row in rows])
        shares = np.maximum(heights - least, size)
        heights = least + max(0, page.height - gaps - least.sum()) * shares / shares.sum()
    panels: list[Panel] = []
    top = 0.0
    for row, height in zip(rows, heights.tolist(), strict=True):
        left = 0.0
        for index in row:
            part, figure, name = parts[index], figures[index], letter(index, capitals)
            if page.height is not None:
                figure = part.view.build(part_page(page, part, height))
            at = left + 0.2 * size, top + 0.7 * size
            mark = Texts(*at, name, page.theme.text, _LETTER * size, anchor="top", bold=True)
            moved = (panel.moved(left + _GUTTER * size, top) for panel in figure.panels)
            panels += [replace(panel, name=f"{name} {panel.name}") for panel in moved]
            panels.append(Panel(name, Box(left, top, size, size), [mark], clip=False))
            left += page.width * part.share
        top += height + _GAP * size
    return Figure(page.width, float(heights.sum()) + gaps, panels, page.theme.background)


def _rows(parts: Sequence[Part]) -> list[list[int]]:
    rows: list[list[int]] = []
    filled = 1.0
    for index, part in enumerate(parts):
        if filled + part.share > 1 + 1e-6:
            rows.append([])
            filled = 0.0
        rows[-1].append(index)
        filled += part.share
    return rows
