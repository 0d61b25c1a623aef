"""Numbers, counts and time points in words."""

from collections.abc import Mapping
from typing import Any

from chromview_core.arrays import Numbers
from chromview_core.lineage import Lineage

Row = Mapping[str, Any]  # Of a table, by column.


def bases(count: int) -> str:
    for unit, size in (("Mb", 1_000_000), ("kb", 1000)):
        if abs(count) >= size:
            return f"{round(count / size, 2):g} {unit}"
    return f"{count} bp"


def short_count(count: float) -> str:
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if count >= 0.9995 * size:
            return f"{count / size:.3g} {unit}"
    return f"{count:.0f}"


def cell_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def signed(value: float, digits: int = 0) -> str:
    return f"{value:+,.{digits}f}".replace("-", "−") if value else "0"


def peak_q_text(q: float) -> str:
    """It comes from posteriors, whose last digits mean nothing."""
    return f"{q:.3f}" if q >= 0.001 else "< 0.001"


def q_text(q: float) -> str:
    return f"{q:.3f}" if q >= 0.001 else f"{q:.0e}"


def capitalized(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the names inside alone."""
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def time_order(lineage: Lineage) -> str:
    text = "".join(lineage.times[:1])
    for parent, child in lineage.edges:
        branch = "" if parent == child - 1 else f";  {lineage.times[parent]}"
        text += f"{branch} → {lineage.times[child]}"
    return text


def step_name(lineage: Lineage, time: int) -> str:
    parent = lineage.parents[time]
    if parent < 0:
        return f"at {lineage.times[time]}"
    return f"from {lineage.times[parent]} to {lineage.times[time]}"


def expected_false(posteriors: Numbers) -> str:
    """Of the changes with these posteriors."""
    false = float((1 - posteriors).sum())
    return (
        f"about {false:,.0f} expected to be false" if false >= 0.5 else "none expected to be false"
    )
