import random
from contextlib import chdir

import pybigtools
import pytest

from chromview_core.errors import InputError
from chromview_core.genome import Genome, assembly
from chromview_core.io.annotation.count_table import read_table
from chromview_core.io.annotation.tables import read_annotation
from chromview_core.io.detect import detect
from tests.tables.saving import SAVED

HEAD = ["chrom", "start", "end", "name", "score", "strand"]
TOY = Genome("toy", {"chr1": 10_000, "chrX": 10_000, "chrM": 500, "ChromosomeX": 900})


def peaks(path, genome=None):
    return read_annotation(path, "peaks", genome)[0].rows()


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("seed", range(3))
def test_every_way_of_saving_gives_the_same_peaks(write, saved, seed):
    rng = random.Random(seed)
    rows = [("chr1", 186_000_000, 186_000_500, "peak0", 1.5, "+")]
    for number in range(1, rng.randint(2, 60)):
        start = rng.choice([0, rng.randrange(10**8)])
        place = rng.choice(["chr1", "2", "chrX"]), start, start + rng.randint(1, 9000)
        rows.append((*place, f"peak{number}", round(rng.random() * 99, 2), rng.choice("+-.")))
    path = write("a.txt", SAVED[saved](HEAD, rows))
    assert detect(path).kind == "peaks"
    assert peaks(path) == rows


@pytest.mark.parametrize(
    "text",
    [
        'browser position chr1:1-9\ntrack name="a, b"\n'
        '# by "me\nchr1\t0\t100\n#\nchr1\t1000\t2000\n',
        "chr1 0\t100\nchr1\t\t1000 2000\n",
        "chr1\t0\t100\nchr1 1000 2000\n",
        ",chr1,0,100\n,chr1,1000,2000\n",
        "chr1\t0.0\t1e+02\nchr1\t1,000\t2,000\n",
        "V1\tV2\tV3\nchr1\t0\t100\nchr1\t1000\t2000\nTotal\t1000\t2100\n",
        '"1" "chr1" 0 100\n"2" "chr1" 1000 2000\n',
        "end,Chr,start\n100,chr1,0\n2000,chr1,1000\n",
        "seqnames\tstart\tend\twidth\tstrand\nchr1\t1\t100\t100\t*\nchr1\t1001\t2000\t1000\t*\n",
        "# MACS\n\nchr\tstart\tend\tlength\tpileup\n"
        "chr1\t1\t100\t100\t9\nchr1\t1001\t2000\t1000\t9\n",
        "# HOMER Peaks\n#PeakID\tchr\tstart\tend\tstrand\tNormalized Tag Count\n"
        "chr1-1\tchr1\t1\t100\t+\t9.5\nchr1-2\tchr1\t1001\t2000\t+\t3\n",
        "GeneID\tChr\tStart\tEnd\tStrand\np1\tchr1\t1\t100\t+\np2\tchr1\t1001\t2000\t+\n",
    ],
)
def test_each_dialect_means_the_same_bases(write, text):
    path = write("my_peaks.txt", text)
    assert detect(path).kind == "peaks"
    assert [row[:3] for row in peaks(path)] == [("chr1", 0, 100), ("chr1", 1000, 2000)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("chr1\tabc\t9", "'abc' is not a whole number"),
        ("chr1\t1.5\t9", "not a whole number"),
        ("chr1\t1.500\t9000", "thousands separator"),
        ("chr1\t-1\t9", "negative"),
        ("chr1\t10\t9", "before the start"),
        ("chr1\ta\tb\t1\t9", "'a' is not a whole number"),
        ("chr1\t10", "end .* is missing"),
    ],
)
@pytest.mark.parametrize("before", [0, 70])
def test_a_bad_line_is_named(write, line, cause, before):
    text = "track name=a\n" + "chr1\t1\t5\n" * before + f"{line}\n" + "chr1\t1\t5\n" * 3
    with pytest.raises(InputError, match=f"line {before + 2}: .*{cause}"):
        peaks(write("a.bed", text))


def test_chromosomes_are_matched_by_name_then_alias(write):
    rows = [[chrom, 5, 600] for chrom in ("1", "MT", "ChromosomeX", "X", "GL000.1")]
    table, report = read_annotation(write("a.bed", rows), "peaks", TOY)
    assert table["chrom"].to_list() == ["chr1", "chrM", "ChromosomeX", "chrX"]
    assert table["end"].to_list() == [600, 500, 600, 600]
    assert (report.matched, report.dropped) == (0.8, {"on other chromosomes": 1})
    with pytest.raises(InputError, match="none of its chromosomes"):
        peaks(write("b.bed", [["2L", 1, 5]]), TOY)


def test_another_assembly_is_refused(write):
    with pytest.raises(InputError, match=r"83,000,001.*81,195,210"):
        peaks(write("a.bed", [["chr17", 83_000_000, 83_000_500]]), assembly("hg19"))


def test_gapped_peaks_are_no_genes(write):
    path = write("a.txt", "chr1\t10\t90\tp\t5\t.\t10\t90\t0\t2\t1,1\t0,79\t3.5\t4\t5\n")
    assert detect(path).format == "gappedPeak"
    assert peaks(path) == [("chr1", 10, 90, "p", 3.5, ".")]


def test_bigbed(tmp_path, write):
    path = tmp_path / "a.bb"
    records = [("chr1", 0, 100, "a\t7\t+"), ("chr1", 500, 900, "b\t8\t-")]
    with chdir(tmp_path):  # pybigtools takes a path with a drive for a web address.
        pybigtools.open(path.name, "w").write({"chr1": 10_000}, iter(records))
    assert peaks(path, TOY) == [("chr1", 0, 100, "a", 7, "+"), ("chr1", 500, 900, "b", 8, "-")]
    with pytest.raises(InputError, match=r"10,000.*197,195,432"):
        peaks(path, assembly("mm9"))
    with pytest.raises(InputError, match="truncated"):
        peaks(write("cut.bb", path.read_bytes()[:300]))


@pytest.mark.parametrize("saved", [name for name in SAVED if name != "capitals"])
def test_every_way_of_saving_gives_the_same_table(write, saved):
    head = ["chrom", "start", "end", "note", "H3K27ac_D0", "H3K27ac_D2"]
    rows = [["chr1", 0, 100, "x", 1.25, 2000.5], ["chr1", 200, 300, "y", 0.0, 7.0]]
    table, report = read_table(write("a.txt", SAVED[saved](head, rows)))
    assert table[:, :4].rows() == [
        ("chr1:1-100", "chr1", 0, 100),
        ("chr1:201-300", "chr1", 200, 300),
    ]
    assert table[:, 4:].to_dict(as_series=False) == {head[4]: [1.25, 0], head[5]: [2000.5, 7]}
    assert report.notes[-1] == "these columns are no libraries: note"


def test_a_table_of_names_needs_no_places(write):
    table, report = read_table(write("a.csv", "name,A_1,A_2\nx,1,NA\nx,3,4\n"), TOY)
    assert table.rows() == [("x", 1, None), ("x (line 3)", 3, 4)]
    assert report.first is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,A_1,A_1\nx,1,2\n", "two columns"),
        ("name,A_1,A_2\nx,1,2\ny,1,5,2\nz,1,2\n", "line 3.*more cells"),
        ("name\tA_1\tA_2\nx\t1,234\t2\n", "line 2.*decimals or thousands"),
        ("name,A_1,A_2\nx,1,2\ny,#DIV/0!,2\n", "line 3.*not a number"),
        ("name,width,padj\nx,1,2\n", "no column holds a library"),
    ],
)
def test_an_unclear_table_is_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(write("a.txt", text))


def test_regions_in_gff_are_held_to_the_build_that_it_states(write):
    path = write("a.gff", "##gff-version 3\n#!genome-build GRCh38\nchr1\tx\tp\t1\t90\t5\t+\t.\t.\n")
    table, _ = read_annotation(path, "peaks", assembly("hg38"))
    assert table.rows() == [("chr1", 0, 90, "", 5.0, "+")]
    with pytest.raises(InputError, match="it is from hg38"):
        read_annotation(path, "peaks", assembly("hg19"))
