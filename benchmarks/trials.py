"""What the trials of the analyses share: a null beside a planted truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import dealt
from benchmarks.dealt import GENES
from benchmarks.harness import SHARED
from chromview.results.caching import remembered
from chromview.results.study import Study
from chromview.workflows.analyses import ANALYSES, other_data
from chromview.workflows.chromtime import chromtime
from chromview.workflows.inputs import import_samples
from chromview_core.arrays import Floats
from chromview_core.design import Design, Sample
from chromview_core.sheets.sheet import read_sheet

DRAWS = 20


@dataclass
class Trial:
    """The p-values where nothing is to be found, and the q of what was planted."""

    analysis: str
    null: str
    p: Sequence[float | None]
    planted: float | None = None

    @property
    def counts(self) -> tuple[int, int]:
        """Of the p-values at or under 0.05, and of all."""
        p = np.array([it for it in self.p if it is not None])
        return int((p <= 0.05).sum()), len(p)

    @property
    def holds(self) -> bool:
        from scipy.stats import binom

        low, tests = self.counts
        return bool(low <= binom.ppf(0.999, tests, 0.05)) and (self.planted or 0) <= 0.05

    def __str__(self) -> str:
        null = "p ≤ 0.05 in {} of {:,}".format(*self.counts) if self.counts[1] else "no p-value"
        return null if self.planted is None else f"{null}, planted q = {self.planted:.1g}"


@dataclass
class Setting:
    folder: Path
    seed: int
    as_published: bool
    rng: np.random.Generator = field(init=False)

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.seed)

    def project(self, name: str) -> Path:
        return self.folder / f"{name}-{'published' if self.as_published else 'default'}"

    def call(
        self, name: str, samples: Design, genome: Path | str, assay: str | None = None
    ) -> Study:
        return Study.load(
            chromtime(
                self.project(name),
                samples=samples,
                genome=genome,
                assay=assay,
                as_published=self.as_published,
            )
        )

    def scenario(self, name: str) -> tuple[Design, Path]:
        folder = self.folder / f"{name}-{self.seed}"
        if not folder.exists():
            dealt.scenarios().make(name, folder, self.seed)
        return read_sheet(folder / "samples.csv").design, folder / "genome.sizes"


def table_of(study: Study, name: str, choice: str | None = None) -> pl.DataFrame:
    return ANALYSES[name].run(study, choice).table


def best_q(rows: pl.DataFrame) -> float:
    return float(rows["q"].fill_null(1).to_numpy().min(initial=1))


def with_samples(study: Study, samples: Sequence[Sample]) -> Study:
    return Study.load(
        import_samples(study.project.folder, Design((*study.project.design, *samples)))
    )


def set_trials(name: str, table: pl.DataFrame, column: str = "set") -> Iterator[Trial]:
    nulls = {
        "shifted": "CTCF sites and CpG islands, shifted",
        "matched": "the same, shuffled among like regions",
        "domains": "random domains of 1 Mb",
    }
    planted = best_q(table.filter(pl.col(column) == "planted", pl.col("fold") > 1))
    for prefix, null in nulls.items():
        if len(own := table.filter(pl.col(column).str.starts_with(prefix))):
            yield Trial(name, null, own["p"].to_list(), planted)


def null_sets(
    places: pl.DataFrame, size: Floats, rng: np.random.Generator
) -> dict[str, pl.DataFrame]:
    real, sets = (
        [dealt.real_sites(it) for it in ("mm9_CTCF_bound.bed.gz", "CpGIsland.mm9.bed.gz")],
        {},
    )
    middle = (pl.col("start") + pl.col("end")) // 2
    for draw in range(DRAWS):
        sites, first = real[draw % 2], 10**6 * rng.choice(61, 20, replace=False)
        sets[f"shifted{draw}"] = dealt.shifted(sites, rng)
        hit = places.filter(dealt.matched(places, size, sites, rng))
        sets[f"matched{draw}"] = hit.with_columns(start=middle, end=middle + 100)
        sets[f"domains{draw}"] = pl.DataFrame(
            {"chrom": "chr19", "start": first, "end": first + 10**6}
        )
    return sets


def expressing(study: Study, genes: pl.Series, levels: Floats, times: Sequence[str]) -> Study:
    """The study as if a table had given these log2 levels."""
    design = Design((*study.project.design, GENES, Sample(Path("given"), "expression", "RNA")))
    manifest = replace(study.project.manifest, design=design)
    other = replace(study, project=replace(study.project, manifest=manifest))
    remembered(
        other, ("expression", "", tuple(times)), partial(other_data.Expression, genes, levels, "")
    )
    return other


def real_courses(strength: Floats, rng: np.random.Generator) -> Floats:
    """Log2 counts of `data/tcseq` at five times, with the larger counts for the stronger places."""
    counts = pl.read_csv(SHARED / "data/tcseq/countsTable.csv").select(pl.selectors.numeric())
    rows = np.log2(1 + counts.to_numpy()[rng.integers(0, len(counts), len(strength)), :5])
    noisy = strength + rng.normal(0, strength.std(), len(strength))
    return np.asarray(rows[np.argsort(rows.mean(axis=1))][np.argsort(np.argsort(noisy))])
