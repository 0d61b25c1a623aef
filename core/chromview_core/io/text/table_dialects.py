"""Which columns of a count table place its rows, and which hold a library each."""

import re
from collections import Counter
from dataclasses import dataclass

from chromview_core.errors import InputError
from chromview_core.io.text.dialects import GENE_HEADINGS, MARK, SYMBOL_HEADINGS
from chromview_core.io.text.layout import (
    CHROM_NAMES,
    MISSING,
    Place,
    TextLayout,
    is_number,
    plain_name,
    position,
)
from chromview_core.io.text.loop_dialects import BEDPE, loop_columns

SAMPLE_TABLE = "table of samples"
LOOP_TABLE = "counts per loop"
FEATURE_COUNTS = "featureCounts"
PLACE_IN_NAME = r"^(\S+?)[:_.-](\d[\d,]*)(?:\.\.|[:_.-])(\d[\d,]*)(?::[+*.-])?$"  # Polars' too.

_CHROMOSOME = r"(?i)(chr|scaffold|contig|N[CTW]_|GL|KI).*|\d{1,2}[LR]?|[XYZW]|MT?|[IVX]+"
_NAME_HEADINGS = (
    "name", "id", "region", "regionid", "peak", "peakid", "peakname", "intervalid", "geneid",
    "featureid", "locus", "coordinates", "gene",
)  # fmt: skip
_REGION_NAME = r"(?i).*(interval|peak|region|enh(ancer)?|site|window|merged)[-_.]?\w*\d.*"
_NO_LIBRARY = re.compile(
    r"(gene|tx|peak|region)?(length|len|width|size|start|end|strand|chr)[12]?|(abs)?summit|peak"
    r"|(peak|mean|max|avg)?score|signalvalue|pileup|fold(enrichment|change)?|focusratio.*|span"
    r"|(log10|adj|minuslog10)?[pq](value|val|adj)?|fdr|basemean|.*(logfc|log2fc|lfc|foldchange)"
    r"|lfcse|stat|logcpm|aveexpr|(gc|cpg)(content|percent|pct)?|dist(ance)?(to.*)?|entrez.*"
    r"|(gene|transcript)id|num(peaks|samples)?|idx|index|cluster|(avg|max|mean|total)counts?"
    r"|thick(start|end)|itemrgb|blockcount|replicatescorequantile|groupscorequantile|mean|sum"
)
# DiffBind's means of groups and calls, and what nf-core lists of each sample's own peaks.
_SUMMARY = re.compile(r"(?i)conc([_. ].*)?|called\d?|.*\.(bool|fc|qval|pval|start|end|summit)")
_CHROMATIN = re.compile(rf"(?i){MARK}|(?<![a-z0-9])k\d+(me\d|ac)|atac|dnase")
_LIBRARY = re.compile(
    rf"{_CHROMATIN.pattern}|\.(bam|cram|bw|bigwig|hic|m?cool)$|tag count in|rep(licate)?[-_. ]?\d"
    r"|(?<![a-z0-9])(x?\d+(\.\d+)?[-_ ]?(h|hrs?|hp[fi]|min|d|days?)|(d|day|t|r|s|e|zt)[-_ ]?\d+)"
    r"(?![a-z0-9])"
)
_ABOUT_SAMPLES = (
    "time", "timepoint", "timepoints", "stage", "day", "days", "hour", "hours", "condition",
    "replicate", "rep", "batch", "treatment", "genotype", "group", "celltype",
)  # fmt: skip


@dataclass(frozen=True)
class TableColumns:
    format: str
    name: int | None
    places: tuple[Place, ...]  # None, one, or a loop's two anchors.
    one_based: bool
    libraries: dict[str, int]  # By heading.
    is_named_by_place: bool = False


def table_columns(layout: TextLayout) -> TableColumns:
    """For a file that is known to be a table; `count_table_format` tells whether it is one."""
    if layout.header and (loops := loop_columns(layout)):
        anchors = loops.first, loops.second
        found = _libraries(layout, {*loops.first, *loops.second})
        libraries = _loop_libraries(layout, found) if loops.format == BEDPE else {}
        return TableColumns(LOOP_TABLE, None, anchors, loops.one_based, libraries)
    place = _place(layout)
    name = _name(layout, place)
    libraries = _libraries(layout, {name, *(place or ())})
    format = _format(layout)
    if place is None:
        is_placed = name is not None and _names_places(layout, name)
        return TableColumns(format, name, (), False, libraries, is_placed)
    one_based = (
        format in (FEATURE_COUNTS, "DiffBind table", "HOMER table")
        or plain_name(layout.heading(place[0])) == "seqnames"
        or layout.counts_both_ends(place[1], place[2], layout.find("width", "length"))
    )
    return TableColumns(format, name, (place,), one_based, libraries)


def count_table_format(layout: TextLayout) -> str | None:
    """The format, if these are regions with a column per library: no peaks, genes or loops."""
    if not layout.header or layout.find_pair("num", "list"):  # That is `bedtools multiinter`.
        return None
    try:
        columns = table_columns(layout)
    except InputError:
        return "count table" if any(map(_CHROMATIN.search, layout.header)) else None
    headings = list(columns.libraries)
    if len(headings) < 2 - (columns.format == FEATURE_COUNTS) or columns.format == LOOP_TABLE:
        return None
    if sum(bool(_CHROMATIN.search(heading)) for heading in headings) > 1:
        return columns.format
    if not _has_regions(layout, columns):
        is_series = layout.header[0] == "name" and _is_series(headings)
        return columns.format if is_series else None
    is_named = sum(bool(_LIBRARY.search(heading)) for heading in headings) > 1
    is_known = columns.format in (FEATURE_COUNTS, "deepTools table") or not columns.places
    is_table = is_named or is_known or _is_series(headings) or _are_alike(layout, columns)
    return columns.format if is_table else None


def is_sample_table(layout: TextLayout) -> bool:
    """R's `colData`: a row per library, with its time or group, and no file."""
    if layout.find(*_ABOUT_SAMPLES) is None or layout.find(*CHROM_NAMES) is not None:
        return False
    names = [plain_name(heading) for heading in layout.header]
    is_named = any(re.fullmatch(r"(sample|library|column|run)(id|name)?s?", it) for it in names)
    return is_named or (names[0] in ("", "id", "name") and not layout.holds(0, _REGION_NAME))


def _format(layout: TextLayout) -> str:
    names = [plain_name(heading) for heading in layout.header]
    if "geneid,chr,start,end,strand,length" in ",".join(names[:7]):
        return FEATURE_COUNTS
    if "conc" in names or layout.header[layout.row_names :][:3] == ("CHR", "START", "END"):
        return "DiffBind table"
    if names and names[0].startswith("peakidcmd"):
        return "HOMER table"
    is_deeptools = any(comment.startswith("#'chr'") for comment in layout.comments)
    return "deepTools table" if is_deeptools else "count table"


def _place(layout: TextLayout) -> Place | None:
    place = layout.interval_columns()
    # featureCounts lists each of a gene's exons, as in `chr1;chr1`.
    if place is None or any(";" in cell for cell in layout.cells(place[1])):
        return None
    if layout.find(*CHROM_NAMES) is not None:
        return place
    if layout.find(*_NAME_HEADINGS) == place[0]:
        return None
    is_bed = layout.holds(place[0], _CHROMOSOME) and layout.share_ordered(*place[1:]) == 1
    return place if is_bed and not _names_places(layout, place[0]) else None


def _name(layout: TextLayout, place: Place | None) -> int | None:
    is_first = bool(layout.rows) and 0 not in (place or ()) and not layout.holds_numbers(0)
    if is_first and (layout.row_names or not place or _format(layout) == "HOMER table"):
        return 0
    # After the place, a gene is what lies near, and does not name the row.
    known = _NAME_HEADINGS[:-1] if place and place[0] == layout.row_names else _NAME_HEADINGS
    name = layout.find(*known)
    if name is not None and place and name > place[2] and layout.holds_numbers(name):
        return None
    if name is None and place and not layout.header:
        after = place[2] + 1
        return after if layout.width > after and not layout.holds_numbers(after) else None
    if name is None and (is_first or (layout.row_names and not place)):
        return 0
    last = layout.width - 1
    return last if name is None and not place and layout.holds(last, _REGION_NAME) else name


def _names_places(layout: TextLayout, column: int) -> bool:
    found = [re.match(PLACE_IN_NAME, cell) for cell in layout.cells(column)]
    fitting = [
        it
        for it in found
        if it
        and (":" in it[0] or re.fullmatch(_CHROMOSOME, it[1]))
        and (position(it[2]) or 0) < (position(it[3]) or 0)
    ]
    return 2 * len(fitting) > len(found)


def _libraries(layout: TextLayout, taken: set[int | None]) -> dict[str, int]:
    libraries: dict[str, int] = {}
    strand = next((at for at in range(6) if layout.holds(at, r"[-+.*]")), 0)
    for at in range(layout.row_names if layout.header else strand + 1, layout.width):
        heading = layout.heading(at) if layout.header else f"column {at + 1}"
        if at in taken or not heading or _SUMMARY.fullmatch(heading):
            continue
        cells = [cell for cell in layout.cells(at) if cell.lower() not in MISSING]
        is_empty = layout.rows and not cells and "nan" not in layout.cells(at)
        if is_empty or _is_annotation(heading) or 2 * sum(map(is_number, cells)) < len(cells):
            continue
        if libraries.setdefault(heading, at) != at:
            raise InputError(f"two columns are headed {heading}", layout.path)
    return libraries


def _is_annotation(heading: str) -> bool:
    name = plain_name(heading)
    is_label = name in (*GENE_HEADINGS, *SYMBOL_HEADINGS, *CHROM_NAMES, *_NAME_HEADINGS, "line")
    # A lone P or Q may well be a sample.
    return is_label or (heading not in ("P", "Q") and _NO_LIBRARY.fullmatch(name) is not None)


def _loop_libraries(layout: TextLayout, found: dict[str, int]) -> dict[str, int]:
    """Callers add many numbers of their own, so only headings that name a library count."""
    named = {name: at for name, at in found.items() if _LIBRARY.search(name)}
    numbered = {name: at for name, at in found.items() if re.search(r"[-_.]\d$", name)}
    named = named or (numbered if len(numbered) >= 6 else {})
    counted = {name: at for name, at in named.items() if layout.holds(at, r"\d+")}
    return next((it for it in (counted, named) if len(it) > 1), {})


def _has_regions(layout: TextLayout, columns: TableColumns) -> bool:
    """Whether the rows are regions, and not genes."""
    if columns.is_named_by_place or _CHROMATIN.search(layout.path.name):
        return True
    if columns.name is not None and layout.holds(columns.name, _REGION_NAME):
        return True
    if not columns.places:
        return False
    if columns.format == FEATURE_COUNTS:  # Every gene has a strand.
        is_named = columns.name is not None and _names_places(layout, columns.name)
        is_told = re.search("(?i)peak|consensus", f"{layout.path.name} {layout.comments}")
        return bool(is_named or is_told) or layout.holds(layout.find("strand") or 0, r"\.")
    gene = layout.find("gene", "geneid", *SYMBOL_HEADINGS)
    return gene is None or gene > columns.places[0][0]


def _is_series(headings: list[str]) -> bool:
    """Three or more of MARK_TIME for one mark, or two groups of numbered replicates."""
    stems = Counter(heading.partition("_")[0] for heading in headings if "_" in heading)
    numbered = Counter(it[:-1] for it in headings if re.fullmatch(r".*\D[1-9]", it))
    return max(stems.values(), default=0) > 2 or sum(n > 1 for n in numbered.values()) > 1


def _are_alike(layout: TextLayout, columns: TableColumns) -> bool:
    """Libraries have values of one sort and size, which a peak's assorted scores have not."""
    sorts, digits = set(), []
    for at in columns.libraries.values():
        cells = [cell for cell in layout.cells(at) if is_number(cell)]
        sorts.add(all(map(str.isdecimal, cells)))
        digits.append(sum(len(re.split("[.,]", cell)[0]) for cell in cells) / max(1, len(cells)))
    return len(digits) > 2 and len(sorts) == 1 and max(digits) - min(digits) < 1.5
