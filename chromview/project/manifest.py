"""`project.json`: what a project holds. docs/project.md describes the format."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from chromview.project.disk import patiently
from chromview.project.fingerprint import Fingerprint
from chromview.project.migrations import migrated
from chromview.version import __version__
from chromview_core.design import Design, Sample
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.io.report import FileReport
from chromview_core.messages import Mention, Message, Note

FORMAT_VERSION = 2
FILE_NAME = "project.json"


@dataclass(frozen=True)
class Run:
    id: str  # Also the name of its folder under `runs`.
    engine: str  # An engine's name, or "analyze".
    created: str
    software: str
    parameters: Mapping[str, Any]  # Plain JSON, the seed included.
    design: Design  # The samples that it used.
    inputs: Mapping[Path, str]  # The SHA-256 of each.
    command: str  # An equivalent command line.
    methods: str  # A paragraph for a paper.
    notes: tuple[Note, ...] = ()
    arguments: Mapping[str, Any] | None = None  # The options that were stated, to run it again.
    basis: Design = field(default_factory=Design)  # All of the project's samples at the time.


@dataclass(frozen=True)
class Manifest:
    genome: Genome | None = None
    design: Design = field(default_factory=Design)
    inputs: Mapping[Path, Fingerprint] = field(default_factory=dict)
    imports: Mapping[str, FileReport] = field(default_factory=dict)  # By file name under `data`.
    runs: tuple[Run, ...] = ()
    runs_made: int = 0  # So that a deleted run's number is never used again.
    published: tuple[str, ...] = ()  # Files that chromview wrote directly in the project folder.

    @property
    def owned(self) -> set[str]:
        """The files and folders that this manifest vouches for, relative to the project."""
        return {
            *(f"data/{name}" for name in self.imports),
            *(f"runs/{run.id}" for run in self.runs),
            *self.published,
        }


def encode_manifest(manifest: Manifest, folder: Path) -> str:
    def text(path: Path) -> str:
        """Relative for inputs kept inside the project, which move with it."""
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()

    def samples(design: Design) -> list[dict[str, Any]]:
        return [vars(sample) for sample in design]

    def run_entry(run: Run) -> dict[str, Any]:
        entry = {name: value for name, value in vars(run).items() if name != "design"}
        inputs = {text(path): digest for path, digest in run.inputs.items()}
        notes = [{"level": note.level, "parts": note.parts} for note in run.notes]
        designs = {"samples": samples(run.design), "basis": samples(run.basis)}
        return {**entry, **designs, "inputs": inputs, "notes": notes}

    genome = manifest.genome
    document = {
        "format": FORMAT_VERSION,
        "software": __version__,
        "samples": samples(manifest.design),
        "runs": [run_entry(run) for run in manifest.runs],
        "runs_made": manifest.runs_made,
        "inputs": {text(path): asdict(mark) for path, mark in manifest.inputs.items()},
        "imports": {name: vars(report) for name, report in manifest.imports.items()},
        "published": manifest.published,
    }
    # On one line, because indenting is ten times slower and a draft has 200,000 scaffolds.
    last = json.dumps(genome and {"name": genome.name, "sizes": dict(genome.sizes)})
    others = json.dumps(document, indent=1, default=text).removesuffix("\n}")
    return f'{others},\n "genome": {last}\n}}\n'


def read_manifest(folder: Path) -> Manifest:
    return _parse(patiently((folder / FILE_NAME).read_bytes), folder)


@lru_cache(maxsize=1)  # Each change reads it several times, and a draft genome makes it long.
def _parse(text: bytes, folder: Path) -> Manifest:
    path = folder / FILE_NAME
    try:
        document = json.loads(text)
        if document["format"] > FORMAT_VERSION:
            raise InputError(
                f"this project has format {document['format']}, and chromview {__version__} reads "
                f"up to format {FORMAT_VERSION}; update chromview to open it",
                path,
            )
        return _decode(migrated(document), folder)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"this is not a chromview project file, or it is damaged ({error!r})"
        raise InputError(cause, path) from error


def plain_name(name: str) -> str:
    """Refuse a name that would lead out of its folder: projects come from other people too."""
    if Path(name).name != name or "\0" in name or name in ("", ".."):
        raise ValueError(f"{name!r} is not a file name")
    return name


def _decode(document: dict[str, Any], folder: Path) -> Manifest:
    def place(text: str) -> Path:
        """On Windows, joining would give another system's full path our drive."""
        return Path(text) if text.startswith("/") else folder / text

    def sample(entry: dict[str, Any]) -> Sample:
        paths = {
            name: place(entry[name]) for name in ("control", "sheet", "spike_in") if entry.get(name)
        }
        return Sample(**{**entry, "file": place(entry["file"]), **paths})

    def note(entry: dict[str, Any]) -> Note:
        parts = (it if isinstance(it, str) else Mention(*it) for it in entry["parts"])
        return Note(Message(parts), entry["level"])

    def run(entry: dict[str, Any]) -> Run:
        plain_name(entry["id"])
        design = Design(tuple(map(sample, entry.pop("samples"))))
        inputs = {place(path): digest for path, digest in entry["inputs"].items()}
        notes = tuple(map(note, entry["notes"]))
        basis = Design(tuple(map(sample, entry["basis"])))
        return Run(**{**entry, "design": design, "inputs": inputs, "notes": notes, "basis": basis})

    return Manifest(
        genome=document["genome"] and Genome(**document["genome"]),
        design=Design(tuple(map(sample, document["samples"]))),
        inputs={place(path): Fingerprint(**mark) for path, mark in document["inputs"].items()},
        imports={
            plain_name(name): FileReport(**{**report, "notes": tuple(report["notes"])})
            for name, report in document["imports"].items()
        },
        runs=tuple(map(run, document["runs"])),
        runs_made=int(document["runs_made"]),
        published=tuple(map(plain_name, document["published"])),
    )
