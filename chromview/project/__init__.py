"""The project folder: reading a snapshot of it, and changing it all at once."""

from chromview.project.change import Change, change_project
from chromview.project.folder import Project
from chromview.project.imports import Import, Library
from chromview.project.manifest import Run

__all__ = ["Change", "Import", "Library", "Project", "Run", "change_project"]
