"""Lineages, genomes, the count store and the runtime."""

import pickle
import threading
from pathlib import Path

import numpy as np
import pytest

from chromview_core.design import Design, Sample
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.lineage import Lineage, order_times
from chromview_core.runtime import Runtime, ahead
from chromview_core.safe_text import distinct_file_names, file_name
from chromview_core.track_file import write_track
from chromview_core.tracks import Track


@pytest.mark.parametrize(
    ("given", "ordered"),
    [
        ("D0 D10 D2", "D0 D2 D10"),
        ("10h 30min 2h 0", "0 30min 2h 10h"),
        ("day_3 48hr 1wk", "48hr day_3 1wk"),
        ("E14.5 E9.5", "E9.5 E14.5"),
        ("P7 E18", "P7 E18"),
        ("naive D10 D2", "naive D10 D2"),
        ("DN3 DN1", "DN3 DN1"),
    ],
)
def test_labels_sort_only_if_all_are_times(given, ordered):
    assert order_times(given.split()) == tuple(ordered.split())


def test_a_branched_lineage():
    text = "CMP>MEP>EryA,CMP>GMP>GN,GMP>Mono"
    lineage = Lineage.parse(text)
    assert (lineage.parents, str(lineage)) == ((-1, 0, 1, 0, 3, 3), text)
    assert str(lineage.restricted_to(["CMP", "EryA", "GN"])) == "CMP>EryA,CMP>GN"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("A>B>A", "cycle"), ("A>B,C>B", "two parents"), ("A>B,C>D", "one start"), ("A>>B", "empty")],
)
def test_a_lineage_that_is_no_tree_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Lineage.parse(text)


def test_each_library_counts_once():
    reads = Sample(Path("a.bam"), "reads", "H3K27ac", "D0", control=Path("c.bam"))
    only_signal = Sample(Path("b.bw"), "signal", "H3K27ac", "D1")
    others = [Sample(Path("a.bw"), "signal", "H3K27ac", "D0"), Sample(Path("c.bam"), "reads")]
    assert Design((reads, reads, *others, only_signal)).libraries().samples == (reads, only_signal)


def test_chromosome_aliases():
    genome = Genome("g", dict.fromkeys(["chr1", "chrM", "2", "chr2", "omosomeX"], 10))
    resolved = [genome.resolve(name) for name in ("1", "MT", "chr2", "2", "ChromosomeX")]
    assert resolved == ["chr1", "chrM", "chr2", "2", None]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    counts = np.random.default_rng(0).poisson(0.3, 300_007).astype(np.int32)
    counts[70_000:140_000], counts[250_001], counts[-1] = 0, 100_000, 9
    path = tmp_path_factory.mktemp("track") / "track.zip"
    write_track(path, {"a": counts, "empty": np.zeros(50, np.int32)}, 100)
    return counts, pickle.loads(pickle.dumps(Track(path)))


def test_a_track_gives_back_its_counts_at_coarser_bins(stored):
    counts, track = stored
    assert (track.bins("a") == counts).all()
    for factor in (2, 5, 50):
        whole = counts[: len(counts) // factor * factor].reshape(-1, factor).sum(axis=1)
        assert (track.counts("a", 100 * factor, len(whole)) == whole).all()
        assert track.totals_on(Genome("", {"a": 30_000_700}), 100 * factor) == [whole.sum()]
    assert not track.summarize("empty", 0, 5000, 10)[1].any()


@pytest.mark.parametrize("span", [500, 300_000, 9_000_000, 25_000_000])
def test_summaries_are_exact_at_every_zoom(stored, span):
    counts, track = stored
    start = 25_000_300 - span
    for statistic, reduce in (("mean", np.mean), ("max", np.max)):
        edges, values = track.summarize("a", start, start + span, 200, statistic)
        assert edges[0] <= start
        assert edges[-1] >= start + span
        bins = counts[edges[0] // 100 : edges[-1] // 100].reshape(len(values), -1)
        np.testing.assert_allclose(values, reduce(bins, axis=1))


def test_the_first_failure_among_threads_is_the_one_raised():
    def work(item, runtime):
        if item == 1:
            raise InputError("the cause")
        for _ in range(10**7):
            runtime.report("waiting")

    with pytest.raises(InputError, match="the cause"):
        Runtime(threads=2).distribute(work, range(5), "working")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Sox2 +/+", "Sox2_+_+"),
        ("Sox2 −/−", "Sox2_-_-"),
        ("E14.5", "E14.5"),
        ("chr1:1,000-2,000", "chr1_1000-2000"),
        ("../a\\b?.", "a_b"),
        ("nul.bed", "_nul.bed"),
        ("*", "unnamed"),
        ("é" * 200, "é" * 50),
    ],
)
def test_file_names_are_portable_and_readable(text, name):
    assert file_name(text) == name


def test_file_names_differ_in_more_than_case():
    assert distinct_file_names(["+/+", "+/-", "-/-"]) == ["+_+", "+_-", "-_-"]
    assert distinct_file_names(["wt", "WT"]) == ["1_wt", "2_WT"]


@pytest.mark.parametrize("threads", [1, 2])
def test_work_ahead_keeps_its_order_and_its_error_and_ends_when_left(threads):
    ended = []

    def numbers():
        try:
            yield from range(3)
            raise InputError("the fourth is bad")
        finally:
            ended.append(True)

    given = ahead(numbers(), threads)
    assert [next(given) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(InputError, match="fourth"):
        next(given)
    before, left = set(threading.enumerate()), ahead(numbers(), threads)
    next(left)
    left.close()
    assert len(ended) == 2 and set(threading.enumerate()) <= before
