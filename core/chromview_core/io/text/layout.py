"""Working out from a text file's head how it splits into columns, and what they are called."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chromview_core.errors import InputError
from chromview_core.io.text.files import read_head

# These patterns are also run by polars, so they keep to the syntax that both know.
TOTAL = r'^[\s"\ufeff]*(Grand )?(Total|TOTAL)s?"?[\t,;]'
NO_RECORD = rf'^[\s"\ufeff]*(#|```|(track|browser)(\s|$)|sep=.\s*$)|{TOTAL}|^[\s,;"]*$'
WORD = r'"[^"]*"|\S+'
PADDING = ' \t"\u00a0\ufeff'
MISSING = ("", ".", "-", "na", "nan", "-nan", "n/a", "#n/a", "null", "none")

CHROM_NAMES = ("chrom", "chr", "chromosome", "seqnames", "seqname", "seqid", "contig", "chrname")
START_NAMES = ("start", "chromstart", "txstart", "startpos", "startposition", "begin", "peakstart")
END_NAMES = ("end", "chromend", "txend", "endpos", "endposition", "stop", "peakend")

_NO_RECORD = re.compile(NO_RECORD)
_NUMBER = re.compile(
    r"[+\-−]?(\d[\d,.'\u00a0\u202f]*|\.\d+|\d{1,3}( \d{3})+(,\d+)?)([eE][+-]?\d+)?"
)
_SPACED_NUMBERS = re.compile(r'\s"?\d[\d.e+]*"?\s+"?\d[\d.e+]*"?(\s|$)', re.ASCII)
_ID_HEADING = re.compile(
    r"(ensembl|entrez)?((gene|transcript|feature)s?(id|name|symbol)?|id|name|symbol)"
)
_KNOWN_HEADINGS = (*CHROM_NAMES, "sample", "sampleid", "samplename", "time", "timepoint")
_SAMPLE_ROWS = 40

Cells = tuple[str, ...]
Place = tuple[int, int, int]  # The columns of a chromosome, a start and an end.


@dataclass(frozen=True)
class TextLayout:
    path: Path
    separator: str  # A tab, comma or semicolon; a space stands for any run of white space.
    header: Cells  # Empty if there is none. A column of row names has the heading "".
    first_line: int  # Of the records, from 1; titles and the header come before it.
    rows: tuple[Cells, ...]  # The first few records, without trailing blanks.
    comments: tuple[str, ...]  # The `#`, `track` and `browser` lines among those.
    notes: tuple[str, ...] = ()  # On lines above the records that may be damaged ones.
    totals: set[int] = field(default_factory=set, compare=False)  # Such lines, once they are read.

    @property
    def width(self) -> int:
        return max(len(self.header), *map(len, self.rows), 0)

    @property
    def skipped(self) -> dict[str, int]:
        """For a report's `dropped`."""
        return {"rows of totals": len(self.totals)} if self.totals else {}

    @property
    def row_names(self) -> int:
        """1 if the first column is the row names that R and pandas add, otherwise 0."""
        if self.header[:1] == ("",):
            return 1
        if not self.rows or self.width < 4 or not self.holds_numbers(2, 3):
            return 0
        if not any(self.cells(0)):  # A worksheet whose table starts in column B.
            return int(not self.holds_numbers(1))
        counts = [[str(row + first) for row in range(len(self.rows))] for first in (0, 1)]
        numbered = self.cells(0) in counts
        return int(numbered and (len(self.rows) > 30 or not self.holds_numbers(1)))

    def heading(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def find(self, *names: str) -> int | None:
        """The column with the first of these headings, which are given as by `plain_name`."""
        headings = [plain_name(heading) for heading in self.header]
        return next((headings.index(name) for name in names if name in headings), None)

    def find_pair(self, start: str, end: str) -> tuple[int, int] | None:
        first, second = self.find(start), self.find(end)
        return None if first is None or second is None else (first, second)

    def share_ordered(self, start: int, end: int) -> float:
        """The share of rows whose two cells could be a start and an end."""
        pairs = zip(map(position, self.cells(start)), map(position, self.cells(end)), strict=True)
        ordered = sum(a is not None and b is not None and a <= b for a, b in pairs)
        return ordered / max(1, len(self.rows))

    def counts_both_ends(self, start: int, end: int, length: int | None) -> bool:
        """Tables from R's GRanges and from MACS are 1-based, which their lengths give away."""
        if length is None:
            return False
        cells = zip(*(map(position, self.cells(at)) for at in (start, end, length)), strict=True)
        return all(a is not None and b is not None and b - a + 1 == size for a, b, size in cells)

    def cells(self, column: int) -> list[str]:
        return [row[column] if column < len(row) else "" for row in self.rows]

    def holds_numbers(self, *columns: int) -> bool:
        """Whether most cells are numbers, so that one bad line is reported as such."""
        return all(_mostly([is_number(cell) for cell in self.cells(at)]) for at in columns)

    def holds(self, column: int, pattern: str) -> bool:
        return _mostly([bool(re.fullmatch(pattern, cell)) for cell in self.cells(column)])

    def interval_columns(self) -> Place | None:
        """Where chromosome, start and end are: by their headings, or else first as in BED."""
        chrom, start, end = (self.find(*names) for names in (CHROM_NAMES, START_NAMES, END_NAMES))
        if chrom is not None and start is not None and end is not None:
            return chrom, start, end
        at = self.row_names
        return (at, at + 1, at + 2) if self.holds_numbers(at + 1, at + 2) else None


def plain_name(heading: str) -> str:
    """Lower-case letters and digits only, so that R's `chr.1.` is HOMER's `chr(1)`."""
    return re.sub(r"[^a-z0-9]", "", heading.lower())


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def position(cell: str) -> int | None:
    """A coordinate, for judging a file's head; the readers are stricter."""
    if not re.fullmatch(r"\d[\d,. '\u00a0\u202f]*([eE]\+?\d+)?", cell):
        return None
    digits = re.sub(r"[,. '\u00a0\u202f](?=\d{3}(?![\deE]))", "", cell).replace(",", ".")
    return (
        int(min(float(digits), 2.0**62)) if re.fullmatch(r"\d+(\.\d*)?([eE].*)?", digits) else None
    )


def is_record(line: str) -> bool:
    return _NO_RECORD.search(line) is None


def csv_cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def split_line(line: str, separator: str) -> Cells:
    if separator in ",;":
        cells = csv_cells(line, separator)
    elif separator == "\t" and "\t" in line:
        cells = line.split("\t")
    else:
        cells = re.findall(WORD, line)
    cells = [cell.strip(PADDING) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return tuple(cells)


def read_layout(path: Path) -> TextLayout:
    return layout_of(read_head(path, _SAMPLE_ROWS), path)


def layout_of(head: Sequence[str], path: Path) -> TextLayout:
    records: list[tuple[int, str]] = []
    comments = []
    for number, line in enumerate(head, 1):
        if "\0" in line:
            raise InputError("this is not a text file, nor a format that chromview reads", path)
        if is_record(line):
            records.append((number, line))
        elif line.strip(PADDING + ",;"):
            comments.append(line.strip(PADDING))
        if len(records) == _SAMPLE_ROWS:
            break
    try:
        separator = _choose_separator([line for _, line in records] or comments[-1:])
        rows = [split_line(line, separator) for _, line in records]
        commented = [
            split_line(line.lstrip("# "), separator) for line in comments if line[0] == "#"
        ]
    except csv.Error as error:
        raise InputError(f"the file does not split into columns ({error})", path) from error
    first = _first_record(rows)
    header = _choose_header(rows[:first], commented, rows[first:])
    header = tuple(re.sub(r"^'(.*)'$", r"\1", name) for name in header)  # As deepTools quotes them.
    first_line = records[first][0] if first < len(records) else len(head) + 1
    notes = tuple(
        f"line {number} is taken for a title or header: {line[:60]!r}"
        for number, line in records[:first]
        if not re.search("(?i)chr|seq|start", line)
    )
    return TextLayout(
        path, separator, header, first_line, tuple(rows[first:]), tuple(comments), notes
    )


def _mostly(flags: Sequence[bool]) -> bool:
    return any(flags) and 2 * sum(flags) >= len(flags)


def _choose_separator(lines: Sequence[str]) -> str:
    lines = lines[len(lines) // 2 :][-8:]  # Past any title.

    def numbers(separator: str, columns: slice) -> int:
        split = (split_line(line, separator)[columns] for line in lines)
        return sum(is_number(cell) for cells in split for cell in cells)

    if _mostly(["\t" in line for line in lines]):
        # Tabs may be mixed with spaces, or doubled to line columns up.
        spaced, tabbed = numbers(" ", slice(1, 3)), numbers("\t", slice(1, 3))
        mixed = _mostly([bool(re.match(r"(?a)\s*\S+\s+\d+\s+\d+(\s|$)", line)) for line in lines])
        return " " if mixed and spaced > tabbed else "\t"
    if _mostly([bool(_SPACED_NUMBERS.search(re.split("[,;]", line)[0])) for line in lines]):
        return " "
    present = [mark for mark in ";," if _mostly([mark in line for line in lines])]
    even = [mark for mark in present if len({line.count(mark) for line in lines}) == 1]
    # Lists of exons hold more commas than their line has separators.
    marks = [";"] if ";" in even and numbers(";", slice(1, None)) else [*present, " "]
    return max(marks, key=lambda mark: numbers(mark, slice(1, None)))


def _first_record(rows: Sequence[Cells]) -> int:
    """The first row with numbers where the later rows have them."""
    later = rows[len(rows) // 2 :][-8:]
    counts = Counter(at for row in later for at, cell in enumerate(row) if is_number(cell))
    numeric = [at for at, count in counts.items() if 2 * count >= len(later)]
    if not numeric:
        return min(1, len(rows))
    for index, row in enumerate(rows):
        cells = [row[at] if at < len(row) else "" for at in numeric]
        filled = [is_number(cell) or cell.lower() in MISSING[1:] for cell in cells]
        if _mostly(filled) or _is_damaged_record(row, later) or sum(map(is_number, row[1:3])) == 2:
            return index + _is_numeric_header(row, rows[index + 1 :])
    return 0


def _is_damaged_record(row: Cells, later: Sequence[Cells]) -> bool:
    """It starts as the records do, and is neither their repeated header nor `chr1 x1 x2 chr2`."""
    if any(map(is_number, row)):
        return bool(row[0]) and row[:1] in (other[:1] for other in later)
    is_placed = re.fullmatch(r"chr(\d+[LR]?|[XYM])", "".join(row[:1]))
    return bool(is_placed) and "chr2" not in row[1:]


def _is_numeric_header(row: Cells, later: Sequence[Cells]) -> bool:
    """Headings may be numbers, as in `gene,0,2,5` or pandas' `0,1,2`."""
    if not later:
        return False
    if len(row) > 2 and row == tuple(map(str, range(len(row)))):
        return True
    if all(map(is_number, row)) and not is_number(later[0][0]):
        return len(row) + 1 == len(later[0])
    is_heading = _ID_HEADING.fullmatch(plain_name(row[0])) if row[0] else all(row[1:])
    return bool(is_heading) and row[0] != later[0][0]


def _has_known_heading(row: Cells) -> bool:
    names = set(map(plain_name, row))
    return not names.isdisjoint(_KNOWN_HEADINGS) or any(map(_ID_HEADING.fullmatch, names))


def _choose_header(before: Sequence[Cells], commented: list[Cells], rows: Sequence[Cells]) -> Cells:
    if not rows:
        return max([*commented, *before], key=len, default=())
    width = Counter(map(len, rows)).most_common(1)[0][0]
    titled = [row for row in before if sum(map(bool, row)) >= min(width - 1, 3) > 0]
    commented = [
        row for row in commented if len(row) in map(len, rows) and not any(map(is_number, row[1:3]))
    ]
    # A row of units, or a record with a word for a number, stands where a header would.
    known = [row for row in titled if _has_known_heading(row)]
    placed = [row for row in commented if plain_name(row[0]) in CHROM_NAMES]
    header = min(
        reversed(known or (titled and placed) or titled or commented),
        key=lambda row: (abs(len(row) - width), -len({*row} - {""})),
        default=(),
    )
    names = [row[0] for row in rows]
    # R's write.table gives its column of row names no heading at all.
    if header and len(header) == width - 1 and header[0] and len(set(names)) == len(names):
        names_chromosomes = plain_name(header[0]) in CHROM_NAMES and is_number(rows[0][1])
        if not names_chromosomes or is_number(names[0]):
            return ("", *header)
    return header
