"""A table that describes the columns of a count table, as R's `colData` does."""

import re
from collections.abc import Sequence
from pathlib import Path

from chromview_core.errors import InputError
from chromview_core.io.text.files import read_lines
from chromview_core.io.text.layout import MISSING, is_record, plain_name, read_layout, split_line
from chromview_core.lineage import read_time
from chromview_core.messages import Note
from chromview_core.sheets.cells import HEADINGS, Cells

_LABELS = ("assay", "time", "parent", "replicate", "condition", "batch")
_GROUPS = ("condition", "treatment", "genotype", "celltype", "tissue", "group")
_FILE_ENDING = re.compile(r"(?i)(\.(mlb|mrp|cln|sorted|bam|cram|bw|bigwig|hic|m?cool))+$")


def describe_columns(path: Path, headings: Sequence[str], notes: list[str]) -> dict[str, Cells]:
    """The labels of each heading that the table has a row for; none unless it has half of them."""
    names, rows = read_sample_table(path)
    wanted = {_key(heading): heading for heading in headings}
    matches = [len({_key(row[at]) for row in rows} & {*wanted}) for at in range(len(names))]
    if len(wanted) < len(headings) or 2 * max(matches, default=0) < len(headings):
        return {}
    key = matches.index(max(matches))
    rows = [row for row in rows if _key(row[key]) in wanted]
    if len(rows) > matches[key]:
        raise InputError("a sample is on two rows", path)
    columns = _label_columns(names, rows, key)
    used = ", ".join(f"{label} from `{names[at]}`" for label, at in columns.items())
    notes.append(Note(f"{path.name} describes the columns: {used}", "info"))
    return {
        wanted[_key(row[key])]: {
            label: "" if row[at].lower() in MISSING else row[at] for label, at in columns.items()
        }
        for row in rows
    }


def read_sample_table(path: Path) -> tuple[Sequence[str], list[Sequence[str]]]:
    """The headings and the rows."""
    layout = read_layout(path)
    header = layout.header
    lines = (line for line in read_lines(path) if is_record(line))
    rows = [split_line(line, layout.separator) for line in lines]
    first = next((at for at, row in enumerate(rows) if row in (header, header[1:])), 0)
    header = header or rows[0]
    return header, [(*row, *[""] * len(header)) for row in rows[first + 1 :]]


def _key(name: str) -> str:
    """R puts an X before a digit and a dot for a dash, and featureCounts keeps the BAM's path."""
    return plain_name(re.sub(r"^X(?=\d)", "", _FILE_ENDING.sub("", name.rpartition("/")[2])))


def _label_columns(headings: Sequence[str], rows: list[Sequence[str]], key: int) -> dict[str, int]:
    names = [plain_name(heading) if at != key else "" for at, heading in enumerate(headings)]
    columns = {
        label: names.index(name)
        for label in _LABELS
        if (name := next((it for it in HEADINGS[label] if it in names), None))
    }
    labels = {at: {row[at] for row in rows} for at in range(len(names))}
    groups = [names.index(it) for it in _GROUPS if it in names and len(labels[names.index(it)]) > 1]
    if "time" not in columns and groups:
        timed = [at for at in groups if all(map(read_time, labels[at]))]
        columns["time"] = (timed or groups)[0]
    columns.pop("condition", None)
    # A condition sets samples of one time apart, and lasts over times, which `WT_0h` does not.
    for at in groups:
        cells = {(row[columns["time"]], row[at]) for row in rows}
        lasts = names[at] != "group" or len(cells) > len(labels[at])
        if lasts and len(cells) > len(labels[columns["time"]]):
            return {**columns, "condition": at}
    return columns
