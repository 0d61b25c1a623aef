"""The Gene Ontology's own files: its terms (OBO), and the genes annotated with them (GAF)."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from chromview_core.errors import InputError
from chromview_core.io.formats import GAF, OBO
from chromview_core.io.report import FileReport
from chromview_core.io.text.files import Chunk, read_head, stream_chunks
from chromview_core.io.text.layout import NO_RECORD, PADDING
from chromview_core.runtime import Runtime

_TAGS = {"id", "name", "namespace", "alt_id", "is_a", "relationship", "is_obsolete", "replaced_by"}
_GAF_COLUMNS = {"gene": 2, "qualifier": 3, "id": 4, "evidence": 6, "taxon": 12, "assigned_by": 14}
_CHUNK_BYTES = 1 << 21
_GO_ID = r"^GO:\d{7}$"


@dataclass(frozen=True)
class _Term:
    line: int
    tags: Mapping[str, list[str]]

    def text(self, tag: str) -> str:
        return self.tags[tag][0] if tag in self.tags else ""

    def ids(self, tag: str) -> list[str]:
        """Without the comment that may follow each."""
        return [value.split()[0] for value in self.tags.get(tag, ())]

    @property
    def is_obsolete(self) -> bool:
        return self.text("is_obsolete").lower().startswith("true")

    @property
    def parents(self) -> list[str]:
        """A gene of a term is one of these too. That does not hold for `regulates`."""
        relations = (value.split() for value in self.tags.get("relationship", ()))
        wholes = [words[1] for words in relations if words[0] == "part_of" and words[1:]]
        return self.ids("is_a") + wholes


def read_obo(path: Path, runtime: Runtime) -> tuple[pl.DataFrame, FileReport]:
    """A row for each `id` that an annotation may use, with `name`, `namespace` and `ancestors`.

    Those are the rows of all terms that it implies, its own included. A secondary id has those of
    its term, and an obsolete term those of its replacement, if it has one.
    """
    terms = _by_id(list(_terms(path, runtime)), path)
    secondary = {alias: id for id, term in terms.items() for alias in term.ids("alt_id")}
    rows = {id: row for row, id in enumerate(terms | secondary)}
    edges = [(rows[alias], rows[id]) for alias, id in secondary.items()]
    for id, term in terms.items():
        edges += [(rows[id], rows[other]) for other in _implied(term, terms, secondary, path)]
    current = np.zeros(len(rows), bool)
    current[: len(terms)] = [not term.is_obsolete for term in terms.values()]
    blank = [""] * (len(rows) - len(terms))
    runtime.report(f"Reading {path.name}")
    table = pl.DataFrame(
        {
            "id": list(rows),
            "name": [re.sub(r"\\(.)", r"\1", it.text("name")) for it in terms.values()] + blank,
            "namespace": [it.text("namespace") for it in terms.values()] + blank,
            "ancestors": _ancestors(edges, current),
        }
    )
    obsolete = len(terms) - int(current.sum())
    release = _stated(path, "data-version").removeprefix("releases/")
    dropped = {"obsolete terms": obsolete} if obsolete else {}
    return table, FileReport("genesets", OBO.name, len(terms) - obsolete, dropped, release=release)


def _terms(path: Path, runtime: Runtime) -> Iterator[_Term]:
    tags: defaultdict[str, list[str]] = defaultdict(list)
    stanza, first = "", 0
    for chunk in stream_chunks(path, _CHUNK_BYTES, runtime):
        for number, padded in enumerate(chunk.lines, chunk.line):
            tag, _, value = padded.strip(PADDING).partition(":")
            if tag in _TAGS and (value := " ".join(value.split())):
                tags[tag].append(value)
            elif tag.startswith("["):
                if stanza == "[Term]":
                    yield _Term(first, dict(tags))
                stanza, first = tag, number
                tags.clear()
    if stanza == "[Term]":
        yield _Term(first, dict(tags))


def _by_id(terms: Sequence[_Term], path: Path) -> dict[str, _Term]:
    found: dict[str, _Term] = {}
    for term in terms:
        if len(term.ids("id")) != 1 or not term.text("name"):
            raise InputError("a term has one id and a name", path, term.line)
        id = term.ids("id")[0]
        if found.setdefault(id, term).tags != term.tags:
            raise InputError(f"the term {id} is defined twice", path, term.line)
    if not any(id.startswith("GO:") for id in found):
        raise InputError("the file has no terms of the Gene Ontology; use go-basic.obo", path)
    return found


def _implied(
    term: _Term, terms: Mapping[str, _Term], secondary: Mapping[str, str], path: Path
) -> list[str]:
    if term.is_obsolete:
        return [id for id in term.ids("replaced_by") if id in terms or id in secondary]
    parents = [secondary.get(id, id) for id in term.parents if id.startswith("GO:")]
    if lacking := [id for id in parents if id not in terms]:
        cause = f"the term's parent {lacking[0]} is not in the file, which may be cut short"
        raise InputError(cause, path, term.line)
    # go.obo also makes functions part of processes; go-basic.obo keeps the three apart.
    return [id for id in parents if terms[id].text("namespace") == term.text("namespace")]


def _ancestors(edges: Sequence[tuple[int, int]], current: np.ndarray) -> pl.Series:
    from scipy.sparse import csr_array, eye_array

    count = len(current)
    pairs = np.array(edges, np.int32).reshape(-1, 2).T
    reach = csr_array((np.ones(len(edges), bool), tuple(pairs)), (count, count))
    reach = reach + eye_array(count, dtype=bool, format="csr")
    while (further := reach @ reach).nnz > reach.nnz:
        reach = further
    rows, ancestors = reach.nonzero()
    links = pl.DataFrame({"row": rows, "ancestors": ancestors.astype(np.int32)})
    links = links.with_columns(is_current=current[ancestors])
    kept = pl.col("ancestors").filter("is_current").sort()
    return links.group_by("row").agg(kept).sort("row")["ancestors"]


def read_gaf(path: Path, runtime: Runtime) -> tuple[pl.DataFrame, FileReport]:
    """Each term's `id` and the symbols of the `genes` that are annotated with it directly."""
    rows = pl.concat(map(_gaf_rows, stream_chunks(path, _CHUNK_BYTES, runtime)))
    is_sound = pl.col("id").str.contains(_GO_ID) & (pl.col("gene") != "")
    is_sound = (is_sound & pl.col("assigned_by").is_not_null()).fill_null(False)
    is_heading = (pl.int_range(pl.len()) == 0) & ~pl.col("id").str.contains(r"\d").fill_null(False)
    rows = rows.filter(~is_heading)
    if len(bad := rows.filter(~is_sound)):
        cause = "a GAF line has 15 to 17 columns between tabs, a gene in the 3rd and a GO id in the"
        raise InputError(f"{cause} 5th", path, bad["line"][0])
    reasons = {
        "NOT annotations": pl.col("qualifier").str.contains(r"(?i)(^|\|)\s*NOT\s*(\||$)"),
        "annotations that only say nothing is known (ND)": pl.col("evidence") == "ND",
    }
    dropped = {why: count for why, test in reasons.items() if (count := len(rows.filter(test)))}
    rows = rows.filter(~pl.any_horizontal(reasons.values()))
    if rows.is_empty():
        raise InputError("the file annotates no genes", path)
    table = rows.group_by("id").agg(genes=pl.col("gene").unique().sort()).sort("id")
    taxa = rows["taxon"].str.extract(r"(\d+)").drop_nulls().mode().sort()
    note = f"{rows['gene'].n_unique():,} genes" + "".join(f" of taxon {it}" for it in taxa[:1])
    release = _stated(path, "date-generated")[:10]
    return table, FileReport(
        "genesets", GAF.name, len(rows), dropped, notes=(note,), release=release
    )


def _gaf_rows(chunk: Chunk) -> pl.DataFrame:
    lines = pl.DataFrame({"text": chunk.lines})
    records = lines.with_row_index("line", chunk.line).filter(
        ~pl.col("text").str.contains(rf'^[\s"\ufeff]*!|{NO_RECORD}')
    )
    cells = records.select("line", cells=pl.col("text").str.split("\t"))
    return cells.select(
        "line",
        *(
            pl.col("cells").list.get(at, null_on_oob=True).str.strip_chars(PADDING).alias(name)
            for name, at in _GAF_COLUMNS.items()
        ),
    )


def _stated(path: Path, tag: str) -> str:
    found = re.search(rf"(?m)^\W*{tag}:[ \t]*([\w/.:-]+)", "\n".join(read_head(path, 40)))
    return found[1] if found else ""
