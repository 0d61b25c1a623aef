"""The project's other data, in the form in which analyses set it against calls and clusters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from chromview.results.caching import Value, remembered
from chromview.results.signal import Signal, load_signals
from chromview.results.study import Study
from chromview.results.table_levels import levels_in
from chromview.workflows.analyses.finding import MissingData
from chromview.workflows.analyses.subjects import Grouped, Origin
from chromview_core.arrays import Floats
from chromview_core.assays import is_accessibility, is_blacklist
from chromview_core.design import Design, Kind, Sample
from chromview_core.intervals import overlaps_any, transcription_starts
from chromview_core.runtime import Runtime
from chromview_core.tracks import Track

_FILES: dict[Kind, str] = {
    "genes": "a gene annotation (GTF, GFF3, BED12 or refGene)",
    "expression": "gene expression with its time points (RSEM, featureCounts, salmon or a table)",
    "peaks": "a set of regions, such as a transcription factor's peaks (BED or narrowPeak)",
    "genesets": "gene sets (the Gene Ontology, a GMT file, or a list of genes)",
    "sequence": "the genome's sequence (FASTA or 2bit)",
}
_DOWNLOADS: dict[Kind, str] = {"genes": "genes", "genesets": "go", "sequence": "sequence"}


class MissingFiles(MissingData):
    """`downloads` names those of them that `chromview fetch` has for a built-in assembly."""

    def __init__(self, kinds: Sequence[Kind]) -> None:
        super().__init__("add " + " and ".join(_FILES[kind] for kind in kinds))
        self.downloads = tuple(_DOWNLOADS[kind] for kind in kinds if kind in _DOWNLOADS)


def require(study: Study, *kinds: Kind) -> None:
    samples = [it for it in study.project.design.select(*kinds) if not is_blacklist(it.assay)]
    if lacking := [kind for kind in kinds if kind not in {it.kind for it in samples}]:
        raise MissingFiles(lacking)


def needing(subjects: Callable[[Study], Value], *kinds: Kind) -> Callable[[Study], Value]:
    """The same subjects, for an analysis that also needs files of these kinds."""

    def checked(study: Study) -> Value:
        found = subjects(study)
        require(study, *kinds)
        return found

    return checked


def sequence_file(study: Study) -> Path:
    path = study.project.design.select("sequence").samples[0].file
    if not path.is_file():
        cause = "the sequence is too large to be kept in the project, and this file is gone"
        raise MissingData(f"{cause}; relink it, or add it again", path)
    return path


def annotation(study: Study) -> pl.DataFrame:
    if study.genes is None:
        raise MissingFiles(["genes"])
    return study.genes


def tss_table(study: Study) -> pl.DataFrame:
    """`chrom, start, end, name` of each transcript's first base."""
    genes = annotation(study).select("chrom", "start", "end", "strand", "name")
    return transcription_starts(genes).drop("strand")


@dataclass(frozen=True, eq=False)
class Expression:
    """`levels` is log2(1 + mean of the replicates), (genes, times); NaN at a time point without."""

    genes: pl.Series
    levels: Floats
    match: str  # How many ids were matched, as a sentence.

    def rows(self, names: pl.Series) -> pl.Series:
        """Null for a gene that was not measured."""
        index = self.genes.to_frame("gene").with_row_index("row")
        wanted = names.cast(pl.String).to_frame("gene")
        return wanted.join(index, "gene", "left", maintain_order="left")["row"].cast(pl.Int64)


def expression(study: Study, condition: str, times: Sequence[str]) -> Expression:
    key = "expression", condition, tuple(times)
    return remembered(study, key, lambda: _read_expression(study, condition, times))


def _read_expression(study: Study, condition: str, times: Sequence[str]) -> Expression:
    from chromview_core.io.annotation.expression import expression_by_gene

    by_file, parts = {}, []
    for sample in of_condition(study, condition, "expression"):
        if sample.file not in by_file and (read := study.project.library.table(sample)) is not None:
            by_file[sample.file] = expression_by_gene(read, annotation(study))
        if sample.file in by_file:
            table = by_file[sample.file][0]
            parts += [
                table.select(
                    "gene", level=pl.nth(table.columns.index(column)), time=times.index(time)
                )
                for column, time in _timed_columns(sample, table.columns[1:])
                if time in times
            ]
    if not parts:
        where = f" in {condition}" if condition else ""
        raise MissingData(f"add {_FILES['expression']}: there is none{where} at {', '.join(times)}")
    match = str(min((match for _, match in by_file.values()), key=lambda it: it.rate))
    means = pl.concat(parts).group_by("gene", "time").agg(pl.col("level").mean())
    means = means.filter(pl.len().over("gene") == pl.col("time").n_unique()).sort("gene", "time")
    if means.is_empty():
        raise MissingData(f"add expression with the annotation's gene names or ids: only {match}")
    measured = means["time"].unique().sort().to_numpy()
    levels = np.full((len(means) // len(measured), len(times)), np.nan)
    levels[:, measured] = np.log2(1 + means["level"].to_numpy().clip(0)).reshape(-1, len(measured))
    return Expression(means["gene"].gather_every(len(measured)), levels, match)


def _timed_columns(sample: Sample, columns: Sequence[str]) -> list[tuple[str, str]]:
    """A table whose columns were never assigned counts where they are named as time points."""
    if sample.column and sample.column not in columns:
        raise MissingData(
            f"it has no column {sample.column}, only {', '.join(columns)}", sample.file
        )
    if sample.column or (sample.time and len(columns) == 1):
        return [(sample.column or columns[0], sample.time or sample.column)]
    return [(column, column) for column in columns]


def of_condition(study: Study, condition: str, *kinds: Kind) -> Design:
    """With the start that conditions share. Files without one serve any that has no others."""
    design = study.project.design
    own = design.select(*kinds)
    arms = (
        own.arm(assay, condition, design.times) if own.select(assay=assay, condition=condition)
        else own.select(assay=assay, condition="")
        for assay in own.assays
    )  # fmt: skip
    return Design(tuple(sample for arm in arms for sample in arm))


def _independent_sets(study: Study, origin: Origin) -> list[Sample]:
    """Peak files but for those that defined the subject, or come from the reads that did."""
    return [
        it
        for it in study.project.design.select("peaks")
        if not (is_blacklist(it.assay) or it.assay in origin.assays or it.file in origin.files)
    ]


def require_sets(study: Study, origin: Origin) -> None:
    if not _independent_sets(study, origin):
        raise MissingData(
            f"add {_FILES['peaks']}; the project's peak files stem from the data to be tested"
        )


def sets_beside(study: Study, origin: Origin) -> dict[str, pl.DataFrame]:
    """Other assays' peaks at each time point, with replicates together.

    Peaks at both the first and a later time point are also split into specific and shared ones.
    """
    times, independent = origin.times, _independent_sets(study, origin)
    parts: dict[tuple[str, str], list[pl.DataFrame]] = {}
    for sample, table in study.tables("peaks"):
        if sample in independent:
            name = f"{sample.assay or sample.file.name} {sample.condition}".strip()
            parts.setdefault((name, sample.time), []).append(table.select("chrom", "start", "end"))
    found = {key: pl.concat(tables) for key, tables in parts.items()}
    sets: dict[str, pl.DataFrame] = {}
    for name in dict.fromkeys(name for name, _ in found):
        sets |= {f"{name} {time}".strip(): it for (own, time), it in found.items() if own == name}
        known = [time for time in times if (name, time) in found]
        if len(known) > 1:
            first, last = found[name, known[0]], found[name, known[-1]]
            stays = overlaps_any(first, last)
            sets[f"{name} {known[0]}, not {known[-1]}"] = first.filter(~stays)
            sets[f"{name} {known[-1]}, not {known[0]}"] = last.filter(~overlaps_any(last, first))
            sets[f"{name} {known[0]} and {known[-1]}"] = first.filter(stays)
    return sets


def region_totals(tracks: Sequence[Track], regions: pl.DataFrame, runtime: Runtime) -> Floats:
    """(tracks, regions): the mean of the bins that each region touches, times its width."""
    parts = regions.select("chrom", "start", "end").with_row_index().partition_by("chrom")

    def add_up(unit: tuple[Track, pl.DataFrame]) -> Floats:
        track, part = unit
        order = np.argsort(part["start"].to_numpy(), kind="stable")
        starts, ends = (part[column].to_numpy()[order] for column in ("start", "end"))
        first, last = starts // track.bin_size, np.maximum(ends - 1, starts) // track.bin_size + 1
        bins = track.bins(part["chrom"][0], int(first[0]), int(last.max()) + 1)
        sums = np.add.reduceat(
            bins, np.column_stack([first, last]).ravel() - first[0], dtype=bins.dtype
        )
        return np.asarray((sums[::2] * (ends - starts) / (last - first))[np.argsort(order)])

    units = [(track, part) for track in tracks for part in parts]
    totals = np.zeros((len(tracks), len(regions)))
    for number, found in enumerate(runtime.map(add_up, units, "Summing signal")):
        totals[number // len(parts), units[number][1]["index"].to_numpy()] = found
    return totals


def has_accessibility(study: Study) -> bool:
    """Not if it was clustered, for it would then only support itself."""
    design = study.project.design
    if study.clusters and any(map(is_accessibility, study.clusters.marks)):
        return False
    return bool(_accessible(design.libraries()) or _accessible(design.counted()))


def _accessible(design: Design) -> list[str]:
    return [it.assay for it in design if is_accessibility(it.assay) and it.time]


def accessibility(study: Study, subject: Grouped, runtime: Runtime) -> Floats:
    """(regions, times): ATAC or DNase signal per base of each feature region; NaN without any.

    It is quantile-normalised over all clustered regions, unless spike-in factors scale it.
    Without tracks, it is a count table's level in the region.
    """
    key = "accessibility", subject.condition
    return remembered(study, key, lambda: _measure_accessibility(study, subject, runtime))


def _measure_accessibility(study: Study, subject: Grouped, runtime: Runtime) -> Floats:
    from chromview_core.timeless.features import quantile_normalize

    regions, times = subject.clusters.regions, subject.clusters.lineage.times
    if not _accessible(study.project.design.libraries()):
        assay = _accessible(study.project.design.counted())[0]
        return levels_in(study.project, assay, regions, subject.condition, times)
    every = [it for it in load_signals(study.project) if is_accessibility(it.assay)]
    arm = set(of_condition(study, subject.condition, "reads", "signal"))
    signals: list[Signal] = [
        it
        for it in every
        if it.assay == every[0].assay and it.replicates[0].sample in arm and it.time in times
    ]
    values = np.full((len(regions), len(times)), np.nan)
    if signals:
        measured = regions["measured"].to_numpy()
        spans = regions.filter(measured).select("chrom", start="feature_start", end="feature_end")
        replicates = [it for signal in signals for it in signal.replicates]
        totals = region_totals([it.track for it in replicates], spans, runtime)
        shares = [
            [it.factor * it.weight * (it in own.replicates) for own in signals] for it in replicates
        ]
        pooled = totals.T @ shares / (spans["end"] - spans["start"]).to_numpy()[:, None]
        is_scaled = any(it.sample.scale is not None for it in replicates)
        places = np.flatnonzero(measured)[:, None], [times.index(it.time) for it in signals]
        columns = list(pooled.T)
        values[places] = np.column_stack(
            columns if is_scaled else quantile_normalize(columns, runtime)
        )
    return values
