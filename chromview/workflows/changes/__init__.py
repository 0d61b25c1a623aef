"""From reads, tables or contact matrices to the regions that change."""

from typing import TYPE_CHECKING

from chromview.project import Import, Project
from chromview.results.matrix import matrix_imports
from chromview.workflows.changes.plan import Part, outline_of, plan_parts
from chromview.workflows.engines.changes import ChangesRequest
from chromview.workflows.inputs import choose_genome
from chromview.workflows.running import Running, started, taking
from chromview.workflows.tables import sheet_with_tables
from chromview_core.design import Design
from chromview_core.safe_text import distinct_file_names

if TYPE_CHECKING:
    from chromview.workflows.changes.measured import Measured


@taking(ChangesRequest)
def changes(request: ChangesRequest) -> Project:
    """Test which regions change, and add the run to the project `output`, made if need be.

    Give `samples` (a sheet or a `Design`) or `table`. With neither, the project's samples are used.
    """
    sheet = sheet_with_tables(request, request.table)
    with started(request, sheet) as running:
        change, design = running.change, running.design
        parts = plan_parts(design, request, running.notes)
        running.announce(outline_of(design, parts))
        if running.genome or any(part.source != "matrix" for part in parts):
            choose_genome(change, running.genome, design)
        tables = Design(tuple(row for it in parts if it.source == "matrix" for row in it.design))
        annotation = design.select("peaks", "genes", "loops")
        change.load(
            [*matrix_imports(tables), *Import.all_of(annotation), *Import.for_analyses(design)]
        )

        from chromview.workflows.changes import describe, testing, write  # They import numba.

        names = distinct_file_names([part.assay for part in parts]) if parts[1:] else [""]
        used, results, methods = [], [], []
        for part, name in zip(parts, names, strict=True):
            runtime = request.runtime.titled(part.assay if name else "")
            measured = _measure(part, running, design, request)
            tested = testing.run_tests(part, measured, runtime, request.trend)
            runtime.report("Writing results")
            results.append(write.change_table(part, measured, tested))
            write.write_part(change.run_folder / name, part, measured, tested, results[-1])
            running.notes.extend(describe.findings(part, measured, tested))
            methods.append(describe.methods(part, measured, tested))
            used += [*part.design, *measured.also_used]
        request.runtime.report("Writing results")
        write.write_changes(change.run_folder, parts, results)
        described = [{"assay": it.assay, "folder": n} for it, n in zip(parts, names, strict=True)]
        samples = Design(tuple(dict.fromkeys(used)))
        return running.finish(samples, {"parts": described}, "\n\n".join(methods))


def _measure(part: Part, running: Running, design: Design, request: ChangesRequest) -> "Measured":
    """Each source has heavy imports that the others do not need."""
    if part.source == "reads":
        from chromview.workflows.changes.reads import from_reads

        return from_reads(part, running, request)
    if part.source == "contacts":
        from chromview.workflows.changes.contacts import from_contacts

        return from_contacts(part, running, request.runtime)
    from chromview.workflows.changes.measured import from_tables

    return from_tables(part, running.change.library, design, running.notes)
