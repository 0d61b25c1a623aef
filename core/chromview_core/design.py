"""The samples of a study: which file holds what, for which assay, time and condition."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Literal, get_args

from chromview_core.assays import is_blacklist, is_control, is_cut_and_tag
from chromview_core.lineage import Lineage, merge_orders, order_times, orders_by_value, set_parent

Kind = Literal[
    "reads", "signal", "peaks", "genes", "loops", "contacts", "expression", "motifs", "sequence",
    "table", "sheet", "genesets",
]  # fmt: skip
KINDS: tuple[Kind, ...] = get_args(Kind)
Duplicates = Literal["", "keep", "drop"]
Values = Literal["counts", "normalized", "log"]
VALUES: tuple[Values, ...] = get_args(Values)
SAMPLE_LABELS = ("assay", "time", "condition", "replicate")


@dataclass(frozen=True)
class Sample:
    """One row of a sample sheet. Paths are absolute, and a blank cell is "" or None."""

    file: Path
    kind: Kind
    assay: str = ""
    time: str = ""
    parent: str = ""
    replicate: str = ""
    condition: str = ""
    control: Path | None = None
    scale: float | None = None  # A spike-in factor that multiplies the file's raw values.
    total_reads: int | None = None  # Of a signal track, which lets its counts be recovered.
    column: str = ""  # The heading of the table's column that this row stands for.
    include: bool = True  # False keeps a file in the project but out of every run.
    batch: str = ""  # Samples that were prepared or sequenced together.
    sheet: Path | None = field(default=None, compare=False)  # Where the row was read from.
    values: Values | Literal[""] = ""  # What a table's column holds; if blank, as they look.
    duplicates: Duplicates = ""  # What to do with alignments that are marked so.
    spike_in: Path | None = field(default=None, compare=False)  # Reads that only offer a `scale`.
    origin: str = field(default="", compare=False)  # Where and when it was downloaded.

    @property
    def keeps_duplicates(self) -> bool:
        if self.duplicates or is_control(self.assay):
            return self.duplicates == "keep"
        return is_cut_and_tag(f"{self.assay} {self.file.name}")


@dataclass(frozen=True)
class Design:
    samples: tuple[Sample, ...] = ()

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)

    def __len__(self) -> int:
        return len(self.samples)

    def select(
        self,
        *kinds: Kind,
        assay: str | None = None,
        time: str | None = None,
        condition: str | None = None,
    ) -> "Design":
        """The included samples that match; no `kinds` means any."""
        return Design(
            tuple(
                sample
                for sample in self
                if sample.include
                and (not kinds or sample.kind in kinds)
                and assay in (None, sample.assay)
                and time in (None, sample.time)
                and condition in (None, sample.condition)
            )
        )

    def lanes(self) -> list[tuple[Sample, ...]]:
        """The rows of each library. Those that share a replicate label are sequenced from one."""
        found: dict[object, list[Sample]] = {}
        for row in self:
            labels = row.assay, row.time, row.condition, row.replicate, row.batch
            found.setdefault(labels if row.replicate else row, []).append(row)
        return list(map(tuple, found.values()))

    def libraries(self) -> "Design":
        """The included reads and signal, with each library once.

        Signal tracks are left out where their assay, time and condition has reads, being made
        from those. A file on several rows counts once, and a control is not a sample.
        """
        tracks = self.select("reads", "signal")
        controls = {sample.control for sample in tracks if sample.control != sample.file}
        with_reads = {_cell(sample) for sample in tracks if sample.kind == "reads"}
        kept = {
            (sample.file, sample.column, _cell(sample)): sample
            for sample in tracks
            if sample.file not in controls
            and not is_control(sample.assay)
            and (sample.kind == "reads" or _cell(sample) not in with_reads)
        }
        return Design(tuple(kept.values()))

    def counted(self) -> "Design":
        """The included libraries that are columns of count tables, each once, without controls."""
        rows = (row for row in self.select("table") if row.column and not is_control(row.assay))
        return Design(tuple({(row.file, row.column, _cell(row)): row for row in rows}.values()))

    @property
    def needs_genome(self) -> bool:
        """Count tables, with their positions and expression, are analysed without one."""
        has_tables = any(row.kind == "table" for row in self)
        free = ("table", "expression") if has_tables else ()
        places = self.positions().samples if has_tables else ()
        return any(row.kind not in free and row not in places for row in self)

    def blacklists(self) -> "Design":
        return Design(tuple(it for it in self.select("peaks") if is_blacklist(it.assay)))

    def positions(self) -> "Design":
        """The files of regions in which a table without positions may find them."""
        return Design(
            tuple(it for it in self.select("peaks", time="") if not is_blacklist(it.assay))
        )

    @property
    def assays(self) -> tuple[str, ...]:
        return _distinct(sample.assay for sample in self)

    @property
    def conditions(self) -> tuple[str, ...]:
        """Includes "" where a sample has none."""
        return _distinct(sample.condition for sample in self)

    @cached_property
    def times(self) -> tuple[str, ...]:
        """By value, or else as the rows give them. Other files never reorder the libraries."""
        labels = _distinct(sample.time for sample in self if sample.time)
        if len(orders := orders_by_value(labels)) == 1:
            return orders[0]
        libraries = self.libraries()
        own = orders_by_value(_distinct(sample.time for sample in libraries if sample.time))
        sure = own if len(own) == 1 else []
        return merge_orders(labels, [*sure, *libraries.courses(), *self.courses()])

    def courses(self) -> list[tuple[str, ...]]:
        """The time points of each assay and condition in their own order, the longest first."""
        groups: dict[tuple[Kind, str], dict[str, list[str]]] = {}
        for row in self:
            if row.time:
                conditions = groups.setdefault((row.kind, row.assay), {})
                conditions.setdefault(row.condition, []).append(row.time)
        found = []
        for conditions in groups.values():
            named = {time for name, times in conditions.items() if name for time in times}
            start = conditions.get("", [])
            start = start if named.isdisjoint(start) else []
            found += [order_times([*start, *times]) for times in conditions.values()]
        return sorted(found, key=len, reverse=True)

    def in_time_order(self, times: Sequence[str]) -> "Design":
        """With rows moved so that these time points, if they are no times, come in this order."""
        moved = (time for time in times if time in self.times)
        order = (next(moved) if time in times else time for time in self.times)
        rank = {time: place for place, time in enumerate(order)}
        return Design(tuple(sorted(self, key=lambda row: rank.get(row.time, len(rank)))))

    def arms(self) -> dict[tuple[str, str], "Design"]:
        """The libraries of each assay and condition.

        Those without a condition start every arm that begins after them, and are an arm of their
        own only if that leaves some of them unused.
        """
        libraries = self.libraries()
        keys = dict.fromkeys((row.assay, row.condition) for row in libraries)
        arms = {key: libraries.arm(*key, self.times) for key in keys}
        used = {row for (_, condition), arm in arms.items() if condition for row in arm}
        return {key: arm for key, arm in arms.items() if key[1] or not used.issuperset(arm)}

    def arm(self, assay: str, condition: str, times: Sequence[str]) -> "Design":
        """Its own samples, after those without a condition of the `times` before its first."""
        own = self.select(assay=assay, condition=condition)
        start = set(takewhile(lambda time: time not in own.times, times)) if condition else ()
        shared = (row for row in self.select(assay=assay, condition="") if row.time in start)
        return Design((*shared, *own))

    def updated(self, newer: "Design", sheet: Path | None = None) -> "Design":
        """With rows that replace those of the same files or assays, and all that `sheet` gave."""
        groups = {(row.kind, row.assay, row.condition) for row in newer if row.assay or row.time}
        files, columns = {row.file for row in newer}, {(row.file, row.column) for row in newer}

        def is_replaced(row: Sample) -> bool:
            is_named = {(row.file, row.column), (row.file, "")} & columns
            return bool(
                (is_named if row.column else row.file in files)
                or (row.kind, row.assay, row.condition) in groups
                or (sheet and row.sheet == sheet)
            )

        return Design((*(row for row in self if not is_replaced(row)), *newer))

    def joined(self, more: "Design") -> "Design":
        """With dropped files. A sheet's rows replace older ones, but a guess replaces none."""
        design = self
        for sheet in dict.fromkeys(row.sheet for row in more if row.sheet):
            design = design.updated(Design(tuple(row for row in more if row.sheet == sheet)), sheet)
        known = {row.file for row in design}
        return Design((*design, *(row for row in more if row.file not in known)))

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file named, controls included."""
        named = (path for sample in self for path in (sample.file, sample.control))
        return tuple(dict.fromkeys(path for path in named if path is not None))

    def lineage(self) -> Lineage:
        """A time point without a stated parent derives from the one before it."""
        parent_of: dict[str, str] = {}
        for sample in self:
            if sample.time and sample.parent:
                set_parent(parent_of, sample.time, sample.parent)
        # The root may be listed after its children, so look for it among those without a parent.
        root = next((time for time in self.times if time not in parent_of), None)
        for before, time in pairwise(self.times):
            if time != root:
                parent_of.setdefault(time, before)
        return Lineage.from_parents(self.times, parent_of)

    def lineage_of(self, part: "Design") -> Lineage:
        """The lineage of some of these samples, honouring the parents that any row states."""
        if not any(sample.parent for sample in self):
            return Lineage.chain([time for time in self.times if time in part.times])
        return self.lineage().restricted_to(part.times)


def _cell(sample: Sample) -> tuple[str, str, str]:
    return sample.assay, sample.time, sample.condition


def _distinct(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(labels))
