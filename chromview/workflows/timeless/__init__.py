"""Trajectory clusters, from files to a run in a project."""

from chromview.workflows.timeless.run import timeless

__all__ = ["timeless"]
