"""Known motifs from JASPAR, MEME and HOMER files, and JASPAR's own collection."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from chromview_core.arrays import Floats
from chromview_core.errors import InputError
from chromview_core.io.detect import detect
from chromview_core.io.report import FileReport
from chromview_core.io.text.dialects import motif_format
from chromview_core.io.text.files import read_lines

JASPAR_RELEASE = "JASPAR2024"

Line = tuple[int, str]


@dataclass(frozen=True, eq=False)
class Motif:
    id: str
    name: str
    probabilities: Floats  # (length, 4) for A, C, G and T; each row sums to 1.
    sites: float | None = None  # How many sequences it was made from, where the file says.


def read_motifs(path: Path) -> list[Motif]:
    numbered = enumerate(map(str.strip, read_lines(path)), 1)
    lines = [(number, line) for number, line in numbered if line and not line.startswith("#")]
    format = motif_format([line for _, line in lines[:400]])
    if format is None:
        raise InputError("the motifs are not in JASPAR, MEME or HOMER format", path)
    if format == "MEME":
        motifs = [_meme(block, path) for block in _blocks(lines, "MOTIF")]
    else:
        if not lines[0][1].startswith(">"):
            lines.insert(0, (1, f">{path.stem}"))
        read = _homer if format == "HOMER" else _jaspar
        motifs = [read(block, path) for block in _blocks(lines, ">")]
    if not motifs:
        raise InputError("the file holds no motifs", path)
    return motifs


def motif_table(path: Path) -> tuple[pl.DataFrame, FileReport]:
    """A file's motifs in the form that a project keeps, and that `motifs_in` reads."""
    rows = [
        (it.id, it.name, it.probabilities.ravel().tolist(), it.sites) for it in read_motifs(path)
    ]
    schema = {"id": str, "name": str, "probabilities": list[float], "sites": float}
    table = pl.DataFrame(rows, schema, orient="row")
    return table, FileReport("motifs", detect(path).format, len(rows))


def motifs_in(table: pl.DataFrame) -> list[Motif]:
    return [
        Motif(id, name, np.reshape(values, (-1, 4)), sites)
        for id, name, values, sites in table.iter_rows()
    ]


@cache
def jaspar_motifs() -> tuple[Motif, ...]:
    """The latest version of each motif of JASPAR CORE, for vertebrates."""
    from pyjaspar import jaspardb

    database = jaspardb(release=JASPAR_RELEASE)
    found = database.fetch_motifs(collection="CORE", tax_group=["vertebrates"])
    return tuple(
        _motif(motif.matrix_id, motif.name, np.array([motif.counts[base] for base in "ACGT"]).T)
        for motif in found
    )


def _motif(id: str, name: str, weights: Floats, sites: float | None = None) -> Motif:
    totals = weights.sum(axis=1, keepdims=True)
    is_counts = totals.max() > 1.1
    probabilities = np.divide(weights, totals, out=np.full(weights.shape, 0.25), where=totals > 0)
    return Motif(id, name, probabilities, float(totals.mean()) if is_counts else sites)


def _blocks(lines: Sequence[Line], marker: str) -> Iterator[Sequence[Line]]:
    starts = [at for at, (_, line) in enumerate(lines) if line.startswith(marker)]
    return (lines[start:end] for start, end in pairwise([*starts, len(lines)]))


def _matrix(lines: Sequence[Line], width: int | None, header: Line, path: Path) -> Floats:
    if not lines:
        raise InputError("the motif has no matrix", path, header[0])
    rows = []
    for number, line in lines:
        try:
            row = np.array(line.split(), float)
        except ValueError:
            raise InputError(f"{line[:40]!r} is not a row of numbers", path, number) from None
        width = width or len(row)
        if len(row) != width or not width:
            raise InputError(f"the row has {len(row)} numbers, not {width}", path, number)
        if not (np.isfinite(row) & (row >= 0)).all():
            raise InputError("the matrix must hold counts or probabilities", path, number)
        rows.append(row)
    return np.array(rows)


def _jaspar(block: Sequence[Line], path: Path) -> Motif:
    header, *body = block
    id, *name = header[1][1:].split(maxsplit=1) or ["motif"]
    if len(body) != 4:
        raise InputError(f"the motif has {len(body)} rows, not one per base", path, header[0])
    if all(line[0] in "ACGT" for _, line in body):
        body.sort(key=lambda row: row[1][0])
    bare = [(number, re.sub(r"^[ACGT]|[\[\]|:]", " ", line)) for number, line in body]
    return _motif(id, name[0] if name else id, _matrix(bare, None, header, path).T)


def _homer(block: Sequence[Line], path: Path) -> Motif:
    header, *body = block
    consensus, *rest = header[1][1:].split("\t" if "\t" in header[1] else None) or ["motif"]
    id = rest[0].strip() if rest else consensus
    # Known motifs are named FACTOR(family)/experiment/Homer.
    return _motif(id, id.partition("/")[0], _matrix(body, 4, header, path))


def _meme(block: Sequence[Line], path: Path) -> Motif:
    header = block[0]
    id, *rest = header[1].split()[1:] or ["motif"]
    name = rest[0] if rest and not rest[0].startswith(("MEME", "STREME", "DREME", "width")) else id
    start = next((at for at, (_, line) in enumerate(block) if line.startswith("letter-prob")), None)
    if start is None:
        raise InputError("the motif has no letter-probability matrix", path, header[0])
    stated = dict(re.findall(r"(alength|w|nsites)\s*=\s*(\d+)", block[start][1]))
    if stated.get("alength", "4") != "4":
        raise InputError("the motif is not of DNA", path, block[start][0])
    body = block[start + 1 :]
    length = next(
        (at for at, (_, line) in enumerate(body) if not re.match(r"-?\.?\d", line)), len(body)
    )
    if length != int(stated.get("w", length)):
        raise InputError(f"the motif has {length} rows, not {stated['w']}", path, block[start][0])
    sites = float(stated.get("nsites", 0)) or None
    return _motif(id, name, _matrix(body[:length], 4, header, path), sites)
