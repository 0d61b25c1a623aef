"""Where genes, open regions and loops lie, and which cluster each belongs to."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from chromview_core.arrays import Floats
from chromview_core.genome import Genome, Locus
from chromview_core.simulate.genes import gene_names
from chromview_core.simulate.plan import QUIET, STEADY, Plan

GENOME_NAME = "simulated"
PIXEL = 10_000
_GENES_PER_CHROMOSOME = 200
_PIXELS_PER_GENE = 4
_CANDIDATE_SPACING = 6_400
_SHOWCASE_REACH = 3.0

Role = Literal["promoter", "enhancer", "ambiguous", "lone", "crowded", "artefact", "empty"]
_TYPES = {"promoter": "promoter", "crowded": "crowded", "artefact": "artefact"}


@dataclass(frozen=True, eq=False)
class Landscape:
    """`regions` is in genome order, with `name, chrom, start, end, type, gene, strand, cluster,
    second_cluster, showcase`. A promoter's `gene` is its own, an enhancer's is its true target.

    `loops` has both anchors, `kind` (`init`, `multi`, `like`, `empty`), `gene` and its clusters.
    `pairs` has a row per candidate: `loop` (a row of `loops`), `promoter, enhancer, set, true`.
    """

    genome: Genome
    regions: pl.DataFrame
    loops: pl.DataFrame
    pairs: pl.DataFrame
    showcase: Locus


@dataclass(frozen=True)
class _Gene:
    name: str
    strand: str
    cluster: str
    second_cluster: str


@dataclass
class _Site:
    """One or two Hi-C pixels and what lies in them. Sites are placed in order of `rank`."""

    rank: float
    role: Role
    gene: _Gene
    showcase: bool = False
    start: int = 0

    @property
    def end(self) -> int:
        is_wide = self.role == "ambiguous" or (self.showcase and self.role == "promoter")
        return self.start + PIXEL * (2 if is_wide else 1)


def reach(regions: pl.DataFrame) -> Floats:
    """How much further than usual each region's marks spread."""
    is_wide = regions["showcase"] & (regions["type"] == "promoter")
    return np.where(is_wide.to_numpy(), _SHOWCASE_REACH, 1.0)


def lay_out(plan: Plan) -> Landscape:
    rng = plan.random("layout")
    genes = _genes(plan)
    count = int(np.clip(round(plan.genes / _GENES_PER_CHROMOSOME), 2, 20))
    shares = np.cumsum([0, *np.linspace(1.3, 0.7, count)]) / count
    builder = _Builder(plan, rng)
    sizes = {}
    for number, (first, last) in enumerate(pairwise(np.rint(shares * plan.genes).astype(int)), 1):
        chrom, own = f"chr{number}", genes[first:last]
        if number == 1:
            sites = [*_sites(own[2:], rng), *_showcase(own[0], own[1], len(own) / 2)]
        else:
            sites = list(_sites(own, rng))
        sites.sort(key=lambda site: site.rank)
        # The sizes do not depend on the seed, so one project can hold studies of several seeds.
        pixels = _PIXELS_PER_GENE * len(own) + 30
        sizes[chrom] = _place(sites, pixels, rng) + 3 * PIXEL + 1234 * number % PIXEL
        builder.add(chrom, sites)
        if number == 1:
            shown = [site for site in sites if site.showcase]
            showcase = Locus(chrom, shown[0].start, shown[-1].end)
    return Landscape(Genome(GENOME_NAME, sizes), *builder.tables(), showcase)


def _genes(plan: Plan) -> list[_Gene]:
    """The first two are the showcase's: one that switches on, and one that switches off."""
    rng = plan.random("genes")
    others = plan.genes // 7
    dynamic = np.resize(plan.dynamic, plan.genes - 2 - 2 * others)
    mixed = rng.permutation([*dynamic, *[STEADY, QUIET] * others]).tolist()
    clusters = ["rising" if "rising" in plan.dynamic else "neuron", "fading", *mixed]
    strands = ["+", "-", *rng.choice(["+", "-"], len(mixed)).tolist()]
    changes = rng.random(plan.genes) < plan.changed * (len(plan.conditions) - 1)
    turns = rng.integers(1, plan.trajectories, plan.genes)
    genes = []
    for index, (name, cluster) in enumerate(zip(gene_names(plan), clusters, strict=True)):
        second = cluster
        if changes[index] and cluster in plan.dynamic:
            second = plan.dynamic[(plan.dynamic.index(cluster) + turns[index]) % plan.trajectories]
        genes.append(_Gene(name, strands[index], cluster, second))
    return genes


def _sites(genes: list[_Gene], rng: np.random.Generator) -> Iterator[_Site]:
    """An enhancer lies up to three genes from its target, so the nearest gene is often another."""
    # The rare sites come with steady genes, and always with the first, so small studies have them.
    first_steady = next((gene for gene in genes if gene.cluster == STEADY), None)
    for rank, gene in enumerate(genes):
        yield _Site(rank, "promoter", gene)
        chances: list[tuple[Role, float]]
        if gene.cluster == STEADY:
            chances = [("lone", 1), ("crowded", 0.15), ("artefact", 0.1), ("empty", 0.2)]
        elif gene.cluster == QUIET:
            chances = [("enhancer", 1)]
        else:
            chances = [("enhancer", 1), ("enhancer", 0.2), ("ambiguous", 0.3)]
        for role, chance in chances:
            if rng.random() < chance or gene is first_steady:
                yield _Site(rank + rng.choice([-1, 1]) * rng.uniform(0.5, 3.2), role, gene)


def _showcase(rising: _Gene, fading: _Gene, rank: float) -> list[_Site]:
    order: list[tuple[Role, _Gene]] = [
        ("enhancer", rising), ("enhancer", fading), ("promoter", rising), ("enhancer", fading),
        ("promoter", fading), ("ambiguous", rising),
    ]  # fmt: skip
    return [_Site(rank + 0.25, role, gene, showcase=True) for role, gene in order]


def _place(sites: list[_Site], pixels: int, rng: np.random.Generator) -> int:
    """Spread the sites over this many pixels, and return where the last ends."""
    free = max(0, pixels - sum(site.end - site.start for site in sites) // PIXEL)
    weights = rng.exponential(size=len(sites)) * [not site.showcase for site in sites]
    position = 3 * PIXEL
    for site, gap in zip(sites, rng.multinomial(free, weights / weights.sum()), strict=True):
        site.start = position + int(gap) * PIXEL
        position = site.end
    return position


class _Builder:
    """Fills placed sites with regions, and joins them by loops."""

    def __init__(self, plan: Plan, rng: np.random.Generator) -> None:
        self._plan, self._rng = plan, rng
        self._regions: list[dict[str, object]] = []
        self._loops: list[dict[str, object]] = []
        self._pairs: list[tuple[int, str, str, str, bool]] = []

    def add(self, chrom: str, sites: list[_Site]) -> None:
        members = [self._fill(chrom, site) for site in sites]
        promoters = {site.gene: i for i, site in enumerate(sites) if site.role == "promoter"}
        previous: dict[tuple[Role, str], _Site] = {}
        for site, candidates in zip(sites, members, strict=True):
            own = promoters[site.gene]
            if site.role in ("enhancer", "ambiguous"):
                kind = "init" if site.role == "enhancer" else "multi"
                promoter = members[own][0][0]
                self._pairs += [
                    (len(self._loops), promoter, name, kind, true) for name, true in candidates
                ]
                self._loop(chrom, site, sites[own], kind)
            elif site.role == "empty":
                self._loop(chrom, site, sites[own], "empty")
            if site.role in ("promoter", "enhancer") and self._plan.like_loops:
                partner = previous.get((site.role, site.gene.cluster))
                share = self._plan.like_loops * (site.gene.cluster != STEADY)
                if partner and self._rng.random() < share:
                    self._loop(chrom, site, partner, "like")
                previous[site.role, site.gene.cluster] = site

    def tables(self) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        names = ["loop", "promoter", "enhancer", "set", "true"]
        pairs = pl.DataFrame(self._pairs, schema=names, orient="row")
        return pl.DataFrame(self._regions), pl.DataFrame(self._loops), pairs

    def _fill(self, chrom: str, site: _Site) -> list[tuple[str, bool]]:
        """The names of the site's regions, and whether each follows the site's gene."""
        rng, gene = self._rng, site.gene
        middle = (site.start + site.end) // 2 + int(rng.integers(-700, 700))
        if site.role == "empty":
            return []
        if site.role == "ambiguous":
            count = 3 if site.showcase else int(rng.integers(2, 4))
            true = int(rng.integers(count))
            # The other candidates are any enhancers at all, so some share the gene's cluster.
            others = rng.choice([*self._plan.dynamic, STEADY, QUIET], count).tolist()
            owners = [gene if i == true else _Gene("", ".", c, c) for i, c in enumerate(others)]
            offsets = (np.arange(count) - (count - 1) / 2) * _CANDIDATE_SPACING
        elif site.role == "crowded":
            owners, offsets = [_Gene("", ".", QUIET, QUIET)] * 2, np.array([-600, 600])
        elif site.role in ("lone", "artefact"):
            cluster = STEADY if site.role == "lone" else QUIET
            owners, offsets = [_Gene("", ".", cluster, cluster)], np.zeros(1)
        else:
            owners, offsets = [gene], np.zeros(1)
        return [
            (self._region(chrom, middle + int(offset), site, owner), owner is gene)
            for owner, offset in zip(owners, offsets, strict=True)
        ]

    def _region(self, chrom: str, centre: int, site: _Site, gene: _Gene) -> str:
        is_promoter = site.role == "promoter"
        half = self._rng.uniform(250, 400) if is_promoter else self._rng.uniform(170, 300)
        half *= 1.6 ** self._plan.confounder([gene.cluster])[0] if self._plan.confounded else 1
        name = f"planted{len(self._regions) + 1}"
        self._regions.append(
            {
                "name": name,
                "chrom": chrom,
                "start": centre - int(half),
                "end": centre + int(half),
                "type": _TYPES.get(site.role, "enhancer"),
                "gene": gene.name,
                "strand": gene.strand if is_promoter else ".",
                "cluster": gene.cluster,
                "second_cluster": gene.second_cluster,
                "showcase": site.showcase,
            }
        )
        return name

    def _loop(self, chrom: str, site: _Site, other: _Site, kind: str) -> None:
        first, second = sorted((site, other), key=lambda anchor: anchor.start)
        self._loops.append(
            {
                "chrom": chrom,
                "start": first.start,
                "end": first.end,
                "chrom2": chrom,
                "start2": second.start,
                "end2": second.end,
                "kind": kind,
                "gene": site.gene.name,
                "cluster": site.gene.cluster,
                "second_cluster": site.gene.second_cluster,
            }
        )
