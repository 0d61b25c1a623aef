"""ChromTime's calls for one assay in one condition."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from chromview.project import Project, Run
from chromview.project.manifest import plain_name
from chromview.project.tables import load_table
from chromview_core.chromtime.model import Model
from chromview_core.chromtime.options import Options
from chromview_core.design import Design
from chromview_core.lineage import Lineage


@dataclass(frozen=True, eq=False)
class Boundaries:
    """`blocks` has `block, chrom, start, end`, sorted by position within each chromosome.

    `peaks` has a row for every block and time point, so row `b * T + t` is block `b` at
    `lineage.times[t]`, and a column reshapes to (blocks, T). docs/chromtime.md lists its columns.
    """

    run: Run
    folder: Path
    assay: str
    condition: str
    lineage: Lineage
    options: Options
    model: Model
    likelihoods: tuple[float, ...]  # After each step of training.
    in_peaks: dict[str, float]  # By "TIME/FILE NAME", the fraction of a sample's reads in peaks.
    blocks: pl.DataFrame
    peaks: pl.DataFrame

    @property
    def key(self) -> tuple[str, str]:
        return self.assay, self.condition

    @property
    def label(self) -> str:
        return f"{self.assay} {self.condition}".strip()

    @property
    def design(self) -> Design:
        return self.run.design.select(assay=self.assay, condition=self.condition)


def load_boundaries(project: Project, runs: Sequence[Run]) -> tuple[Boundaries, ...]:
    """The calls of these runs. Of several for one assay and condition, the last run's count."""
    parts = {
        (part["assay"], part["condition"]): (run, part["folder"])
        for run in runs
        if run.engine == "chromtime"
        for part in run.parameters["parts"]
    }
    return tuple(_load(project, run, name, *key) for key, (run, name) in parts.items())


def _load(project: Project, run: Run, name: str, assay: str, condition: str) -> Boundaries:
    folder = project.run_folder(run) / (name and plain_name(name))
    summary = json.loads((folder / "summary.json").read_bytes())
    return Boundaries(
        run=run,
        folder=folder,
        assay=assay,
        condition=condition,
        lineage=Lineage(tuple(summary["times"]), tuple(summary["parents"])),
        options=Options(**summary["options"]),
        model=Model.from_json(json.loads((folder / "model.json").read_bytes())),
        likelihoods=tuple(summary["likelihoods"]),
        in_peaks=summary["in_peaks"],
        blocks=load_table(folder, "blocks"),
        peaks=load_table(folder, "peaks"),
    )
