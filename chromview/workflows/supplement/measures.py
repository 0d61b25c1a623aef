"""What each kind of result says of a list's rows, per time point."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from chromview.results.boundaries import Boundaries, block_spans
from chromview.results.changes import Changes, cell_label, column_name
from chromview.results.clusters import Clustering, Clusters
from chromview.results.comparisons import comparison_title, distinct_comparisons
from chromview.results.replicate_support import load_agreement
from chromview.results.study import Study
from chromview.results.table_levels import table_levels
from chromview.workflows.supplement.rows import Column, matching, words
from chromview_core.analysis.calls import leaves

_MOVE = "Bases outwards; negative is inwards. Where the call is unsure, so is the move."
_OF_PEAKS = {  # `at` is a time point, and `step` the way to it.
    "dynamic": ("call {step}", "The peak's dynamic {step}."),
    "posterior": ("posterior {step}", "How sure the call {step} is."),
    "q": ("q {step}", "Of the change {step}; empty where none was seen."),
    "start": ("start {at}", "The peak's first base {at}, counted from 0."),
    "end": ("end {at}", "The base after the peak's last {at}, counted from 0."),
    "width": ("width {at} (bp)", "The peak's width {at}; 0 where it is absent."),
    "left_move": ("left side's move {step} (bp)", _MOVE),
    "right_move": ("right side's move {step} (bp)", _MOVE),
    "signal": ("signal {at}", "RPKM over the block's peaks {at}, or with scale factors, reads "
               "per kilobase times the factor."),
    "replicates_agree": ("replicates that agree {step}", "How many make the same call alone."),
    "replicates_agree_equal_depth": ("replicates that agree at equal depth {step}",
                                     "How many make the same call alone, at one depth."),
}  # fmt: skip
_OF_BRANCHES = {
    "net": ("net call", "What the peak does over the whole way."),
    "net_posterior": ("net posterior", "How sure the net call is, at least."),
    "net_q": ("net q", "Of the net change; empty where none was seen."),
}
_OF_TESTS = {
    "mean": ("mean level", "Over all libraries."),
    "p": ("p of any change", "The p-value of any change over time, or else between conditions."),
    "q": ("q of any change", "Of any change over time, or else between conditions."),
    "score": ("score", "The strength of the evidence for a change. It ranks the rows."),
    "q_condition": ("q of conditions", "Of any difference between conditions at the same time."),
    "q_interaction": ("q of condition × time", "That the courses differ by more than a constant."),
    "height_q": ("q of any change in height", "Of a change in the region's core."),
    "extent_q": ("q of any change in width", "Of a change in width, beyond mere growth."),
}
_OF_COMPARISONS = {
    "log2": ("log2 change", "Shrunk towards 0 where the signal is weak."),
    "low": ("log2 change, lower limit", "Of the 95% interval."),
    "high": ("log2 change, upper limit", "Of the 95% interval."),
    "q": ("q", "Of this change."),
    "score": ("score", "The strength of the evidence. Without replicates it only ranks the rows."),
    "height": ("log2 change in height", "In the region's core."),
    "height_q": ("q of height", "Of the change in height."),
    "extent": ("change in width (bp)", "Bases outwards on both sides, beyond mere growth."),
    "extent_q": ("q of width", "Of the change in width."),
    "extent_score": ("score of width", "The strength of the evidence for a change in width."),
    "left": ("spread on the left (bp)", "Bases outwards; negative is inwards."),
    "left_q": ("q of the left", "Of the spread on the left."),
    "right": ("spread on the right (bp)", "Bases outwards; negative is inwards."),
    "right_q": ("q of the right", "Of the spread on the right."),
}
_MOST_OVERLAP = "If several overlap the row, the one that does most; empty if none does."


def boundary_columns(study: Study, own: Boundaries, rows: pl.DataFrame) -> Iterator[Column]:
    spans, times = block_spans(own), own.lineage.times
    blocks = matching(rows, spans)
    names = spans["name"].gather(blocks)
    yield Column(words(own.label, "block"), f"The peak's block. {_MOST_OVERLAP}", names)
    width = pl.col("end") - pl.col("start")
    peaks = own.peaks.with_columns(
        pl.when(width > 0).then(pl.col("start", "end")).name.keep(), width=width
    )
    if (agreement := load_agreement(study.project, own)) is not None:
        peaks = peaks.hstack(agreement)
    by_time = [blocks * len(times) + time for time in range(len(times))]
    for name, (heading, meaning) in _OF_PEAKS.items():
        for time, parent in enumerate(own.lineage.parents if name in peaks else ()):
            at = f"at {times[time]}"
            when = {"at": at, "step": f"{times[parent]} to {times[time]}" if parent >= 0 else at}
            if peaks[name].gather_every(len(times), time).is_not_null().any():
                title = words(own.label, heading.format(**when))
                yield Column(title, meaning.format(**when), peaks[name].gather(by_time[time]))
    for leaf in leaves(own.lineage) if peaks["net"].is_not_null().any() else ():
        for name, (heading, meaning) in _OF_BRANCHES.items():
            title = words(own.label, heading, f"{times[0]} to {times[leaf]}")
            yield Column(title, meaning, peaks[name].gather(by_time[leaf]))


def change_columns(own: Changes, rows: pl.DataFrame) -> Iterator[Column]:
    table, layout = own.table[matching(rows, own.table)], own.layout
    unit = own.unit.removesuffix("s")
    if own.unit != "genes":
        meaning = f"The name of the {unit} that was tested. {_MOST_OVERLAP}"
        yield Column(words(own.assay, "tested", unit), meaning, table["name"])
    level = "normalised count" if own.holds == "counts" else "log2 level"
    for cell in layout.cells:
        when = words(cell.time and f"at {cell.time}", cell.condition and f"in {cell.condition}")
        meaning = f"The {unit}'s {level} {when}, over its replicates."
        yield Column(words(own.assay, level, when), meaning, table[f"level_{cell_label(cell)}"])
    found = [(name, *said, "") for name, said in _OF_TESTS.items()] + [
        (column_name(layout, it, quantity), *said, comparison_title(layout, it))
        for it in distinct_comparisons(layout).values()
        for quantity, said in _OF_COMPARISONS.items()
    ]
    for name, heading, meaning, when in found:
        if name in table and own.table[name].is_not_null().any():
            title = ", ".join(filter(None, (words(own.assay, heading), when)))
            yield Column(title, meaning, table[name])


def table_columns(study: Study, assay: str, rows: pl.DataFrame) -> Iterator[Column]:
    levels = table_levels(study.project, assay)
    found = matching(rows, levels.regions)
    for at, (condition, time) in enumerate(levels.cells):
        when = words(f"at {time}", condition and f"in {condition}")
        meaning = f"The mean of the table's replicates {when}, as {levels.unit}. {_MOST_OVERLAP}"
        values = pl.Series(levels.means[:, at]).gather(found)
        yield Column(words(assay, "level", when), meaning, values)


def cluster_columns(own: Clusters, rows: pl.DataFrame, listed: str) -> Iterator[Column]:
    """The clustering that is `listed` has its columns in the list already."""
    regions = matching(rows, own.regions)
    meaning = f"The name of the open region. {_MOST_OVERLAP}"
    yield Column("open region", meaning, own.regions["name"].gather(regions))
    for clustering in own.clusterings.values():
        for condition in own.conditions if clustering.name != listed else ():
            yield from _membership(clustering, condition, regions)
    measured = own.regions.select(pl.when("measured").then(pl.int_range(pl.len()))).to_series()
    kept = measured.gather(regions)
    scale = "as a logarithm" if own.log_scale else "normalised"
    for condition, mark, time in np.ndindex(*np.delete(own.signal.shape, 1)):
        name = own.conditions[condition]
        when = words(f"at {own.lineage.times[time]}", name and f"in {name}")
        meaning = f"The open region's signal {when}, {scale}, from which it was clustered."
        values = pl.Series(own.signal[condition, :, mark, time]).gather(kept)
        yield Column(words(own.marks[mark], "clustered signal", when), meaning, values)


def _membership(clustering: Clustering, condition: str, regions: pl.Series) -> Iterator[Column]:
    members, where = clustering.named_members(), condition and f"in {condition}"
    members = members.filter(condition=condition)
    among = f"among {clustering.noun}"
    if clustering.is_paired:
        ends = pl.concat(members.select("cluster", region=it) for it in ("region", "region2"))
        numbers = pl.col("cluster").unique().sort().cast(pl.String).str.join(", ")
        members = ends.group_by("region").agg(numbers)
        said = {"cluster": ("clusters", "The numbers of the clusters that its pairs are in.")}
    else:
        said = {
            "cluster": ("cluster", f"Its number, at K = {clustering.k}."),
            "cluster_name": ("cluster name", "As in the window and the figures."),
            "posterior": ("cluster posterior", "How sure the cluster is."),
        }
    members = members.with_columns(pl.col("region").cast(pl.Int64))
    own = regions.to_frame("region").join(members, "region", "left", maintain_order="left")
    for name, (heading, meaning) in said.items():
        yield Column(words(heading, among, where), meaning, own[name])


def expression_columns(study: Study, genes: pl.Series) -> Iterator[Column]:
    from chromview.workflows.analyses import MissingData, other_data

    design = study.project.design
    for condition in design.select("expression").conditions:
        try:
            found = other_data.expression(study, condition, design.times)
        except MissingData:  # It has no time points, or names none of the annotation's genes.
            continue
        for time, levels in zip(design.times, found.levels.T, strict=True):
            if not np.isnan(levels).all():
                when = words(f"at {time}", condition and f"in {condition}")
                meaning = f"The gene's expression {when}, as the mean of its replicates."
                values = pl.Series(2**levels - 1).gather(found.rows(genes))
                yield Column(f"expression {when}", meaning, values)
