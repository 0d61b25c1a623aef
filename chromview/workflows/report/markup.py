"""The report's HTML. Text is escaped unless it came from one of these functions."""

import base64
import hashlib
import html
import json
import re
import uuid
from collections.abc import Mapping, Sequence
from importlib.resources import files

import polars as pl
import polars.selectors as cs

from chromview.figures.description import Figure
from chromview.figures.render.svg import svg_element
from chromview.figures.text import FONT_FAMILY, font_file
from chromview.results.wording import cell_text

_ROWS = 50
# Nothing is fetched, and nothing runs but the search, which is known by its digest.
_POLICY = "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'"


class Html(str):
    """Markup, as opposed to text."""


def _tag(name: str, attributes: Mapping[str, str]) -> Html:
    pairs = "".join(f' {key}="{html.escape(value)}"' for key, value in attributes.items())
    return Html(f"<{name}{pairs}>")


def element(name: str, *children: str, **attributes: str) -> Html:
    inner = "".join(it if isinstance(it, Html) else html.escape(it) for it in children)
    return Html(f"{_tag(name, attributes)}{inner}</{name}>")


def folded(summary: str, *children: Html) -> Html:
    return element("details", element("summary", summary), *children)


def alert(text: str) -> Html:
    return element("p", element("b", text), role="alert")


def picture(figure: Figure, description: str) -> Html:
    """Inline, so that its text can be searched and is set in the page's own copy of the font."""
    # A browser ignores a clip whose first namesake is folded away, so no two share an id.
    drawing = svg_element(figure, f"f{uuid.uuid4().hex[:12]}-")
    return element("figure", Html(drawing), **{"aria-label": description})


def _font_faces() -> str:
    """Figures are laid out for this font, which a reader without Arial may lack."""
    return "".join(
        f'@font-face {{ font-family: "{FONT_FAMILY}"; font-weight: {weight}; '
        f"src: url(data:font/ttf;base64,{base64.b64encode(path.read_bytes()).decode()}); }}\n"
        for weight, path in ((400, font_file(False, False)), (700, font_file(True, False)))
    )


def table(frame: pl.DataFrame, most: int | None = _ROWS) -> Html:
    styles = [{"class": "number"} if dtype.is_numeric() else {} for dtype in frame.dtypes]

    def row(name: str, cells: Sequence[object]) -> Html:
        pairs = zip(cells, styles, strict=True)
        return element("tr", *(element(name, cell_text(cell), **style) for cell, style in pairs))

    shown = frame[:most]
    rows = [
        row("th", [it.replace("_", " ") for it in frame.columns]),
        *(row("td", it) for it in shown.rows()),
    ]
    if len(shown) < len(frame):
        rows.insert(0, element("caption", f"The first {len(shown)} of {len(frame):,} rows"))
    return element("div", element("table", *rows), **{"class": "table"})


def searchable(frame: pl.DataFrame, tips: Sequence[str]) -> Html:
    """A reader that runs no scripts, such as a mail preview, shows the first rows."""
    styles = [{"class": "number"} if dtype.is_numeric() else {} for dtype in frame.dtypes]
    short = frame.with_columns(cs.float().round_sig_figs(3))
    rows = short.select(pl.all().cast(pl.String).fill_null("")).rows()
    named = zip(frame.columns, tips, styles, strict=True)
    head = element("tr", *(element("th", name, title=tip, **it) for name, tip, it in named))
    body = (
        element("tr", *(element("td", cell, **it) for cell, it in zip(row, styles, strict=True)))
        for row in rows[:_ROWS]
    )
    grid = element("table", element("thead", head), element("tbody", *body))
    # Without a "<", no text can end the element that it lies in.
    data = json.dumps(rows, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    hint = "Search: genes, names or words"
    return element(
        "div",
        _tag("input", {"type": "search", "placeholder": hint, "aria-label": hint, "hidden": ""}),
        element("output", f"{min(_ROWS, len(rows))} of {len(rows):,} rows"),
        element("div", grid, **{"class": "table"}),
        element("script", Html(data), type="application/json"),
        **{"class": "searchable"},
    )


def page(
    title: str,
    byline: str,
    sections: Mapping[str, Sequence[Html]],
    alerts: Sequence[str],
    has_search: bool,
) -> str:
    """Sections without content are left out."""
    ids = {
        name: "section-" + re.sub(r"\W+", "-", name.lower())
        for name, parts in sections.items()
        if parts
    }
    script = (files(__package__) / "search.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"{_POLICY}; script-src 'sha256-{digest}'"
    head = element(
        "head",
        _tag("meta", {"charset": "utf-8"}),
        _tag("meta", {"http-equiv": "Content-Security-Policy", "content": policy}),
        _tag("meta", {"name": "viewport", "content": "width=device-width, initial-scale=1"}),
        element("title", f"{title} · chromview"),
        element(
            "style", Html(_font_faces() + (files(__package__) / "report.css").read_text("utf-8"))
        ),
    )
    body = element(
        "body",
        element("header", element("h1", title), element("p", byline)),
        *map(alert, alerts),
        element("nav", *(element("a", name, href=f"#{key}") for name, key in ids.items())),
        *(
            element("section", element("h2", name, id=key), *sections[name])
            for name, key in ids.items()
        ),
        *[element("script", Html(script))] * has_search,
    )
    return f"<!DOCTYPE html>\n{element('html', head, body, lang='en')}\n"
