"""Which columns hold the genes and the samples, in each quantifier's format."""

import re
from dataclasses import dataclass
from pathlib import Path

from chromview_core.io.text.dialects import GENE_HEADINGS, SYMBOL_HEADINGS, has_fold_changes
from chromview_core.io.text.layout import CHROM_NAMES, MISSING, TextLayout, is_number, plain_name

GENE_TABLE = "gene × sample table"

_PEAK_ID = r"(?i)(interval|.*peak)_?\d+"
_STATISTICS = ("t", "b", "f", "lr")  # limma's and edgeR's; without a fold change, samples.
_NOT_SAMPLES = re.compile(
    r"(gene|tx|transcript|exon|eff|effective)?(length|len|width|size)|(gene|tx)?(start|end|stop)"
    r"(position|bp)?|strand|chr|chrom|chromosome(name)?|seqnames|copies|entrez.*|gc(content)?"
    r"|basemean|log2?(fc|foldchange)|lfcse|stat|p(value|val|adj)|adjpval|fdr|qvalue|logcpm|aveexpr"
)


def quantifier(layout: TextLayout) -> str | None:
    """The program that wrote an expression file, where its columns tell."""
    signatures = {
        "RSEM": ("expectedcount", "tpm"),
        "salmon": ("numreads", "tpm"),
        "kallisto": ("estcounts", "tpm"),
        "StringTie": ("geneid", "coverage", "tpm"),
        "Cufflinks": ("trackingid", "fpkm"),
        "featureCounts": ("geneid", "chr", "start", "end", "strand", "length"),
    }
    if layout.holds(0, _PEAK_ID):  # featureCounts is run on peaks too.
        return None
    for program, headings in signatures.items():
        if all(layout.find(heading) is not None for heading in headings):
            return program
    if layout.find("trackingid") is not None and _fpkm_columns(layout):
        return "Cuffdiff"
    if plain_name(layout.heading(0)).startswith("transcriptrepeatid"):
        return "HOMER"
    return "STAR" if layout.cells(0)[:1] == ["N_unmapped"] else None


@dataclass(frozen=True)
class ExpressionColumns:
    format: str
    gene: int
    symbol: int | None
    samples: dict[str, int]
    unit: str = ""  # Set where the program has normalised the values.
    length: int | None = None
    is_counted: bool = False  # The program writes raw counts.
    by_strand: bool = False  # The samples are one library, counted for each protocol.


def expression_columns(layout: TextLayout) -> ExpressionColumns:
    program, own = quantifier(layout), _sample_name(layout.path)
    if program == "STAR":
        strands = {own: 1, f"{own} +": 2, f"{own} -": 3}
        return ExpressionColumns(program, 0, None, strands, is_counted=True, by_strand=True)
    gene, symbol = _gene_labels(layout)
    if program == "Cuffdiff":
        return ExpressionColumns(program, gene, symbol, _fpkm_columns(layout), "FPKM")
    for unit in ("TPM", "FPKM"):
        value = layout.find(unit.lower())
        if value is not None and program not in ("featureCounts", "HOMER"):
            return ExpressionColumns(
                program or "expression table", gene, symbol, {own: value}, unit
            )
    samples: dict[str, int] = {}
    is_last = gene + 1 + (symbol is not None and symbol > gene) == layout.width
    for at in range(layout.row_names if is_last else gene + 1, layout.width):
        heading = layout.heading(at)
        if _holds_sample(layout, at, plain_name(heading)):
            name = heading or (own if layout.width == 2 else f"column {at + 1}")
            samples[name if name not in samples else f"{name} (column {at + 1})"] = at
    if program == "featureCounts":
        return ExpressionColumns(program, gene, symbol, samples, "", layout.find("length"), True)
    return ExpressionColumns(program or GENE_TABLE, gene, symbol, samples)


def _fpkm_columns(layout: TextLayout) -> dict[str, int]:
    named = (re.fullmatch(r"(?i)(.+)[_. ]FPKM", heading) for heading in layout.header)
    return {name[1]: at for at, name in enumerate(named) if name}


def _gene_labels(layout: TextLayout) -> tuple[int, int | None]:
    """The columns of a gene's id and of its symbol."""
    symbol = layout.find(*SYMBOL_HEADINGS, "annotationdivergence")
    gene = layout.find(*GENE_HEADINGS)
    if gene is None or (layout.row_names and not layout.holds_numbers(0)):
        is_numbered = layout.row_names and layout.holds_numbers(0)
        gene = symbol if is_numbered and symbol is not None else 0
    return gene, None if symbol == gene else symbol


def _holds_sample(layout: TextLayout, column: int, heading: str) -> bool:
    is_statistic = heading in _STATISTICS and has_fold_changes(layout.header)
    is_label = heading in GENE_HEADINGS + SYMBOL_HEADINGS
    if is_label or is_statistic or _NOT_SAMPLES.fullmatch(heading):
        return False
    cells = [cell for cell in layout.cells(column) if cell.lower() not in MISSING]
    return any(layout.cells(column)) and 2 * sum(map(is_number, cells)) >= len(cells)


def is_placed_expression(layout: TextLayout) -> bool:
    """A gene, then where it lies, then its samples."""
    gene, chrom = layout.find("gene", "geneid", *SYMBOL_HEADINGS), layout.find(*CHROM_NAMES)
    if gene is None or chrom is None or gene > chrom or layout.holds(gene, _PEAK_ID):
        return False
    return len(expression_columns(layout).samples) > 1


def _sample_name(path: Path) -> str:
    """salmon and kallisto name the folder after the sample, and every file alike."""
    stem = re.sub(r"\.(genes|isoforms|ReadsPerGene|sf|tsv|txt|csv|tab|counts?)\b.*", "", path.name)
    name = path.parent.name if stem in ("quant", "abundance") else stem
    return name if name not in ("", "gene", "symbol") else "expression"
