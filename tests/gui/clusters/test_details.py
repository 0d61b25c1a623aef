import polars as pl
import pytest

from chromview.gui.clusters import ClusterDetails
from chromview.gui.clusters.members import pair_reference
from chromview.gui.session import ClusterRef, LoopRef, RegionRef
from chromview_core.genome import Locus
from tests.gui.clusters.pointing import click, words


@pytest.fixture
def details(clustered, shown):
    return shown(ClusterDetails(clustered))


def test_an_arc_shows_both_ends_the_gene_and_when_it_was_seen(details, session, drawn):
    clusters = session.study.clusters
    pair = clusters.main.members.filter(pl.col("trajectory_support") > 1.1, set="init")
    pair = pair.row(0, named=True)
    session.select(item=pair_reference(clusters, pair))
    drawn()
    times = clusters.loops.filter(loop=pair["loop"])["times"][0]
    assert pair["gene"] in details.title.text()
    assert f"seen at {', '.join(times)}" in details.text.text()
    assert f"{pair['trajectory_support']:+.1f}: the ends change together" in details.text.text()
    assert {"promoter", "enhancer"} <= set(words(details.plot.figure).split())
    drawn_signal = details.plot.figure.table.filter(side="enhancer")["signal"]
    assert drawn_signal.to_list() == clusters.signal[0, pair["region2"]].ravel().tolist()
    click(details.select_cluster)
    assert session.selection.cluster == ClusterRef(clusters.main.name, pair["cluster"])


def test_an_ambiguous_loop_offers_its_candidates_best_first(details, session, drawn):
    clusters = session.study.clusters
    multi = clusters.main.members.filter(set="multi")
    candidates = multi.filter(loop=multi["loop"][0])
    candidates = candidates.sort("trajectory_support", descending=True, nulls_last=True)
    session.select(item=pair_reference(clusters, candidates.row(0, named=True)))
    drawn()
    offered = details.related
    assert (offered.count(), offered.currentRow()) == (len(candidates), 0)
    click(offered.viewport(), offered.visualItemRect(offered.item(1)).center())
    assert session.selection.item.pair == candidates["name"][1]


def test_a_dropped_region_says_why_and_has_no_plot(details, session, drawn):
    regions = session.study.clusters.regions
    session.select(item=RegionRef(regions.filter(dropped="on the blacklist")["name"][0]))
    drawn()
    assert "on the blacklist" in details.text.text()
    assert not details.plot.isVisible()
    assert details.exportables() == []


def test_a_promoter_names_its_gene_cluster_and_pairs(details, session, drawn):
    clusters = session.study.clusters
    promoters = clusters.clusterings["promoters"].named_members()
    promoter = promoters.join(clusters.pairs, on="region", how="semi").row(0, named=True)
    session.select(item=RegionRef(promoter["name"]))
    drawn()
    assert details.title.text() == f"Promoter of {promoter['gene']}"
    assert promoter["cluster_name"] in details.text.text()
    assert details.related.count() == len(clusters.pairs.filter(region=promoter["region"]))


def test_a_loop_is_described_before_any_run(imported, shown, drawn):
    details = shown(ClusterDetails(imported))
    sample, loops = imported.study.tables("loops")[0]
    loop = loops.row(0)
    imported.select(item=LoopRef(Locus(*loop[:3]), Locus(*loop[3:6])))
    drawn()
    assert f"seen at {sample.time}" in details.text.text()
    assert not details.plot.isVisible()
