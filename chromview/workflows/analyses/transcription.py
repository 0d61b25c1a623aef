"""Boundary dynamics against genes: their expression, and their direction."""

from dataclasses import asdict
from functools import partial

import numpy as np
import polars as pl

from chromview.figures.analyses import genes as figures
from chromview.figures.analyses.parts import probability
from chromview.results.study import Study
from chromview.workflows.analyses import other_data
from chromview.workflows.analyses.finding import Analysis, Finding, Loci, MissingData, named
from chromview.workflows.analyses.subjects import Called, called
from chromview_core.analysis import direction, expression
from chromview_core.analysis.calls import Calls
from chromview_core.analysis.expression import Response
from chromview_core.analysis.significance import ALPHA
from chromview_core.arrays import Ints
from chromview_core.intervals import nearest
from chromview_core.runtime import Runtime

_NEAREST_WITHIN = 50_000
_FEWEST_BLOCKS = 10


def _response(study: Study, subject: Called, by_nearest: bool) -> tuple[Response, pl.Series]:
    """The blocks that hold a measured gene's TSS, or are near one; and a gene of every block."""
    calls = subject.calls
    levels = other_data.expression(study, subject.boundaries.condition, calls.lineage.times)
    starts, with_peak = other_data.tss_table(study), np.flatnonzero(calls.has_peak)
    blocks: Ints
    if by_nearest:
        rows, distances = nearest(calls.extents[with_peak], starts)
        near = (rows >= 0) & (distances <= _NEAREST_WITHIN)
        blocks, names = with_peak[near], starts["name"].gather(rows[near])
    else:
        blocks, distances = calls.nearest_blocks(starts)
        blocks, names = blocks[distances == 0], starts["name"].filter(distances == 0)
    links = pl.DataFrame({"block": blocks, "gene": names, "row": levels.rows(names)}).drop_nulls()
    if links["block"].n_unique() < _FEWEST_BLOCKS:
        cause = f"fewer than {_FEWEST_BLOCKS} blocks have a measured gene ({levels.match})"
        raise MissingData(f"add expression and genes that cover the peaks: {cause}")
    response = Response.of(calls, links["block"].to_numpy(), links["row"].to_numpy(), levels.levels)
    if not response.steps:
        raise MissingData("add expression at both ends of a step: no two of its time points follow")
    genes = pl.repeat("", len(calls), eager=True).scatter(links["block"], links["gene"])
    return response, genes


def _first_ranked(
    subject: Called, response: Response, genes: pl.Series, table: pl.DataFrame, row: int
) -> Loci:
    step, move, rank = table.select("step", "dynamic", "rank").row(row)
    chances = expression.posteriors(subject.calls, move)[:, response.blocks, step]
    order = expression.ranked(chances)[:rank] % len(response.blocks)
    rows: Ints = pl.Series(order).unique(maintain_order=True).to_numpy()
    return subject.loci(
        f"the {rank:,} boundaries ranked first for {move} at {subject.steps[step]}",
        response.blocks[rows],
        gene=genes.gather(response.blocks[rows]),
        posterior=chances.max(axis=0)[rows],
        expression_change=response.changes[rows, step],
    )


def _by_rank(study: Study, subject: Called, runtime: Runtime) -> Finding:
    response, genes = _response(study, subject, by_nearest=False)
    ranks = expression.by_rank(subject.calls, response)
    estimates = expression.move_effects(subject.calls, response)
    tests = pl.DataFrame([{"dynamic": move, **asdict(it)} for move, it in estimates.items()])
    effects = [
        f"{effect.value:+.2f} where a peak {move} ({probability('p', effect.p)})"
        for move, effect in estimates.items()
        if not np.isnan(effect.value)
    ]
    at = f"{len(response.blocks):,} blocks at a TSS"
    times = subject.calls.lineage.times
    match = other_data.expression(study, subject.boundaries.condition, times).match
    reading = (
        f"Against the rest of {at}, log2 expression changes by {' and by '.join(effects)}"
        if effects
        else f"None of {at} expands or contracts"
    ) + f"; {match}."
    table = named(ranks, step=subject.steps)
    loci = partial(_first_ranked, subject, response, genes, ranks)
    return Finding(
        reading,
        table,
        partial(figures.by_rank, table),
        loci,
        {"effects": tests.rename({"value": "effect"}).fill_nan(None)},
    )


def _joint(study: Study, subject: Called, runtime: Runtime) -> Finding:
    from chromview.workflows import subset_calls

    response, genes = _response(study, subject, by_nearest=False)
    own = subject.boundaries
    alone = subset_calls.call_times_alone(own, runtime)
    ranks = expression.joint_against_alone(subject.calls, Calls(alone, own.lineage), response)
    tenth = (pl.col("rank") - pl.max("rank") / 10).abs()
    top = ranks.filter(tenth == tenth.min()).unique(["step", "dynamic"])
    reading = (
        "For the surest tenth of the moves, calling the time points together agrees better with "
        f"expression than calling each alone in {(top['low'] > 0).sum()} of {len(top)} comparisons "
        "and worse in "
        f"{(top['high'] < 0).sum()} (by 95% intervals), with a mean gain of "
        f"{top['gain'].to_numpy().mean():+.1f} percentiles."
    )
    table = named(ranks, step=subject.steps)
    loci = partial(_first_ranked, subject, response, genes, ranks)
    return Finding(reading, table, partial(figures.joint_against_alone, table), loci)


def _by_signal(study: Study, subject: Called, runtime: Runtime) -> Finding:
    response, genes = _response(study, subject, by_nearest=True)
    pairs = expression.signal_pairs(subject.calls, response)
    if pairs.is_empty():
        raise MissingData("add expression at a step where peaks near genes are present")
    kinds = pl.DataFrame(
        [(name, int((pairs["kind"] == kind).sum())) for kind, name in expression.KINDS.items()],
        ["dynamic", "peaks"],
        orient="row",
    )
    table = kinds.join(
        expression.effects_beyond_signal(pairs), "dynamic", "left", maintain_order="left"
    )
    runtime.report("Smoothing")
    curves = expression.by_signal(pairs)
    found = table.filter(pl.col("q") <= ALPHA).select("dynamic", "effect").rows()
    effects = ", ".join(f"{effect:+.2f} where it {name}" for name, effect in found)
    reading = (
        f"At equal signal change, log2 expression differs from that at a steady peak by {effects}."
        if found
        else "At equal signal change, no kind of move differs from steady peaks in expression."
    )

    def loci(row: int) -> Loci:
        own = named(pairs.filter(kind=list(expression.KINDS)[row]), step=subject.steps)
        return subject.loci(
            table["dynamic"][row], own["block"].to_numpy(), gene=genes.gather(own["block"]),
            step=own["step"], signal_change=own["signal"], expression_change=own["change"],
        )  # fmt: skip

    figure = partial(figures.by_signal, table, curves)
    return Finding(reading, table, figure, loci, {"curves": curves} if len(curves) else {})


def _direction(study: Study, subject: Called, runtime: Runtime) -> Finding:
    moves = direction.one_sided_moves(subject.calls, other_data.annotation(study))
    table = direction.count_directions(moves)
    word = "contract" if (moves["dynamic"] == "contract").sum() > len(moves) / 2 else "expand"
    near, far = table.filter(dynamic=word).iter_rows(named=True)
    reading = (
        f"One-sided {'contractions' if word == 'contract' else 'expansions'} within 1 kb of a TSS "
        f"are {near['gene_body_side']:,} on the gene-body side against {near['upstream_side']:,} "
        f"upstream ({probability('q', near['q'])}), and distal ones {far['gene_body_side']:,} "
        f"against {far['upstream_side']:,} ({probability('q', far['q'])})."
    )

    def loci(row: int, side: str = "") -> Loci:
        dynamic, location = table.select("dynamic", "location").row(row)
        own = named(moves.filter(dynamic=dynamic, location=location), step=subject.steps)
        own = own.filter(side=side) if side else own
        where = f"the {side} side" if side else "one side"
        title = f"{dynamic}s on {where}, {'at a TSS' if location == 'tss' else 'distal'}"
        columns = {name: own[name] for name in ("gene", "step", "side")}
        return subject.loci(title, own["block"].to_numpy(), **columns)

    parts = {side: partial(loci, side=side) for side in direction.SIDES}
    return Finding(reading, table, partial(figures.direction, table), loci, parts=parts)


_with_expression = other_data.needing(called, "genes", "expression")

ANALYSES = (
    Analysis(
        "direction", "Direction of transcription",
        "Moves of one boundary alone were classed by the strand of the nearest TSS, as on the "
        "gene-body or the upstream side, for blocks within 1 kb of a TSS and for distal ones. "
        "Appearances, disappearances and blocks near TSSs of both strands were left out. The exact "
        "two-sided test flips all the moves of a block together.",
        other_data.needing(called, "genes"), _direction,
    ),
    Analysis(
        "expression-rank", "Expression at the surest moves",
        "Boundaries of blocks that hold a TSS were ranked by their posterior of expanding or "
        "contracting, and the change in log2(1 + expression) of the blocks' genes was averaged "
        "down the ranking. Intervals and tests come from a jackknife over blocks, in which blocks "
        "that share a gene are left out together.",
        _with_expression, _by_rank,
    ),
    Analysis(
        "joint-calls", "Time points called together or alone",
        "Each time point was also called alone. Boundaries of blocks that hold a TSS were ranked "
        "by the joint posterior and by the move between the single calls, and the rankings were "
        "compared by the mean percentile of expression change, with a jackknife over blocks.",
        _with_expression, _joint,
    ),
    Analysis(
        "expression-signal", "Expression beyond signal",
        "Expression change at the nearest TSS within 50 kb was smoothed against the change in "
        "signal density by loess, for each kind of move. Effects over steady peaks are "
        "least-squares coefficients given the step and a linear spline of signal change, with a "
        "jackknife over blocks that share a gene.",
        _with_expression, _by_signal,
    ),
)  # fmt: skip
