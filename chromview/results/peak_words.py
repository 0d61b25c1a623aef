"""What happens to one peak over time, in words."""

from collections.abc import Sequence
from itertools import groupby

from chromview.results.wording import Row, capitalized
from chromview_core.dynamics import CHANGES
from chromview_core.lineage import Lineage


def describe_peak(rows: Sequence[Row], lineage: Lineage) -> str:
    """A block's course from its row at each time point: "Appears at D5, then steady.".

    Each branch of a lineage gets a sentence of its own.
    """
    if all(row["dynamic"] == "absent" for row in rows):
        return "No peak at any time point."
    if len(rows) > 1 and all(row["dynamic"] in ("present", "steady") for row in rows):
        return "Steady throughout."
    branches = [[0]]
    for parent, child in lineage.edges:
        continued = next((branch for branch in branches if branch[-1] == parent), None)
        if continued and lineage.parents.count(parent) == 1:
            continued.append(child)
        else:
            branches.append([child])
    sentences = []
    for branch in branches:
        course = _course([rows[time] for time in branch])
        if branch[0] > 0:
            end = lineage.times[branch[-1]]
            course = f"towards {end}: {course if branch[1:] else course.removesuffix(f' at {end}')}"
        sentences.append(f"{capitalized(course)}.")
    return " ".join([*sentences, *_gradual(rows, lineage)])


def _gradual(rows: Sequence[Row], lineage: Lineage) -> list[str]:
    """The sure net changes that no step on their way shows."""
    shown, sentences = [set[str]()], []
    for parent, child in lineage.edges:
        net = rows[child].get("net")
        shown.append(shown[parent] | {rows[child]["dynamic"]})
        if net in CHANGES and net not in shown[child]:
            sentences.append(
                f"Overall, it {net} from {lineage.times[0]} to {lineage.times[child]}."
            )
            shown[child].add(net)
    return sentences


def _course(rows: Sequence[Row]) -> str:
    stretches = [list(group) for _, group in groupby(rows, _change)]
    phrases = []
    for stretch in stretches:
        change, first, last = _change(stretch[0]), stretch[0], stretch[-1]
        if change == "steady":
            phrases.append("steady" if stretch is stretches[-1] else f"steady to {last['time']}")
        elif len(stretch) > 1 and change != "absent":
            phrases.append(f"{change} from {first['parent']} to {last['time']}")
        elif change != "absent":
            phrases.append(f"{change} at {first['time']}")
    if len(phrases) > 1 and rows[0]["dynamic"] == "present" and rows[1]["dynamic"] != "disappears":
        del phrases[0]
    *earlier, latest = phrases or ["absent"]
    return f"{', '.join(earlier)}, then {latest}" if earlier else latest


def _change(row: Row) -> str:
    dynamic, left = str(row["dynamic"]), row["left"]
    if dynamic == "shifts":
        return f"shifts to the {'left' if left == 'expands' else 'right'}"
    if dynamic not in ("expands", "contracts"):
        return dynamic
    if left == row["right"]:
        return f"{dynamic} on both sides"
    return f"{dynamic} on the {'left' if left == dynamic else 'right'}"
