"""The table of results, and the inspector of what is selected."""

from chromview.gui.results.inspector import Inspector
from chromview.gui.results.panel import ResultsPanel

__all__ = ["Inspector", "ResultsPanel"]
