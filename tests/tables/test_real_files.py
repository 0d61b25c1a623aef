"""Public files, against other readers and plain counts."""

import gzip
import shutil

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
from Bio import SeqIO, motifs

from chromview_core import hictk
from chromview_core.genome import Locus, assembly
from chromview_core.interval_search import PYRANGES
from chromview_core.io.annotation.count_table import read_table
from chromview_core.io.annotation.motifs import read_motifs
from chromview_core.io.annotation.sequence import fetch_sequences
from chromview_core.io.annotation.sizes import read_sizes
from chromview_core.io.annotation.tables import read_annotation
from chromview_core.io.detect import detect
from chromview_core.io.signal.contacts import Contacts
from chromview_core.sheets.proposal import propose
from chromview_core.sheets.sheet import read_sheet


@pytest.fixture
def data(shared):
    return shared / "data"


def fields(path, skip=0):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return [line.split() for line in file][skip:]


def place(row, columns):
    return row[columns[0]], int(row[columns[1]]), int(row[columns[2]])


def test_each_file_is_of_its_folders_kind_whatever_its_name(data, tmp_path):
    for number, path in enumerate(sorted(data.glob("formats/*/*"))):
        if path.suffix not in (".bai", ".crai", ".fai") and path.name != "test1.fa":
            copy = shutil.copyfile(path, tmp_path / f"{number}.dat")
            assert detect(path).kind == detect(copy).kind == path.parent.name, path


@pytest.mark.parametrize(
    ("name", "kind", "skip", "columns"),
    [
        ("formats/peaks/encode.narrowPeak.gz", "peaks", 0, (0, 1, 2)),
        ("formats/peaks/macs3.broadPeak", "peaks", 0, (0, 1, 2)),
        ("formats/peaks/macs3.narrowPeak", "peaks", 0, (0, 1, 2)),
        ("mm9/CpGIsland.mm9.bed.gz", "peaks", 0, (0, 1, 2)),
        ("mm9/mm9-blacklist.bed.gz", "peaks", 0, (0, 1, 2)),
        ("mm9/mm9_CTCF_bound.bed.gz", "peaks", 0, (0, 1, 2)),
        ("mm9/genes_RefSeq_mm9.bed.gz", "genes", 0, (0, 1, 2)),
        ("mm9/mm9.refseq.tsv.gz", "genes", 1, (1, 3, 4)),
        ("formats/genes/dm3_genes.bed.gz", "genes", 0, (0, 1, 2)),
        ("formats/genes/hg18_refGene_head1k.txt", "genes", 0, (2, 4, 5)),
    ],
)
def test_a_record_per_line(data, tmp_path, name, kind, skip, columns):
    copy = shutil.copyfile(data / name, tmp_path / "a.dat")
    assert detect(data / name).kind == detect(copy).kind == kind
    table, _ = read_annotation(data / name, kind)
    assert table[:, :3].rows() == [place(row, columns) for row in fields(data / name, skip)]


@pytest.mark.parametrize("name", ["HoxD.gtf", "gencode-lincRNA.gtf", "dm3_subset_BDGP5.78.gtf.gz"])
def test_gtf_exons_against_pyranges(data, name):
    path = data / "formats/genes" / name
    ranges = pytest.importorskip(PYRANGES).read_gtf(str(path))
    exons = getattr(ranges, "df", ranges).query("Feature == 'exon'")
    expected = zip(exons.transcript_id, exons.gene_name, exons.Start, exons.End, strict=True)
    table = read_annotation(path, "genes")[0].explode("exon_starts", "exon_ends")
    assert sorted(table["transcript", "name", "exon_starts", "exon_ends"].rows()) == sorted(
        expected
    )


@pytest.mark.parametrize(
    ("name", "gene"), [("Ensembl_MYC-region.gff3", "MYC"), ("canonical.eden.sorted.gff3", "EDEN")]
)
def test_gff3_against_counts(data, name, gene):
    path = data / "formats/genes" / name
    rows = [row for row in fields(path) if not row[0].startswith("#")]
    table = read_annotation(path, "genes")[0]
    assert table["start", "end"].rows() == [
        (int(r[3]) - 1, int(r[4])) for r in rows if r[2] == "mRNA"
    ]
    assert table["exon_starts"].list.len().sum() == sum(
        r[8].count(",") + 1 for r in rows if r[2] == "exon"
    )
    assert set(table["name"]) == {gene}


@pytest.mark.parametrize(
    ("name", "skip", "first", "second", "score"),
    [
        ("mm9/CH12_loops_Rao.bed", 0, 0, 3, None),
        ("formats/loops/GSM1872886_GM12878_CTCF_PET.bedpe.txt", 0, 0, 3, 6),
        ("formats/loops/hg19_myc.bedpe", 1, 0, 3, None),
        ("formats/loops/hiccups_loops.bedpe", 1, 0, 3, 11),
        ("formats/loops/homer_Seitan2013_head2000.txt", 1, 2, 8, 14),
        ("formats/loops/interactExample1.txt", 3, 8, 13, 5),
        ("formats/loops/fithic_header_only.significances.txt.gz", 1, 0, 2, None),
    ],
)
def test_loops_against_their_columns(data, name, skip, first, second, score):
    expected = []
    for row in fields(data / name, skip):
        one, two = sorted(place(row, range(at, at + 3)) for at in (first, second))
        expected.append((*one, *two, score and float(row[score])))
    assert read_annotation(data / name, "loops")[0].drop("swapped").rows() == expected


def test_tables_against_pandas(data):
    path = data / "formats/expression/ERR188021.genes.results.gz"
    rsem = pd.read_csv(path, sep="\t", keep_default_na=False)
    assert read_annotation(path, "expression")[0].rows() == list(
        zip(rsem.gene_id, rsem.TPM, strict=True)
    )
    path = data / "hematopoiesis/signal.tsv.gz"
    expected = pd.read_csv(path, sep="\t").iloc[:, 4:]
    np.testing.assert_allclose(read_table(path)[0][:, 4:].to_numpy(), expected)


def test_motifs_against_biopython_and_each_other(data):
    folder = data / "formats/motifs"
    for name, format in (
        ("example_motifs.jaspar", "jaspar"),
        ("jaspar.txt", "jaspar"),
        ("meme_minimal.txt", "minimal"),
    ):
        with (folder / name).open() as file:
            for ours, theirs in zip(
                read_motifs(folder / name), motifs.parse(file, format), strict=True
            ):
                expected = np.array([theirs.pwm[base] for base in "ACGT"]).T
                np.testing.assert_allclose(ours.probabilities, expected, atol=0.02)
    for homer, meme in zip(
        *(read_motifs(folder / n) for n in ("homer.txt", "meme_minimal.txt")), strict=True
    ):
        np.testing.assert_allclose(homer.probabilities, meme.probabilities, atol=0.002)
    full = read_motifs(folder / "meme_full.txt")
    assert [(len(motif.probabilities), motif.sites) for motif in full] == [
        (15, 50),
        (29, 44),
        (11, 48),
    ]


@pytest.mark.parametrize(
    ("name", "format"),
    [("foo.2bit", "twobit"), ("chr2L_start.2bit", "twobit"), ("foo.2bit.fa", "fasta")],
)
def test_sequence_against_biopython(data, name, format):
    path = data / "formats/sequence" / name
    with path.open("rb" if format == "twobit" else "r") as file:
        record = next(SeqIO.parse(file, format))
        regions = pl.DataFrame({"chrom": record.id, "start": [0, 45], "end": [99_999, 130]})
        assert fetch_sequences(path, regions) == [
            str(record.seq).upper(),
            str(record.seq[45:130]).upper(),
        ]


@pytest.mark.parametrize(
    "name",
    ["small_test2.cool", "toy.symm.upper.2.cool", "toy.symm.upper.2.mcool", "test_chr22.hic"],
)
def test_matrices_against_hictkpy(data, name):
    contacts = Contacts(data / "formats/contacts" / name)
    chrom = "22" if name.endswith("hic") else next(iter(contacts.sizes))
    locus = Locus(chrom, 0, min(contacts.sizes[chrom], 50_000_000))
    for balance in (False, True):
        found = contacts.matrix(locus, max_bins=1000, balance=balance)
        place = f"{chrom}\t0\t{locus.end}"
        method = found.normalization.split()[0] if balance and name.endswith("hic") else None
        expected = hictk.fetch(str(contacts.path), found.bin_size, place, place, method)
        np.testing.assert_allclose(found.values, np.nan_to_num(expected), rtol=1e-5)


def test_the_cooler_that_hictkpy_refuses(data):
    path = data / "formats/contacts/hg19.GM12878-MboI.matrix.2000kb.cool"
    with h5py.File(path) as file:
        rows, columns, counts = (
            file[f"pixels/{name}"][:] for name in ("bin1_id", "bin2_id", "count")
        )
    dense = np.zeros((1561, 1561))
    dense[rows, columns] = dense[columns, rows] = counts
    found = Contacts(path, assembly("hg19")).matrix(Locus("chr1", 0, 249_250_621))
    assert (found.values == dense[:125, :125]).all()


def test_the_t_cell_folder_needs_no_edits(data):
    sheet = read_sheet(data / "tcell/samples.csv").design
    assert propose([data / "tcell"]).design.libraries() == sheet.libraries()
    assert read_sheet(data / "tcell/order.tsv").design.files == sheet.libraries().files
    # Its chrM is one base longer than UCSC's.
    assert read_sizes(data / "tcell/mm9.chrom.sizes").sizes == {
        **assembly("mm9").sizes,
        "chrM": 16_300,
    }
