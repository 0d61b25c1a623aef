"""A study's tracks as bigWig, BED9 and BEDPE files, with an IGV session that opens them all."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal, get_args
from xml.etree import ElementTree

import polars as pl

from chromview.figures.colors import rgb_text
from chromview.figures.style import styled
from chromview.figures.theme import LIGHT, Theme
from chromview.project import Project
from chromview.project.disk import blame, flush_to_disk, replacing
from chromview.project.folder import PathLike, absolute
from chromview.project.tables import as_bed9, write_tsv
from chromview.results.boundaries import Boundaries
from chromview.results.loops import ENDS
from chromview.results.signal import Signal, load_signals
from chromview.results.study import Study, as_study
from chromview_core.errors import InputError
from chromview_core.genome import Locus, assembly
from chromview_core.runtime import Runtime
from chromview_core.safe_text import distinct_file_names, file_name

Content = Literal["signal", "peaks", "clusters", "loops"]
CONTENTS: tuple[Content, ...] = get_args(Content)
SESSION_NAME = "igv_session.xml"


@dataclass(frozen=True)
class _Track:
    name: str
    suffix: str
    write: Callable[[Path, Runtime], None]
    looks: dict[str, str] = field(default_factory=dict)  # Attributes of its element.


def export_tracks(
    project: Study | Project | PathLike,
    folder: PathLike,
    *,
    contents: Collection[Content] = CONTENTS,
    locus: Locus | None = None,
    runtime: Runtime | None = None,
) -> Path:
    """Write the tracks into `folder`, all or none, and return the path of the IGV session.

    Signal is pooled and scaled as in the locus view. The folder can be moved as a whole.
    """
    study = as_study(project)
    if unknown := set(contents) - set(CONTENTS):
        raise InputError(f"there are no tracks of {min(unknown)}, only of {', '.join(CONTENTS)}")
    genome, target = study.project.genome, absolute(folder)
    tracks = [track for it in CONTENTS if it in contents for track in _SOURCES[it](study)]
    if genome is None or not tracks:
        raise InputError("this project has no such tracks to export", study.project.folder)
    stems = distinct_file_names([track.name for track in tracks])
    names = [stem + track.suffix for stem, track in zip(stems, tracks, strict=True)]
    if inputs := {target / name for name in names} & set(study.project.design.files):
        raise InputError("a track would replace this input; choose another folder", min(inputs))
    with _folder(target), ExitStack() as stack:
        session = stack.enter_context(replacing(target / SESSION_NAME))
        paths = [stack.enter_context(replacing(target / name)) for name in names]
        units = list(zip(tracks, paths, strict=True))
        local = replace(runtime or Runtime(), executor=None)
        local.distribute(_write, units, "Writing tracks")
        reference = genome.name
        if assembly(genome.name) is None:  # IGV takes a file of sizes for a genome.
            reference = f"{file_name(genome.name)}.chrom.sizes"
            sizes = "".join(f"{chrom}\t{size}\n" for chrom, size in genome.sizes.items())
            stack.enter_context(replacing(target / reference)).write_text(sizes, "utf-8")
        _session(reference, locus, tracks, names).write(session, "UTF-8", xml_declaration=True)
    return target / SESSION_NAME


@contextmanager
def _folder(path: Path) -> Iterator[None]:
    """Made if need be, and then removed again if nothing could be written to it."""
    is_new = not path.exists()
    path.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        if is_new and not any(path.iterdir()):
            path.rmdir()


def _write(unit: tuple[_Track, Path], runtime: Runtime) -> None:
    track, path = unit
    try:
        track.write(path, runtime)
        flush_to_disk(path)  # A network disk says only now that it is full.
    except OSError as error:
        if error.filename is None:
            blame(error, path)
        raise


def available_contents(study: Study) -> list[Content]:
    design = study.project.design
    placed = study.clusters is not None and study.clusters.has_positions
    has = (design.libraries(), study.boundaries, placed, design.select("loops"))
    return [content for content, found in zip(CONTENTS, has, strict=True) if found]


def _session(
    genome: str, locus: Locus | None, tracks: Sequence[_Track], files: Sequence[str]
) -> "ElementTree.ElementTree[ElementTree.Element]":
    place = f"{locus.chrom}:{locus.start + 1}-{locus.end}" if locus else "All"
    root = ElementTree.Element("Session", genome=genome, locus=place, version="8")
    resources = ElementTree.SubElement(root, "Resources")
    panel = ElementTree.SubElement(root, "Panel", name="DataPanel")
    for track, file in zip(tracks, files, strict=True):
        name = "".join(filter(str.isprintable, track.name))
        ElementTree.SubElement(resources, "Resource", path=file, name=name)
        ElementTree.SubElement(panel, "Track", track.looks, id=file, name=name, visible="true")
    ElementTree.indent(root)
    return ElementTree.ElementTree(root)


def _table_writer(table: Callable[[], pl.DataFrame]) -> Callable[[Path, Runtime], None]:
    return lambda path, _: write_tsv(table(), path, header=False)


def _signal_tracks(study: Study) -> Iterator[_Track]:
    signals, theme = load_signals(study.project), styled(LIGHT, study.project)
    assays = list(dict.fromkeys(signal.assay for signal in signals))
    for signal in signals:
        looks = {
            "color": rgb_text(theme.assay(signal.assay, assays)),
            "autoScale": "true",
            "autoscaleGroup": str(assays.index(signal.assay) + 1),  # One y scale per mark.
            "renderer": "BAR_CHART",
            "windowFunction": "mean",
        }
        yield _Track(signal.label, ".bw", partial(_write_signal, signal), looks)


def _write_signal(signal: Signal, path: Path, runtime: Runtime) -> None:
    from chromview_core.io.signal.bigwig_write import write_bigwig

    genome = signal.genome
    filled = {chrom for replicate in signal.replicates for chrom in replicate.track.chromosomes}
    bins = ((chrom, signal.bins(chrom)) for chrom in genome.sizes if chrom in filled)
    write_bigwig(path, genome, bins, signal.bin_size, runtime)


def _peak_tracks(study: Study) -> Iterator[_Track]:
    theme = styled(LIGHT, study.project)
    for calls in study.boundaries:
        for time in calls.lineage.times:
            write = _table_writer(partial(_peaks, calls, time, theme))
            yield _Track(f"{calls.label} {time} peaks".strip(), ".bed", write)


def _peaks(calls: Boundaries, time: str, theme: Theme) -> pl.DataFrame:
    """BED9, named and coloured by dynamic, with the posterior as the score."""
    colors = {word: rgb_text(color) for word, color in theme.dynamics.items()}
    called = calls.peaks.filter(pl.col("time") == time, pl.col("end") > pl.col("start"))
    color = pl.col("dynamic").cast(pl.String).replace_strict(colors, return_dtype=pl.String)
    return as_bed9(called, pl.col("dynamic"), pl.col("posterior"), color)


def _cluster_tracks(study: Study) -> Iterator[_Track]:
    if study.clusters is None or "clusters" not in available_contents(study):
        return
    from chromview.workflows.timeless.export import member_table

    for name, clustering in study.clusters.clusterings.items():
        members = partial(member_table, study.clusters, name, ())
        yield _Track(f"{name} clusters", ".bed", _table_writer(partial(members, "bed")))
        if clustering.is_paired:
            yield _Track(f"{name} pairs", ".bedpe", _table_writer(partial(members, "bedpe")))


def _loop_tracks(study: Study) -> Iterator[_Track]:
    score = pl.col("score").cast(pl.String).fill_null(".")
    for sample, table in study.tables("loops"):
        loops = partial(table.select, *ENDS, name=pl.lit("."), score=score)
        words = filter(None, ("loops", sample.condition, sample.time or sample.file.stem))
        yield _Track(
            " ".join(words), ".bedpe", _table_writer(loops), {"color": rgb_text(LIGHT.loop)}
        )


_SOURCES: dict[Content, Callable[[Study], Iterator[_Track]]] = {
    "signal": _signal_tracks,
    "peaks": _peak_tracks,
    "clusters": _cluster_tracks,
    "loops": _loop_tracks,
}
