"""Telling what a file holds from its first bytes and lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from chromview_core.assays import names_blacklist
from chromview_core.design import Kind
from chromview_core.errors import InputError
from chromview_core.io.formats import GAF, GMT, INDEX, OBO, container, format_by_name, kind_by_name
from chromview_core.io.text import dialects
from chromview_core.io.text.expression_dialects import (
    expression_columns,
    is_placed_expression,
    quantifier,
)
from chromview_core.io.text.files import open_bytes, read_head
from chromview_core.io.text.layout import (
    TextLayout,
    is_number,
    is_record,
    layout_of,
    position,
    split_line,
)
from chromview_core.io.text.loop_dialects import is_read_pairs, loop_columns
from chromview_core.io.text.spans import (
    LONGEST_READ,
    Span,
    first_spans,
    is_chromap,
    more_spans,
    overlap_often,
    widths_of,
)
from chromview_core.io.text.table_dialects import (
    FEATURE_COUNTS,
    SAMPLE_TABLE,
    count_table_format,
    is_sample_table,
)

SIZES = "chromosome sizes"
ORDER_LIST = "ChromTime list"
GENE_LIST = "gene list"


@dataclass(frozen=True)
class Detected:
    kind: Kind
    format: str
    note: str = ""  # Says why, where the content left a choice.


_NOT_READ = {
    r"##fileformat=VCF": "this is a VCF file of variants, which chromview does not read",
    r"## pairs format": "this lists Hi-C read pairs; give called loops, or a .cool or .hic matrix",
    r"@.*\n[ACGTNacgtn.]+\n\+": "these are unaligned reads (FASTQ); align them first",
    r"(?i)\s*<(!doctype|html|\?xml)": "this is a web page or XML, not data; was the download cut?",
    r"version https://git-lfs": "this is a Git LFS pointer; fetch the data with `git lfs pull`",
    r"!\s*gp(ad?|i)-version": "this is GO's GPAD or GPI format; give the species' GAF file",
    r"%%MatrixMarket": "this is a Matrix Market file, which chromview does not read",
    r"(?i)File accession\t(?!.*\tfile\s*[\t\n])": (
        "this is ENCODE's metadata; add the columns `file` and `time` to make it a sample sheet"
    ),
    r"\W*(sample|group)\W.*fastq_1": "this sheet lists FASTQ files; give the pipeline's results",
    r"(.*\n)?(\W*chr\w+[:_-]\d+[-_]\d+\W?(\n|$))+$": (
        "these are names of regions; give chromosome, start and end in three columns, as BED does"
    ),
}
_GO_MARKERS = {
    OBO: r'(?m)^[\s"]*(format-version:|\[Term\]\W*$)',
    GAF: r"(?m)^\W*gaf-version:|^([^\t\n]*\t){4}\W*GO:\d{7}([^\t\n]*\t){4}\W*[PFC]\W*\t",
}
_PEAK_WORDS = re.compile(
    r"peak|summit|b(lack|lock)[-_]?list|exclu|region|island|enhancer|promoter|(?<![a-z])sites?(?![a-z])"
    r"|motif|domain|bound|consensus|ccre"
)
_READ_WORDS = re.compile(
    r"frag|(?<![a-z])reads?(?![a-z])|tagalign|\.bedpe|(?<!vs.)input|dedup|nodup"
)
_GENE_WORDS = re.compile(r"(?<![a-z])genes?(?![a-z])|refseq|refgene|gencode|transcript|tss")
_HOMER_NAME = r"(chr\w+|\d\d?|[XY])-\d+(--\d+)?|Merged-.*"  # As pos2bed.pl leaves them.
_MOST_PEAKS_BYTES = 30_000_000


def detect(path: Path) -> Detected:
    """Reads only the head. Raises `InputError` for a file that is nothing chromview reads."""
    format = container(path)
    if format is INDEX or path.suffix == ".crai":
        raise InputError("this is an index; give the file that it belongs to", path)
    if format and format.kind:
        return Detected(format.kind, format.name)
    with open_bytes(path) as stream:  # A whole chromosome may be on one line.
        if re.match(rb">.*\n[A-Za-z]{4,}\r?(\n|$)", stream.read(4096)):
            return Detected("sequence", "FASTA")
    head = read_head(path, 40)
    found = _by_markers(head, path) or _by_columns(layout_of(head, path), head)
    if found is None:
        if dialects.has_fold_changes(head[:3]):
            raise InputError("these are fold changes; give each sample's expression", path)
        line = next((number for number, text in enumerate(head, 1) if is_record(text)), None)
        if line is None:
            raise InputError("the file has no records", path)
        cause = f"{head[line - 1][:60]!r} starts no format that chromview reads"
        raise InputError(cause, path, line)
    return found


def _by_markers(head: Sequence[str], path: Path) -> Detected | None:
    lines = [line for line in head[:400] if line.strip()]
    text = "\n".join(lines[:60])
    for pattern, cause in _NOT_READ.items():
        if re.match(pattern, text):
            raise InputError(cause, path)
    for format, pattern in _GO_MARKERS.items():
        if re.search(pattern, text):
            return Detected("genesets", format.name)
    if re.search(r'(?m)^[\s"]*(fixed|variable)Step\s', text):
        return Detected("signal", "wig")
    if motifs := dialects.motif_format(lines):
        return Detected("motifs", motifs)
    if re.match(r"\s*>.*\n\s*[A-Za-z*-]+\s*(\n|$)", text):
        return Detected("sequence", "FASTA")
    if dialects.sheet_header(head[:60]):
        return Detected("sheet", "sample sheet")
    records = [line for line in lines[:40] if is_record(line)]
    if records and all(_lists_files(line, path.parent) for line in records):
        return Detected("sheet", ORDER_LIST)
    return Detected("genesets", GMT.name) if format_by_name(path) is GMT else None


def _lists_files(line: str, folder: Path) -> bool:
    names = dialects.listed_files(line, folder)
    if len(names) not in (1, 2):
        return False
    is_named = format_by_name(Path(names[0])) or names[0].lower().endswith(".gz")
    return bool(is_named) or dialects.names_file(names[0], folder)


def _by_columns(layout: TextLayout, head: Sequence[str]) -> Detected | None:
    if dialects.is_gff(layout):
        return Detected("genes", dialects.gff_format(layout))
    if loops := loop_columns(layout):
        if is_read_pairs(layout, loops):
            return Detected("reads", "BEDPE read pairs", "the two ends are mates, not loop anchors")
        return Detected("loops", loops.format)
    if found := _by_headings(layout):
        return found
    if is_placed_expression(layout):
        return Detected("expression", expression_columns(layout).format)
    if not layout.rows and not layout.header:
        return None
    if dialects.is_sizes(layout):
        return Detected("table", SIZES, "give it as the genome")
    if (columns := dialects.peak_columns(layout)) and dialects.starts_with_places(layout, columns):
        return _intervals(layout, columns)
    if layout.holds(0, "(?i)chr.{1,30}") and layout.width > 1 and not layout.header:
        return Detected("peaks", "BED")  # A broken one, whose reader will name the line.
    if (layout.header or layout.width == 2) and (table := expression_columns(layout)).samples:
        return Detected("expression", table.format)
    return _gene_sets(layout, head)


def _by_headings(layout: TextLayout) -> Detected | None:
    program = quantifier(layout)
    genes = None if program else dialects.gene_table_columns(layout)
    # A strand that is followed by seven counts has the shape of refGene, which has no header.
    if program == FEATURE_COUNTS or not (program or (genes and layout.find("start") is None)):
        if is_sample_table(layout):
            return Detected("table", SAMPLE_TABLE)
        if table := count_table_format(layout):
            return Detected("table", table)
    if genes:
        return Detected("genes", genes.format)
    return Detected("expression", program) if program else None


def _gene_sets(layout: TextLayout, head: Sequence[str]) -> Detected | None:
    rows = [split_line(line, layout.separator) for line in head[:40] if is_record(line)]
    first = int(layout.row_names and layout.holds_numbers(0))
    if rows and all(len(row) == first + 1 and len(row[first]) < 40 for row in rows[1:] or rows):
        return Detected("genesets", GENE_LIST)
    is_ragged = len({len(row) for row in rows}) > 1 and all(len(row) > 2 for row in rows)
    if layout.separator == "\t" and is_ragged and not any(is_number(row[1]) for row in rows):
        return Detected("genesets", GMT.name)
    return None


def _intervals(layout: TextLayout, columns: dialects.PeakColumns) -> Detected:
    """The formats that start with chromosome, start and end."""
    name, first = layout.path.name.lower(), columns.end + 1
    extra = max(map(len, layout.rows), default=layout.width) - first
    if columns.is_known:
        return Detected("peaks", columns.format)
    if (
        extra >= 9
        and layout.holds(first + 2, "[-+.*]")
        and layout.holds(first + 7, dialects.NUMBER_LIST)
        and layout.holds_numbers(first + 6)
    ):
        return Detected("peaks" if "peak" in name else "genes", "BED12")
    if reads := _reads_format(layout, first, extra):
        return Detected("reads", reads)
    if extra == 1 and _is_bedgraph(layout, columns):
        is_told = kind_by_name(layout.path) == "signal"
        note = "" if is_told else "taken for signal, not peaks: the fourth column holds values"
        return Detected("signal", "bedGraph", note)
    return _by_shape(layout, columns, extra) if layout.rows else Detected("peaks", "BED")


def _reads_format(layout: TextLayout, first: int, extra: int) -> str | None:
    """By the `extra` columns, from `first` on, that follow the coordinates."""
    if extra in (1, 2, 3) and layout.holds(first, dialects.BARCODE):
        return "tagAlign" if extra == 3 and layout.holds(first + 1, "1000") else "10x fragments"
    if extra in (3, 4) and is_chromap(layout, first - 1):
        return "chromap BED"
    is_tag = extra == 3 and layout.holds(first, "N") and layout.holds(first + 2, "[+-]")
    return "tagAlign" if is_tag else None


def _is_bedgraph(layout: TextLayout, columns: dialects.PeakColumns) -> bool:
    if kind_by_name(layout.path) == "signal" or "type=bedgraph" in str(layout.comments).lower():
        return True
    column, spans = columns.end + 1, first_spans(layout, columns.place)
    values = [cell for cell in layout.cells(column) if cell.lower() not in ("na", "nan")]
    is_serial = len(values) > 2 and values == [str(row + 1) for row in range(len(values))]
    if is_serial or 2 * sum(map(is_number, values)) < len(values):
        return False
    if _are_lengths(values, spans):
        return False
    name, touching = layout.path.name.lower(), sum(a[2] == b[1] for a, b in pairwise(spans))
    is_piled = _READ_WORDS.search(name) and overlap_often(more_spans(layout, columns.place))
    return 4 * touching > len(values) or not (is_piled or _PEAK_WORDS.search(name))


def _are_lengths(values: Sequence[str], spans: Sequence[Span]) -> bool:
    """As `awk` adds them to fragments, with or without the last base."""
    pairs = zip(map(position, values), spans, strict=False)
    return {(value or 0) - (end - start) for value, (_, start, end) in pairs} in ({0}, {1})


def _by_shape(layout: TextLayout, columns: dialects.PeakColumns, extra: int) -> Detected:
    """Reads, genes and peaks share their columns, but not their lengths and overlaps."""
    name = layout.path.name.lower()
    stranded = columns.strand is not None and layout.holds(columns.strand, "[+-]")
    widths = widths_of(first_spans(layout, columns.place))
    median = widths[len(widths) // 2]
    peaks_named = _PEAK_WORDS.search(name) and not _READ_WORDS.search(name)
    if columns.name is not None and layout.holds(columns.name, _HOMER_NAME):
        return Detected("peaks", "BED")
    is_even = stranded and 20 <= widths[0] == median <= 160 and len(widths) > 30
    # Motif sites and windows around genes have one length too, but do not pile up.
    if is_even and (
        not peaks_named or (median > 24 and overlap_often(more_spans(layout, columns.place)))
    ):
        return _as_reads(name, stranded, median)
    if stranded and extra > 1 and (genes := _as_genes(layout, columns, median)):
        return genes
    if why := "its name says so" if peaks_named else _why_peaks(layout, columns, stranded, median):
        is_plain = peaks_named and names_blacklist(name)
        return Detected("peaks", "BED", "" if is_plain else f"taken for peaks, not reads: {why}")
    return _as_reads(name, stranded, median)


def _as_reads(name: str, stranded: bool, median: int) -> Detected:
    is_told = _READ_WORDS.search(name)
    if stranded:
        note = "" if median <= 160 or is_told else "taken for reads: short and stranded"
        return Detected("reads", "BED reads", note)
    why = "its name says so" if is_told else "they are short, and overlap or abound"
    return Detected("reads", "BED fragments", f"taken for fragments, not peaks: {why}")


def _as_genes(layout: TextLayout, columns: dialects.PeakColumns, median: int) -> Detected | None:
    name = layout.path.name.lower()
    if columns.name is None or re.search("peak|promoter|enhancer|site", name):
        return None
    if _GENE_WORDS.search(name):
        return Detected("genes", "BED6")
    if median > 1000 and not layout.holds(columns.name, r"(?i)\.?|\d+|.*peak.*"):
        return Detected("genes", "BED6", "taken for genes: long, named and stranded")
    return None


def _why_peaks(
    layout: TextLayout, columns: dialects.PeakColumns, stranded: bool, median: int
) -> str:
    """The evidence against reads or fragments, or "" if there is none."""
    if median > 1000:
        return "they are too long for fragments"
    if columns.name is not None and layout.holds(columns.name, r"(?i).*(peak|region|enh).*"):
        return "they are named so"
    if _READ_WORDS.search(layout.path.name.lower()):
        return ""
    spans = more_spans(layout, columns.place)
    widths = widths_of(spans)
    if widths[len(widths) * 95 // 100] > 1000:
        return "many are too long for fragments"
    is_uniform = 20 <= median <= 160 and 4 * widths.count(median) > len(widths)
    if stranded and (is_uniform or (median >= 20 and widths[-1] <= LONGEST_READ)):
        return ""
    packing = 4 if layout.path.name.endswith("gz") else 1
    if overlap_often(spans) or layout.path.stat().st_size * packing > _MOST_PEAKS_BYTES:
        return ""
    return "they hardly overlap"
