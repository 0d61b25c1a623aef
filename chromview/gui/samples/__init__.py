"""The project's samples: a summary in a dock, a grid to edit them, and the import check."""
