"""What finished runs hold, loaded from a project."""
