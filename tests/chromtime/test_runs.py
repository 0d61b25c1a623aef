import gzip
import pickle
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

import chromview
from chromview.cli import main
from chromview.workflows import subset_calls
from chromview.workflows.warmup import warm_up
from tests.chromtime.made_up import planted_peaks, write_reads, write_study


@pytest.fixture
def study(tmp_path, monkeypatch):
    write_study(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


READS = "-a H3K4me3.D0.bed H3K4me3.D2.bed H3K4me3.D5.bed -g genome.sizes"
SHEET = "-i samples.csv -g genome.sizes"


def run(arguments, output="out"):
    assert main(["chromtime", *shlex.split(arguments), "-o", output]) == 0
    return chromview.Study.load(output).boundaries


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def story(calls, position):
    """The rows of the block on chr2 around a position."""
    near = (pl.col("chrom") == "chr2") & (pl.col("start") < position) & (pl.col("end") > position)
    return calls.peaks.filter(pl.col("block") == calls.blocks.filter(near)["block"].item())


@pytest.mark.parametrize("options", ["", "-c input.bed", "-m punctate", "-m broad -b 200"])
def test_planted_dynamics_are_called(study, options):
    (calls,) = run(f"{READS} {options}")
    assert calls.lineage.times == ("D0", "D2", "D5")
    expanding, contracting = story(calls, 21_000), story(calls, 54_000)
    assert expanding["end"].to_list() == [22_000, 23_000, 24_000]
    assert expanding["left"].to_list() == ["present", "steady", "steady"]
    assert expanding["right_move"].to_list() == [None, 1000, 1000]
    assert contracting["left"].to_list() == ["present", "contracts", "contracts"]
    assert story(calls, 81_000)["dynamic"].to_list() == ["absent", "appears", "steady"]
    assert story(calls, 111_000)["dynamic"].to_list() == ["present", "disappears", "absent"]
    assert calls.peaks.filter(chrom="chr1", time="D5")["dynamic"].unique().to_list() == ["steady"]
    assert all(0.5 < it.in_peaks < 0.7 for it in calls.libraries.values())


def test_the_originals_files_are_where_pipelines_expect_them(study):
    run(f"{READS} -p run --output-signal-files")
    text = gzip.decompress(
        (study / "out/run.H3K4me3.D2.ChromTime_timepoint_predictions.bed.gz").read_bytes()
    )
    assert text.decode().splitlines()[-3:-1] == [
        "chr2\t20000\t23000\tchr2-1-1#S-S/E-E\t1000\t.\t20000\t23000\t255,0,0",
        "chr2\t51000\t55000\tchr2-2-1#C-C/S-S\t1000\t.\t51000\t55000\t0,0,255",
    ]
    assert text.endswith(b"90,90,90\n")

    def lines(suffix):
        text = gzip.decompress((study / f"out/run_H3K4me3.D0.{suffix}.gz").read_bytes()).decode()
        return [line.split() for line in text.splitlines() if not line.startswith("fixedStep")]

    counts, expected, rpkm = (
        [float(value) for (value,) in lines(f"{it}.wig")]
        for it in ("READ_COUNTS", "EXPECTED", "RPKM")
    )
    assert sum(counts) == len((study / "H3K4me3.D0.bed").read_text().splitlines())
    assert len(expected) == len(counts)
    assert sum(rpkm) * 0.2 == pytest.approx(1e6, rel=1e-3)
    bins = {(chrom, int(start)) for chrom, start, _ in lines("significant_bins.bed")}
    assert bins == {
        (it, at) for it, start, end in planted_peaks(0) for at in range(start, end, 200)
    }
    blocks = next(study.glob("out/runs/*/blocks.bed")).read_text().splitlines()
    assert lines("block_boundaries.bed") == [line.split() for line in blocks]


def test_broad_is_a_flag_too(study):
    (calls,) = run(f"{READS} --broad")
    assert (calls.options.mode, calls.options.bin_size) == ("broad", 500)


def test_one_time_point(study):
    (calls,) = run("-a H3K4me3.D0.bed -g genome.sizes")
    found = calls.peaks.filter(dynamic="present").select("chrom", "start", "end").rows()
    assert found == planted_peaks(0)


def test_listed_files_keep_their_order_even_if_named_like_times(study):
    (calls,) = run("-a H3K4me3.D5.bed H3K4me3.D0.bed -g genome.sizes")
    assert story(calls, 21_000)["dynamic"].to_list() == ["present", "contracts"]


def test_a_branch_is_compared_with_its_parent(study):
    rows = ["file,assay,time,parent", "H3K4me3.D2.bed,m,root,"]
    rows += ["H3K4me3.D5.bed,m,wide,root", "H3K4me3.D0.bed,m,narrow,root"]
    (study / "samples.csv").write_text("\n".join(rows))
    (calls,) = run(SHEET)
    assert story(calls, 21_000)["right_move"].to_list() == [None, 1000, -1000]


def test_the_same_bytes_at_any_thread_count(study):
    for threads in (1, 5):
        run(f"{SHEET} -t {threads} -n 10 --seed 3", f"out{threads}")
    for folder in ("runs", "data"):
        assert contents(study / "out1" / folder) == contents(study / "out5" / folder)


def test_replicates_are_pooled_and_conditions_are_not(study):
    rows = ["file,assay,time,replicate,condition"]
    for time in range(2):
        for replicate, condition in ("1a", "2a", "1b", "2b"):
            name = f"{condition}{time}{replicate}.bed"
            peaks = planted_peaks(time if condition == "a" else 0)
            write_reads(study / name, peaks, seed=len(rows), depth=int(replicate) / 2)
            rows.append(f"{name},H3K4me3,D{time},{replicate},{condition}")
        joined = [(study / f"a{time}{replicate}.bed").read_text() for replicate in "12"]
        (study / f"D{time}.bed").write_text("".join(joined))
    (study / "samples.csv").write_text("\n".join(rows))
    both = run(SHEET)
    assert both[0].peaks.equals(run("-a D0.bed D1.bed -g genome.sizes", "joined")[0].peaks)
    assert (both[0].folder / "D0.D1.ChromTime_timepoint_predictions.bed.gz").exists()
    assert len(both[0].libraries) == 4

    project, runtime = chromview.Project.open("out"), chromview.Runtime()
    again = subset_calls.call_replicates(project, both[0], runtime, equal_depth=True)
    assert [t["dynamic"].equals(both[0].peaks["dynamic"]) for t in again.values()] == [True, True]
    alone, width = subset_calls.call_times_alone(both[0], runtime), pl.col("end") - pl.col("start")
    assert alone.select(width).equals(both[0].peaks.select(width))


@pytest.mark.parametrize(
    ("assay", "options", "chosen"),
    [
        ("H3K27me3", "", ("broad", 500, 100, True)),
        ("H3K27me3", "-b 200 --no-merge-peaks", ("broad", 200, 100, False)),
        ("ATAC-seq", "", ("punctate", 200, 5, False)),
        ("DNase", "", ("punctate", 200, 0, False)),
        ("H3K27me3", "-m narrow", ("narrow", 200, 100, False)),
    ],
)
def test_the_assay_picks_the_mode_and_options_beat_it(study, capsys, assay, options, chosen):
    (study / "samples.csv").write_text(f"file,assay,time\nH3K4me3.D0.bed,{assay},D0\n")
    used = run(f"{SHEET} {options}")[0].options
    assert (used.mode, used.bin_size, used.shift, used.merge_peaks) == chosen
    assert f"{chosen[0]} mode" in capsys.readouterr().err


def test_a_time_point_without_enrichment_is_named_and_has_no_peaks(study, capsys):
    write_reads(study / "H3K4me3.D2.bed", [], seed=7)
    (calls,) = run(SHEET)
    assert "D2 shows no enrichment" in capsys.readouterr().err
    assert story(calls, 21_000)["dynamic"].to_list() == ["present", "disappears", "appears"]
    assert story(calls, 21_000)["end"].to_list()[::2] == [22_000, 24_000]


def test_a_growing_domain_comes_out_whole(study):
    (study / "genome.sizes").write_text("chr1\t400000\nchr2\t200150\nchr3\t30000000\n")
    spans = [(1_500_000 - half, 1_500_000 + half) for half in (0, 250_000, 1_000_000)]
    for index, (time, span) in enumerate(zip(("D0", "D2", "D5"), spans, strict=True)):
        domain = [("chr3", *span) if index else ("chr3", 9_000_000, 9_000_050)]  # Else: cut short.
        write_reads(study / f"H3K4me3.{time}.bed", planted_peaks(index) + domain, index, 0.15)
    domain = run(f"{READS} -m broad")[0].peaks.filter(chrom="chr3")
    assert domain["dynamic"].to_list() == ["absent", "appears", "expands"]
    assert domain.select("start", "end").rows()[1:] == spans[1:]


def test_model_and_data_files_repeat_a_run(study):
    (first,) = run(SHEET)
    folder = first.folder.as_posix()
    files = f"--data-file {folder}/data.npz --model-file {folder}/model.json"
    assert run(f"{files} --skip-training", "again")[0].peaks.equals(first.peaks)
    assert main(shlex.split(first.run.command)[1:]) == 0
    assert chromview.Study.load("out").boundaries[0].peaks.equals(first.peaks)


def test_a_copy_refits_without_its_inputs(study, capsys):
    (first,) = run(SHEET)
    shutil.move(study / "out", study / "moved")
    for path in study.glob("*.bed"):
        path.unlink()
    assert run("-m broad", "moved")[0].options.bin_size == 500
    assert run(SHEET, "moved")[0].peaks.equals(first.peaks)
    assert "input.bed is missing; its copy in the project was used" in capsys.readouterr().err


def no_such_file():
    """In the system's own words."""
    with pytest.raises(FileNotFoundError) as caught:
        Path(__file__).with_name("gone").stat()
    return caught.value.strerror


class Bomb:
    def __reduce__(self):
        return open, ("exploded", "w")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-a H3K4me3.D0.bed gone.bed", ["gone.bed", no_such_file()]),
        ("-a bad.bed", ["bad.bed", "line 3"]),
        ("-a empty.bed", ["empty.bed"]),
        ("-a elsewhere.bed", ["elsewhere.bed", "chromosome"]),
        ("-a H3K4me3.D0.bed -g mm10", ["runs on the genome", "mm10"]),
        ("-a H3K4me3.D0.bed -g mm99", ["mm99"]),
        ("-a input.bed", ["no bin is enriched"]),
        (f"{READS} -c input.bed input.bed", ["2 controls for 3"]),
        (f"{SHEET} --assay CTCF", ["CTCF", "H3K4me3"]),
        (f"{SHEET} -q 2", ["--q-value"]),
        (f"{SHEET} --model-file old.pickle", ["old.pickle", "never loaded"]),
        ("--data-file old.pickle", ["old.pickle", "never loaded"]),
        (f"{READS} -p mine", ["mine.ChromTime_full_output.bed.gz", "did not write"]),
    ],
)
def test_bad_input_is_named_and_the_project_stays_as_it_was(study, capsys, arguments, words):
    run(SHEET)
    (study / "bad.bed").write_text("chr1\t5\t41\t+\nchr1\t9\t45\t-\nchr1\toops\t50\t+\n")
    (study / "empty.bed").touch()
    (study / "elsewhere.bed").write_text("scaffold_7\t5\t41\t+\n")
    (study / "old.pickle").write_bytes(pickle.dumps(Bomb()))
    (study / "out" / "mine.ChromTime_full_output.bed.gz").write_text("the user's own")
    before = contents(study / "out")
    capsys.readouterr()
    assert main(["chromtime", *shlex.split(arguments), "-o", "out"]) == 2
    message = capsys.readouterr().err.splitlines()[-1]
    assert all(word in message for word in words), message
    assert contents(study / "out") == before
    assert not (study / "exploded").exists()


def test_warming_up_compiles_what_a_run_needs(study):
    from chromview_core.chromtime.recursions import sum_paths

    warm_up()
    compiled = len(sum_paths.signatures)
    run(SHEET)
    assert len(sum_paths.signatures) == compiled > 0


def test_the_passes_are_compiled_ahead_for_the_types_of_a_run(study):
    from chromview_core.chromtime import inference, recursions

    inference.pass_over_nothing()
    run(SHEET)
    assert len(recursions.sum_paths.signatures) == len(recursions.best_paths.signatures) == 1


def test_listed_files_take_the_assay_that_the_user_names(study):
    (calls,) = run(f"{READS} --assay H3K27me3 --condition KO")
    assert (calls.label, calls.options.mode) == ("H3K27me3 KO", "broad")


def test_a_chosen_run_stays_chosen_when_its_study_is_loaded_again(study):
    (study / "samples.csv").write_text("file,assay\nH3K4me3.D0.bed,a\nH3K4me3.D2.bed,b\n")
    run(f"{SHEET} --assay a")
    run(SHEET)
    chosen = chromview.Study.load("out", ["1"])
    again = chromview.Study.load("out", chosen.run_ids)
    assert [calls.run.id for calls in again.boundaries] == ["001-chromtime", "002-chromtime"]


def test_guesses_about_a_sheet_are_reported(study, capsys):
    (study / "samples.csv").write_text("file\nH3K4me3.D5.bed\nH3K4me3.D0.bed\n")
    assert run(SHEET)[0].lineage.times == ("D0", "D5")
    assert "names" in capsys.readouterr().err
