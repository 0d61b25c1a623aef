"""Lists with everything known about each row, as TSV or as a workbook that explains itself."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from chromview.project import Project
from chromview.project.disk import replacing
from chromview.project.folder import PathLike, absolute
from chromview.project.tables import write_tsv
from chromview.results.glossary import explained
from chromview.results.kind import Source
from chromview.results.listings import load_listing, sources
from chromview.results.study import Study, as_study
from chromview.version import __version__
from chromview.workflows.methods import shown_methods
from chromview.workflows.supplement.columns import all_columns, as_frame
from chromview_core import limits
from chromview_core.errors import InputError
from chromview_core.runtime import Runtime


@dataclass(frozen=True, eq=False)
class Excerpt:
    source: Source
    rows: pl.DataFrame
    choice: str = ""  # How the rows were chosen, if they are not the whole list.


def supplement(
    project: Study | Project | PathLike,
    output: PathLike,
    lists: str | Sequence[str] | Mapping[str, pl.DataFrame] = (),
    *,
    runs: Sequence[str] = (),
    warn: Callable[[str], object] = warnings.warn,
    runtime: Runtime | None = None,
) -> Path:
    """Write lists as an `.xlsx` workbook, or one list as `.tsv`. By default all the project's.

    `lists` are names, as the results table shows them, or tables with `chrom, start, end` by the
    names to give them. `warn` hears of stale runs.
    """
    path, runtime = absolute(output), runtime or Runtime()
    _is_workbook(path)
    study = as_study(project, runs)
    for warning in study.warnings(runtime):
        warn(warning)
    if isinstance(lists, Mapping):
        excerpts = [_given(name, rows) for name, rows in lists.items()]
    else:
        excerpts = whole_lists(study, [lists] if isinstance(lists, str) else lists)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_excerpts(study, excerpts, path, runtime)
    return path


def whole_lists(study: Study, names: Sequence[str] = ()) -> list[Excerpt]:
    offered = sources(study)
    chosen = dict.fromkeys(_named(offered, name) for name in names) or offered
    return [Excerpt(source, load_listing(study, source).table) for source in chosen]


def write_excerpts(study: Study, excerpts: Sequence[Excerpt], path: Path, runtime: Runtime) -> None:
    if not excerpts:
        raise InputError("there are no results or sets to export yet", study.project.folder)
    if not (is_workbook := _is_workbook(path)) and len(excerpts) > 1:
        titles = "; ".join(it.source.title for it in excerpts)
        raise InputError(f"a TSV holds one list; write .xlsx, or name one of these: {titles}")
    with replacing(path) as scratch:
        scratch.touch()  # A place that cannot be written should fail now, not after the work.
        if is_workbook:
            _write_workbook(study, excerpts, scratch, runtime)
        else:
            columns = all_columns(study, excerpts[0].source, excerpts[0].rows, runtime)
            write_tsv(as_frame(columns), scratch)


def _write_workbook(
    study: Study, excerpts: Sequence[Excerpt], path: Path, runtime: Runtime
) -> None:
    from chromview.workflows.supplement.workbook import MOST_ROWS, sheet_names, write_workbook

    for it in excerpts:
        limits.require_at_most(len(it.rows), MOST_ROWS, f"rows for a sheet in {it.source.title}")
    names = sheet_names(["Columns", "Methods", *(it.source.title for it in excerpts)])[2:]
    tables, meanings = {}, []
    about = [("Project", f"{study.project.folder.name}, exported by chromview {__version__}.")]
    if study.project.genome:
        about.append(("Genome", study.project.genome.name))
    for name, excerpt in zip(names, excerpts, strict=True):
        columns = all_columns(study, excerpt.source, excerpt.rows, runtime)
        tables[name] = as_frame(columns)
        meanings += [(name, it.heading, explained(it.meaning, it.heading)) for it in columns]
        about.append(
            (f"Sheet {name}", ": ".join(filter(None, (excerpt.source.title, excerpt.choice))))
        )
    about += [("Warning", it) for it in study.warnings(runtime)]
    about += [(it.title, it.text) for it in shown_methods([study])]
    prose = {
        "Columns": pl.DataFrame(meanings, ["sheet", "column", "meaning"], orient="row"),
        "Methods": pl.DataFrame(about, ["what", "how"], orient="row"),
    }
    write_workbook(tables, prose, path, runtime)


def _is_workbook(path: Path) -> bool:
    if path.suffix.lower() not in (".xlsx", ".tsv", ".txt"):
        raise InputError("a table's file name must end in .xlsx, .tsv or .txt", path)
    return path.suffix.lower() == ".xlsx"


def _named(offered: Sequence[Source], name: str) -> Source:
    """A set also goes by its bare name."""
    exact = [it for it in offered if name == it.title or it == Source("set", (name,))]
    if found := exact or [it for it in offered if it.title.casefold() == name.casefold()]:
        return found[0]
    titles = "; ".join(it.title for it in offered) or "none"
    raise InputError(f"there is no list named {name}; the lists are: {titles}")


def _given(name: str, rows: pl.DataFrame) -> Excerpt:
    if missing := {"chrom", "start", "end"} - set(rows.columns):
        raise InputError(f"the table {name} has no column {min(missing)}")
    return Excerpt(Source("loci", (name,), name), rows)
