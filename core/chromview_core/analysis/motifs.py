"""Which regions hold a match to each known motif.

Scoring every position for every motif would take minutes. Positions are instead sorted by the
eight bases that start there, and a motif visits only those where its most telling eight columns
leave the threshold within reach. No match is lost.
"""

from collections.abc import Sequence

import numpy as np

from chromview_core.arrays import Bools, Floats, Ints
from chromview_core.jit import kernel
from chromview_core.runtime import Runtime

MATCH_P_VALUE = 1e-4
_USUAL_LENGTH = 500
_CHUNK_BASES = 500_000  # Its index stays in the processor's cache.
_CODES = np.full(256, 4, np.uint8)
_CODES[list(b"ACGT")] = range(4)
_QUAD_BASES = (np.arange(256)[:, None] >> np.array([6, 4, 2, 0])) & 3


def log_odds(frequencies: Floats) -> Floats:
    """Scores in bits, (columns, ACGT), against equal frequencies."""
    shares = frequencies / frequencies.sum(axis=1, keepdims=True)
    return np.asarray(np.log2((0.99 * shares + 0.0025) * 4))


def match_chance(lengths: Ints) -> float:
    """The p-value per position: lower in wide regions, most of which would match by chance."""
    return min(MATCH_P_VALUE, MATCH_P_VALUE * _USUAL_LENGTH / float(np.median(lengths)))


def match_threshold(scores: Floats, chance: float = MATCH_P_VALUE) -> float:
    """The score that a position reaches with this chance, or else a short motif's best."""
    from lightmotif.lib import ScoringMatrix

    matrix = ScoringMatrix(dict(zip("ACGT", scores.T.tolist(), strict=True)))
    return min(matrix.score(chance), float(scores.max(axis=1).sum())) - 1e-3


def _quad_tables(scores: Floats) -> tuple[Floats, int, int]:
    """Scores of each four bases, (quads, 256); the quad at the seed; and the padding in front."""
    telling = scores.max(axis=1) - scores.mean(axis=1)
    seed = int(np.convolve(telling, np.ones(min(8, len(scores))), "valid").argmax())
    front = -seed % 4
    back = max(seed + 8 - len(scores), -(front + len(scores)) % 4)
    quads = np.pad(scores, ((front, back), (0, 0))).reshape(-1, 4, 4)
    return quads[:, np.arange(4), _QUAD_BASES].sum(axis=2), (front + seed) // 4, front


@kernel
def _index(codes: Ints, quads: Ints, clean: Ints, firsts: Ints, positions: Ints) -> None:
    """The four bases at each position, the run of known bases from it, and a sort by eight."""
    quad = run = 0
    for position in range(len(codes) - 1, -1, -1):
        quad = (quad >> 2) | ((codes[position] & 3) << 6)
        run = run + 1 if codes[position] < 4 else 0
        quads[position], clean[position] = quad, run
    for position in range(len(codes) - 4):
        if clean[position]:
            firsts[quads[position] * 256 + quads[position + 4] + 2] += 1
    for key in range(1, len(firsts)):
        firsts[key] += firsts[key - 1]
    for position in range(len(codes) - 4):
        if clean[position]:
            key = quads[position] * 256 + quads[position + 4] + 1
            positions[firsts[key]] = position
            firsts[key] += 1


@kernel
def _scan(
    quads: Ints, clean: Ints, firsts: Ints, positions: Ints, owners: Ints,
    tables: Floats, seed: int, front: int, length: int, threshold: float, hits: Bools,
) -> None:  # fmt: skip
    best_second = best_rest = 0.0
    for quad in range(len(tables)):
        best = tables[quad, 0]
        for bases in range(256):
            best = max(best, tables[quad, bases])
        best_second += best if quad == seed + 1 else 0.0
        best_rest += best if quad < seed or quad > seed + 1 else 0.0
    for high in range(256):
        if tables[seed, high] + best_second + best_rest < threshold:
            continue
        for low in range(256):
            if tables[seed, high] + tables[seed + 1, low] + best_rest < threshold:
                continue
            for slot in range(firsts[high * 256 + low], firsts[high * 256 + low + 1]):
                start, score = positions[slot] - 4 * seed, 0.0
                for quad in range(len(tables)):
                    score += tables[quad, quads[start + 4 * quad]]
                if score >= threshold and clean[start + front] >= length:
                    hits[owners[start + front]] = True


def find_motifs(
    sequences: Sequence[bytes],
    matrices: Sequence[Floats],
    runtime: Runtime,
    chance: float = MATCH_P_VALUE,
) -> Bools:
    """(motifs, sequences): whether either strand matches. Only capital A, C, G and T can."""
    scans = []
    for motif, scores in enumerate(map(log_odds, matrices)):
        runtime.report("Preparing motifs", motif / len(matrices))
        threshold = match_threshold(scores, chance)
        for strand in (scores, scores[::-1, ::-1]):
            scans.append((motif, (*_quad_tables(strand), len(scores), threshold)))
    margin = b"N" * (max(map(len, matrices)) + 16)  # Tables reach past both ends of a sequence.
    lengths = np.array([len(sequence) + 1 for sequence in sequences])

    def scan(rows: Ints, inner: Runtime) -> Bools:
        text = margin + b"N".join(sequences[row] for row in rows) + b"N" + margin
        codes = _CODES[np.frombuffer(text, np.uint8)]
        owners = np.pad(np.repeat(np.arange(len(rows), dtype=np.int32), lengths[rows]), len(margin))
        quads, firsts = np.empty_like(codes), np.zeros(65538, np.int32)
        clean, positions = np.empty_like(owners), np.empty_like(owners)
        _index(codes, quads, clean, firsts, positions)
        hits = np.zeros((len(matrices), len(rows)), bool)
        for number, (motif, arguments) in enumerate(scans):
            if number % 256 == 0:
                inner.report("Scanning", number / len(scans))
            _scan(quads, clean, firsts, positions, owners, *arguments, hits[motif])
        return hits

    cuts = np.flatnonzero(np.diff(np.cumsum(lengths) // _CHUNK_BASES)) + 1
    chunks = np.split(np.arange(len(sequences)), cuts)
    local = Runtime(runtime.threads, runtime.progress)
    return np.hstack(local.distribute(scan, chunks, "Scanning for motifs"))


def composition(sequences: Sequence[bytes]) -> tuple[Ints, Floats]:
    """The bases that can match in each sequence, and their share of G and C."""
    counts = np.zeros((len(sequences), 5), np.int64)
    for own, sequence in zip(counts, sequences, strict=True):
        _count_bases(np.frombuffer(sequence, np.uint8), _CODES, own)
    known = counts[:, :4].sum(axis=1)
    return known, counts[:, 1:3].sum(axis=1) / np.maximum(1, known)


@kernel
def _count_bases(letters: Ints, codes: Ints, counts: Ints) -> None:
    for letter in letters:
        counts[codes[letter]] += 1
