"""The Analyses tab."""

from chromview.gui.analyses.tab import AnalysesTab

__all__ = ["AnalysesTab"]
