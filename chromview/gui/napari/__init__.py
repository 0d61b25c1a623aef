"""Stacks over time in napari, which is imported only when one is first opened."""

from chromview.gui.napari.actions import napari_actions

__all__ = ["napari_actions"]
