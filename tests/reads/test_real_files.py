"""Files that other tools wrote, beside independent readers."""

import gzip
import shutil

import numpy as np
import pytest

from chromview_core.assays import Counting
from chromview_core.errors import InputError
from chromview_core.genome import Genome, assembly
from chromview_core.io.headers import genome_from_headers
from chromview_core.io.placement import Placement
from chromview_core.io.reads.counting import check_reads, count_reads, stream_reads
from chromview_core.io.signal.counts import recover_counts
from chromview_core.io.signal.tracks import stream_signal
from tests.reads.files import assert_same_bins
from tests.systems import pyBigWig, pysam


@pytest.fixture
def formats(shared):
    return shared / "data" / "formats"


def records(stream, path):
    placement = Placement(path, None)
    rows = (
        row
        for batch in stream(placement)
        for row in zip(*map(np.ndarray.tolist, batch), strict=True)
    )
    return [(placement.name(chrom), *rest) for chrom, *rest in rows]


def fields(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        return [line.split() for line in lines if not line.startswith(("#", "track", "browser"))]


@pytest.mark.parametrize(
    "name",
    [
        "encode_se_chip.bam",
        "encode_se_control.bam",
        "encode_pe_chip.bam",
        "test1.bam",
        "test1.cram",
    ],
)
def test_alignments_agree_with_pysam(formats, name):
    path, expected, waiting = formats / "reads" / name, [], {}
    with pysam.AlignmentFile(path, reference_filename=str(formats / "reads/test1.fa")) as file:
        for read in file.fetch(until_eof=True):
            chrom, start, end = read.reference_name, read.reference_start, read.reference_end
            if not read.is_paired:
                expected.append((chrom, start, end, -1 if read.is_reverse else 1))
            elif (mate := waiting.setdefault(read.query_name, read)) is not read:
                expected.append((chrom, mate.reference_start, max(end, mate.reference_end), 0))
    assert sorted(records(stream_reads, path)) == sorted(expected)


@pytest.mark.parametrize(
    "name",
    ["CTCF_PE_ChIP_chr22_50k.bedpe.gz", "test.fragments.tsv.gz", "encode_se_chip.tagAlign.gz"],
)
def test_text_agrees_with_python(formats, name):
    path, strands = formats / "reads" / name, {"+": 1, "-": -1}
    expected = [(row[0], int(row[1]), int(row[2]), strands.get(row[-1], 0)) for row in fields(path)]
    assert records(stream_reads, path) == expected


@pytest.mark.parametrize("name", ["encode_se_chip", "encode_pe_chip"])
def test_bam_and_tag_align_give_the_same_counts(formats, name):
    genome = Genome("chr19", {"chr19": assembly("hg38").sizes["chr19"]})
    paths = (formats / "reads" / f"{name}.{suffix}" for suffix in ("bam", "tagAlign.gz"))
    assert_same_bins(*(count_reads(path, genome, Counting())[0] for path in paths))


def test_hg38_is_refused_in_hg19(formats):
    path = formats / "reads/encode_se_chip.bam"
    assert genome_from_headers([path]).name == "hg38"
    with pytest.raises(InputError, match=r"58,617,616 .* 59,128,983 in hg19"):
        check_reads(path, assembly("hg19"))


@pytest.mark.parametrize(
    "name", ["bigwig_chrx_2e6_5e6.bw", "encode_se_chip.fc.bigwig", "test_fixedStep.bigwig"]
)
def test_bigwig_agrees_with_pybigwig(formats, name):
    file = pyBigWig.open(str(formats / "signal" / name))
    expected = [(chrom, *row) for chrom in file.chroms() for row in file.intervals(chrom) or ()]
    assert records(stream_signal, formats / "signal" / name) == expected


@pytest.mark.parametrize("name", ["bedgraph_chrx_2e6_5e6.bg", "bedgraph_withNA.bdg"])
def test_bedgraph_agrees_with_python(formats, name):
    rows = [row for row in fields(formats / "signal" / name) if row[3] != "NA"]
    expected = [(row[0], int(row[1]), int(row[2]), np.float32(row[3])) for row in rows]
    assert records(stream_signal, formats / "signal" / name) == expected


def test_wig_agrees_with_python_and_with_its_bigwig(formats):
    expected = []
    for first, second in fields(formats / "signal/hg18_var_sample.wig"):
        if first == "variableStep":
            chrom = second.removeprefix("chrom=")
        else:
            expected.append((chrom, int(first) - 1, int(first), np.float32(second)))
    assert records(stream_signal, formats / "signal/hg18_var_sample.wig") == expected
    wig, bigwig = (formats / f"signal/test_fixedStep.{suffix}" for suffix in ("wig", "bigwig"))
    assert records(stream_signal, wig) == records(stream_signal, bigwig)


def test_a_real_fold_change_track_is_refused_under_any_name(formats, tmp_path):
    shutil.copyfile(formats / "signal/encode_se_chip.fc.bigwig", tmp_path / "a.bw")
    with pytest.raises(InputError, match="fold-change"):
        recover_counts(tmp_path / "a.bw", assembly("hg38"), Counting(200), 36_544)
