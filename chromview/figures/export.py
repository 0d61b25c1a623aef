"""Figures as PDF, SVG and PNG files, and their numbers as TSV."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
import polars.selectors as cs

from chromview.figures.compose import Composition, caption_of
from chromview.figures.description import POINTS_PER_MM, Figure, Page
from chromview.figures.exportable import Exportable
from chromview.figures.render import render
from chromview.project.disk import replacing
from chromview.project.tables import write_tsv
from chromview_core import limits
from chromview_core.errors import InputError
from chromview_core.processes import worker_pool
from chromview_core.runtime import Runtime
from chromview_core.safe_text import file_name

FORMATS = ("pdf", "svg", "png")
DEFAULT_DPI = 300
WIDTHS_MM = (30, 2000)  # These four are the least and the most that is accepted.
HEIGHTS_MM = (15, 5000)
FONT_SIZES = (4, 48)
DPIS = (36, 2400)

_MOST_PIXELS = 200_000_000
WORTH_A_WORKER = 20  # Figures. Fewer are drawn in the time that it takes to start.
_MOST_WORKERS = 4  # More would wait for this process, which describes the figures.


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


def build_to_fit(view: Exportable, page: Page) -> Figure:
    return require_fit(view.build(page), page)


def require_fit(figure: Figure, page: Page) -> Figure:
    if page.height is not None and figure.height > page.height + 0.01:
        needed = math.ceil(figure.height / POINTS_PER_MM)
        raise InputError(f"at this font size the figure needs a height of at least {needed} mm")
    return figure


def save_figure(
    figure: Figure, path: Path, dpi: float = DEFAULT_DPI, call: Callable[..., bytes] = operator.call
) -> None:
    """The suffix chooses the format. `dpi` matters to PNG alone. `call` runs the drawing."""
    kind = format_of(path)
    if kind == "png":
        pixels = round(figure.width * figure.height * (dpi / 72) ** 2)
        limits.require_at_most(pixels, _MOST_PIXELS, f"pixels at {dpi:g} dpi")
    content = call(render, figure.bare(), kind, dpi)
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def save_pages(
    figures: Iterable[Figure], path: Path, call: Callable[..., bytes] = operator.call
) -> None:
    """One PDF with a page for each figure. In this process they are drawn as they come."""
    from chromview.figures.render.pdf import pdf_file

    pages = figures if call is operator.call else [it.bare() for it in figures]
    with replacing(path) as scratch:
        scratch.touch()  # A place that cannot be written should fail now, not after the work.
        scratch.write_bytes(call(pdf_file, pages))


def save_numbers(table: pl.DataFrame, path: Path) -> None:
    """Lists become comma-separated text, which TSV can hold."""
    lists = cs.list().cast(pl.List(pl.String)).list.join(",")
    with replacing(path) as scratch:
        write_tsv(table.with_columns(lists), scratch)


@dataclass(frozen=True)
class Output:
    """How to save. With `numbers`, FILE.numbers.tsv is written beside the figure.

    With `caption`, footnotes and methods go to FILE.caption.txt.
    """

    page: Page = field(default_factory=Page)
    dpi: float = DEFAULT_DPI
    numbers: bool = False
    caption: bool = False

    def __post_init__(self) -> None:
        check_page(self.page, self.dpi)


def save_view(view: Exportable, path: Path, output: Output, runtime: Runtime) -> list[Path]:
    """Returns the files written, as do the two functions below."""
    runtime.report("Drawing")
    figure = build_to_fit(view, output.page)
    table = view.numbers(figure) if output.numbers else None
    runtime.report("Writing")
    save_figure(figure, path, output.dpi)
    captions = [_save_caption(caption_of(view, figure), path)] if output.caption else []
    return [path, *_save_beside(table, path), *captions]


def save_composition(
    whole: Composition, path: Path, output: Output, runtime: Runtime
) -> list[Path]:
    """One figure of lettered panels, with a file of numbers for each panel."""
    runtime.report("Writing")
    save_figure(require_fit(whole, output.page), path, output.dpi)
    written = [path]
    for index, part in enumerate(whole.parts if output.numbers else ()):
        runtime.report("Writing the numbers", index / len(whole.parts))
        written += _save_beside(part.view.numbers(part.figure), path, f".{part.letter}")
    return written + ([_save_caption(whole.caption, path)] if output.caption else [])


def save_views(
    views: Sequence[Exportable], path: Path, output: Output, runtime: Runtime
) -> list[Path]:
    """A PDF page for each view, or else a numbered file: FILE-01-TITLE.png."""
    numbers: dict[int, pl.DataFrame] = {}

    def build(index: int) -> Figure:
        view = views[index]
        figure = build_to_fit(view, output.page)
        if output.numbers and (table := view.numbers(figure)) is not None:
            first = pl.lit(index + 1).alias("page"), pl.lit(view.title).alias("page_title")
            numbers[index] = table.select(*first, pl.all())
        return figure

    def pages() -> Iterator[Figure]:
        for index in range(len(views)):
            runtime.report("Drawing", index / len(views))
            yield build(index)

    def save(index: int, _: Runtime) -> Path:
        number = f"{index + 1:0{len(str(len(views)))}}"
        target = path.with_stem(f"{path.stem}-{number}-{file_name(views[index].title)}")
        save_figure(build(index), target, output.dpi, call)
        return target

    if format_of(path) == "pdf":
        written = [path]
        save_pages(pages(), path)
    else:
        most = min(runtime.threads, _MOST_WORKERS) * (runtime.threads > 1)
        workers = min(most, len(views) // WORTH_A_WORKER)
        # Spare threads describe the next figures, and wait for the disk.
        threads = Runtime(max(2 * workers, runtime.threads), runtime.progress)
        with worker_pool(workers) as call:
            written = threads.distribute(save, range(len(views)), "Drawing")
    tables = [numbers[index] for index in sorted(numbers)]
    whole = pl.concat(tables, how="diagonal_relaxed") if tables else None
    return written + _save_beside(whole, path)


def _save_caption(text: str, path: Path) -> Path:
    target = path.with_name(f"{path.stem}.caption.txt")
    with replacing(target) as scratch:
        scratch.write_text(text + "\n", "utf-8")
    return target


def _save_beside(table: pl.DataFrame | None, path: Path, part: str = "") -> list[Path]:
    if table is None:
        return []
    # Plain FILE.tsv might be a table of the user's own.
    target = path.with_name(f"{path.stem}{part}.numbers.tsv")
    save_numbers(table, target)
    return [target]
