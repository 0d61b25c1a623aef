"""The corrections to the published method."""

import runpy

import numpy as np
import polars as pl
import pytest

import chromview
from chromview.queries.filters import Filter, Order, describe_changes, select_rows
from chromview.results.listings import load_listing, sources
from chromview.results.peak_words import describe_peak
from chromview.results.signal import load_signals
from chromview_core.analysis.calls import Calls
from chromview_core.analysis.patterns import PATTERNS, name_patterns
from chromview_core.chromtime.naming import name_changes
from chromview_core.dynamics import CHANGES, SURE, WORDS, q_of
from tests.chromtime.made_up import planted_peaks, write_reads, write_study

IS_CHANGE = pl.col("dynamic").cast(pl.String).is_in(CHANGES)


def call(folder, name="out", **options):
    inputs = {"samples": folder / "samples.csv", "genome": folder / "genome.sizes"}
    project = chromview.chromtime(folder / name, **(inputs | options))
    return chromview.Study.load(project).boundaries[0]


def append(path, text):
    path.write_text(path.read_text() + text)


def pile(chrom, start, end, count):
    return "".join(
        f"{chrom}\t{it}\t{it + 36}\tr\t0\t+\n" for it in np.linspace(start, end, count, dtype=int)
    )


def test_q_is_the_mean_doubt_of_all_that_are_as_sure():
    assert q_of(np.array([0.9, 1.0, 0.5, 0.9])) == pytest.approx([0.2 / 3, 0, 0.175, 0.2 / 3])


@pytest.mark.parametrize(
    ("second", "no_peak", "expands", "default", "published"),
    [
        ((5, 12), (0, 0), 0.95, "expands", "expands"),
        ((5, 12), (0, 0), 0.6, "unsure", "expands"),
        ((5, 10), (0, 0), 0.6, "unsure", "steady"),
        ((5, 10), (0, 0), 0.2, "steady", "steady"),
        ((7, 7), (0.02, 0.97), 0, "disappears", "disappears"),
        ((7, 7), (0.4, 0.6), 0, "unsure", "disappears"),
    ],
)
def test_a_change_is_named_only_if_it_is_sure(second, no_peak, expands, default, published):
    dynamics = np.tile([1.0, 0, 0], (1, 2, 2, 1))
    dynamics[0, 1, 1] = 1 - expands, expands, 0
    given = np.array([[(5, 10), second]]), np.zeros(2, int), np.array([no_peak]), dynamics
    assert [WORDS[name_changes(*given, it).word[0, 1]] for it in (False, True)] == [
        default,
        published,
    ]


def test_organelle_reads_alter_no_call(tmp_path):
    write_study(tmp_path)
    append(tmp_path / "genome.sizes", "chrM\t16299\n")
    plain = call(tmp_path, "plain")
    reads = tmp_path / "H3K4me3.D2.bed"
    append(reads, pile("chrM", 0, 16_000, len(reads.read_text().splitlines())))
    own = call(tmp_path)
    assert own.peaks.equals(plain.peaks)
    assert [it.organelle for it in own.libraries.values()] == pytest.approx([0, 0.5, 0], abs=0.01)
    assert [it.in_peaks for it in own.libraries.values()] == [
        it.in_peaks for it in plain.libraries.values()
    ]
    assert any("from organelles" in note for note in own.run.notes)
    ours, theirs = (
        load_signals(chromview.Project.open(tmp_path / it))[1] for it in ("out", "plain")
    )
    assert ours.bins("chr1") == pytest.approx(theirs.bins("chr1"))
    assert "chrM" in call(tmp_path, "paper", as_published=True).blocks["chrom"]


def test_the_blacklist_is_out_of_depth_background_and_calls(tmp_path):
    write_study(tmp_path)
    (tmp_path / "bad.bed").write_text("chr2\t150000\t152000\nchr1\t10800\t11200\n")
    append(tmp_path / "samples.csv", "bad.bed,blacklist,,\n")
    plain = call(tmp_path, "plain")
    for name in ("H3K4me3.D2.bed", "input.bed"):
        append(tmp_path / name, pile("chr2", 150_200, 151_500, 20_000))
    own = call(tmp_path)
    assert own.peaks.equals(plain.peaks)
    assert own.blocks.filter(
        pl.col("start") < 11_200, pl.col("end") > 10_800, chrom="chr1"
    ).is_empty()
    assert list(own.libraries.values())[1].blacklisted > 0.5
    assert "blacklisted regions were left out" in own.run.methods


def test_chromosomes_with_no_reads_or_a_few_strays_do_not_dilute_the_background(tmp_path):
    sheet = write_study(tmp_path)
    sheet.write_text(sheet.read_text().replace("input.bed", ""))
    plain = call(tmp_path, "plain")
    append(tmp_path / "genome.sizes", "chr3\t9000000\nchr4\t5000000\n")
    for reads in tmp_path.glob("H3K4me3.*.bed"):
        append(reads, pile("chr3", 1000, 8_000_000, 40))
    assert call(tmp_path).peaks.equals(plain.peaks)


def test_a_sample_with_only_masked_reads_is_refused(tmp_path):
    write_study(tmp_path)
    (tmp_path / "bad.bed").write_text("chr1\t0\t400000\nchr2\t0\t200150\n")
    append(tmp_path / "samples.csv", "bad.bed,blacklist,,\n")
    with pytest.raises(chromview.InputError, match="no reads outside organelles"):
        call(tmp_path)


def test_scale_factors_show_a_global_loss_and_not_a_deeper_library(tmp_path):
    sheet = write_study(tmp_path)
    write_reads(tmp_path / "H3K4me3.D5.bed", planted_peaks(2), seed=2, depth=2)
    rows = zip(sheet.read_text().splitlines(), ("scale", 1, 0.25, 0.5), strict=True)
    sheet.write_text("".join(f"{row},{scale}\n" for row, scale in rows))
    own = call(tmp_path)
    signal = own.peaks.filter(chrom="chr1")["signal"].to_numpy().reshape(-1, 3).mean(axis=0)
    assert signal / signal[0] == pytest.approx([1, 0.25, 1], rel=0.06)
    assert sum("falls" in note and "D0 → D2" in note for note in own.run.notes) == 1
    assert call(tmp_path, "again", samples=None, data_file=own.folder / "data.npz").peaks.equals(
        own.peaks
    )


def test_a_move_whose_step_is_uncertain_is_a_sure_net_change(tmp_path):
    write_study(tmp_path)
    steady = planted_peaks(0)[:19]
    for seed, (time, gain) in enumerate((("D0", 0), ("D2", 0), ("D5", 1600))):
        moving = [("chr2", it, it + 2000 + gain) for it in range(10_000, 190_000, 10_000)]
        write_reads(
            tmp_path / f"H3K4me3.{time}.bed", steady + moving, seed, 0.004 if seed == 1 else 1
        )
    own = call(tmp_path)
    last = own.peaks.filter(chrom="chr2", time="D5")
    assert (last["net"] == "expands").all()
    assert last["net_posterior"].min() > 0.95


@pytest.fixture(scope="module")
def tcell(shared, tmp_path_factory):
    order = shared / "data" / "tcell" / "order.tsv"
    project = chromview.chromtime(tmp_path_factory.mktemp("tcell"), samples=order, genome="mm9")
    return chromview.Study.load(project)


def test_tcell_changes_are_sure_and_absence_is_the_likelier(tcell):
    peaks = tcell.boundaries[0].peaks
    changes = peaks.filter(IS_CHANGE)
    assert changes["posterior"].min() >= SURE
    assert (changes["posterior"] > 0.9).sum() >= 400
    assert changes["q"].max() == pytest.approx(1 - changes["posterior"].mean())
    has_peak = pl.col("end") > pl.col("start")
    kept = peaks.filter(has_peak.any().over("block"))
    assert kept.select((has_peak == (pl.col("peak_posterior") >= 0.5)).all()).item()
    assert "disappears" not in peaks.filter(block="chr19-615-1")["dynamic"]


def test_gradual_changes_show_in_patterns_words_and_filters(tcell):
    own = tcell.boundaries[0]
    calls, times = Calls(own.peaks, own.lineage), own.lineage.times
    narrows = calls.by_time(pl.col("net") == "contracts")[:, -1]
    gradual = np.flatnonzero(narrows & ~calls.changed.any(axis=1))
    assert len(gradual) > 20
    assert "steady" not in {PATTERNS[it] for it in name_patterns(calls)[gradual]}
    rows = own.peaks.slice(gradual[0] * len(times), len(times)).to_dicts()
    assert "Overall, it contracts from" in describe_peak(rows, own.lineage)
    listing = load_listing(tcell, sources(tcell)[0])
    found = select_rows(tcell, listing, Filter(overall=(times[0], times[-1], "contracts")), Order())
    assert len(found) == narrows.sum()
    assert found["posterior"].min() >= SURE
    assert describe_changes(listing, found) == (
        f" (about {(1 - found['posterior']).sum():.0f} expected to be false)"
    )
    wide = select_rows(tcell, listing, Filter(width_change=200), Order())
    assert len(wide) <= calls.changed.any(axis=1).sum()


def test_real_noise_with_a_poor_library_gives_few_changes(shared, tmp_path):
    runpy.run_path(shared / "tools" / "scenarios.py")["make"]("real+eff60", tmp_path, 7)
    odd = pl.col("start") // 10**6 % 2 == 1
    steps = call(tmp_path).peaks.filter(odd, pl.col("time") != "T1", pl.col("dynamic") != "absent")
    assert len(steps) > 1000
    assert steps.select(IS_CHANGE.mean()).item() <= 0.01
