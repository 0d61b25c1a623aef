"""New names for assays, time points and conditions, carried into results that have old ones."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from chromview_core.design import Design, Sample
from chromview_core.lineage import Lineage

LABELS = ("assay", "time", "condition")


def is_measurement(sample: Sample) -> bool:
    return sample.kind in ("reads", "signal") or bool(sample.time or sample.column)


def renamed_words(text: str, new: Mapping[str, str], before: str, after: str) -> str:
    """A name stands between these characters, or at an end. The longest that fits is meant."""
    either = "|".join(map(re.escape, sorted(filter(None, new), key=len, reverse=True)))
    whole = rf"(?<![^{before}])(?:{either})(?![^{after}])"
    return re.sub(whole, lambda match: new[match[0]], text) if either else text


@dataclass(frozen=True)
class Renaming:
    """For each of `LABELS`, the new name of each old one that has changed."""

    labels: Mapping[str, Mapping[str, str]] = field(
        default_factory=lambda: {label: {} for label in LABELS}
    )

    @classmethod
    def between(cls, pairs: Sequence[tuple[Sample, Sample]]) -> "Renaming":
        """Those changes of name that neither split a group of samples nor join two."""

        def changes(label: str) -> dict[str, str]:
            links = {(getattr(old, label), getattr(new, label)) for old, new in pairs}
            olds, news = Counter(old for old, _ in links), Counter(new for _, new in links)
            return {
                old: new
                for old, new in links
                # Beside named conditions, a blank one is the start that they share.
                if old != new and olds[old] == news[new] == 1 and ((old and new) or len(links) == 1)
            }

        return cls({label: changes(label) for label in LABELS})

    @classmethod
    def of(cls, before: Design, after: Design) -> "Renaming":
        """Between the rows that both have, leaving out files of several rows and annotation."""

        def rows(design: Design) -> dict[object, Sample]:
            uses = Counter((it.file, it.column) for it in design)
            own = (it for it in design if uses[it.file, it.column] == 1)
            return {(it.file, it.column): it for it in own if is_measurement(it)}

        old, new = rows(before), rows(after)
        return cls.between([(it, new[key]) for key, it in old.items() if key in new])

    def __bool__(self) -> bool:
        return any(self.labels.values())

    def inverse(self) -> "Renaming":
        items = self.labels.items()
        return Renaming({label: {new: old for old, new in it.items()} for label, it in items})

    def name(self, label: str, old: str) -> str:
        return self.labels[label].get(old, old)

    def names(self, label: str, olds: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.name(label, old) for old in olds)

    def sample(self, sample: Sample) -> Sample:
        if not self:
            return sample
        new: dict[str, Any] = {label: self.name(label, getattr(sample, label)) for label in LABELS}
        return replace(sample, **new, parent=sample.parent and self.name("time", sample.parent))

    def lineage(self, lineage: Lineage) -> Lineage:
        return replace(lineage, times=self.names("time", lineage.times))

    def column(self, label: str, values: pl.Series) -> pl.Series:
        if isinstance(values.dtype, pl.Enum):
            categories = self.names(label, values.dtype.categories)
            return values.to_physical().cat.to(pl.Enum(categories))
        return values.cast(pl.String).replace(self.labels[label]).cast(values.dtype)

    def words(self, text: str) -> str:
        """Text that we wrote from the labels, such as a cluster's default name."""
        new = {old: it for names in self.labels.values() for old, it in names.items()}
        return renamed_words(text, new, before=r"\s(", after=r"\s,;:)")

    def arguments(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Of `Run.arguments`."""
        new = dict(arguments)
        for label in {"assay", "condition"} & set(new):
            new[label] = self.name(label, new[label])
        if "marks" in new:
            new["marks"] = list(self.names("assay", new["marks"]))
        if lineage := new.get("lineage"):
            old = Lineage.parse(lineage) if isinstance(lineage, str) else Lineage(**lineage)
            new["lineage"] = vars(self.lineage(old))
        return new
