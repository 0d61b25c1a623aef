"""What happens to one region, loop or gene, in words."""

from collections.abc import Iterator

import polars as pl

from chromview.results.boundaries import Boundaries
from chromview.results.change_rows import PROMOTER, named_rows
from chromview.results.changes import Changes, column_name
from chromview.results.comparisons import comparison_title, direct_comparisons, distinct_comparisons
from chromview.results.listings import row_locus
from chromview.results.study import Study
from chromview.results.wording import Row, bases, q_text
from chromview_core.analysis.significance import ALPHA
from chromview_core.changes.layout import Comparison
from chromview_core.genome import Locus
from chromview_core.intervals import transcription_starts

_SIDES = ("left", "right")
_MOVES = {  # Outwards, and inwards.
    "gene": ("spreads {} into the gene", "withdraws {} from the gene"),
    "upstream": ("spreads {} upstream", "retreats {} on the upstream side"),
    "left": ("spreads {} to the left", "retreats {} on the left"),
    "right": ("spreads {} to the right", "retreats {} on the right"),
}


def numbers_of(changes: Changes, row: Row, comparison: Comparison) -> dict[str, float]:
    """By quantity, those that a row of `Changes.table` has."""
    quantities = ("log2", "low", "high", "q", "height", "extent", *_SIDES)
    names = {
        it: column_name(changes.layout, comparison, it)
        for quantity in quantities
        for it in (quantity, f"{quantity}_q")
    }
    return {it: row[name] for it, name in names.items() if row.get(name) is not None}


def fold(log2: float, more: str = "higher") -> str:
    times = 2 ** abs(log2)
    return f"{times:,.{0 if times >= 10 else 1}f} times {more if log2 > 0 else 'lower'}"


def describe_comparison(numbers: dict[str, float], strand: str = "") -> str:
    """Only what has a q of at most `ALPHA`. `strand` is that of a gene that starts here."""

    def is_sure(quantity: str) -> bool:
        return numbers.get(quantity, 1) <= ALPHA

    parts = []
    if is_sure("height_q"):
        parts.append(fold(numbers["height"], "taller"))
    elif is_sure("q"):
        parts.append(fold(numbers["log2"]) + " in total" * ("height" in numbers))
    names = {"+": ("upstream", "gene"), "-": ("gene", "upstream")}.get(strand, _SIDES)
    moves = [
        _MOVES[name][numbers[side] < 0].format(_length(numbers[side]))
        for side, name in zip(_SIDES, names, strict=True)
        if is_sure("extent_q") and is_sure(f"{side}_q") and numbers[side]
    ]
    if not moves and is_sure("extent_q") and (extent := numbers["extent"]):
        moves = [f"{'widens' if extent > 0 else 'narrows'} by {_length(extent)}"]
    *earlier, last = [*parts, *moves] or [""]
    return f"{', '.join(earlier)}, and {last}" if earlier else last


def _length(size: float) -> str:
    return bases(round(float(f"{abs(size):.2g}")))


def describe_block(study: Study, boundaries: Boundaries, locus: Locus) -> list[str]:
    """Of the one tested region of the same assay that a peak overlaps, in the peak's condition."""
    overlaps = (pl.col("start") < locus.end) & (pl.col("end") > locus.start)
    for changes in (it for it in study.changes if it.assay == boundaries.assay):
        rows = changes.table.select((overlaps & (pl.col("chrom") == locus.chrom)).arg_true())
        if len(rows) == 1:
            return describe_change(study, changes, rows.item(), boundaries.condition)
    return []


def describe_change(study: Study, changes: Changes, number: int, condition: str = "") -> list[str]:
    """A sentence for each step, and each difference of conditions, that the tests support.

    With a `condition`, the steps of the others are left out.
    """
    row, layout = changes.table.row(number, named=True), changes.layout
    direct = direct_comparisons(layout)
    if not changes.has_replicates:
        sizes = {it: numbers_of(changes, row, it).get("log2", 0) for it in direct}
        largest = max(sizes, key=lambda it: abs(sizes[it]))
        return [
            f"{comparison_title(layout, largest)}: {fold(sizes[largest])}.",
            "Without replicates, nothing shows whether that is more than chance.",
        ]
    strand = _strand(study, named_rows(study, changes.assay).row(number, named=True))

    def sentences(comparisons: list[Comparison]) -> Iterator[str]:
        for it in comparisons:
            own = (layout.cells[cell].condition for cell in (it.before, it.after))
            if condition and condition not in own:
                continue
            if words := describe_comparison(numbers_of(changes, row, it), strand):
                yield f"{comparison_title(layout, it)}: {words}."

    longer = [it for it in distinct_comparisons(layout).values() if it not in direct]
    if found := list(sentences(direct)) or list(sentences(longer)):
        return found
    least = min(it for name in ("q", "q_condition") if (it := row.get(name, 1)) is not None)
    if least <= ALPHA and condition:
        return []
    if least <= ALPHA:
        return [f"It changes overall (q = {q_text(least)}), though no single comparison shows it."]
    return [f"No change is supported (q = {q_text(least)})."]


def _strand(study: Study, row: Row) -> str:
    """Blank unless the genes that start here all run one way."""
    if study.genes is None or row["tss_distance"] is None or row["tss_distance"] > PROMOTER:
        return ""
    starts = transcription_starts(study.genes.filter(chrom=row["chrom"]))
    near = pl.col("start").is_between(row["start"] - PROMOTER, row["end"] + PROMOTER)
    strands = starts.filter(near)["strand"].unique()
    return str(strands[0]) if len(strands) == 1 else ""


def row_in_words(study: Study, changes: Changes, number: int) -> list[str]:
    """Its name, its place, and then the sentences of `describe_change`."""
    row = named_rows(study, changes.assay).row(number, named=True)
    return [*row_heading(row), *describe_change(study, changes, number)]


def row_heading(row: Row) -> tuple[str, str]:
    """Of a row of `named_rows`: its gene or else its name, and its place."""
    places = [str(it) for end in ("", "2") if (it := row_locus(row, end))]
    place = " to ".join(places)
    if not row["gene"]:
        is_position = bool(places) and row["name"].startswith(f"{row['chrom']}:")
        return (place, "") if is_position else (row["name"], place)
    apart = row["tss_distance"]
    return row["gene"] + (f", {_length(apart)} from its TSS" if apart else ""), place
