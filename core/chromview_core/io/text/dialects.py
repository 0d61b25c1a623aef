"""Which column holds what in each tool's text format. Both `detect` and the readers go by it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from chromview_core.io.text.layout import (
    CHROM_NAMES,
    PADDING,
    WORD,
    Place,
    TextLayout,
    is_number,
    plain_name,
    position,
    split_line,
)

FILE_HEADINGS = ("file", "filename", "filepath", "files", "path", "bamreads", "bam", "bamfile")
GENE_HEADINGS = (
    "geneid", "ensemblgeneid", "ensemblid", "ensembl", "gene", "genes", "trackingid", "targetid",
    "transcriptid", "tx", "featureid", "id", "name", "entrezid", "entrezgeneid",
)  # fmt: skip
SYMBOL_HEADINGS = (
    "genename", "genesymbol", "symbol", "externalgenename", "geneshortname", "hgncsymbol",
    "mgisymbol", "name2",
)  # fmt: skip
MARK = r"h(?:[1-4]|2a|2b)[a-z]{0,2}\d+(?:me[1-3]|ac|ub1?|ph|cr|la)"
BARCODE = r"(.*[#_:])?[ACGTN]{8,}([-_+].*)?"
NUMBER_LIST = r"(\d+,)*\d+,?"

_STRAND = r"[+\-−.?*]|[+-]?1"
_CHROMOSOME = r"(?i)(chr|scaffold|contig|NC_).*|\d{1,2}[LR]?|[XYZW]|MT?|[IVX]+"


def sheet_header(lines: Sequence[str]) -> tuple[int, str] | None:
    """The index of a sample sheet's header line, and its separator.

    A title may mention a file, and flies have genes called `bam` and `path`, so a line that also
    has another of the headings comes first.
    """
    likely = []
    for index, line in enumerate(lines):
        if not re.search(r"(?i)file|path|bam|peaks", line) or len(line) > 10_000:
            continue
        for separator in "\t,; ":
            cells = split_line(line, separator) if separator in line else (line,)
            names = [plain_name(cell) for cell in cells if cell]
            if {"sampleid", "peaks"} <= {*names}:  # DiffBind's, which may have no reads.
                return index, separator
            if not {*FILE_HEADINGS} & {*names} or _is_no_header(line, cells, separator):
                continue
            if {"assay", "time", "timepoint", "kind", "control", "factor"} & {*names}:
                return index, separator
            is_title = line.lstrip().startswith("#") or cells[0].endswith(":") or separator == " "
            if not is_title and ((index == 0 and len(names) > 1) or "file" in names):
                likely.append((index, separator))
    return likely[0] if likely else None


def _is_no_header(line: str, cells: Sequence[str], separator: str) -> bool:
    """A record has numbers, and prose has short words."""
    words = [plain_name(cell) for cell in cells if cell]
    is_prose = "\t" in line.strip() or any(len(word) < 3 or word == "the" for word in words)
    return (separator == " " and is_prose) or any(map(is_number, cells))


def listed_files(line: str, folder: Path) -> list[str]:
    """The names on a line of ChromTime's list: split at tabs, or else at spaces or commas."""
    line = line.strip()
    if "\t" in line or names_file(line, folder):
        cells = line.split("\t")
    else:
        cells = re.split("[,;]", line) if re.search("[,;]", line) else re.findall(WORD, line)
    return [name for cell in cells if (name := cell.strip(PADDING))]


def names_file(text: str, folder: Path) -> bool:
    return len(text) < 200 and "\0" not in text and (folder / text).is_file()


def motif_format(lines: Sequence[str]) -> str | None:
    if any(line.startswith(("MEME version", "letter-probability matrix")) for line in lines):
        return "MEME"
    lines = [line.strip() for line in lines if not line.startswith("#")]
    if len(lines) < 2:
        return None
    if re.fullmatch(r"A\s*[\[|:][\s\d.eE+-]+\]?", lines[lines[0].startswith(">")]):
        return "JASPAR"
    if not lines[0].startswith(">") or not re.fullmatch(r"A?[\s\d.eE+-]{3,}", lines[1]):
        return None
    cells = lines[1].split()
    is_position = len(cells) == 4 and all(re.fullmatch(r"\d*\.?\d+([eE]-\d+)?", c) for c in cells)
    return "HOMER" if is_position and sum(map(float, cells)) < 1.1 else "JASPAR"


def is_sizes(layout: TextLayout) -> bool:
    """Two columns as UCSC gives them, or the five of a FASTA index."""
    if layout.width not in (2, 5) or not layout.holds_numbers(*range(1, layout.width)):
        return False
    names = layout.cells(0)
    is_index = (
        layout.width == 5
        and all(  # The last two are a line's bases and its bytes.
            (position(size) or 0) - (position(bases) or 0) in (1, 2)
            for bases, size in zip(*map(layout.cells, (3, 4)), strict=True)
        )
        and (layout.path.suffix == ".fai" or layout.holds(3, "[5-8]0"))
    )
    is_named = layout.width == 2 and layout.holds(0, _CHROMOSOME) and layout.holds(1, r"\d{3,}")
    is_told = layout.width == 2 and layout.path.suffix in (".sizes", ".genome")
    return (is_index or is_named or is_told) and len(set(names)) == len(names)


def is_gff(layout: TextLayout) -> bool:
    if any(comment.startswith("##gff-version") for comment in layout.comments):
        return True
    at = layout.row_names
    return (
        layout.holds_numbers(at + 3, at + 4)
        and not layout.holds_numbers(at + 2)
        and layout.holds(at + 6, _STRAND)
        and layout.holds(at + 7, r"[.012]|NA")
    )


def gff_format(layout: TextLayout) -> str:
    has_pairs = any(re.search(r"\b(ID|Parent|Name)=", " ".join(row)) for row in layout.rows)
    return "GFF3" if has_pairs else "GTF"


@dataclass(frozen=True)
class GeneColumns:
    format: str
    place: Place
    strand: int
    transcript: int | None
    symbol: int | None = None
    gene_id: int | None = None
    cds: tuple[int, int] | None = None
    exons: tuple[int, int] | None = None  # Lists of starts and of ends.
    one_based: bool = False


def gene_table_columns(layout: TextLayout) -> GeneColumns | None:
    """UCSC's genePred family by its headings or its shape, and BioMart's export."""
    chrom = layout.find(*CHROM_NAMES, "chromosomescaffoldname", "chromosomename")
    strand = layout.find("strand")
    if chrom is not None and strand is not None:
        symbol = layout.find(*SYMBOL_HEADINGS)
        if span := layout.find_pair("txstart", "txend"):
            cds, exons = (
                layout.find_pair("cdsstart", "cdsend"),
                layout.find_pair("exonstarts", "exonends"),
            )
            name = layout.find("name", "transcript", "transcriptid")
            return GeneColumns("UCSC table", (chrom, *span), strand, name, symbol, None, cds, exons)
        span = (
            layout.find_pair("transcriptstartbp", "transcriptendbp")
            or layout.find_pair("genestartbp", "geneendbp")
            or layout.find_pair("startposition", "endposition")
        )
        if span:
            name = layout.find("transcriptstableid", "ensembltranscriptid")
            gene = layout.find("genestableid", "ensemblgeneid")
            return GeneColumns(
                "BioMart table", (chrom, *span), strand, name, symbol, gene, one_based=True
            )
    for at in (2, 3, 4):
        is_model = layout.holds_numbers(*range(at + 1, at + 6)) and layout.holds(
            at + 6, NUMBER_LIST
        )
        if is_model and layout.holds(at, "[+-]") and layout.holds(at + 7, NUMBER_LIST):
            is_flat = at > 2 and not layout.holds_numbers(at - 3) and at - 3 >= layout.row_names
            symbol = at - 3 if is_flat else at + 9 if layout.holds_numbers(at + 8) else None
            return GeneColumns(
                "refFlat" if is_flat else "refGene",
                place=(at - 1, at + 1, at + 2),
                strand=at,
                transcript=at - 2,
                symbol=symbol,
                cds=(at + 3, at + 4),
                exons=(at + 6, at + 7),
            )
    return None


@dataclass(frozen=True)
class PeakColumns:
    format: str
    chrom: int
    start: int
    end: int
    name: int | None
    score: int | None
    strand: int | None
    one_based: bool
    is_known: bool = True  # A peak caller's format. Plain BED may hold anything.
    is_encode: bool = False  # narrowPeak and its relatives, whose every column is required.

    @property
    def place(self) -> Place:
        return self.chrom, self.start, self.end


def peak_columns(layout: TextLayout) -> PeakColumns | None:
    """Headings are trusted where they name the three coordinates, and BED's order otherwise."""
    at = layout.row_names
    if not layout.header and layout.holds(4, "[+-]") and _is_homer_peaks(layout):
        return PeakColumns("HOMER peaks", 1, 2, 3, 0, 5, 4, one_based=True)
    place = layout.interval_columns()
    if place is None:
        return None
    chrom, start, end = place
    name, score, strand = _peak_details(layout, end)
    if chrom == at and (format := _encode_format(layout, at)):
        score = score if layout.header else at + (12 if format == "gappedPeak" else 6)
    else:
        format = None
    first = plain_name(layout.heading(0))
    is_homer = (chrom, strand) == (1, 4) and first.startswith(("peakid", "geneid", "name"))
    one_based = is_homer or layout.counts_both_ends(start, end, layout.find("width", "length"))
    is_macs = layout.find("pileup") is not None
    known = format or ("HOMER peaks" if is_homer else "MACS table" if is_macs else None)
    return PeakColumns(
        known or "BED", *place, name, score, strand, one_based, bool(known), bool(format)
    )


def _peak_details(layout: TextLayout, end: int) -> tuple[int | None, int | None, int | None]:
    """The columns of name, score and strand."""
    if layout.find(*CHROM_NAMES) is not None and layout.find("name", "strand", "score") is not None:
        name = layout.find("name", "peakid", "peakname", "id", "geneid", *SYMBOL_HEADINGS, "gene")
        score = layout.find(
            "signalvalue", "foldenrichment", "score", "peakscore", "normalizedtagcount"
        )
        score = score if score is not None and layout.holds_numbers(score) else None
        return name, score, layout.find("strand")
    strand = next((at for at in (end + 3, end + 1, end + 2) if layout.holds(at, "[-+.*]")), None)
    name = end + 1 if strand != end + 1 and layout.width > end + 1 else None
    return name, end + 2 if strand != end + 2 and layout.holds_numbers(end + 2) else None, strand


def _is_homer_peaks(layout: TextLayout) -> bool:
    return (
        layout.holds(1, _CHROMOSOME) and layout.holds_numbers(2, 3) and not layout.holds_numbers(1)
    )


def _encode_format(layout: TextLayout, at: int) -> str | None:
    width = layout.width - at
    if not layout.holds(at + 5, "[-+.*]"):
        return None
    if width == 15 and layout.holds_numbers(at + 12, at + 13, at + 14):
        return "gappedPeak"
    # In BED9 and BED12, columns 7 and 8 are positions within the interval.
    starts, thick = (list(map(position, layout.cells(at + column))) for column in (1, 6))
    inside = [
        a is not None and b is not None and b >= a for a, b in zip(starts, thick, strict=True)
    ]
    is_thick = all(inside) or layout.holds(at + 8, r"\d+,\d+,\d+") or width == 12
    if is_thick or not layout.holds_numbers(at + 6, at + 7, at + 8):
        return None
    return "broadPeak" if width == 9 else "narrowPeak"


def starts_with_places(layout: TextLayout, columns: PeakColumns) -> bool:
    """Whether these are intervals, and not a gene followed by two samples' counts."""
    if layout.find(*CHROM_NAMES) is not None or layout.holds(columns.chrom, "(?i)chr.*"):
        return True
    if layout.header and layout.find(*GENE_HEADINGS, *SYMBOL_HEADINGS) == 0:
        return False
    ordered = layout.share_ordered(columns.start, columns.end)
    names = layout.cells(columns.chrom)
    is_chromosome = layout.holds(columns.chrom, _CHROMOSOME) or len(set(names)) < len(names)
    return ordered >= 0.8 and (is_chromosome or not layout.header)


def has_fold_changes(headings: Sequence[str]) -> bool:
    return any(re.search("(?i)log2?_?f(old_?)?c|lfc$", heading) for heading in headings)
