"""The hidden folder in which a change is prepared, and the few renames that commit it.

Replacing `project.json` is the commit. Before anything moves, a journal lists the paths that the
change adds or removes. Whoever finds the staging folder next, normally its own process, deletes the
listed paths that the manifest does not vouch for. That undoes or completes any killed change.
"""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from chromview.project.disk import flush_to_disk, locked, replacing
from chromview.project.manifest import FILE_NAME, Manifest, encode_manifest, read_manifest

_PREFIX = ".chromview-staging-"
_LOCK = ".chromview-lock"
_JOURNAL = "journal.json"


def current_manifest(folder: Path) -> Manifest:
    return read_manifest(folder) if (folder / FILE_NAME).exists() else Manifest()


@contextmanager
def project_lock(folder: Path) -> Iterator[None]:
    with locked(folder / _LOCK):
        yield


@contextmanager
def staging_folder(folder: Path) -> Iterator[Path]:
    """A folder laid out like the project. Where no project comes of it, nothing is left."""
    current_manifest(folder)  # Refuse a foreign or newer project before touching it.
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    staging = folder / f"{_PREFIX}{uuid.uuid4().hex[:12]}"
    with ExitStack() as held:
        try:
            with project_lock(folder):
                _clear_abandoned(folder)
                (staging / "data").mkdir(parents=True)
                held.enter_context(locked(staging / _LOCK))
            yield staging
        finally:
            with project_lock(folder):
                _settle(staging)
                if not (folder / FILE_NAME).exists() and not others_at_work(staging):
                    (folder / _LOCK).unlink()
            with suppress(OSError):  # Only empty folders go.
                for path in created:
                    path.rmdir()


def is_staged(path: Path) -> bool:
    return any(part.startswith(_PREFIX) for part in path.parts)


def others_at_work(staging: Path) -> bool:
    return any(other != staging for other in staging.parent.glob(f"{_PREFIX}*"))


def commit(staging: Path, before: Manifest, after: Manifest) -> None:
    """Move what is staged into the project. The caller holds the project's lock."""
    folder = staging.parent
    staged = sorted(name for name in after.owned if "/" in name and (staging / name).exists())
    (staging / FILE_NAME).write_text(encode_manifest(after, folder))
    for path in staging.rglob("*"):
        flush_to_disk(path)
    with replacing(staging / _JOURNAL) as scratch:
        scratch.write_text(json.dumps([*staged, *sorted(before.owned - after.owned)]))
    for name in staged:
        (folder / name).parent.mkdir(exist_ok=True)
        (staging / name).replace(folder / name)
    for parent in {(folder / name).parent for name in staged}:
        flush_to_disk(parent)
    (staging / FILE_NAME).replace(folder / FILE_NAME)
    flush_to_disk(folder)


def _clear_abandoned(folder: Path) -> None:
    for staging in folder.glob(f"{_PREFIX}*"):
        if not staging.is_symlink():
            with suppress(BlockingIOError), locked(staging / _LOCK, wait=False):
                _settle(staging)


def _settle(staging: Path) -> None:
    folder = staging.parent
    if (staging / _JOURNAL).exists():
        owned = current_manifest(folder).owned
        listed = set(json.loads((staging / _JOURNAL).read_text()))
        # Matching against what is there keeps a journal from naming anything outside the project.
        for path in (*folder.glob("data/*"), *folder.glob("runs/*")):
            if str(path.relative_to(folder)) in listed - owned and not path.parent.is_symlink():
                _remove(path)
        if not (staging / FILE_NAME).exists():  # Committed, so the copies for pipelines are due.
            for path in staging.glob("published/*"):
                path.replace(folder / path.name)
        (staging / _JOURNAL).unlink()  # First, or a half-removed folder could pass for committed.
    shutil.rmtree(staging, ignore_errors=True)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
