import random
import sys
import time

import h5py
import numpy as np
import polars as pl
import psutil
import pytest

from chromview import check
from chromview_core import hictk
from chromview_core.errors import InputError
from chromview_core.genome import Genome, Locus
from chromview_core.io.annotation import sequence
from chromview_core.io.annotation.genesets import read_gene_sets
from chromview_core.io.annotation.motifs import jaspar_motifs, read_motifs
from chromview_core.io.headers import genome_from_headers
from chromview_core.io.signal.contacts import Contacts

ROWS = "0.5 0.5 0 0\n0 0.25 0 0.75\n"


@pytest.mark.parametrize(
    "text",
    [
        ">MA1.1 X\nA [ 2 0 ]\nC [ 2 1 ]\nG [ 0 0 ]\nT [ 0 3 ]\n",
        ">MA1.1\tX\r\n2 0\r\n2 1\r\n0 0\r\n0 3\r\n",
        f"MEME version 4\n\nMOTIF MA1.1 X\nletter-probability matrix: w= 2\n{ROWS}URL x\n",
        f">AT\tX/ChIP/Homer\t6.5\n{ROWS}",
    ],
)
def test_every_format_gives_the_same_motif(write, text):
    (motif,) = read_motifs(write("a.txt", text))
    assert motif.name == "X"
    assert motif.probabilities.tolist() == [[0.5, 0.5, 0, 0], [0, 0.25, 0, 0.75]]


def test_a_motif_cut_short_is_an_error(write):
    with pytest.raises(InputError, match="line 3: the motif has 2 rows, not 9"):
        read_motifs(write("a", f"MEME version 4\nMOTIF m\nletter-probability matrix: w= 9\n{ROWS}"))


def test_built_in_motifs():
    gata = next(motif for motif in jaspar_motifs() if motif.name == "GATA2")
    consensus = "".join("ACGT"[base] for base in gata.probabilities.argmax(axis=1))
    assert "GATAA" in consensus or "TTATC" in consensus


def test_gene_sets(write):
    assert read_gene_sets(write("a.gmt", "A\thttp://x\tx\ty\t\r\nB b\t\tz,1.0\n")) == {
        "A": ["x", "y"],
        "B b": ["z"],
    }
    for text in (
        "Gata3\nTcf7\nGata3\n",
        "Gene\nGata3\nTcf7\n",
        '"","x"\n"1","Gata3"\n"2","Tcf7"\n',
    ):
        assert read_gene_sets(write("up.txt", text)) == {"up": ["Gata3", "Tcf7"]}


@pytest.mark.parametrize("seed", range(8))
def test_fasta_gives_the_slices_of_its_sequences(write, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(sequence, "_BLOCK_BYTES", rng.randint(1, 200))
    bases = {name: "".join(rng.choices("ACGTacgtN", k=300)) for name in ("1", "2", "MT")}
    width, end = rng.choice([7, 60, 999]), rng.choice(["\n", "\r\n"])
    text = "".join(
        f">{name} a>b{end}" + "".join(dna[at : at + width] + end for at in range(0, 300, width))
        for name, dna in bases.items()
    )
    path = write(rng.choice(["g.fa", "g.fa.gz"]), text)
    names = {"chr1": "1", "chrM": "MT", "chr9": ""}
    places = [(chrom, start := rng.randrange(290), start + 40) for chrom in [*names] * 4]
    regions = pl.DataFrame(places, ["chrom", "start", "end"], orient="row")
    expected = [bases.get(names[chrom], "")[start:end].upper() for chrom, start, end in places]
    assert sequence.fetch_sequences(path, regions) == expected
    assert list(path.parent.iterdir()) == [path]
    with pytest.raises(InputError, match=r"300 .* 400"):
        sequence.fetch_sequences(path, regions, genome=Genome("toy", {"chr1": 400}))


@pytest.fixture(params=["cool", "hic"])
def matrix(request, tmp_path):
    """A file of two chromosomes of 20 and 10 bins, and its dense matrix."""
    upper = np.triu(np.random.default_rng(0).poisson(2, (30, 30)))
    rows, columns = np.nonzero(upper)
    path = tmp_path / f"a.{request.param}"
    pixels = {"bin1_id": rows, "bin2_id": columns, "count": upper[rows, columns]}
    lists = {name: values.tolist() for name, values in pixels.items()}
    hictk.write(str(path), {"1": 1950, "2": 1000}, 100, lists)
    return path, upper + np.triu(upper, 1).T


def test_a_matrix_gives_the_genome_where_no_other_file_does(matrix, write):
    assert genome_from_headers([matrix[0]]).sizes == {"1": 1950, "2": 1000}
    reads = write("a.sam", "@SQ\tSN:chr1\tLN:1950\n")
    assert genome_from_headers([matrix[0], reads]).sizes == {"chr1": 1950}
    with pytest.raises(InputError, match=r"1,950.*1,951"):
        genome_from_headers([matrix[0], write("b.sam", "@SQ\tSN:chr1\tLN:1951\n")])


def test_any_window_of_a_matrix(matrix):
    path, dense = matrix
    contacts, rng = Contacts(path), random.Random(0)

    def window():
        chrom, offset, count = rng.choice([("chr1", 0, 20), ("chr2", 20, 10)])
        first, last = sorted(rng.sample(range(count + 1), 2))
        return Locus(chrom, first * 100 + 5, last * 100), slice(offset + first, offset + last)

    for _ in range(30):
        (rows, down), (columns, across) = window(), window()
        assert (contacts.matrix(rows, columns).values == dense[down, across]).all()
    coarse = contacts.matrix(Locus("chr1", 0, 2000), max_bins=5)
    assert coarse.bin_size == 400
    assert (coarse.values == dense[:20, :20].reshape(5, 4, 5, 4).sum(axis=(1, 3))).all()
    assert not contacts.matrix(Locus("chrY", 0, 500)).values.any()
    with pytest.raises(InputError, match=r"1,950.*5,000"):
        Contacts(path, Genome("toy", {"chr1": 5000}))


@pytest.mark.parametrize("matrix", ["cool"], indirect=True)
def test_balanced_coolers_have_no_nan(matrix, write):
    path, dense = matrix
    weights = np.r_[np.nan, np.linspace(0.5, 1, 29)]
    with h5py.File(path, "r+") as file:
        file["bins/weight"] = weights
    found = Contacts(path).matrix(Locus("1", 0, 1950))
    assert found.normalization == "balanced"
    assert found.values == pytest.approx(
        np.nan_to_num(dense * np.outer(weights, weights))[:20, :20]
    )
    with h5py.File(path, "r+") as file:
        file["bins/weight"][:] = np.nan
    assert (Contacts(path).matrix(Locus("1", 0, 1950)).values == dense[:20, :20]).all()
    with pytest.raises(InputError, match="truncated"):
        Contacts(write("cut.cool", path.read_bytes()[:3000]))


def test_matrices_are_read_elsewhere_by_a_process_that_rests_and_is_replaced(matrix):
    path, server = str(matrix[0]), psutil.Process(hictk._WORKER.process.pid)
    assert "hictkpy" not in sys.modules
    busy = sum(server.cpu_times()[:2])
    time.sleep(0.3)
    assert sum(server.cpu_times()[:2]) - busy < 0.03
    server.kill()
    with pytest.raises(RuntimeError):
        hictk.count_pixels(path, 100)
    assert hictk.count_pixels(path, 100) == np.count_nonzero(np.triu(matrix[1]))


def test_a_matrix_may_be_named_with_one_of_its_resolutions(matrix, write):
    address = f"{matrix[0]}::/resolutions/100"
    assert check(address)[0].report.kind == "contacts"
    assert check(write("s.csv", f"file,time\n{address},0h\n"))[0].design.files == (matrix[0],)
