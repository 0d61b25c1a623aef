import pytest

from chromview.results.peak_words import describe_peak
from chromview.results.wording import bases, short_count
from chromview_core.lineage import Lineage


def story(lineage, *calls):
    """A call is a dynamic, or that and both sides."""
    lineage = Lineage.parse(lineage)
    rows = []
    for time, parent, call in zip(lineage.times, lineage.parents, calls, strict=True):
        sides = dict(zip(("dynamic", "left", "right"), call.split() * 3, strict=False))
        rows.append({"time": time, "parent": lineage.times[parent], **sides})
    return describe_peak(rows, lineage)


@pytest.mark.parametrize(
    ("calls", "words"),
    [
        (("absent", "absent", "appears", "steady"), "Appears at D5, then steady."),
        (("present", "steady", "steady", "steady"), "Steady throughout."),
        (("absent",) * 4, "No peak at any time point."),
        (("present", "disappears", "absent", "absent"), "Present at D0, then disappears at D2."),
        (
            ("present", "steady", "expands steady expands", "expands steady expands"),
            "Steady to D2, then expands on the right from D2 to D7.",
        ),
        (
            ("absent", "appears", "shifts expands contracts", "contracts"),
            "Appears at D2, shifts to the left at D5, then contracts on both sides at D7.",
        ),
    ],
)
def test_a_peak_is_told_in_words(calls, words):
    assert story("D0>D2>D5>D7", *calls) == words


def test_each_branch_has_its_own_sentence():
    words = story("A>B>C,B>D", "absent", "appears", "steady", "disappears")
    assert words == "Appears at B. Towards C: steady. Towards D: disappears."


def test_numbers_are_short():
    assert [bases(n) for n in (800, 1000, 2_500_000)] == ["800 bp", "1 kb", "2.5 Mb"]
    assert [short_count(n) for n in (999, 30_200, 999_900)] == ["999", "30.2 k", "1 M"]
