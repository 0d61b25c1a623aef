"""hictkpy, in a process of its own.

There it cannot hold this process's GIL, nor crash it on a damaged file, nor keep a core busy with
the logging thread that its import starts.
"""

import atexit
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from chromview_core.processes import Worker, serve

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _serve_at_exit() -> None:
    """Exit handlers run last to first, so serving starts once hictkpy's has stopped its thread."""
    atexit.register(serve)
    if sys.platform == "win32":
        import psutil

        # That thread spins on a lock. With a core to itself, it keeps the handler out for minutes.
        cores = psutil.Process().cpu_affinity()
        atexit.register(psutil.Process().cpu_affinity, cores)
        psutil.Process().cpu_affinity(cores[:1])
    import_module("hictkpy")


_WORKER = Worker(_serve_at_exit)
_jobs: dict[str, Callable[..., Any]] = {}


def _in_worker(job: Callable[Concatenate[Any, Arguments], Result]) -> Callable[Arguments, Result]:
    _jobs[job.__name__] = job
    return cast(Callable[Arguments, Result], partial(_WORKER.call, _run, job.__name__))


def _run(name: str, *arguments: Any) -> Any:
    import hictkpy

    return _jobs[name](hictkpy, *arguments)


@_in_worker
def describe(hictkpy: Any, path: str) -> tuple[list[int], dict[str, int]]:
    """The resolutions, and the chromosomes' lengths."""
    file = hictkpy.MultiResFile(path)
    return [int(size) for size in file.resolutions()], dict(file.chromosomes())


@_in_worker
def count_pixels(hictkpy: Any, path: str, size: int) -> int:
    return int(hictkpy.File(path, size).fetch().nnz())


@_in_worker
def normalizations(hictkpy: Any, path: str, size: int) -> list[str]:
    return list(hictkpy.File(path, size).avail_normalizations())


@_in_worker
def fetch(
    hictkpy: Any, path: str, size: int, rows: str, columns: str, balancing: str | None
) -> Any:
    """The dense matrix between two lines of BED."""
    file = hictkpy.File(path, size)
    return file.fetch(rows, columns, balancing, "float64", query_type="BED").to_numpy()


@_in_worker
def write(
    hictkpy: Any, path: str, sizes: dict[str, int], size: int, pixels: dict[str, list[int]]
) -> None:
    """A .hic file or else a cooler, from sorted `bin1_id`, `bin2_id` and `count`."""
    writer: Any
    if path.endswith(".hic"):
        writer = hictkpy.hic.FileWriter(path, sizes, size)
        writer.add_pixels_from_dict(pixels)
    else:
        writer = hictkpy.cooler.FileWriter(path, sizes, size, "simulated", Path(path).parent, 1)
        writer.add_pixels_from_dict(pixels, sorted=True)
    writer.finalize()
