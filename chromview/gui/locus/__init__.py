"""The locus browser and its navigation bar."""

from chromview.gui.locus.navigation import NavigationBar
from chromview.gui.locus.view import LocusView

__all__ = ["LocusView", "NavigationBar"]
