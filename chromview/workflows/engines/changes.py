"""What a run of the changes engine takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from chromview.workflows.engines.record import Engine, PathLike, Request, file_option
from chromview_core.errors import InputError
from chromview_core.lineage import Lineage
from chromview_core.options import option


@dataclass(frozen=True, kw_only=True)
class ChangesRequest(Request):
    table: Sequence[PathLike] = file_option(
        "Tables", "count tables, with any table of their samples or positions", (), many=True,
        is_source=True,
    )  # fmt: skip
    assay: str | None = option(None, "Assay", "test only this one", kind=str, unset="all", group="")
    count_in: str | None = option(
        None, "Count reads in", "where reads are counted", kind=str,
        choices={"blocks": "ChromTime's blocks", "open": "the open regions"},
        unset="blocks if the project has them, else any open regions, else new blocks",
    )  # fmt: skip
    trend: bool = option(
        False, "Normalise by abundance",
        "for tables: take any trend between weak and strong regions for ChIP efficiency",
    )  # fmt: skip
    lineage: Lineage | str | None = option(
        None, "Lineage", "which time point derives from which", kind=str, metavar='"A>B>C,B>D"',
        unset="the sheet's, or the times in order",
    )  # fmt: skip
    regions: PathLike | None = file_option(
        "Regions", "your own regions to count reads in", metavar="BED"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.samples is not None and self.table:
            raise InputError("give either samples (-i) or tables (--table), not both")


ENGINE = Engine("changes", "Changes", "test which regions change in signal", ChangesRequest)
