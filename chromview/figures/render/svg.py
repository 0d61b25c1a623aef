"""SVG with live text, and a named group for each track or chart.

It is written directly: a report has hundreds of figures, and matplotlib took four times as long.
"""

import base64
import html
import re
from collections import Counter
from itertools import groupby

import numpy as np

from chromview.figures.colors import channels
from chromview.figures.description import Box, Figure
from chromview.figures.render.outlines import Item, Outline, drawn, fractions, stamp_outline
from chromview.figures.render.pixels import png_bytes
from chromview.figures.shapes import DASHES, Ink, Label, Raster, Stamps
from chromview.figures.text import FONT_FAMILY

_ANCHORS = {"left": "", "center": ' text-anchor="middle"', "right": ' text-anchor="end"'}


def svg_file(figure: Figure) -> bytes:
    return f'<?xml version="1.0" encoding="utf-8"?>\n{svg_element(figure)}'.encode()


def svg_element(figure: Figure, prefix: str = "") -> str:
    """Figures in one page each need a `prefix` of their own for their ids."""
    width, height, writer = f"{figure.width:.8g}", f"{figure.height:.8g}", _Writer(prefix)
    lines = [
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}">',
        f'<g font-family="Arial, Helvetica, \'{FONT_FAMILY}\', sans-serif" xml:space="preserve" '
        'stroke-linejoin="round">',
        f'<rect width="{width}" height="{height}" {_paint(channels(figure.background))}/>',
    ]
    names: Counter[str] = Counter()
    for name, panels in groupby(figure.panels, lambda panel: _identifier(panel.name)):
        names[name] += 1
        lines.append(f'<g id="{prefix}{name}{f".{names[name]}" * (names[name] > 1)}">')
        lines += [writer.element(*it) for panel in panels for it in drawn(panel)]
        lines.append("</g>")
    return "\n".join([*lines, "</g>", "<defs>", *writer.definitions, "</defs>", "</svg>\n"])


def _identifier(name: str) -> str:
    """An XML name, which editors show as the name of the layer."""
    words = re.sub(r"[^\w-]+", "_", name).strip("_") or "panel"
    return words if words[0].isalpha() else f"_{words}"


class _Writer:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._ids: dict[str, str] = {}
        self.definitions: list[str] = []

    def element(self, item: Item, clip: Box | None) -> str:
        match item:
            case Outline():
                text = f"<path {_path(item)}/>"
            case Stamps(x, y):
                stamp = self._defined("path", f"{_path(stamp_outline(item))}>")
                uses = f'<use xlink:href="#{stamp}" x="%.7g" y="%.7g"/>\n' * len(x)
                text = f"<g>\n{uses % tuple(np.column_stack([x, y]).ravel().tolist())}</g>"
            case Label():
                text = _text(item)
            case Raster(pixels, box):
                text = (
                    f'<image {_place(box)} preserveAspectRatio="none" '
                    'style="image-rendering: crisp-edges; image-rendering: pixelated" xlink:href='
                    f'"data:image/png;base64,{base64.b64encode(png_bytes(pixels)).decode()}"/>'
                )
        if clip is None:
            return text
        area = self._defined("clipPath", f"><rect {_place(clip)}/>")
        return f'<g clip-path="url(#{area})">{text}</g>'

    def _defined(self, tag: str, rest: str) -> str:
        if rest not in self._ids:  # No panel's id has a letter after a dot.
            self._ids[rest] = name = f"{self._prefix}_{len(self._ids)}.{tag}"
            self.definitions.append(f'<{tag} id="{name}" {rest}</{tag}>')
        return self._ids[rest]


def _paint(ink: Ink, what: str = "fill") -> str:
    opacity = f' {what}-opacity="{fractions(ink)[3]}"' if ink[3] < 255 else ""
    return f'{what}="#{bytes(ink[:3]).hex()}"{opacity}'


def _place(box: Box) -> str:
    return f'x="{box.left:.2f}" y="{box.top:.2f}" width="{box.width:.2f}" height="{box.height:.2f}"'


def _path(outline: Outline) -> str:
    steps, width = outline.spelled("M%.7g %.7g", "L%.7g %.7g", "z"), outline.width
    if not width:
        return f'd="{steps}" {_paint(outline.ink)}'
    dashes = f' stroke-dasharray="{DASHES[0] * width:g} {DASHES[1] * width:g}"' * outline.dashed
    return f'd="{steps}" fill="none" {_paint(outline.ink, "stroke")} stroke-width="{width}"{dashes}'


def _text(label: Label) -> str:
    """With its anchor, text keeps its alignment when it is edited."""
    style, x, y = label.style, f"{label.x:.2f}", f"{label.y:.2f}"
    looks = ' font-weight="700"' * style.bold + ' font-style="italic"' * style.italic
    turn = f' transform="rotate({-style.angle:g} {x} {y})"' if style.angle else ""
    return (
        f'<text x="{x}" y="{y}" font-size="{round(style.size, 2):g}" {_paint(label.ink)}'
        f"{looks}{_ANCHORS[style.align]}{turn}>{html.escape(label.text, quote=False)}</text>"
    )
