"""The one table of file formats: what each holds, and what tells it before its columns are read."""

import re
from dataclasses import dataclass
from pathlib import Path

from chromview_core.design import Kind
from chromview_core.io.text.files import open_bytes


@dataclass(frozen=True)
class Format:
    name: str
    kind: Kind | None  # None where the suffix leaves it open.
    suffixes: str  # In lower case, with spaces between.
    magic: bytes = b""  # A pattern for the first bytes, once inflated.
    has_index: bool = False  # One locus can be read without the rest.


_SAM_START = rb"(\xef\xbb\xbf)?@(HD|SQ|RG|PG|CO)\t"
_SAM_RECORD = rb"\S+\t\d+\t\S+\t\d+\t\d+\t(\*|(\d+[MIDNSHP=X])+)\t\S+\t\d+\t-?\d+\t"

# Of two files with the same data, the one whose format comes first is used.
FORMATS = (
    BAM := Format("BAM", "reads", "bam", rb"BAM\x01", has_index=True),
    CRAM := Format("CRAM", "reads", "cram", rb"CRAM", has_index=True),
    BIGWIG := Format("bigWig", "signal", "bw bigwig", rb"&\xfc\x8f\x88|\x88\x8f\xfc&", True),
    Format("narrowPeak", "peaks", "narrowpeak"),
    Format("broadPeak", "peaks", "broadpeak"),
    Format("GTF", "genes", "gtf"),
    Format("GFF3", "genes", "gff gff3"),
    Format("2bit", "sequence", "2bit", rb"C'A\x1a|\x1aA'C"),
    SAM := Format("SAM", "reads", "sam", _SAM_START + b"|" + _SAM_RECORD),
    Format("tagAlign", "reads", "tagalign"),
    Format("bedGraph", "signal", "bg bdg bedgraph"),
    Format("wig", "signal", "wig"),
    Format("gappedPeak", "peaks", "gappedpeak"),
    BIGBED := Format("bigBed", "peaks", "bb bigbed", rb"\xeb\xf2\x89\x87|\x87\x89\xf2\xeb"),
    COOLER := Format("cooler", "contacts", "cool mcool", rb"\x89HDF"),
    Format("Juicer .hic", "contacts", "hic", rb"HIC\x00"),
    Format("motifs", "motifs", "jaspar meme motif motifs pfm"),
    Format("FASTA", "sequence", "fa fasta fna"),
    GMT := Format("GMT", "genesets", "gmt"),
    OBO := Format("OBO ontology", "genesets", "obo"),
    GAF := Format("GAF annotations", "genesets", "gaf"),
    Format("Cufflinks", "expression", "fpkm_tracking"),
    BED := Format("BED", None, "bed bedpe"),
    Format("table", None, "tsv txt csv xlsx xls tab sf results sizes genome longrange interact"),
    INDEX := Format("index", None, "bai crai csi tbi gzi fai md5", rb"(BAI|TBI|CSI)\x01"),
)
_BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes.split()}
_PACKING = re.compile(r"(?i)\.b?gz$")


def container(path: Path) -> Format | None:
    """The format that the first bytes tell: a binary one, or SAM."""
    with open_bytes(path) as stream:
        start = stream.read(1024)
    return next((it for it in FORMATS if it.magic and re.match(it.magic, start)), None)


def format_by_name(path: Path) -> Format | None:
    """What the suffix suggests. Only where a file is not there to be looked at does it decide."""
    _, dot, suffix = _PACKING.sub("", path.name).rpartition(".")
    return _BY_SUFFIX.get(suffix.lower()) if dot else None


def kind_by_name(path: Path) -> Kind | None:
    format = format_by_name(path)
    return format.kind if format else None


def stem(path: Path, *formats: Format) -> str:
    """The name without `.gz`, and without the suffix of these formats or else of any."""
    name = _PACKING.sub("", path.name)
    return name.rpartition(".")[0] if format_by_name(path) in (formats or FORMATS) else name


def rank(name: str) -> int:
    """A format's place in the table. The dialects that only columns tell come last."""
    return next((at for at, it in enumerate(FORMATS) if it.name == name), len(FORMATS))


def whole_matrix(path: Path) -> Path:
    """The file of cooler's `x.mcool::/resolutions/10000`. Views pick their own resolution."""
    file, *group = re.split(r"::[/\\]?(?:resolutions[/\\]\d+)?[/\\]?$", str(path))
    return Path(file) if group and not path.exists() else path
