"""Tables as the sheets of an Excel workbook, in which text stays text.

XlsxWriter makes the workbook, and polars fills in the rows: a call for each cell would take minutes
for a genome's regions.
"""

import io
import re
import zipfile
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range

from chromview_core import limits
from chromview_core.runtime import Runtime, ahead

MOST_ROWS, _MOST_COLUMNS, _LONGEST_NAME = 1_048_575, 16_384, 31  # Excel's own.
_CELLS_AT_ONCE = 200_000
_CELLS_IN_A_PLAIN_ZIP = 30_000_000  # More might pass its 2 GB.
_LONGEST_TEXT = 32_767
_PROSE_WIDTH = 110
_FORMATS = {
    "heading": {"bold": True, "text_wrap": True, "bottom": 1, "valign": "top"},
    "number": {"valign": "top"},
    "text": {"num_format": "@", "valign": "top"},  # Excel leaves Sept2 alone even when edited.
    "sentences": {"text_wrap": True, "valign": "top"},
}


def sheet_names(titles: Iterable[str]) -> list[str]:
    """As Excel allows them: short, distinct in any letter case, and without some signs."""
    names: dict[str, str] = {"history": ""}  # Excel keeps this one for itself.
    for title in titles:
        stem = " ".join(re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", title).split()) or "List"
        name, number = stem[:_LONGEST_NAME], 1
        while name.casefold() in names:
            suffix = f" ({(number := number + 1)})"
            name = stem[: _LONGEST_NAME - len(suffix)] + suffix
        names[name.casefold()] = name
    return list(names.values())[1:]


def write_workbook(
    tables: Mapping[str, pl.DataFrame],
    prose: Mapping[str, pl.DataFrame],
    path: Path,
    runtime: Runtime,
) -> None:
    """The last column of a `prose` sheet holds sentences, and wraps."""
    for name, table in tables.items():
        limits.require_at_most(table.width, _MOST_COLUMNS, f"columns in the sheet {name}")
    skeleton, sheets = io.BytesIO(), {}
    with xlsxwriter.Workbook(skeleton, {"in_memory": True}) as book:
        formats = {name: book.add_format(it) for name, it in _FORMATS.items()}
        for number, (name, table) in enumerate({**tables, **prose}.items(), 1):
            styles = _lay_out(book.add_worksheet(name), formats, table, name in prose)
            sheets[f"xl/worksheets/sheet{number}.xml"] = name, table, styles
    with (
        zipfile.ZipFile(skeleton) as empty,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as full,
    ):
        for part in empty.namelist():
            if part not in sheets:
                full.writestr(part, empty.read(part))
                continue
            name, table, styles = sheets[part]
            is_huge = table.height * table.width > _CELLS_IN_A_PLAIN_ZIP
            with full.open(part, "w", force_zip64=is_huge) as file:
                pieces = _filled(empty.read(part).decode(), table, styles)
                for done, text in ahead(pieces, runtime.threads):
                    runtime.report(f"Writing {name}", done)
                    file.write(text.encode())


def _lay_out(
    sheet: Any, formats: Mapping[str, Any], table: pl.DataFrame, is_prose: bool
) -> list[Any]:
    """Returns the format of the headings, and then that of each column."""
    styles = [formats["heading"]]
    sheet.write_blank(0, 0, None, styles[0])
    for at, column in enumerate(table):
        longest = column.head(2000).cast(pl.String).str.len_chars().max() or 0
        assert isinstance(longest, int)
        width = min(45, max(longest + 2, min(len(column.name) + 4, 17)))
        style = "number" if column.dtype.is_numeric() else "text"
        if is_prose and at == table.width - 1:
            width, style = _PROSE_WIDTH, "sentences"
        styles.append(formats[style])
        sheet.set_column(at, at, width, styles[-1])
    sheet.freeze_panes(1, 0)
    if not is_prose:
        sheet.autofilter(0, 0, len(table), table.width - 1)
    return styles


def _filled(
    sheet: str, table: pl.DataFrame, styles: list[Any]
) -> Generator[tuple[float, str], None, None]:
    """A sheet's XML in pieces, each with the share that is done."""
    before, after = re.split("<sheetData>.*</sheetData>", sheet)
    extent = f'<dimension ref="{xl_range(0, 0, table.height, table.width - 1)}"/>'
    heading, *own = (it.xf_index for it in styles)
    yield 0, re.sub("<dimension [^>]*>", extent, before) + "<sheetData>"
    yield 0, _rows(pl.DataFrame([table.columns], orient="row"), 1, [heading] * table.width)
    step = _CELLS_AT_ONCE // table.width
    for first in range(0, table.height, step):
        yield first / table.height, _rows(table.slice(first, step), first + 2, own)
    yield 1, f"</sheetData>{after}"


def _rows(table: pl.DataFrame, first: int, styles: list[int]) -> str:
    number = pl.int_range(first, first + table.height, eager=True).cast(pl.String)
    cells = []
    for at, (column, style) in enumerate(zip(table, styles, strict=True)):
        start = pl.lit(f'<c r="{xl_col_to_name(at)}'), pl.lit(number)
        if column.dtype.is_numeric():
            rest = pl.lit(f'" s="{style}"><v>'), pl.nth(at).cast(pl.String), pl.lit("</v></c>")
        else:
            opening = f'" s="{style}" t="inlineStr"><is><t xml:space="preserve">'
            rest = pl.lit(opening), _escaped(pl.nth(at)), pl.lit("</t></is></c>")
        cells.append(pl.concat_str(*start, *rest))  # Null, and so left out, for an empty cell.
    opening_tag = pl.lit('<row r="'), pl.lit(number), pl.lit('">')
    rows = pl.concat_str(*opening_tag, *cells, pl.lit("</row>"), ignore_nulls=True)
    return str(table.select(rows.str.join("")).item())


def _escaped(text: pl.Expr) -> pl.Expr:
    """XML has no room for control characters, and Excel reads _x0041_ as A."""
    return (
        text.str.head(_LONGEST_TEXT)
        .str.replace_many({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
        .str.replace_all(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]", " ")
        .str.replace_all("(_x[0-9a-fA-F]{4}_)", "_x005F${1}")
    )
