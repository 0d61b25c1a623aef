"""One row of a sheet as samples: its paths, its kind and its numbers."""

import math
import os
import re
from dataclasses import replace
from pathlib import Path

from chromview_core.assays import is_blacklist, is_control
from chromview_core.design import KINDS, Kind, Sample
from chromview_core.errors import InputError
from chromview_core.io.detect import detect
from chromview_core.io.formats import format_by_name, kind_by_name, whole_matrix
from chromview_core.io.text.dialects import is_gff, peak_columns, starts_with_places
from chromview_core.io.text.layout import plain_name, read_layout
from chromview_core.sheets.cells import Cells, read_duplicates
from chromview_core.sheets.columns import is_column_of_table
from chromview_core.value_scale import read_values

_ANNOTATION_KINDS: dict[str, Kind] = {"genes": "genes", "sequence": "sequence", "motifs": "motifs"}
_ANNOTATION_NAME = re.compile(r"(?i)gene|annot|transcript|ref(seq|flat)|gencode|ensembl|ucsc|tss")
_NONE = ("", "-", ".", "none", "no", "na", "nan", "null")


def locate(name: str, folder: Path) -> Path:
    """Windows' backslashes separate folders, unless a file really has that name."""
    literal = folder / os.path.expanduser(name)  # noqa: PTH111 (Path's raises for `~draft.bed`)
    if os.sep == "/" and "\\" in name and not os.path.lexists(literal):
        name = name.replace("\\", "/")
        drive = re.match(r"([A-Za-z]):/", name)
        # WSL mounts drives under /mnt; a sheet that was moved with its files has them beside it.
        literal = Path("/mnt", drive[1].lower(), name[3:]) if drive else folder / name
        if drive and not os.path.lexists(literal) and os.path.lexists(folder / literal.name):
            literal = folder / literal.name
    elif literal.drive and not os.path.lexists(literal) and Path(name).is_absolute():
        literal = folder / literal.name if os.path.lexists(folder / literal.name) else literal
    literal = whole_matrix(literal)
    return literal.parent.resolve() / literal.name if ".." in literal.parts else literal


def _find(name: str, folder: Path) -> Path:
    """Beside the sheet, or else from the folder above: DiffBind's are relative to where R ran."""
    beside, above = locate(name, folder), locate(name, folder.parent)
    return above if os.path.lexists(above) and not os.path.lexists(beside) else beside


def control_of(cell: str, folder: Path) -> Path | None:
    return None if cell.lower() in _NONE else _find(cell, folder)


def _spike_in(cell: str, folder: Path) -> Path | None:
    """Labs also use this heading for the organism, or for a count."""
    file = control_of(cell, folder)
    return file if file and (file.is_file() or format_by_name(file)) else None


def as_samples(row: Cells, folder: Path, notes: list[str]) -> list[Sample]:
    if not row["file"] and row.get("peaks"):
        row = {**row, "file": row["peaks"], "kind": "peaks", "control": "", "peaks": ""}
    if not row["file"]:
        raise InputError("the row names no file")
    file, control = _find(row["file"], folder), control_of(row["control"], folder)
    total = read_positive(row, "total_reads")
    sample = Sample(
        file,
        _kind(file, row, control is not None, notes),
        row["assay"],
        row["time"],
        "" if row["parent"].lower() in _NONE else row["parent"],
        row.get("replicate", "").removesuffix(".0"),
        row.get("condition", ""),
        control,
        read_positive(row, "scale"),
        None if total is None else round(total),
        row.get("column", ""),
        _is_included(row.get("include", "")),
        row.get("batch", "").removesuffix(".0"),
        values=read_values(row.get("values", "")),
        duplicates=read_duplicates(row.get("duplicates", "")),
        spike_in=_spike_in(row.get("spike_in", ""), folder),
    )
    if row.get("peaks"):
        peaks = _find(row["peaks"], folder)
        return [sample, replace(sample, file=peaks, kind="peaks", control=None, scale=None)]
    return [sample]


def _kind(file: Path, row: Cells, has_control: bool, notes: list[str]) -> Kind:
    if stated := row.get("kind", "").lower():
        if stated not in KINDS:
            raise InputError(f"the kind {stated!r} is none of {', '.join(KINDS)}")
        return stated
    assay = row["assay"]
    if implied := "peaks" if is_blacklist(assay) else _ANNOTATION_KINDS.get(plain_name(assay)):
        return implied
    expects_reads = has_control or is_control(assay)
    if not os.path.lexists(file):
        if kind := kind_by_name(file):
            return kind
        if expects_reads:
            return "reads"
        raise InputError(f"there is no file {file}")
    return _kind_by_content(file, row, expects_reads, notes)


def _kind_by_content(file: Path, row: Cells, expects_reads: bool, notes: list[str]) -> Kind:
    """Where the content leaves a choice, what the row says makes it."""
    found, assay = detect(file), row["assay"]
    if is_column_of_table(found.kind, assay, row.get("column", "")):
        return "table"
    if found.note and found.kind == "peaks" and expects_reads:
        notes.append(f"{file.name}: taken for reads, since it has or is a control")
        return "reads"
    is_of_assay = assay and not _ANNOTATION_NAME.search(assay)
    if found.kind == "genes" and is_of_assay and _starts_with_intervals(file):
        notes.append(f"{file.name}: taken for peaks, not genes, since its assay is {assay}")
        return "peaks"
    if found.note:
        notes.append(f"{file.name}: {found.note}; the column `kind` overrides this")
    return found.kind


def _starts_with_intervals(file: Path) -> bool:
    layout = read_layout(file)
    columns = None if is_gff(layout) else peak_columns(layout)
    return columns is not None and starts_with_places(layout, columns)


def read_positive(row: Cells, column: str) -> float | None:
    cell = row.get(column, "")
    if cell.lower() in _NONE:
        return None
    text = re.sub(r"[\s']", "", cell)
    if column == "total_reads" and re.fullmatch(r"\d{1,3}([.,]\d{3})+", text):
        text = re.sub("[.,]", "", text)
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise InputError(f"the {column} {cell!r} is not a positive number")
    return value


def _is_included(cell: str) -> bool:
    if cell.lower() in ("", "yes", "y", "true", "t", "1", "x"):
        return True
    if cell.lower() in ("no", "n", "false", "f", "0"):
        return False
    raise InputError(f"`include` is yes or no, not {cell!r}")
