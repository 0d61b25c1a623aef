"""Genes with their exons and strand, in rows, with names that stay in view and never touch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from chromview.figures.colors import Color, faded
from chromview.figures.description import Lines, Mark, Page, Points, Rects, Texts
from chromview.figures.locus.frame import Drawing, Frame, Pane
from chromview.figures.locus.layout import Style
from chromview.figures.locus.spans import Spans, thinned
from chromview.figures.locus.track import PADDING, SMALL, Track, lines, locus_of
from chromview.figures.picking import Hit
from chromview.figures.text import elide, text_width
from chromview.results.wording import bases, counted
from chromview_core.genome import Locus

_PITCH = 1.95  # These are in font sizes: a gene with its name,
_CHEVRON_PITCH = 2.2
_ROOM_PER_GENE = 0.7  # and the least width for each, below which they are drawn as a density.
_MOST_ROWS = 8


@dataclass
class _Gene:
    """The transcripts that are drawn as one."""

    name: str
    strand: str
    start: int
    end: int
    transcripts: list[int]  # Rows of the table.
    lane: int = 0
    label_at: float | None = None  # On the page; None where the name has no room.


class GeneTrack(Track):
    modes: ClassVar = {"genes": "One model per gene", "transcripts": "Every transcript"}
    stretches = False
    is_annotation = True

    def __init__(self, genes: pl.DataFrame) -> None:
        super().__init__("genes", "Genes", "genes")
        self._spans = Spans(genes)

    def height(self, style: Style) -> float:
        return (2 if self.mode(style) == "genes" else 5) * _PITCH + 2 * PADDING

    def height_at(self, frame: Frame, style: Style) -> float:
        lanes = 1
        for pane in frame.panes:
            genes = self._genes(frame.page, pane, style)
            _pack(genes or [], frame.page, pane, _MOST_ROWS)
            lanes = max(lanes, 1, *(gene.lane + 1 for gene in genes or ()))
        return lanes * _PITCH + 2 * PADDING

    def draw(self, frame: Frame, style: Style, height: float) -> Drawing:
        page, name = frame.page, self.name(style)
        lanes = max(1, int((height / page.font_size - PADDING) / _PITCH + 0.1))
        color, panels, notes, unnamed = style.color or page.theme.gene, [], [], 0
        for pane in frame.panes:
            genes = self._genes(page, pane, style)
            if genes is None:
                marks, notes = self._density(page, pane, color, height), ["zoom in for names"]
            else:
                _pack(genes, page, pane, lanes)
                marks = self._models(page, pane, color, genes)
                unnamed += sum(it.label_at is None and _is_in_view(it, pane) for it in genes)
            panels.append(pane.panel(name, 0, height, marks))
        notes = notes or [f"{counted(unnamed, 'name')} hidden"] * bool(unnamed)
        captions = self.captions(frame, style, height, notes=notes)
        return Drawing([*panels, frame.still(name, height, captions)])

    def features(self, style: Style) -> Sequence[Spans]:
        return [self._spans]

    def describe(self, hit: Hit, style: Style) -> str:
        if hit.id is None:
            return ""
        found = self._spans.table[hit.id if isinstance(hit.id, list) else [hit.id]]
        first = found.row(0, named=True)
        ends = found.select(pl.col("chrom").first(), pl.col("start").min(), pl.col("end").max())
        place, strand = locus_of(ends.row(0, named=True)), first["strand"]
        ids = [first["gene_id"], first["transcript"] if len(found) == 1 else None]
        return lines(
            first["name"],
            f"{place}, {bases(place.span)}"
            + (f", {strand} strand" if strand in ("+", "-") else ""),
            ", ".join(dict.fromkeys(it for it in ids if it and it != first["name"])),
            counted(len(found), "transcript") if len(found) > 1 else "",
        )

    def table(self, frame: Frame, locus: Locus, style: Style) -> pl.DataFrame:
        found = self._spans.within(locus)
        return found.select("chrom", "start", "end", "strand", name="transcript", gene="name")

    def _genes(self, page: Page, pane: Pane, style: Style) -> list[_Gene] | None:
        """None if there are too many to draw one by one."""
        rows, table = self._spans.rows(pane.drawn), self._spans.table
        most = pane.drawn.span / pane.step / (_ROOM_PER_GENE * page.font_size)
        if len(rows) > most and table["name"].gather(rows).n_unique() > most:
            return None
        is_merged = self.mode(style) == "genes" or len(rows) > 2 * most
        columns = (table[it].gather(rows).to_list() for it in ("name", "strand", "start", "end"))
        genes: list[_Gene] = []
        latest: dict[tuple[str, str], _Gene] = {}
        for row, name, strand, start, end in zip(rows.tolist(), *columns, strict=True):
            gene = latest.get((name, strand))
            if is_merged and gene and start < gene.end:
                gene.end = max(gene.end, end)
                gene.transcripts.append(row)
            else:
                latest[name, strand] = _Gene(name or "", strand, start, end, [row])
                genes.append(latest[name, strand])
        return genes

    def _density(self, page: Page, pane: Pane, color: Color, height: float) -> list[Mark]:
        """The forward strand above the reverse one."""
        rows, table, marks = self._spans.rows(pane.drawn), self._spans.table, list[Mark]()
        starts, ends = (table[name].gather(rows).to_numpy() for name in ("start", "end"))
        is_reverse = table["strand"].gather(rows).eq_missing("-").to_numpy()
        depth = min(0.8 * page.font_size, 0.35 * height)
        for sign, own in ((-1, np.flatnonzero(~is_reverse)), (1, np.flatnonzero(is_reverse))):
            few = own[thinned(starts[own], ends[own], pane.step * page.hairline)]
            down = height / 2 + sign * page.hairline, height / 2 + sign * depth
            edges = starts[few], ends[few], *down
            marks.append(Rects(*edges, faded(color, 0.75), min_width=page.hairline, ids=rows[few]))
        return marks

    def _models(self, page: Page, pane: Pane, color: Color, genes: list[_Gene]) -> list[Mark]:
        if not genes:
            return []
        size, ids = page.font_size, [gene.transcripts for gene in genes]
        y = (PADDING + 0.42 + _PITCH * np.array([gene.lane for gene in genes])) * size
        starts, ends = np.array([(gene.start, gene.end) for gene in genes]).T
        owners = np.repeat(np.arange(len(genes)), list(map(len, ids)))
        transcripts = self._spans.table[[row for own in ids for row in own]]
        counts = transcripts["exon_starts"].list.len().fill_null(0).to_numpy()
        left, right = (
            transcripts[name].explode().drop_nulls().to_numpy()
            for name in ("exon_starts", "exon_ends")
        )
        cds_start, cds_end = (
            np.repeat(transcripts[name].fill_null(0).to_numpy(), counts)
            for name in ("cds_start", "cds_end")
        )
        exon_y, thin, thick = y[np.repeat(owners, counts)], 0.2 * size, 0.38 * size
        first, last = np.maximum(left, cds_start), np.minimum(right, cds_end)
        coding, least = first < last, page.hairline
        reach = y - 0.4 * size, y + 1.4 * size
        marks: list[Mark] = [
            Rects(starts, ends, *reach, ids=ids),
            Lines(np.column_stack([starts, ends]), y[:, None], color, page.hairline),
            *_chevrons(page, pane, genes, y.tolist(), color),
            Rects(left, right, exon_y - thin, exon_y + thin, color, min_width=least),
            Rects(
                first[coding],
                last[coding],
                exon_y[coding] - thick,
                exon_y[coding] + thick,
                color,
                min_width=least,
            ),
        ]
        named = [(gene, at) for gene, at in zip(genes, y, strict=True) if gene.label_at is not None]
        x = [pane.position(gene.label_at or 0) for gene, _ in named]
        below = [at + 0.95 * size for _, at in named]
        texts = [_label(gene, page, pane) for gene, _ in named]
        return [
            *marks,
            Texts(x, below, texts, page.theme.text, SMALL * size, "center", italic=True),
        ]


def _is_in_view(gene: _Gene, pane: Pane) -> bool:
    return gene.end > pane.locus.start and gene.start < pane.locus.end


def _label(gene: _Gene, page: Page, pane: Pane) -> str:
    """The arrow gives the strand at any zoom, and where exons leave no room for chevrons."""
    name = elide(gene.name, pane.width / 2, SMALL * page.font_size)
    return {"+": f"{name} →", "-": f"← {name}"}.get(gene.strand, name)


def _pack(genes: list[_Gene], page: Page, pane: Pane, lanes: int) -> None:
    """Give each gene the first lane with room for it and its name, or failing that for itself.

    A name is centred on the part of its gene that is in view. The widest genes choose first.
    """
    gap = 0.3 * page.font_size
    bodies: list[list[tuple[float, float]]] = [[] for _ in range(lanes)]
    names: list[list[tuple[float, float]]] = [[] for _ in range(lanes)]

    def is_free(taken: list[tuple[float, float]], left: float, right: float) -> bool:
        return not any(left < end + gap and start < right + gap for start, end in taken)

    for gene in sorted(
        genes, key=lambda gene: (not _is_in_view(gene, pane), gene.start - gene.end)
    ):
        left, right = pane.x([gene.start, gene.end]).tolist()
        half = text_width(_label(gene, page, pane), SMALL * page.font_size) / 2 + gap / 2
        if _is_in_view(gene, pane):
            middle = (max(left, pane.left) + min(right, pane.right)) / 2
            middle = min(max(middle, pane.left + half), pane.right - half)
        else:
            middle = (
                min(right, pane.left - half) if right <= pane.left else max(left, pane.right + half)
            )
        label = middle - half, middle + half
        whole = min(left, label[0]), max(right, label[1])
        free = [lane for lane in range(lanes) if is_free(bodies[lane], left, right)]
        # A name under a neighbour's gene would be taken for that gene's.
        clear = [it for it in free if is_free(names[it], *whole) and is_free(bodies[it], *label)]
        roomy = clear or [lane for lane in free if is_free(names[lane], *label)]
        gene.lane = (roomy or free or [lanes - 1])[0]
        bodies[gene.lane].append((left, right))
        if roomy or (not free and is_free(names[gene.lane], *label)):
            gene.label_at = middle
            names[gene.lane].append(label)


def _chevrons(
    page: Page, pane: Pane, genes: list[_Gene], heights: list[float], color: Color
) -> list[Mark]:
    pitch, drawn = _CHEVRON_PITCH * page.font_size * pane.step, pane.drawn
    places: dict[str, list[tuple[float, float]]] = {"+": [], "-": []}
    for gene, y in zip(genes, heights, strict=True):
        skipped = max(0, (drawn.start - gene.start) // pitch)
        along = np.arange(
            gene.start + (skipped + 0.5) * pitch, min(gene.end - pitch / 4, drawn.end), pitch
        )
        places.get(gene.strand, []).extend((x, y) for x in along.tolist())
    forward, reverse = (np.array(places[strand]).reshape(-1, 2).T for strand in "+-")
    size = 0.45 * page.font_size
    return [
        Points(forward[0], forward[1], color, size, ">"),
        Points(reverse[0], reverse[1], color, size, "<"),
    ]
