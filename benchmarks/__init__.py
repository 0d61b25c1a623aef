"""Timings beside a peer or a yardstick in the same run: `python -m benchmarks --help`."""
