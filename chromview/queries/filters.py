"""Choosing and ordering the rows of a listing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from chromview.queries.change_filters import ChangeFilter, change_phrases, with_changes
from chromview.queries.search import in_family, missing_names, split_names
from chromview.results.boundary_lists import AGREEMENT_COLUMNS
from chromview.results.caching import remembered
from chromview.results.kind import Listing
from chromview.results.study import Study
from chromview.results.wording import bases, expected_false, step_name
from chromview_core import intervals
from chromview_core.dynamics import CHANGES
from chromview_core.intervals import has_positions
from chromview_core.lineage import Lineage

_NAMES = ("gene", "name")
ROW = "_row"  # In what `select_rows` returns: the row of `Listing.table`.


@dataclass(frozen=True)
class Filter(ChangeFilter):
    """A condition that a listing has no column for is ignored.

    With dynamics chosen, the posterior, width change and replicates are those of the chosen
    steps: the weakest support and the largest change. Without, they are those of the step at
    which the peak changes most.

    `overall` compares a peak at two time points, whatever it does between them. The width change
    is then the net one, and the support is its own or else that of the weakest step on the way.
    """

    dynamics: Mapping[str, Sequence[str]] = field(default_factory=dict)  # By the step's end.
    overall: Sequence[str] = ()  # A time point, one that descends from it, and a dynamic.
    text: str = ""  # Gene names or row names, or their beginnings.
    within_tss: int | None = None
    beyond_tss: int | None = None
    posterior: float | None = None  # This and the next three are minima.
    width_change: int | None = None  # In either direction.
    replicates_agree: int | None = None
    replicates_agree_equal_depth: int | None = None
    cluster: tuple[str, int] | None = None  # A clustering's name, and a number.


@dataclass(frozen=True)
class Order:
    column: str = ""  # By default the listing's own order.
    descending: bool = False


def select_rows(study: Study, listing: Listing, wanted: Filter, order: Order) -> pl.DataFrame:
    """The rows that pass, with `ROW`."""
    table = listing.table.with_row_index(ROW)
    conditions: list[pl.Expr] = []
    if listing.layout:
        table, conditions = with_changes(table, listing, wanted)
    if listing.lineage and listing.steps is not None:
        every = range(len(listing.lineage.times))
        chosen, way = chosen_steps(listing, wanted), overall_way(listing, wanted)
        among = [*chosen, *way[1:]]
        summary = partial(_step_summary, listing.steps, every, among)
        table = table.hstack(summary() if among else remembered(listing, "summary", summary))
        if way:
            overall = _overall_change(listing.steps, way, table)
            table = table.with_columns(overall.drop("dynamic"))
            conditions.append(pl.lit(overall["dynamic"] == wanted.overall[-1]))
        for time, words in chosen.items():
            conditions.append(pl.lit(listing.steps[f"dynamic:{time}"].cast(pl.String).is_in(words)))
    conditions += [test for name, test in _numeric_tests(wanted) if name in table]
    if wanted.text.strip():
        conditions.append(_named(table, wanted.text))
    if wanted.cluster and study.clusters and wanted.cluster[0] in study.clusters.clusterings:
        conditions.append(_in_cluster(study, listing, *wanted.cluster))
    table = table.filter(conditions) if conditions else table
    if order.column not in table:
        return table
    return table.sort(
        _sort_keys(table, order.column),
        descending=order.descending,
        nulls_last=True,
        maintain_order=True,
    )


def chosen_steps(listing: Listing, wanted: Filter) -> dict[int, Sequence[str]]:
    """The filter's dynamics by the index of their time point in this listing."""
    times = enumerate(listing.lineage.times if listing.lineage else ())
    return {index: words for index, time in times if (words := wanted.dynamics.get(time))}


def way_to(lineage: Lineage, time: int) -> list[int]:
    """The time points from the first one down to this one."""
    parent = lineage.parents[time]
    return [*(way_to(lineage, parent) if parent >= 0 else ()), time]


def overall_way(listing: Listing, wanted: Filter) -> list[int]:
    """The time points that `wanted.overall` spans; none if this listing has no such stretch."""
    lineage, ends = listing.lineage, wanted.overall[:2]
    if not (lineage and ends and set(ends) <= set(lineage.times)):
        return []
    first, last = map(lineage.times.index, ends)
    way = way_to(lineage, last)
    return way[way.index(first) :] if first in way else []


def _overall_change(steps: pl.DataFrame, way: list[int], weakest: pl.DataFrame) -> pl.DataFrame:
    """A difference is sure if every step on the way is, or if the net change says so."""
    first, last = way[0], way[-1]
    before, after = (pl.col(f"end:{time}") - pl.col(f"start:{time}") for time in (first, last))
    left, right = (
        move - pl.sum_horizontal(f"unsure_{side}:{time}" for time in way[1:])
        for side, move in (
            ("left", pl.col(f"start:{first}") - pl.col(f"start:{last}")),
            ("right", pl.col(f"end:{last}") - pl.col(f"end:{first}")),
        )
    )
    outwards, inwards = (left > 0) | (right > 0), (left < 0) | (right < 0)
    cases = {
        "absent": (before == 0) & (after == 0),
        "appears": before == 0,
        "disappears": after == 0,
        "shifts": outwards & inwards,
        "expands": outwards,
        "contracts": inwards,
    }
    words = [pl.when(case).then(pl.lit(word)) for word, case in cases.items()]
    word = pl.coalesce(*words, pl.lit("steady"))
    # The net change is since the first time point, so it serves wherever nothing changed before.
    as_at_root = pl.col(f"net:{first}").cast(pl.String).is_in(["present", "steady", "absent"])
    net_word = pl.col(f"net:{last}").cast(pl.String)
    by_net = as_at_root & (net_word.is_in(CHANGES) | (first == 0)) & (len(way) > 2)
    doubted = pl.any_horizontal(pl.col(f"dynamic:{it}") == "unsure" for it in way[1:])
    net = pl.when(by_net)
    dynamic = net.then(net_word).when(doubted).then(pl.lit("unsure")).otherwise(word)
    q = pl.max_horizontal(f"q:{it}" for it in way[1:])
    return steps.select(
        dynamic=dynamic,
        width_change=pl.when(dynamic != "unsure").then(after - before),
        posterior=net.then(f"net_posterior:{last}").fill_null(pl.lit(weakest["posterior"])),
        q=pl.when(dynamic.is_in(CHANGES)).then(net.then(f"net_q:{last}").otherwise(q)),
    )


def _step_summary(steps: pl.DataFrame, every: Sequence[int], chosen: list[int]) -> pl.DataFrame:
    among = chosen or every[1:] or every
    # A shift changes no width, yet counts for more than a step without a change.
    size = [
        pl.col(f"width_change:{time}").abs().fill_null(0) + pl.col(f"q:{time}").is_not_null()
        for time in among
    ]
    steps = steps.with_columns(largest=pl.max_horizontal(size))

    def at_largest(quantity: str) -> pl.Expr:
        return pl.coalesce(
            pl.when(change == pl.col("largest")).then(f"{quantity}:{time}")
            for time, change in zip(among, size, strict=True)
        )

    def support(quantity: str) -> pl.Expr:
        if chosen:
            return pl.min_horizontal(f"{quantity}:{time}" for time in chosen)
        return at_largest(quantity)

    return steps.select(
        width_change=at_largest("width_change"),
        posterior=support("posterior"),
        q=pl.max_horizontal(f"q:{time}" for time in chosen) if chosen else at_largest("q"),
        **{name: support(name) for name in AGREEMENT_COLUMNS if f"{name}:0" in steps},
        signal=pl.max_horizontal(f"signal:{time}" for time in every),
    )


def _numeric_tests(wanted: Filter) -> list[tuple[str, pl.Expr]]:
    distance = pl.col("tss_distance")
    tests = []
    if wanted.within_tss is not None:
        tests.append(("tss_distance", distance <= wanted.within_tss))
    if wanted.beyond_tss is not None:
        tests.append(("tss_distance", distance.is_null() | (distance > wanted.beyond_tss)))
    for name in ("posterior", "width_change", *AGREEMENT_COLUMNS):
        if (least := getattr(wanted, name)) is not None:
            tests.append((name, pl.col(name).abs() >= least))
    return tests


def _named(table: pl.DataFrame, text: str) -> pl.Expr:
    """One word matches the beginnings of names, and a list of several whole names or families."""
    words, names = split_names(text) or [text], [pl.col(it) for it in _NAMES if it in table]
    if len(words) == 1:
        beginning = f"(?i)^{pl.escape_regex(words[0])}"
        return pl.any_horizontal(name.cast(pl.String).str.contains(beginning) for name in names)
    return pl.any_horizontal(in_family(name, words) for name in names)


def unmatched(rows: pl.DataFrame, wanted: Filter) -> list[str]:
    """The names of a list that none of the rows that passed has."""
    words = split_names(wanted.text)
    names = [rows[it].cast(pl.String) for it in _NAMES if it in rows]
    return missing_names(pl.concat(names), words) if len(words) > 1 and names else []


def _in_cluster(study: Study, listing: Listing, clustering: str, number: int) -> pl.Expr:
    """A clustering's own rows are its members; any other row has to overlap one."""
    if (listing.source.kind, listing.source.key) == ("members", (clustering,)):
        return pl.col("cluster") == number
    assert study.clusters is not None
    members = study.clusters.clusterings[clustering].members.filter(cluster=number)
    rows = pl.concat(members.select(pl.col("^region2?$")).get_columns())
    regions = study.clusters.regions[rows]
    if not has_positions(regions) or not has_positions(listing.table):
        return pl.col("name").is_in(regions["name"].cast(pl.String).implode())
    return pl.lit(pl.Series(intervals.overlaps_any(listing.table, regions)))


def _sort_keys(table: pl.DataFrame, column: str) -> list[pl.Expr]:
    if column == "chrom":  # chr2 comes before chr10.
        chroms = table["chrom"].drop_nulls().unique()
        natural = sorted(chroms, key=lambda chrom: (not chrom[-1].isdigit(), len(chrom), chrom))
        return [pl.col("chrom").cast(pl.Enum(natural)), pl.col("start")]
    if table[column].dtype != pl.String:
        return [pl.col(column)]
    if column == "name":
        return [pl.col(column).str.to_lowercase()]
    words = table[column].unique()  # These repeat, and their ranks sort five times as fast.
    return [pl.col(column).replace_strict(words, words.str.to_lowercase().rank("dense"))]


def describe_changes(listing: Listing, rows: pl.DataFrame) -> str:
    """How many of these rows of peaks have a change, and how many of those may be false."""
    if listing.lineage is None or not (count := rows["q"].count()):
        return ""
    posteriors = rows["posterior"].filter(rows["q"].is_not_null()).to_numpy()
    changing = "" if count == len(rows) else f"{count:,} with a change, "
    return f" ({changing}{expected_false(posteriors)})"


def describe_filter(listing: Listing, wanted: Filter) -> str:
    """In words, such as "expands from D2 to D5, within 1 kb of a TSS"."""
    parts = list(change_phrases(listing, wanted))
    if listing.lineage:
        for time, words in chosen_steps(listing, wanted).items():
            parts.append(f"{' or '.join(words)} {step_name(listing.lineage, time)}")
    if overall_way(listing, wanted):
        first, last, word = wanted.overall
        parts.append(f"{word} overall from {first} to {last}")
    if wanted.text.strip():
        parts.append(f"named {wanted.text.strip()}")
    if listing.offers("tss_distance") and wanted.within_tss is not None:
        near = f"within {bases(wanted.within_tss)} of" if wanted.within_tss else "over"
        parts.append(f"{near} a TSS")
    if listing.offers("tss_distance") and wanted.beyond_tss is not None:
        parts.append(f"more than {bases(wanted.beyond_tss)} from a TSS")
    phrases = {
        "posterior": f"posterior at least {wanted.posterior or 0:g}",
        "width_change": f"width changes by at least {bases(wanted.width_change or 0)}",
        "replicates_agree": f"in at least {wanted.replicates_agree} replicates",
        "replicates_agree_equal_depth": (
            f"in at least {wanted.replicates_agree_equal_depth} replicates at equal depth"
        ),
    }
    parts += [
        phrase
        for name, phrase in phrases.items()
        if listing.offers(name) and getattr(wanted, name) is not None
    ]
    if wanted.cluster:
        parts.append(f"in cluster {wanted.cluster[1]} of {wanted.cluster[0]}")
    return ", ".join(parts)
