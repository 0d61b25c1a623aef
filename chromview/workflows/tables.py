"""Count tables on their way into a run, for every engine that takes them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chromview.project import Import, Project
from chromview.project.folder import PathLike, absolute, absolute_paths
from chromview.project.manifest import Manifest
from chromview.workflows.engines.record import Request
from chromview.workflows.running import given_sheet
from chromview_core.design import Design, Sample
from chromview_core.errors import InputError
from chromview_core.sheets.proposal import propose
from chromview_core.sheets.sheet import Sheet
from chromview_core.sheets.table_rows import table_rows, with_judged_values


def sheet_with_tables(
    request: Request, tables: Sequence[PathLike] | PathLike | None, times: Sequence[str] = ()
) -> Sheet | None:
    """The samples that a run was given, with `--table`; None if the project's serve as they are."""
    folder = absolute(request.output)
    project = Project.open(folder) if Project.exists(folder) else Project(folder, Manifest())
    sheet: Sheet | None
    if tables:
        if isinstance(request.samples, Design):
            raise InputError("give either samples or tables, not both")
        files = [*absolute_paths(tables), *absolute_paths(request.samples or ())]
        sheet = _table_sheet(project.design, files, times)
    else:
        sheet = given_sheet(request)
    notes: list[str] = []
    given = sheet or Sheet(project.design)
    design = with_table_columns(given.design, project, notes)
    if design == given.design:
        return sheet
    return replace(given, design=design, notes=(*given.notes, *notes))


def _table_sheet(own: Design, paths: Sequence[Path], times: Sequence[str]) -> Sheet:
    """The rows that dropping these files would add, with labels spelt as in `times`.

    A table that is gone keeps the rows that it has in the project, which holds a copy.
    """
    gone = {path for path in paths if not path.exists() and path in own.files}
    spellings = [Sample(paths[0], "table", time=time) for time in times]
    sheet = propose([path for path in paths if path not in gone], spellings, as_tables=True)
    design = Design((*(row for row in own if row.file in gone), *sheet.design))
    if not design.select("table", "expression"):
        raise InputError("; ".join(("there is no count table here", *sheet.notes)), paths[0])
    return replace(sheet.settled(paths[0]), design=design)


def with_table_columns(design: Design, project: Project, notes: list[str]) -> Design:
    """A row for a whole table, as format 1 has them, becomes a row for each column."""
    rows: list[Sample] = []
    for row in design:
        if row.kind != "table" or row.column or not row.include:
            rows.append(row)
        elif row.file.exists() or (kept := project.library.table(Import.of(row))) is None:
            rows += table_rows(row, design.samples, notes)
        else:
            headings = [name for name in kept.columns if "_" in name]
            cells = ((name, *name.rsplit("_", 1)) for name in headings)
            rows += [replace(row, column=it, assay=mark, time=time) for it, mark, time in cells]
    return (
        design if tuple(rows) == design.samples else Design(tuple(with_judged_values(rows, notes)))
    )
