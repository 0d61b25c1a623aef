"""Signal in bedGraph and wig."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from chromview_core import limits
from chromview_core.errors import InputError
from chromview_core.io.placement import Placement
from chromview_core.io.scanner import CHROM, CHUNK_BYTES, END, START, VALUE, Scanner
from chromview_core.io.signal.batch import Signal
from chromview_core.io.text.files import Chunk, read_chunks, read_head
from chromview_core.io.text.layout import TextLayout, is_record, layout_of

_DECLARATION = re.compile(r'[\s"]*(fixed|variable)Step\b')
_HEADING = re.compile(rb'\n[ \t"]*(?:track|fixedStep|variableStep)\b[^\n]*')
_HEAD_LINES = 50


@dataclass
class _Steps:
    """A wig declaration. Variable steps have no `step`."""

    chrom: int
    span: int
    step: int | None
    position: int


def text_signal(placement: Placement) -> Iterator[tuple[Signal, float]]:
    reach: dict[int, int] = {}  # Where each chromosome's latest interval ends.
    in_order = True
    for signal, fraction in _read(placement):
        in_order = in_order and _continues(signal, reach)
        yield signal, fraction
    if not in_order:
        _refuse_distant_overlaps(placement.path)


def _continues(signal: Signal, reach: dict[int, int]) -> bool:
    """Whether each interval lies past the earlier ones of its chromosome."""
    chrom, start, end, _ = signal
    changes = chrom[1:] != chrom[:-1]
    if not len(chrom) or (~changes & (start[1:] < end[:-1])).any():
        return not len(chrom)
    cuts = (np.flatnonzero(changes) + 1).tolist()
    for first, after in pairwise([0, *cuts, len(chrom)]):
        if start[first] < reach.get(int(chrom[first]), 0):
            return False
        reach[int(chrom[first])] = int(end[after - 1])
    return True


def _refuse_distant_overlaps(path: Path) -> None:
    """Only an unsorted file is read again and held, to find tracks that were joined with `cat`."""
    placement = Placement(path, None)
    spans = [(it.order(), it.end - it.start) for it, _ in _read(placement)]
    starts, lengths = map(np.concatenate, zip(*spans, strict=True))
    starts, ends = np.sort(starts[lengths > 0]), np.sort((starts + lengths)[lengths > 0])
    if len(twice := starts[1:][starts[1:] < ends[:-1]]):
        chrom, base = divmod(int(twice[0]), 1 << 32)
        place = f"{placement.name(chrom)}:{base + 1:,}"
        raise InputError(f"{place} has two values; save each track in a file of its own", path)


def _read(placement: Placement) -> Iterator[tuple[Signal, float]]:
    head = read_head(placement.path, _HEAD_LINES)
    is_wig = any(map(_DECLARATION.match, head))
    reader = _Wig(placement, head) if is_wig else _BedGraph(placement, head)
    placement.format = "wig" if is_wig else "bedGraph"
    earlier: set[int] = set()  # The chromosomes of tracks before this one.
    current: set[int] = set()
    for chunk in read_chunks(placement.path, CHUNK_BYTES):
        for heading, line, section in _sections(chunk):
            if _DECLARATION.match(heading):
                reader.declare(heading, line)
            elif heading:
                earlier |= current
            if not section.data:
                continue
            signal = reader.read(section)
            _refuse_overlaps(signal, section, placement)
            changes = np.flatnonzero(np.diff(signal.chrom, prepend=-1))
            current = current | set(named := signal.chrom[changes].tolist())
            if earlier.intersection(named):
                cause = "it holds more than one track; save each in a file of its own"
                raise InputError(cause, placement.path, line)
            yield signal, chunk.fraction


def _sections(chunk: Chunk) -> Iterator[tuple[str, int, Chunk]]:
    """Each `track` line or declaration, its number, and the lines up to the next."""
    heading, line, at, data = "", chunk.line - 1, 0, chunk.data
    if b"S" in data or b"k" in data:  # Far quicker than the pattern.
        for match in _HEADING.finditer(b"\n" + data):
            body = data[at : match.start()]
            yield heading, line, Chunk(body, line + 1, chunk.fraction)
            heading, at = match[0].decode(errors="replace"), match.end()
            line += body.count(b"\n") + 1
    yield heading, line, Chunk(data[at:], line + 1, chunk.fraction)


class _BedGraph:
    def __init__(self, placement: Placement, head: list[str]) -> None:
        self._path, layout = placement.path, layout_of(head, placement.path)
        placement.require_declared_build(layout)
        placement.notes += layout.notes
        chrom, start, end = layout.interval_columns() or (0, 1, 2)
        after = max(chrom, start, end) + 1
        numeric = [at for at in range(after, layout.width) if layout.holds_numbers(at)]
        value = layout.find("value", "datavalue", "signal", "score")
        if value is None or value in (chrom, start, end):
            value = [*numeric, after][0]
        if len(numeric) > 1:
            placement.notes.append(f"Of several columns of numbers, column {value + 1} is read.")
        roles = {chrom: CHROM, start: START, end: END, value: VALUE}
        self._scanner = Scanner(layout, roles, placement)

    def declare(self, heading: str, line: int) -> None:
        raise InputError("a wig declaration follows bedGraph lines", self._path, line)

    def read(self, section: Chunk) -> Signal:
        scanned = self._scanner.scan(section)
        return Signal._make([*scanned.numbers[:3], scanned.values.astype(np.float32)])


class _Wig:
    def __init__(self, placement: Placement, head: list[str]) -> None:
        self._placement = placement
        layout = TextLayout(
            placement.path, "\t" if "\t" in head[-1].strip() else " ", (), 1, (), ()
        )
        self._variable = Scanner(layout, {0: START, 1: VALUE}, placement)
        self._fixed = Scanner(layout, {0: VALUE}, placement)
        self._steps: _Steps | None = None

    def declare(self, heading: str, line: int) -> None:
        stated = dict(re.findall(r'(\w+)\s*=\s*"?([^\s"]+)', heading))

        def number(name: str, default: str = "") -> int:
            text = stated.get(name, default)
            # R writes 100000 as 1e+05.
            value = float(text) if re.fullmatch(r"\d+(\.\d*)?(e\+?\d\d?)?", text) else 0.0
            if not (value.is_integer() and 0 < value <= limits.CHROMOSOME_LENGTH):
                cause = f"the declaration needs `{name}=` and a whole number from 1"
                raise InputError(cause, self._placement.path, line)
            return int(value)

        if "chrom" not in stated:
            raise InputError("the declaration has no `chrom=`", self._placement.path, line)
        self._steps = _Steps(self._placement.index(stated["chrom"]), number("span", "1"), None, 0)
        if "fixedStep" in heading:
            self._steps.step, self._steps.position = number("step", "1"), number("start") - 1

    def read(self, section: Chunk) -> Signal:
        steps, path = self._steps, self._placement.path
        if steps is None:
            if (line := _line_of(0, section)) is not None:
                raise InputError("values come before any wig declaration", path, line)
            return Signal._make([*np.zeros((3, 0), np.int32), np.zeros(0, np.float32)])
        if steps.step is None:
            scanned = self._variable.scan(section)
            start = scanned.numbers[0].astype(np.int64) - 1
        else:
            scanned = self._fixed.scan(section)
            start = steps.position + steps.step * np.arange(len(scanned.values))
            steps.position += steps.step * len(start)
        end = start + steps.span
        if (outside := (start < 0) | (end > limits.CHROMOSOME_LENGTH)).any():
            cause = f"wig positions run from 1 to {limits.CHROMOSOME_LENGTH:,}"
            raise InputError(cause, path, _line_of(int(outside.argmax()), section))
        chrom = np.full(len(start), steps.chrom, np.int32)
        values = scanned.values.astype(np.float32)
        return Signal(chrom, start.astype(np.int32), end.astype(np.int32), values)


def _refuse_overlaps(signal: Signal, section: Chunk, placement: Placement) -> None:
    chrom, start, end, _ = signal
    overlaps = (start[1:] < end[:-1]) & (start[:-1] < end[1:]) & (chrom[1:] == chrom[:-1])
    if overlaps.any():
        cause = "the interval overlaps the one before it, so its bases have two values"
        raise InputError(
            cause, placement.path, _line_of(int(overlaps.argmax()) + 1, section, len(start))
        )


def _line_of(record: int, section: Chunk, records: int | None = None) -> int | None:
    """The line of a section's record. Given their number, any header lines are passed over."""
    lines = enumerate(section.lines, section.line)
    numbers = [number for number, line in lines if is_record(line)]
    return next(islice(numbers[-(records or 0) :], record, None), None)
