"""Result tables: a TSV for people, and beside it the typed Parquet copy that chromview reads."""

import io
from pathlib import Path

import polars as pl
import polars.selectors as cs

from chromview_core.errors import InputError

# What a spreadsheet would run. A lone sign (a strand) and a plain number are harmless.
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_HARMLESS = r"^[+-]?(\d+(\.\d*)?)?$"


def _as_text(column: pl.Expr) -> pl.Expr:
    risky = column.str.contains(_FORMULA) & ~column.str.contains(_HARMLESS)
    return pl.when(risky).then("'" + column).when(column != "").then(column)


def write_tsv(table: pl.DataFrame, path: Path, header: bool = True) -> None:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    names = pl.DataFrame({"name": table.columns}).select(_as_text(pl.col("name"))).to_series()
    text = table.select(cs.string() | cs.categorical() | cs.enum()).columns
    safe = table.with_columns(_as_text(pl.col(name).cast(pl.String)).alias(name) for name in text)
    safe.columns = [name or "" for name in names]
    with path.open("wb") as file:
        safe.write_csv(file, separator="\t", include_header=header)


def save_table(table: pl.DataFrame, folder: Path, name: str) -> None:
    write_tsv(table, folder / f"{name}.tsv")
    write_parquet(table, folder / f"{name}.parquet")


def write_parquet(table: pl.DataFrame, path: Path, metadata: dict[str, str] | None = None) -> None:
    # Through memory, because polars would turn a full disk into an error of its own.
    data = io.BytesIO()
    table.write_parquet(
        data, compression="zstd", compression_level=1, statistics=False, metadata=metadata
    )
    path.write_bytes(data.getbuffer())


def load_table(folder: Path, name: str) -> pl.DataFrame:
    return read_parquet(folder / f"{name}.parquet")


def read_parquet(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(path, glob=False)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"this stored table is damaged ({error})", path) from error
