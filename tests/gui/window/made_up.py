"""A time course of three small BED files, with peaks whose dynamics are known."""

import numpy as np

TIMES = ("D0", "D2", "D10")
PEAKS = 48
SPACING = 20_000
# Half-widths at each time point. Peak i is of kind i % 4, and every other four lie on a TSS.
HALF_WIDTHS = {
    "late": (600, 600, 2000),
    "steady": (800, 800, 800),
    "appears": (0, 800, 800),
    "shrinks": (2000, 600, 600),
}


def centre(peak):
    return (peak + 1) * SPACING


def write_course(folder, flat=()):
    """The reads, a sizes file and genes. The time points in `flat` have no enrichment."""
    folder.mkdir(parents=True)
    random, length = np.random.default_rng(5), centre(PEAKS)
    for index, time in enumerate(TIMES):
        places = [np.arange(150, length - 150, 100)]
        for peak in range(0 if time in flat else PEAKS):
            half = list(HALF_WIDTHS.values())[peak % 4][index]
            places.append(centre(peak) + random.integers(-half, half + 1, half // 2))
        lines = (
            f"chr1\t{at - 100}\t{at - 64}\tr\t0\t+\n" for at in np.sort(np.concatenate(places))
        )
        (folder / f"H3K4me3_{time}.bed").write_text("".join(lines))
    (folder / "made_up.chrom.sizes").write_text(f"chr1\t{length}\n")
    transcript = 'chr1\t.\texon\t{}\t{}\t.\t+\t.\tgene_id "{name}"; transcript_id "{name}.1";\n'
    (folder / "genes.gtf").write_text(
        "".join(
            transcript.format(centre(peak), centre(peak) + 3000, name=f"Gene{peak}")
            for peak in range(PEAKS)
            if peak // 4 % 2 == 0
        )
    )
    return folder
