"""Assay, time, condition and replicate, as far as the names of files and columns tell them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path

from chromview_core.assays import is_control
from chromview_core.design import SAMPLE_LABELS, Kind, Sample
from chromview_core.io.formats import FORMATS
from chromview_core.io.text.dialects import MARK
from chromview_core.lineage import order_times, read_time
from chromview_core.sheets.guessed_order import START


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])", re.IGNORECASE)


_ASSAYS = {
    "ATAC": _word("(?:sc|sn|omni)?atac(?:[-_]?seq)?"),
    "DNase": _word("dnase(?:[-_]?seq)?"),
    "Pol2": _word("(?:rna[-_]?)?pol[-_]?(?:2|ii)|rnapii|polr2a"),
    "RNA": _word("m?rna(?:[-_]?seq)?"),
    "Hi-C": _word("hi[-_]?c|micro[-_]?c|hichip|chia[-_]?pet"),
    "CTCF": _word("ctcf"),
    "p300": _word("e?p300"),
    "H2Aub": _word(r"h2a[-_]?ub1?|ub?[-_]?h2a"),
    "H2A.Z": _word(r"h2a\.?z"),
}
_MARK = re.compile(rf"{MARK}|(?<![a-z0-9])k(?:4|9|27|36|79)(?:me[1-3]|ac)", re.IGNORECASE)
_CONTROLS = {"Input": _word(r"input(?:dna)?\d?|wce"), "IgG": _word(r"igg\d?")}
_CONTROL_WORD = _word(r"control|ctl")
_REPLICATE = re.compile(
    r"(?:(?:(?<![a-z])|(?<=\d[dh]))(?:bio)?(?:replicate|rep|mouse|donor|animal)[-_. ]?"
    r"|(?<![a-z0-9])(?:biol?|br|r)(?=\d))"
    r"(\d{1,2}|[a-h])(?:(?<=\d)([a-c]))?(?![a-z0-9])(?:_t(\d)(?=\.(?:lb|sorted|bam)))?",
    re.IGNORECASE,
)
_TECHNICAL_REPLICATE = _word(r"(?:tech(?:nical)?[-_. ]?(?:rep(?:licate)?)?[-_. ]?|tr)\d")
_BIOLOGICAL_AND_TECHNICAL = _word(r"b(\d\d?)[-_. ]?t(?:r|ech)?(\d)")  # As in `D0_B1_T1`.
_SECOND_NUMBER = re.compile(r"(?i)[-_.]t?[1-9](?![a-z0-9]|[-_.,]\d)")  # As in `rep1.2`.
_TWO_NUMBERS = re.compile(r"(?<=\|)[-_.]([1-9])[-_.][1-9](?![^\W_]|[-_.][|\d])")  # As in `D0_1_2`.
_NUMBERED = re.compile(r"(?i:(?:n|exp|batch)?([1-9])|([a-d]))|(I{1,3}|IV)")
_SERIAL = re.compile(r"(?i)(?:[a-z]|lib)\d+|[a-z]{2}\d{2,}")
_UNITS = "min(?:ute)?s?|h(?:ou)?rs?|h|hp[fi]|dp[fi]|days?|d|weeks?|wks?|w|months?|mo|years?|yrs?"
_UNIT = rf"[-_ ]?(?!d[-_ ]?\d|day[-_ ]?\d)(?:{_UNITS})"


def _time_pattern(number: str, fraction: str) -> re.Pattern[str]:
    """`number` comes before a unit, and `fraction` ends a count such as E11.5.

    A replicate may be glued to the time, as in `0hr1` and `D2a`.
    """
    sign = r"(?:(?<![^-_. ])[-−+]|(?:minus|neg)[-_]?|m(?=\d+(?:h|min)))"
    return _word(
        r"(?P<time>\d+h(?:[0-5][05]|[0-5]\dm(?:in)?)|\d+d\d\d?h"
        rf"|(?:{sign}|t|e(?=\d+-\d+h))?(?:{number})(?:(?P<unit>{_UNIT})|[msy])"
        r"|(?:(?P<day>day[-+_ ]?|d[-+]?)|(?:week|time|stage|hour)[-_ ]?|t-?|tp|(?P<e>e)|zt|ct)"
        rf"\d{{1,4}}(?:{fraction})?)"
        r"(?P<replicate>(?:r|rep)\d|(?(unit)[1-9a-d]|(?(day)[a-d]|(?!))))?"
    )


# Where dots or dashes also part the words of a name, `1.2h` and `1-2h` may be two words.
_QUARTERS = r"[.p](?:5|25|75)"
_WINDOW = r"(?<!-)\d+(?:\.\d+)?[hd]?(?:-|to)\d+(?:\.\d+)?"
_TIME = _time_pattern(rf"{_WINDOW}|(?<!\.)\d+[.,]\d+|\d+(?:p\d+|{_QUARTERS})?", _QUARTERS)
_JOINED_TIME = _time_pattern(r"\d+(?:[-._]\d+)?", r"[-._]\d+")
_BEFORE_GLUED_TIME = re.compile(r"(?<=[A-Z]{2})(?=\d+(?:hr?s?|min)(?![a-z]))")  # As in LPS4h.
_CUT = "|"  # Stands for what was cut from a name, and is never taken for the dash of a minus.
_LANE = _word(r"l00\d|lane[-_]?\d|run[-_]?\d")
_ACCESSION = _word(r"(?:gsm|[sed]r[rx])\d{5,}|encff\w{6}")
_TECHNICAL = _word(
    "|".join(suffix for format in FORMATS for suffix in format.suffixes.split())
    + r"|gz|bgz|out|peaks?|summits?|annotatepeaks|consensus"
    r"|fastq|fq|sorted|sort|srt|nsort|aligned|mapped|sortedbycoord|trim(?:med)?|uniq(?:ue)?|final"
    r"|filt(?:ered)?|bfilt|clean|(?:no|de|rm|mark|mk)dups?|dupmarked|mkd|cln|flt|mlb|mrp|lb|target"
    r"|merged?|pooled|combined|shifted|tn5|fragments?|frags|reads|chip(?:[-_]?seq)?|ip|seq|se|pe"
    r"|norm(?:alized|alised)?|cpm|rpkm|rpgc|rpm|bpm|tpm|fpkm|counts?|coverage|signal|treat|pileup"
    r"|loops?|contacts|genes?|isoforms|results|quant|abundance|readspergene|macs[23]?|seacr|bwa"
    r"|bowtie2?|star|hiccups|mustache|fithic|significances|(?:hg|mm|dm|ce|danrer|grc[hmz])\d+"
    r"|q[1-6]0|\d+kb|res\d+|cut(?:and|n|&)(?:run|tag)|sample|s\d+(?=_l00)|(?<=_r[12]_)001"
    r"|stringent|relaxed|(?<=frags\.)cut"
)
_CONDITION = re.compile(
    r"(?i)wt|wild-?type|.*(ko|kd|mut|mutant|oe|null)|het|knock-?(out|down)|ctrl|control|dmso"
    r"|veh(icle)?|mock|(un)?treated|(?-i:s[hi][A-Z])\w+|etoh|ethanol|pbs|saline|sham"
    r"|scr(ambled?)?|unstim(ulated)?|uninduced|uninfected"
)


@dataclass(frozen=True)
class NameParts:
    assay: str = ""
    time: str = ""
    condition: str = ""
    replicate: str = ""
    lane: str = ""  # Sets apart the files that one library was sequenced into.
    accession: str = ""
    control_of: str = ""  # The mark that a control's name mentions.
    words: tuple[str, ...] = ()  # What is left, and may yet mean something.

    def sample(self, file: Path, kind: Kind, column: str = "") -> Sample:
        return Sample(file, kind, column=column, **{it: getattr(self, it) for it in SAMPLE_LABELS})


class _Name:
    """A name from which the parts are cut one by one."""

    def __init__(self, name: str) -> None:
        self.rest = re.sub(r"^X(?=\d)", "", name)  # R starts a heading with a letter.
        self._has_dashed_words = bool(re.search(r"[_\s]|\..*\.", name))

    def cut(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.search(self.rest):
            self.rest = self.rest[: found.start()] + _CUT + self.rest[found.end() :]
        return found

    def cut_label(self, labels: Iterable[str]) -> str:
        for label in sorted(set(filter(None, labels)), key=lambda label: (-len(label), label)):
            pieces = map(re.escape, re.split(r"(?<=.)[-_. ]+", label))
            if not label.isdecimal() and self.cut(_word(r"[-_. ]?".join(pieces))):
                return label
        return ""

    def cut_assay(self) -> str:
        if mark := self.cut(_MARK):
            return _spell_mark(mark[0])
        return next((assay for assay, word in _ASSAYS.items() if self.cut(word)), "")

    def cut_time(self, pattern: re.Pattern[str], known: Sequence[Sample]) -> tuple[str, str]:
        """The time, and a replicate that is glued to it. A known 4h is no piece of 0-4h."""
        self.rest = _BEFORE_GLUED_TIME.sub(_CUT, self.rest)
        # Beside another time, E2 is estradiol.
        found = min(pattern.finditer(self.rest), key=lambda it: bool(it["e"]), default=None)
        labels = (row.time for row in known if not (found and read_time(row.time)))
        if (label := self.cut_label(labels)) or not found:
            return label, ""
        self.rest = self.rest[: found.start()] + _CUT + self.rest[found.end() :]
        time = re.sub(r"(?i)^(minus|neg|−|m)[-_]?", "-", found["time"])
        time = re.sub(r"(?i)(?<=\d)[p_](?=\d)", ".", time)
        time = re.sub(r"(?i)[_ ]|(?<=\d)-(?=[a-z])", "", time)
        if not self._has_dashed_words:
            time = _without_hyphen(time)
        return _as_known(time, known), (found["replicate"] or "")[-1:]

    def words(self) -> tuple[str, ...]:
        rest = _LANE.sub(_CUT, _TECHNICAL.sub(_CUT, self.rest))
        words = re.split(r"[_.\s/,()|]+" if self._has_dashed_words else r"[-_.\s/,()|]+", rest)
        return tuple(filter(None, (word.strip("-") for word in words)))


def split_name(name: str, known: Sequence[Sample] = (), joined: bool = False) -> NameParts:
    """What one name tells by itself, with times and conditions spelt as in `known`.

    With `joined`, a number just before a time is part of it, whatever stands between them, and
    `B1_T1` are replicates even if that leaves the name without a time.
    """
    text = _Name(name if is_time_or_technical(name) and not joined else _spelt_out(name))
    accession, assay = text.cut(_ACCESSION), text.cut_assay()
    control = next((label for label, word in _CONTROLS.items() if text.cut(word)), "")
    lane = text.cut(_TECHNICAL_REPLICATE) or _LANE.search(text.rest)
    replicate = text.cut(_REPLICATE)
    second = replicate and _SECOND_NUMBER.match(replicate.string, replicate.end())
    time, glued = text.cut_time(_JOINED_TIME if joined else _TIME, known)
    if second and time:  # Otherwise that number may be the time.
        lane = text.cut(re.compile(re.escape(_CUT + second[0]) + r"(?![^\W_])")) or lane
    if time and not (replicate or glued) and (both := text.cut(_TWO_NUMBERS)):
        glued, lane = both[1], both
    condition = text.cut_label(sample.condition for sample in known)
    return NameParts(
        control or assay,
        time,
        condition,
        (replicate[1] if replicate else glued).lstrip("0").upper(),
        (replicate and (replicate[2] or replicate[3])) or (lane[0] if lane else ""),
        accession[0] if accession else "",
        assay if control else "",
        text.words(),
    )


def is_time_or_technical(name: str) -> bool:
    """Whether the `T1` of a `B1_T1` is all that reads as a time."""
    return _spelt_out(name) != name and not _TIME.search(_spelt_out(name))


def _spelt_out(name: str) -> str:
    return _BIOLOGICAL_AND_TECHNICAL.sub(r"rep\1_tech\2", name)


def _without_hyphen(time: str) -> str:
    return re.sub(r"(?i)^([a-z]+)-", r"\1", time)


def _spell_mark(mark: str) -> str:
    stem, change = re.split(r"(?<=\d)(?=me|ac|ub|ph|cr|la)", mark.lower(), maxsplit=1)
    return ("H3" if stem.startswith("k") else "") + stem.upper() + change


def _as_known(time: str, known: Sequence[Sample]) -> str:
    """`day2` and `48h` are the `D2` of other samples."""
    value = read_time(time)
    return next((row.time for row in known if value and read_time(row.time) == value), time)


def settle(names: Sequence[NameParts]) -> list[NameParts]:
    """Give the leftover words a meaning by comparing the names.

    Words that vary among one assay's files are the time if no name has one, else the condition.
    """
    names = [_bare_control(parts, names) for parts in names]
    names = _with_hyphens_read(_with_assays(_without_serials(_with_replicates(names))))
    assays = {parts.assay.lower() for parts in names}
    names = [replace(parts, words=tuple(_outside(parts.words, assays))) for parts in names]
    return _spelt_alike(_with_times_and_conditions(names))


def _with_hyphens_read(names: Sequence[NameParts]) -> list[NameParts]:
    """The dash of `D-2` is a minus only where the assay has other times without one."""
    plain = {p.assay for p in names if p.time and _without_hyphen(p.time) == p.time}
    return [p if p.assay in plain else replace(p, time=_without_hyphen(p.time)) for p in names]


def _with_times_and_conditions(names: Sequence[NameParts]) -> Iterator[NameParts]:
    varying = _varying_words(names)
    timed = [parts for parts in names if parts.time]
    # Beside `untreated`, the LPS of LPS_1h and LPS_4h sets no samples of one time apart.
    beside_times, contrasts = _words(timed), _varying_words(timed) - _phases(timed)
    for parts in names:
        words = _among(parts.words, varying)
        if timed:
            conditions, rest = _among(words, contrasts), _outside(words, beside_times)
        else:
            conditions = [*filter(_CONDITION.fullmatch, words)]
            rest = [*filterfalse(_CONDITION.fullmatch, words)]
        condition = parts.condition or "_".join(conditions)
        yield replace(parts, time=parts.time or "_".join(rest), condition=condition)


def _phases(timed: Sequence[NameParts]) -> set[str]:
    """Words that only tell the start from the rest, as in `WT_0h` or `DMSO_0h` and `WT_LPS_1h`."""
    samples = [parts for parts in timed if not is_control(parts.assay)]
    times = order_times(parts.time for parts in samples)
    if len(times) < 2:
        return set()
    first = [parts for parts in samples if parts.time == times[0]]
    later = [parts for parts in samples if parts.time != times[0]]
    if not ((start := read_time(times[0])) and start.start <= 0):
        return set()
    before, after = (set.intersection(*(_words([it]) for it in own)) for own in (first, later))
    treatments = {
        it for it in after - _words(first) if "treat" in it or not _CONDITION.fullmatch(it)
    }
    return treatments | set(filter(START.fullmatch, before - _words(later)))


def _spelt_alike(names: Iterable[NameParts]) -> list[NameParts]:
    times: dict[object, str] = {}
    conditions: dict[str, str] = {}
    return [
        replace(
            parts,
            time=times.setdefault(read_time(parts.time) or parts.time.lower(), parts.time),
            condition=conditions.setdefault(parts.condition.lower(), parts.condition),
        )
        for parts in names
    ]


def _bare_control(parts: NameParts, names: Sequence[NameParts]) -> NameParts:
    """`control` is the input where it stands in for the assay, and otherwise a condition."""
    if is_control(parts.assay):  # As in `igg_ctrl`, unless some samples are called so too.
        used = {
            word.lower() for other in names if not is_control(other.assay) for word in other.words
        }
        idle = {"control", "ctl", "ctrl"} - used
        return replace(parts, words=tuple(word for word in parts.words if word.lower() not in idle))
    is_input = not parts.assay and any(map(_CONTROL_WORD.fullmatch, parts.words))
    if is_input and any(other.assay and not is_control(other.assay) for other in names):
        words = tuple(word for word in parts.words if not _CONTROL_WORD.fullmatch(word))
        return replace(parts, assay="Input", words=words)
    return parts


def _with_replicates(names: Sequence[NameParts]) -> list[NameParts]:
    """A last word like `2` or `B` is the replicate, unless nothing else could be the time."""
    numbered = [_with_last_word_read(parts) for parts in names]
    starts_at_one = {"1", "A", "I"} & {
        new.replicate for new, old in zip(numbered, names, strict=True) if new != old
    }
    has_other = any(parts.time for parts in names) or not all(
        word.isdecimal() for word in _varying_words(numbered)
    )
    return numbered if starts_at_one and has_other else list(names)


def _with_last_word_read(parts: NameParts) -> NameParts:
    found = _NUMBERED.fullmatch("".join(parts.words[-1:]))
    if parts.replicate or not found or ((len(found[0]) > 1 or found[3]) and not parts.time):
        return parts
    return replace(parts, replicate=found[found.lastindex or 0].upper(), words=parts.words[:-1])


def _without_serials(names: Sequence[NameParts]) -> list[NameParts]:
    """`S1` in `0h_S1, 0h_S2, 4h_S3`: a number of each name's own is no assay and no condition."""
    timed = [parts for parts in names if parts.time]
    uses = Counter(word for parts in timed for word in parts.words)
    serials = {word for word, count in uses.items() if count == 1 and _SERIAL.fullmatch(word)}
    if len({it.time for it in timed}) < 2 or any(serials.isdisjoint(it.words) for it in timed):
        return list(names)
    return [
        replace(
            parts,
            accession=parts.accession or "_".join(it for it in parts.words if it in serials),
            words=tuple(it for it in parts.words if it not in serials),
        )
        for parts in names
    ]


def _with_assays(names: Sequence[NameParts]) -> list[NameParts]:
    """An assay that chromview does not know is a word that the other assays' names lack."""
    has_times = any(parts.time for parts in names)
    elsewhere = _words(p for p in names if p.assay and (_is_of_course(p) or not has_times))
    varying = _varying_words([parts for parts in names if not parts.assay])
    return [parts if parts.assay else _with_own_word(parts, elsewhere, varying) for parts in names]


def _with_own_word(parts: NameParts, elsewhere: set[str], varying: set[str]) -> NameParts:
    words = list(filterfalse(_CONDITION.fullmatch, parts.words))
    own = _outside(words, elsewhere)
    if parts.time:
        own = _among(own, varying) or own or words[-1:]
    elif not elsewhere:
        own = _outside(own, varying) if varying else []
    if not own:
        return parts
    return replace(parts, assay=own[0], words=tuple(it for it in parts.words if it != own[0]))


def _varying_words(names: Sequence[NameParts]) -> set[str]:
    groups = defaultdict(list)
    for parts in names:
        words = _words([parts])
        if _is_of_course(parts):
            groups[parts.assay].append(words)
        groups["conditions"].append({w.lower() for w in parts.words if _CONDITION.fullmatch(w)})
    differing = (set.union(*sets) - set.intersection(*sets) for sets in groups.values())
    return set().union(*differing)


def _is_of_course(parts: NameParts) -> bool:
    """A control without a time serves the whole course, and its name says nothing about it."""
    return bool(parts.time) or not is_control(parts.assay)


def _words(names: Iterable[NameParts]) -> set[str]:
    return {word.lower() for parts in names for word in parts.words}


def _among(words: Iterable[str], lowered: set[str]) -> list[str]:
    return [word for word in words if word.lower() in lowered]


def _outside(words: Iterable[str], lowered: set[str]) -> list[str]:
    return [word for word in words if word.lower() not in lowered]
