import gzip
from dataclasses import replace

import h5py
import numpy as np
import polars as pl
import pytest

import chromview
from chromview.cli import main
from chromview.results.listings import load_listing, sources
from chromview.workflows.inputs import import_samples
from chromview_core.analysis.significance import q_values
from chromview_core.design import Design, Sample

TIMES = ("D0", "D2", "D4")
HEADINGS = [f"{time}_rep{replicate}" for time in TIMES for replicate in (1, 2)]


def counts(seed=0, rows=600):
    """The first 60 rows are six times higher at D4."""
    rng = np.random.default_rng(seed)
    means = rng.lognormal(4.5, 0.6, (rows, 1)) * np.ones(6)
    means[:60, 4:] *= 6
    return rng.poisson(rng.gamma(50, means / 50))


def write_table(path, values, headings=HEADINGS):
    starts = np.arange(len(values)) * 5000
    places = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 800})
    places.hstack(pl.from_numpy(values, list(headings))).write_csv(path, separator="\t")
    return path


def write_sheet(folder, **columns):
    write_table(folder / "counts.tsv", columns.pop("counts", counts()))
    rows = {"file": "counts.tsv", "assay": "ATAC", "column": HEADINGS, "time": np.repeat(TIMES, 2)}
    pl.DataFrame(rows | columns).write_csv(folder / "samples.csv")
    return folder / "samples.csv"


def run(folder, **inputs):
    return chromview.Study.load(chromview.changes(folder / "project", **inputs)).changes[0]


def assert_finds_the_first(changes, count=60):
    found = changes.table["q"].to_numpy() <= 0.05
    assert found[:count].mean() > 0.9 and found[count:].sum() <= 0.15 * count


def test_the_command_writes_the_promised_files(tmp_path, capsys):
    values = counts()
    table = write_table(tmp_path / "H3K27ac.tsv", values)
    assert main(["changes", "--table", str(table), "-o", str(tmp_path / "p")]) == 0
    study = chromview.Study.load(tmp_path / "p")
    (changes,) = study.changes
    assert f"{len(changes.changing())} of 600 regions change" in capsys.readouterr().err
    written = pl.read_csv(changes.folder / "changes.tsv", separator="\t")
    promised = {f"{name}_{time}" for name in ("level", "log2") for time in TIMES}
    assert {"assay", "name", "chrom", "start", "end", "mean", "p", "q", *promised} <= {
        *written.columns
    }
    assert written["log2_D4"][:60].median() == pytest.approx(np.log2(6), abs=0.2)
    assert_finds_the_first(changes)
    exported = pl.read_csv(changes.folder / "counts.tsv", separator="\t")
    assert np.array_equal(exported[:, 4:].to_numpy(), values)
    assert not any("--trend" in note for note in changes.run.notes)
    assert "negative binomial" in changes.run.methods
    assert len(load_listing(study, sources(study)[0]).table) == 600


@pytest.mark.parametrize("kind", ["normalized", "log"])
def test_other_values_get_the_linear_model(tmp_path, kind):
    values = counts() / 7.3
    values = np.log2(values) - 4 if kind == "log" else values
    changes = run(tmp_path, table=write_table(tmp_path / "signal.tsv", values))
    assert changes.holds == kind and "linear model" in changes.run.methods
    assert changes.table["log2_D4"][:60].median() == pytest.approx(np.log2(6), abs=0.2)
    assert_finds_the_first(changes)


def test_scale_factors_show_a_global_loss(tmp_path):
    changes = run(tmp_path, samples=write_sheet(tmp_path, scale=[1.0, 1, 0.25, 0.25, 1, 1]))
    assert changes.table["log2_D2"].median() == pytest.approx(-2, abs=0.1)


def poor_chip(seed, rows=2000):
    """At D2. The first 60 rows are six times higher at D4."""
    rng = np.random.default_rng(seed)
    means = rng.lognormal(4.5, 1, (rows, 1)) * [1, 1, 0.4, 0.4, 1, 1]
    means[:60, 4:] *= 6
    return rng.poisson(rng.gamma(50, (means + np.array([20, 20, 50, 50, 20, 20])) / 50))


@pytest.mark.parametrize(
    "scaled",
    [
        lambda it: it,
        lambda it: it / it.sum(axis=0) * 1e6,
        lambda it: np.log2(it / np.median(it, axis=0) * 50),
    ],
)
def test_a_poor_chip_in_a_table_makes_no_changes(tmp_path, scaled):
    changes = run(tmp_path, samples=write_sheet(tmp_path, counts=scaled(poor_chip(4))))
    assert_finds_the_first(changes)
    by_level = changes.table.sort("mean")["log2_D2"]
    assert [by_level[:400].median(), by_level[-400:].median()] == pytest.approx([0, 0], abs=0.1)


def test_a_change_that_only_efficiency_would_make_needs_the_users_word(tmp_path):
    values = poor_chip(5)
    values[-1] = [50_000, 50_100, 50_200, 49_900, 50_050, 49_950]
    sheet = write_sheet(tmp_path, counts=values)
    careful, told = (run(tmp_path, samples=sheet, trend=it).table["q"][-1] for it in (False, True))
    assert told < 0.01 and careful > 0.05


def test_regions_that_rise_from_one_level_are_no_efficiency(tmp_path):
    rng, means = np.random.default_rng(6), np.full((600, 6), 100.0)
    means[:200, 4:] *= rng.uniform(1.2, 8, (200, 1))
    sheet = write_sheet(tmp_path, counts=rng.poisson(rng.gamma(50, means / 50)))
    found = run(tmp_path, samples=sheet).table["log2_D4"][:200].to_numpy()
    assert np.median(found - np.log2(means[:200, 4] / 100)) == pytest.approx(0, abs=0.15)


def test_normalised_values_keep_a_global_loss(tmp_path):
    values = np.random.default_rng(7).lognormal(4.5, 1, (600, 1)) * [1, 1, 0.25, 0.25, 1, 1] + 10
    values *= np.random.default_rng(8).lognormal(0, 0.1, values.shape)
    assert run(tmp_path, samples=write_sheet(tmp_path, counts=values)).table["log2_D2"].mean() < -1


def test_lanes_of_one_replicate_are_no_replicates(tmp_path):
    changes = run(tmp_path, samples=write_sheet(tmp_path, replicate=["a"] * 6))
    assert not changes.has_replicates and changes.table["q"].count() == 0
    assert np.array_equal(changes.counts["D2_a"], counts()[:, 2:4].sum(axis=1))
    assert changes.table["score"].arg_sort(descending=True)[:60].max() < 60
    assert any(note.level == "warning" and "no q" in note for note in changes.run.notes)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"batch": list("xxyyyy")}, "ATAC: batch is confounded with the change from D0"),
        ({"scale": [1, None, 1, 1, 1, 1]}, "D0_rep2 has no scale factor"),
        ({"time": ["D0"] * 6}, "nothing to compare"),
        ({"counts": counts() * [1, 1, 0, 1, 1, 1]}, "D2_rep1 has no reads"),
        ({"counts": counts()[:, [0, 1, 2, 2, 4, 5]]}, "D2_rep1 and D2_rep2 are identical"),
        ({"counts": counts(rows=5)}, "too few"),
    ],
)
def test_what_cannot_be_tested_is_refused(tmp_path, capsys, columns, cause):
    sheet = write_sheet(tmp_path, **columns)
    assert main(["changes", "-i", str(sheet), "-o", str(tmp_path / "p")]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "p" / "runs").exists()


def test_arms_share_their_start_and_follow_a_renaming(tmp_path):
    labels = {"time": ["0h"] * 2 + ["6h"] * 4, "condition": np.repeat(["", "DMSO", "drug"], 2)}
    changes = run(tmp_path, samples=write_sheet(tmp_path, **labels))
    assert (changes.table["q_interaction"][:60] <= 0.05).all()
    written = pl.read_csv(changes.folder / "changes.tsv", separator="\t")
    assert written["log2_6h"].equals(written["log2_6h_DMSO"], check_names=False)
    design = chromview.Project.open(tmp_path / "project").design
    rows = (replace(it, condition=it.condition.replace("drug", "JQ1")) for it in design)
    project = import_samples(tmp_path / "project", Design(tuple(rows)))
    renamed = chromview.Study.load(project).changes[0].table
    assert renamed["versus_q_6h_JQ1"].to_list() == changes.table["versus_q_6h_drug"].to_list()


def test_a_stated_lineage_sets_the_steps(tmp_path):
    table = run(tmp_path, samples=write_sheet(tmp_path), lineage="D4>D0,D4>D2").table
    assert table["step_log2_D2"][:60].median() < -2 and (table["log2_D4"] == 0).all()


def test_expression_is_tested_beside_the_regions(tmp_path):
    sheet = write_sheet(tmp_path)
    genes = pl.DataFrame({"gene": [f"Gene{n}" for n in range(600)]})
    genes.hstack(pl.from_numpy(counts(1), HEADINGS)).write_csv(tmp_path / "rna.tsv", separator="\t")
    rows = (f"rna.tsv,RNA,{it},{it[:2]}\n" for it in HEADINGS)
    sheet.write_text(sheet.read_text() + "".join(rows))
    project = chromview.changes(tmp_path / "p", samples=sheet)
    _, rna = chromview.Study.load(project).changes
    assert (rna.unit, rna.holds, rna.table["name"][0]) == ("genes", "counts", "Gene0")
    assert_finds_the_first(rna)
    both = pl.read_csv(project.run_folder(rna.run) / "changes.tsv", separator="\t")
    assert both["assay"].to_list() == ["ATAC"] * 600 + ["RNA"] * 600


def write_cooler(path, matrix):
    rows, columns = np.nonzero(np.triu(matrix))
    size = len(matrix)
    with h5py.File(path, "w") as file:
        file.attrs.update({"format": "HDF5::Cooler", "bin-size": 10_000})
        file["chroms/name"], file["chroms/length"] = np.array([b"chr1"]), [size * 10_000]
        file["bins/start"] = np.arange(size) * 10_000
        file["pixels/bin1_id"], file["pixels/bin2_id"] = rows, columns
        file["pixels/count"] = matrix[rows, columns]
        file["indexes/chrom_offset"] = [0, size]
        file["indexes/bin1_offset"] = np.searchsorted(rows, np.arange(size + 1))


def test_loops_are_measured_against_their_surroundings(tmp_path):
    rng, size = np.random.default_rng(2), 700
    first = np.arange(100) * 6 + 3
    second = first + 10 + np.arange(100) * 7 % 60
    distances = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    rows, matrices = ["file,assay,time", "loops.bedpe,,"], []
    for index, time in enumerate(["D0", "D0", "D2", "D2"]):
        # Contacts fall off more steeply at D2, which is no change of any loop.
        means = 20_000 / (1 + distances) ** (1.2 if time == "D0" else 1.6) * (distances < 100)
        means[first, second] *= np.where((np.arange(100) < 20) & (time == "D2"), 8, 2)
        matrices.append(rng.poisson(means))
        write_cooler(tmp_path / f"{index}.cool", matrices[-1])
        rows.append(f"{index}.cool,Hi-C,{time}")
    anchors = (
        f"chr1\t{a}0000\t{a + 1}0000\tchr1\t{b}0000\t{b + 1}0000\n"
        for a, b in zip(first, second, strict=True)
    )
    (tmp_path / "loops.bedpe").write_text("".join(anchors))
    (tmp_path / "samples.csv").write_text("\n".join(rows))
    (tmp_path / "genome.sizes").write_text(f"chr1\t{size}0000\n")
    changes = run(tmp_path, samples=tmp_path / "samples.csv", genome=tmp_path / "genome.sizes")
    assert np.array_equal(
        changes.counts[:, 7:].to_numpy().T, [it[first, second] for it in matrices]
    )
    assert changes.table["log2_D2"][:20].median() == pytest.approx(2, abs=0.2)
    assert_finds_the_first(changes, 20)


@pytest.fixture(scope="module")
def reads(tmp_path_factory):
    """Of 60 peaks, 10 are four times taller at D2 in the knockout, and 10 reach 1 kb further."""
    folder, rng = tmp_path_factory.mktemp("reads"), np.random.default_rng(3)
    rows = ["# genome=genome.sizes", "file,assay,time,condition"]
    for index, cell in enumerate(["D0,", "D2,WT", "D2,KO"] * 2):
        rate = np.full((60, 300), 0.4)
        rate[:, 100:115] += np.hanning(19)[2:-2] * 15
        if "KO" in cell:
            rate[:10, 100:115] *= 4
            rate[10:20, 115:125] += 9
        starts = np.repeat(np.arange(rate.size) * 100, rng.poisson(rate).ravel())
        lines = (f"chr1\t{at}\t{at + 36}\t+\n" for at in starts.tolist())
        (folder / f"{index}.bed").write_text("".join(lines))
        rows.append(f"{index}.bed,H3K4me3,{cell}")
    (folder / "genome.sizes").write_text("chr1\t1900000\n")
    (folder / "samples.csv").write_text("\n".join(rows))
    return folder / "samples.csv"


def test_reads_tell_taller_from_wider(reads, tmp_path):
    changes = run(tmp_path, samples=reads)
    table = changes.table.filter((pl.col("start") % 30_000).is_between(8000, 10_500))
    assert len(table) == 60
    for prefix in ("step", "versus"):
        shares = [
            (table[f"{prefix}_{name}_q_D2_KO"].to_numpy() <= 0.05).reshape(6, 10).mean(axis=1)
            for name in ("height", "right", "left")
        ]
        assert np.round(shares).tolist() == [[1, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0], [0] * 6]
    assert table["step_right_D2_KO"][10:20].median() == pytest.approx(650, rel=0.3)


def test_reads_are_counted_in_the_users_regions(reads, tmp_path):
    bed = tmp_path / "mine.bed"
    bed.write_text("chr1\t310000\t313000\tb\nchr1\t10000\t11000\ta\nchr1\t10500\t12000\tc\n")
    changes = run(tmp_path, samples=reads, regions=bed)
    places = np.loadtxt(reads.parent / "0.bed", usecols=1) + 100
    expected = [
        np.sum((places >= a) & (places < b)) for a, b in changes.counts["start", "end"].rows()
    ]
    assert sorted(changes.counts["name"]) == ["a", "b", "c"]
    assert changes.counts["D0_1"].to_list() == expected
    assert changes.table.filter(name="a")["log2_D2_KO"][0] == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize(
    ("tables", "name"), [("tcseq/*.csv", "tcseq"), ("mcf10/K27acCounts.tsv.gz", "mcf10_k27ac")]
)
def test_real_tables_agree_with_deseq2_and_edger(shared, tmp_path, tables, name):
    changes = run(tmp_path, table=sorted((shared / "data").glob(tables)))
    text = gzip.decompress((shared / "expected" / "changes" / f"{name}.tsv.gz").read_bytes())
    peers = pl.read_csv(text, separator="\t", null_values="NA")
    one, other = peers["deseq2_q"].to_numpy() <= 0.05, q_values(peers["edger_p"]) <= 0.05
    ours = changes.table["q"].to_numpy() <= 0.05
    assert ours[one & other].mean() >= 0.9 and (one | other)[ours].mean() >= 0.9
    high = changes.table["mean"] > 50
    for column in peers.filter(high).select("^log2_.*$"):
        assert np.corrcoef(column, changes.table.filter(high)[column.name])[0, 1] >= 0.98


def test_the_strongest_t_cell_peaks_do_not_all_rise(shared, tmp_path):
    folder = shared / "data" / "tcell"
    table = run(tmp_path, samples=folder / "samples.csv", genome="mm9").table
    assert table.top_k(300, by="mean")["log2_ThyDP"].median() == pytest.approx(0, abs=0.15)


def test_libraries_of_one_chromatin_do_not_change(shared, tmp_path):
    table = run(tmp_path, samples=shared / "data" / "s2" / "null.csv").table
    assert len(table) > 100 and min(table["q", "height_q", "extent_q"].min().row(0)) > 0.05


@pytest.mark.parametrize("scale", [lambda it: it, lambda it: np.log2(it + 1)])
def test_blacklisted_rows_of_a_table_never_change(tmp_path, scale):
    sheet = write_sheet(tmp_path, counts=scale(counts()))
    project = chromview.changes(tmp_path / "project", samples=sheet, genome="mm10")
    (listed := tmp_path / "blacklist.bed").write_text("chr1\t0\t100000\n")
    design = Design((*project.design, Sample(listed, "peaks", "blacklist")))
    assert chromview.Study.load(import_samples(project.folder, design)).stale()
    found = (run(tmp_path).table["q"] <= 0.05).fill_null(False)
    assert (found[:20].sum(), found[20:60].sum()) == (0, 40)
    assert found[60:].sum() <= 5
