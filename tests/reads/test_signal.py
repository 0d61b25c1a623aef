import gzip

import numpy as np
import polars as pl
import pytest

from chromview_core.errors import InputError
from chromview_core.genome import Genome, Locus
from chromview_core.io.placement import Placement
from chromview_core.io.signal import bedgraph
from chromview_core.io.signal.bigwig_locus import signal_summary
from chromview_core.io.signal.bigwig_write import write_bigwig
from chromview_core.io.signal.tracks import (
    bin_signal,
    check_signal,
    signal_maxima,
    stream_signal,
)
from tests.reads.files import (
    GENOME,
    as_text,
    assert_same_bins,
    bin_means,
    per_base,
    random_reads,
    random_signal,
    write_intervals,
    write_text,
)
from tests.systems import pyBigWig

ROWS = random_signal(0)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(bedgraph, "CHUNK_BYTES", 20_000)


def assert_holds(path, rows, bin_size=100):
    bins, report = bin_signal(path, GENOME, bin_size)
    assert_same_bins(bins, bin_means(per_base(rows), bin_size), 1e-5)
    return report


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", ["bigWig", "bigWig with NaN", "shuffled bedGraph"])
def test_means_and_maxima_equal_those_of_every_base(tmp_path, seed, form):
    rows, random = random_signal(seed, low=-20), np.random.default_rng(seed)
    if form != "bigWig":
        rows = [(*row[:3], np.nan) if random.random() < 0.05 else row for row in rows]
    if form == "shuffled bedGraph":
        path = write_text(tmp_path / "a.bg", [rows[at] for at in random.permutation(len(rows))])
    else:
        path = write_intervals(tmp_path / "a.bw", rows)
    report = assert_holds(path, rows, int(random.integers(1, 400)))
    assert report.records == sum(not np.isnan(row[3]) for row in rows)

    spans = [read[:3] for read in random_reads(seed, 3 + 200 * seed, "+.")]
    spans += [("chr2", 89_000, 95_000), rows[7][:3], ("chr1", 50, 50), ("chr9", 0, 100)]
    regions = pl.DataFrame(spans, ["chrom", "start", "end"], orient="row")
    maxima, mean = signal_maxima(path, GENOME, regions)
    bases = per_base(rows)
    expected = [bases[chrom][start:end].max() for chrom, start, end in spans[:-2]]
    np.testing.assert_array_equal(maxima, [*expected, 0, 0])
    assert mean == pytest.approx(np.concatenate(list(bases.values())).mean(dtype=float))


def test_the_mean_leaves_out_other_chromosomes(tmp_path):
    path, genome = write_intervals(tmp_path / "a.bw", ROWS), Genome("part", {"2": 90_000})
    regions = pl.DataFrame({"chrom": ["2"], "start": [0], "end": [500]})
    maxima, mean = signal_maxima(path, genome, regions)
    bases = per_base(ROWS)["chr2"]
    assert (maxima[0], mean) == (bases[:500].max(), pytest.approx(bases.mean(dtype=float)))


def test_numbers_are_read_as_python_reads_them(tmp_path):
    random = np.random.default_rng(1)
    values = random.normal(size=900) * 10.0 ** random.integers(-30, 30, 900)
    forms = ("{!r}", "{:.3f}", "{:E}", "{:g}")
    texts = [forms[at % 4].format(float(value)) for at, value in enumerate(values)] + [".5", "5."]
    rows = [("c", at, at + 1, text) for at, text in enumerate(texts)]
    parts = stream_signal(Placement(write_text(tmp_path / "a.bg", rows), None))
    found = np.concatenate([part.value for part in parts])
    np.testing.assert_array_equal(found, np.array([float(text) for text in texts], np.float32))


@pytest.mark.parametrize(
    "text",
    [
        'browser hide all\ntrack type=bedGraph name="a b"\n' + as_text(ROWS, " "),
        "\ufeffchr;start;end;value\r\n"
        + as_text(ROWS, ";").replace(".", ",").replace("\n", "\r\n"),
        "score\tchrom\tstart\tend\n" + as_text([(row[3], *row[:3]) for row in ROWS]),
        as_text([(*row[:3], "name", row[3]) for row in ROWS]),
    ],
    ids=["track lines", "Excel", "columns by name", "BED5"],
)
def test_messy_bedgraph(tmp_path, text):
    (tmp_path / "a.gz").write_bytes(gzip.compress(text.encode()))
    assert_holds(tmp_path / "a.gz", ROWS)


def test_wig_is_one_based_and_its_steps_run_on_across_chunks(tmp_path):
    values = np.random.default_rng(2).random(8000).round(4).tolist()
    (tmp_path / "a.wig").write_text(
        "track type=wiggle_0\nvariableStep chrom=1 span=5\n1\t2.5\n101 -1\n"
        "fixedStep chrom=1 start=1e+05 step=10 span=4\n"
        + as_text([[value] for value in values])
        + "track type=wiggle_0\n# next\nvariableStep  chrom=chr2\n7 3\n9 NA\n"
    )
    rows = [("chr1", 0, 5, 2.5), ("chr1", 100, 105, -1), ("chr2", 6, 7, 3)]
    rows += [("chr1", 99_999 + 10 * at, 100_003 + 10 * at, v) for at, v in enumerate(values)]
    report = assert_holds(tmp_path / "a.wig", rows, 1)
    assert (report.format, report.dropped) == ("wig", {"without a value": 1})


def test_bigwig_steps(tmp_path):
    file = pyBigWig.open(str(tmp_path / "a.bw"), "w")
    file.addHeader(list(GENOME.sizes.items()))
    file.addEntries("chr1", [5, 50], values=[1.0, 2.0], span=10)
    file.addEntries("chr2", 100, values=[3.0, 4.0], span=10, step=30)
    file.close()
    rows = [("chr1", 5, 15, 1), ("chr1", 50, 60, 2), ("chr2", 100, 110, 3), ("chr2", 130, 140, 4)]
    assert_holds(tmp_path / "a.bw", rows, 1)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("chr1\t0\t9\t1\nchr1\t9\t20\thigh\nchr1\t20\t30\t1\n", 2, "not a number"),
        ("chr1\t0\t9\t1\nchr1\t9\t20\t1e+99\n", 2, "not finite"),
        ("chr\tstart\tend\tvalue\nchr1\t0\t9\t1\n#\nchr1\t5\t20\t1\n", 4, "overlaps"),
        ("track a\nchr1\t0\t9\t1\ntrack b\nchr1\t0\t9\t2\n", 3, "more than one track"),
        ("fixedStep chrom=chr1 step=1\n1\n", 1, "needs `start=`"),
        ("variableStep span=2\n1 1\n", 1, "no `chrom=`"),
        ("track\nvariableStep chrom=chr1\n5 1\n0 1\n", 4, "positions run from 1"),
        ("5 1\nvariableStep chrom=chr1\n5 1\n", 1, "before any wig declaration"),
        ("variableStep chrom=chr1\n5 1\nvariableStep chrom=chr2\n6\n", 4, "value .* is missing"),
        ("track type=bedGraph\n", None, "no signal"),
    ],
)
def test_bad_signal_is_named(tmp_path, text, line, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=cause) as caught:
        check_signal(tmp_path / "a.txt", GENOME)
    assert caught.value.line == line


def test_a_bigwig_of_another_assembly_is_refused(tmp_path):
    path, other = write_intervals(tmp_path / "a.bw", ROWS), Genome("other", {"chr1": 300_000})
    for read in (check_signal, lambda *given: signal_summary(*given, Locus("chr1", 0, 99), 9)):
        with pytest.raises(InputError, match=r"200,050 bases long in the file, but 300,000"):
            read(path, other)


def test_a_cut_bigwig_is_refused_and_a_damaged_one_never_crashes(tmp_path):
    whole, path = write_intervals(tmp_path / "a.bw", ROWS).read_bytes(), tmp_path / "b.bw"
    random, refused = np.random.default_rng(3), 0
    for size in (10, 100, len(whole) // 3, len(whole) - 500):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match="truncated"):
            check_signal(path)
    for at in [*range(4, 500, 7), *random.integers(500, len(whole), 60)]:
        path.write_bytes(whole[:at] + b"\xfe" * 3 + whole[at + 3 :])
        try:
            signal_summary(path, GENOME, Locus("chr1", 0, 100_000), 50)
            assert_holds(path, ROWS)
        except InputError:
            refused += 1
    assert refused > 20


@pytest.mark.parametrize("statistic", ["mean", "max"])
@pytest.mark.parametrize(("start", "end"), [(-50, 700), (20_001, 70_000), (199_000, 201_000)])
def test_summary_is_exact_when_zoomed_in(tmp_path, statistic, start, end):
    rows = [(*row[:3], np.nan) if at % 9 == 0 else row for at, row in enumerate(ROWS)]
    path, genome = write_intervals(tmp_path / "track", rows), Genome("ensembl", {"1": 200_050})
    edges, values = signal_summary(path, genome, Locus("1", start, end), 300, statistic)
    assert edges[0] <= max(0, start) and edges[-1] >= end
    bases = np.pad(per_base(rows)["chr1"], (0, 2000))[edges[0] : edges[-1]].astype(float)
    np.testing.assert_allclose(values, getattr(bases.reshape(len(values), -1), statistic)(axis=1))


def test_summary_keeps_a_spike_and_counts_gaps_when_zoomed_out(tmp_path):
    genome = Genome("long", {"chr1": 5_000_000, "chr2": 1000})
    rows = [
        ("chr1", at, at + 100, 90.0 if at == 2_000_000 else 1.0) for at in range(0, 5_000_000, 400)
    ]
    path, locus = (
        write_intervals(tmp_path / "a.bw", rows, {"chr1": 5_000_000}),
        Locus("chr1", 0, 5_000_000),
    )
    assert signal_summary(path, genome, locus, 100, "max")[1].max() == 90
    assert np.median(signal_summary(path, genome, locus, 100)[1]) == pytest.approx(0.25, rel=0.05)
    assert not signal_summary(path, genome, Locus("chr2", 0, 500), 100)[1].any()
    assert signal_summary(write_text(tmp_path / "a.bg", rows), genome, locus, 100) is None


def test_written_bigwig_is_read_back(tmp_path):
    bins = dict(reversed(bin_means(per_base(ROWS), 2).items()))
    write_bigwig(tmp_path / "a.bw", GENOME, bins, 2)
    file = pyBigWig.open(str(tmp_path / "a.bw"))
    assert file.chroms() == GENOME.sizes
    for chrom in ("chr1", "chr2"):
        values = np.nan_to_num(file.values(chrom, 0, GENOME.sizes[chrom]))
        np.testing.assert_array_equal(values, np.repeat(bins[chrom].astype(np.float32), 2))
    write_bigwig(tmp_path / "empty.bw", GENOME, {}, 100)
    assert not bin_signal(tmp_path / "empty.bw", GENOME, 100)[0]["chr1"].any()
    with pytest.raises(OSError, match="No such file"):
        write_bigwig(tmp_path / "absent" / "a.bw", GENOME, bins, 2)


def test_fixed_steps_take_the_quick_way(tmp_path, monkeypatch):
    monkeypatch.delattr(bedgraph.Scanner, "_scan_unclean")
    (tmp_path / "a.wig").write_text("fixedStep chrom=chr1 start=1 step=10\n1.5\n\n2\n", "utf-8")
    (signal,) = stream_signal(Placement(tmp_path / "a.wig", None))
    assert signal.value.tolist() == [1.5, 2]
