"""Fragments, spike-ins, duplicates and files that were cut short, from the file to the run."""

import numpy as np
import polars as pl
import pytest

from chromview import check, chromtime
from chromview.cli import main
from chromview.results.study import Study
from chromview_core.assays import Counting
from chromview_core.design import Design, Sample
from chromview_core.errors import InputError
from chromview_core.genome import Genome, Locus, assembly
from chromview_core.io.detect import detect
from chromview_core.io.headers import genome_from_headers
from chromview_core.io.reads.counting import count_reads
from chromview_core.io.reads.coverage import fragment_coverage, read_maxima
from chromview_core.sheets.proposal import propose
from chromview_core.sheets.sheet import read_sheet, write_sheet
from tests.reads.files import (
    GENOME,
    assert_same_bins,
    expected_counts,
    random_reads,
    write_alignments,
    write_text,
)
from tests.systems import pysam

CUTS = Counting(shift=5, cut_sites=True)
FLY = {"2L": 23_513_712, "4": 1_348_131, "X": 23_542_271}


def on(chrom, count):
    return [(chrom, 1000 + 50 * at, 1036 + 50 * at, "+") for at in range(count)]


def with_peak(seed):
    peak = np.random.default_rng(seed).integers(50_000, 52_000, 400).tolist()
    return sorted(random_reads(seed, 900) + [("chr1", at, at + 36, "+") for at in peak])


def run(tmp_path, *files, **cells):
    rows = (Sample(it, "reads", "H3K4me3", f"D{at}", **cells) for at, it in enumerate(files))
    return chromtime(tmp_path / "project", samples=Design(tuple(rows)), genome=GENOME)


@pytest.mark.parametrize("more", [(), (1,)])
def test_chromap_lists_fragments_unless_their_lengths_are_even(tmp_path, more):
    fragments, reads = sorted(random_reads(0, strands=".")), sorted(random_reads(1))
    trimmed = [(c, s, e - at % 2 * (at % 9), strand) for at, (c, s, e, strand) in enumerate(reads)]
    for records in (fragments, reads, trimmed):
        rows = [(*it[:3], "N", 60, it[3].replace(".", "+-"[it[1] % 2]), *more) for it in records]
        path = write_text(tmp_path / "a.bed", rows)
        assert detect(path).kind == "reads"
        assert_same_bins(count_reads(path, GENOME, CUTS)[0], expected_counts(records, CUTS))


@pytest.mark.parametrize("name", ["K27me3.fragments.bed", "K27me3.bed"])
def test_a_fourth_column_of_lengths_is_no_signal(tmp_path, name):
    fragments = sorted(random_reads(0, strands="."))
    path = write_text(tmp_path / name, [(*it[:3], it[2] - it[1]) for it in fragments])
    assert detect(path).kind == "reads"
    assert_same_bins(count_reads(path, GENOME, CUTS)[0], expected_counts(fragments, CUTS))


@pytest.mark.parametrize("form", ["bam", "bed", "fly first"])
@pytest.mark.parametrize(("host", "fly"), [("chr", ""), ("", "chr"), ("chr", "dm6_chr")])
def test_a_second_genome_is_counted_apart(tmp_path, form, host, fly):
    genome = assembly("hg38")
    sizes = {host + name: genome.sizes[f"chr{name}"] for name in ("1", "4", "X")}
    sizes |= {fly + name: size for name, size in FLY.items()} | {"chrUn_KI270302v1": 2274}
    reads = [read for at, name in enumerate(sizes) for read in on(name, 10 if at < 3 else 7)]
    if form == "bam":
        path = write_alignments(tmp_path / "a.bam", reads, sizes)
        assert list(genome_from_headers([path]).sizes) == [*list(sizes)[:3], "chrUn_KI270302v1"]
    else:
        path = write_text(tmp_path / "a.bed", reads[:: 1 if form == "bed" else -1])
    bins, report = count_reads(path, genome, Counting(100_000))
    assert {name: it.sum() for name, it in bins.items()} == {"chr1": 10, "chr4": 10, "chrX": 10}
    assert (report.records, report.spike_in) == (30, 21)


@pytest.mark.parametrize(
    ("own", "spike_in"),
    [
        ("K4_{}.target.markdup.bam", "K4_{}.spikein.sorted.bam"),
        ("K4_{}_bowtie2.bam", "K4_{}_bowtie2_spikeIn.bam"),
        ("K4_{}.hg38.bam", "K4_{}.dm6.bam"),
        ("target/K4_{}.bam", "spikein/K4_{}.bam"),
    ],
)
def test_spike_ins_in_their_own_files_offer_a_scale(tmp_path, own, spike_in):
    for folder in ("target", "spikein"):
        (tmp_path / "in" / folder).mkdir(parents=True)
    for time, count in (("D0", 100), ("D2", 400)):
        write_alignments(tmp_path / "in" / own.format(time), random_reads(count, 50))
        write_alignments(tmp_path / "in" / spike_in.format(time), on("2L", count), FLY)
    design = propose([tmp_path / "in"]).design
    assert [row.file for row in design] == [tmp_path / "in" / own.format(it) for it in ("D0", "D2")]
    write_sheet(design, tmp_path / "s.csv")
    assert main(["check", str(tmp_path / "s.csv"), "--scaled-sheet", str(tmp_path / "t.csv")]) == 0
    assert [row.scale for row in read_sheet(tmp_path / "t.csv").design] == [10_000, 2500]


def test_a_sample_that_is_named_for_having_a_spike_in_stays_a_sample(tmp_path):
    for name in ("K4_D0_spikein.bam", "K4_D0.bam", "K4_D2_spikein.bam"):
        write_alignments(tmp_path / name, random_reads(len(name), 50))
    write_alignments(tmp_path / "K4_D5.spikein.bam", on("2L", 9), FLY)
    sheet = propose([tmp_path])
    assert len(sheet.design) == 3
    assert [it.path.name for it in sheet.passed_over] == ["K4_D5.spikein.bam"]


def mostly_duplicates(path, seed):
    plain = write_alignments(path.with_suffix(".tmp"), with_peak(seed))
    with pysam.AlignmentFile(plain) as source, pysam.AlignmentFile(path, "wb", source) as target:
        for at, read in enumerate(source):
            read.is_duplicate = at % 5 > 0
            target.write(read)
    return path


@pytest.mark.parametrize(
    ("name", "cell", "keeps"),
    [("a", "", False), ("a", "keep", True), ("a_CUT&Tag", "", True), ("a_cuttag", "drop", False)],
)
def test_a_run_tells_of_duplicates_and_keeps_those_of_cut_and_tag(tmp_path, name, cell, keeps):
    files = [mostly_duplicates(tmp_path / f"{name}_{seed}.bam", seed) for seed in range(2)]
    project = run(tmp_path, *files, duplicates=cell)
    (note,) = [it for it in project.runs[-1].notes if "80% of" in it]
    assert ("were kept" in note, note.level) == (keeps, "info" if keeps else "warning")
    totals = [project.library.track(row).total for row in project.design]
    assert totals == pytest.approx([1300 if keeps else 260] * 2, abs=10)


def test_a_sample_without_a_chromosome_is_refused(tmp_path):
    whole = write_text(tmp_path / "K4_D0.bed", with_peak(0))
    cut = write_text(tmp_path / "K4_D2.bed", [it for it in with_peak(1) if it[0] == "chr1"])
    with pytest.raises(InputError, match=r"K4_D2.bed: .*nothing on chr2, unlike K4_D0"):
        run(tmp_path, whole, cut)
    assert "nothing on chr2," in check(tmp_path, GENOME)[0].errors[0]


def test_y_and_small_scaffolds_may_differ_and_an_early_end_is_pointed_out(tmp_path):
    genome = Genome("toy", {"chr1": 500_000, "chrY": 100_000, "scaffold": 2900})
    write_text(tmp_path / "K4_D0.bed", on("chr1", 9000) + on("chrY", 500) + on("scaffold", 35))
    write_text(tmp_path / "K4_D2.bed", on("chr1", 4000))
    (checked,) = check(tmp_path, genome)
    assert not checked.errors
    assert any("K4_D2.bed end at chr1:200,951" in note for note in checked.report.notes)


def sparse_course(tmp_path, starts, width, inside, outside, **options):
    """Fragments on 40 Mb: one per `inside` bases in the regions, and one per `outside` anywhere."""
    rng, rows, size = np.random.default_rng(0), [], 40_000_000
    for time in ("D0", "D2"):
        middles = [rng.integers(it, it + width, rng.poisson(width / inside)) for it in starts]
        middles = np.sort(np.r_[*middles, rng.integers(100, size - 100, size // outside)])
        path = write_text(tmp_path / f"{time}.bed", [("chr1", at - 80, at + 80) for at in middles])
        rows.append(Sample(path, "reads", "H3K27me3", time))
    genome = Genome("toy", {"chr1": size})
    return chromtime(tmp_path / "project", samples=Design(tuple(rows)), genome=genome, **options)


def test_the_bins_of_sparse_domains_follow_the_depth(tmp_path):
    starts = range(500_000, 39_000_000, 1_000_000)
    project = sparse_course(tmp_path, starts, 60_000, 500, 30_000)
    (calls,) = Study.load(project).boundaries
    assert any(f"bins are {calls.options.bin_size:,} bases" in it for it in project.runs[-1].notes)
    peaks = calls.peaks.filter(time="D0").select("start", "end").to_numpy()
    assert np.abs(peaks - [(it, it + 60_000) for it in starts]).max() <= 5000
    for options in ({"bin_size": 500}, {"as_published": True}):
        with pytest.raises(InputError, match=r"no bin is enriched.*--bin-size"):
            sparse_course(tmp_path, starts, 60_000, 500, 30_000, **options)


def test_sparse_but_sharp_peaks_keep_their_bins(tmp_path):
    project = sparse_course(tmp_path, range(10**5, 39 * 10**6, 10**5), 400, 15, 5000, mode="narrow")
    assert Study.load(project).boundaries[0].options.bin_size == 200


def test_maxima_and_drawn_coverage_keep_duplicates_as_asked(tmp_path):
    path = mostly_duplicates(tmp_path / "a.bam", 0)
    peak = pl.DataFrame({"chrom": "chr1", "start": 50_000, "end": 52_000})
    dropped, kept = (
        read_maxima(path, GENOME, peak, True, with_duplicates=it)[1] for it in ([], [path])
    )
    assert kept == pytest.approx(5 * dropped)
    pysam.index(str(path))
    where = path, GENOME, Locus("chr1", 49_000, 53_000), 10, "mean", False
    dropped, kept = (fragment_coverage(*where, keeps)[1].sum() for keeps in (False, True))
    assert kept == pytest.approx(5 * dropped, rel=0.05)
