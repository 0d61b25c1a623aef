"""What the tracks of tested regions and loops have in common: colours, names and read-outs."""

import numpy as np

from chromview.figures.colors import ColorMap, Rgba, mix, rgba
from chromview.figures.legends import ColorBar, Key, Legend
from chromview.figures.locus.layout import Style
from chromview.figures.locus.track import lines
from chromview.figures.picking import Hit
from chromview.figures.theme import Theme
from chromview.results.change_words import row_in_words
from chromview.results.changes import Changes
from chromview.results.study import Study
from chromview_core.analysis.significance import ALPHA
from chromview_core.arrays import Ints
from chromview_core.changes.layout import Against, Comparison

LIMIT = 3.0


def _scale(theme: Theme) -> ColorMap:
    """Grey in the middle, since a line or bar in the background's colour would be lost."""
    down, up = (mix(it, theme.text, 0.35) for it in (theme.contract, theme.expand))
    return ColorMap((down, theme.contract, theme.unsure, theme.expand, up))


def change_colors(theme: Theme, changes: Changes, comparison: Comparison, rows: Ints) -> Rgba:
    """In steps of a quarter, because each distinct colour is a call to draw."""
    log2 = np.nan_to_num(changes.column(comparison, "log2").to_numpy()[rows])
    colors = _scale(theme)(np.rint(4 * log2) / 4, -LIMIT, LIMIT)
    if changes.has_replicates:
        colors[~(changes.column(comparison, "q").to_numpy()[rows] <= ALPHA)] = rgba(theme.unsure)
    return colors


def key_and_title(changes: Changes, against: Against) -> tuple[str, str]:
    what = "change" if against == "parent" else "difference"
    return f"changes/{changes.assay}/{against}", f"{changes.assay} {what}"


class OfChanges:
    """Goes before a `Track` among the bases. Its marks' ids are rows of `changes.table`."""

    changes: Changes
    _study: Study

    def legend(self, style: Style, theme: Theme) -> Legend:
        bar = ColorBar("log2 change", _scale(theme), -LIMIT, LIMIT)
        return [bar, *[Key(f"q > {ALPHA}", theme.unsure)] * self.changes.has_replicates]

    def describe(self, hit: Hit, style: Style) -> str:
        return "" if hit.id is None else lines(*row_in_words(self._study, self.changes, hit.id))
