import pytest

from chromview_core.errors import InputError
from chromview_core.sheets.name_parts import settle, split_name
from chromview_core.sheets.proposal import propose

CONTENT = {
    ".bam": b"BAM\1",
    ".bigWig": b"\x26\xfc\x8f\x88",
    ".narrowPeak": "chr1\t1\t500\tp\t5\t.\t2.5\t3\t4\t9\n",
    ".bed": "chr1\t1\t5000\n",
    ".sizes": "chr1\t90000\n",
    ".sf": "Name\tLength\tTPM\tNumReads\nt\t100\t7.5\t300\n",
    ".gtf": 'chr1\tx\texon\t1\t100\t.\t+\t.\tgene_id "g";\n',
}


@pytest.fixture
def folder(write, tmp_path):
    def make(*names):
        for name in names:
            write(f"results/{name}", CONTENT.get(name[name.rfind(".") :], "total\t5\nmapped\t4\n"))
        return tmp_path / "results"

    return make


@pytest.mark.parametrize(
    "expected",
    [
        {
            "WT_D0_H3K27ac_REP1.mLb.clN.bam": "H3K27ac|D0|WT|1",
            "KO_D2_INPUT_R2.bam": "Input|D2|KO|2",
        },
        {
            "SPT5_T0_REP1.bam": "SPT5|T0||1",
            "SPT5_T15_REP2.bam": "SPT5|T15||2",
            "SPT5_INPUT.bam": "Input|||",
        },
        {
            "GSM123456_ES_h3k4me3_day0_1.bed": "H3K4me3|day0||1",
            "GSM123457_ES_K4me3_day_10_2.bed": "H3K4me3|day10||2",
        },
        {"ATAC-30min-A.bam": "ATAC|30min||A", "ATAC-1.5h-B.bam": "ATAC|1.5h||B"},
        {
            "ESC_CTCF_1.bam": "CTCF|ESC||1",
            "pro-B_CTCF_1.bam": "CTCF|pro-B||1",
            "ESC_control.bam": "Input|ESC||",
        },
        {"H3K27ac_0.bam": "H3K27ac|0||", "H3K27ac_1.bam": "H3K27ac|1||"},
        {"H3K27ac_ESC.bam": "H3K27ac|ESC||", "H3K27acD2rep1.bam": "H3K27ac|D2||1"},
        {"ATAC_control_2h.bam": "ATAC|2h|control|", "ATAC_dex_2h_mouse2.bam": "ATAC|2h|dex|2"},
        {
            "SIX2_shMYC_E11.5.bam": "SIX2|E11.5|shMYC|",
            "TCF1_shCtrl_E12.5.bam": "TCF1|E12.5|shCtrl|",
        },
    ],
)
def test_names_tell_assay_time_condition_and_replicate(expected):
    found = settle([split_name(name) for name in expected])
    assert ["|".join((p.assay, p.time, p.condition, p.replicate)) for p in found] == [
        *expected.values()
    ]


def test_a_pipeline_folder_counts_each_library_once(folder):
    names = [
        "genome/genome.fa.sizes",
        "genome/genes.gtf",
        "genome/mm10-blacklist.v2.bed",
        "work/x.bam",
    ]
    for time in ("D10", "D2"):
        names += [
            f"bwa/merged_replicate/H3K27ac_{time}.mRp.clN.{end}" for end in ("sorted.bam", "bigWig")
        ]
        names.append(f"bwa/merged_library/INPUT_{time}_REP1.mLb.clN.sorted.bam")
        for sample in (f"H3K27ac_{time}_REP1", f"H3K27ac_{time}_REP2"):
            ends = (
                "mLb.clN.sorted.bam",
                "mLb.clN.sorted.bam.bai",
                "mLb.mkD.sorted.bam",
                "stats.txt",
            )
            names += [f"bwa/merged_library/{sample}.{end}" for end in (*ends, "mLb.clN.bigWig")]
            names += [f"bwa/library/{sample}_T1.Lb.sorted.bam", f"macs/{sample}_summits.bed"]
            names.append(f"macs/{sample}_peaks.narrowPeak")
    proposal = propose([folder(*names)])
    design = proposal.design.select()
    assert [
        (row.file.name, row.time, row.replicate, row.control.name) for row in design.libraries()
    ] == [
        (
            f"H3K27ac_{time}_REP{n}.mLb.clN.sorted.bam",
            time,
            n,
            f"INPUT_{time}_REP1.mLb.clN.sorted.bam",
        )
        for time in ("D2", "D10")
        for n in "12"
    ]
    assert len(design.select("reads", "signal")) == 6
    assert len(design.select("peaks", assay="H3K27ac")) == 4
    assert set(design.assays) == {"H3K27ac", "Input", "genes", "blacklist"}
    assert design.conditions == ("",)
    assert proposal.genome.endswith("genome.fa.sizes")


def test_lanes_and_an_unnumbered_first_replicate_are_kept(folder):
    names = ["ATAC_D0_S1_L001.bam", "ATAC_D0_S1_L002.bam", "ATAC_D2.bam", "ATAC_D2_rep2.bam"]
    design = propose([folder(*names, "ATAC_D2_merged.bam")]).design
    assert [row.file.name for row in design.libraries()] == names


def test_folders_tell_what_names_do_not(folder):
    root = folder("ATAC/WT/D0.bam", "ATAC/KO/D0.bam", "salmon/WT_D0_rep2/quant.sf")
    assert sorted(
        (r.assay, r.time, r.condition, r.replicate) for r in propose([root]).design.select()
    ) == [*(("ATAC", "D0", "KO", ""), ("ATAC", "D0", "WT", ""), ("RNA", "D0", "WT", "2"))]


def test_a_control_that_names_a_mark_serves_it(folder):
    names = [f"{mark}_D0{end}.bam" for mark in ("H3K4me3", "H3K27ac") for end in ("", "_input")]
    for row in propose([folder(*names)]).design.libraries():
        assert row.control.name == f"{row.assay}_D0_input.bam"


def test_a_shared_input_is_not_atacs_and_states_surround_the_times(folder):
    names = [f"{assay}_{time}.bam" for assay in ("ATAC", "CTCF") for time in ("NPC", "D2", "ESC")]
    design = propose([folder(*names, "input.bam")]).design
    assert design.times == ("ESC", "D2", "NPC")
    controls = {(row.assay, row.control and row.control.name) for row in design.libraries()}
    assert controls == {("ATAC", None), ("CTCF", "input.bam")}


def test_the_columns_of_a_dropped_table_become_samples(folder, write):
    table = write("x.csv", "gene,FLDN1_rep1,ThyDP_rep1\nGata3,1.5,2\n")
    design = propose([folder("FLDN1.ATAC.bam", "ThyDP.ATAC.bam"), table]).design
    found = [(row.column, row.time) for row in design.select("expression")]
    assert found == [("FLDN1_rep1", "FLDN1"), ("ThyDP_rep1", "ThyDP")]


def test_a_named_file_must_be_readable_but_a_folder_only_reports_it(write):
    broken = write("data/a.bam", b"")
    with pytest.raises(InputError, match="empty"):
        propose([broken])
    assert "a.bam: the file is empty" in propose([broken.parent]).notes[0]


@pytest.mark.parametrize(
    "form", ["{t}_B{b}_T{n}", "B{b}T{n}-{t}", "{t}.b{b}.tr{n}", "{t}_Bio{b}_Tech{n}"]
)
def test_technical_replicates_are_parts_of_their_biological_one(folder, form):
    cells = [(t, b, n) for t in ("D0", "D2") for b in "12" for n in "12"]
    names = {f"ATAC_{form.format(t=t, b=b, n=n)}.bam": (t, "", b) for t, b, n in cells}
    proposal = propose([folder(*names)])
    rows = proposal.design.libraries()
    assert {row.file.name: (row.time, row.condition, row.replicate) for row in rows} == names
    assert not proposal.questions


def test_a_t_that_may_be_the_time_or_a_technical_replicate_is_asked_about(folder, write):
    names = [f"ATAC_{t}_B{b}_T{n}.bam" for t in ("ES", "NPC") for b in "12" for n in "12"]
    proposal = propose([folder(*names)])
    (question,) = proposal.questions
    as_times, as_parts = (it.apply(proposal.design) for it in question.readings)
    assert as_times.times == ("T1", "T2")
    assert (as_parts.times, as_parts.conditions) == (("ES", "NPC"), ("",))
    assert {row.replicate for row in as_parts} == {"1", "2"}
    plain = propose([write(f"ATAC_B1_T{n}.bam", CONTENT[".bam"]) for n in "012"])
    assert plain.design.times == ("T0", "T1", "T2") and not plain.questions


@pytest.mark.parametrize("name", ["mm10-blacklist.v2.bed", "block_list.bed", "exclusion.bed"])
def test_a_blacklist_needs_no_note(folder, name):
    proposal = propose([folder(name)])
    assert proposal.design.assays == ("blacklist",) and not proposal.notes


@pytest.mark.parametrize(
    "end", ["blacklist_filtered", "noBlacklist", "blacklistRemoved", "minus_blacklist"]
)
def test_peaks_that_were_cleared_of_a_blacklist_are_no_blacklist(folder, end):
    design = propose([folder(*(f"ATAC_{time}.{end}.narrowPeak" for time in ("D0", "D2")))]).design
    assert [(row.assay, row.time) for row in design] == [("ATAC", "D0"), ("ATAC", "D2")]
