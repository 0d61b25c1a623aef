"""The other commands as whole processes, and opening and saving a project, on simulated studies."""

import shutil
from dataclasses import replace
from functools import partial

import chromview
from benchmarks.harness import CHROMVIEW, Bench, Timing
from chromview.workflows.inputs import import_samples
from chromview_core.simulate import USUAL, simulate

_CHROMTIME, _ANALYZE = "`chromtime`, five assays", "`analyze`, all analyses and the report"


def run(bench: Bench) -> None:
    demo = bench.scratch / "demo"
    command = [*CHROMVIEW, "demo", "--no-window", "--seed", bench.seed, "-o", demo]
    timing = bench.process(command, 2, before=lambda: shutil.rmtree(demo, True))
    bench.record("`demo --no-window`", timing)
    small = _study(bench, USUAL.genes)
    large = _study(bench, 10 * USUAL.genes) if bench.large else small
    for work, timing in large.items():
        # 5 s at ten times the demo, where `chromtime` takes 8.3 s.
        beside = ("`chromtime`", large[_CHROMTIME]) if work == _ANALYZE else None
        at_a_tenth = small[work] if bench.large else None
        bench.record(work, timing, beside=beside, at_most_times=0.6, at_a_tenth=at_a_tenth)


def _study(bench: Bench, genes: int) -> dict[str, Timing]:
    folder = bench.scratch / str(genes)
    sheet = simulate(folder / "inputs", replace(USUAL, seed=bench.seed, genes=genes)).sheet
    project = folder / "project"
    commands = {
        "`check` of the sheet": ["check", sheet],
        _CHROMTIME: ["chromtime", "-i", sheet, "-o", project],
        "`timeless` from reads, K = 2 to 30": ["timeless", "-o", project],
        _ANALYZE: ["analyze", project],
        "`changes` from reads": ["changes", "-o", project],
        "`supplement` of every list": ["supplement", project, "-o", folder / "lists.xlsx"],
        "`figure --panel trajectories`": [
            "figure", project, "--panel", "trajectories", "-o", folder / "panel.pdf"
        ],
    }  # fmt: skip
    timings = {work: bench.process([*CHROMVIEW, *words], 1) for work, words in commands.items()}
    opened = chromview.Project.open(project)
    calls = {
        "Opening the project": partial(chromview.Study.load, project),
        "Saving an edit of its samples": partial(import_samples, project, opened.design),
        "Saving its view": partial(opened.write_state, "bookmarks", []),
        "Exporting its tracks for IGV": partial(chromview.export_tracks, project, folder / "igv"),
    }
    return timings | {work: bench.call(call, 1) for work, call in calls.items()}
