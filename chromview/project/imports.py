"""Each input as the project keeps it: reads and signal as tracks, annotation as Parquet tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import polars as pl

from chromview.project.copies import StoredCopy
from chromview.project.fingerprint import Fingerprint, has_content
from chromview.project.tables import read_parquet, write_parquet
from chromview_core.arrays import Numbers
from chromview_core.assays import CONTROL_COUNTING, Counting, default_counting, is_control
from chromview_core.design import Design, Kind, Sample
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.io.report import FileReport
from chromview_core.mask import Mask
from chromview_core.runtime import Runtime
from chromview_core.track_file import write_track
from chromview_core.tracks import Track

SIGNAL_BIN_SIZE = 100
_NO_GENOME_KEY = "4f53cda1"
_TRACK_KINDS = ("reads", "signal")
_TABLE_KINDS = ("peaks", "genes", "loops", "expression", "table", "genesets", "motifs")


@dataclass(frozen=True)
class Import:
    """A file and how to read it. Signal with a `counting` is turned back into read counts."""

    file: Path
    kind: Kind
    counting: Counting | None = None
    total_reads: int | None = None
    as_counted: bool = False  # Expression as in the file, and not per million.

    @classmethod
    def of(cls, sample: Sample) -> "Import":
        """How a sample is read for display, and for a run with default options."""
        if sample.kind != "reads":
            return cls(sample.file, sample.kind)
        counting = CONTROL_COUNTING if is_control(sample.assay) else default_counting(sample.assay)
        return cls(
            sample.file, "reads", replace(counting, keeps_duplicates=sample.keeps_duplicates)
        )

    @classmethod
    def all_of(cls, design: Design) -> list["Import"]:
        """Those of every sample that a project keeps a copy of."""
        return [cls.of(sample) for sample in design if sample.kind in _TRACK_KINDS + _TABLE_KINDS]

    @classmethod
    def for_analyses(cls, design: Design) -> list["Import"]:
        """Gene sets and motifs, which a run does not need, but keeps while they are there."""
        return [cls.of(it) for it in design.select("genesets", "motifs") if it.file.exists()]


@dataclass(frozen=True)
class Library:
    """The imports of a project. They are named by content, so they outlive their inputs."""

    folders: Sequence[Path]
    genome: Genome | None
    inputs: Mapping[Path, Fingerprint]
    reports: Mapping[str, FileReport]

    def content_key(self, file: Path) -> str:
        """What the names of all imports of this file start with."""
        digest = self.inputs[file].sha256[:20] if file in self.inputs else "unread"
        return f"{digest}-{self.genome.key if self.genome else _NO_GENOME_KEY}"

    def name(self, wanted: Import) -> str:
        words = [self.content_key(wanted.file), wanted.kind]
        if counting := wanted.counting:
            place = "cuts" if counting.cut_sites else "centres"
            words += [f"bin{counting.bin_size}", f"shift{counting.shift}", place]
            words += ["duplicates"] * counting.keeps_duplicates
        if wanted.as_counted:
            words.append("counted")
        if wanted.total_reads:
            words.append(f"total{wanted.total_reads}")
        return "-".join(words) + (".zip" if wanted.kind in _TRACK_KINDS else ".parquet")

    def holds(self, wanted: Import) -> bool:
        return self._path(self.name(wanted)) is not None or self._kept_by_run(wanted) is not None

    def report(self, source: Sample | Import) -> FileReport | None:
        """What was found when the file was read; None if it has not been."""
        return self.reports.get(self._best_name(source))

    def track(self, source: Sample | Import) -> Track | None:
        copy = self._copy(source)
        return None if copy is None else _open_track(copy)

    def table(self, source: Sample | Import) -> pl.DataFrame | None:
        if copy := self._copy(source):
            return copy(read_parquet)
        path = self._kept_by_run(source)
        return None if path is None else read_parquet(path)

    def current(self, sample: Sample) -> tuple[pl.DataFrame, FileReport]:
        """A table as its file has it now. The stored copy serves unless that has been edited."""
        known, report = self.inputs.get(sample.file), self.report(sample)
        is_there = sample.file.is_file()
        is_same = not is_there or has_content(sample.file, known)
        if report and is_same and (table := self.table(sample)) is not None:
            return table, report
        if not is_there:
            raise InputError("this file is gone; relink it, or add it again", sample.file)
        from chromview_core.io.annotation.tables import read_annotation

        return read_annotation(sample.file, sample.kind, self.genome)

    def mask(self, design: Design) -> Mask:
        """Organelles, and those of the design's blacklists that have been read."""
        return _open_mask(tuple(filter(None, map(self._copy, design.blacklists()))))

    def _copy(self, source: Sample | Import) -> StoredCopy | None:
        name = self._best_name(source)
        if name not in self.reports:
            return None
        wanted = source if isinstance(source, Import) else _named(source, name)
        path = self._path(name) or self.folders[0] / name
        write = partial(_import_again, wanted, self.genome)
        return StoredCopy(path, source.file, self.inputs.get(source.file), write)

    def _best_name(self, source: Sample | Import) -> str:
        """A sample whose reads were only counted for a run's own options shows those counts."""
        if isinstance(source, Import):
            return self.name(source)
        exact = self.name(Import.of(source))
        prefix = f"{self.content_key(source.file)}-{source.kind}-"
        others = (name for name in self.reports if name.startswith(prefix))
        return exact if exact in self.reports else next(others, exact)

    def _kept_by_run(self, source: Sample | Import) -> Path | None:
        """Format 1 has its copy of a table in the runs, which matters once the file is gone."""
        if source.kind != "table" or source.file.exists():
            return None
        copies = f"runs/*/measured/{self.content_key(source.file)}.parquet"
        return next(self.folders[0].parent.glob(copies), None)

    def _path(self, name: str) -> Path | None:
        if name not in self.reports:
            return None
        return next((folder / name for folder in self.folders if (folder / name).exists()), None)


def _named(sample: Sample, name: str) -> Import:
    """The inverse of `Library.name`."""
    counted = re.search(r"-bin(\d+)-shift(-?\d+)-(cuts|centres)(-duplicates)?", name)
    counting = None
    if counted:
        counting = Counting(
            int(counted[1]), int(counted[2]), counted[3] == "cuts", bool(counted[4])
        )
    total = re.search(r"-total(\d+)", name)
    return Import(
        sample.file, sample.kind, counting, int(total[1]) if total else None, "-counted" in name
    )


@lru_cache(maxsize=512)
def _open_track(copy: StoredCopy) -> Track:
    return Track(copy.path, copy)


@lru_cache(maxsize=8)
def _open_mask(blacklists: tuple[StoredCopy, ...]) -> Mask:
    return Mask.of([copy(read_parquet) for copy in blacklists])


def _import_again(wanted: Import, genome: Genome | None, target: Path) -> None:
    perform_import((wanted, genome, target), Runtime())


def perform_import(unit: tuple[Import, Genome | None, Path], runtime: Runtime) -> FileReport:
    """Read one file into its stored form. A unit of work that may run in another process."""
    wanted, genome, target = unit
    if wanted.kind in _TABLE_KINDS:
        from chromview_core.io.annotation.tables import read_annotation

        table, report = read_annotation(
            wanted.file, wanted.kind, genome, runtime, wanted.as_counted
        )
        write_parquet(table, target)
        return report
    if genome is None:
        raise InputError("choose a genome before reading this file", wanted.file)
    bins: Mapping[str, Numbers]
    if wanted.kind == "reads":
        from chromview_core.io.reads.counting import count_reads

        bins, report = count_reads(wanted.file, genome, wanted.counting or Counting(), runtime)
    elif wanted.counting:
        from chromview_core.io.signal.counts import recover_counts

        bins, report = recover_counts(
            wanted.file, genome, wanted.counting, wanted.total_reads, runtime
        )
    else:
        from chromview_core.io.signal.tracks import bin_signal

        bins, report = bin_signal(wanted.file, genome, SIGNAL_BIN_SIZE, runtime)
    write_track(target, bins, wanted.counting.bin_size if wanted.counting else SIGNAL_BIN_SIZE)
    return report
