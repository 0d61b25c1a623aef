"""The simulator's files are ordinary, and hold what it says that they hold."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from chromview_core.assays import Counting
from chromview_core.errors import InputError
from chromview_core.genome import Locus
from chromview_core.io.annotation.genesets import read_gene_sets
from chromview_core.io.annotation.motifs import read_motifs
from chromview_core.io.annotation.sequence import fetch_sequences
from chromview_core.io.annotation.tables import read_annotation
from chromview_core.io.detect import detect
from chromview_core.io.reads.counting import count_reads
from chromview_core.io.signal.contacts import Contacts
from chromview_core.io.signal.tracks import signal_maxima
from chromview_core.runtime import Runtime
from chromview_core.sheets.sheet import read_sheet
from chromview_core.simulate import NULL, TINY, USUAL, Plan, factors, genes, peaks, simulate
from chromview_core.simulate.landscape import PIXEL, lay_out
from chromview_core.simulate.plan import DYNAMIC, TIMES

LIGHT = replace(TINY, genes=20, marks=("H3K27ac",), sequence=False, matrices=False)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("study"), replace(TINY, genes=140))


def file_of(study, kind, **which):
    return study.design.select(kind, **which).samples[0].file


def counts_of(study, assay, time, bin_size):
    path = file_of(study, "reads", assay=assay, time=time)
    return count_reads(path, study.genome, Counting(bin_size), Runtime())[0]


def contents(simulation):
    return {path.name: path.read_bytes() for path in simulation.folder.iterdir()}


def test_the_sheet_reads_back_and_each_file_is_detected_as_its_kind(study):
    sheet = read_sheet(study.sheet)
    assert sheet.design == study.design
    assert sheet.genome == str(study.sizes)
    assert str(sheet.design.lineage()) == "D0>D2>D5>Neuron,D5>Glia"
    assert [detect(sample.file).kind for sample in study.design] == [s.kind for s in study.design]


def test_a_seed_gives_the_same_bytes_at_any_thread_count(tmp_path):
    one = simulate(tmp_path / "one", LIGHT, Runtime(threads=1))
    assert contents(one) == contents(simulate(tmp_path / "two", LIGHT, Runtime(threads=3)))
    other = simulate(tmp_path / "other", replace(LIGHT, seed=1))
    assert contents(one)["ATAC_D0.bed.gz"] != contents(other)["ATAC_D0.bed.gz"]
    assert one.genome == other.genome


def test_reads_fill_the_true_peaks_but_for_a_dip_and_are_overdispersed(study):
    counts = counts_of(study, "H3K4me3", "D0", 50)
    true = study.boundaries("H3K4me3").filter(time="D0").with_columns(study.regions["type"])
    middles = (study.regions["start"] + study.regions["end"]) // 2
    true = true.with_columns(middle=middles).filter(type="promoter", dynamic="present")

    def at(position):
        places = true.select("chrom", position // 50).iter_rows()
        return np.array([counts[chrom][index - 1 : index + 1].sum() for chrom, index in places])

    flank = at(pl.col("middle") + 320)
    assert at(pl.col("middle")).mean() < 0.4 * flank.mean()
    assert at(pl.col("end") - 150).mean() > 8 * at(pl.col("end") + 250).mean()
    assert flank.var() > 1.5 * flank.mean()


def test_each_gene_starts_in_its_promoter(study):
    table, _ = read_annotation(file_of(study, "genes"), "genes", study.genome)
    tss = pl.when(strand="+").then("start").otherwise(pl.col("end") - 1)
    promoters = study.planted(table.select("chrom", start=tss, end=tss))
    assert promoters["gene"].to_list() == table["name"].to_list()
    assert table["name"].n_unique() == study.plan.genes
    assert table["exon_starts"].list.len().min() >= 2


def test_an_ambiguous_loop_has_one_true_enhancer_among_several(study):
    loops = study.pairs.group_by("loop", "set").agg(pl.len(), pl.col("true").sum())
    assert set(loops["true"]) == {1}
    assert set(loops.filter(set="init")["len"]) == {1}
    assert set(loops.filter(set="multi")["len"]) == {2, 3}
    files = study.design.select("loops").files
    called = pl.concat(read_annotation(path, "loops", study.genome)[0] for path in files)
    anchors = "chrom", "start", "end", "start2", "end2"
    assert set(called[anchors].rows()) == set(study.loops[anchors].rows())


def test_the_matrix_has_a_dot_at_each_called_loop(study):
    loops, _ = read_annotation(file_of(study, "loops", time="D0"), "loops", study.genome)
    loops = loops.filter(chrom="chr1")
    contacts = Contacts(file_of(study, "contacts", time="D0"))
    whole = Locus("chr1", 0, study.genome.sizes["chr1"])
    values = contacts.matrix(whole, max_bins=1000, balance=False).values
    pixels = zip(loops["start"] // PIXEL, loops["start2"] // PIXEL, strict=True)
    ratios = [values[a, b] / np.diagonal(values, b - a).mean() for a, b in pixels]
    assert np.median(ratios) > 2.5


def test_a_factors_motif_and_gene_set_lie_in_its_cluster(study):
    factor = factors.FACTORS[0]
    motif = read_motifs(file_of(study, "motifs"))[0]
    assert "".join("ACGT"[base] for base in motif.probabilities.argmax(axis=1)) == factor.consensus
    enhancers = study.regions.filter(type="enhancer")
    core = factor.consensus[1:]
    either = [core, core[::-1].translate(str.maketrans("ACGT", "TGCA"))]
    sequences = pl.Series(fetch_sequences(file_of(study, "sequence"), enhancers))
    holds, is_target = sequences.str.contains_any(either), enhancers["cluster"] == factor.cluster
    assert holds.filter(is_target).mean() > 3 * holds.filter(~is_target).mean() > 0
    members = read_gene_sets(file_of(study, "genesets"))[genes.gene_set_name(factor.cluster)]
    clusters = study.genes.filter(pl.col("name").is_in(members))["cluster"]
    assert (clusters == factor.cluster).mean() > 0.6


@pytest.mark.parametrize(("without", "share"), [((), 0.8), (NULL, 0.5)])
def test_one_sided_moves_favour_the_gene_body_unless_switched_off(without, share):
    plan = Plan(genes=2000, without=without)
    promoters = lay_out(plan).regions.filter(type="promoter")
    left, right = peaks.moving_sides(plan, promoters, "H3K4me3").T > 0
    into_body = (right == (promoters["strand"] == "+").to_numpy())[left != right]
    assert stats.binomtest(into_body.sum(), len(into_body), share).pvalue > 0.001


@pytest.mark.parametrize("without", [(), NULL])
def test_expression_follows_the_promoter_unless_switched_off(without):
    plan = replace(USUAL, without=without, confounded=True)
    layout = lay_out(plan)
    table = genes.gene_table(plan, layout.regions.with_columns(moving_sides=1), layout.genome)
    table = table.filter(pl.col("cluster").is_in(list(DYNAMIC)))
    first, last = (genes.expression(plan, table, "", time, 1)["TPM"] for time in (0, 3))
    planted = [DYNAMIC[name][3] - DYNAMIC[name][0] for name in table["cluster"]]
    correlation = stats.pearsonr(np.log1p(last) - np.log1p(first), planted).statistic
    assert abs(correlation) < 0.15 if without else correlation > 0.85


@pytest.mark.parametrize("changed", [0, 0.5])
def test_a_second_condition_differs_only_where_planted(tmp_path, changed):
    plan = replace(LIGHT, conditions=("WT", "KO"), changed=changed, replicates=2)
    study = simulate(tmp_path, plan)
    assert len(study.design.select("reads", assay="H3K27ac")) == 2 * 2 * len(TIMES)
    wild, knockout = (study.boundaries("H3K27ac", name) for name in plan.conditions)
    differing = set(wild.filter(wild["dynamic"] != knockout["dynamic"])["region"])
    planted = study.regions.filter(pl.col("cluster") != pl.col("second_cluster"))
    assert differing == set(planted["name"])
    assert bool(differing) == bool(changed)


def test_signal_tracks_stand_in_for_reads(tmp_path):
    study = simulate(tmp_path, replace(LIGHT, marks=(), signal="bigwig"))
    assert not study.design.select("reads")
    promoters = study.regions.filter(type="promoter")
    maxima, mean = signal_maxima(file_of(study, "signal"), study.genome, promoters)
    assert np.median(maxima) > 10 * mean > 0


@pytest.mark.parametrize("wrong", [{"seed": -1}, {"genes": 3}, {"conditions": ("a", "a")}])
def test_an_impossible_plan_is_refused(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Plan(**wrong)
