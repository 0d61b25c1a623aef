"""What the results of every engine have in common: how they load, list and compare."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

import polars as pl

from chromview.project import Project, Run
from chromview.project.renaming import Renaming
from chromview_core.changes.layout import Layout
from chromview_core.design import Kind, Sample
from chromview_core.lineage import Lineage

Key = tuple[str, ...]
Facts = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Source:
    """What to list: one of an engine's kinds of list, a saved `set`, or passing `loci`."""

    kind: str
    key: Key = ()  # Such as an assay and condition, or the name of a clustering or set.
    title: str = field(default="", compare=False)


@dataclass(frozen=True, eq=False)
class Listing:
    """`table` has `chrom, start, end, name`, and columns for people.

    Peaks have a row per block, spanning its peaks of all time points. Their `steps` has the same
    rows, and a column `QUANTITY:T` for each quantity of the step that leads to time point T.
    Changes have a `layout`, and their `steps` is those rows of `Changes.table`.
    """

    source: Source
    table: pl.DataFrame
    lineage: Lineage | None = None
    steps: pl.DataFrame | None = None
    layout: Layout | None = None

    def offers(self, quantity: str) -> bool:
        return quantity in self.table or (self.steps is not None and f"{quantity}:0" in self.steps)

    def largest(self, quantity: str) -> int:
        """Of a count that the listing offers."""
        table = self.table if self.steps is None else self.steps
        return table.select(pl.max_horizontal(pl.col(f"^{quantity}(:.*)?$").max())).item() or 0


class Result(Protocol):
    """One part of a run, as a dataclass."""

    @property
    def run(self) -> Run: ...


Loaded = TypeVar("Loaded", bound=Result)


@dataclass(frozen=True)
class ResultKind(Generic[Loaded]):
    """A run has a part for each of its `keys`. A later run's part with that key takes its place."""

    key_labels: tuple[str, ...]  # The columns of the samples that a key is made of.
    keys: Callable[[Run], Sequence[Key]]
    load: Callable[[Project, Run, Key], Loaded]
    renamed: Callable[[Loaded, Renaming], Loaded]
    sources: Callable[[Loaded], Sequence[Source]]
    listing: Callable[[Project, Loaded, Source], Listing]  # The nearest genes are added to it.
    facts: Callable[[Loaded, Loaded | None], Facts]  # To compare it with a first run's part.
    summary: Callable[[Project, Run], Iterable[str]] = lambda project, run: ()  # For a terminal.
    ignores: tuple[str, ...] = ("replicate",)  # Columns of the samples that do not alter it.
    takes: tuple[Kind, ...] = ()  # Annotation of which it uses every file that there is.
    pools_lanes: bool = False  # Whether it matters which rows share a replicate label.

    def covers(self, key: Key, sample: Sample) -> bool:
        """Annotation serves every part, and a sample without a condition every condition."""
        return not (sample.time or sample.kind in ("reads", "signal")) or all(
            getattr(sample, label) in (value, "")
            for label, value in zip(self.key_labels, key, strict=True)
        )
