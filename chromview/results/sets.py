"""Named sets of loci, kept with a project's state as one Parquet file each."""

import hashlib
from pathlib import Path

import polars as pl

from chromview.project import Project
from chromview.project.disk import replacing
from chromview.project.tables import read_parquet, write_parquet, write_tsv
from chromview_core.errors import InputError


def set_names(project: Project) -> list[str]:
    return sorted(map(_name_of, _folder(project).glob("[!.]*.parquet")), key=str.casefold)


def load_set(project: Project, name: str) -> pl.DataFrame:
    """`chrom, start, end, name`, then whatever other columns the set was saved with."""
    path = _path(project, name)
    if not path.is_file():
        known = ", ".join(set_names(project)) or "none"
        raise InputError(f"there is no set named {name}; the sets are: {known}", project.folder)
    return read_parquet(path)


def save_set(project: Project, name: str, loci: pl.DataFrame) -> None:
    """Keep a table that has `chrom, start, end`, in place of any set of that name."""
    _folder(project).mkdir(parents=True, exist_ok=True)
    with replacing(_path(project, name)) as scratch:
        write_parquet(as_loci(loci), scratch, {"name": name})


def delete_set(project: Project, name: str) -> None:
    _path(project, name).unlink(missing_ok=True)


def as_loci(table: pl.DataFrame) -> pl.DataFrame:
    """With `chrom, start, end, name` first. Rows without a name are named by their position."""
    position = pl.format("{}:{}-{}", "chrom", pl.col("start") + 1, "end")
    name = pl.col("name").cast(pl.String) if "name" in table else position
    if "name" in table and table["name"].has_nulls():
        name = name.fill_null(position)
    first = ("chrom", "start", "end", "name")
    named = table.with_columns(pl.col("chrom").cast(pl.String), name.alias("name"))
    return named.select(*first, pl.exclude(first))


def write_bed(loci: pl.DataFrame, path: Path) -> None:
    placed = as_loci(loci).select("chrom", "start", "end", "name").drop_nulls("chrom")
    with replacing(path) as scratch:
        write_tsv(placed, scratch, header=False)


def _folder(project: Project) -> Path:
    return project.folder / "state" / "sets"


def _path(project: Project, name: str) -> Path:
    """A digest, because a set's name may hold anything, and file names may ignore letter case."""
    return _folder(project) / f"{hashlib.sha256(name.encode()).hexdigest()[:16]}.parquet"


def _name_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return pl.read_parquet_metadata(file)["name"]
    except (KeyError, pl.exceptions.PolarsError) as error:
        raise InputError("this saved set is damaged; delete it", path) from error
