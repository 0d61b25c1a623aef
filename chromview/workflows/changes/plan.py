"""What a run will test: one part per assay, with its libraries and the layout that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import Literal

import numpy as np
import polars as pl

from chromview.results.changes import cell_label
from chromview.results.matrix import matrix_samples
from chromview.workflows.engines.changes import ChangesRequest
from chromview.workflows.outline import Course, Outline
from chromview_core.arrays import Floats
from chromview_core.assays import is_control, is_expression
from chromview_core.changes.layout import Cell, Layout
from chromview_core.design import Design, Sample
from chromview_core.errors import InputError
from chromview_core.lineage import Lineage
from chromview_core.messages import Note, mention

Source = Literal["reads", "matrix", "contacts"]


@dataclass(frozen=True, eq=False)
class Part:
    assay: str
    source: Source
    libraries: tuple[tuple[Sample, ...], ...]  # Each of one or more lanes.
    layout: Layout

    @classmethod
    def of(cls, source: Source, samples: Design, lineage: Lineage) -> "Part":
        in_order = sorted(samples, key=lambda it: lineage.times.index(it.time))
        libraries = tuple(Design(tuple(in_order)).lanes())
        first = [lanes[0] for lanes in libraries]
        cells = [Cell(it.time, it.condition) for it in first]
        layout = Layout.of(cells, lineage, [it.batch for it in first])
        return cls(first[0].assay, source, libraries, layout)

    @property
    def design(self) -> Design:
        return Design(tuple(row for lanes in self.libraries for row in lanes))

    @property
    def scaled_depths(self) -> Floats | None:
        """Each library's depth according to the `scale` factors, if there are any."""
        if all(row.scale is None for row in self.design):
            return None
        return np.array([sum(1 / (row.scale or 1) for row in lanes) for lanes in self.libraries])

    def cell_designs(self) -> list[Design]:
        return [
            self.design.select(time=it.time, condition=it.condition) for it in self.layout.cells
        ]

    def library_table(self) -> pl.DataFrame:
        labels = ("time", "condition", "replicate", "batch")
        rows = [[getattr(lanes[0], it) for it in labels] for lanes in self.libraries]
        cells = [cell_label(self.layout.cells[it]) for it in self.layout.cell_of]
        table = pl.DataFrame(rows, labels, orient="row").with_columns(library=pl.Series(cells))
        own = pl.col("replicate")
        is_named = ((own != "").all() & own.is_unique().all()).over("library")
        number = pl.int_range(1, pl.len() + 1).over("library").cast(pl.String)
        suffix = pl.when(is_named).then(own).otherwise(number)
        return table.select(pl.format("{}_{}", "library", suffix).alias("library"), *labels)

    def courses(self) -> list[Course]:
        found = []
        for condition, arm in self.layout.arms.items():
            cells = [self.layout.cells[it] for it in arm.values()]
            rows = (it for it in self.design if Cell(it.time, it.condition) in cells)
            samples = Design(tuple(rows))
            found.append(
                Course(self.assay, condition, self.layout.lineage.restricted_to(arm), samples)
            )
        return found


def outline_of(design: Design, parts: Sequence[Part]) -> Outline:
    return Outline(design, [course for part in parts for course in part.courses()])


def plan_parts(design: Design, request: ChangesRequest, notes: list[str]) -> list[Part]:
    """An assay with nothing to compare is passed over, unless no other is left."""
    offered = testable_assays(design, has_regions=request.regions is not None)
    if request.assay is not None and request.assay not in offered:
        listed = ", ".join(offered) or "none"
        raise InputError(f"no sample to test has the assay {request.assay}; there are: {listed}")
    if not offered:
        raise InputError(
            "there is nothing to test: add reads, count tables, expression, or loops with their "
            "contact matrices. RNA reads need " + mention("regions")
        )
    chosen = {name: it for name, it in offered.items() if request.assay in (None, name)}
    comparable = {name: it for name, it in chosen.items() if _cell_count(it[1]) > 1} or chosen
    for name in [name for name in chosen if name not in comparable]:
        notes.append(Note(f"{name} has one time point and condition, and is not tested", "info"))
    parts = []
    for name, (source, samples) in comparable.items():
        try:
            parts.append(_planned(source, samples, design, request.lineage, notes))
        except InputError as error:
            raise InputError(f"{name}: " + error.cause, error.path) from error
    return parts


def testable_assays(design: Design, has_regions: bool = False) -> dict[str, tuple[Source, Design]]:
    """Reads say more than a table of the same assay, and counted loops are quicker than maps."""
    reads = tuple(it for it in design.libraries() if has_regions or not is_expression(it.assay))
    tables, expression = (matrix_samples(design).select(it) for it in ("table", "expression"))
    contacts = design.select("contacts") if design.select("loops") else Design()
    sources: list[tuple[Source, Design]] = [
        ("reads", Design(reads)), ("matrix", tables), ("matrix", expression), ("contacts", contacts)
    ]  # fmt: skip
    offered: dict[str, tuple[Source, Design]] = {}
    for source, samples in sources:
        for assay in filterfalse(is_control, samples.assays):
            offered.setdefault(assay, (source, samples.select(assay=assay)))
    return offered


def _planned(
    source: Source, samples: Design, design: Design, stated: Lineage | str | None, notes: list[str]
) -> Part:
    for name, quality in (("time", "time point"), ("scale", "scale factor")):
        lacking = [it for it in samples if not getattr(it, name)]
        if 0 < len(lacking) < len(samples):
            cause = f"{lacking[0].column or 'this sample'} has no {quality}; give one to all"
            raise InputError(cause, lacking[0].file)
    if not samples.times:
        if len(samples.conditions) < 2:
            raise InputError("no sample has a time point or a condition", samples.samples[0].file)
        return Part.of(source, samples, Lineage.chain([""]))
    if stated is None:
        return Part.of(source, samples, design.lineage_of(samples))
    lineage = Lineage.parse(stated) if isinstance(stated, str) else stated
    if unknown := [time for time in lineage.times if time not in design.times]:
        raise InputError(f"the lineage names {', '.join(unknown)}, which no sample has")
    if outside := [time for time in samples.times if time not in lineage.times]:
        text = f"{samples.assays[0]}: outside the lineage, and left out: {', '.join(outside)}"
        notes.append(Note(text, "info"))
    inside = Design(tuple(it for it in samples if it.time in lineage.times))
    return Part.of(source, inside, lineage.restricted_to(inside.times))


def _cell_count(samples: Design) -> int:
    return len({(it.time, it.condition) for it in samples})
