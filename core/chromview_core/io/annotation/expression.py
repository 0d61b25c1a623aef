"""Expression per gene and sample, and matching its ids to a gene annotation."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
import polars.selectors as cs

from chromview_core.errors import InputError
from chromview_core.io.annotation.parsed import SUMMARY_ROWS, Parsed
from chromview_core.io.text.expression_dialects import ExpressionColumns, expression_columns
from chromview_core.io.text.layout import read_layout
from chromview_core.io.text.rows import Rows, read_rows
from chromview_core.runtime import Runtime

_SCALED_NAMES = re.compile(r"norm|tpm|cpm|[fr]pkm|vst|rlog|log2")
_MONTH = "(Feb|Mar|Mär|Apr|Sep|Oct|Okt|Nov|Dec|Dez)"
_DATE = rf"^(\d\d?[-. ]+{_MONTH}|{_MONTH}[- ]\d\d|\d{{4}}-\d\d-\d\d.*)$"
_WHOLE_LIBRARY = 100  # The totals of fewer genes say nothing about depth.
_WHOLE_TRANSCRIPTOME = 2000
_LARGEST_LOGARITHM = 25
_VALUES = cs.float()


def parse_expression(path: Path, runtime: Runtime, as_counted: bool = False) -> Parsed:
    """`gene`, `symbol` if the file has one, then a column per sample on one linear scale.

    A file of transcripts that does not name their genes keeps its ids; `expression_by_gene` sums
    them with an annotation. `as_counted` leaves the values as the file has them.
    """
    layout = read_layout(path)
    columns = expression_columns(layout)
    if not columns.samples:
        raise InputError("no column holds a sample's expression values", path, layout.first_line)
    labels = columns.gene, columns.symbol, columns.length
    rows = read_rows(layout, (*labels, *columns.samples.values(), len(layout.header)), runtime)
    rows.require_headings()
    samples = (rows.measurements(column, name) for name, column in columns.samples.items())
    table = _labels(rows, columns).with_columns(samples)
    parsed = (
        Parsed(table, columns.format, layout.skipped)
        .keep(pl.col("gene").is_not_null(), "without a gene")
        .keep(~pl.col("gene").str.contains(SUMMARY_ROWS), "summary lines")
        .keep(pl.all_horizontal(_VALUES.is_not_null()), "with a missing value")
    )
    if parsed.table.is_empty():
        raise InputError("the file holds no gene with a value for every sample", path)
    if len(dates := parsed.table["gene"].filter(parsed.table["gene"].str.contains(_DATE))):
        parsed = parsed.noting(f"Excel has turned {len(dates)} gene names into dates ({dates[0]})")
    if columns.by_strand:
        parsed = _one_strandedness(parsed)
    if columns.unit:
        parsed = parsed.noting(f"the values are {columns.unit}")
    elif not as_counted:
        is_counted = columns.is_counted or table["gene"].str.contains(SUMMARY_ROWS).any()
        parsed = _scaled(parsed, path, is_counted)
    symbol = cs.by_name("symbol", require_all=False).first()
    summed = parsed.table.group_by("gene", maintain_order=True).agg(symbol, _VALUES.sum())
    if len(columns.samples) > 1 and not columns.by_strand:
        parsed = parsed.noting(f"the samples are {', '.join(columns.samples)}")
    if summed.height < parsed.table.height:
        parsed = parsed.noting(
            f"{parsed.table.height:,} rows are summed into {summed.height:,} genes"
        )
    return replace(parsed, table=summed)


def _labels(rows: Rows, columns: ExpressionColumns) -> pl.DataFrame:
    labels = {"gene": rows.text(columns.gene)}
    if columns.symbol is not None:
        labels["symbol"] = rows.text(columns.symbol).str.replace(r"\|.*", "")
    elif rows.layout.holds(columns.gene, r"ENS[^|]+\|ENS([^|]*\|){5}.*"):
        # GENCODE's FASTA headers: transcript|gene|havana ids|transcript name|symbol|...
        fields = labels["gene"].str.split("|")
        labels["gene"], labels["symbol"] = (fields.list.get(at, null_on_oob=True) for at in (1, 5))
    if columns.length is not None:
        labels[" length"] = rows.integers(columns.length, "length")
        rows.refuse(labels[" length"] < 1, "the length {} is not positive", columns.length)
    return pl.DataFrame(labels)


def _one_strandedness(parsed: Parsed) -> Parsed:
    """STAR counts each library three ways, of which the protocol makes one right."""
    either, forward, reverse = parsed.table.select(_VALUES).get_columns()
    total = either.sum()
    kinds = ((forward, "forward-stranded"), (reverse, "reverse-stranded"), (either, "unstranded"))
    counts, protocol = next(kind for kind in kinds if kind[0].sum() >= 0.8 * float(total))
    table = parsed.table.select("gene", counts.alias(either.name))
    return replace(parsed, table=table).noting(f"the library is {protocol}, as its counts show")


def _scaled(parsed: Parsed, path: Path, is_counted: bool) -> Parsed:
    """Raw counts are divided by depth, and logarithms undone; anything else is left alone."""
    table, name = parsed.table, path.name.lower()
    values = table.select(_VALUES).to_numpy()
    low, high = values.min(), values.max()
    is_whole = bool((values == values.round()).all())
    if low < 0 or (
        high < _LARGEST_LOGARITHM and table.height > _WHOLE_TRANSCRIPTOME and not is_whole
    ):
        if high > 2 * _LARGEST_LOGARITHM:
            raise InputError("some values are negative, yet others too large for logarithms", path)
        table = table.with_columns((_VALUES * math.log(2)).exp() - float(low == 0))
        return replace(parsed, table=table).noting("the values look like log2, and are made linear")
    looks_counted = (is_whole or "count" in name) and not _SCALED_NAMES.search(name)
    if not is_counted and not (looks_counted and table.height >= _WHOLE_LIBRARY):
        return parsed.noting("the values are taken as normalised already")
    for sample in table.select(_VALUES):
        if not sample.sum():
            raise InputError(f"the sample {sample.name} has no counts at all", path)
    unit = "counts per million"
    if " length" in table.columns:
        table, unit = table.with_columns(_VALUES / pl.col(" length")), "TPM"
    table = table.with_columns(_VALUES / _VALUES.sum() * 1e6)
    return replace(parsed, table=table).noting(f"raw counts are converted to {unit}")


@dataclass(frozen=True)
class GeneMatch:
    """For each id, its gene's `name` in the annotation, or null."""

    names: pl.Series

    @property
    def rate(self) -> float:
        return self.names.count() / max(1, len(self.names))

    def __str__(self) -> str:
        return f"{self.names.count():,} of {len(self.names):,} ids ({self.rate:.0%}) match a gene"


def match_genes(
    ids: Iterable[str | None], genes: pl.DataFrame, symbols: pl.Series | None = None
) -> GeneMatch:
    """Look ids up as genes, transcripts or names: as given, unversioned, then in any case."""
    given = pl.Series(ids if isinstance(ids, pl.Series) else list(ids), dtype=pl.String)
    rows = pl.int_range(genes.height, eager=True)
    known = pl.concat(genes[column] for column in ("gene_id", "transcript", "name"))
    found = pl.repeat(None, len(given), dtype=pl.Int64, eager=True)
    for spell in (pl.Series.clone, _unversioned, _any_case):
        index = pl.DataFrame({"key": spell(known), "row": pl.concat([rows] * 3)})
        index = index.unique("key", keep="first").drop_nulls()
        for labels in (given,) if symbols is None else (given, symbols):
            keys = spell(labels).to_frame("key")
            found = found.fill_null(keys.join(index, "key", "left", maintain_order="left")["row"])
    return GeneMatch(genes["name"].gather(found))


def expression_by_gene(table: pl.DataFrame, genes: pl.DataFrame) -> tuple[pl.DataFrame, GeneMatch]:
    """`gene`, as the annotation's `name`, and the samples, with transcripts summed."""
    match = match_genes(table["gene"], genes, table.get_column("symbol", default=None))
    named = table.select(_VALUES).with_columns(gene=match.names).drop_nulls("gene")
    return named.group_by("gene", maintain_order=True).sum(), match


def _unversioned(ids: pl.Series) -> pl.Series:
    """Only accessions have versions: `Tex19.1` and `Tex19.2` are two genes."""
    accession = r"^(?:gene:|transcript:)?(ENS[A-Z]*\d+|[NX][MR]_\d+)(?:[._|].*)?$"
    return ids.str.replace(accession, "$1")


def _any_case(ids: pl.Series) -> pl.Series:
    return _unversioned(ids).str.to_uppercase()
