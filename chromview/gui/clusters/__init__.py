"""The views of trajectory clusters, and the dialog that computes them."""

from chromview.gui.clusters.details import ClusterDetails
from chromview.gui.clusters.dialog import TimelessDialog
from chromview.gui.clusters.panel import ClustersPanel

__all__ = ["ClusterDetails", "ClustersPanel", "TimelessDialog"]
