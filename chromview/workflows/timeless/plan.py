"""Which marks, time points and conditions a run takes, decided before any file is read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from chromview.results.table_levels import region_tables
from chromview_core.assays import is_accessibility, is_control, is_expression
from chromview_core.design import Design
from chromview_core.errors import InputError
from chromview_core.lineage import Lineage
from chromview_core.messages import mention
from chromview_core.timeless.options import Normalization


@dataclass(frozen=True)
class Plan:
    marks: tuple[str, ...]
    lineage: Lineage
    conditions: tuple[str, ...] = ("",)
    tracks: Design = Design()  # noqa: RUF009 (it is frozen)

    @property
    def is_of_tables(self) -> bool:
        return bool(self.tracks.select("table"))

    def cell(self, condition: str, mark: str, time: str) -> Design:
        """The replicates. Samples without a condition start each condition that begins later."""
        return self.tracks.arm(mark, condition, self.lineage.times).select(time=time)

    def controls(self, mark: str) -> Design:
        """A sample of the mark for each of its controls, if all have one and they differ."""
        tracks = self.tracks.select(assay=mark)
        own = {sample.control: sample for sample in tracks}
        return Design(tuple(own.values()) if len(own) > 1 and None not in own else ())

    def normalizations(
        self, asked: Normalization | None, usual: Normalization = "median"
    ) -> tuple[Normalization, ...]:
        """For each mark: as asked, or else by its scale factors if it has any."""
        chosen: list[Normalization] = []
        for mark in self.marks:
            tracks = self.tracks.select(assay=mark)
            unscaled = [sample for sample in tracks if sample.scale is None]
            chosen.append(asked or ("scale" if len(unscaled) < len(tracks) else usual))
            if chosen[-1] == "scale" and unscaled:
                raise InputError(
                    f"{mark} is normalised by scale factors, but this file has no `scale`; give "
                    "one on each of the mark's rows, or use " + mention("normalize", usual),
                    unscaled[0].file,
                )
        return tuple(chosen)


def clusterable(design: Design) -> Design:
    """Reads and signal, and the tables' columns of every other assay that is counted in regions."""
    tracks, rows = design.libraries(), region_tables(design)
    return Design((*tracks, *(row for row in rows if row.assay not in tracks.assays)))


def default_marks(design: Design) -> tuple[str, ...]:
    """Every assay with reads or signal, but for accessibility, RNA and controls.

    Without any, those of the tables. A table with a mark is taken whole, and one of accessibility
    alone serves if there is no other.
    """
    if marks := tuple(filter(_is_mark, design.libraries().assays)):
        return marks
    counted = clusterable(design).select("table")
    files = {row.file for row in counted if _is_mark(row.assay)}
    marks = Design(tuple(row for row in counted if row.file in files)).assays
    return marks or tuple(filter(is_accessibility, counted.assays)) or counted.assays


def _is_mark(assay: str) -> bool:
    return not (is_accessibility(assay) or is_control(assay) or is_expression(assay))


def plan_run(
    design: Design, lineage: Lineage | str | None = None, marks: Sequence[str] = ()
) -> Plan:
    """Raises an `InputError` that says why, if these samples cannot be clustered."""
    libraries = clusterable(design)
    marks = _chosen_marks(marks, libraries.assays) or default_marks(design)
    if not marks:
        raise InputError(
            "clustering needs reads, signal or counts of a histone mark, and no sample has any; to "
            "cluster another assay, name it in " + mention("marks")
        )
    tracks = Design(tuple(sample for sample in libraries if sample.assay in marks))
    for sample in tracks:
        if not sample.assay or not sample.time:
            lacking = "time point" if sample.assay else "assay"
            what = f"the column {sample.column}" if sample.column else "this file"
            raise InputError(f"{what} has no {lacking} in the sample sheet", sample.file)
    if 0 < len(counted := tracks.select("table")) < len(tracks):
        cause = f"{', '.join(counted.assays)} is in a table, and cannot be clustered with tracks"
        raise InputError(f"{cause}; choose either in " + mention("marks"))
    if lineage is None:
        lineage = design.select().lineage().restricted_to(tracks.times)
    lineage = _checked_lineage(lineage, tracks.times)
    tracks = Design(tuple(sample for sample in tracks if sample.time in lineage.times))
    plan = Plan(marks, lineage, _conditions(tracks, marks, lineage), tracks)
    for condition in plan.conditions:
        for mark in marks:
            absent = [time for time in lineage.times if not plan.cell(condition, mark, time)]
            _require_complete(f"{mark} ({condition})" if condition else mark, absent)
    return plan


def _conditions(tracks: Design, marks: Sequence[str], lineage: Lineage) -> tuple[str, ...]:
    """Samples without a condition form one of their own if they make a whole time course."""
    cells = {(sample.assay, sample.time) for sample in tracks.select(condition="")}
    is_whole = len(cells) == len(marks) * len(lineage.times)
    return tuple(name for name in tracks.conditions if name or is_whole) or ("",)


def _chosen_marks(asked: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    for mark in asked:
        if mark not in known:
            raise InputError(f"there is no mark {mark}; there are: {', '.join(known) or 'none'}")
    return tuple(dict.fromkeys(asked))


def _checked_lineage(lineage: Lineage | str, known: Collection[str]) -> Lineage:
    tree = Lineage.parse(lineage) if isinstance(lineage, str) else lineage
    if unknown := [time for time in tree.times if time not in known]:
        raise InputError(
            f"the lineage names {', '.join(unknown)}, for which there is no data; the time points "
            f"are: {', '.join(known)}"
        )
    if len(tree.times) < 3:
        raise InputError(
            f"TimelessFlex needs at least three time points, and there are {len(tree.times)}: "
            f"{', '.join(tree.times)}"
        )
    return tree


def _require_complete(mark: str, absent: Sequence[str]) -> None:
    if absent:
        raise InputError(
            f"{mark} is missing at {', '.join(absent)}. Every mark is needed at every time point: "
            "add it, or leave the mark out of "
            + mention("marks")
            + " or the time point out of "
            + mention("lineage")
        )
