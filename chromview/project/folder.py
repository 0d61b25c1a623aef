"""A project as it stood when it was opened."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from chromview.project.disk import patiently, replacing
from chromview.project.fingerprint import fingerprint
from chromview.project.imports import Library
from chromview.project.locks import project_lock
from chromview.project.manifest import FILE_NAME, Manifest, Run, read_manifest
from chromview.project.merging import merged_json
from chromview_core.design import Design
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.runtime import Runtime

PathLike = str | os.PathLike[str]


def absolute(path: PathLike) -> Path:
    """Links are not followed: pipelines link inputs under the names that they want shown."""
    expanded = Path(path).expanduser().absolute()
    return expanded.parent.resolve() / expanded.name if ".." in expanded.parts else expanded


def absolute_paths(paths: Iterable[PathLike] | PathLike) -> list[Path]:
    """Wherever a list of files is taken, so is one file."""
    return [absolute(it) for it in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


@dataclass(frozen=True)
class Project:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: PathLike) -> "Project":
        """Open a project folder, or its `project.json`. Nothing is written or executed."""
        path = absolute(folder)
        path = path.parent if path.name == FILE_NAME else path
        if not cls.exists(path):
            raise InputError(f"this is not a chromview project: it has no {FILE_NAME}", path)
        return cls(path, read_manifest(path))

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / FILE_NAME).is_file()

    @property
    def genome(self) -> Genome | None:
        return self.manifest.genome

    @property
    def design(self) -> Design:
        return self.manifest.design

    @property
    def runs(self) -> tuple[Run, ...]:
        """Oldest first."""
        return self.manifest.runs

    @cached_property
    def library(self) -> Library:
        manifest = self.manifest
        return Library([self.folder / "data"], manifest.genome, manifest.inputs, manifest.imports)

    def run(self, name: str) -> Run:
        """The run with this id, or with this number."""
        for run in self.runs:
            if name == run.id or name.lstrip("0") == run.id.split("-")[0].lstrip("0"):
                return run
        known = ", ".join(run.id for run in self.runs) or "none"
        raise InputError(f"there is no run {name}; the runs are: {known}", self.folder)

    def latest(self, engine: str) -> Run | None:
        return next((run for run in reversed(self.runs) if run.engine == engine), None)

    def run_folder(self, run: Run) -> Path:
        return self.folder / "runs" / run.id

    def missing_inputs(self) -> list[Path]:
        return [path for path in self.design.files if not path.exists()]

    def changed_inputs(self, runtime: Runtime | None = None) -> dict[str, list[Path]]:
        """By run id, the inputs whose content has changed since. Reads files that were touched."""
        current = dict(self.manifest.inputs)
        for path, known in self.manifest.inputs.items():
            if path.is_file():
                current[path] = fingerprint(path, known, runtime or Runtime())
        changed = {
            run.id: [path for path, sha in run.inputs.items() if current[path].sha256 != sha]
            for run in self.runs
        }
        return {run: paths for run, paths in changed.items() if paths}

    def read_state(self, name: str, default: Any = None) -> Any:
        """What the user arranged (view, sets, bookmarks, names): one JSON file each."""
        path = self._state_path(name)
        try:
            return json.loads(patiently(path.read_bytes))
        except FileNotFoundError:
            return default
        except ValueError as error:
            raise InputError(f"this file is damaged; mend or delete it ({error})", path) from error

    def write_state(self, name: str, value: Any) -> None:
        path = self._state_path(name)
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(value, indent=1) + "\n", "utf-8")

    def merge_state(self, name: str, base: Any, value: Any) -> Any:
        """Save the edits that made `value` of `base`, and keep anyone else's. Returns the whole."""
        (self.folder / FILE_NAME).stat()  # Locking would bring a deleted folder back.
        with project_lock(self.folder):
            merged = merged_json(base, json.loads(json.dumps(value)), self.read_state(name))
            self.write_state(name, merged)
        return merged

    def _state_path(self, name: str) -> Path:
        return self.folder / "state" / f"{name}.json"
