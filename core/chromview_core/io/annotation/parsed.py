"""What the readers of intervals share, from checked coordinates to the file's report."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from chromview_core.design import Kind
from chromview_core.genome import Genome
from chromview_core.io.placement import OFF_GENOME, PAST_END, Placement, require_same_assembly
from chromview_core.io.report import FileReport
from chromview_core.io.text.layout import Place, TextLayout
from chromview_core.io.text.rows import Rows

FIRST, SECOND = ("chrom", "start", "end"), ("chrom2", "start2", "end2")  # A loop has both.
SUMMARY_ROWS = r"^(__\w+|N_(unmapped|multimapping|noFeature|ambiguous))$"  # HTSeq's and STAR's.
_STRANDS = {
    **dict.fromkeys(("+", "1", "+1", "F", "plus"), "+"),
    **dict.fromkeys(("-", "−", "–", "-1", "R", "minus"), "-"),
    **dict.fromkeys((".", "*", "?", "0", "NA"), "."),
}

PLACE_NAME = pl.format("{}:{}-{}", "chrom", pl.col("start") + 1, "end")


@dataclass(frozen=True)
class Parsed:
    """A file's records as written, with the `line` of each, and what was left out on the way."""

    table: pl.DataFrame
    format: str
    dropped: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    sizes: Mapping[str, int] = field(default_factory=dict)  # Lengths that the file declares.
    matched: float | None = None
    head: TextLayout | None = None  # Its comments may name an assembly.

    def keep(self, kept: pl.Expr, reason: str) -> "Parsed":
        table = self.table.filter(kept)
        lost = self.table.height - table.height
        return replace(self, table=table, dropped=Counter(self.dropped) + Counter({reason: lost}))

    def noting(self, note: str) -> "Parsed":
        return replace(self, notes=(*self.notes, note))

    def with_head(self, layout: TextLayout) -> "Parsed":
        dropped, notes = {**self.dropped, **layout.skipped}, (*self.notes, *layout.notes)
        return replace(self, dropped=dropped, notes=notes, head=layout)

    def finish(self, kind: Kind) -> tuple[pl.DataFrame, FileReport]:
        table = self.table.drop("line", strict=False)
        places = [name for name in FIRST + SECOND if name in table.columns]
        first = table.select(places).row(0, named=True) if places and table.height else None
        return table, FileReport(
            kind, self.format, table.height, dict(self.dropped), first, self.matched, self.notes
        )


def read_places(rows: Rows, columns: Place, one_based: bool = False) -> pl.DataFrame:
    """`chrom`, `start`, `end` and `line`: 0-based, half-open and checked."""
    chrom = rows.required(columns[0], "chromosome")
    start = rows.positions(columns[1], "start", int(one_based)) - int(one_based)
    end = rows.ends(columns[2], start)
    return pl.DataFrame({"chrom": chrom, "start": start, "end": end, "line": rows.cells["line"]})


def as_second(places: pl.DataFrame) -> pl.DataFrame:
    return places.select(FIRST).rename(dict(zip(FIRST, SECOND, strict=True)))


def read_strands(rows: Rows, column: int | None, strict: bool = False) -> pl.Series:
    """`+`, `-`, or `.` for none. Unless `strict`, a cell that is no strand is none."""
    text = rows.text(column)
    strands = text.replace_strict(_STRANDS, default=None, return_dtype=pl.String)
    if strict:
        bad = strands.is_null() & text.is_not_null()
        rows.refuse(bad, "the strand {} is none of +, - and .", column)
    return strands.fill_null(".").alias("strand")


def place(parsed: Parsed, kind: Kind, genome: Genome | None, path: Path) -> Parsed:
    """Rename chromosomes to the genome's, drop the others, and refuse another assembly."""
    if genome is None or parsed.table.is_empty() or "chrom" not in parsed.table.columns:
        return parsed
    if parsed.sizes:
        require_same_assembly(parsed.sizes, genome, path)
    sides = [side for side in ("", "2") if f"chrom{side}" in parsed.table.columns]
    placement = Placement(path, genome)
    if parsed.head:
        placement.require_declared_build(parsed.head)
    named = pl.concat(parsed.table[f"chrom{side}"] for side in sides).unique(maintain_order=True)
    placement.index_all({name: parsed.sizes.get(name) for name in named})
    for side in sides:
        chrom, start, end = (parsed.table[name + side] for name in FIRST)
        seen = chrom.unique(maintain_order=True)
        codes = chrom.cast(pl.Enum(seen)).to_physical()
        indices = placement.index_many(list(seen))
        placement.keep(indices[codes.to_numpy()], start.to_numpy(), end.to_numpy())
        names = pl.Series([placement.resolve(name) for name in seen], dtype=pl.String)
        lengths = pl.Series([genome.sizes.get(name) for name in names], dtype=pl.Int64)
        clipped = pl.min_horizontal(end, lengths.gather(codes))
        columns = {chrom.name: names.gather(codes), f" length{side}": lengths.gather(codes)}
        parsed = replace(parsed, table=parsed.table.with_columns(clipped, **columns))
    report = placement.report(kind)
    parsed = replace(parsed, matched=report.matched, notes=(*parsed.notes, *report.notes))
    parsed = parsed.keep(pl.all_horizontal(pl.col("^chrom2?$").is_not_null()), OFF_GENOME)
    inside = (pl.col(f"start{side}") < pl.col(f" length{side}") for side in sides)
    placed, parsed = parsed.table.height, parsed.keep(pl.all_horizontal(inside), PAST_END)
    parsed = replace(parsed, table=parsed.table.drop(f" length{side}" for side in sides))
    if parsed.table.height < placed:
        return parsed.noting(f"some records lie {PAST_END}; is the file from {genome.name}?")
    return parsed
