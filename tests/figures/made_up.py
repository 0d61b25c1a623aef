"""Small projects, made once for all tests of figures, and ways to read figures back."""

import re
import shutil
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import numpy as np

from chromview.project import Project
from chromview.results.study import Study
from chromview.workflows.chromtime import chromtime
from chromview.workflows.inputs import import_samples
from chromview.workflows.timeless import timeless
from chromview_core.design import Design, Sample
from chromview_core.genome import Genome
from chromview_core.simulate import TINY, simulate

SVG = "{http://www.w3.org/2000/svg}"
FAR = 200_000_000
ODD_ASSAY = "<b>$x_1$</b> & co"


@cache
def analysed(scratch):
    """A simulated study with both engines' results. Copy it before changing it."""
    folder = scratch / "figures-analysed"
    plan = replace(TINY, marks=("H3K27ac", "H3K27me3"), sequence=False)
    sheet = simulate(folder / "inputs", plan).sheet
    chromtime(folder / "project", samples=sheet, assay="H3K27ac")
    timeless(folder / "project", samples=sheet, clusters=plan.k)
    return Study.load(import_samples(folder / "project", Project.open(folder / "project").design))


def copy_of(study, folder):
    return Study.load(shutil.copytree(study.project.folder, folder / "project"))


@cache
def handwritten(scratch):
    """Known steps of signal beyond 200,000,000, with two peaks and a gene on each strand."""
    folder = scratch / "figures-handwritten"
    folder.mkdir()
    samples = []
    for time, height in (("D0", 1), ("D2", 3)):
        steps = [(100, 300, 2), (300, 400, 4), (20_000, 20_500, 1)]
        lines = (f"chr1\t{FAR + a}\t{FAR + b}\t{value * height}\n" for a, b, value in steps)
        (folder / f"{time}.bedgraph").write_text("".join(lines))
        samples.append(Sample(folder / f"{time}.bedgraph", "signal", ODD_ASSAY, time))
    (folder / "peaks.bed").write_text(
        f"chr1\t{FAR + 123}\t{FAR + 377}\tone\nchr1\t{FAR + 19_900}\t{FAR + 20_600}\ttwo\n"
    )
    (folder / "genes.bed").write_text(
        f"chr1\t{FAR + 100}\t{FAR + 5000}\tForward\t0\t+\n"
        f"chr1\t{FAR + 15_000}\t{FAR + 20_500}\tBackward\t0\t-\n"
    )
    samples += [Sample(folder / "peaks.bed", "peaks", "TF"), Sample(folder / "genes.bed", "genes")]
    genome = Genome("long", {"chr1": FAR + 100_000})
    return Study.load(import_samples(folder / "project", Design(tuple(samples)), genome))


def svg_texts(path):
    return [text.text for text in ElementTree.parse(path).iter(f"{SVG}text")]


def svg_corners(path, group):
    """The (x, y) of every path in the groups whose id starts with `group`."""
    groups = (
        g for g in ElementTree.parse(path).iter(f"{SVG}g") if g.get("id", "").startswith(group)
    )
    outlines = (element.get("d") for g in groups for element in g.iter(f"{SVG}path"))
    return [np.array(re.findall(r"-?[\d.]+", d), float).reshape(-1, 2) for d in outlines]


def pdf_pages(path):
    """The width and height of each page, in mm."""
    boxes = re.findall(rb"/MediaBox \[ 0 0 ([\d.]+)\s+([\d.]+) \]", path.read_bytes())
    return [(float(width) * 25.4 / 72, float(height) * 25.4 / 72) for width, height in boxes]
