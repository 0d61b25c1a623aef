"""Changing a project: everything is staged, and then committed at once or not at all."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any

from chromview.project import staging as stage
from chromview.project.disk import blame, move
from chromview.project.fingerprint import Fingerprint, fingerprint
from chromview.project.folder import PathLike, Project, absolute
from chromview.project.imports import Import, Library, perform_import
from chromview.project.locks import project_lock
from chromview.project.manifest import Manifest, Run
from chromview.project.merging import merged_design
from chromview.project.origins import with_origins
from chromview.project.renamed_state import rename_in_state
from chromview.version import __version__
from chromview_core.design import Design
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.io.report import FileReport
from chromview_core.messages import as_note
from chromview_core.runtime import Runtime

Edit = Callable[[Manifest], Manifest]


@contextmanager
def change_project(folder: PathLike, runtime: Runtime | None = None) -> Iterator["Change"]:
    """Begin a change, creating the project if need be. Only `Change.commit` makes it last."""
    path = absolute(folder)
    if path.is_file():
        raise InputError("this is a file, and a project is a folder", path)
    try:
        with stage.staging_folder(path) as staging:
            yield Change(path, staging, runtime or Runtime())
    except OSError as error:
        # A full disk names no file, or one in the staging folder, which is gone by now.
        if error.filename is None or stage.is_staged(Path(error.filename)):
            blame(error, path)
        raise


class Change:
    """Edits are replayed on the newest manifest at commit, so other processes' work is kept."""

    def __init__(self, folder: Path, staging: Path, runtime: Runtime) -> None:
        self.folder = folder
        self._staging, self._runtime = staging, runtime
        self._manifest = stage.current_manifest(folder)
        self._edits: list[Edit] = []
        self._checked: set[Path] = set()

    @property
    def project(self) -> Project:
        """The project with this change's edits so far."""
        return Project(self.folder, self._manifest)

    @property
    def library(self) -> Library:
        """The project's imports and this change's own."""
        return replace(self.project.library, folders=[self.folder / "data", self._staging / "data"])

    @property
    def run_folder(self) -> Path:
        """Where to write the files of the run that `add_run` records."""
        folder = self._staging / "run"
        folder.mkdir(exist_ok=True)
        return folder

    def set_genome(self, genome: Genome) -> None:
        def edit(manifest: Manifest) -> Manifest:
            old = manifest.genome
            if old is not None and manifest.runs and dict(old.sizes) != dict(genome.sizes):
                cause = f"this project has runs on the genome {old.name}, not {genome.name}"
                raise InputError(f"{cause}; use a new project", self.folder)
            return replace(manifest, genome=genome)

        self._edit(edit)

    def set_design(self, design: Design, base: Design | None = None) -> None:
        """`design` was made by editing `base`. What others have edited since then is kept."""
        before = self._manifest.design if base is None else base
        self._edit(lambda it: replace(it, design=merged_design(before, design, it.design)))

    def merge_design(self, design: Design, sheet: Path | None = None) -> None:
        """Add samples, as `Design.updated` does. They are all the rows of `sheet`, if given."""
        self._edit(lambda old: replace(old, design=old.design.updated(design, sheet)))

    def check_inputs(self, files: Iterable[Path]) -> None:
        """Fingerprint files. One that is gone keeps the fingerprint that it had, if any."""
        known = self._manifest.inputs
        waiting = [path for path in dict.fromkeys(files) if path not in self._checked]
        present = [path for path in waiting if path.exists() or path not in known]

        def take(path: Path, runtime: Runtime) -> Fingerprint:
            return fingerprint(path, known.get(path), runtime)

        local = replace(self._runtime, executor=None)
        found = dict(zip(present, local.distribute(take, present, "Checking inputs"), strict=True))
        self._checked.update(waiting)
        self._edit(lambda manifest: replace(manifest, inputs={**manifest.inputs, **found}))

    def load(self, imports: Sequence[Import]) -> None:
        """Read those files that the project does not hold in this form already."""
        with ThreadPoolExecutor(1) as spare:
            if any(it.kind == "reads" and it.file not in self._manifest.inputs for it in imports):
                # Loading numba holds the GIL, and a checksum does not, so they go well together.
                spare.submit(import_module, "chromview_core.io.reads.counting")
            self.check_inputs(wanted.file for wanted in imports)
        library = self.library
        needed = {library.name(wanted): wanted for wanted in imports if not library.holds(wanted)}
        # The largest go first, so that no thread is left alone with one at the end.
        names = sorted(needed, key=lambda name: -needed[name].file.stat().st_size)
        units = [(needed[name], library.genome, self._staging / "data" / name) for name in names]
        results = self._runtime.distribute(perform_import, units, "Reading files")
        reports: dict[str, FileReport] = dict(zip(names, results, strict=True))
        self._edit(lambda manifest: replace(manifest, imports={**manifest.imports, **reports}))

    def add_run(
        self,
        engine: str,
        design: Design,
        parameters: Mapping[str, Any],
        *,
        command: str,
        methods: str,
        notes: Sequence[str] = (),
        arguments: Mapping[str, Any] | None = None,
    ) -> None:
        """Record the files in `run_folder` as a run on `design`, the samples that it used."""
        self.check_inputs(design.files)
        inputs = {path: self._manifest.inputs[path].sha256 for path in design.files}
        gone = [
            f"{path} is missing; its copy in the project was used"
            for path in inputs
            if not path.exists()
        ]
        basis = self._manifest.design
        created = datetime.now(UTC).isoformat(timespec="seconds")

        def edit(manifest: Manifest) -> Manifest:
            number = manifest.runs_made + 1
            while (self.folder / "runs" / (name := f"{number:03d}-{engine}")).exists():
                number += 1
            run = Run(
                name, engine, created, __version__, parameters, design, inputs, command,
                with_origins(methods, design), tuple(map(as_note, (*notes, *gone))), arguments,
                basis,
            )  # fmt: skip
            return replace(manifest, runs=(*manifest.runs, run), runs_made=number)

        self._edits.append(edit)

    def delete_run(self, run_id: str) -> None:
        def edit(manifest: Manifest) -> Manifest:
            return replace(manifest, runs=tuple(run for run in manifest.runs if run.id != run_id))

        self._edit(edit)

    def relink(self, moved: Mapping[Path, Path]) -> None:
        """Point samples and runs at the new places of their files."""

        def new(path: Path) -> Path:
            return moved.get(path, path)

        def relinked(design: Design) -> Design:
            return Design(
                tuple(
                    replace(row, file=new(row.file), control=row.control and new(row.control))
                    for row in design
                )
            )

        def edit(manifest: Manifest) -> Manifest:
            runs = tuple(
                replace(
                    run,
                    design=relinked(run.design),
                    basis=relinked(run.basis),
                    inputs={new(path): digest for path, digest in run.inputs.items()},
                )
                for run in manifest.runs
            )
            inputs = {new(path): mark for path, mark in manifest.inputs.items()}
            return replace(manifest, design=relinked(manifest.design), inputs=inputs, runs=runs)

        self._edit(edit)

    def reserve(self, names: Sequence[str]) -> None:
        """Claim file names directly in the project folder, unless someone else's file has one."""

        def edit(manifest: Manifest) -> Manifest:
            for name in names:
                if name not in manifest.published and (self.folder / name).exists():
                    cause = "chromview did not write this file and will not replace it"
                    raise InputError(f"{cause}; move it, or use another prefix", self.folder / name)
            return replace(manifest, published=tuple(sorted({*manifest.published, *names})))

        self._edit(edit)

    def publish(self, file: Path) -> None:
        """Also put a run's file directly in the project folder, under a reserved name."""
        (self._staging / "published").mkdir(exist_ok=True)
        shutil.copyfile(file, self._staging / "published" / file.name)

    def commit(self) -> Project:
        self._runtime.report("Saving")  # The last moment at which Cancel counts.
        with project_lock(self.folder):
            stage.clear_up_after_others(self._staging)
            before = after = stage.current_manifest(self.folder)
            for edit in self._edits:
                after = edit(after)
            if after.runs_made > before.runs_made:
                (self._staging / "runs").mkdir()
                move(self.run_folder, self._staging / "runs" / after.runs[-1].id)
            if not stage.others_at_work(self._staging):
                after = self._without_unused(after)
            stage.commit(self._staging, before, after)
            rename_in_state(Project(self.folder, after), before.design)
        return Project.open(self.folder)

    def _edit(self, edit: Edit) -> None:
        self._manifest = edit(self._manifest)
        self._edits.append(edit)

    def _without_unused(self, manifest: Manifest) -> Manifest:
        """Forget the imports of files that no sample or run names any more."""
        named = {*manifest.design.files, *(path for run in manifest.runs for path in run.inputs)}
        library = Project(self.folder, manifest).library
        keys = tuple(library.content_key(path) for path in named)
        return replace(
            manifest,
            inputs={path: mark for path, mark in manifest.inputs.items() if path in named},
            imports={name: it for name, it in manifest.imports.items() if name.startswith(keys)},
        )
