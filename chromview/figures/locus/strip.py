"""A whole chromosome, with where peaks expand above its line and where they contract below."""

import numpy as np
import polars as pl

from chromview.figures.description import Box, Figure, Lines, Mark, Page, Panel, Steps
from chromview.results.boundaries import Boundaries
from chromview.results.study import Study


def strip_figure(study: Study, chrom: str, size: int, time: str | None, page: Page) -> Figure:
    """Of all steps, or of the one that leads to `time`. Without calls, it shows where genes are."""
    theme, height = page.theme, page.height or 2 * page.font_size
    edges = np.linspace(0, size, max(2, int(page.width / 3)))
    here = pl.col("chrom") == chrom
    parts = []
    if study.boundaries:
        peaks = pl.concat(_peaks_about(it, chrom) for it in study.boundaries)
        when = here & (pl.col("time") == time) if time else here
        for word, color, sign in (("expands", theme.expand, 1), ("contracts", theme.contract, -1)):
            moves = when & ((pl.col("left") == word) | (pl.col("right") == word))
            starts = peaks.select(pl.col("start").filter(moves)).to_series()
            parts.append((sign * np.histogram(starts, edges)[0], color))
    elif study.genes is not None:
        counts = np.histogram(study.genes.select(pl.col("start").filter(here)), edges)[0]
        parts = [(counts, theme.steady), (-counts, theme.steady)]
    most = 1.15 * max((int(abs(counts).max()) for counts, _ in parts), default=1) or 1.0
    marks: list[Mark] = [Lines([0, size], 0, theme.grid, page.hairline)]
    marks += [Steps(edges, counts, color) for counts, color in parts]
    panel = Panel("Chromosome", Box(0, 0, page.width, height), marks, (0, size), (-most, most))
    return Figure(page.width, height, [panel], theme.background)


def _peaks_about(boundaries: Boundaries, chrom: str) -> pl.DataFrame:
    """From the chromosome's first to its last, which spares a search of the whole genome's."""
    own, count = (boundaries.blocks["chrom"] == chrom).arg_true(), len(boundaries.lineage.times)
    peaks = boundaries.peaks[["chrom", "time", "start", "left", "right"]]
    return peaks[own[0] * count : (own[-1] + 1) * count] if len(own) else peaks.clear()
