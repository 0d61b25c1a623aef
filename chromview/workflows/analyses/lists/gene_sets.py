"""The GO terms and other gene sets that a list's genes are enriched for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from chromview.results.caching import remembered
from chromview.results.gene_sets import gene_sets
from chromview.results.study import Study
from chromview.workflows.analyses.finding import Finding, MissingData
from chromview.workflows.analyses.lists.backgrounds import Background, rows_in
from chromview.workflows.analyses.lists.reading import ENRICHED, enrichment_finding
from chromview.workflows.analyses.lists.subject import Lists
from chromview_core.analysis.enrichment import crossed, enrichment, membership
from chromview_core.analysis.gene_sets import fold_alike, gene_strata, region_cells
from chromview_core.analysis.significance import q_values
from chromview_core.arrays import Ints
from chromview_core.runtime import Runtime

COLLECTION, FEWEST, MOST = 500, 5, 2000  # From that many sets, those of these sizes are tested.


@dataclass(frozen=True, eq=False)
class _Tested:
    sets: pl.DataFrame
    members: Any  # Sparse, (sets, genes of the background).
    is_known: Ints  # By gene: whether a collection has anything to say of it.
    match: str


def _tested_sets(study: Study, background: Background) -> _Tested:
    from chromview_core.io.annotation.expression import match_genes

    every = gene_sets(study)
    owner = background if background.annotation is None else every  # Whose vocabulary it is.
    match = remembered(owner, "match", lambda: match_genes(every.genes, background.vocabulary))
    units = rows_in(match.names.cast(pl.String).to_frame("gene"), background.genes, ["gene"])
    labels = np.flatnonzero(units >= 0)
    members = every.members @ membership(labels, units[labels], (len(units), len(background.genes)))
    members.data[:] = 1  # Two labels may be one gene.
    sizes, is_collection = np.diff(members.indptr), len(every.sets) >= COLLECTION
    # A file of a few sets is the user's own question, and is answered whatever their size.
    files = every.sets.select(pl.col("source").len().over("source")).to_series().to_numpy()
    kept = np.flatnonzero(np.where(files >= COLLECTION, (sizes >= FEWEST) & (sizes <= MOST), sizes))
    if not len(kept):
        raise MissingData(f"add gene sets that name the genes of the {background.name}: {match}")
    is_known = np.bincount(members.indices, minlength=members.shape[1]).clip(0, int(is_collection))
    return _Tested(every.sets[kept], members[kept], is_known, str(match))


def _tested(study: Study, background: Background) -> _Tested:
    return remembered(background, "gene sets", lambda: _tested_sets(study, background))


def _strata(lists: Lists, number: int, is_known: Ints) -> Ints:
    own, mask = lists.background, lists.masks[number]
    if not lists.stratified:
        return np.zeros(len(own.genes), np.int64)
    most = region_cells(mask)
    cells = crossed(remembered(own, ("strata", most), lambda: own.strata(most)), lists.eligible)
    return crossed(gene_strata(mask, cells, own.gene_of), is_known)


def _folded(tests: pl.DataFrame, members: Any, genes: pl.Series) -> pl.DataFrame:
    """One list's tests, given (sets, the list's `genes`), with what folding adds."""
    found = tests.filter(ENRICHED).sort("p", -pl.col("fold"), maintain_order=True)
    shared = members[found["feature"].to_numpy()]
    leaders, own = fold_alike(shared), np.arange(len(found))
    names = pl.DataFrame(
        {"row": np.repeat(own, np.diff(shared.indptr)), "genes": genes.gather(shared.indices)}
    ).group_by("row", maintain_order=True)
    added = found.select(
        "feature",
        alike=pl.Series(np.bincount(leaders, minlength=len(found)) - 1).replace(-1, None),
        folded_into=pl.when(pl.Series(leaders != own)).then(found["set"].gather(leaders)),
        genes=names.agg(pl.col("genes").sort().str.join(", "))["genes"],
    )
    return tests.join(added, "feature", "left", maintain_order="left")


def compute(study: Study, lists: Lists, runtime: Runtime) -> Finding:
    own, groups = lists.background, lists.genes
    tested = _tested(study, own)
    along, parts = lists.along(own.genes), []
    for number, group in enumerate(groups):
        runtime.report("Testing gene sets", number / len(groups))
        strata, quiet = _strata(lists, number, tested.is_known), Runtime(runtime.threads)
        found = enrichment(tested.members, group[None], strata, quiet, two_sided=False, along=along)
        parts.append(found.with_columns(group=number, set=tested.sets["name"]))
    q = q_values([it["p"].to_numpy() for it in parts])
    for number, group in enumerate(groups):
        runtime.report("Folding near-duplicates", number / len(groups))
        part = parts[number].with_columns(q=q[number])
        part = _folded(part, tested.members[:, group], own.genes["gene"].filter(group))
        parts[number] = part.hstack(tested.sets.select("source", term="id"))
    tests = pl.concat(parts).select(pl.exclude("genes"), "genes")

    def behind(feature: int, number: int) -> pl.DataFrame:
        in_set = np.isin(own.gene_of, tested.members[[feature]].indices)
        return lists.rows_where(in_set & lists.masks[number])

    note = lists.expected_from(
        f"the {len(own.genes):,} genes of the {own.name}",
        "that are as likely to be listed, by the number, width and signal of their regions",
    )
    finding = enrichment_finding(lists, tests, "set", behind, f"{note[:-1]}; {tested.match}.")
    return replace(finding, sources=gene_sets(study).methods)
