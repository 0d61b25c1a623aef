"""Pixels as a PNG file.

Pillow tries every filter on every row, which took longer than drawing the figure. Here each row
is taken from the one above, which suits flat colours, and ISA-L compresses it without the GIL.
"""

import struct

import numpy as np
from isal import isal_zlib

from chromview.figures.colors import Rgba

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_UP, _RGBA, _METRES = 2, 6, 1  # The format's codes for the filter, the colour type and the unit.


def png_bytes(pixels: Rgba, dpi: float = 72) -> bytes:
    height, width, _ = pixels.shape
    flat, rows = pixels.reshape(height, -1), np.empty((height, 4 * width + 1), np.uint8)
    rows[:, 0], rows[0, 1:] = _UP, flat[0]
    np.subtract(flat[1:], flat[:-1], out=rows[1:, 1:])
    per_metre, parts = round(dpi / 0.0254), [_SIGNATURE]
    for kind, data in (
        (b"IHDR", struct.pack(">2I5B", width, height, 8, _RGBA, 0, 0, 0)),
        (b"pHYs", struct.pack(">2IB", per_metre, per_metre, _METRES)),
        (b"tEXt", b"Software\0chromview"),
        (b"IDAT", isal_zlib.compress(rows.data.cast("B"), 2)),
        (b"IEND", b""),
    ):
        check = isal_zlib.crc32(kind + data)
        parts += [struct.pack(">I", len(data)), kind, data, struct.pack(">I", check)]
    return b"".join(parts)
