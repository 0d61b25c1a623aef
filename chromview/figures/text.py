"""The figures' font and the size of text in it.

Liberation Sans comes with chromview, so a figure is the same on every machine. It has the metrics
of Arial and Helvetica, so an editor can put either in its place without moving anything.
"""

from functools import lru_cache
from pathlib import Path
from unicodedata import east_asian_width

FONT_FAMILY = "Liberation Sans"
FONT_FILES = tuple(sorted(Path(__file__).with_name("fonts").glob("*.ttf")))

CAP_HEIGHT = 0.7  # These three are in font sizes.
DESCENT = 0.21
LINE_HEIGHT = 1.3

# Thousandths of the font size, for the characters from space to tilde.
_REGULAR = (
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
    556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667,
    611, 778, 722, 278, 500, 667, 556, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
    667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500,
    222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
)  # fmt: skip
_BOLD = (
    278, 333, 474, 556, 556, 889, 722, 238, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
    556, 556, 556, 556, 556, 556, 556, 333, 333, 584, 584, 584, 611, 975, 722, 722, 722, 722, 667,
    611, 778, 722, 278, 556, 722, 611, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
    667, 611, 333, 278, 333, 584, 556, 333, 556, 611, 556, 611, 556, 333, 611, 611, 278, 278, 556,
    278, 889, 611, 611, 611, 611, 389, 556, 333, 611, 556, 778, 556, 556, 500, 389, 280, 389, 584,
)  # fmt: skip


@lru_cache(maxsize=16384)
def _advance(text: str, bold: bool) -> int:
    known = _BOLD if bold else _REGULAR
    return sum(known[ord(c) - 32] if " " <= c <= "~" else _other_advance(c) for c in text)


def _other_advance(character: str) -> int:
    if character in "…—→←" or east_asian_width(character) in "WF":
        return 1000
    return 333 if character in "·›°²³" else 740 if character.isupper() else 584


def text_width(text: str, size: float, bold: bool = False) -> float:
    return _advance(text, bold) * size / 1000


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
    """Lines no wider than `width`, broken at spaces and newlines."""
    lines: list[str] = []
    for paragraph in text.splitlines():
        lines.append("")
        for word in paragraph.split():
            longer = f"{lines[-1]} {word}".lstrip()
            if lines[-1] and text_width(longer, size, bold) > width:
                lines.append(word)
            else:
                lines[-1] = longer
    return [elide(line, width, size, bold) for line in lines]
