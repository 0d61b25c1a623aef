"""Saving views as figures, and tracks for other browsers."""

from chromview.gui.export.exportable import Exportable

__all__ = ["Exportable"]
