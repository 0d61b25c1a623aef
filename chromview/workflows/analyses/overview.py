"""The calls as a whole: the overview, the named patterns and the flow between dynamics."""

from functools import partial

import numpy as np
import polars as pl

from chromview.figures.analyses import overview as figures
from chromview.results.study import Study
from chromview.workflows.analyses.finding import Analysis, Finding, Loci, MissingData, named
from chromview.workflows.analyses.subjects import Called, called
from chromview_core.analysis import patterns
from chromview_core.analysis.calls import DYNAMICS
from chromview_core.runtime import Runtime

GROUP = "Boundaries"


def _with_two_steps(study: Study) -> list[Called]:
    if found := [it for it in called(study) if max(it.boundaries.lineage.parents) > 0]:
        return found
    raise MissingData("this needs three time points in a row: add reads, and run Boundaries")


def _widths(subject: Called) -> pl.DataFrame:
    rows = []
    for time, widths in zip(subject.boundaries.lineage.times, subject.calls.widths.T, strict=True):
        own = widths[widths > 0]
        spread = np.percentile(own, [5, 25, 50, 75, 95]) if len(own) else [np.nan] * 5
        rows.append((time, len(own), *spread))
    names = ["time", "peaks", "p5", "p25", "median", "p75", "p95"]
    return pl.DataFrame(rows, names, orient="row").fill_nan(None)


def _parameters(subject: Called) -> pl.DataFrame:
    boundaries = subject.boundaries
    model, bin_size = boundaries.model, boundaries.options.bin_size
    steps = dict(
        zip(("prior_steady", "prior_expands", "prior_contracts"), model.prior.T, strict=True)
    )
    steps["move_expands"], steps["move_contracts"] = (1 + model.move_mean.T) * bin_size
    return pl.DataFrame(
        {
            "time": boundaries.lineage.times,
            **{name: getattr(model, name) for name in ("alpha", "beta", "gamma", "delta")},
            "peak_over_background": model.enrichment,
            **{name: [None, *values.tolist()] for name, values in steps.items()},
        }
    )


def _overview(study: Study, subject: Called, runtime: Runtime) -> Finding:
    calls, likelihoods = subject.calls, subject.boundaries.likelihoods
    rows = [
        (step, word, int(count))
        for step, own in enumerate(calls.dynamics.T)
        for word, count in zip(DYNAMICS, np.bincount(own, minlength=len(DYNAMICS)), strict=True)
        if word != "absent"
    ]
    table = pl.DataFrame(rows, ["step", "dynamic", "blocks"], orient="row")
    table = table.with_columns(share=(pl.col("blocks") / pl.sum("blocks").over("step")).fill_nan(0))
    changes = (~calls.does("steady", "absent")).sum(axis=0)
    reading = (
        f"Of {calls.has_peak.sum():,} blocks with a peak, "
        f"{(~calls.does('steady', 'absent')).any(axis=1).sum():,} change at some step; "
        f"most do at {subject.steps[changes.argmax()]} ({changes.max():,})."
    )

    def loci(row: int) -> Loci:
        step, word, _ = rows[row]
        return subject.loci(f"{word} at {subject.steps[step]}", calls.does(word)[:, step])

    table, widths, parameters = (
        named(table, step=subject.steps),
        _widths(subject),
        _parameters(subject),
    )
    training = pl.DataFrame({"log_likelihood": likelihoods}, {"log_likelihood": float})
    extras = {
        "widths": widths,
        "parameters": parameters,
        "convergence": training.with_row_index("step", 1),
    }
    figure = partial(figures.overview, table, widths, parameters, calls.lineage, likelihoods)
    return Finding(reading, table, figure, loci, extras)


def _patterns(study: Study, subject: Called, runtime: Runtime) -> Finding:
    calls, times = subject.calls, subject.boundaries.lineage.times
    codes = patterns.name_patterns(calls)
    kept = codes >= 0
    if not kept.any():
        raise MissingData("no peak was called: add reads that show enrichment")
    found, counts = np.unique(codes[kept], return_counts=True)
    means = np.array([calls.widths[codes == code].mean(axis=0) for code in found])
    table = pl.DataFrame({"pattern": found, "blocks": counts, "share": counts / counts.sum()})
    table = named(table, pattern=patterns.PATTERNS).with_columns(
        pl.Series(f"width_{time}", own) for time, own in zip(times, means.T, strict=True)
    )
    commonest = table.sort("blocks", descending=True, maintain_order=True).head(3)
    shares = [
        f"{name} ({share:.0%})" for name, share in commonest.select("pattern", "share").rows()
    ]
    reading = f"The commonest patterns of {counts.sum():,} blocks are: {'; '.join(shares)}."
    blocks = calls.extents.with_columns(pattern=codes).filter(kept)
    return Finding(
        reading,
        table,
        partial(figures.patterns, table, times),
        lambda row: subject.loci(table["pattern"][row], codes == found[row]),
        {"blocks": named(blocks, pattern=patterns.PATTERNS)},
    )


def _flow(study: Study, subject: Called, runtime: Runtime) -> Finding:
    calls, steps = subject.calls, subject.steps
    flows = patterns.count_flows(calls)
    table = named(flows, step=steps, next_step=steps)
    moved = flows.filter(pl.col("dynamic").is_in(["expands", "contracts"]))
    again = moved.filter(pl.col("dynamic") == pl.col("next_dynamic"))["blocks"].sum()
    held = moved.filter(next_dynamic="steady")["blocks"].sum()
    total = max(1, int(moved["blocks"].sum()))
    reading = (
        f"After an expansion or a contraction, {held / total:.0%} of peaks hold steady at the next "
        f"step and {again / total:.0%} move the same way again."
        if len(moved)
        else "No peak expands or contracts before the last step."
    )

    def loci(row: int) -> Loci:
        step, word, later, next_word, _ = flows.row(row)
        chosen = calls.does(word)[:, step] & calls.does(next_word)[:, later] & calls.has_peak
        return subject.loci(f"{word} at {steps[step]}, then {next_word}", chosen)

    return Finding(reading, table, partial(figures.flow, table, calls.lineage, steps), loci)


ANALYSES = (
    Analysis(
        "overview", "Overview", GROUP,
        "Blocks were counted by their called dynamic at each step. Peak widths, the fitted "
        "parameters and the log-likelihood during training are those of the ChromTime model.",
        called, _overview,
    ),
    Analysis(
        "patterns", "Patterns over time", GROUP,
        "Each block was given one named pattern from its called dynamics: whether it has a peak at "
        "the first and last time points, and the order of its gains and losses of width.",
        called, _patterns,
    ),
    Analysis(
        "flow", "Flow between dynamics", GROUP,
        "Blocks were counted by their dynamics at every two consecutive steps of the lineage.",
        _with_two_steps, _flow,
    ),
)  # fmt: skip
