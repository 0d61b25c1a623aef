"""Peak boundary dynamics and chromatin state trajectories over a time course."""

__version__ = "0.1.0"
