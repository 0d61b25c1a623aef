"""The ways in which people, Excel, Windows and R save one table."""

import csv
import io

import openpyxl


def _joined(rows, separator="\t", cell=str, end="\n"):
    return "".join(separator.join(map(cell, row)) + end for row in rows)


def _csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def _from_r(cell):
    if isinstance(cell, str):
        return f'"{cell}"'
    return f"{cell:.2e}" if cell > 9999 and float(f"{cell:.2e}") == cell else str(cell)


def _decimal_comma(cell):
    return str(cell).replace(".", ",") if isinstance(cell, float) else cell


def _numbered(rows):
    return [[str(number), *row] for number, row in enumerate(rows, 1)]


def workbook(rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(data)
    return data.getvalue()


SAVED = {
    "clean": lambda head, rows: _joined([head, *rows]),
    "crlf": lambda head, rows: _joined([head, *rows], end="\r\n"),
    "old mac": lambda head, rows: _joined([head, *rows], end="\r"),
    "no last line end": lambda head, rows: _joined([head, *rows])[:-1],
    "blank lines": lambda head, rows: "\n" + _joined([head, *rows], end="\n \n"),
    "spaces": lambda head, rows: _joined([head, *rows], "  "),
    "padded": lambda head, rows: _joined([head, *rows], cell=" {} ".format),
    "trailing tab": lambda head, rows: _joined([head, *rows], end="\t\n"),
    "capitals": lambda head, rows: _joined([[name.upper() for name in head], *rows]),
    "excel csv": lambda head, rows: "\ufeff" + _csv([head, *rows, [""] * len(head)]),
    "excel in europe": lambda head, rows: _csv(
        [["My study", *[""] * (len(head) - 1)], [], head, *[map(_decimal_comma, r) for r in rows]],
        delimiter=";",
    ),
    "excel unicode": lambda head, rows: _joined([head, *rows], end="\r\n").encode("utf-16"),
    "xlsx": lambda head, rows: workbook([["My study"], [], head, *rows]),
    "all quoted": lambda head, rows: _csv([head, *rows], quoting=csv.QUOTE_ALL),
    "write.table": lambda head, rows: _joined([head, *_numbered(rows)], " ", _from_r),
    "write.csv": lambda head, rows: _joined([["", *head], *_numbered(rows)], ",", _from_r),
    "joined with cat": lambda head, rows: _joined([head, rows[0], head, *rows[1:]]),
}
