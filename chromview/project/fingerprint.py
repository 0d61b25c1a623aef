"""Telling whether an input file is still the one that was read."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from chromview_core.runtime import Runtime

_BLOCK_BYTES = 16 << 20


@dataclass(frozen=True)
class Fingerprint:
    size: int
    modified_ns: int
    sha256: str


def fingerprint(path: Path, known: Fingerprint | None, runtime: Runtime) -> Fingerprint:
    """Reads the file only if its size or modification time differs from the known ones."""
    status = path.stat()
    if known and (known.size, known.modified_ns) == (status.st_size, status.st_mtime_ns):
        return known
    digest = hashlib.sha256()
    with path.open("rb") as file:
        block = memoryview(bytearray(min(_BLOCK_BYTES, status.st_size + 1)))
        while size := file.readinto(block):
            digest.update(block[:size])
            runtime.report("Checking inputs", file.tell() / max(1, status.st_size))
    return Fingerprint(status.st_size, status.st_mtime_ns, digest.hexdigest())


def has_content(path: Path, known: Fingerprint | None) -> bool:
    if known is None or not path.is_file():
        return False
    return fingerprint(path, known, Runtime()).sha256 == known.sha256
