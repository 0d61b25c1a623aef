"""Figures as PDF, SVG and PNG files, and their numbers as TSV."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from chromview.figures.description import POINTS_PER_MM, Figure, Page
from chromview.project.disk import replacing
from chromview_core import limits
from chromview_core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

FORMATS = ("pdf", "svg", "png")
DEFAULT_DPI = 300
WIDTHS_MM = (30, 2000)  # These four are the least and the most that is accepted.
HEIGHTS_MM = (15, 5000)
FONT_SIZES = (4, 48)
DPIS = (36, 2400)

_MOST_PIXELS = 200_000_000


def format_of(path: Path) -> str:
    name = path.suffix.lower().removeprefix(".")
    if name not in FORMATS:
        raise InputError("a figure's file name must end in .pdf, .svg or .png", path)
    return name


def check_page(page: Page, dpi: float = DEFAULT_DPI) -> None:
    settings = [
        ("width", page.width / POINTS_PER_MM, WIDTHS_MM, "mm"),
        ("font size", page.font_size, FONT_SIZES, "pt"),
        ("resolution", dpi, DPIS, "dpi"),
    ]
    if page.height is not None:
        settings.append(("height", page.height / POINTS_PER_MM, HEIGHTS_MM, "mm"))
    for name, value, (least, most), unit in settings:
        if not least <= round(value, 6) <= most:
            raise InputError(f"the {name} must be from {least} to {most} {unit}, not {value:g}")


def save_figure(figure: Figure, path: Path, dpi: float = DEFAULT_DPI) -> None:
    """The suffix chooses the format. `dpi` matters to PNG alone."""
    from chromview.figures import render

    kind = format_of(path)
    if kind == "png":
        pixels = round(figure.width * figure.height * (dpi / 72) ** 2)
        limits.require_at_most(pixels, _MOST_PIXELS, f"pixels at {dpi:g} dpi")
    with replacing(path) as scratch:
        if kind == "pdf":
            render.write_pdf([figure], scratch)
        elif kind == "svg":
            render.write_svg(figure, scratch)
        else:
            render.write_png(figure, scratch, dpi)


def save_pages(figures: Iterable[Figure], path: Path) -> None:
    """One PDF with a page for each figure. They are drawn as they come, not all held at once."""
    from chromview.figures import render

    with replacing(path) as scratch:
        render.write_pdf(figures, scratch)


def save_numbers(table: "pl.DataFrame", path: Path) -> None:
    from chromview.project.tables import write_tsv

    with replacing(path) as scratch:
        write_tsv(table, scratch)
