"""Genes: their made-up names, exons, expression and gene sets."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from chromview_core.genome import Genome
from chromview_core.simulate.plan import QUIET, TIMES, Plan

_ONSETS = (*"BCDFGHKLMNPRSTVZ", "Br", "Cr", "Dr", "Fl", "Gl", "Kr", "Pl", "Qu", "St", "Tr")
# As in gene symbols, and unlike in words or in most real genes.
_ENDINGS = ("dn", "lm", "lx", "mr", "nx", "pl", "rv", "rx", "sl", "tr", "vr", "zl")
_GENE_SET_SIZE = 40
_RANDOM_GENE_SETS = 12


def gene_names(plan: Plan) -> list[str]:
    """Distinct names like `Stalx3`."""
    stems = [onset + vowel + end for onset in _ONSETS for vowel in "aeiou" for end in _ENDINGS]
    numbers = max(9, 2 * plan.genes // len(stems))
    picks = plan.random("names").choice(len(stems) * numbers, plan.genes, replace=False)
    return [f"{stems[pick // numbers]}{pick % numbers + 1}" for pick in picks]


def gene_table(plan: Plan, regions: pl.DataFrame, genome: Genome) -> pl.DataFrame:
    """A row per gene. It starts in the middle of its promoter, and ends before the next one.

    `regions` has `moving_sides`: how many of each one's boundaries move.
    """
    rng = plan.random("gene lengths")
    promoters = regions.filter(pl.col("type") == "promoter")
    tss, forward = pl.col("tss"), pl.col("strand") == "+"
    size = pl.col("chrom").replace_strict(dict(genome.sizes))
    ahead = tss.shift(-1).over("chrom").fill_null(size) - tss
    behind = tss - tss.shift(1).over("chrom").fill_null(0)
    # Genes that face each other share the room between them.
    ahead /= 2 - forward.shift(-1).over("chrom").fill_null(True).cast(int)
    behind /= 1 + forward.shift(1).over("chrom").fill_null(False).cast(int)
    room = pl.when(forward).then(ahead).otherwise(behind)
    length = (room * rng.uniform(0.55, 0.9, len(promoters))).clip(None, 60_000).cast(pl.Int64)
    return promoters.with_columns(tss=(pl.col("start") + pl.col("end")) // 2).select(
        "chrom",
        pl.when(forward).then(tss).otherwise(tss + 1 - length).alias("start"),
        pl.when(forward).then(tss + length).otherwise(tss + 1).alias("end"),
        "strand",
        pl.col("gene").alias("name"),
        pl.format("SIMG{}", pl.int_range(1, pl.len() + 1).cast(pl.String).str.zfill(6)).alias("id"),
        "cluster",
        "second_cluster",
        "moving_sides",
    )


def gtf_lines(plan: Plan, genes: pl.DataFrame) -> Iterator[str]:
    rng = plan.random("exons")
    for chrom, start, end, strand, name, gene_id, *_ in genes.iter_rows():
        most = min(12, (end - start) // 1000)  # So that they surely fit.
        count = int(np.clip(rng.poisson((end - start) / 2500), 1, most)) + 1
        # Offsets from the start of transcription. The last exon is long and mostly untranslated.
        sizes = np.append(rng.integers(90, 260, count - 1), rng.integers(500, 900))
        introns = rng.dirichlet(np.full(count - 1, 3.0)) * (end - start - sizes.sum())
        starts = np.append(0, np.cumsum(sizes[:-1] + introns)).astype(int)
        ends = np.append((starts + sizes)[:-1], end - start)
        coding = np.maximum(starts, 60), np.minimum(ends, end - start - 400)
        parts = [
            ("transcript", 0, end - start),
            *(("exon", a, b) for a, b in zip(starts, ends, strict=True)),
            *(("CDS", a, b) for a, b in zip(*coding, strict=True)),
        ]
        tags = f'gene_id "{gene_id}"; transcript_id "{gene_id}-T1"; gene_name "{name}";'
        for feature, a, b in parts:
            left, right = (start + a, start + b) if strand == "+" else (end - b, end - a)
            yield f"{chrom}\tsimulated\t{feature}\t{left + 1}\t{right}\t.\t{strand}\t.\t{tags}\n"


def expression(
    plan: Plan, genes: pl.DataFrame, condition: str, time: int, replicate: int
) -> pl.DataFrame:
    """One library's overdispersed counts, in the columns of RSEM's gene results."""
    activity = plan.activity(genes[plan.cluster_column(condition)], "expression")[:, time]
    is_quiet = (genes["cluster"] == QUIET).to_numpy() & plan.has("expression")
    level = plan.random("expression level").normal(np.where(is_quiet, 2.0, 5.0), 1.0)
    level += (2 + genes["moving_sides"].to_numpy()) * activity + plan.confounder(genes["cluster"])
    rng = plan.random("RNA", condition, TIMES[time], replicate)
    counts = rng.poisson(2**level * rng.gamma(12, 1 / 12, len(genes)))
    per_million = 1e6 * counts / counts.sum()
    return pl.DataFrame(
        {
            "gene_id": genes["id"],
            "transcript_id(s)": genes["id"] + "-T1",
            "length": 2000,
            "effective_length": 1800,
            "expected_count": counts,
            "TPM": per_million.round(2),
            "FPKM": (per_million / 1.8).round(2),
        }
    )


def gene_sets(plan: Plan, genes: pl.DataFrame) -> dict[str, list[str]]:
    """A set per dynamic cluster, mostly of its genes, and some sets drawn at random."""
    rng = plan.random("gene sets")
    size = min(_GENE_SET_SIZE, len(genes) // 5)
    sets = {}
    for cluster in plan.dynamic:
        weights = 1 + 25 * (genes["cluster"] == cluster).to_numpy() * plan.has("genesets")
        chosen = rng.choice(len(genes), size, replace=False, p=weights / weights.sum())
        sets[gene_set_name(cluster)] = genes["name"].gather(chosen).to_list()
    for number in range(1, _RANDOM_GENE_SETS + 1):
        chosen = rng.choice(len(genes), size, replace=False)
        sets[f"Random set {number}"] = genes["name"].gather(chosen).to_list()
    return sets


def gene_set_name(cluster: str) -> str:
    return f"{cluster.capitalize()} programme"
