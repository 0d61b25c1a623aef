"""The columns of very long text files, as arrays.

A kernel reads chunks whose every line is clean. It makes no allowances and words no errors: any
other chunk goes to `rows`, which is several times slower and does both.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np

from chromview_core import limits
from chromview_core.arrays import Floats, Ints
from chromview_core.io.placement import Placement
from chromview_core.io.text.files import Chunk
from chromview_core.io.text.layout import PADDING, TextLayout, is_record
from chromview_core.jit import inlined, kernel, kernel_part

CHUNK_BYTES = 1 << 20

# What a column holds. An END may not precede the START before it.
_SKIP, CHROM, START, END, STRAND, VALUE, PAIR_NAME = range(7)
STRANDS = {"+": 1, "-": -1, "F": 1, "R": -1, ".": 0, "*": 0}

_NO_STRAND = 2
_STRAND_OF_BYTE = np.array([STRANDS.get(chr(byte), _NO_STRAND) for byte in range(256)], np.int8)
_POWERS_OF_TEN = 10.0 ** np.arange(100)
_LARGEST = limits.CHROMOSOME_LENGTH
_LARGEST_VALUE = float(np.finfo(np.float32).max)
_SLOTS = 1 << (2 * limits.CONTIGS).bit_length()
_UNCLEAN = -1

# Unsigned positions spare each access numba's test for a negative index.
_ONE, _EIGHT = np.uint64(1), np.uint64(8)
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_NEWLINE, _QUOTE, _HASH, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b'\n"#+-.09e'


@dataclass(frozen=True)
class Scanned:
    """`numbers` has a row per column asked for, in that order; a CHROM is a `Placement` index.

    `values` holds the VALUE column, NaN where it is missing, or a key for the PAIR_NAME column.
    """

    numbers: Ints
    values: Floats


class Scanner:
    """Reads the columns in `roles`, which says what each holds, from one file's chunks."""

    def __init__(self, layout: TextLayout, roles: Mapping[int, int], placement: Placement) -> None:
        self._layout, self._roles, self._placement = layout, roles, placement
        self._plan = np.zeros((max(roles) + 1, 2), np.int64)
        for row, (column, role) in enumerate(roles.items()):
            self._plan[column] = role, row
        # A hash table of chromosome names: the name's hash, and its place in `_indices`.
        self._names = np.zeros((_SLOTS if CHROM in roles.values() else 1, 2), np.uint64)
        self._indices: Ints = np.zeros(0, np.int32)  # In the placement.
        self._is_renumbered = False  # Only aliases and unclean chunks make the two differ.

    def scan(self, chunk: Chunk) -> Scanned:
        # With semicolons comes the question of what a point in a number means.
        clean = None if self._layout.separator == ";" else self._scan_clean(chunk)
        return clean or self._scan_unclean(chunk)

    def _scan_clean(self, chunk: Chunk) -> Scanned | None:
        data, separator = np.frombuffer(chunk.data, np.uint8), ord(self._layout.separator)
        at = 0
        for _ in range(self._layout.first_line - chunk.line):
            at = chunk.data.find(b"\n", at) + 1 or len(data)
        room = len(data) // (2 * len(self._plan)) + 1
        numbers, values = np.empty((len(self._roles), room), np.int32), np.empty(room)
        new_names, known = np.empty(len(data), np.uint8), len(self._indices)
        width = max(len(self._plan), min(map(len, self._layout.rows), default=0))
        count, size = _scan(
            data, at, separator, width, self._plan, self._names, known, new_names, numbers, values
        )
        names = new_names[:size].tobytes().decode(errors="replace").split("\n")[:-1]
        if count == _UNCLEAN or not self._are_names(names):
            if names:
                self._names[self._names[:, 1] >= known] = 0
            return None
        if names:
            self._indices = np.append(self._indices, self._placement.index_many(names))
            self._is_renumbered = bool((self._indices != np.arange(len(self._indices))).any())
        for row, role in enumerate(self._roles.values()):
            if role == CHROM and self._is_renumbered:
                numbers[row, :count] = self._indices.take(numbers[row, :count])
            if role == END and (numbers[row, :count] < numbers[row - 1, :count]).any():
                return None
        return Scanned(numbers[:, :count], values[:count])

    def _are_names(self, names: list[str]) -> bool:
        sizes = self._placement.genome.sizes if self._placement.genome else {}
        return all(
            name == name.strip(PADDING) and " " not in name and is_record(name + "\t")
            for name in filterfalse(sizes.__contains__, names)
        )

    def _scan_unclean(self, chunk: Chunk) -> Scanned:
        from chromview_core.io.text.rows import split_chunk

        self._layout.totals.clear()
        rows = split_chunk(chunk, self._layout, list(self._roles))
        for reason, count in self._layout.skipped.items():
            self._placement.drop(reason, count)
        if list(self._roles.values()).count(CHROM) == 2:  # A mate on "." is unmapped.
            ends = [rows.text(column) for column, role in self._roles.items() if role == CHROM]
            kept = ends[0].ne_missing(".") & ends[1].ne_missing(".")
            self._placement.drop("unmapped", len(rows) - int(kept.sum()))
            rows = rows.filter(kept)
        numbers, values = np.zeros((len(self._roles), len(rows)), np.int32), np.zeros(len(rows))
        for row, (column, role) in enumerate(self._roles.items()):
            if role == CHROM:
                names = rows.required(column, "chromosome")
                known = names.unique(maintain_order=True)
                indices = self._placement.index_many(known.to_list())
                numbers[row] = names.replace_strict(known, indices).to_numpy()
            elif role == START:
                starts = rows.positions(column, "start")
                numbers[row] = starts.to_numpy()
            elif role == END:
                numbers[row] = rows.ends(column, starts).to_numpy()
            elif role == STRAND:
                strands = rows.required(column, "strand").replace_strict(STRANDS, default=None)
                rows.refuse(strands.is_null(), "the strand {} is none of +, - and .", column)
                numbers[row] = strands.to_numpy()
            elif role == VALUE:
                rows.required(column, "value")
                signal = rows.numbers(column, "value")
                rows.refuse(signal.abs() > _LARGEST_VALUE, "the value {} is not finite", column)
                values = signal.to_numpy(writable=True)
            else:
                encoded = (name.encode() for name in rows.required(column, "read's name"))
                values[:] = [_pair_key(np.frombuffer(name, np.uint8)) for name in encoded]
        return Scanned(numbers, values)


@kernel
def _scan(
    data: Ints, offset: int, separator: int, width: int, plan: Ints, names: Ints, known: int,
    new_names: Ints, numbers: Ints, values: Floats,
) -> tuple[int, int]:  # fmt: skip
    """Read lines from `offset`, and return their number and that of the bytes in `new_names`.

    Chromosomes that are not among the `known` are added to `names`, and listed in `new_names`.
    """
    at, size, key, count, written = np.uint64(offset), np.uint64(len(data)), _ONE, np.uint64(0), 0
    while at < size:
        byte = data[at]
        if byte != _HASH and byte != _NEWLINE:
            for column in range(len(plan)):
                if byte == _NEWLINE:
                    return _UNCLEAN, written
                if column:
                    at += _ONE
                role, row, first, byte = plan[column, 0], np.uint64(plan[column, 1]), at, data[at]
                if role == START or role == END:  # noqa: SIM109 (`in` is a tenth slower)
                    at, numbers[row, count] = _position(data, at)
                elif role == STRAND:
                    numbers[row, count] = _STRAND_OF_BYTE[byte]
                    at += np.uint64(_STRAND_OF_BYTE[byte] != _NO_STRAND)
                elif role == VALUE:
                    at, values[count] = _decimal(data, at)
                else:
                    at, key = _word(data, at, separator)
                byte = data[at]
                if at == first or (byte != separator and byte != _NEWLINE):
                    return _UNCLEAN, written
                if role == CHROM:
                    slot = _slot_of(key, names)
                    if names[slot, 0] == 0:
                        if 2 * known >= len(names):
                            return _UNCLEAN, written
                        names[slot, 0], names[slot, 1], known = key, known, known + 1
                        written = _add_line(data, first, at, new_names, written)
                    numbers[row, count] = names[slot, 1]
                elif role == PAIR_NAME:
                    values[count] = _pair_key(data[first:at])
            count += _ONE
        at, unread = _rest_of_line(data, at, separator)
        if unread and len(plan) + unread >= 2 * width - 1:  # Two records may have been joined.
            return _UNCLEAN, written
    return _signed(count), written


@inlined
def _rest_of_line(data: Ints, at: np.uint64, separator: int) -> tuple[np.uint64, int]:
    """Where the next line starts, and how many cells start before it."""
    cells = 0
    while data[at] != _NEWLINE:
        cells += data[at] == separator
        at += _ONE
    return at + _ONE, cells


@kernel_part
def _add_line(data: Ints, first: np.uint64, last: np.uint64, lines: Ints, size: int) -> int:
    for at in range(first, last):
        lines[size] = data[at]
        size += 1
    lines[size] = _NEWLINE
    return size + 1


@inlined
def _position(data: Ints, first: np.uint64) -> tuple[np.uint64, int]:
    """The end and value of a coordinate. The end is `first` if there is none."""
    number = _eight_digits(data, first) if first + _EIGHT < np.uint64(len(data)) else -1
    at = first + _EIGHT
    if number < 0:
        at, number = first, 0
    elif data[at] < _ZERO:
        return at, number
    while _ZERO <= data[at] <= _NINE:
        number = 10 * number + (data[at] - _ZERO)
        at += _ONE
    return (first if at - first > np.uint64(10) or number > _LARGEST else at), number


@inlined
def _word(data: Ints, at: np.uint64, separator: int) -> tuple[np.uint64, np.uint64]:
    """The end and hash of a cell of text."""
    key, byte = _ONE, data[at]
    while byte != separator and byte > _NEWLINE and byte != _QUOTE:
        key = (key ^ np.uint64(byte)) * _HASH_FACTOR
        at += _ONE
        byte = data[at]
    return at, key


@inlined
def _slot_of(key: np.uint64, names: Ints) -> np.uint64:
    """Where the hash table has the key, or else has room for it."""
    slots = np.uint64(len(names) - 1)
    slot = (key >> np.uint64(40)) & slots
    while names[slot, 0] != key and names[slot, 0] != 0:
        slot = (slot + _ONE) & slots
    return slot


@kernel_part
def _signed(number: np.uint64) -> int:
    """numba's `int` keeps a number unsigned."""
    return int(np.int64(number))


@kernel_part
def _eight_digits(data: Ints, at: np.uint64) -> int:
    """Their value, or -1. Most positions have as many, and they are converted all at once."""
    word = 0
    for byte in range(8):
        word |= _signed(data[at + np.uint64(byte)]) << 8 * byte
    word ^= 0x3030303030303030
    if (word | word + 0x7676767676767676) & ~0x7F7F7F7F7F7F7F7F:
        return -1
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF
    return (word * 10000 + (word >> 32)) & 0xFFFFFFFF


@kernel
def _pair_key(name: Ints) -> float:
    """A hash, exact as a float, that `name/1` and `name/2` share."""
    key = _ONE
    for at in range(len(name) - 1):
        key = (key ^ np.uint64(name[at])) * _HASH_FACTOR
    return float(key >> np.uint64(11))


@kernel_part
def _decimal(data: Ints, first: np.uint64) -> tuple[np.uint64, float]:
    """The end and value of a number such as `-1.5e-3`. The end is `first` if there is none."""
    at, sign = first, 1.0
    if data[at] == _MINUS:
        at, sign = at + _ONE, -1.0
    value, digits, point = 0.0, 0, -1
    while _ZERO <= data[at] <= _NINE or (data[at] == _POINT and point < 0):
        if data[at] == _POINT:
            point = digits
        else:
            value, digits = 10.0 * value + (data[at] - _ZERO), digits + 1
        at += _ONE
    exponent = 0
    if data[at] | 32 == _E and (data[at + _ONE] == _PLUS or data[at + _ONE] == _MINUS):
        step = 1 if data[at + _ONE] == _PLUS else -1
        at += _ONE + _ONE
        if not _ZERO <= data[at] <= _NINE:
            return first, 0.0
        while _ZERO <= data[at] <= _NINE and abs(exponent) < 100:
            exponent, at = 10 * exponent + step * (data[at] - _ZERO), at + _ONE
    if point >= 0:
        exponent -= digits - point
    if digits == 0 or abs(exponent) >= len(_POWERS_OF_TEN):
        return first, 0.0
    value = value / _POWERS_OF_TEN[-exponent] if exponent < 0 else value * _POWERS_OF_TEN[exponent]
    return (at if value <= _LARGEST_VALUE else first), sign * value
