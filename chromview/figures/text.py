"""The figures' font and the size of text in it.

Liberation Sans comes with chromview, so a figure is the same on every machine. It has the metrics
of Arial and Helvetica, so an editor can put either in its place without moving anything.
"""

import json
import re
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from unicodedata import east_asian_width

FONT_FAMILY = "Liberation Sans"
FONT_FILES = tuple(sorted(Path(__file__).with_name("fonts").glob("*.ttf")))
# The fonts' widths, listed because fontTools takes 80 ms to start and read them.
ADVANCES_FILE = Path(__file__).with_name("fonts") / "advances.json"

CAP_HEIGHT = 0.7  # These three are in font sizes.
DESCENT = 0.21
LINE_HEIGHT = 1.3

_WIDE, _UNKNOWN = 1000, 584  # For characters that another font has to supply.
_JOINT = re.compile(r"(?<=[-_/→])(?=\w)")


@cache
def _advances(bold: bool) -> dict[str, int]:
    """In thousandths of the font size."""
    return dict(json.loads(ADVANCES_FILE.read_bytes())["Bold" if bold else "Regular"])


@lru_cache(maxsize=16384)
def _advance(text: str, bold: bool) -> int:
    known = _advances(bold)
    return sum(known.get(c, _WIDE if east_asian_width(c) in "WF" else _UNKNOWN) for c in text)


def text_width(text: str, size: float, bold: bool = False) -> float:
    return _advance(text, bold) * size / 1000


@lru_cache(maxsize=4096)
def font_runs(text: str, bold: bool, italic: bool) -> list[tuple[str, Path, float]]:
    """The parts of a text, each with its font and the share of the whole width before it."""
    runs, before, whole = [], 0, _advance(text, bold) or 1
    for is_known, characters in groupby(text, _advances(bold).__contains__):
        for part in ["".join(characters)] if is_known else characters:
            font = font_file(bold, italic) if is_known else _spare_font(bold)
            runs.append((part, font, before / whole))
            before += _advance(part, bold)
    return runs


def font_file(bold: bool, italic: bool) -> Path:
    style = "Bold" if bold else "Italic" if italic else "Regular"
    return next(path for path in FONT_FILES if path.stem.endswith(style))


def _spare_font(bold: bool) -> Path:
    """DejaVu Sans comes with matplotlib, and has symbols that the first choice lacks."""
    from matplotlib import get_data_path

    return Path(get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' * bold}.ttf")


def elide(text: str, width: float, size: float, bold: bool = False) -> str:
    """The text, cut short with an ellipsis if it is wider than `width`."""
    if text_width(text, size, bold) <= width:
        return text
    room = width - size
    for count, character in enumerate(text):
        room -= text_width(character, size, bold)
        if room < 0:
            return text[:count].rstrip() + "…" if count else ""
    return text


def wrap(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    """Lines no wider than `width`. A word that is too long is broken, at a joint if it has one."""
    lines: list[str] = []
    for paragraph in text.splitlines():
        lines.append("")
        for word in paragraph.split():
            for place, piece in enumerate(_pieces(word, width, size, bold)):
                longer = (lines[-1] + " " * (not place) + piece).lstrip()
                if lines[-1] and text_width(longer, size, bold) > width:
                    lines.append(piece)
                else:
                    lines[-1] = longer
    return lines


def wrap_to(text: str, width: float, size: float, most: int, bold: bool = False) -> list[str]:
    """At most so many lines, the last of them cut short if need be."""
    lines = wrap(text, width, size, bold)
    if len(lines) > most:
        lines[most - 1 :] = [elide(" ".join(lines[most - 1 :]), width, size, bold)]
    return lines


def longest_word(text: str, size: float, bold: bool = False) -> float:
    """The least width at which `wrap` breaks no word but at its joints."""
    pieces = (piece for word in text.split() for piece in _JOINT.split(word))
    return max((text_width(piece, size, bold) for piece in pieces), default=0.0)


def _pieces(word: str, width: float, size: float, bold: bool) -> list[str]:
    if text_width(word, size, bold) <= width:
        return [word]
    parts = _JOINT.split(word)
    return [
        it for part in parts for it in (part if text_width(part, size, bold) > width else [part])
    ]
