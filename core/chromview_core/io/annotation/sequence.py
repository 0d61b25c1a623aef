"""DNA from FASTA, plain or gzipped, and from 2bit. No index is needed, and none is written."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from chromview_core import limits
from chromview_core.errors import InputError
from chromview_core.genome import Genome
from chromview_core.io.detect import detect
from chromview_core.io.placement import require_same_assembly
from chromview_core.io.report import FileReport
from chromview_core.io.text.files import open_bytes
from chromview_core.runtime import UNWATCHED, Runtime

_BLOCK_BYTES = 1 << 22
_WHITE_SPACE = b" \t\r\n"

Record = tuple[str, int, Any]  # A sequence's name, its length, and its bases to slice as bytes.


def fetch_sequences(
    path: Path, regions: pl.DataFrame, runtime: Runtime = UNWATCHED, genome: Genome | None = None
) -> list[str]:
    """Each region's bases in upper case; "" where the file lacks its chromosome.

    A region is cut off at its chromosome's ends. With a genome, another assembly is refused.
    """
    places = regions.select("chrom", "start", "end").with_row_index("row")
    by_chrom = {str(chrom): part for (chrom,), part in places.group_by("chrom")}
    sequences = [""] * regions.height
    if not by_chrom:
        return sequences
    wanted = Genome("of the regions", dict.fromkeys(by_chrom, 1))
    sizes: dict[str, int] = {}
    for name, length, bases in _records(path, lambda name: bool(wanted.resolve(name)), runtime):
        chrom = wanted.resolve(name)
        if chrom is not None and chrom not in sizes:  # The exact name beats an alias.
            for row, _, start, end in by_chrom[chrom].iter_rows():
                start, end = max(0, start), min(end, length)
                sequences[row] = bytes(bases[start : max(start, end)]).decode("latin-1").upper()
                if row % 1000 == 0:
                    runtime.report(f"Reading {path.name}")
        sizes[name] = length
    if genome:
        require_same_assembly(sizes, genome, path)
    if not any(sequences):
        raise InputError(
            f"none of the regions lies on its sequences ({', '.join(list(sizes)[:3])})", path
        )
    return sequences


def check_sequence(path: Path, genome: Genome | None, runtime: Runtime) -> FileReport:
    sizes = {name: length for name, length, _ in _records(path, lambda name: False, runtime)}
    matched = None
    if genome:
        require_same_assembly(sizes, genome, path)
        matched = sum(genome.resolve(name) is not None for name in sizes) / len(sizes)
    chrom, length = next(iter(sizes.items()))
    first: dict[str, str | int] = {"chrom": chrom, "start": 0, "end": length}
    notes = (f"{sum(sizes.values()):,} bases",)
    return FileReport("sequence", detect(path).format, len(sizes), {}, first, matched, notes)


def _records(path: Path, is_wanted: Callable[[str], bool], runtime: Runtime) -> Iterator[Record]:
    format = detect(path).format
    if format not in ("2bit", "FASTA"):
        raise InputError(f"this is {format}, not FASTA or 2bit", path)
    return _two_bit(path) if format == "2bit" else _fasta(path, is_wanted, runtime)


def _two_bit(path: Path) -> Iterator[Record]:
    from Bio.SeqIO.TwoBitIO import TwoBitIterator

    try:
        with path.open("rb") as file:
            for record in TwoBitIterator(file):
                sequence = record.seq.upper()  # Or each fetch would go through all its repeats.
                str(sequence[-1:])  # Fails if the file is cut short.
                yield record.id, len(sequence), sequence
    except (MemoryError, RuntimeError, ValueError) as error:
        raise InputError("the 2bit file is truncated, damaged or gzipped", path) from error


def _fasta(path: Path, is_wanted: Callable[[str], bool], runtime: Runtime) -> Iterator[Record]:
    """Only a wanted sequence is held in memory, and only until the next one starts."""
    name, length, bases = None, 0, bytearray()
    for title, letters in _fasta_pieces(path, runtime):
        if title is not None:
            if name is not None:
                yield name, length, bases
            name, length = "".join(title.split()[:1]), 0
            bases.clear()
        length += len(letters)
        if name is not None and is_wanted(name):
            bases += letters
    if name is not None:
        yield name, length, bases


def _fasta_pieces(path: Path, runtime: Runtime) -> Iterator[tuple[str | None, bytes]]:
    """Runs of bases, each with its title if it starts a sequence. Lines may be of any length."""
    with open_bytes(path) as stream:
        while block := stream.read(_BLOCK_BYTES):
            runtime.report(f"Reading {path.name}")
            block += stream.readline(limits.LINE_BYTES)  # Never cut a title in two.
            title, at = None, 0
            while (mark := block.find(b">", at)) >= 0:
                yield title, block[at:mark].translate(None, _WHITE_SPACE)
                at = block.find(b"\n", mark) + 1 or len(block)
                title = block[mark + 1 : at].decode(errors="replace")
            yield title, block[at:].translate(None, _WHITE_SPACE)
