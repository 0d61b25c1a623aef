"""Short chromosomes are handled in bulk, which must give what each would give alone."""

import numpy as np
import polars as pl
import pytest

from chromview_core.assays import Counting
from chromview_core.batches import batches
from chromview_core.changes.counting import count_pieces
from chromview_core.chromtime.background import TimePoint
from chromview_core.chromtime.options import Options
from chromview_core.genome import Genome, is_organelle
from chromview_core.io.reads.counting import count_reads
from chromview_core.mask import Mask, are_organelles
from chromview_core.runtime import Runtime
from chromview_core.timeless.copy_number import copy_factors
from chromview_core.track_file import write_track
from chromview_core.tracks import Track


@pytest.fixture(scope="module")
def draft(tmp_path_factory):
    """Scaffolds of all lengths around a long chromosome; a third have no reads."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("draft")
    sizes = {f"s{at}": int(size) for at, size in enumerate(random.integers(40, 60_000, 400))}
    sizes |= {"s7": 40, "s8": 150, "s200": 7_000_050, "chrM": 16_000}
    counts = {
        chrom: random.poisson(0.2 * (at % 3 > 0), size // 100)
        for at, (chrom, size) in enumerate(sizes.items())
    }
    lines = [
        f"{chrom}\t{start}\t{start + 20}\t+\n"
        for chrom, own in counts.items()
        for start in np.repeat(np.arange(len(own)) * 100, own)
    ]
    random.shuffle(lines)
    (folder / "reads.bed").write_text("".join([*lines[:9], "track\t1\t2\t+\n", *lines[9:]]))
    genome = Genome("draft", sizes)
    bins, _ = count_reads(folder / "reads.bed", genome, Counting(100, 0))
    write_track(folder / "track.zip", bins, 100)
    return genome, counts, Track(folder / "track.zip")


def test_each_scaffold_comes_back_alone(draft):
    _, counts, track = draft
    assert set(track.chromosomes) == {chrom for chrom, own in counts.items() if own.any()}
    assert track.total == sum(own.sum() for own in counts.values())
    for chrom, own in counts.items():
        assert track.bins(chrom, -2, len(own) + 2).tolist() == [0, 0, *own, 0, 0]
        assert track.total_on(chrom) == own.sum()
        assert track.sum_of(chrom, np.arange(0, len(own), 2)) == own[::2].sum()


@pytest.mark.parametrize("factor", [1, 2, 7])
@pytest.mark.parametrize("order", [1, -1])
def test_scaffolds_come_back_together_in_any_order_of_the_genome(draft, factor, order):
    genome, counts, track = draft
    genome = Genome("turned", dict(list(genome.sizes.items())[::order]))
    whole = [
        own[: len(own) // factor * factor].reshape(-1, factor).sum(axis=1)
        for own in map(counts.get, genome.names)
    ]
    assert track.totals_on(genome, 100 * factor).tolist() == [own.sum() for own in whole]
    numbers = np.arange(0, len(whole), 2)
    assert (track.counts_on(genome, numbers, 100 * factor) == np.concatenate(whole[::2])).all()


def test_the_background_does_not_leak_between_scaffolds(draft):
    genome, _, track = draft
    mask = Mask({"s1": np.array([[0, 900]]), "s301": np.array([[300, 2000]])})
    options = Options(min_expected_reads=0)
    time = TimePoint([track], [track], genome, options, mask)
    assert max(len(batch.numbers) for batch in time.batches) > 100
    for batch in time.batches:
        alone = [batches(genome, np.array([it]), options.bin_size)[0] for it in batch.numbers]
        for measure in (time.counts, time.expected):
            assert (measure(batch) == np.concatenate(list(map(measure, alone)))).all()


def on_each(genome):
    """In reverse order, and past the end of the shorter ones."""
    return pl.DataFrame({"chrom": genome.names[::-1], "start": 0, "end": 3000})


def test_regions_are_counted_on_their_own_scaffolds(draft):
    genome, counts, track = draft
    mask, regions = Mask({"s1": np.array([[0, 60_000]])}), on_each(genome)
    pieces = count_pieces([[track, track]], [], regions, genome, mask, Runtime(1))
    expected = [2 * counts[it][:30].sum() * (it not in ("s1", "chrM")) for it in regions["chrom"]]
    assert pieces.counts.sum(axis=(1, 2)).tolist() == expected


def test_short_scaffolds_have_the_background_of_long_ones(tmp_path):
    genome = Genome("draft", {f"s{at}": 1500 for at in range(2000)})
    bins = np.random.default_rng(1).poisson(2, (2000, 15))
    write_track(tmp_path / "track.zip", dict(zip(genome.names, bins, strict=True)), 100)
    tracks, regions = [[Track(tmp_path / "track.zip")]], on_each(genome)[::20]
    pieces = count_pieces(tracks, [], regions, genome, Mask(), Runtime(1))
    assert pieces.rates == pytest.approx([0.02], rel=0.03)


def test_a_gain_of_copies_stays_on_its_scaffold(tmp_path):
    genome = Genome("draft", {f"s{at}": 3000 for at in range(50)})
    for name, gain in (("a", 1), ("b", 4)):
        bins = {it: np.full(30, 50.5 * (gain if it == "s9" else 1)) for it in genome.names}
        write_track(tmp_path / name, bins, 100)
    controls = [Track(tmp_path / it) for it in "ab"]
    factors = copy_factors(controls, on_each(genome), genome, Runtime(1))[::-1]
    assert factors[8:11, 1] / factors[8:11, 0] == pytest.approx([1, 4, 1], rel=0.03)


def test_names_keep_their_places_across_aliases_and_unclean_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr("chromview_core.io.reads.bed.CHUNK_BYTES", 2000)
    genome = Genome("draft", {f"chrS{at}": 1000 for at in range(900)})
    lines = [f"S{at}\t{at}\t{at + 20}\t+\n" for at in range(900)]
    lines[300:300] = ["track\t1\t2\t+\n"]
    (tmp_path / "reads.bed").write_text("".join([*lines, "# again\n", *reversed(lines)]))
    bins, _ = count_reads(tmp_path / "reads.bed", genome, Counting(100, 0))
    assert [bins[f"chrS{at}"][at // 100] for at in range(900)] == [2] * 900


def test_organelles_are_the_same_in_bulk():
    names = ("chrM", "MT", "ChrC", "chrC", "hg38_chrM", "NC_012920.1", "NC_000001.11", "s1", "Pt")
    assert are_organelles(names).tolist() == list(map(is_organelle, names))
