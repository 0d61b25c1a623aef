"""Each file's maxima over the regions. Runs keep them, so that files are read once."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from chromview.project import Change
from chromview.project.tables import read_parquet, write_parquet
from chromview_core.arrays import Floats
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.messages import mention
from chromview_core.runtime import Runtime


@dataclass(frozen=True)
class Source:
    """A signal track, or files of reads that are pooled."""

    files: tuple[Path, ...]
    is_reads: bool
    cut_sites: bool
    with_duplicates: tuple[Path, ...] = ()


class Gone(InputError):
    """A file that has yet to be measured in these regions no longer exists."""


def file_maxima(
    change: Change,
    sources: Sequence[Source],
    places: pl.DataFrame,
    genome: Genome,
    runtime: Runtime,
) -> dict[Source, tuple[Floats, float]]:
    where = hashlib.sha256(places.write_csv().encode()).hexdigest()
    change.check_inputs(path for source in sources for path in source.files)
    content = change.library.content_key
    keys = {}
    for source in sources:
        what = (where, sorted(map(content, source.files)), source.is_reads, source.cut_sites)
        kept = sorted(map(content, source.with_duplicates))
        keys[source] = hashlib.sha256(repr((*what, *kept)).encode()).hexdigest()[:32]
    folders = [change.project.run_folder(run) / "measured" for run in change.project.runs]
    paths = ((source, it / f"{keys[source]}.parquet") for source in sources for it in folders)
    kept_in = {source: path for source, path in paths if path.is_file()}
    tables = {source: read_parquet(path) for source, path in kept_in.items()}
    needed = [source for source in sources if source not in tables]
    for path in (path for source in needed for path in source.files if not path.exists()):
        cause = "this file is gone, and a project keeps no reads finer than its bins: "
        raise Gone(cause + "locate it for other regions or another " + mention("extend"), path)
    needed.sort(key=lambda source: -sum(path.stat().st_size for path in source.files))
    units = [(source, places, genome) for source in needed]
    tables.update(zip(needed, runtime.distribute(_read, units, "Measuring regions"), strict=True))
    # Each run has its own copy, so that deleting one takes nothing from another.
    (folder := change.run_folder / "measured").mkdir(exist_ok=True)
    for source, table in tables.items():
        write_parquet(table, folder / f"{keys[source]}.parquet")
    return {source: (it["maximum"].to_numpy(), it["mean"][0]) for source, it in tables.items()}


def _read(unit: tuple[Source, pl.DataFrame, Genome], runtime: Runtime) -> pl.DataFrame:
    """A unit of work that may run in another process."""
    source, places, genome = unit
    if source.is_reads:
        from chromview_core.io.reads.coverage import read_maxima

        maxima, mean = read_maxima(
            source.files, genome, places, source.cut_sites, runtime, source.with_duplicates
        )
    else:
        from chromview_core.io.signal.tracks import signal_maxima

        maxima, mean = signal_maxima(source.files[0], genome, places, runtime)
    if mean < 0 or maxima.min() < 0:
        cause = "this track is negative, as log ratios are; fold changes need coverage or a ratio"
        raise InputError(cause, source.files[0])
    if mean == 0:
        raise InputError("this track is constant: it is 0 everywhere", source.files[0])
    return pl.DataFrame({"maximum": maxima.astype(np.float64), "mean": float(mean)})
