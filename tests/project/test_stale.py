import json
import shutil
from dataclasses import replace

import pytest

import chromview
from chromview.cli import main
from chromview.figures.browser.catalogue import study_tracks
from chromview.figures.locus.layout import Style, TrackArrangement, load_layout
from chromview.figures.style import project_page
from chromview.project.merging import merged_json
from chromview.results.replicate_support import load_agreement
from chromview.workflows.inputs import delete_run, import_samples
from chromview.workflows.panel_sources import arranged_locus_view
from chromview.workflows.saved_figures import (
    SavedFigure,
    SavedPanel,
    figures_to_json,
    saved_figures,
)
from chromview_core.design import Design, Sample
from chromview_core.genome import Locus
from chromview_core.simulate import TINY, simulate
from tests.changes.tested import write_study
from tests.chromtime.made_up import planted_peaks, write_reads


def edited(project, edit):
    rows = (edit(row) for row in chromview.Project.open(project.folder).design)
    return chromview.Study.load(import_samples(project.folder, Design(tuple(filter(None, rows)))))


def relabelled(project, label, names):
    def edit(row):
        old = getattr(row, label)
        parent = names.get(row.parent, row.parent)
        return replace(row, **{label: names.get(old, old)}, parent=parent)

    return edited(project, edit)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda row: replace(row, time={"D0": "D5", "D5": "D0"}.get(row.time, "D2")), "order"),
        (lambda row: replace(row, time=row.time.replace("D2", "D9")), "order"),
        (lambda row: replace(row, time=row.time.replace("D2", "D5")), "the time of"),
        (lambda row: replace(row, control=None), "the control of"),
        (lambda row: replace(row, scale=2.0), "the scale of"),
        (lambda row: replace(row, include=row.time != "D2"), "H3K4me3.D2.bed left"),
        (lambda row: row if row.time != "D2" else None, "H3K4me3.D2.bed left"),
    ],
)
def test_results_that_the_samples_contradict_are_left_out_unless_asked_for(project, edit, reason):
    study = edited(project, edit)
    assert study.boundaries == ()
    assert reason in study.stale()["001-chromtime"]
    asked = chromview.Study.load(project.folder, ["1"])
    assert asked.boundaries[0].lineage.times == ("D0", "D2", "D5")
    assert asked.stale() == study.stale()
    restored = chromview.Study.load(import_samples(project.folder, project.design))
    assert (len(restored.boundaries), restored.warnings()) == (1, [])


def test_a_plain_rename_carries_through_both_engines(tmp_path):
    plan = replace(TINY, marks=("H3K27ac",), sequence=False, matrices=False)
    made = simulate(tmp_path / "files", plan)
    chromview.chromtime(tmp_path / "p", samples=made.design, genome=made.sizes, assay="H3K27ac")
    project = chromview.timeless(tmp_path / "p", clusters=3)
    before = chromview.Study.load(project)
    relabelled(project, "time", {"Neuron": "nerve cell"})
    study = relabelled(project, "assay", {"H3K27ac": "K27ac"})
    (calls,) = study.boundaries
    assert study.stale() == {}
    assert (calls.assay, calls.run.arguments["assay"]) == ("K27ac", "K27ac")
    assert calls.lineage.times == study.clusters.lineage.times
    assert calls.lineage.times == ("D0", "D2", "D5", "nerve cell", "Glia")
    assert calls.peaks["time"].head(5).to_list() == list(calls.lineage.times)
    assert calls.peaks.drop("time").equals(before.boundaries[0].peaks.drop("time"))
    assert set(calls.libraries) == set(study.project.design.select("reads", assay="K27ac"))
    assert study.clusters.marks == ("K27ac",)
    assert "Neuron" not in " ".join(study.clusters.main.names)
    assert chromview.analyze(project.folder, ["overview"]).findings


def test_a_new_replicate_flags_the_run_and_another_assay_does_not(project, tmp_path):
    file = write_reads(tmp_path / "more.bed", planted_peaks(1), seed=7)
    for assay, expected in (
        ("ATAC", {}),
        ("H3K4me3", {"001-chromtime": "more.bed joined the samples"}),
    ):
        design = Design((*project.design, Sample(file, "reads", assay, "D2")))
        study = chromview.Study.load(import_samples(project.folder, design))
        assert (len(study.boundaries), study.stale()) == (1, expected)


def test_commands_and_the_report_say_that_an_input_has_changed(project, tmp_path, capsys):
    write_reads(tmp_path / "inputs" / "H3K4me3.D2.bed", [], seed=5)
    said = "Run 001-chromtime is stale: the content of H3K4me3.D2.bed has changed"
    folder, report = str(project.folder), tmp_path / "report.html"
    assert main(["figure", folder, "--locus", "chr2:1-9000", "-o", str(tmp_path / "a.svg")]) == 0
    assert said in capsys.readouterr().err
    assert main(["analyze", folder, "overview", "--report", str(report)]) == 0
    assert said in report.read_text() and said in capsys.readouterr().err


@pytest.mark.parametrize("name", ["summary.json", "model.json", "peaks.parquet", ""])
def test_a_damaged_run_is_named_left_out_and_can_be_deleted(project, name):
    again = chromview.chromtime(project.folder, q_value=0.01)
    path = again.run_folder(again.runs[-1]) / name
    path.write_text("{") if name else shutil.rmtree(path)
    study = chromview.Study.load(project.folder)
    assert study.run_ids == ("001-chromtime",)
    assert study.warnings()[0].startswith("Run 002-chromtime is damaged")
    with pytest.raises(chromview.InputError, match="002-chromtime is damaged"):
        chromview.Study.load(project.folder, ["2"])
    assert chromview.Study.load(delete_run(project.folder, "2")).warnings() == []


def test_two_sets_of_edits_to_saved_state_are_both_kept():
    base = {"marks": [{"at": 1}, {"at": 2}], "names": {"1": "a"}}
    mine = {"marks": [{"at": 2}, {"at": 3}], "names": {"1": "b"}}
    theirs = {"marks": [{"at": 1}, {"at": 2}, {"at": 4}], "names": {"1": "c", "2": "d"}}
    expected = {"marks": [{"at": 2}, {"at": 3}, {"at": 4}], "names": {"1": "b", "2": "d"}}
    assert merged_json(base, mine, theirs) == expected


def test_a_blacklist_that_comes_later_makes_the_run_stale(project, tmp_path):
    (blacklist := tmp_path / "avoid.bed").write_text("chr1\t0\t50000\n")
    design = Design((*project.design, Sample(blacklist, "peaks", "blacklist")))
    study = chromview.Study.load(import_samples(project.folder, design))
    assert study.stale() == {"001-chromtime": "avoid.bed joined the samples"}
    assert len(study.boundaries) == 1
    assert not chromview.Study.load(chromview.chromtime(project.folder)).stale()


def test_genes_that_come_later_make_clusters_and_expression_stale(tmp_path):
    table, expression, genes, sizes = write_study(tmp_path)
    chromview.changes(tmp_path / "p", table=[table, expression], genome=sizes)
    project = chromview.timeless(tmp_path / "p", clusters=2)
    without = project.design

    def with_genes(file):
        design = Design((*without, Sample(file, "genes")))
        return chromview.Study.load(import_samples(project.folder, design))

    assert not relabelled(project, "replicate", {"1": "a", "2": "b"}).stale().get("002-timeless")
    assert "lanes" in relabelled(project, "replicate", {"b": "a"}).stale()["002-timeless"]
    joined = "genes.gtf joined the samples"
    assert with_genes(genes).stale() == {"001-changes": joined, "002-timeless": joined}
    study = chromview.Study.load(chromview.timeless(project.folder, clusters=2))
    assert list(study.stale()) == ["001-changes"] and "promoters" in study.clusters.clusterings
    (other := tmp_path / "other.gtf").write_text(genes.read_text().replace("+", "-"))
    assert "other.gtf joined" in with_genes(other).stale()["003-timeless"]


def test_a_rename_keeps_colours_tracks_figures_and_agreement(project):
    chromview.analyze(project.folder, ["equal-depth"])
    study = chromview.Study.load(project.folder)
    agreement = load_agreement(study.project, study.boundaries[0])
    layout = TrackArrangement().restyled("signal/H3K4me3", hidden_rows=("D2",), y_max=7)
    locus = arranged_locus_view(study, [Locus("chr1", 0, 90_000)], layout, [])
    panels = (SavedPanel.of(locus, study), SavedPanel("Overview", "overview:H3K4me3"))
    project.write_state("figures", figures_to_json({"One": SavedFigure(panels)}))
    project.write_state("tracks", layout.to_json())
    project.write_state("style", {"assay": {"H3K4me3": "#123456"}, "time": {"D2": "#654321"}})
    relabelled(project, "time", {"D2": "day 2"})
    study = relabelled(project, "assay", {"H3K4me3": "K4"})
    theme = project_page(study.project).theme
    assert theme.assay("K4") == "#123456"
    assert theme.time_point("day 2", study.project.design.times) == "#654321"
    assert load_layout(project).style("signal/K4") == Style(hidden_rows=("day 2",), y_max=7)
    locus, overview = saved_figures(project)["One"].panels
    order = json.loads(locus.details)["tracks"]["order"]
    assert order == [it.key for it in study_tracks(study)] and overview.source == "overview:K4"
    assert load_agreement(study.project, study.boundaries[0]).equals(agreement)
