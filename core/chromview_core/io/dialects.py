"""Which column holds what in each tool's text format. Both `detect` and the readers go by it."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from chromview_core.io.layout import (
    CHROM_NAMES,
    MISSING,
    PADDING,
    WORD,
    Layout,
    is_number,
    plain_name,
)

Place = tuple[int, int, int]  # The columns of a chromosome, a start and an end.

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

_STRAND = r"[+\-−.?*]|[+-]?1"
_CHROMOSOME = r"(?i)(chr|scaffold|contig|NC_).*|\d{1,2}[LR]?|[XYZW]|MT?|[IVX]+"
_LIST = r"(\d+,)*\d+,?"
_NOT_SAMPLES = re.compile(
    r"(gene|tx|transcript|exon|eff|effective)?(length|len|width|size)|(gene|tx)?(start|end|stop)"
    r"(position|bp)?|strand|chr|chrom|chromosome(name)?|seqnames|copies|entrez.*|gc(content)?"
    r"|basemean|log2?(fc|foldchange)|lfcse|stat|p(value|val|adj)|adjpval|fdr|qvalue|logcpm|aveexpr"
)


def position(cell: str) -> int | None:
    """A coordinate, for judging a file's head; the readers are stricter."""
    return int(min(float(cell.replace(",", "")), 2.0**62)) if _is_position(cell) else None


def _is_position(cell: str) -> bool:
    return re.fullmatch(r"\d[\d,]*(\.\d+)?([eE]\+?\d+)?", cell) is not None


def sheet_header(lines: Sequence[str]) -> tuple[int, str] | None:
    """The index of a sample sheet's header line, and its separator."""
    for index, line in enumerate(lines):
        if not re.search(r"(?i)file|path|bam", line) or len(line) > 10_000:
            continue
        for separator in "\t,; ":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            names = [plain_name(cell) for cell in cells if cell.strip()]
            # A title may mention a file, but not beside the other headings or alone on its line.
            is_header = {"assay", "time", "timepoint", "kind", "control", "factor"} & set(names)
            is_sure = names[:1] == names == ["file"] or (separator != " " and len(names) > 1)
            is_title = line.lstrip().startswith("#") or cells[0].rstrip().endswith(":")
            is_prose = separator == " " and any(len(name) < 3 or name == "the" for name in names)
            has_file = set(FILE_HEADINGS) & set(names)
            if has_file and not is_prose and (is_header or (is_sure and not is_title)):
                return index, separator
    return None


def listed_files(line: str, folder: Path) -> list[str]:
    """The names on a line of ChromTime's list: split at tabs, or else at spaces or commas."""
    line = line.strip()
    if "\t" in line or (len(line) < 200 and "\0" not in line and (folder / line).is_file()):
        cells = line.split("\t")
    else:
        cells = re.split("[,;]", line) if re.search("[,;]", line) else re.findall(WORD, line)
    return [name for cell in cells if (name := cell.strip(PADDING))]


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
    is_position = len(cells) == 4 and all(_is_position(cell.split("e")[0]) for cell in cells)
    return "HOMER" if is_position and sum(map(float, cells)) < 1.1 else "JASPAR"


def is_sizes(layout: Layout) -> bool:
    """Two columns as UCSC gives them, or the five of a FASTA index."""
    if layout.width not in (2, 5) or not layout.holds_numbers(*range(1, layout.width)):
        return False
    names = layout.cells(0)
    is_index = layout.width == 5 and layout.path.suffix == ".fai"
    is_named = layout.width == 2 and layout.holds(0, _CHROMOSOME) and layout.holds(1, r"\d{3,}")
    is_told = layout.width == 2 and layout.path.suffix in (".sizes", ".genome")
    return (is_index or is_named or is_told) and len(set(names)) == len(names)


def is_gff(layout: Layout) -> bool:
    if any(comment.startswith("##gff-version") for comment in layout.comments):
        return True
    at = layout.row_names
    return (
        layout.holds_numbers(at + 3, at + 4)
        and not layout.holds_numbers(at + 2)
        and layout.holds(at + 6, _STRAND)
        and layout.holds(at + 7, r"[.012]|NA")
    )


def gff_format(layout: Layout) -> str:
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


def gene_table_columns(layout: Layout) -> GeneColumns | None:
    """UCSC's genePred family by its headings or its shape, and BioMart's export."""
    chrom = layout.find(*CHROM_NAMES, "chromosomescaffoldname", "chromosomename")
    strand = layout.find("strand")
    if chrom is not None and strand is not None:
        symbol = layout.find(*SYMBOL_HEADINGS)
        if span := _pair(layout, "txstart", "txend"):
            cds, exons = (
                _pair(layout, "cdsstart", "cdsend"),
                _pair(layout, "exonstarts", "exonends"),
            )
            name = layout.find("name", "transcript", "transcriptid")
            return GeneColumns("UCSC table", (chrom, *span), strand, name, symbol, None, cds, exons)
        span = (
            _pair(layout, "transcriptstartbp", "transcriptendbp")
            or _pair(layout, "genestartbp", "geneendbp")
            or _pair(layout, "startposition", "endposition")
        )
        if span:
            name = layout.find("transcriptstableid", "ensembltranscriptid")
            gene = layout.find("genestableid", "ensemblgeneid")
            return GeneColumns(
                "BioMart table", (chrom, *span), strand, name, symbol, gene, one_based=True
            )
    for at in (2, 3, 4):
        is_model = layout.holds_numbers(*range(at + 1, at + 6)) and layout.holds(at + 6, _LIST)
        if is_model and layout.holds(at, "[+-]") and layout.holds(at + 7, _LIST):
            is_flat = at > 2 and not layout.holds_numbers(at - 3) and at - 3 >= layout.row_names
            symbol = at - 3 if is_flat else at + 9 if layout.holds(at + 8, r"-?\d+") else None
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


def _pair(layout: Layout, start: str, end: str) -> tuple[int, int] | None:
    first, second = layout.find(start), layout.find(end)
    return None if first is None or second is None else (first, second)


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


def peak_columns(layout: Layout) -> PeakColumns | None:
    """Headings are trusted where they name the three coordinates, and BED's order otherwise."""
    at = layout.row_names
    if not layout.header and layout.holds(4, "[+-]") and _is_homer_peaks(layout):
        return PeakColumns("HOMER peaks", 1, 2, 3, 0, 5, 4, one_based=True)
    place = layout.interval_columns()
    if place is None:
        return None
    chrom, start, end = place
    if layout.find(*CHROM_NAMES) is not None and layout.find("name", "strand", "score") is not None:
        name = layout.find("name", "peakid", "peakname", "id", "geneid", *SYMBOL_HEADINGS, "gene")
        score = layout.find(
            "signalvalue", "foldenrichment", "score", "peakscore", "normalizedtagcount"
        )
        strand = layout.find("strand")
    else:
        strand = next(
            (at for at in (end + 3, end + 1, end + 2) if layout.holds(at, "[-+.*]")), None
        )
        name = end + 1 if strand != end + 1 and layout.width > end + 1 else None
        score = end + 2 if strand != end + 2 and layout.holds_numbers(end + 2) else None
    kind = _encode_format(layout, at) if chrom == at else None
    if kind and not layout.header:
        score = at + (12 if kind == "gappedPeak" else 6)
    is_homer = chrom == 1 and plain_name("".join(layout.header[:1])).startswith(
        ("peakid", "geneid", "name")
    )
    is_homer = is_homer and strand == 4
    one_based = is_homer or _lengths_count_both_ends(layout, start, end)
    is_macs = layout.find("pileup") is not None
    format = kind or ("HOMER peaks" if is_homer else "MACS table" if is_macs else "BED")
    return PeakColumns(format, chrom, start, end, name, score, strand, one_based)


def _is_homer_peaks(layout: Layout) -> bool:
    return (
        layout.holds(1, _CHROMOSOME) and layout.holds_numbers(2, 3) and not layout.holds_numbers(1)
    )


def _encode_format(layout: Layout, at: int) -> str | None:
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


def _lengths_count_both_ends(layout: Layout, start: int, end: int) -> bool:
    """GRanges and MACS's tables are 1-based, which their widths give away."""
    column = layout.find("width", "length")
    if column is None:
        return layout.find("seqnames") is not None and "0" not in layout.cells(start)
    cells = zip(*(map(position, layout.cells(at)) for at in (start, end, column)), strict=True)
    return all(a is not None and b is not None and b - a + 1 == width for a, b, width in cells)


def starts_with_places(layout: Layout, columns: PeakColumns) -> bool:
    """Whether these are intervals, and not a gene followed by two samples' counts."""
    if layout.find(*CHROM_NAMES) is not None or layout.holds(columns.chrom, "(?i)chr.*"):
        return True
    if layout.header and layout.find(*GENE_HEADINGS, *SYMBOL_HEADINGS) == 0:
        return False
    cells = zip(
        *(map(position, layout.cells(at)) for at in (columns.start, columns.end)), strict=True
    )
    ordered = [a is not None and b is not None and a <= b for a, b in cells]
    names = layout.cells(columns.chrom)
    is_chromosome = layout.holds(columns.chrom, _CHROMOSOME) or len(set(names)) < len(names)
    return sum(ordered) >= 0.8 * len(ordered) and (is_chromosome or not layout.header)


def split_heading(heading: str) -> tuple[str, str] | None:
    """The mark and the time of a column named MARK_TIME."""
    mark, _, time = heading.partition("_")
    return (mark, time) if mark and time else None


def is_feature_table(layout: Layout) -> bool:
    columns = [split_heading(heading) for heading in layout.header]
    marks = Counter(
        column[0] for at, column in enumerate(columns) if column and layout.holds_numbers(at)
    )
    if any(
        count > 1 and re.fullmatch(f"{MARK}|atac|dnase", mark.lower())
        for mark, count in marks.items()
    ):
        return True
    series = [mark for mark, count in marks.items() if count > 2]
    has_places = layout.find(*CHROM_NAMES) is not None and layout.interval_columns() is not None
    return has_places and bool(series) and layout.find("geneid", "gene", "conc") is None


def quantifier(layout: Layout) -> str | None:
    """The program that wrote an expression file, where its columns tell."""
    signatures = {
        "RSEM": ("expectedcount", "tpm"),
        "salmon": ("numreads", "tpm"),
        "kallisto": ("estcounts", "tpm"),
        "StringTie": ("geneid", "coverage", "tpm"),
        "Cufflinks": ("trackingid", "fpkm"),
        "featureCounts": ("geneid", "chr", "start", "end", "strand", "length"),
    }
    for program, headings in signatures.items():
        if all(layout.find(heading) is not None for heading in headings):
            return program
    if layout.header and plain_name(layout.header[0]).startswith("transcriptrepeatid"):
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


def expression_columns(layout: Layout) -> ExpressionColumns:
    program = quantifier(layout)
    symbol = layout.find(*SYMBOL_HEADINGS, "annotationdivergence")
    gene = layout.find(*GENE_HEADINGS)
    if gene is None or (layout.row_names and not layout.holds_numbers(0)):
        is_numbered = layout.row_names and layout.holds_numbers(0) and symbol is not None
        gene = symbol if is_numbered and symbol is not None else 0
    symbol = None if symbol == gene else symbol
    own = _sample_name(layout.path)
    if program == "STAR":
        return ExpressionColumns(program, 0, None, {own: 1, f"{own} +": 2, f"{own} -": 3})
    for unit in ("TPM", "FPKM"):
        value = layout.find(unit.lower())
        if value is not None and program not in ("featureCounts", "HOMER"):
            return ExpressionColumns(
                program or "expression table", gene, symbol, {own: value}, unit
            )
    samples: dict[str, int] = {}
    for at in range(gene + 1, layout.width):
        heading = layout.header[at] if at < len(layout.header) else ""
        cells = [cell for cell in layout.cells(at) if cell.lower() not in MISSING]
        is_label = plain_name(heading) in GENE_HEADINGS + SYMBOL_HEADINGS
        if is_label or _NOT_SAMPLES.fullmatch(plain_name(heading)):
            continue
        if cells and 2 * sum(map(is_number, cells)) >= len(cells):
            name = heading or (own if layout.width == 2 else f"column {at + 1}")
            samples[name if name not in samples else f"{name} (column {at + 1})"] = at
    length = layout.find("length") if program == "featureCounts" else None
    return ExpressionColumns(program or "gene × sample table", gene, symbol, samples, length=length)


def _sample_name(path: Path) -> str:
    """salmon and kallisto name the folder after the sample, and every file alike."""
    stem = re.sub(r"\.(genes|isoforms|ReadsPerGene|sf|tsv|txt|csv|tab|counts?)\b.*", "", path.name)
    name = path.parent.name if stem in ("quant", "abundance") else stem
    return name if name not in ("", "gene", "symbol") else "expression"


@dataclass(frozen=True)
class LoopColumns:
    format: str
    first: Place
    second: Place  # Where start and end are one column, it is a midpoint, or `chr:1-2,score`.
    score: int | None = None  # Higher is stronger.
    significance: int | None = None  # A q- or p-value.


_SCORES = (
    "observed", "o", "contactcount", "count", "counts", "interactionreads", "cc", "petcount",
    "pets", "iab", "nreads", "readcount", "rawcount", "value", "score", "prob",
)  # fmt: skip
_SIGNIFICANCES = ("qvalue", "qvaluebias", "qval", "fdr", "padj", "adjpvalue", "pvalue", "pval")
_SIDES = (
    ("1", "2"),
    ("a", "b"),
    ("source", "target"),
    ("bait", "oe"),
    ("left", "right"),
    ("x", "y"),
)


def loop_columns(layout: Layout) -> LoopColumns | None:
    score, significance = _numeric(layout, _SCORES), _numeric(layout, _SIGNIFICANCES)
    at = layout.row_names
    middles = _pair(layout, "fragmentmid1", "fragmentmid2")
    if middles:
        one, two = ((column - 1, column, column) for column in middles)
        return LoopColumns("FitHiC", one, two, score, significance)
    if layout.holds(at + 3, r"[^\s:]+:\d+-\d+(,.*)?") and layout.holds(at + 3, ".*,.*"):
        return LoopColumns("WashU longrange", (at, at + 1, at + 2), (at + 3,) * 3)
    if layout.holds(at + 3, r"[^\s:]+:\d+-\d+") and _points_elsewhere(layout, at):
        return LoopColumns("WashU longrange", (at, at + 1, at + 2), (at + 3,) * 3, at + 4)
    if all(layout.holds(column, r"[^\s:,]+[:,]\d+[-,]\d+") for column in (0, 1)):
        return LoopColumns("WashU pairs", (0, 0, 0), (1, 1, 1), 2)
    if anchors := _named_anchors(layout):
        return LoopColumns(_loop_caller(layout), *anchors, score, significance)
    if _is_anchor(layout, at) and _is_anchor(layout, at + 8) and _is_anchor(layout, at + 13):
        value = at + 5 if set(layout.cells(at + 5)) - {"0", "."} else at + 4
        return LoopColumns(
            "UCSC interact", (at + 8, at + 9, at + 10), (at + 13, at + 14, at + 15), value
        )
    if not (layout.holds_numbers(at + 1, at + 2) and _is_anchor(layout, at + 3, like=at)):
        return None
    if score is None and significance is None:
        is_hiccups = layout.width - at in (20, 24) and layout.holds_numbers(at + 11, at + 12)
        # Mango and others follow a count with its p-value, where BEDPE has a name and a score.
        is_counted = layout.holds(at + 6, r"\d+") and layout.holds(at + 7, r"0|0\.\d+|.*[eE]-\d+")
        choices = [7] * (layout.width - at == 20) + [11] * is_hiccups + [6] * is_counted + [7, 6]
        score = next((at + column for column in choices if layout.holds_numbers(at + column)), None)
    first, second = (at, at + 1, at + 2), (at + 3, at + 4, at + 5)
    return LoopColumns(_loop_caller(layout), first, second, score, significance)


def _numeric(layout: Layout, names: Sequence[str]) -> int | None:
    """The first of these columns that holds numbers that are not all zero."""
    columns = (layout.find(name) for name in names)
    usable = [at for at in columns if at is not None and layout.holds_numbers(at)]
    is_score = names is _SCORES
    return next((at for at in usable if not is_score or set(layout.cells(at)) != {"0"}), None)


def _points_elsewhere(layout: Layout, at: int) -> bool:
    """Peaks are often named by their own place, which is no second anchor."""
    for row in layout.rows:
        other = re.fullmatch(r"(.+):(\d+)-(\d+)", row[at + 3]) if len(row) > at + 3 else None
        start, end = (position(cell) or 0 for cell in (*row, "", "")[at + 1 : at + 3])
        if other and other[1] == row[at] and int(other[2]) <= end and int(other[3]) >= start:
            return False
    return layout.width <= at + 7 and layout.holds_numbers(at + 4)


def _named_anchors(layout: Layout) -> tuple[Place, Place] | None:
    def anchor(side: str) -> Place | None:
        chrom, start, end = (
            layout.find(
                *(name for word in words for name in (word + side, side + word, f"bin{side}{word}"))
            )
            for words in (CHROM_NAMES, ("start", "s"), ("end", "e"))
        )
        return None if chrom is None or start is None or end is None else (chrom, start, end)

    if layout.find("x1") is not None and layout.find("y1") is not None:
        across, down = _pair(layout, "x1", "x2"), _pair(layout, "y1", "y2")
        if across and down:
            return (across[0] - 1, *across), (down[0] - 1, *down)
    for sides in _SIDES:
        first, second = map(anchor, sides)
        if first and second:
            return first, second
    return None


def _is_anchor(layout: Layout, at: int, like: int = 0) -> bool:
    """Chromosome, start and end; not a peak's name and two numbers."""
    if not layout.holds_numbers(at + 1, at + 2):
        return False
    names, known = layout.cells(at), set(layout.cells(like))
    is_chromosome = layout.holds(at, r"(?i)chr[^_:.-]*") or 2 * sum(
        name in known for name in names
    ) >= len(names)
    cells = zip(*(map(position, layout.cells(column)) for column in (at + 1, at + 2)), strict=True)
    ordered = [a is not None and b is not None and a <= b for a, b in cells]
    return is_chromosome and 2 * sum(ordered) >= len(ordered)


def _loop_caller(layout: Layout) -> str:
    callers = {
        "HiCCUPS": ("expecteddonut", "edonut"),
        "Mustache": ("detectionscale",),
        "cooltools dots": ("laexpdonutvalue", "laexpdonutqval"),
        "UCSC interact": ("sourcechrom",),
        "HOMER interactions": ("interactionid",),
        "FitHiChIP": ("qvaluebias",),
    }
    return next(
        (name for name, marks in callers.items() if layout.find(*marks) is not None), "BEDPE"
    )


def is_read_pairs(layout: Layout, columns: LoopColumns) -> bool:
    """`bedtools bamtobed -bedpe`: short mates on opposite strands, a fragment's length apart."""
    if columns.format != "BEDPE" or columns.first[0] != 0:
        return False
    mates = 0
    for row in layout.rows:
        places = [position(row[at]) or 0 for at in (1, 2, 4, 5)] if len(row) >= 10 else []
        is_near = places and row[0] == row[3] and max(places) - min(places) <= 2000
        mates += bool(is_near and {row[8], row[9]} == {"+", "-"})
    return 2 * mates > len(layout.rows)
