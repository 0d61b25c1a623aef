"""Writes that either happen whole or not at all, and locks that die with their process."""

import fcntl
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def blame(error: OSError, path: Path) -> None:
    """Name the path that the user knows. polars reports a full disk with no `strerror`."""
    error.strerror = error.strerror or str(error)
    error.filename = str(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` if the block succeeds. It keeps the suffix."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        flush_to_disk(scratch)
        scratch.replace(path)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            blame(error, path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Hold an exclusive lock. Without `wait`, raises BlockingIOError if another holds it."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
