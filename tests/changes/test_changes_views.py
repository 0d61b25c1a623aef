from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import chromview
from chromview.cli import main
from chromview.figures.browser.catalogue import study_tracks
from chromview.figures.browser.figure import locus_figure, locus_table
from chromview.figures.changes.heatmap import heatmap_figure
from chromview.figures.changes.labels import spread
from chromview.figures.description import Lines, Page
from chromview.figures.legibility import text_faults
from chromview.queries.filters import Filter, Order, select_rows
from chromview.results.change_heatmap import BY_HIGHEST, Group, build_heatmap
from chromview.results.change_words import describe_comparison
from chromview.results.listings import load_listing, sources
from chromview.workflows.panel_sources import DETAILED, course_view
from chromview.workflows.panels import panel_view
from chromview_core.genome import Locus
from tests.changes.test_changes_runs import HEADINGS, write_table
from tests.changes.tested import RISING, ROWS, planted, write_study
from tests.gui.clusters.pointing import words


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("views")
    return chromview.Study.load(chromview.run(folder / "project", write_study(folder)))


def test_the_heatmap_has_z_scores_under_the_users_names_and_expression_beside(study):
    name = study.clusters.main.name
    members = study.clusters.main.members.filter(start=0)
    renamed = replace(study, clusters=study.clusters.with_name(name, members["cluster"][0], "Late"))
    table = build_heatmap(renamed, study.changes[0]).table()
    assert set(table["name"]) == set(study.changes[0].changing()["name"])
    scores = table.select("^z_H3K27ac.*$").to_numpy()
    assert np.allclose(scores.mean(1), 0, atol=0.01) and np.allclose(scores.std(1, ddof=1), 1, 0.01)
    late = table.filter(pl.col("group").str.ends_with("Late"))
    assert len(late) >= RISING - 3 and late["z_H3K27ac_D4"].median() > 1
    assert late["z_RNA_D4"].median() > 1  # Its table has the genes in the opposite order.


def test_without_clusters_rows_go_by_their_highest_time_point(study):
    for heatmap in (
        build_heatmap(replace(study, clusters=None), study.changes[0]),
        build_heatmap(study, study.changes[0], BY_HIGHEST),
    ):
        rising = heatmap.table().filter(pl.col("start") < RISING * 5000)
        assert set(rising["group"]) == {"Highest at D4"}


@pytest.mark.parametrize(
    "panel", ["changes", "changes:RNA:Gene1,Gene2", "ma", "volcano:RNA:first_D4"]
)
def test_the_command_draws_the_panel(study, tmp_path, panel):
    file = tmp_path / "panel.svg"
    assert main(["figure", str(study.project.folder), "--panel", panel, "-o", str(file)]) == 0
    assert ("RNA" if "RNA" in panel else "H3K27ac") in file.read_text()


@pytest.mark.parametrize(
    ("panel", "cause"),
    [("ma:CTCF", "H3K27ac, RNA"), ("ma:RNA:D9", "step_D2, step_D4"), ("height-width", "reads")],
)
def test_a_panel_that_cannot_be_drawn_says_why(study, panel, cause):
    with pytest.raises(chromview.InputError, match=cause):
        panel_view(study, panel).build(Page())


def test_the_track_has_the_change_against_the_parent(study):
    table = locus_table(study, Locus("chr1", 0, 2000)).filter(track="H3K27ac change")
    assert dict(table["time", "value"].rows()) == pytest.approx({"D2": 0, "D4": 2.6}, abs=0.6)


def test_arcs_are_as_thick_as_their_loops_are_strong_and_coloured_by_change(tmp_path):
    values, starts = planted(0), np.arange(ROWS) * 50_000
    values[200], values[201] = 20, 2000
    ends = {"x1": starts, "x2": starts + 5000, "chr2": "chr1", "y1": starts + 30_000}
    loops = pl.DataFrame({"chr1": "chr1", **ends, "y2": starts + 35_000})
    loops.hstack(pl.from_numpy(values, HEADINGS)).write_csv(tmp_path / "loops.tsv", separator="\t")
    study = chromview.Study.load(chromview.changes(tmp_path / "p", table=[tmp_path / "loops.tsv"]))
    assert "changes/Loops/parent" in [it.key for it in study_tracks(study)]

    def arc(row):
        figure = locus_figure(study, Locus("chr1", starts[row], starts[row] + 40_000), Page())
        marks = (it for panel in figure.panels for it in panel.marks if isinstance(it, Lines))
        found = next(it for it in marks if it.ids is not None and row in it.ids)
        return int(found.color[0, 0]) - int(found.color[0, 2]), found.width[0]

    assert arc(0)[0] > 80 and arc(RISING)[0] < -80 and abs(arc(200)[0]) < 30
    assert arc(201)[1] > 3 * arc(200)[1]


SURE = {"log2": 2, "q": 0.01, "height": np.log2(3.1), "height_q": 0.01, "extent": 1230}
MOVES = {"extent_q": 0.01, "left": 30, "left_q": 0.9, "right": 1200, "right_q": 0.01}


@pytest.mark.parametrize(
    ("others", "strand", "sentence"),
    [
        ({}, "+", "3.1 times taller, and spreads 1.2 kb into the gene"),
        ({}, "-", "3.1 times taller, and spreads 1.2 kb upstream"),
        ({"q": 1, "height_q": 1, "right": -640}, "", "retreats 640 bp on the right"),
        ({"right_q": 0.2, "height": -1}, "+", "2.0 times lower, and widens by 1.2 kb"),
        ({"extent_q": 0.2, "height_q": 0.2}, "+", "4.0 times higher in total"),
        ({"q": 0.2, "extent_q": 0.2, "height_q": 0.2}, "+", ""),
    ],
)
def test_words_claim_only_what_is_supported(others, strand, sentence):
    assert describe_comparison(SURE | MOVES | others, strand) == sentence


def test_a_saved_course_finds_its_own_row_among_rows_of_one_name(study):
    changes = study.changes[0]
    twins = replace(changes, table=changes.table.with_columns(name=pl.lit("enhancer")))
    view = course_view(twins, 7, "A row")
    again = DETAILED[view.source](replace(study, changes=(twins,)), view.details)
    assert again.build(Page()).table.equals(twins.table[7])


def test_labels_move_apart_no_more_than_they_must():
    middles = spread(np.array([0.0, 50, 51, 80]), np.full(4, 10.0), 0, 100)
    assert middles.tolist() == [5, 45.5, 55.5, 80]


def test_run_does_what_two_time_points_allow_and_only_what_is_new(tmp_path, capsys):
    table = write_table(tmp_path / "H3K27ac.tsv", planted(0)[:, :4], HEADINGS[:4])
    assert main(["run", str(table), "-o", str(tmp_path / "p")]) == 0
    said = capsys.readouterr().err
    assert f"of {ROWS} H3K27ac regions" in said and "at least three time points" in said
    assert "Design of the changes\n  H3K27ac: D0 → D2; 2 replicates each" in said
    more = write_table(tmp_path / "ATAC.tsv", planted(1)[:, [0, 2]], ["D0", "D2"])
    notes = []
    project = chromview.run(tmp_path / "p", more, tell=notes.append)
    assert [[it["assay"] for it in run.parameters["parts"]] for run in project.runs] == [
        ["H3K27ac"], ["ATAC"],
    ]  # fmt: skip
    assert any("ATAC are ranked, but not tested" in note for note in notes)


def test_run_refuses_samples_that_allow_nothing(tmp_path):
    table = write_table(tmp_path / "H3K27ac.tsv", planted(0)[:, :2], HEADINGS[:2])
    with pytest.raises(chromview.InputError):
        chromview.run(tmp_path / "p", table)


def test_a_run_warns_when_hardly_a_region_is_steady(study, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.poisson(np.repeat(rng.lognormal(5, 1, (ROWS, 3)), 2, axis=1))
    project = chromview.changes(tmp_path / "p", table=[write_table(tmp_path / "ATAC.tsv", values)])
    assert any("Steady ones may be called" in note for note in project.runs[-1].notes)
    assert not any("Steady ones" in note for note in study.changes[0].run.notes)


def test_a_file_gets_the_means_of_rows_too_thin_to_print(study):
    heatmap = build_heatmap(study, study.changes[0])
    rows = np.repeat(np.arange(len(heatmap.names)), 40)
    many = replace(
        heatmap,
        blocks=tuple(
            replace(it, rows=it.rows[rows], scores=it.scores[rows]) for it in heatmap.blocks
        ),
        groups=tuple(replace(it, size=40 * it.size) for it in heatmap.groups),
        names=heatmap.names[rows],
    )
    few, thin = (heatmap_figure(Page(), it) for it in (heatmap, many))
    whole, averaged = (it.panels[1].marks[0].pixels for it in (few, thin))
    assert len(averaged) == 1200 and len(thin.table) == len(rows)
    assert np.allclose(averaged.mean(axis=0), whole.mean(axis=0), atol=2)


def test_thin_groups_go_in_the_legend_and_leave_the_large_ones_names_in_place(study):
    heatmap = build_heatmap(study, study.changes[0])
    sizes = [len(heatmap.names) - 20, *[1] * 20]
    groups = tuple(Group(f"Group {at}", 1, None, size) for at, size in enumerate(sizes))
    figure = heatmap_figure(Page.from_mm(89), replace(heatmap, groups=groups))
    beside, legend = (words(replace(figure, panels=[it])) for it in figure.panels[2:])
    assert "Group 0 (" in beside and "Group 10 (" in legend
    assert all((f"Group {at} (" in beside) != (f"Group {at} (" in legend) for at in range(21))


@pytest.mark.parametrize("rows", [8, None])
def test_gene_names_are_never_cut(study, rows):
    heatmap = build_heatmap(study, study.changes[0])
    if rows:
        heatmap = replace(
            heatmap,
            blocks=tuple(
                replace(it, rows=it.rows[:rows], scores=it.scores[:rows]) for it in heatmap.blocks
            ),
            groups=(replace(heatmap.groups[0], size=rows),),
            names=heatmap.names[:rows],
        )
    long = pl.format("49305{}P12Rik", pl.int_range(pl.len()) + 10)
    heatmap = replace(heatmap, names=heatmap.names.with_columns(gene=long, tss_distance=0))
    unasked, asked = (
        heatmap_figure(Page.from_mm(89), heatmap, it) for it in ([], ["4930512P12Rik"])
    )
    assert text_faults(unasked) == text_faults(asked) == []
    assert "4930512P12Rik" in words(asked)


def test_two_samples_keep_their_log2_and_go_down_only_by_twofold(tmp_path):
    table = write_table(tmp_path / "ATAC.tsv", planted(0)[:, [0, 2]], ["D0", "D2"])
    study = chromview.Study.load(chromview.changes(tmp_path / "p", table=[table]))
    fallen = build_heatmap(study, study.changes[0]).table()["centred_ATAC_D2"]
    assert fallen.median() == pytest.approx(-np.log2(6) / 2, abs=0.2)
    rows = select_rows(study, load_listing(study, sources(study)[0]), Filter(way="down"), Order())
    assert len(rows) == pytest.approx(RISING, abs=5)
