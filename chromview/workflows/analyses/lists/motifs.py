"""The known motifs that a list's regions are enriched for."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chromview.results.caching import remembered
from chromview.results.motifs import project_motifs
from chromview.results.study import Study
from chromview.workflows.analyses import other_data
from chromview.workflows.analyses.finding import Finding, MissingData
from chromview.workflows.analyses.lists.backgrounds import PLACE, Background
from chromview.workflows.analyses.lists.reading import enrichment_finding, with_names
from chromview.workflows.analyses.lists.subject import Lists, Offer
from chromview_core.analysis.enrichment import enrichment, stratify
from chromview_core.arrays import Bools, Floats, Ints
from chromview_core.runtime import Runtime


def _matrices(study: Study) -> dict[str, Floats]:
    from chromview_core.io.annotation.motifs import jaspar_motifs

    matrices: dict[str, Floats] = {}
    for number, motif in enumerate(project_motifs(study) or jaspar_motifs(), 1):
        name = motif.name if motif.id in motif.name else f"{motif.name} {motif.id}".strip()
        matrices[f"{name} ({number})" if name in matrices else name] = motif.probabilities
    return matrices


def _bases(study: Study, backgrounds: Sequence[Background], runtime: Runtime) -> list[list[str]]:
    from chromview_core.io.annotation.sequence import fetch_sequences

    regions = pl.concat(it.regions.select(PLACE) for it in backgrounds)
    genome = other_data.sequence_file(study)
    fetched = iter(fetch_sequences(genome, regions, runtime, study.project.genome))
    return [list(islice(fetched, len(it.regions))) for it in backgrounds]


def scan_all(study: Study, offers: Sequence[Offer], runtime: Runtime) -> None:
    """A FASTA file has no index, so each background on its own would read the whole genome."""
    every = list(dict.fromkeys(it.background for it in offers if it.background))
    if len(every) > 1:
        for own, bases in zip(every, _bases(study, every, runtime), strict=True):
            remembered(own, "motifs", partial(_scan, study, own, runtime, bases))


def _scan(
    study: Study, background: Background, runtime: Runtime, bases: Sequence[str] = ()
) -> tuple[Mapping[str, Floats], Ints, NDArray[np.uint8], Ints]:
    """The motifs; the regions that have bases; each motif's matches in these, as packed bits; and
    every region's cell of length and GC content."""
    from chromview_core.analysis.motifs import composition, find_motifs, match_chance

    runtime.report("Reading motifs")
    matrices = _matrices(study)
    sequences = [it.encode() for it in bases or _bases(study, [background], runtime)[0]]
    known, gc = composition(sequences)
    kept, cells = np.flatnonzero(known), np.zeros(len(known), np.int64)
    if not len(kept):
        cause = f"it has no bases for the {background.name}; add this genome's sequence"
        raise MissingData(cause, other_data.sequence_file(study))
    chance = match_chance(known[kept])
    hits = find_motifs([sequences[row] for row in kept], list(matrices.values()), runtime, chance)
    cells[kept] = stratify([np.log(known[kept]), gc[kept]])
    return matrices, kept, np.packbits(hits, axis=1), cells


def compute(study: Study, lists: Lists, runtime: Runtime) -> Finding:
    """The scan serves every later list of the same background."""
    own, groups = lists.background, lists.regions
    matrices, kept, bits, cells = remembered(own, "motifs", lambda: _scan(study, own, runtime))
    regions, groups = own.regions[kept], groups[:, kept]
    strata = np.unique(lists.region_strata(cells)[kept], return_inverse=True)[1]

    def hits(rows: int | slice) -> Bools:
        return np.unpackbits(bits[rows], axis=-1, count=len(kept)).view(np.bool_)

    along = lists.along(regions)
    tests = enrichment(hits(slice(None)), groups, strata, runtime, two_sided=False, along=along)
    return enrichment_finding(
        lists, with_names(tests, "motif", list(matrices)), "motif",
        lambda feature, number: regions.filter(hits(feature) & groups[number]),
        lists.expected_from(own.name, "of the same width and GC content"), matrices,
    )  # fmt: skip
