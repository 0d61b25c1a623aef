"""The data among dropped files and folders, and why each other file is passed over."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chromview_core import limits
from chromview_core.errors import InputError
from chromview_core.io.detect import GENE_LIST, Detected, detect
from chromview_core.io.formats import BED, INDEX, format_by_name, whole_matrix
from chromview_core.io.text.expression_dialects import GENE_TABLE

_REPORT_FOLDER = re.compile(
    r"(?i)work|logs?|.*qc|pipeline_info|samtools_stats|picard_metrics|deeptools|deseq2|ataqv"
    r"|phantompeakqualtools|preseq|igv|trimgalore|index|aux_info"
)
_PROJECT_FOLDERS = ("runs", "data", "state", "analyses")
_BY_PRODUCT = re.compile(
    r"(?i)summits\.|annotatepeaks|include_regions|\.tss\.bed|\.boolean\.|control_lambda"
    r"|consensus.*\.saf|sj\.out|totranscriptome|lengths?\.|tx2gene|^truth_"
)
_EXPRESSION_NAME = re.compile(r"(?i)count|tpm|[fr]pkm|cpm|expr|rna")
_MOST_ENTRIES = 200_000
_ALONE = "give it on its own to have it read"


@dataclass(frozen=True)
class Found:
    path: Path
    detected: Detected
    folders: tuple[str, ...]  # Those that may tell of the sample, the nearest first.


@dataclass(frozen=True)
class PassedOver:
    path: Path
    reason: str
    is_notable: bool = False  # It was probably meant to be read.

    def __str__(self) -> str:
        return f"{self.path.name}: {self.reason}"


def survey(path: Path) -> Iterator[Found | PassedOver]:
    """A file that is named must be readable; a folder's files need not be."""
    path = whole_matrix(path.absolute())
    if path.is_dir():
        yield from _walk(path)
    elif format_by_name(path) is INDEX:
        yield PassedOver(path, "an index")
    else:
        yield Found(path, detect(path), (path.parent.name,))


def _walk(top: Path) -> Iterator[Found | PassedOver]:
    seen, unreadable = 0, list[OSError]()
    for parent, folders, files in os.walk(top, onerror=unreadable.append):
        seen += len(files) + len(folders)
        limits.require_at_most(seen, _MOST_ENTRIES, f"files under {top}")
        folders.sort()
        for name in list(folders):
            if reason := _why_not_entered(Path(parent, name), "project.json" in files):
                folders.remove(name)
                yield PassedOver(Path(parent, name), reason)
        yield from (_judged(Path(parent, name), top) for name in sorted(files))
    yield from (PassedOver(Path(it.filename), str(it.strerror), True) for it in unreadable)


def _why_not_entered(folder: Path, is_in_project: bool) -> str:
    if folder.name.startswith("."):
        return "a hidden folder"
    if is_in_project and folder.name in _PROJECT_FOLDERS:
        return "a project's own folder"
    if _REPORT_FOLDER.fullmatch(folder.name):
        return f"a pipeline's folder of reports or working files; {_ALONE}"
    return f"a link to a folder; {_ALONE}" if folder.is_symlink() else ""


def _judged(file: Path, top: Path) -> Found | PassedOver:
    format = format_by_name(file)
    if file.name.startswith((".", "~")):
        return PassedOver(file, "a hidden or temporary file")
    if format is None or format is INDEX:
        return PassedOver(file, "an index" if format else f"no known suffix; {_ALONE}")
    if _BY_PRODUCT.search(file.name):
        return PassedOver(file, f"by its name, a pipeline's by-product; {_ALONE}")
    is_meant = format.kind is not None or format is BED
    if not file.is_file():
        return PassedOver(file, "a link to nothing, or no ordinary file", is_meant)
    try:
        detected = detect(file)
    except InputError as error:
        return PassedOver(file, f"line {error.line}: " * bool(error.line) + error.cause, is_meant)
    except OSError as error:
        return PassedOver(file, error.strerror or str(error), is_meant)
    if detected.kind == "sheet":
        return PassedOver(file, "a sample sheet; open it to use it instead of the names", True)
    is_unnamed_table = detected.format == GENE_TABLE and not _EXPRESSION_NAME.search(file.name)
    if is_unnamed_table or detected.format == GENE_LIST:
        return PassedOver(file, f"a list or table that may be a report; {_ALONE}")
    return Found(file, detected, file.relative_to(top.parent).parts[-2::-1])
