"""Writing bigWig. Its library holds the GIL for seconds, so it runs in a process of its own."""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from chromview_core.arrays import Numbers
from chromview_core.genome import Genome
from chromview_core.io.child import ChildFailed, run_child
from chromview_core.io.signal import bigwig_encoder
from chromview_core.io.signal.bigwig_encoder import RUN
from chromview_core.runtime import UNWATCHED, Runtime

_BINS_AT_ONCE = 1 << 16
_PROBE_BYTES = 1 << 14


def write_bigwig(
    path: Path,
    genome: Genome,
    bins: Mapping[str, Numbers] | Iterable[tuple[str, Numbers]],
    bin_size: int,
    runtime: Runtime = UNWATCHED,
) -> None:
    """Write runs of equal bins, and leave out zeros. Pairs must come in the genome's order."""
    stage = "Writing a bigWig file"
    order = {name: place for place, name in enumerate(genome.sizes)}
    if isinstance(bins, Mapping):
        bins = sorted(bins.items(), key=lambda pair: order[pair[0]])
    pieces = _pieces(bins, genome, bin_size)
    # A file without any interval cannot be opened by most readers.
    first = next(pieces, (next(iter(order)), np.array([(0, 1, 0)], RUN)))
    try:
        with (
            ThreadPoolExecutor(1) as helper,
            run_child(["-m", bigwig_encoder.__name__, str(path.absolute())]) as child,
        ):
            helper.submit(_stop_when_full, child, path)
            assert child.stdin is not None
            child.stdin.write(json.dumps(list(genome.sizes.items())).encode() + b"\n")
            for chrom, runs in chain([first], pieces):
                runtime.report(stage, order[chrom] / len(order))
                child.stdin.write(json.dumps([chrom, len(runs)]).encode() + b"\n" + runs.tobytes())
            child.stdin.close()
            while child.poll() is None:
                runtime.report(stage)
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.05)
    except ChildFailed as failure:
        _require_room(path)
        raise OSError(0, f"it could not be written ({failure})", str(path)) from failure


def _stop_when_full(child: "subprocess.Popen[bytes]", path: Path) -> None:
    """On a full disk pyBigWig may never return, and so block whoever feeds it."""
    try:
        while child.poll() is None:
            _require_room(path)
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.2)
    except OSError:
        child.kill()


def _require_room(path: Path) -> None:
    """pyBigWig does not say why it failed, but a write of our own will."""
    try:
        with tempfile.TemporaryFile(dir=path.parent) as probe:
            probe.write(bytes(_PROBE_BYTES))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _pieces(
    bins: Iterable[tuple[str, Numbers]], genome: Genome, bin_size: int
) -> Iterator[tuple[str, Numbers]]:
    for chrom, values in bins:
        for first in range(0, len(values), _BINS_AT_ONCE):
            part = np.nan_to_num(values[first : first + _BINS_AT_ONCE].astype(np.float32))
            starts = np.flatnonzero(np.diff(part, prepend=np.nan))
            edges = (np.append(starts, len(part)) + first) * bin_size
            runs = np.empty(len(starts), RUN)
            runs["start"], runs["end"] = edges[:-1], edges[1:].clip(0, genome.sizes[chrom])
            runs["value"] = part[starts]
            if len(runs := runs[(runs["value"] != 0) & (runs["start"] < runs["end"])]):
                yield chrom, runs
